"""Tie each row to its line of the source, and catch a value from another row or column."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.labels import figure_after
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt, quoted
from cove_core.checks.fields.lists import Row, RowList
from cove_core.checks.fields.number_values import as_number
from cove_core.text.dates import find_dates
from cove_core.text.folding import Place, abbreviates, fold, overlaps
from cove_core.text.source import within
from cove_core.text.tables import Cell

_CENTS = re.compile(r"[.,]\d\d$")
_CODE = re.compile(r"0\d|\d{6}|\d+[A-WYZa-wyz]")

_Clash = tuple[Leaf, Outcome, bool]
"""A cell that is not what its column has, the doubt, and whether marks part the columns."""


def check_rows(document: Document, table: RowList) -> None:
    """Sets each row's line, and corrects the outcomes of its cells."""
    taken: set[Place] = set()
    for row in table.rows:
        if row.line is None and (line := _locate(document, row, taken)):
            row.line = line
            taken.add(line)
    located = [(row, row.line) for row in table.rows if row.line]
    if not located or not table.has_objects:
        return
    lines = sorted(taken)
    adjacent = sum(not document[a[1], b[0]].strip(", \r\n") for a, b in _close_pairs(lines))
    has_own_lines = len(taken) == len(located)
    is_tabular = has_own_lines and 2 * adjacent >= max(len(lines) - 1, 1)
    clashes: list[_Clash] = []
    agreeing: Counter[str] = Counter()
    for row, line in located:
        strays = [cell for cell in row.cells if not _settle_on(document, cell, line)]
        clashes += _check_columns(document, row, line, agreeing)
        for cell in strays if has_own_lines else ():
            is_another_rows = any(_record(document, place) in taken for place in cell.places)
            if is_another_rows or cell.outcome.is_strong_doubt:
                _check_stray(document, row, line, cell, is_tabular)
    for leaf, outcome, is_delimited in clashes:
        # Columns that only spaces set apart may be misread, unless other rows bear them out.
        if is_delimited or agreeing[leaf.field.name]:
            leaf.outcome = outcome


def _close_pairs(lines: list[Place]) -> list[tuple[Place, Place]]:
    return [(a, b) for a, b in pairwise(lines) if b[0] - a[1] < 40]


def _locate(document: Document, row: Row, taken: set[Place]) -> Place | None:
    """The line of the row's rarest text; of several, the one with most of the row's values."""
    cells = [cell for cell in row.cells if cell.outcome.place and cell.field.role != "free"]
    texts = [cell.value for cell in cells if isinstance(cell.value, str)]
    found = [document.find(text) for text in texts if not as_number(text)]
    places = min(filter(None, found), key=len, default=[])
    if not 0 < len(places) < MAX_PLACES:
        return None
    lines = [_record(document, place) for place in places]
    if len(lines) == 1:
        return lines[0]

    def fit(line: Place) -> tuple[int, bool]:
        return sum(bool(_place_on(document, cell, line)) for cell in row.cells), line not in taken

    return max(lines, key=fit)


def _record(document: Document, place: Place) -> Place:
    if document.is_json:
        start = document.text.rfind("{", max(place[0] - 1000, 0), place[0])
        end = document.text.find("}", place[1], place[1] + 1000)
        if start >= 0 and end >= 0 and "}" not in document[start, place[0]]:
            return start, end + 1
    return document.line_start(place[0]), document.line_end(place[1])


def _place_on(document: Document, cell: Leaf, line: Place) -> Place | None:
    value = cell.value
    if stated := as_number(value):
        wanted = {*stated.values, *(reading.copy_negate() for reading in stated.values)}
        numbers = document.numbers_in(*line)
        found = [(n.start, n.end) for n in numbers if wanted.intersection(n.values + n.unscaled)]
        return found[0] if found else None
    if not isinstance(value, str):
        return None
    if cell.field.kind in ("date", "moment") and (named := next(find_dates(value), None)):
        for date in within(document.source.dates, *line):
            if any(named.values[0].agrees_with(day) for day in date.values):
                return date.start, date.end
    return document.find_within(value, line)


def _is_on(place: Place, line: Place) -> bool:
    return line[0] <= place[0] < line[1]


def _settle_on(document: Document, cell: Leaf, line: Place) -> bool:
    """Point the cell's evidence at its own line. False if the line does not have it."""
    outcome = cell.outcome
    if outcome.status == "unchecked":
        return True
    own = [place for place in cell.places if _is_on(place, line)]
    if outcome.place and not own and (place := _place_on(document, cell, line)):
        own = [place]
    if own and outcome.place:
        outcome.place, cell.places = own[0], own
    elif outcome.place and cell.siblings:  # a record of several lines has its cells close by
        cell.places = sorted(cell.places, key=lambda place: abs(place[0] - line[0]))[:2]
    return bool(own)


def _check_stray(document: Document, row: Row, line: Place, cell: Leaf, is_tabular: bool) -> None:
    """A value that is not on its row's line is wrong if the line has another for the field."""
    better = None
    if as_number(cell.value):
        better = figure_after(document, str(cell.path[-1]).lower(), line)  # "line 58"
        if is_tabular and not (better or cell.outcome.better or cell.field.role == "derived"):
            better = _spare_number(document, row, line, cell)
    elif is_tabular and cell.field.kind == "date":
        used = {other.outcome.place for other in row.cells}
        better = next((d[:2] for d in document.dates_at(line) if d[:2] not in used), None)
    if better and cell.outcome.is_strong_doubt:
        cell.outcome.better = better
    elif better and cell.outcome.place:
        note = "belongs to another row of the source"
        cell.outcome = doubt("wrong_row", note, cell.outcome.place, better)


def _spare_number(document: Document, row: Row, line: Place, cell: Leaf) -> Place | None:
    """A number of the cell's sort that no other cell of the row has taken."""
    used = [other.outcome.place for other in row.cells if other.outcome.place]
    used += [(date.start, date.end) for date in document.dates_at(line)]
    spare = [
        (number.start, number.end)
        for number in document.numbers_in(*line)
        if not any(start < number.end and number.start < end for start, end in used)
        and not _CODE.match(document.text, number.start)
        and not document[max(number.start - 1, 0), number.start].isalpha()
        and _is_money(document, number[:2]) == _wants_money(document, cell)
    ]
    if not spare:
        return None
    best = spare[0] if cell.field.words & {"unit", "rate"} else spare[-1]
    is_implied = cell.value == 1 and not re.match(" ?[x×]", document[best[1], best[1] + 2])
    return None if is_implied and not cell.outcome.is_strong_doubt else best


def _is_money(document: Document, place: Place) -> bool:
    return bool(_CENTS.search(document[place]))


def _wants_money(document: Document, cell: Leaf) -> bool:
    if place := cell.outcome.place:
        return _is_money(document, place)
    return bool(cell.field.words & {"price", "amount", "total", "cost"})


def _columns_named(cells: list[Cell], row: Row) -> dict[str, int]:
    """The column of each field that a heading of the row's table names."""
    keys = frozenset(map(fold, row.cells[0].siblings))
    headings = [_key_for(cell.column_header, keys) for cell in cells]
    columns = {h: at for at, h in enumerate(headings) if h in keys and headings.count(h) == 1}
    return columns if len(columns) > 1 else {}


@lru_cache(maxsize=256)
def _key_for(heading: str, keys: frozenset[str]) -> str:
    """A heading may be short for a field's name, as "Qty" is."""
    heading = fold(heading)
    longer = [key for key in keys if abbreviates(heading, key) and not key.startswith(heading)]
    return longer[0] if len(longer) == 1 and heading not in keys else heading


def _check_columns(
    document: Document, row: Row, line: Place, agreeing: Counter[str]
) -> Iterator[_Clash]:
    """`agreeing` counts the cells of each field that stand in the column of its name."""
    cells = document.row_at(document.strip(line, "|")[0])
    columns = _columns_named(cells, row)
    for leaf in row.cells:
        column = columns.get(fold(str(leaf.path[-1])))
        if column is None or leaf.outcome.status not in ("quoted", "unsupported"):
            continue
        cell = cells[column].start, cells[column].end
        if place := _place_on(document, leaf, cell):
            agreeing[leaf.field.name] += 1
            if leaf.outcome.code is None:
                leaf.outcome, leaf.places = quoted(place), [place]
        elif leaf.outcome.is_strong_doubt:
            leaf.outcome.better = cell if fold(document[cell]) else leaf.outcome.better
        # In columns that are aligned by spaces, a long value spills into the next.
        elif fold(document[cell]) and leaf.outcome.place and not overlaps(leaf.places, cell):
            code = "wrong_label" if _is_on(leaf.outcome.place, line) else "wrong_row"
            note = "is not what its row has in that column"
            is_delimited = document[cells[0].end, cells[1].start].strip(" ")
            yield leaf, doubt(code, note, leaf.outcome.place, cell), bool(is_delimited)
