"""Times of day, with their zones."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.text.scanning import scan

# In hours east of UTC. Some abbreviations stand for several zones.
_ZONES: dict[str, tuple[float, ...]] = {
    "Z": (0,), "UTC": (0,), "GMT": (0,), "WET": (0,), "BST": (1,), "CET": (1,), "MEZ": (1,),
    "CEST": (2,), "MESZ": (2,), "EET": (2,), "SAST": (2,), "EEST": (3,), "MSK": (3,),
    "IST": (5.5, 1, 2), "SGT": (8,), "HKT": (8,), "JST": (9,), "KST": (9,), "AEST": (10,),
    "AEDT": (11,), "NZST": (12,), "NZDT": (13,), "BRT": (-3,), "EDT": (-4,), "EST": (-5,),
    "ET": (-5, -4), "CDT": (-5,), "CST": (-6, 8), "CT": (-6, -5), "MDT": (-6,), "MST": (-7,),
    "PDT": (-7,), "PST": (-8,), "PT": (-8, -7), "HST": (-10,),
}  # fmt: skip

# "09:00-17:00" is a range, so a bare offset with a minus needs the seconds of a time stamp.
_AFTER = re.compile(
    rf"""(?:[ ]?\(?(?:(?:UTC|GMT)[ ]?(?=[-+−]\d)|(?P<zone>{"|".join(_ZONES)})\b)
          | (?:(?<=:\d\d:\d\d)|(?<=T\d\d:\d\d)|(?<=\d{{3}})|(?=[ ]?\+))[ ]?
            (?=[-+−]\d\d:?[0-5]\d(?![\d:]))
        )
        (?(zone)|(?P<sign>[-+−])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?(?!\d))""",
    re.X,
)
# A program may write a range of hours as "9:0-17:0".
_UNPADDED = r"0(?=-\d\d?:\d)|(?:(?<=\d-\d:)|(?<=\d-\d\d:))0"
_DAYS_LATER = re.compile(r"\)?[ ]?\(?\+([1-3])(?![\d:]|[.,]\d|[ -]\(?\d{3}(?!\d))")


class Time(NamedTuple):
    start: int
    end: int
    values: tuple[tuple[int, int], ...]
    """Each possible hour (0 to 23) and minute: "7:30" is also 19:30."""
    second: int | None = None
    offsets: tuple[int, ...] = ()
    """What its zone can mean, in minutes east of UTC."""
    days_later: int = 0
    """A timetable writes "05:35 +1" for the next day."""


def find_times(text: str, start: int = 0, end: int | None = None) -> Iterator[Time]:
    end = len(text) if end is None else end
    for match in scan(_time_pattern(), text, start, end):
        if match.start() < start or not (hours := _hours(match)):
            continue
        minute = int(match["minute"] or match["dotted"] or match["counted"] or 0)
        zone = _AFTER.match(text, match.end(), end)
        start = (zone or match).end()
        is_stamp = match["second"] or (zone and zone["zone"] in (None, "Z"))
        later = _DAYS_LATER.match(text, start, end)
        yield Time(
            match.start(),
            start,
            tuple((hour, minute) for hour in (hours[:1] if is_stamp else hours)),
            int(match["second"]) if match["second"] else None,
            _offsets(zone) if zone else (),
            int(later[1]) if later else 0,
        )


@cache
def _time_pattern() -> re.Pattern[str]:
    marks = locales.listed("hour_marks")
    spaced = "|".join(mark for mark in marks if mark.isascii())
    glued = "|".join(mark for mark in marks if not mark.isascii())
    morning, afternoon = ("|".join(locales.listed(f"{p}_words")) for p in ("morning", "afternoon"))
    starts = [*morning.split("|"), *afternoon.split("|"), *locales.meanings("hours")]
    initials = "".join({word[0] for word in starts})
    return re.compile(
        rf"""(?=[\d{initials}])(?:
            (?:(?:(?P<morning>{morning})|(?P<afternoon>{afternoon}))[ ]?)?
            (?=\d)(?<![\d.])(?<!\d:)(?P<hour>\d\d?)
            (?: [:h：](?P<minute>[0-5]\d|{_UNPADDED})
                (?::(?P<second>[0-5]\d)(?:\.\d{{1,9}})?)?(?!\d)
              | (?:\.(?P<dotted>[0-5]\d))?(?=[ ]?(?:[ap]\.?m|{spaced})\b)
              | (?:{glued})(?![間간])(?:[ ]?(?P<counted>[0-5]?\d)[分분])?
            )
            (?:[ ]?(?P<half>[ap])(?:m\b|\.m\b\.?))?
          | \b(?P<word>{"|".join(locales.meanings("hours"))})\b)""",
        re.VERBOSE | re.IGNORECASE,
    )


def _hours(match: re.Match[str]) -> tuple[int, ...]:
    if match["word"]:
        hour_named = locales.meanings("hours").get(match["word"].lower())
        return (int(hour_named),) if hour_named else ()
    hour = int(match["hour"])
    if (match["half"] or match["morning"] or match["afternoon"]) and hour <= 12:
        return (hour % 12 + 12 * bool(match["afternoon"] or match["half"] in ("p", "P")),)
    if 0 < hour < 12 and len(str(hour)) == len(match["hour"]):
        return (hour, hour + 12)
    return (hour % 24,) if hour <= 24 else ()


def _offsets(zone: re.Match[str]) -> tuple[int, ...]:
    if zone["zone"]:
        return tuple(int(60 * hours) for hours in _ZONES[zone["zone"]])
    minutes = 60 * int(zone["hours"]) + int(zone["minutes"] or 0)
    return (minutes if zone["sign"] == "+" else -minutes,)
