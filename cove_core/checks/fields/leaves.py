"""One claim of a structured answer, and what the source says about it."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.profiles import Field, field_at
from cove_core.records import Severity, Status
from cove_core.schemas import Schema
from cove_core.schemas.paths import Path, format_path
from cove_core.text.folding import Place, composed, fold

_INSTRUCTION_CHARS = 500


@dataclass(slots=True)
class Outcome:
    status: Status
    place: Place | None = None
    """Where the source has the value."""
    note: str = ""
    """For a doubt, the rest of a sentence that starts with the field and its value."""
    code: str | None = None
    severity: Severity = "error"
    better: Place | None = None
    """Where the source has what was probably meant."""

    @property
    def is_strong_doubt(self) -> bool:
        return self.code is not None and self.severity == "error"


@dataclass(slots=True)
class Leaf:
    """A scalar, a null, an empty list, or a key of a dictionary."""

    path: Path
    written: Any
    """The value as the answer has it."""
    field: Field
    siblings: dict[str, Any]
    """The object that holds the value. Empty for an item of a list."""
    outcome: Outcome
    request: str = ""
    """The start of the question, which may say in what unit or scale to answer."""
    position: int | None = None
    """For a key, its number in the dictionary at `path`."""
    value: Any = None
    """The value as it is compared: with its accents composed, as the document's are."""
    places: list[Place] = dataclasses.field(default_factory=list)
    """The first places where the source has it."""
    signals: dict[str, float] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.value = composed(self.written) if isinstance(self.written, str) else self.written

    @property
    def address(self) -> str:
        return format_path(self.path) if self.field.in_list else self.field.address

    @property
    def is_empty(self) -> bool:
        if isinstance(value := self.value, str):
            return not value.strip() or (len(value) < 20 and fold(value) in known.ABSENT)
        return value is None or value == [] or value == {}


def leaves_of(data: Any, schema: Schema | None, outcome: Outcome, question: str = "") -> list[Leaf]:
    """Every claim of the data, in order."""
    leaves: list[Leaf] = []
    request = question[:_INSTRUCTION_CHARS]

    def collect(data: Any, path: Path, column: Path) -> None:
        """`column` is the path with 0 for each index, since all rows share their fields."""
        siblings = data if isinstance(data, dict) else {}
        keys = field_at(schema, column).keys if siblings else None
        for at, (step, child) in enumerate(siblings.items() or enumerate(data)):
            own_path, own_column = (*path, step), (*column, step if siblings else 0)
            if keys and step not in keys.choices:
                leaves.append(Leaf(path, step, keys, {}, outcome, request, at))
            if isinstance(child, (dict, list)) and child:
                collect(child, own_path, own_column)
            else:
                field = field_at(schema, own_column)
                leaves.append(Leaf(own_path, child, field, siblings, outcome, request))

    if data and isinstance(data, (dict, list)):
        collect(data, (), ())
    return leaves or [Leaf((), data, field_at(schema, ()), {}, outcome, request)]


def quoted(place: Place, note: str = "") -> Outcome:
    return Outcome("quoted", place, note)


def derived(note: str, place: Place | None = None) -> Outcome:
    return Outcome("derived", place, note)


def unchecked(note: str) -> Outcome:
    return Outcome("unchecked", None, note)


def doubt(code: str, note: str, place: Place | None = None, better: Place | None = None) -> Outcome:
    """The value is more likely wrong than right."""
    return Outcome("unsupported", place, note, code, "error", better)


def slight_doubt(code: str, note: str, place: Place, better: Place | None = None) -> Outcome:
    """The value stands in the source and is probably right, but something speaks against it."""
    return Outcome("quoted", place, note, code, "warning", better)


def not_in_source(better: Place | None = None) -> Outcome:
    return doubt("not_in_source", "is not in the source", better=better)
