"""Whether the source states a figure: exactly, in passing, in pieces or before rounding."""

import re
from bisect import bisect_left
from collections.abc import Hashable

from cove_core.checks.claims.derivation import tolerance
from cove_core.checks.claims.english import IMPLIED_NUMBERS
from cove_core.checks.claims.figures import PERCENT, Figure
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.text.dates import Day
from cove_core.text.lazy import lazy
from cove_core.text.scales import find_scale_notes
from cove_core.text.scanning import scan

_HEDGE = re.compile(
    r"(?:about|around|roughly|approximately|approx\.|nearly|almost|some|close to|[~≈]"
    r"|(?P<above>over|more than|above|at least|exceeding)"
    r"|(?P<below>under|less than|below|fewer than)) ?[$€£]?\Z",
    re.I,
)
_HOUR_RANGE = re.compile(r"(?<![\d.:])(\d\d?) ?(?:[-–]|to|until|till) ?(\d\d?)(?!\d)")


def hedge_before(figure: Figure, text: str) -> re.Match[str] | None:
    return _HEDGE.search(text, max(figure.start - 16, 0), figure.start)


class StatedFigures:
    def __init__(self, index: Index) -> None:
        self._index = index

    def has(self, figure: Figure) -> bool:
        index = self._index
        if any(index.as_written(figure)) or any(key in index.figures_by_key for key in figure.keys):
            return True
        if figure.counts == PERCENT:
            if figure.value < 100 and round(figure.value / 100, 8) in index.figures_by_key:
                return True  # 0.82 in a record
            return figure.value in (25, 50) and figure.value in self._in_passing
        if figure.currencies:
            return figure.value == 0
        if figure.text.lower() == "once":
            return False
        if not self._in_passing.isdisjoint(figure.keys):
            return True
        return any(isinstance(day, Day) and self._has_in_pieces(day) for day in figure.keys)

    def rounds_to(self, figure: Figure, text: str) -> bool:
        """Whether the figure, as `text` words it, is a fair rounding of one in the source."""
        if figure.is_year:  # "the 1980s" takes in 1988
            is_decade = text[figure.end : figure.end + 2].lstrip("'’").startswith("s")
            return is_decade and _any_between(self._values, figure.value, figure.value + 9)
        hedge = hedge_before(figure, text)
        slack = tolerance(figure, bool(hedge))
        low, high = figure.value - slack, figure.value + slack
        if hedge and hedge["above"]:
            low, high = figure.value, figure.value * 1.25
        elif hedge and hedge["below"]:
            low, high = figure.value * 0.8, figure.value
        # 4 is no fair rounding of 4.4, unless it is "about 4".
        if (hedge or figure.value >= 20 or not figure.text.isalnum()) and _any_between(
            self._values, low, high
        ):
            return True
        if figure.scale == 1 and not figure.text.endswith("000"):
            return False
        # A table in thousands or millions says so once, in its heading.
        scales = (scale for scale in self._table_scales if figure.value >= scale)
        return any(_any_between(self._unscaled, low / s, high / s) for s in scales)

    def _has_in_pieces(self, day: Day) -> bool:
        """As in "3 to 5 May", or "3 May" under a year's heading."""
        index, stated = self._index, self._index.figures_by_key
        if day.year and day.year not in stated and day.year not in self._in_passing:
            return False
        if day.day is None:
            return day.month in index.months
        if Day(None, day.month, day.day) in stated:
            return True
        month_only = day._replace(day=None)
        return any(
            isinstance(key, Day) and key.agrees_with(month_only)
            for at, _ in stated.get(day.day, ())[:MOST_LOOKED_AT]
            for other in index.figures(at)
            for key in other.keys
        )

    @lazy
    def _in_passing(self) -> set[Hashable]:
        """A date's year, a time's hour, the 2 in "twice", the times in "9 to 5"."""
        index = self._index
        found: set[Hashable] = {
            value
            for word, value in IMPLIED_NUMBERS
            if word in index.spellings or word.title() in index.spellings
        }
        for key in index.figures_by_key:
            if isinstance(key, Day):
                found |= {key.year, key.day, key._replace(year=None), key._replace(day=None)}
            elif isinstance(key, tuple):
                found |= {key[0], key[0] % 12, key[1]}
        for hours in {match.groups() for match in scan(_HOUR_RANGE, index.text)}:
            found |= {((int(hour) + half) % 24, 0) for hour in hours for half in (0, 12)}
        return found

    @lazy
    def _values(self) -> list[float]:
        return sorted(
            float(key.year or 0) if isinstance(key, Day) else key
            for key in self._index.figures_by_key
            if isinstance(key, float | Day)
        )

    @lazy
    def _unscaled(self) -> list[float]:
        stated = self._index.figures_by_key
        return [v for v in self._values if any(f.scale == 1 for _, f in stated.get(v, ()))]

    @lazy
    def _table_scales(self) -> tuple[float, ...]:
        # A note that says so may have been cut off with the table's heading.
        is_tabular = len(self._values) > 8 or find_scale_notes(self._index.text)
        return (1e3, 1e6, 1e9) if is_tabular else ()


def _any_between(ordered: list[float], low: float, high: float) -> bool:
    at = bisect_left(ordered, low)
    return at < len(ordered) and ordered[at] <= high
