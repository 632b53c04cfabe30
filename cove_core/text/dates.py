"""Dates as people write them, in any language that babel knows."""

import re
from calendar import isleap
from collections.abc import Iterable, Iterator
from functools import cache
from heapq import merge
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.folding import Place, find_words, fold, words
from cove_core.text.scanning import scan
from cove_core.text.vocabulary import COMMON, OWN, Entry, Term, Vocabulary, vocabulary

_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_BUDDHIST_YEARS, _BUDDHIST_LEAD = range(2480, 2700), 543
_REACH = 32  # from a month's name to the far end of its date

_DIGIT, _YEAR = re.compile(r"\d"), re.compile(r"\d\d\d\d")
_GAP = re.compile(r"[-/.,،'’()\s\u200e\u200f་׳॰]{0,3}")
_JOINED_BEFORE = re.compile(r"(?<=\d[:.,])|(?<=[$€£#])")
_JOINED_AFTER = re.compile(r"[:.,]\d{1,3}(?!\d)|%|[ ]?[ap]\.?m\b", re.I)


class Day(NamedTuple):
    """A calendar day. "March 2024" has no day, and "4 March" has no year."""

    year: int | None
    month: int
    day: int | None

    def agrees_with(self, other: "Day") -> bool:
        """Whether the two are the same in every part that both state."""
        return all(a == b or a is None or b is None for a, b in zip(self, other, strict=True))


class Date(NamedTuple):
    start: int
    end: int
    values: tuple[Day, ...]
    """Each possible reading: "03/04/2024" is 3 April or 4 March."""
    is_weak: bool = False
    """A bare "03/04" may as well be a fraction or a score."""


class _Digits(NamedTuple):
    """A number beside a month's name."""

    start: int
    end: int
    text: str
    gap: str
    """What parts it from its neighbour on the side of the month."""


def find_dates(
    text: str, start: int = 0, end: int | None = None, *, locale: Locale = ANY, weak: bool = False
) -> Iterator[Date]:
    """The dates in `text[start:end]`, in order. A year alone is a number, not a date."""
    end = len(text) if end is None else min(end, len(text))
    if not next(scan(_DIGIT, text, start, end), None):
        return
    taken = start
    found = _with_names(text, start, end, locale), _in_digits(text, start, end, locale)
    for date in merge(*found, key=lambda date: date[:2]):
        if date.start >= taken and (weak or not date.is_weak):
            taken = date.end
            yield date


def months_named(word: str, locale: Locale = ANY) -> tuple[int, ...]:
    """The months that a word means by itself. Other languages' abbreviations need a date."""
    entry = _months(locale.language).get(word)
    return tuple(map(int, entry.meanings)) if entry and entry.is_telling else ()


@cache
def _months(language: str) -> Vocabulary:
    short, full = vocabulary("short_months", language), vocabulary("months", language)
    entries = {
        key: Entry(entry.meanings, entry.rank, entry.rank == OWN)
        for key, entry in short.entries.items()
    }
    for key, entry in full.entries.items():
        other = entries.get(key)
        if not other or entry.rank <= other.rank:
            entries[key] = entry
        elif other.rank != OWN:
            meanings = tuple(dict.fromkeys(other.meanings + entry.meanings))
            entries[key] = Entry(meanings, other.rank, entry.is_telling)
    # Some language has a month that is spelt like any short word.
    ordinary = locales.listed("function_words") | locales.listed("negations")
    for key, entry in list(entries.items()):
        if entry.rank > COMMON and key.isascii() and (len(key) < 3 or key in ordinary):
            del entries[key]
    return Vocabulary(entries, short.beginnings | full.beginnings)


def _with_names(text: str, start: int, end: int, locale: Locale) -> Iterator[Date]:
    taken = start
    for month in _months(locale.language).find(text, start, end):
        left, right = max(month.start - _REACH, taken), min(month.end + _REACH, end)
        needed = _DIGIT if month.entry.is_telling or month.entry.rank <= COMMON else _YEAR
        if month.start < taken or not needed.search(text, left, right):
            continue
        earlier = reversed(list(find_words(text, left, month.start)))
        before = _numbers_beside(month, earlier)
        after = _numbers_beside(month, find_words(text, month.end, right))
        for year, day in _arrangements(before, after):
            if date := _named_date(text, month, year, day):
                taken = date.end
                yield date
                break


def _numbers_beside(month: Term, outwards: Iterable[re.Match[str]]) -> list[_Digits]:
    """The two nearest numbers on one side, across marks and such words as "of" and "th"."""
    found: list[_Digits] = []
    last = anchor = (month.start, month.end)
    for word in outwards:
        text = word.string
        if not _GAP.fullmatch(_between(text, last, word.span())):
            break
        last = word.span()
        if word[0].isdecimal():
            is_part = len(word[0]) < 4 and _JOINED_BEFORE.match(text, word.start())
            if is_part or _JOINED_AFTER.match(text, word.end()) or len(found) == 2:
                break
            found.append(_Digits(*last, word[0], _between(text, anchor, last)))
            anchor = last
        elif fold(word[0]) not in _fillers():
            break
    return found


def _between(text: str, one: Place, other: Place) -> str:
    return text[min(one[1], other[1]) : max(one[0], other[0])]


def _arrangements(
    before: list[_Digits], after: list[_Digits]
) -> Iterator[tuple[_Digits | None, _Digits | None]]:
    """Which neighbours may be the year and the day, the likeliest first."""
    left, far_left = (*before, None, None)[:2]
    right, far_right = (*after, None, None)[:2]
    day_left = left if left and len(left.text) <= 2 else None
    day_right = right if right and len(right.text) <= 2 else None
    if day_right and _is_year(far_right) and not (day_left and day_right.gap in "-/"):
        yield far_right, day_right
    if day_left and _is_year(right):
        yield right, day_left
    if day_right and _is_year(left):
        yield left, day_right
    if day_left and far_left and _is_year(far_left) and any(map(str.isalpha, far_left.gap)):
        yield far_left, day_left
    if day_left and right and len(right.text) == 2 and len(right.gap.lstrip(".")) <= 2:
        yield right, day_left
    if day_left:
        yield None, day_left
    if _is_year(right):
        yield right, None
    if (
        day_right
        and far_right
        and len(far_right.text) == 2
        and far_right.gap == day_right.gap != " "
    ):
        yield far_right, day_right
    if day_right:
        yield None, day_right
    if left and _is_year(left) and left.gap.strip() not in ("", ","):
        yield left, None


def _is_year(digits: _Digits | None) -> bool:
    return digits is not None and len(digits.text) == 4 and 1000 <= int(digits.text) < 3000


def _named_date(text: str, month: Term, year: _Digits | None, day: _Digits | None) -> Date | None:
    name, entry = text[month.start : month.end], month.entry
    if not (day and _is_year(year)):
        is_ordinary = name in locales.listed("function_words")  # "may"
        is_backed = entry.rank <= COMMON and bool(year and day and year.gap == day.gap)
        if not (entry.is_telling or is_backed) or (is_ordinary and not year):
            return None
    edges = [month.start, month.end, *(at for p in (year, day) if p for at in (p.start, p.end))]
    start, end = min(edges), max(edges)
    if day and day.end == end and (ending := next(find_words(text, end, end + _REACH), None)):
        if ending.start() == end and fold(ending[0]) not in _fillers():
            return None
        end = ending.end() if ending.start() == end else end
    elif year and len(year.text) == 2 and text[end : end + 1].isalpha():
        return None
    orders = [(year.text if year else "", m, day.text if day else "") for m in entry.meanings]
    days = _days(orders)
    return Date(start, end, days) if days else None


def _in_digits(text: str, start: int, end: int, locale: Locale) -> Iterator[Date]:
    for match in scan(_digits_pattern(), text, start, end):
        if days := _days(_orders(match, locale), settles=bool(locale.date_order)):
            yield Date(*match.span(), days, bool(match["first"]))


@cache
def _digits_pattern() -> re.Pattern[str]:
    eras, year = "|".join(locales.meanings("eras")), r"[12]\d{3}(?!\d)"
    initials = "".join(era[0] for era in locales.meanings("eras"))
    return re.compile(
        rf"""(?=[\d{initials}])(?<!\d)(?:
              (?<!\d[./])(?P<a>\d{{1,4}})[ \u200f]?(?P<mark>[-/.])[ ]?(?P<b>\d\d?)[ \u200f]?
                  (?P=mark)[ ]?(?P<c>\d{{4}}|\d\d?)(?!\d|(?P=mark)\d(?<!-\d))
            | (?:(?:(?P<era>{eras})[ ]?(?P<count>\d{{1,3}}|元)|(?P<y1>{year}|\d\d))[ ]?[年년][ ]?)?
                  (?P<m1>\d\d?)[ ]?[月월](?:[ ]?(?P<d1>\d\d?)[ ]?[日일号號])?
            | (?<![\w.,/-])(?P<compact>\d{{8}})(?![\w/-]|[.,]\d)
            | (?<![./-])(?P<y2>{year})[-/](?P<m2>[01]\d)(?![-/.]?\d)
            | (?<![./-])(?P<m3>[01]?\d)/(?P<y3>{year})
            | (?<![\w.,/-])(?P<first>\d\d?)(?:/|\.(?=\d\d?\.))(?P<second>\d\d?)(?![\w/]|[.,]\d)
            )""",
        re.VERBOSE,
    )


def _orders(match: re.Match[str], locale: Locale) -> list[tuple[str, str, str]]:
    """Each way to take the digits as a year, a month and a day; the locale's first."""
    if match["mark"] or match["first"]:
        a, b, c = match["a"] or match["first"], match["b"] or match["second"], match["c"] or ""
        orders = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c) if c else (c, a, b)}
    elif digits := match["compact"]:
        a, b, c = digits[:2], digits[2:4], digits[4:]
        orders = {"ymd": (digits[:4], digits[4:6], digits[6:]), "dmy": (c, b, a), "mdy": (c, a, b)}
        orders = {name: order for name, order in orders.items() if order[0][:2] in ("19", "20")}
    else:
        # Each group's name starts with y, m or d, for the part that it holds.
        parts = {name[0]: part for name, part in match.groupdict().items() if part}
        if match["era"]:
            count = 1 if match["count"] == "元" else int(match["count"])
            parts["y"] = str(int(locales.meanings("eras")[match["era"]]) + count)
        is_date = "y" in parts or "d" in parts
        return [(parts.get("y", ""), parts["m"], parts.get("d", ""))] if is_date else []
    return [orders[name] for name in sorted(orders, key=lambda name: name != locale.date_order)]


def _days(orders: list[tuple[str, str, str]], *, settles: bool = False) -> tuple[Day, ...]:
    """With `settles`, only the first order that makes a date."""
    days: list[Day] = []
    for year, month, day in orders:
        if len(year) not in (1, 3) and len(day) < 3 and not (settles and days):
            days += [found for found in _valid_days(year, int(month), day) if found not in days]
    return tuple(days)


def _valid_days(year: str, month: int, day: str) -> list[Day]:
    """A year of two digits may be of this century or the last."""
    nth = int(day) if day else None
    if not 0 < month <= 12 or not (nth is None or 0 < nth <= _MONTH_LENGTHS[month - 1]):
        return []
    if not year:
        return [Day(None, month, nth)]
    years = [2000 + int(year), 1900 + int(year)] if len(year) == 2 else [int(year)]
    if years[0] in _BUDDHIST_YEARS:
        years.insert(0, years[0] - _BUDDHIST_LEAD)
    return [Day(y, month, nth) for y in years if y and (month != 2 or nth != 29 or isleap(y))]


@cache
def _fillers() -> frozenset[str]:
    listed = (word for filler in locales.listed("date_fillers") for word in words(filler))
    return frozenset([*locales.table("general")["date_fillers"], *listed])
