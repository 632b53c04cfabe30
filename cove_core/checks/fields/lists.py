"""The lists of an answer, as rows of cells."""

from dataclasses import dataclass, field

from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.profiles import singular, split_key
from cove_core.schemas.paths import Path
from cove_core.text.folding import Place


@dataclass(slots=True)
class Row:
    index: int
    cells: list[Leaf] = field(default_factory=list)
    line: Place | None = None
    """The line of the source, or the JSON object, that the row was taken from."""


@dataclass(slots=True)
class RowList:
    path: Path
    rows: list[Row]

    @property
    def words(self) -> list[str]:
        keys = [step for step in self.path if isinstance(step, str)]
        return [singular(word) for word in split_key(keys[-1])] if keys else []

    @property
    def has_objects(self) -> bool:
        return bool(self.rows[0].cells[0].siblings)


def lists_of(leaves: list[Leaf]) -> list[RowList]:
    """A value belongs to the innermost list that holds it."""
    lists: dict[Path, dict[int, Row]] = {}
    for leaf in leaves:
        if leaf.field.in_list and leaf.position is None:
            depth, index = [(d, s) for d, s in enumerate(leaf.path) if isinstance(s, int)][-1]
            rows = lists.setdefault(leaf.path[:depth], {})
            rows.setdefault(index, Row(index)).cells.append(leaf)
    return [RowList(path, list(rows.values())) for path, rows in lists.items()]
