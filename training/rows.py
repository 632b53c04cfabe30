"""The two kinds of material that lessons are made from."""

from typing import Any, NamedTuple

from cove_core.text.folding import Place


class Record(NamedTuple):
    """A source with the right values for a schema."""

    context: str
    request: str
    schema: dict[str, Any]
    gold: Any
    wrong: dict[str, Any] | None = None
    """What a real model gave in place of some of them, by key."""


class Statement(NamedTuple):
    text: str
    is_right: bool
    mistake: Place | None = None
    """The wrong words, where they are known."""


class Statements(NamedTuple):
    """A source with sentences about it."""

    context: str
    request: str
    statements: list[Statement]
