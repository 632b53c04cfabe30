"""The lists of an answer, as tables of rows."""

from dataclasses import dataclass, field

from cove_core.checks.fields.fields import key_words, singular
from cove_core.checks.fields.outcome import Leaf
from cove_core.schemas.paths import Path
from cove_core.text.folding import Place


@dataclass(slots=True)
class Row:
    index: int
    cells: list[Leaf] = field(default_factory=list)
    line: Place | None = None
    """The line of the source, or the JSON object, that the row was taken from."""


@dataclass(slots=True)
class Table:
    path: Path
    rows: list[Row]
    adds_up: bool = False
    """The rows come to the total, so none can be missing."""

    @property
    def words(self) -> list[str]:
        keys = [step for step in self.path if isinstance(step, str)]
        return [singular(word) for word in key_words(keys[-1])] if keys else []

    @property
    def has_objects(self) -> bool:
        return bool(self.rows[0].cells[0].siblings)


def tables_of(leaves: list[Leaf]) -> list[Table]:
    """A value belongs to the innermost list that holds it."""
    lists: dict[Path, dict[int, Row]] = {}
    for leaf in leaves:
        if leaf.field.in_list:
            depth, index = [(d, s) for d, s in enumerate(leaf.path) if isinstance(s, int)][-1]
            rows = lists.setdefault(leaf.path[:depth], {})
            rows.setdefault(index, Row(index)).cells.append(leaf)
    return [Table(path, list(rows.values())) for path, rows in lists.items()] if lists else []
