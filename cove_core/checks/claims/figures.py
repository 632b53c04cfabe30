"""The numbers, dates and times of a sentence, each with its unit."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal

from cove_core.checks.claims.english import NUMBER_WORDS
from cove_core.checks.claims.terms import stem
from cove_core.text.dates import find_dates
from cove_core.text.numbers import Number, find_numbers
from cove_core.text.times import find_times

_SIGNS = {
    "$": "dollar",
    "€": "euro",
    "£": "pound",
    "¥": "yen",
    "₹": "rupee",
    "%": "percent",
    "°": "degree",
    "g": "gram",
    "per cent": "percent",
}
_NEXT_WORD = re.compile(r"(?:st|nd|rd|th)?[ -]?(per cent|[%€£$°](?!\d)|[^\W\d_]+)")
_PREFIX = re.compile(r"[^\W\d_]+\Z")
_DIGIT = re.compile(r"\d")
_MAY_BE_TIME = re.compile(r"\d(?:[:h]\d| ?(?:[apAP]\.?[mM]|[uU]hr|o'c))")
_MAY_BE_DATE = re.compile(r"\d(?:[-/.] ?\d\d?[-/.]|\d{3}(?: ?[-/年년])|/\d{4})")
_DAY_RANGE = re.compile(r"[^\W\d_]+\.? \d\d?(?=-\d\d?\b)")
_UNPADDED_TIME = re.compile(r"(?<![\d:])([01]?\d|2[0-4]):0(?![\d:])( ?[pP])?")
_FREQUENCY = re.compile(
    r"\b(?:[Oo]nce|[Tt]wice)(?= (?:daily|weekly|(?:a|per) (?:day|week|month|year)))"
)
NUMBER_STEMS = frozenset(map(stem, NUMBER_WORDS))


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
    unit: str = ""
    """The stem of its currency, or of the word that follows."""

    @property
    def is_year(self) -> bool:
        return len(self.text) == 4 and self.text.isdigit() and 1000 < self.value < 2200


def find_figures(sentence: str, terms: list[str]) -> list[Figure]:
    """A number inside a date or a time is not listed again."""
    in_words = not NUMBER_STEMS.isdisjoint(terms) or " one " in f" {sentence.lower()}"
    figures = list(_frequencies(sentence)) if "nce " in sentence or "wice " in sentence else []
    if not in_words and not _DIGIT.search(sentence):
        return figures
    figures += _dates_and_times(sentence, terms)
    taken = {at for figure in figures for at in range(figure.start, figure.end)}
    for number in find_numbers(sentence, words=in_words):
        if number.end - 1 not in taken:
            figures.append(_number(number, sentence))
    return figures


def _frequencies(text: str) -> Iterator[Figure]:
    for match in _FREQUENCY.finditer(text):
        times = 2.0 if match[0].lower() == "twice" else 1.0
        yield Figure("number", *match.span(), match[0], (times,), times, unit=stem("times"))


def _dates_and_times(text: str, terms: list[str]) -> Iterator[Figure]:
    if _DIGIT.search(text):
        for start, end, days, _ in find_dates(text):
            if day_range := _DAY_RANGE.match(text, start):
                # The end of "May 3-5" is no year. It is left to be read as a number.
                end, days = day_range.end(), tuple(day._replace(year=None) for day in days)
            if not text[start:end].isdigit() and " may" not in text[start:end]:
                yield Figure("date", start, end, text[start:end], days)
    if _MAY_BE_TIME.search(text) or "noon" in text or "midnight" in text:
        for start, end, times, *_ in find_times(text):
            yield Figure("time", start, end, text[start:end], times)
        for match in _UNPADDED_TIME.finditer(text):
            hour = int(match[1]) % 12 + 12 if match[2] else int(match[1]) % 24
            yield Figure("time", *match.span(), match[0], ((hour, 0),))


def _number(number: Number, text: str) -> Figure:
    readings = [*number.values, *(value for part in number.parts for value in part.values)]
    keys = tuple(abs(float(value)) for value in readings)
    unscaled = abs(float(number.unscaled[0])) if number.unscaled else 0.0
    start, end = number.start, number.end
    scale = keys[0] / unscaled if unscaled else 1.0
    return Figure("number", start, end, text[start:end], keys, keys[0], scale, _unit(number, text))


def _unit(number: Number, text: str) -> str:
    for sign in text[max(number.start - 1, 0) : number.start + 2]:
        if sign in "$€£¥₹":
            return stem(_SIGNS[sign])
    if prefix := _PREFIX.search(text, max(number.start - 4, 0), number.start):
        return prefix[0].lower()  # the "Q" of "Q3"
    if after := _NEXT_WORD.match(text, number.end):
        return stem(_SIGNS.get(after[1], after[1]))
    return ""
