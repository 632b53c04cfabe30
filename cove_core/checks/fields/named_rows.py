"""A request that names a row of a table, and a record that takes its figures from another."""

import re
from bisect import bisect_left
from functools import cache

from cove_core import locales
from cove_core.checks.fields.affinity import Affinity, term_of
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, doubt
from cove_core.checks.fields.number_values import as_number
from cove_core.text.folding import words
from cove_core.text.tables import Cell, Table

_MOST_ROWS = 200
_FEWEST_COLUMNS = 3  # with two, it may be a form, whose title the request repeats
_DIGITS_OF_A_RARE_FIGURE = 3
# These answer "how many" or "when" about the named row, without standing in it.
_COUNT_OR_YEAR = re.compile(r"\d|(?:19|20)\d\d")


def check_named_rows(document: Document, leaves: list[Leaf], affinity: Affinity) -> None:
    if not (figures := list(filter(_is_a_lone_measure, leaves))):
        return
    source = document.source
    asked = _terms(figures[0].request)
    starts = sorted(start for leaf in leaves for start, _ in leaf.places)

    @cache
    def passed_over(table: Table) -> str:
        """The heading of a named row, if the answer takes nothing from any such row."""
        named = [row for row in _rows_of_figures(table) if _is_named(row[0], asked, affinity)]
        is_used = any(
            bisect_left(starts, row[0].start) < bisect_left(starts, row[-1].end) for row in named
        )
        return "" if is_used or not named else named[0][0].text

    for leaf in figures:
        cells = [cell for start, _ in leaf.places if (cell := source.cell_at(start))]
        # Prose that has a rare figure retells the cell. A common one may mean something else.
        is_rare = sum(map(str.isdigit, str(leaf.value))) >= _DIGITS_OF_A_RARE_FIGURE
        if not cells or (len(cells) < len(leaf.places) and not is_rare):
            continue
        if any(_may_be_meant(cell, leaf, asked, affinity) for cell in cells):
            continue
        tables = (source.table_at(cell.start) for cell in cells)
        if all(headings := [table and passed_over(table) for table in tables]):
            note = f'stands in the row "{cells[0].row_header}", and not in "{headings[0]}"'
            leaf.outcome = doubt("wrong_label", note, leaf.outcome.place)


def _is_a_lone_measure(leaf: Leaf) -> bool:
    if leaf.field.in_list or leaf.outcome.code:
        return False
    return bool(as_number(leaf.value)) and not _COUNT_OR_YEAR.fullmatch(str(leaf.value))


def _rows_of_figures(table: Table) -> list[list[Cell]]:
    rows = map(table.row, range(len(table)) if len(table) <= _MOST_ROWS else ())
    return [
        row
        for row in rows
        if len(row) >= _FEWEST_COLUMNS and any(map(str.isdigit, "".join(c.text for c in row[1:])))
    ]


def _is_named(heading: Cell, asked: set[str], affinity: Affinity) -> bool:
    """A request that lists the fields names their rows, but chooses none."""
    terms = _terms(heading.text)
    return any(map(str.isalpha, terms)) and terms <= asked and not affinity.within(heading.text)


def _may_be_meant(cell: Cell, leaf: Leaf, asked: set[str], affinity: Affinity) -> bool:
    terms = _terms(cell.row_header)
    return len(terms & asked) * 2 >= len(terms) or leaf.field in affinity.within(cell.row_header)


def _terms(text: str) -> set[str]:
    stop = locales.listed("function_words")
    return {term_of(word) for word in words(text) if word not in stop}
