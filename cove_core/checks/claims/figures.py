"""The numbers, dates and times of a sentence, as the prose check compares them."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

from cove_core.checks.claims.terms import stem
from cove_core.locales import Locale
from cove_core.text.currencies import currency_before
from cove_core.text.dates import find_dates
from cove_core.text.folding import LETTERS
from cove_core.text.numbers import Number, find_numbers
from cove_core.text.times import find_times
from cove_core.text.units import Unit

MONEY, PERCENT, YEAR = "money", "percent", "year"

_NEXT_WORD = re.compile(rf"(?:st|nd|rd|th)? {{0,3}}-?({LETTERS}|[^\W\d_])")
_PREFIX = re.compile(r"[A-Za-z]+\Z")
_DIGIT = re.compile(r"\d")
_DAY_RANGE = re.compile(r"[^\W\d_]+\.? \d\d?(?=-\d\d?\b)")
_FREQUENCY = re.compile(
    r"\b(?:[Oo]nce|[Tt]wice)(?= (?:daily|weekly|(?:a|per) (?:day|week|month|year)))"
)


@dataclass(slots=True)
class Figure:
    kind: Literal["number", "date", "time"]
    start: int
    end: int
    text: str
    keys: tuple[Hashable, ...]
    """Its possible readings, the likeliest first. A number's have no sign."""
    value: float = 0.0
    scale: float = 1.0
    """What its scale word multiplies by."""
    noun: str = ""
    """The stem of the word that follows it."""
    unit: Unit | None = None
    currencies: frozenset[str] = frozenset()

    @property
    def is_year(self) -> bool:
        return len(self.text) == 4 and self.text.isdigit() and 1000 < self.value < 2200

    @property
    def counts(self) -> str:
        """Its unit's name, or "money", or else its noun."""
        return self.unit.name if self.unit else MONEY if self.currencies else self.noun

    @property
    def is_measured(self) -> bool:
        return bool(self.unit or self.currencies) and self.counts != PERCENT

    def has_unit_of(self, other: "Figure") -> bool:
        return bool((self.unit and self.unit == other.unit) or self.currencies & other.currencies)

    def has_dimension_of(self, other: "Figure") -> bool:
        if self.currencies and other.currencies:
            return True
        return bool(self.unit and other.unit and self.unit.dimension == other.unit.dimension)


def find_figures(sentence: str, locale: Locale) -> list[Figure]:
    """A number inside a date, a time or another number is not listed again."""
    figures = list(_frequencies(sentence)) if "nce " in sentence or "wice " in sentence else []
    if _DIGIT.search(sentence) or "noon" in sentence or "midnight" in sentence:
        figures += _dates_and_times(sentence, locale)
    taken = {at for figure in figures for at in range(figure.start, figure.end)}
    for number in find_numbers(sentence, words=True, locale=locale):
        if number.end - 1 not in taken and number.start not in taken:
            figures.append(_number(number, sentence))
            taken.add(number.start)
    return figures


def _frequencies(text: str) -> Iterator[Figure]:
    for match in _FREQUENCY.finditer(text):
        times = 2.0 if match[0].lower() == "twice" else 1.0
        yield Figure("number", *match.span(), match[0], (times,), times, noun=stem("times"))


def _dates_and_times(text: str, locale: Locale) -> Iterator[Figure]:
    for date in find_dates(text, locale=locale):
        end, days = date.end, date.values
        if day_range := _DAY_RANGE.match(text, date.start):
            # The end of "May 3-5" is no year. It is left to be read as a number.
            end, days = day_range.end(), tuple(day._replace(year=None) for day in days)
        if not text[date.start : end].isdigit():
            yield Figure("date", date.start, end, text[date.start : end], days)
    for time in find_times(text):
        yield Figure("time", time.start, time.end, text[time.start : time.end], time.values)


def _number(number: Number, text: str) -> Figure:
    readings = [*number.values, *(value for part in number.parts for value in part.values)]
    keys = tuple(dict.fromkeys(abs(float(value)) for value in readings))
    unscaled = abs(float(number.unscaled[0])) if number.unscaled else 0.0
    start, end = number.start, number.end
    scale = keys[0] / unscaled if unscaled else 1.0
    noun, unit, currencies = _noun(number, text), number.unit, number.currencies
    return Figure(
        "number", start, end, text[start:end], keys, keys[0], scale, noun, unit, currencies
    )


def _noun(number: Number, text: str) -> str:
    if number.currencies and currency_before(text, 0, number.start):
        return ""
    if prefix := _PREFIX.search(text, max(number.start - 4, 0), number.start):
        return prefix[0].lower()  # the "Q" of "Q3"
    after = _NEXT_WORD.match(text, number.end)
    return stem(after[1]) if after else ""
