"""Times of day: with their zones, and with the "+1" that moves one to the next day."""

from datetime import date, datetime, timedelta

from cove_core.checks.fields import labels
from cove_core.checks.fields.affinity import term_of
from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.leaves import (
    Leaf,
    Outcome,
    derived,
    doubt,
    not_in_source,
    quoted,
    unchecked,
)
from cove_core.text.dates import Day
from cove_core.text.source import within
from cove_core.text.times import Time

_DATE_REACH = 200
_DAY = 24 * 60


def check_time(document: Document, leaf: Leaf, stated: Time) -> Outcome:
    times = document.index(_by_clock)
    found = [time for reading in stated.values for time in times.get(reading, ())]
    if same := [time for time in found if not _in_other_zone(stated, time)]:
        leaf.places = leaf.places or [(time.start, time.end) for time in same]
        return quoted((same[0].start, same[0].end))
    for time in document.index(_with_zone_or_day) if stated.offsets else ():
        if {m % _DAY for m in _utc_minutes(time)} & {m % _DAY for m in _utc_minutes(stated)}:
            return derived("It is the source's time in another zone.", (time.start, time.end))
    if found:
        return doubt(
            "wrong_zone", "is in another zone in the source", (found[0].start, found[0].end)
        )
    hour, minute = stated.values[0]
    if not times or (minute == 0 and document.find(str(hour % 12 or 12))):
        return unchecked("The source gives no such time in a known form.")
    only, *others = document.source.times[:2]
    return not_in_source(None if others else (only.start, only.end))


def check_moved_day(
    document: Document, leaf: Leaf, day: Day, stated: Time | None
) -> Outcome | None:
    """The outcome where a "+1" or a change of zone bears on the day. None where neither does."""
    for time in document.index(_with_zone_or_day):
        start = _day_before(document, time)
        if start is None or day.day is None or not (time.days_later or (stated and stated.offsets)):
            continue
        place = time.start, time.end
        for moved in _days_meant(start, time, stated):
            is_about_it = stated is not None or _is_labelled(document, leaf, time)
            if moved != start and day.agrees_with(Day(moved.year, moved.month, moved.day)):
                return derived("The source's time falls on that day.", place)
            if moved != start and is_about_it and (day.month, day.day) == (start.month, start.day):
                return doubt("wrong_day", f"falls on {moved.isoformat()} in the source", place)
    return None


def _days_meant(start: date, time: Time, stated: Time | None) -> list[date]:
    """The days on which the source's time is the stated one."""
    midnight = datetime(start.year, start.month, start.day) + timedelta(time.days_later)
    if stated is None:
        return [midnight.date()]
    if not (stated.offsets and time.offsets):
        return [midnight.date()] if set(stated.values) & set(time.values) else []
    moments = (midnight + timedelta(minutes=m + stated.offsets[0]) for m in _utc_minutes(time))
    return [moment.date() for moment in moments if (moment.hour, moment.minute) in stated.values]


def _day_before(document: Document, time: Time) -> date | None:
    """The last date that stands shortly before a time."""
    for found in reversed(within(document.source.dates, time.start - _DATE_REACH, time.start)):
        year, month, day = found.values[0]
        if day and not found.is_weak and 1 < (year or 2000) < 9999:
            return date(year or 2000, month, day)
    return None


def _is_labelled(document: Document, leaf: Leaf, time: Time) -> bool:
    own = set(map(term_of, leaf.field.words))
    return not own.isdisjoint(map(term_of, labels.label_before(document, time.start)))


def _in_other_zone(stated: Time, time: Time) -> bool:
    return bool(stated.offsets and time.offsets) and set(stated.offsets).isdisjoint(time.offsets)


def _utc_minutes(time: Time) -> set[int]:
    return {60 * hour + minute - east for hour, minute in time.values for east in time.offsets}


def _by_clock(document: Document) -> dict[tuple[int, int], list[Time]]:
    times: dict[tuple[int, int], list[Time]] = {}
    for time in document.source.times:
        for reading in time.values:
            if len(times.setdefault(reading, [])) < MAX_PLACES:
                times[reading].append(time)
    return times


def _with_zone_or_day(document: Document) -> list[Time]:
    return [time for time in document.source.times if time.offsets or time.days_later][:MAX_PLACES]
