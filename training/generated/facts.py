"""The facts of a made-up case, from one of the files in `topics/`.

A topic's field lists its wordings for each language. One with `{}` is a sentence, and any other
is a label. A field of the type `choice` has sentences for each of its options instead.
"""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training.generated.values import Value, Writer

TOPICS = {
    path.stem: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted((Path(__file__).parent / "topics").glob("*.toml"))
}

_BOOLEANS = {"true": True, "false": False}
_JSON_TYPES = {"money": "number", "count": "integer"}


@dataclass
class Fact:
    field: dict[str, Any]
    value: Value
    writer: Writer
    is_stated: bool

    @property
    def is_choice(self) -> bool:
        return self.field["type"] == "choice"

    def label(self) -> str:
        wordings = self.field[self.writer.language]
        return self.writer.random.choice([text for text in wordings if "{}" not in text])

    def sentence(self, value: Value | None = None) -> str:
        written, language = (value or self.value).written, self.writer.language
        if self.is_choice:
            return self.writer.random.choice(self.field["options"][written][language])
        sentences = [text for text in self.field[language] if "{}" in text]
        return self.writer.random.choice(sentences).format(written)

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
        if options and kind != "boolean":
            schema["enum"] = [*options, None]
        return key, schema | ({"description": self.field["about"]} if is_described else {})


def facts_of(topic: str, writer: Writer) -> list[Fact]:
    """Some of them are not stated, so that a record has nulls."""
    share = writer.random.uniform(0.6, 0.95)
    return [
        Fact(field, _value(field, writer), writer, at == 0 or writer.random.random() < share)
        for at, field in enumerate(TOPICS[topic]["fields"].values())
    ]


def _value(field: dict[str, Any], writer: Writer) -> Value:
    if field["type"] != "choice":
        return writer.make(field["type"])
    option = writer.random.choice(list(field["options"]))
    return Value(option, _BOOLEANS.get(option, option))
