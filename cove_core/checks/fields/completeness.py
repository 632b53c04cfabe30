"""Rows that the answer leaves out, and rows that it has more often than the source."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.fields import amount_concept
from cove_core.checks.fields.outcome import Leaf
from cove_core.checks.fields.people import people_called
from cove_core.checks.fields.request import selects_rows
from cove_core.checks.fields.tables import Row, Table
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import Path, format_path
from cove_core.text.folding import Place, fold, words

_AMOUNT = re.compile(r"\d[.,]\d\d(?![\d./])")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,3}[.)]) ")
_NEXT_OBJECT = re.compile(r"[\s,]*+(\{[^{}]*+\})")
_WORDS_OF_A_SUM = known.FINAL | known.LABEL_FILLER  # "Net 430.00", "Gross pay 3,200.00"
_MAX_REPORTED = 5


def repeated_rows(document: Document, table: Table) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    for row in table.rows:
        texts = [c.value for c in row.cells if c.outcome.place and isinstance(c.value, str)]
        seen[key := repr([cell.value for cell in row.cells])] += 1
        if seen[key] == 1 or not texts:
            continue
        # A list of names should have each once, however often the source mentions them.
        is_name = not table.has_objects and row.cells[0].field.kind in ("person", "organisation")
        counts = [len(places) for places in map(document.find, texts) if places]
        if is_name or (counts and min(counts) < min(seen[key], MAX_PLACES)):
            message = f'The row "{texts[0][:160]}" is in the list more often than in the source.'
            yield Finding("repeated_row", format_path((*table.path, row.index)), message)


def missing_rows(document: Document, table: Table, request: str) -> Iterator[Finding]:
    if table.adds_up:
        return
    if any(cell.outcome.is_error for row in table.rows if not row.line for cell in row.cells):
        return  # a misspelt row would look like a missing one
    if not table.has_objects and (party := table.rows[0].cells[0].field.party):
        names = [str(row.cells[0].value) for row in table.rows]
        missing, severity = _others(document, party, names), _severity(table, "")
    else:
        find = _missing_objects if document.is_json else _missing_lines
        missing, severity = find(document, table), _severity(table, request)
    yield from _report(document, table.path, missing, severity)


def missing_from_empty_list(document: Document, leaf: Leaf) -> Iterator[Finding]:
    if leaf.field.party and len(leaf.field.words) == 1:
        yield from _report(document, leaf.path, _others(document, leaf.field.party, []), "error")


def _report(
    document: Document, path: Path, missing: Iterator[Place], severity: Severity
) -> Iterator[Finding]:
    for place in islice(missing, _MAX_REPORTED):
        text = " ".join(document[place].split())
        message = f'The list leaves out "{text}", which the source has.'
        yield Finding("missing_row", format_path(path), message, severity, suggestion=text)


def _severity(table: Table, request: str) -> Severity:
    """A list such as `overdue_invoices` is meant to leave rows out."""
    name = table.words
    is_whole = len(name) <= 1 or name[0] in known.ROW_LISTS | {"all", "invoice", "order"}
    return "error" if is_whole and not selects_rows(request) else "warning"


def _missing_lines(document: Document, table: Table) -> Iterator[Place]:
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
        is_heading = len(keys & terms) > 1 and not any(map(str.isdigit, text))
        is_rebate = re.search(r"-\d+[.,]\d\d\s*$", text) and table.words[-1:] == ["item"]
        is_sum = amount_concept(terms) or set(filter(str.isalpha, terms)) <= _WORDS_OF_A_SUM
        return not (is_heading or is_rebate or is_sum)

    for line in sorted(taken):
        above = list(takewhile(is_missing, document.lines_before(line[0], _MAX_REPORTED)))
        below = list(takewhile(is_missing, document.lines_after(line[1], _MAX_REPORTED)))
        if above and not _has_figures(table.rows[0]) and not _BULLET.match(document[above[-1]]):
            above.pop()  # with no figures to tell them apart, the top line may be the heading
        taken.update(above + below)
        yield from (*reversed(above), *below)


def _missing_objects(document: Document, table: Table) -> Iterator[Place]:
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


def _others(document: Document, title: str, names: list[str]) -> Iterator[Place]:
    """People whom the source gives a title, such as "Defendant", and who are not named."""
    listed = {term for name in names for term in words(name) if len(term) > 2}
    for place in people_called(document, title):
        terms = [term for term in words(document[place]) if len(term) > 2]
        if terms and listed.isdisjoint(terms):
            listed.update(terms)
            yield place
