"""Which rows a sentence speaks of, and what can be worked out over them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from math import fsum
from operator import ge, gt, le, lt

from cove_core import locales
from cove_core.checks.claims.figures import find_figures
from cove_core.checks.claims.terms import stems
from cove_core.checks.domains.rows.reading import Rows
from cove_core.locales import ANY
from cove_core.text.dates import months_named
from cove_core.text.folding import UNSPACED, words

Chosen = frozenset[int]

_LONGEST_NAME = 6
_COMPARISONS = {"above": gt, "below": lt, "from": ge, "up_to": le}
_ID = re.compile(r"(?:^|[_ ])(?:id|no|number|year)$|[a-z]I[dD]$", re.I)


def operations_in(text: str) -> list[str]:
    """Those of `[aggregates]` in the language files, in the text's order."""
    return [_meanings()[found] for found in _operation().findall(text.lower())]


@cache
def _meanings() -> dict[str, str]:
    return locales.meanings("aggregates")


@cache
def _operation() -> re.Pattern[str]:
    spellings = sorted(_meanings(), key=len, reverse=True)
    forms = (
        re.escape(s) if re.match(f"[{UNSPACED}]", s) else rf"\b{re.escape(s)}\b" for s in spellings
    )
    return re.compile("|".join(forms))


class Table:
    def __init__(self, result: Rows) -> None:
        self.headers, self.rows = result.headers, result.rows
        self.everything: Chosen = frozenset(range(len(self.rows)))
        self.numeric, self.dated = self._columns_of(float), self._columns_of(date)
        self.ids = [at for at in self.numeric if self._is_id(at)]
        self._rows_of: dict[tuple[str, ...], dict[int, set[int]]] = defaultdict(
            lambda: defaultdict(set)
        )
        for number, row in enumerate(self.rows):
            for column, cell in enumerate(row):
                if isinstance(cell, str) and (name := tuple(words(cell))) and not _is_common(name):
                    self._rows_of[name][column].add(number)

    def _columns_of(self, kind: type) -> list[int]:
        columns = enumerate(zip(*self.rows, strict=True))
        return [
            at for at, cells in columns if {type(cell) for cell in cells} - {type(None)} == {kind}
        ]

    def _is_id(self, column: int) -> bool:
        cells = [row[column] for row in self.rows]
        is_first = column == 0 and len(self.headers) > 1 and len(set(cells)) == len(cells)
        looks_so = is_first and all(isinstance(cell, float) and cell.is_integer() for cell in cells)
        return bool(_ID.search(self.headers[column])) if self.headers[column] else looks_so

    def named(self, text: str) -> list[tuple[int, Chosen]]:
        """The column and the rows of each value that the text names."""
        said = words(text)
        runs = (
            tuple(said[at : at + size])
            for at in range(len(said))
            for size in range(1, _LONGEST_NAME + 1)
        )
        names = [run for run in dict.fromkeys(runs) if run in self._rows_of]
        whole = [run for run in names if not any(set(run) < set(other) for other in names)]
        return [
            (column, frozenset(rows))
            for run in whole
            for column, rows in self._rows_of[run].items()
        ]

    def measures(self, text: str) -> list[int]:
        """The numeric columns that the text names, or else all that are no ids."""
        said, columns = set(stems(text)), [at for at in self.numeric if at not in self.ids]
        return [
            at for at in columns if said.intersection(stems(self.headers[at].replace("_", " ")))
        ] or columns

    def spoken_of(self, text: str, is_question: bool) -> Chosen | None:
        """None if a question has a condition that is not understood."""
        by_column: dict[int, Chosen] = defaultdict(frozenset)
        for column, rows in self.named(text):
            by_column[column] |= rows
        chosen = self.everything.intersection(*by_column.values())
        for figure in find_figures(text, ANY):
            before = operations_in(text[max(figure.start - 20, 0) : figure.start])[-1:]
            columns = self.measures(text)
            if (
                before
                and before[0] in _COMPARISONS
                and len(columns) == 1
                and figure.kind == "number"
            ):
                holds = _COMPARISONS[before[0]]
                chosen = frozenset(
                    at
                    for at in chosen
                    if any(holds(v, figure.value) for v in self.values(columns[0], {at}))
                )
            elif is_question:
                own = {
                    at
                    for at in chosen
                    for column in self.ids
                    if self.rows[at][column] == figure.value
                }
                if not own:
                    return None
                chosen = frozenset(own)
        said = words(text)
        is_negated = (
            not locales.listed("negations").isdisjoint(said)
            or "t" in said
            or "except" in operations_in(text)
        )
        is_dated = self.dated and ("period" in operations_in(text) or any(map(months_named, said)))
        return None if is_question and (is_negated or is_dated) else chosen

    def values(self, column: int, chosen: Chosen | set[int]) -> list[float]:
        cells = (self.rows[at][column] for at in sorted(chosen))
        return [
            c.toordinal() if isinstance(c, date) else c
            for c in cells
            if isinstance(c, float | date)
        ]

    def results(self, operation: str, chosen: Chosen, columns: list[int]) -> Iterator[float]:
        own = [values for column in columns if (values := self.values(column, chosen))]
        if operation == "count":
            yield len(chosen)
        if operation in ("sum", "count"):  # "How many?" adds up a column of counts
            yield from map(fsum, own)
        elif operation == "mean":
            yield from (fsum(values) / len(values) for values in own)
        else:
            yield from map(max if operation == "max" else min, own)

    def distinct(self, chosen: Chosen, text: str) -> list[float]:
        """How many values there are in each column that the text names."""
        said = {term[:3] for term in stems(text)}
        names = ({term[:3] for term in stems(name.replace("_", " "))} for name in self.headers)
        columns = (
            at
            for at, name in enumerate(names)
            if at not in self.numeric and (said & name or not name)
        )
        return [len({self.rows[at][column] for at in chosen}) for column in columns]

    def leads(
        self,
        name: tuple[int, Chosen],
        operation: str,
        among: Chosen,
        columns: list[int],
        counts: bool,
    ) -> bool:
        """Whether the named rows lead: by one of them, or by their sum, mean or count."""
        groups: dict[object, set[int]] = defaultdict(set)
        for at in among:
            groups[self.rows[at][name[0]]].add(at)
        own, pick = self.rows[min(name[1])][name[0]], max if operation == "max" else min
        ways = [(way, [column]) for column in columns for way in (operation, "sum", "mean")]
        for way, column in [*ways, *[("count", [])] * (len(groups) < len(among) and counts)]:
            found = {
                key: r
                for key, rows in groups.items()
                for r in self.results(way, frozenset(rows), column)
            }
            if own in found and found[own] == pick(found.values()):
                return True
        return False


def _is_common(name: tuple[str, ...]) -> bool:
    return len(name) == 1 and (
        len(name[0]) < 2 or name[0] in locales.listed("function_words", "en") | {"no", "true"}
    )
