"""Opening hours: the days and times that a claim states, against JSON keyed by weekday."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.english import WEEKDAYS
from cove_core.checks.claims.weekdays import DAYS, days_in, days_of
from cove_core.checks.domains.json_flags import record_behind, undoubted_claims
from cove_core.checks.protocol import Answer
from cove_core.records import Finding
from cove_core.text.times import find_times

Clock = tuple[int, int]
Schedule = dict[int, set[Clock]]
"""The times listed for each day of the week, Monday being 0."""

_OPEN = re.compile(r"\b(?:open|operat|hours)", re.I)
_CLOSED_ON = re.compile(r"(?<!not )\bclosed (?:on )?")
_EXCEPTION = re.compile(r"\b(?:except|closed|not|vary|varying|varies|different|most|other)\b", re.I)
_MOST_SCHEDULES = 20


def check_opening_hours(answer: Answer) -> Iterator[Finding]:
    record = record_behind(answer)
    schedules = (
        [schedule for item in record.objects if (schedule := _schedule(item))] if record else []
    )
    if not 0 < len(schedules) <= _MOST_SCHEDULES:
        return
    for claim in undoubted_claims(answer):
        # With several schedules, a claim may be about any of them.
        doubts = [_disagreement(claim.asserted, schedule) for schedule in schedules]
        if doubts[0] and all(doubts):
            yield doubts[0].about(claim)


def _schedule(item: dict[str, Any]) -> Schedule:
    schedule: Schedule = {}
    for key, value in item.items():
        day = DAYS.fullmatch(key)
        if day and (times := {time.values[0] for time in find_times(str(value))}):
            schedule |= dict.fromkeys(days_of(day), times)
    return schedule


def _disagreement(text: str, schedule: Schedule) -> Doubt | None:
    mentions = list(DAYS.finditer(text))
    if not mentions:
        return None
    if (closed := _CLOSED_ON.search(text)) and (mention := DAYS.match(text, closed.end())):
        # Equal opening and closing times may mean closed all day.
        for day in sorted(days_of(mention)):
            if len(schedule.get(day, ())) > 1:
                return _doubt(day, schedule)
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
            return _doubt(day, schedule)
    if not pairs and _OPEN.search(text) and not re.search(r"except|closed|not", text):
        for day in sorted(days_in(text) - schedule.keys()):
            return _doubt(day, schedule)
    return None


def _days_with_times(
    text: str, mentions: list[re.Match[str]]
) -> Iterator[tuple[set[int], list[tuple[Clock, ...]]]]:
    """Pair each run of days with the run of times beside it, in the order that the text opens."""
    items: list[tuple[int, Any]] = [(mention.start(), days_of(mention)) for mention in mentions]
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


def _doubt(day: int, schedule: Schedule) -> Doubt:
    times = " and ".join(f"{hour}:{minute:02}" for hour, minute in sorted(schedule.get(day, ())))
    return Doubt(
        "wrong_hours", f"The source gives {times or 'no hours'} for {WEEKDAYS[day].title()}."
    )
