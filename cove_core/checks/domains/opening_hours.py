"""Check the days and hours that a claim states against a record keyed by weekday."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.english import WEEKDAYS
from cove_core.text.times import find_times

Clock = tuple[int, int]
Schedule = dict[int, set[Clock]]
"""The times listed for each day of the week, Monday being 0."""

_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:days?)?"
_DAYS = re.compile(
    rf"""\b(?:(?P<first>{_DAY})(?:\ ?(?:to|through|thru|until|[-–])\ ?(?P<last>{_DAY}))?
        |(?P<weekdays>weekdays?)|(?P<weekend>weekends?)
        |(?P<all>daily|every\ ?day|(?:seven|7)\ days|all\ week))\b""",
    re.I | re.X | re.ASCII,
)
_CLOCK = re.compile(r"(\d\d?):(\d\d?)")
_OPEN = re.compile(r"\b(?:open|operat|hours)", re.I)
_CLOSED_ON = re.compile(r"(?<!not )\bclosed (?:on )?")
_EXCEPTION = re.compile(r"\b(?:except|closed|not|vary|varying|varies|different|most|other)\b", re.I)
_SHORT_NAMES = [day[:3] for day in WEEKDAYS]


def read_schedule(item: dict[str, Any]) -> Schedule:
    schedule = {}
    for key, value in item.items():
        if key.lower() in WEEKDAYS or key.lower() in _SHORT_NAMES:
            times = _CLOCK.findall(str(value))
            found = {(int(hour) % 24, int(minute)) for hour, minute in times}
            if re.search(r"\d ?[ap]\.?m", str(value), re.I):
                found = {clock for time in find_times(str(value)) for clock in time.values}
            if found:
                schedule[_day(key)] = found
    return schedule


def days_in(text: str) -> set[int]:
    return set().union(*map(_days, _DAYS.finditer(text)))


def schedule_fault(text: str, schedule: Schedule) -> Doubt | None:
    mentions = list(_DAYS.finditer(text))
    if not mentions:
        return None
    if (closed := _CLOSED_ON.search(text)) and (mention := _DAYS.match(text, closed.end())):
        # Equal opening and closing times may mean closed all day.
        for day in sorted(_days(mention)):
            if len(schedule.get(day, ())) > 1:
                return _fault(day, schedule)
    has_exception = _EXCEPTION.search(text)
    pairs = list(_days_with_times(text, mentions))
    # A day that is named again has hours of its own: "daily 9 to 5, and to 8 on Fridays".
    for day in range(7):
        stated = [(days, times) for days, times in pairs if day in days]
        if not stated or (has_exception and day not in schedule):
            continue
        days, times = min(stated, key=lambda pair: len(pair[0]))
        if has_exception and len(days) == 7:
            continue
        if any(schedule.get(day, set()).isdisjoint(readings) for readings in times):
            return _fault(day, schedule)
    if not pairs and _OPEN.search(text) and not re.search(r"except|closed|not", text):
        for day in sorted(days_in(text) - schedule.keys()):
            return _fault(day, schedule)
    return None


def _days_with_times(
    text: str, mentions: list[re.Match[str]]
) -> Iterator[tuple[set[int], list[tuple[Clock, ...]]]]:
    """Pair each run of days with the run of times beside it, in the order that the text opens."""
    items: list[tuple[int, Any]] = [(mention.start(), _days(mention)) for mention in mentions]
    items += [(time.start, time.values) for time in find_times(text)]
    items.sort(key=lambda item: item[0])
    runs = [
        [value for _, value in run]
        for _, run in groupby(items, key=lambda item: isinstance(item[1], set))
    ]
    # "Open daily, from 9 to 5 on weekdays and from 10 to 4 at weekends".
    if len(runs) > 2 and len(runs) % 2 and isinstance(runs[0][0], set):
        runs = runs[1:] if len(runs[0][-1]) == 7 else runs[:-1]
    for one, other in zip(runs[::2], runs[1::2], strict=False):
        days, times = (one, other) if isinstance(one[0], set) else (other, one)
        if len(days) > 1 and len(days[0]) == 7:
            days = days[1:]
        yield set().union(*days), times[:2]


def _days(mention: re.Match[str]) -> set[int]:
    if mention["first"]:
        first, last = _day(mention["first"]), _day(mention["last"] or mention["first"])
        return {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return set(range(5) if mention["weekdays"] else range(5, 7) if mention["weekend"] else range(7))


def _day(name: str) -> int:
    return _SHORT_NAMES.index(name[:3].lower())


def _fault(day: int, schedule: Schedule) -> Doubt:
    times = " and ".join(f"{hour}:{minute:02}" for hour, minute in sorted(schedule.get(day, ())))
    return Doubt(
        "wrong_hours", f"The source gives {times or 'no hours'} for {WEEKDAYS[day].title()}."
    )
