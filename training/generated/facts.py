"""The facts of a made-up case, from one of the files in `topics/`.

A topic's field lists its wordings for each language. One with `{}` is a sentence, and any other
is a label. A field of the type `choice` has sentences for each of its options instead. `joint`
holds sentences that state several fields, so that only their grammar tells the roles apart.
"""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Formatter
from typing import Any

from training.generated.values import Value, Writer

TOPICS = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted((Path(__file__).parent / "topics").glob("*.toml"))
}

_BOOLEANS = {"true": True, "false": False}
_JSON_TYPES = {"money": "number", "count": "integer", "year": "integer"}
_SHARE_TOLD_JOINTLY = 0.7
_SHARE_BRIEF = 0.25


@dataclass
class Fact:
    name: str
    field: dict[str, Any]
    value: Value
    writer: Writer
    is_stated: bool

    @property
    def is_choice(self) -> bool:
        return self.field["type"] == "choice"

    @property
    def gold(self) -> Any:
        return self.value.held if self.is_stated else [] if self.field.get("many") else None

    def label(self) -> str:
        wordings = self.field[self.writer.language]
        return self.writer.random.choice([text for text in wordings if "{}" not in text])

    def sentence(self, written: str | None = None) -> str:
        written, language = written or self.value.written, self.writer.language
        if self.is_choice:
            return self.writer.random.choice(self.field["options"][written][language])
        sentences = [text for text in self.field[language] if "{}" in text]
        return _as_sentence(self.writer.random.choice(sentences).format(written))

    def other_value(self) -> Value:
        while (value := _value(self.field, self.writer)).held == self.value.held:
            pass
        return value

    def schema(self, is_local: bool, is_described: bool) -> tuple[str, dict[str, Any]]:
        """The key, which is English unless `is_local`, and its schema."""
        random, options = self.writer.random, list(self.field.get("options", ()))
        key = self.label() if is_local and not options else random.choice(self.field["keys"])
        kind = "boolean" if "true" in options else _JSON_TYPES.get(self.field["type"], "string")
        schema: dict[str, Any] = {"type": [kind, "null"]}
        if self.field.get("many"):
            schema = {"type": "array", "items": {"type": kind}}
        elif options and kind != "boolean":
            schema["enum"] = [*options, None]
        return key, schema | ({"description": self.field["about"]} if is_described else {})


@dataclass
class Story:
    title: str
    facts: list[Fact]
    """Some of them are not stated, so that a record has nulls."""
    joint: list[str]
    writer: Writer

    @property
    def stated(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.is_stated]

    def joint_sentences(self, facts: list[Fact]) -> Iterator[tuple[str, list[Fact]]]:
        """Patterns that state some of these facts, none of them twice, each with its facts."""
        random, left = self.writer.random, {fact.name: fact for fact in facts}
        for pattern in random.sample(self.joint, len(self.joint)):
            names = [name for _, name, _, _ in Formatter().parse(pattern) if name]
            if set(names) <= set(left) and random.random() < _SHARE_TOLD_JOINTLY:
                yield pattern, [left.pop(name) for name in names]

    def told_jointly(self, facts: list[Fact]) -> tuple[list[str], list[Fact]]:
        """Sentences that state some of the facts, and the facts that are left."""
        sentences, told = [], set()
        for pattern, own in self.joint_sentences(facts):
            sentences.append(filled(pattern, {fact.name: fact.value.written for fact in own}))
            told |= {fact.name for fact in own}
        return sentences, [fact for fact in facts if fact.name not in told]


def story_of(topic: dict[str, Any], writer: Writer) -> Story:
    random, facts = writer.random, []
    share = (
        random.uniform(0.25, 0.5) if random.random() < _SHARE_BRIEF else random.uniform(0.6, 0.95)
    )
    for name, field in topic["fields"].items():
        is_stated = not facts or random.random() < share
        facts.append(Fact(name, field, _value(field, writer), writer, is_stated))
    joint = topic.get("joint", {}).get(writer.language, [])
    title = random.choice(topic["title"][writer.language]) if random.random() < 0.6 else ""
    return Story(title, facts, joint, writer)


def filled(pattern: str, values: Mapping[str, str]) -> str:
    return _as_sentence(pattern.format_map(values))


def _as_sentence(text: str) -> str:
    return (text[0].upper() + text[1:]).replace("..", ".")


def _value(field: dict[str, Any], writer: Writer) -> Value:
    if field["type"] == "choice":
        option = writer.random.choice(list(field["options"]))
        return Value(option, _BOOLEANS.get(option, option))
    if "range" in field:
        return writer.count(*field["range"])
    return writer.some(field["type"]) if field.get("many") else writer.make(field["type"])
