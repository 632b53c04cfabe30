"""Where the words of a text stand in the file that they were read from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from cove_core.records import Box


@dataclass(slots=True)
class Layout:
    boxes: list[tuple[int, int, Box]] = field(default_factory=list)
    """The stretch of the text that each box on the page holds, in the text's order."""
    cells: list[tuple[int, int, str]] = field(default_factory=list)
    """The same for the cells of a sheet, such as "B4"."""
    is_scanned: bool = False
    size: tuple[float, float] = (0, 0)
    draw: Callable[[], Any] | None = None
    """Gives the page as a Pillow image."""

    def locate(self, start: int, end: int) -> dict[str, Any]:
        if cells := _overlapping(self.cells, start, end):
            return {"cell": cells[0] if len(cells) == 1 else f"{cells[0]}:{cells[-1]}"}
        if boxes := _overlapping(self.boxes, start, end):
            lefts, tops, rights, bottoms = zip(*boxes, strict=True)
            return {"box": [min(lefts), min(tops), max(rights), max(bottoms)]}
        return {}


def _overlapping(marks: list[tuple[int, int, Any]], start: int, end: int) -> list[Any]:
    first = bisect_right(marks, start, key=itemgetter(1))
    return [mark[2] for mark in marks[first : bisect_left(marks, end, first, key=itemgetter(0))]]
