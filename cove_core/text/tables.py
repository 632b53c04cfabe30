"""Tables in plain text and Markdown, with the headers of each cell."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from cove_core.text.columns import (
    aligned_columns,
    by_columns,
    by_delimiter,
    by_gaps,
    by_last_numbers,
    by_markdown,
    by_pipes,
    header_over_numbers,
    holds_amount,
)
from cove_core.text.folding import Place
from cove_core.text.scanning import scan

Splitter = Callable[[str], list[Place]]

_LINE = re.compile(r"^[^\r\n]*", re.M)
_RULE = re.compile(r"[\s|+:]*+[-=─━]{2}[-=─━|+:\s┼]*+|[\s:|]*+-[-\s:|]*+")
_WIDE_GAP = re.compile(r"\S {2,}\S")
_BARE_COMMA = re.compile(r",(?! )")
_ENDS_IN_NUMBERS = re.compile(r"\d[%)]? [-(]?[^\w\s]?\d[\d.,]*+[%)]?\s*\Z")
_LONGEST_LINE = 20_000
_LINES_MEASURED = 200
_MOST_SUBHEADERS = 2


class Cell(NamedTuple):
    start: int
    end: int
    text: str
    row: int
    """From 0. It is -1 in the header line."""
    column: int
    row_header: str
    """The row's first cell. Empty for that cell itself."""
    column_header: str


class Table:
    """Its rows are split when they are asked for, since most never are."""

    def __init__(
        self,
        text: str,
        header: Place | None,
        names: list[Place],
        rows: list[Place],
        split: Splitter,
    ) -> None:
        self._text, self._rows, self._split = text, rows, split
        self.start, self.end = (header or rows[0])[0], rows[-1][1]
        self._cells = {-1: self._cells_of(self.start, names, -1, [])}
        self.headers = [cell.text.strip("*_") for cell in self._cells[-1]]
        """Empty if its first line is a row like the others."""
        self.title = ""
        """A heading that spans the columns, above their own."""
        for _ in range(_MOST_SUBHEADERS if self.headers else 0):
            self._take_subheader()

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, number: int) -> list[Cell]:
        if number not in self._cells:
            start, end = self._rows[number]
            places = self._split(self._text[start:end])
            self._cells[number] = self._cells_of(start, places, number, self.headers)
        return self._cells[number]

    def cell_at(self, offset: int) -> Cell | None:
        cells = self.row(bisect_right(self._rows, (offset, self.end)) - 1)
        return next((cell for cell in cells if cell.start <= offset < cell.end), None)

    def _take_subheader(self) -> None:
        """A row of years or words with no label, under the header, belongs to the header."""
        names = [cell.text.strip("*_") for cell in self.row(0)] if len(self) > 1 else []
        if len(names) != len(self.headers) or not all(names[-2:]) or any(map(holds_amount, names)):
            return
        is_spanning = sum(map(bool, self.headers[1:])) < 2 < len(names)
        if is_spanning or not names[0]:
            self.title += " ".join(filter(None, self.headers)) * is_spanning
            above = [""] * len(names) if is_spanning else self.headers
            self.headers = [f"{a} {b}".strip() for a, b in zip(above, names, strict=True)]
            self._rows, self._cells = self._rows[1:], {-1: self._cells[-1] + self.row(0)}
            self._cells[-1] = [cell._replace(row=-1) for cell in self._cells[-1]]

    def _cells_of(self, start: int, places: list[Place], row: int, names: list[str]) -> list[Cell]:
        texts = [self._text[start + a : start + b] for a, b in places]
        label = texts[0].strip("*_") if texts and row >= 0 else ""
        # A header line may leave out the corner, and a row its first cells.
        if len(names) != len(texts):
            names = ([""] * len(texts) + names)[len(names) :]
            names[:1] = [""]
        return [
            Cell(start + a, start + b, texts[at], row, at, label if at else "", names[at])
            for at, (a, b) in enumerate(places)
        ]


def find_tables(text: str) -> Iterator[Table]:
    """In order. A table is a run of lines whose cells are parted in the same way."""
    kind, above = "", None

    def kind_of(line: re.Match[str]) -> str:
        nonlocal kind
        if not (kind and _RULE.fullmatch(line[0])):
            kind = parted_by(line[0])
        return kind

    for run_kind, run in groupby(scan(_LINE, text), kind_of):
        lines = [line.span() for line in run]
        table = _table(text, run_kind, lines, above) if run_kind else None
        if table:
            yield table
        above = None if table else lines[-1]


def parted_by(line: str) -> str:
    """What parts the cells of a line, if anything does."""
    if len(line) > _LONGEST_LINE:
        return ""
    if "|" in line or "\t" in line.strip():
        return "|" if "|" in line else "\t"
    if _WIDE_GAP.search(line):
        return "  "
    if ";" in line and not line.rstrip().endswith(";") and "; " not in line:
        return ";"
    if _ENDS_IN_NUMBERS.search(line, max(len(line) - 40, 0)) and holds_amount(line):
        return " "
    return "," if "," in line and _BARE_COMMA.search(line) else ""


def _table(text: str, kind: str, run: list[Place], above: Place | None) -> Table | None:
    lines = [line for line in run if not _RULE.fullmatch(text, *line)]
    if not lines:
        return None
    sample = [text[start:end] for start, end in lines[:_LINES_MEASURED]]
    title = text[above[0] : above[1]] if above else ""
    if kind == " ":
        names = header_over_numbers(title, sample[0])
        split = partial(by_last_numbers, count=len(names))
        return Table(text, above, names, lines, split) if names else None
    if kind == "  ":
        return _aligned_table(text, lines, sample, above, title)
    if len(lines) < 2:
        return None
    is_ruled = run[run.index(lines[0]) + 1] != lines[1]
    splitter: Splitter = by_pipes if kind == "|" else partial(by_delimiter, delimiter=kind)
    if kind == "|" and is_ruled:
        splitter = by_markdown
    names = splitter(sample[0])
    has_header = is_ruled or not any(holds_amount(sample[0][a:b]) for a, b in names)
    # Prose and prices have commas too, but no header with as many cells as each row.
    if kind in ",;" and not (
        has_header and all(len(splitter(s)) == len(names) for s in sample[:9])
    ):
        return None
    if has_header:
        return Table(text, lines[0], names, lines[1:], splitter)
    return Table(text, None, [], lines, splitter)


def _aligned_table(
    text: str, lines: list[Place], sample: list[str], above: Place | None, title: str
) -> Table | None:
    if not holds_amount(sample[0]) and len(lines) > 1:
        above, title, lines, sample = lines[0], sample[0], lines[1:], sample[1:]
    elif not (header_over_numbers(title, sample[0]) or len(title.split()) > 3) or holds_amount(
        title
    ):
        above, title = None, ""
    columns = aligned_columns(title, sample) if title else []
    if len(columns) >= max(2, len(by_gaps(sample[0]))):
        split = partial(by_columns, columns=columns)
        return Table(text, above, split(title), lines, split)
    names = by_gaps(title)
    if len(names) < 2:
        names = header_over_numbers(title, sample[0])
    if names:
        return Table(text, above, names, lines, by_gaps)
    return Table(text, None, [], lines, by_gaps) if len(lines) > 1 else None
