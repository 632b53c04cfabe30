"""Rows that the answer leaves out, and rows that it has more often than the source."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import islice, takewhile

from cove_core import locales
from cove_core.cases.case import Case
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.intent import selects_rows
from cove_core.checks.fields.lists import Row, RowList
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import Path, format_path
from cove_core.text.folding import Place, fold, words

_AMOUNT = re.compile(r"\d[.,]\d\d(?![\d./])")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)]) ")
_NEXT_OBJECT = re.compile(r"[\s,]*+(\{[^{}]*+\})")
_MAX_REPORTED = 5


def repeated_rows(document: Document, table: RowList) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    for row in table.rows:
        cells = [cell for cell in row.cells if cell.outcome.place and cell.field.role != "free"]
        texts = [cell.value for cell in cells if isinstance(cell.value, str)]
        seen[key := repr([cell.value for cell in row.cells])] += 1
        if seen[key] == 1 or not texts:
            continue
        # A list of names should have each once, however often the source mentions them.
        is_name = not table.has_objects and row.cells[0].field.kind in ("person", "organisation")
        counts = [len(places) for places in map(document.find, texts) if places]
        if is_name or (counts and min(counts) < min(seen[key], MAX_PLACES)):
            message = f'The row "{texts[0][:160]}" is in the list more often than in the source.'
            yield Finding(
                "repeated_row", format_path((*table.path, row.index)), message, certain=False
            )


def missing_rows(document: Document, table: RowList, case: Case) -> Iterator[Finding]:
    if any(
        cell.outcome.is_strong_doubt for row in table.rows if not row.line for cell in row.cells
    ):
        return  # a misspelt row would look like a missing one
    missing = (_missing_objects if document.is_json else _missing_lines)(document, table)
    yield from left_out(document, table.path, missing, _severity(table, case))


def left_out(
    document: Document, path: Path, missing: Iterator[Place], severity: Severity
) -> Iterator[Finding]:
    for place in islice(missing, _MAX_REPORTED):
        text = " ".join(document[place].split())
        message = f'The list leaves out "{text}", which the source has.'
        yield Finding(
            "missing_row", format_path(path), message, severity, suggestion=text, certain=False
        )


def _severity(table: RowList, case: Case) -> Severity:
    """A list such as `overdue_invoices` is meant to leave rows out."""
    name = table.words
    is_whole = len(name) <= 1 or name[0] in known.ROW_LISTS | {"all", "invoice", "order"}
    return "error" if is_whole and not selects_rows(case) else "warning"


def _missing_lines(document: Document, table: RowList) -> Iterator[Place]:
    """Lines next to the rows' own lines that are laid out like them."""
    taken = {row.line for row in table.rows if row.line}
    shapes = {_shape(document[line]) for line in taken}
    if len(taken) < len(table.rows) or len(shapes) > 2 or not all(map(any, shapes)):
        return
    keys = {fold(key) for key in table.rows[0].cells[0].siblings}

    def is_missing(line: Place) -> bool:
        text = document[line]
        if line in taken or _shape(text) not in shapes or not any(map(str.isalpha, text)):
            return False
        terms = frozenset(words(text))
        cells = document.row_at(document.strip(line, "|")[0])
        names_fields = len(keys & terms) > 1 and not any(map(str.isdigit, text))
        is_rebate = re.search(r"-\d+[.,]\d\d\s*$", text) and table.words[-1:] == ["item"]
        is_heading = names_fields or (cells and cells[0].row < 0)
        return not (is_heading or is_rebate or terms & _words_of_sums())

    for line in sorted(taken):
        above = list(takewhile(is_missing, document.lines_before(line[0], _MAX_REPORTED)))
        below = list(takewhile(is_missing, document.lines_after(line[1], _MAX_REPORTED)))
        if above and not _has_figures(table.rows[0]) and not _BULLET.match(document[above[-1]]):
            above.pop()  # with no figures to tell them apart, the top line may be the heading
        taken.update(above + below)
        yield from (*reversed(above), *below)


def _missing_objects(document: Document, table: RowList) -> Iterator[Place]:
    """The other objects in the JSON array that the rows come from."""
    taken = {row.line for row in table.rows if row.line}
    if not table.has_objects or len(taken) < len(table.rows):
        return
    first = min(taken)[0]
    position = document.text.rfind("[", 0, first) + 1
    found = []
    while item := _NEXT_OBJECT.match(document.text, position):
        found.append(item.span(1))
        position = item.end()
    if taken.issubset(found):
        yield from (place for place in found if place not in taken)


@cache
def _words_of_sums() -> frozenset[str]:
    """A line with one of these sums rows up or adjusts them, and is no row itself."""
    return frozenset(map(fold, [*locales.meanings("amounts"), *locales.listed("final_amount")]))


def _shape(line: str) -> tuple[int, ...]:
    """What the lines of one table have in common. All zeros for ordinary text."""
    if len(line) > 200 or line.lstrip().startswith(("{", "[")):
        return (0,)
    commas = len(re.findall(r",(?! )", line)) if re.search(r"[^\W\d],\w|\w,[^\W\d]", line) else 0
    marks = line.count("|"), line.count("\t"), line.count(";"), commas
    shape = (*marks, 0 if commas else len(_AMOUNT.findall(line)), bool(_BULLET.match(line)))
    return (*shape, any(shape) and any(map(str.isdigit, line)) and not shape[-1])


def _has_figures(row: Row) -> bool:
    return any(char.isdigit() for cell in row.cells for char in str(cell.value))
