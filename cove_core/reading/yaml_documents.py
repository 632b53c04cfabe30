"""Parse YAML that a reply declares as such. The schema, not YAML, types what has no quotes."""

import re
from collections.abc import Iterator
from typing import Any

from cove_core.reading import remarks
from cove_core.reading.parsed import (
    JSON_NUMBER,
    Bare,
    Numeral,
    Omission,
    Unreadable,
    add_field,
    too_deep,
    with_remark,
)
from cove_core.records import Edit

_STANDARD_TAG = "tag:yaml.org,2002:"
_TAGS = ("", "!", "str", "int", "float", "bool", "null", "timestamp", "seq", "map")
_NULLS = ("", "~", "null", "Null", "NULL")
_COMMENT = re.compile(r"#.*")
_HASH_IN_VALUE = re.compile(r"[ \t]*+#[^\s#]")
_REMARK = re.compile(r"[ \t]++#(.*)")
_ALIAS = re.compile(r"(?:^|[:,\[-])[ \t]*+\*([\w-]++)(?![\w*])", re.MULTILINE)
_ANCHOR = re.compile(r"[:-][ \t]++&([\w-]++)")


class NotYaml(Exception):
    """The text only looks like YAML, as "title: Re: hello" does."""


def refuse_aliases(text: str) -> None:
    """For labelled lines, which no parser sees, and where an alias would pass as text."""
    if "&" in text and (anchors := set(_ANCHOR.findall(text))):
        for alias in _ALIAS.finditer(text):
            if alias[1] in anchors:
                raise _alias_refused(alias.start(1) - 1)


class YamlParser:
    """Builds on PyYAML's events, since its composer recurses with no limit on depth."""

    def __init__(self, text: str, max_depth: int) -> None:
        import yaml

        self._text, self._max_depth = text, max_depth
        loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
        self._events: Iterator[Any] = yaml.parse(text, loader)
        self._anchors: set[str] = set()
        self._read_to = 0
        self.edits: list[Edit] = []

    def documents(self) -> list[Any]:
        import yaml

        try:
            starts = (e for e in self._events if isinstance(e, yaml.DocumentStartEvent))
            documents = [self._value(next(self._events), 0) for _ in starts]
        except (yaml.YAMLError, UnicodeError) as error:
            raise NotYaml from error
        self._note_comments(len(self._text))
        return documents

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event).__name__
        if kind == "AliasEvent":
            raise _alias_refused(0) if event.anchor in self._anchors else NotYaml
        self._anchors.add(event.anchor)
        if (tag := (event.tag or "").removeprefix(_STANDARD_TAG)) not in _TAGS:
            raise Unreadable("unreadable", f"The YAML tag {event.tag[:60]} is not plain data.")
        if kind == "ScalarEvent":
            return self._scalar(event, tag)
        if depth >= self._max_depth:
            raise too_deep(self._max_depth)
        if kind == "SequenceStartEvent":
            return [self._value(member, depth + 1) for member in self._members()]
        record: dict[str, Any] = {}
        for member in self._members():
            if not isinstance(self._value(member, depth + 1), str):
                raise NotYaml
            add_field(record, member.value, self._value(next(self._events), depth + 1))
        return record

    def _members(self) -> Iterator[Any]:
        while not type(event := next(self._events)).__name__.endswith("EndEvent"):
            yield event

    def _scalar(self, event: Any, tag: str) -> str:
        self._note_comments(event.start_mark.index)
        self._read_to = end = event.end_mark.index
        value: str = event.value
        if tag in ("str", "!") or (event.style and not tag):
            return value
        if _HASH_IN_VALUE.match(self._text, end):
            raise NotYaml  # "Unit #5" and "#fff" are not meant as comments.
        bare = Numeral(value) if JSON_NUMBER.fullmatch(value) else Bare(value)
        remark = _REMARK.match(self._text, end)
        return Bare("null") if value in _NULLS else with_remark(bare, remark[1] if remark else "")

    def _note_comments(self, end: int) -> None:
        """Between two scalars stand only punctuation and comments."""
        for comment in _COMMENT.findall(self._text, self._read_to, end):
            if remarks.says_omitted(comment):
                raise Omission(0)
            self.edits.append(Edit("comment", "", "Left out a comment.", comment.strip()))


def yaml_scalar(text: str) -> str | None:
    """One value in YAML's own spelling, such as a `|` block or `!!str 007`."""
    try:
        value, *others = YamlParser(text, 1).documents()
    except NotYaml:
        return None
    return value if isinstance(value, str) and not others else None


def _alias_refused(position: int) -> Unreadable:
    message = "YAML aliases are not expanded, since they can grow without limit."
    return Unreadable("limit_exceeded", message, position)
