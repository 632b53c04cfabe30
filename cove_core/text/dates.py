"""Dates and times of day as people write them."""

import re
from calendar import isleap
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# English, German, French, Spanish, Portuguese, Italian, Dutch, Malay, Polish and Russian.
_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene janeiro gennaio januari stycznia января",
    "february feb februar février fevrier févr febrero fevereiro fev febbraio februari lutego "
    "февраля",
    "march mar märz maerz mrz mars marzo março maart mac maret marca марта",
    "april apr avril avr abril abr aprile kwietnia апреля",
    "may mai mayo maio maggio mei maja мая",
    "june jun juni juin junio junho giugno czerwca июня",
    "july jul juli juillet juil julio julho luglio julai lipca июля",
    "august aug août aout agosto augustus ogos agustus sierpnia августа",
    "september sep sept septembre septiembre setembro settembre września сентября",
    "october oct oktober okt octobre octubre outubro ottobre października октября",
    "november nov novembre noviembre novembro listopada ноября",
    "december dec dezember dez décembre decembre déc diciembre dic dezembro dicembre disember "
    "desember grudnia декабря",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)

_TIME = re.compile(
    r"""(?<![\d:.])(?P<hour>\d\d?)
        (?: [:h](?P<minute>[0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?(?!\d)
          | (?:\.(?P<dotted>[0-5]\d))?(?=[ ]?(?:[ap]\.?m|uhr|o'clock)\b)
        )
        (?:[ ]?(?P<half>[ap])(?:m\b|\.m\b\.?))?
      | \b(?P<word>noon|midday|midnight)\b""",
    re.VERBOSE | re.IGNORECASE,
)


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


class Time(NamedTuple):
    start: int
    end: int
    values: tuple[tuple[int, int], ...]
    """Each possible hour (0 to 23) and minute: "7:30" is also 19:30."""


def find_dates(text: str, start: int = 0, end: int | None = None) -> Iterator[Date]:
    """The dates in `text[start:end]`, in order. A year alone is a number, not a date."""
    end = len(text) if end is None else end
    while match := _date_pattern().search(text, start, end):
        if values := _days(match):
            yield Date(match.start(), match.end(), values)
        start = match.end() if values else match.start() + 1


def find_times(text: str, start: int = 0, end: int | None = None) -> Iterator[Time]:
    for match in _TIME.finditer(text, start, len(text) if end is None else end):
        minute = int(match["minute"] or match["dotted"] or 0)
        if hours := _hours(match):
            yield Time(match.start(), match.end(), tuple((hour, minute) for hour in hours))


@cache
def _date_pattern() -> re.Pattern[str]:
    initials = "".join(sorted({name[0] for name in MONTHS}))
    month = rf"(?=[{initials}])(?:{'|'.join(MONTHS)})(?![^\W\d_])"
    ordinal = r"(?:st|nd|rd|th|er|º|°)?"
    gap = r"(?:[ ]?[-/.,][ ]?|\s{1,2}(?:of[ ]|del?[ ]|day[ ]of[ ])?)?"
    year = r"[12]\d{3}(?!\d)"
    short_year = r"['’]?\d\d(?![\d:]|[.,]\d|[ ]?[ap]\.?m\b|[^\W\d_])"
    return re.compile(
        rf"""(?=\d)(?<!\d)(?:
              (?<!\d[./])(?P<a>\d{{1,4}})[ ]?(?P<mark>[-/.])[ ]?(?P<b>\d\d?)[ ]?(?P=mark)[ ]?
                  (?P<c>\d{{4}}|\d\d?)(?!\d|(?P=mark)\d(?<!-\d))
            | (?P<y1>{year})[ ]?[年년][ ]?(?P<m1>\d\d?)[ ]?[月월](?:[ ]?(?P<d1>\d\d?)[ ]?[日일号])?
            | (?P<y2>{year})[-/ ](?P<m2>{month})[-/ ](?P<d2>\d\d?)(?!\d|,?[ ]{year})
            | (?P<d3>\d\d?){ordinal}{gap}(?P<m3>{month})
                  (?:{gap}(?P<y3>{year})|[-/. ]?(?P<y4>{short_year})(?!,?[ ]{year})
                    |(?!\.?[ ]\d\d?{ordinal},?[ ]{year}))
            | (?<![\w.,/-])(?P<compact>\d{{8}})(?![\w/-]|[.,]\d)
            | (?<![./-])(?P<y5>{year})[-/](?P<m5>[01]\d)(?![-/.]?\d)
            | (?<![./-])(?P<m6>[01]?\d)/(?P<y6>{year})
            )
          | (?<![^\W\d_])(?P<m7>{month}){gap}
              (?:(?P<y7>{year})
                |(?P<d7>\d\d?){ordinal}(?![\w:]|\.\d)(?:{gap}(?P<y8>{year})|[-/](?P<y9>\d\d)\b)?)
        """,
        re.VERBOSE | re.IGNORECASE,
    )


def _days(match: re.Match[str]) -> tuple[Day, ...]:
    orders: list[tuple[str, str, str]]
    if match["mark"]:
        a, b, c = match["a"], match["b"], match["c"]
        orders = [(c, b, a), (c, a, b), (a, b, c)]
    elif digits := match["compact"]:
        a, b, c = digits[:2], digits[2:4], digits[4:]
        orders = [(digits[:4], digits[4:6], digits[6:]), (c, b, a), (c, a, b)]
        orders = [order for order in orders if order[0].startswith(("19", "20"))]
    else:
        # Each group's name starts with y, m or d, for the part that it holds.
        parts = {name[0]: part for name, part in match.groupdict().items() if part}
        orders = [(parts.get("y", "").lstrip("'’"), parts["m"], parts.get("d", ""))]
    days: list[Day] = []
    for year, month, day in orders:
        if len(year) not in (1, 3) and len(day) < 3:
            days += [found for found in _valid_days(year, month, day) if found not in days]
    return tuple(days)


def _valid_days(year: str, month: str, day: str) -> list[Day]:
    """A year of two digits may be of this century or the last."""
    number = int(month) if month.isdecimal() else MONTHS.get(month.lower(), 0)
    nth = int(day) if day else None
    if not 0 < number <= 12 or not (nth is None or 0 < nth <= _MONTH_LENGTHS[number - 1]):
        return []
    if not year:
        return [Day(None, number, nth)]
    years = (2000 + int(year), 1900 + int(year)) if len(year) == 2 else (int(year),)
    return [Day(y, number, nth) for y in years if y and (number != 2 or nth != 29 or isleap(y))]


def _hours(match: re.Match[str]) -> tuple[int, ...]:
    if match["word"]:
        return (0,) if match["word"].lower() == "midnight" else (12,)
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        return (hour % 12 + 12 * (match["half"] in "pP"),)
    if 0 < hour < 12 and len(str(hour)) == len(match["hour"]):
        return (hour, hour + 12)
    return (hour % 24,) if hour <= 24 else ()
