"""Take a line apart into its indent, bullet, label and value."""

import re
from dataclasses import dataclass

from cove_core.reading.loose_strings import unescape
from cove_core.reading.parsed import Bare, Unreadable
from cove_core.reading.table_records import without_emphasis
from cove_core.reading.yaml_documents import yaml_scalar

BULLET_WIDTH = 2

_BULLET = re.compile(r"(?:[-*+•–]|\d{1,4}[.)])(?:[ \t]++|\Z)")
_LABEL = re.compile(
    r"""(?:\#{1,6}[ ])?(?P<bold>\*\*|__|[*`"']|)
        (?P<label>[^\W_][\w /#%&$€£.()\[\]'’-]{0,60}?)
        (?:(?P=bold)[ \t]*+(?:[:：](?!//)|=)|[:：](?P=bold))(?P<value>.*)""",
    re.VERBOSE,
)
_DASHED_LABEL = re.compile(r"(\*\*|)(?P<label>\w[\w ]{0,40}?)\1 [-–—] (?P<value>.+)")
_HEADING = re.compile(r"(?:#{1,6} \**|\*\*)(?P<label>[^*:]{1,60}+)\**(?P<value>)")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'|“[^“”]*+”),?""", re.DOTALL)
_YAML_TAG = re.compile(r"!![a-z]++\s")


@dataclass(slots=True)
class Line:
    raw: str
    indent: int
    has_bullet: bool
    text: str
    """What follows the indent and the bullet."""
    label: str | None
    value: str
    is_loose: bool = False
    """The label is set off by a dash or is a heading, so it counts only if it names a field."""

    @property
    def level(self) -> int:
        return self.indent + BULLET_WIDTH * self.has_bullet

    @property
    def is_fence(self) -> bool:
        return self.text.startswith(("```", "~~~"))


def split_line(raw: str) -> Line:
    text = raw.strip()
    if not text:
        return Line(raw, 0, False, "", None, "")
    indent = len(raw[: len(raw) - len(raw.lstrip())].expandtabs(4))
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    if match := _LABEL.match(text) or _LABEL.match(without_emphasis(text)):
        return Line(raw, indent, bool(bullet), text, match["label"].strip(), match["value"].strip())
    if match := _HEADING.fullmatch(text) or _DASHED_LABEL.match(text):
        return Line(raw, indent, bool(bullet), text, match["label"], match["value"], is_loose=True)
    return Line(raw, indent, bool(bullet), text, None, "")


def scalar(text: str) -> str:
    """A value without its quotes or emphasis. It is `Bare` if it had no quotes."""
    if _YAML_TAG.match(text) and (tagged := yaml_scalar(text)) is not None:
        return tagged
    if quoted := _QUOTED.fullmatch(text):
        quote, body = text[0], quoted[1][1:-1]
        return unescape(body, quote)[0] if quote == '"' else body.replace("''", "'")
    if text.startswith('"') and text.count('"') == 1:
        raise Unreadable("truncated", "The reply is cut off inside a string.")
    return Bare(without_emphasis(text))
