"""One value of the answer, and what the source says about it."""

from dataclasses import dataclass
from typing import Any

from cove_core.checks.fields.fields import Field, field_at
from cove_core.records import Severity, Status
from cove_core.schemas import Schema
from cove_core.schemas.paths import Path, format_path
from cove_core.text.folding import Place, composed


@dataclass(slots=True)
class Outcome:
    status: Status
    place: Place | None = None
    """Where the source has the value."""
    note: str = ""
    """For a fault, the rest of a sentence that starts with the field and its value."""
    code: str | None = None
    severity: Severity = "error"
    better: Place | None = None
    """Where the source has what was probably meant."""

    @property
    def is_error(self) -> bool:
        return self.code is not None and self.severity == "error"


@dataclass(slots=True)
class Leaf:
    path: Path
    written: Any
    """The value as the answer has it."""
    field: Field
    siblings: dict[str, Any]
    """The object that holds the value. Empty for an item of a list."""
    outcome: Outcome
    value: Any = None
    """The value as it is compared: with its accents composed, as the document's are."""

    def __post_init__(self) -> None:
        self.value = composed(self.written) if isinstance(self.written, str) else self.written

    @property
    def address(self) -> str:
        return format_path(self.path) if self.field.in_list else self.field.address


def leaves_of(data: Any, schema: Schema | None, outcome: Outcome) -> list[Leaf]:
    """Every scalar and every empty container, in order."""
    leaves: list[Leaf] = []
    if data and isinstance(data, (dict, list)):
        _collect(leaves, data, (), (), schema, outcome)
    return leaves or [Leaf((), data, field_at(schema, ()), {}, outcome)]


def _collect(
    leaves: list[Leaf], data: Any, path: Path, column: Path, schema: Schema | None, outcome: Outcome
) -> None:
    """`column` is the path with 0 for each index, since all rows of a list share their fields."""
    siblings = data if isinstance(data, dict) else {}
    for step, child in siblings.items() or enumerate(data):
        own_path, own_column = (*path, step), (*column, step if siblings else 0)
        if isinstance(child, (dict, list)) and child:
            _collect(leaves, child, own_path, own_column, schema, outcome)
        else:
            leaves.append(Leaf(own_path, child, field_at(schema, own_column), siblings, outcome))


def quoted(place: Place, note: str = "") -> Outcome:
    return Outcome("quoted", place, note)


def derived(note: str, place: Place | None = None) -> Outcome:
    return Outcome("derived", place, note)


def unchecked(note: str) -> Outcome:
    return Outcome("unchecked", None, note)


def fault(code: str, note: str, place: Place | None = None, better: Place | None = None) -> Outcome:
    """The value is more likely wrong than right."""
    return Outcome("unsupported", place, note, code, "error", better)


def doubt(code: str, note: str, place: Place, better: Place | None = None) -> Outcome:
    """The value stands in the source and is probably right, but something speaks against it."""
    return Outcome("quoted", place, note, code, "warning", better)


def not_in_source(better: Place | None = None) -> Outcome:
    return fault("not_in_source", "is not in the source", better=better)
