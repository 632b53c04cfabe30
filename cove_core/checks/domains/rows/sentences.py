"""What one sentence counts, adds up or ranks, worked out again."""

from datetime import date

from cove_core import locales
from cove_core.checks.claims.derivation import tolerance
from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.figures import PERCENT, Figure
from cove_core.checks.claims.splitting import Claim, clauses
from cove_core.checks.claims.stated import hedge_before
from cove_core.checks.domains.rows.table import Chosen, Table, operations_in
from cove_core.text.dates import Day
from cove_core.text.folding import words

WORKED_OUT = ("count", "sum", "mean")
EXTREMES = {"max": "max", "min": "min", "earliest": "min", "latest": "max"}


def says_none(claim: Claim) -> bool:
    said = set(words(claim.text))
    is_zero = any(figure.kind == "number" and not figure.value for figure in claim.figures)
    return is_zero or not said.isdisjoint(locales.listed("negations") | {"t", "empty"})


class Sentence:
    def __init__(
        self,
        table: Table,
        claim: Claim,
        question: str,
        asked: Chosen,
        wanted: list[str],
        is_first: bool,
    ) -> None:
        self._table, self._claim, self._asked = table, claim, asked
        self._words = f"{question} {claim.asserted}"
        self._own = operations_in(claim.asserted)
        self._wanted, self._is_first = wanted, is_first
        self._named = [rows for _, rows in table.named(claim.asserted)]
        spoken = table.spoken_of(claim.asserted, is_question=False) or frozenset()
        groups = [spoken & asked, *(rows & asked for rows in self._named), *self._named]
        self._subsets = [asked, *filter(None, groups)]
        self._figures = [f for f in claim.figures if f.kind == "number" and not self._is_aside(f)]

    def _is_aside(self, figure: Figure) -> bool:
        """A bound, a year, an id or the word for one."""
        before = operations_in(self._claim.asserted[max(figure.start - 12, 0) : figure.start])
        is_id = any(
            figure.value in self._table.values(c, self._table.everything) for c in self._table.ids
        )
        is_id = (
            is_id
            and len(self._claim.figures) > 1
            and not self._matches(figure, self._results("count"))
        )
        may_be_year = self._table.dated or self._words.count(figure.text) > 1
        is_year = figure.is_year and bool(may_be_year) and not self._is_aggregate(figure)
        is_word = figure.value == 1 and figure.text.isalpha()
        return is_id or is_word or is_year or bool({"above", "below", "from", "up_to"} & {*before})

    def _results(self, operation: str) -> list[float]:
        table, columns = self._table, self._table.measures(self._words)
        found = [
            value for rows in self._subsets for value in table.results(operation, rows, columns)
        ]
        if len(table.rows) == 1:  # it holds the result, and is not itself counted
            return [cell for cell in table.rows[0] if isinstance(cell, float)] or found
        return found + table.distinct(self._asked, self._words) if operation == "count" else found

    def _matches(self, figure: Figure, values: list[float]) -> bool:
        slack = tolerance(figure, bool(hedge_before(figure, self._claim.asserted)))
        readings = [key for key in figure.keys if isinstance(key, float)]
        slack = slack if len(readings) < 2 and "," not in figure.text[-3:] else 0.005
        return any(abs(abs(value) - reading) <= slack for value in values for reading in readings)

    def _cells(self, rows: Chosen) -> list[float]:
        return [
            value for column in self._table.numeric for value in self._table.values(column, rows)
        ]

    def _is_aggregate(self, figure: Figure) -> bool:
        found = [value for operation in WORKED_OUT for value in self._results(operation)]
        if figure.counts == PERCENT:
            table, columns = self._table, self._table.numeric
            wholes = list(table.results("count", table.everything, columns))
            parts = (
                zip(table.results("count", rows, columns), wholes, strict=False)
                for rows in self._subsets
            )
            found = [100 * part / whole for pairs in parts for part, whole in pairs if whole]
        return self._matches(
            figure, [*found, *[len(self._table.rows)] * (len(self._table.rows) > 1)]
        )

    def is_worked_out(self) -> bool:
        own = [
            f for f in self._figures if not self._matches(f, self._cells(self._table.everything))
        ]
        return bool(own) and all(map(self._is_aggregate, own))

    def quotes_dates(self) -> bool:
        """Python prints a date in a form that the prose check does not read."""
        table, figures = self._table, self._claim.figures
        cells = (
            table.rows[at][column] for rows in self._named for at in rows for column in table.dated
        )
        days = {Day(cell.year, cell.month, cell.day) for cell in cells if isinstance(cell, date)}
        return bool(figures) and all(days.intersection(figure.keys) for figure in figures)

    def wrong_figure(self) -> Doubt | None:
        operations = [name for name in (*self._wanted, *self._own) if name in WORKED_OUT]
        if "mean" in operations:
            operations = ["mean", *operations[1:]] if operations[0] != "count" else operations
        if not operations or "compared" in (*self._wanted, *self._own):
            return None
        results = [value for name in operations for value in self._results(name)]
        results += (
            self._results("count") if self._own == ["sum"] and "mean" not in operations else []
        )
        # One of a name's several rows is not its sum.
        cells = self._cells(
            frozenset().union(*(r for r in self._named if len(r) == 1 or len(self._figures) > 1))
        )
        open_ = [f for f in self._figures if f.counts != PERCENT and not self._matches(f, cells)]
        is_extreme = any(name in EXTREMES for name in (*self._wanted, *self._own))
        if is_extreme:
            results += self._cells(self._asked)
        if not (open_ and results) or any(
            self._matches(figure, results)
            for figure in open_
            if not self._is_whole_count(figure, open_)
        ):
            return None
        right = f"{round(results[0], 2):.15g}"
        message = f"Over all the rows that this speaks of, the {operations[0]} is {right}."
        return Doubt("wrong_aggregate", message, right)

    def _is_whole_count(self, figure: Figure, figures: list[Figure]) -> bool:
        """As the 6 in "3 of the 6" or in "$20 across 6 orders", which excuses no other figure."""
        return (
            len(figures) > 1 and figure is not figures[0] and figure.value == len(self._table.rows)
        )

    def wrong_row(self) -> Doubt | None:
        """A figure that follows a row's name, and is another row's."""
        rows: Chosen = frozenset()
        if {"compared", "above", "below"} & {*self._own} or "respectively" in self._claim.text:
            return None
        for start, end in clauses(self._claim.asserted):
            named = self._table.named(self._claim.asserted[start:end])
            is_bracketed = self._claim.asserted[start - 1 : start] in ("(", ":")
            rows = frozenset().union(*(own for _, own in named)) or (
                rows if is_bracketed else frozenset()
            )
            for figure in (f for f in self._figures if rows and start <= f.start < end):
                is_others = self._matches(figure, self._cells(self._table.everything - rows))
                if is_others and not (
                    self._matches(figure, self._cells(rows)) or self._is_count_of(figure, rows)
                ):
                    return Doubt("wrong_row", f'The rows give "{figure.text}" for another one.')
        return None

    def _is_count_of(self, figure: Figure, rows: Chosen) -> bool:
        found = (
            self._table.results(name, rows & self._asked, self._table.numeric)
            for name in WORKED_OUT
        )
        return self._matches(figure, [value for values in found for value in values])

    def wrong_extreme(self) -> Doubt | None:
        table, text = self._table, self._claim.asserted
        wanted = {name for name in self._wanted if name in EXTREMES}
        pieces = [
            (text[start:end], {*operations_in(text[start:end])} & {*EXTREMES})
            for start, end in clauses(text)
        ]
        if self._is_first and not any(names for _, names in pieces):
            pieces = [(text, wanted)]
        for piece, names in pieces:
            if (
                len(names) != 1
                or len(self._asked) < 2
                or "rank" in self._own
                or (says_none(self._claim) and not self._figures)
            ):
                continue
            (name,) = names
            columns = table.measures(self._words) if name in ("max", "min") else table.dated
            quoted = [
                c
                for c in columns
                if any(self._matches(f, table.values(c, self._asked)) for f in self._figures)
            ]
            columns = quoted or columns
            named = [own for own in table.named(piece) if not own[1] >= self._asked]
            if (
                not named
                and len(pieces) < 3
                and self._figures
                and columns
                and name in ("max", "min")
            ):
                extremes = list(table.results(name, self._asked, columns))
                is_cell = self._matches(self._figures[-1], self._cells(self._asked))
                is_wrong = is_cell and not any(self._matches(f, extremes) for f in self._figures)
            else:
                is_wrong = bool(named and columns) and not any(
                    table.leads(
                        own, EXTREMES[name], self._asked, columns, "sum" not in self._wanted
                    )
                    for own in named
                )
            if is_wrong:
                word = {"max": "highest", "min": "lowest"}.get(name, name)
                return Doubt("wrong_aggregate", f"Another row is the {word}.")
        return None
