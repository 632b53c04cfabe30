"""Tie each row to its line of the source, and catch a value from another row or column."""

import re
from itertools import pairwise

from cove_core.checks.fields.amounts import as_numbers
from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.labels import figure_after
from cove_core.checks.fields.outcome import Leaf, fault, quoted
from cove_core.checks.fields.tables import Row, Table
from cove_core.text.dates import find_dates
from cove_core.text.folding import Place, abbreviates, fold

_DELIMITERS = (r"\|", r"\t", ";", ",", r" {2,}")
_CENTS = re.compile(r"[.,]\d\d$")
_CODE = re.compile(r"0\d|\d{6}|\d+[A-WYZa-wyz]")


def check_rows(document: Document, table: Table) -> None:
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
    header = _header(document, lines[0], located[0][0])
    for row, line in located:
        strays = [cell for cell in row.cells if not _settle_on(document, cell, line)]
        if header:
            _check_columns(document, row, line, *header)
        for cell in strays if has_own_lines else ():
            _check_stray(document, row, line, cell, is_tabular)


def _close_pairs(lines: list[Place]) -> list[tuple[Place, Place]]:
    return [(a, b) for a, b in pairwise(lines) if b[0] - a[1] < 40]


def _locate(document: Document, row: Row, taken: set[Place]) -> Place | None:
    """The line of the row's rarest text; of several, the one with most of the row's values."""
    texts = [c.value for c in row.cells if c.outcome.place and isinstance(c.value, str)]
    found = [document.find(text) for text in texts if not as_numbers(text)]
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
    if readings := as_numbers(value):
        wanted = {*readings, *(reading.copy_negate() for reading in readings)}
        numbers = document.numbers_in(*line)
        found = [(n.start, n.end) for n in numbers if wanted.intersection(n.values + n.unscaled)]
        found = found or [p for p in document.numbers.get(readings[0], ()) if _is_on(p, line)]
        return found[0] if found else None
    if not isinstance(value, str):
        return None
    if cell.field.kind in ("date", "moment") and (stated := next(find_dates(value), None)):
        for date in find_dates(document.text, *line):
            if any(stated.values[0].agrees_with(day) for day in date.values):
                return date.start, date.end
    return document.find_within(value, line)


def _is_on(place: Place, line: Place) -> bool:
    return line[0] <= place[0] < line[1]


def _settle_on(document: Document, cell: Leaf, line: Place) -> bool:
    """Point the cell's evidence at its own line. False if the line does not have it."""
    outcome = cell.outcome
    if outcome.status == "unchecked":
        return True
    if outcome.place and _is_on(outcome.place, line):
        return True
    place = _place_on(document, cell, line) if outcome.place else None
    if place:
        outcome.place = place
    return place is not None


def _check_stray(document: Document, row: Row, line: Place, cell: Leaf, is_tabular: bool) -> None:
    """A value that is not on its row's line is wrong if the line has another for the field."""
    better = None
    if as_numbers(cell.value):
        better = figure_after(document, str(cell.path[-1]).lower(), line)  # "line 58"
        if is_tabular and not (better or cell.outcome.better or cell.field.role == "derived"):
            better = _spare_number(document, row, line, cell)
    elif is_tabular and cell.field.kind == "date":
        used = {other.outcome.place for other in row.cells}
        better = next((d[:2] for d in find_dates(document.text, *line) if d[:2] not in used), None)
    if better and cell.outcome.is_error:
        cell.outcome.better = better
    elif better and cell.outcome.place:
        note = "belongs to another row of the source"
        cell.outcome = fault("wrong_row", note, cell.outcome.place, better)


def _spare_number(document: Document, row: Row, line: Place, cell: Leaf) -> Place | None:
    """A number of the cell's sort that no other cell of the row has taken."""
    used = [other.outcome.place for other in row.cells if other.outcome.place]
    used += [(date.start, date.end) for date in find_dates(document.text, *line)]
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
    return None if is_implied and not cell.outcome.is_error else best


def _is_money(document: Document, place: Place) -> bool:
    return bool(_CENTS.search(document[place]))


def _wants_money(document: Document, cell: Leaf) -> bool:
    if place := cell.outcome.place:
        return _is_money(document, place)
    return bool(cell.field.words & {"price", "amount", "total", "cost"})


def _header(document: Document, first: Place, row: Row) -> tuple[str, dict[str, int], int] | None:
    """The delimiter, the column of each heading and the width, if a heading names a field."""
    keys = {fold(key) for key in row.cells[0].siblings}
    for line in document.lines_before(first[0], 40):
        for delimiter in _DELIMITERS:
            headings = [_key_for(document[c], keys) for c in _cells(document, line, delimiter)]
            if len(headings) > 1 and len(keys.intersection(headings)) > 1:
                columns = {h: i for i, h in enumerate(headings) if headings.count(h) == 1}
                return delimiter, columns, len(headings)
    return None


def _key_for(heading: str, keys: set[str]) -> str:
    """A heading may be short for a field's name, as "Qty" is."""
    heading = fold(heading)
    longer = [key for key in keys if abbreviates(heading, key) and not key.startswith(heading)]
    return longer[0] if len(longer) == 1 and heading not in keys else heading


def _check_columns(
    document: Document, row: Row, line: Place, delimiter: str, columns: dict[str, int], width: int
) -> None:
    cells = _cells(document, line, delimiter)
    if len(cells) != width:
        return
    for leaf in row.cells:
        column = columns.get(fold(str(leaf.path[-1])))
        if column is None or leaf.outcome.status not in ("quoted", "unsupported"):
            continue
        cell = cells[column]
        if place := _place_on(document, leaf, cell):
            leaf.outcome = quoted(place) if leaf.outcome.code is None else leaf.outcome
        elif leaf.outcome.is_error:
            leaf.outcome.better = cell if fold(document[cell]) else leaf.outcome.better
        elif fold(document[cell]) and leaf.outcome.place:
            code = "wrong_label" if _is_on(leaf.outcome.place, line) else "wrong_row"
            note = "is not what its row has in that column"
            leaf.outcome = fault(code, note, leaf.outcome.place, cell)


def _cells(document: Document, line: Place, delimiter: str) -> list[Place]:
    cuts = [match.span() for match in re.compile(delimiter).finditer(document.text, *line)]
    edges = [(0, line[0]), *cuts, (line[1], 0)]
    return [document.strip((left[1], right[0])) for left, right in pairwise(edges)]
