"""Dates and times: whether the source has them, in any spelling, and beside the right label."""

import re
from datetime import UTC, date, datetime, timedelta
from itertools import islice

from cove_core.checks.fields import key_words as known
from cove_core.checks.fields import labels
from cove_core.checks.fields.date_order import NUMERIC, check_order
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
from cove_core.checks.fields.time_values import check_moved_day, check_time
from cove_core.locales import Locale
from cove_core.text.dates import Date, Day, find_dates, months_named
from cove_core.text.folding import Place
from cove_core.text.times import Time, find_times

_RELATIVE = re.compile(
    r"\b(?:tonight|tomorrow|yesterday|ago|morgen|gestern|demain|mañana|ayer"
    r"|(?:next|last|following|end of the) (?:day|week|month|year)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day(?!\W{1,2}(?:\w+ )?\d+(?![\d:]| ?[ap]m)))\b"
)
_PERIOD = re.compile(r"\bnet ?(\d{1,3})\b|\b(\d{1,3})\)?[ -](?:days?|tagen?|jours|días)\b")
_TERM = re.compile(r"\b(?:weeks?|months?|years?)\b")
_UNIX_TIME = re.compile(r'": ?([12]\d{9})(?:\d{3})?\b')  # as JSON has it
_LIKE_A_CODE = re.compile(r"^\d+$|\d - \d|\d-\d-\d\d$")
_VAGUE = re.compile(r"\d\d|day|week|month|year|now|present|current|unknown|\bq[1-4]")
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]{2,}")
_RANGE = r"(?<!\d){0}(?:st|nd|rd|th|\.)? ?(?:[-–]|to|and|bis) ?\Z"
_ISSUE_WORDS = frozenset({"date", "invoice", "issue", "receipt", "transaction", "purchase"})
_ENDINGS = known.LATER_DATE | {"end", "termination", "renewal"}


def check_date(document: Document, leaf: Leaf) -> Outcome | None:
    """None if the value is no date or time, and should be checked as text."""
    value, is_date_field = leaf.value, leaf.field.kind == "date"
    if is_date_field and NUMERIC.fullmatch(value) and (places := _verbatim(document, value)):
        return _check_label(document, leaf, places) or quoted(places[0])  # no need to read it
    stated = next(find_dates(value, locale=_of_answers(document)), None)
    if stated and stated.end - stated.start == len(value):
        return _check_day(document, leaf, stated)
    rest = value[: stated.start] + " " + value[stated.end :] if stated else value
    time = next(find_times(value, stated.end if stated else 0), None) or next(
        find_times(rest), None
    )
    if stated is None:
        if is_date_field and (time or _is_other_kind(value)):
            return doubt("wrong_kind", "is not a date", None, likeliest_date(document, leaf))
        is_a_time = time and re.fullmatch(r"\D{0,6}", value[: time.start] + value[time.end :])
        return check_time(document, leaf, time) if time and is_a_time else None
    if not is_date_field and len(re.sub(r"[\W\d]", "", rest)) > 5:
        return None
    outcome = _check_day(document, leaf, stated, time)
    if not outcome.place or outcome.is_strong_doubt:
        return outcome
    if _has_stray_words(document, value, rest):
        return doubt("extra_text", "has other text attached", outcome.place, outcome.place)
    if time and time.values != ((0, 0),):
        if is_date_field and "date" in leaf.field.words and not re.search(r"\dT\d", value):
            return doubt("extra_text", "has a time attached", outcome.place, outcome.place)
        if (clock := check_time(document, leaf, time)).is_strong_doubt:
            return clock
    return outcome


def check_words_as_date(document: Document, leaf: Leaf) -> Outcome | None:
    """Words from the source are not the document's date, if it has a proper one."""
    value = leaf.value.lower()
    if not leaf.field.words <= _ISSUE_WORDS or _RELATIVE.search(value) or _VAGUE.search(value):
        return None
    better = likeliest_date(document, leaf)
    return better and doubt("wrong_kind", "is not a date", None, better)


def likeliest_date(document: Document, leaf: Leaf) -> Place | None:
    """The date beside the field's label. For the date of a document, else its first."""
    if labelled := labelled_dates(document, leaf):
        return labelled[0]
    dates = [d for d in document.index(_first_dates) if d.values[0].day]
    dates = [d for d in dates if not _LIKE_A_CODE.search(document[d.start, d.end])] or dates
    if leaf.field.in_list or not (len(dates) == 1 or leaf.field.words <= _ISSUE_WORDS):
        return None
    places = [(found.start, found.end) for found in dates]
    return next((place for place in places if not _is_later_date(document, place)), None)


def labelled_dates(document: Document, leaf: Leaf) -> list[Place]:
    if leaf.field.in_list:
        return []
    cells = labels.labelled_cells(document, leaf)
    if not cells and (terms := leaf.field.words - known.DATE):
        # The source may say just "Due" or "Issued" where the field says "due date".
        stems = tuple(term[:5] for term in terms)
        return [
            (found.start, found.end)
            for found in document.index(_first_dates)
            if any(w.startswith(stems) for w in labels.label_before(document, found.start)[-2:])
        ]
    firsts = ((start, next(iter(document.dates_at((start, end))), None)) for start, end in cells)
    return [(d.start, d.end) for start, d in firsts if d and 0 <= d.start - start < 12]


def _check_day(document: Document, leaf: Leaf, stated: Date, time: Time | None = None) -> Outcome:
    if moved := check_moved_day(document, leaf, stated.values[0], time):
        return moved
    written = leaf.value[stated.start : stated.end]
    if places := _verbatim(document, written):
        return _check_label(document, leaf, places) or quoted(places[0])
    matches = _matches(document, stated)
    if not matches and (swapped := _in_the_other_order(document, stated.values[0])):
        return doubt("date_order", "swaps the source's day and month", swapped, swapped)
    if not matches:
        return _absent(document, leaf, stated.values[0])
    places = [(found.start, found.end) for found in matches]
    order = check_order(document, stated, matches)
    labelled = None if order.is_strong_doubt else _check_label(document, leaf, places)
    if labelled is None or (order.code and not labelled.is_strong_doubt):
        return order
    labelled.note = labelled.note or order.note
    return labelled


def _in_the_other_order(document: Document, day: Day) -> Place | None:
    """Where the locale has settled that the digits mean another day."""
    swapped = Day(day.year, day.day or 0, day.month)
    for found in document.dates.get((swapped.month, swapped.day), ()):
        if NUMERIC.fullmatch(document[found.start, found.end]) and swapped in found.values:
            return found.start, found.end
    return None


def _verbatim(document: Document, written: str) -> list[Place]:
    text, places = document.text, list[Place]()
    start = -1 if document.is_indexed else text.find(written)
    while start >= 0 and len(places) < MAX_PLACES:
        end = start + len(written)
        if not (text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()):
            places.append((start, end))
        start = text.find(written, end)
    return places


def _matches(document: Document, stated: Date) -> list[Date]:
    # Nobody means year-month-day by "17/11/16" unless nothing else fits.
    days = [day for day in stated.values if day.year in (stated.values[0].year, None)]
    found = (
        candidate
        for day in days
        for number in ([day.day] if day.day else [None, *range(1, 32)])
        for candidate in document.dates.get((day.month, number), ())
        if any(map(day.agrees_with, candidate.values))
    )
    return list(islice(found, MAX_PLACES))


def _check_label(document: Document, leaf: Leaf, places: list[Place]) -> Outcome | None:
    leaf.places = places
    if leaf.field.in_list:
        return None
    is_later = leaf.field.words <= _ISSUE_WORDS and all(_is_later_date(document, p) for p in places)
    if is_later and (better := likeliest_date(document, leaf)):
        return labels.wrong_label(labels.label_before(document, places[0][0]), places[0], better)
    if leaf.field.name == "date":
        return None
    labelled = labelled_dates(document, leaf)
    if any(document[place] == document[places[0]] for place in labelled):
        return quoted(next(p for p in labelled if document[p] == document[places[0]]))
    return labels.check_label(document, leaf, places, labelled)


def _absent(document: Document, leaf: Leaf, day: Day) -> Outcome:
    if place := _stated_loosely(document, day):
        return derived("The source gives part of this date.", place)
    if place := document.index(_timestamps).get(day):
        return derived("The source has it as a Unix time.", place)
    better = likeliest_date(document, leaf)
    if not leaf.field.marked and not labelled_dates(document, leaf):
        if day in document.index(_days_after_periods):
            return derived("It is a date of the source plus the number of days that it names.")
        if _may_be_relative(document, leaf, day):
            return unchecked("It may follow from a relative date in the source.")
    return not_in_source(better)


def _stated_loosely(document: Document, day: Day) -> Place | None:
    """The source may give just the month, quarter or year, or a range such as "3-5 March"."""
    if day.day in (None, 1, 28, 29, 30, 31):
        for found in document.dates.get((day.month, None), ()):
            if day.agrees_with(found.values[0]):
                return found.start, found.end
    ends_a_quarter = (day.month % 3, day.day) in ((1, 1), (0, 30), (0, 31))
    if ends_a_quarter and (quarters := document.find(f"Q{(day.month + 2) // 3}")):
        return quarters[0]
    if (day.month, day.day) in ((1, 1), (1, None), (12, 31)) and day.year:
        for start, end in document.find(str(day.year)):
            if not any(d.start <= start < d.end for d in document.index(_first_dates)):
                return start, end
    for found in document.index(_first_dates):
        if day._replace(day=None).agrees_with(found.values[0]):
            before = document[max(found.start - 12, 0), found.start]
            after = document[found.end, found.end + 8]
            if re.search(_RANGE.format(day.day), before) or re.match(
                rf" ?(?:[-–]|to) ?{day.day}\b", after
            ):
                return found.start, found.end
    return None


def _is_other_kind(value: str) -> bool:
    """An amount or a code. A year, "Q3 2024" and "present" are dates of a sort."""
    return bool(re.search(r"\d{5}|^\D{0,4}\d+[.,]\d\d$", value)) and not (
        value.isdigit() and len(value) == 6
    )


def _has_stray_words(document: Document, value: str, rest: str) -> bool:
    """Names beside a date, which the source does not put there."""
    names = [
        w for w in _CAPITALISED.findall(rest) if not months_named(w) and "day" not in w.lower()
    ]
    return len(names) > 1 and not re.search(r"\d:\d", rest) and not document.find(value)


def _is_later_date(document: Document, place: Place) -> bool:
    return not known.LATER_DATE.isdisjoint(labels.label_before(document, place[0])[-3:])


def _first_dates(document: Document) -> list[Date]:
    return list(islice((date for date in document.source.dates if not date.is_weak), MAX_PLACES))


def _of_answers(document: Document) -> Locale:
    """An answer may be in another language than its source, but shares the user's date order."""
    return document.source.locale._replace(language="")


def _timestamps(document: Document) -> dict[Day, Place]:
    days = {}
    for match in _UNIX_TIME.finditer(document.text):
        moment = datetime.fromtimestamp(int(match[1]), UTC)
        days[Day(moment.year, moment.month, moment.day)] = match.span(1)
    return days


def _may_be_relative(document: Document, leaf: Leaf, day: Day) -> bool:
    """A day such as "tomorrow" is close to the source's own date. A term may end much later."""
    reach, has_term = document.index(_time_words)
    if has_term and leaf.field.words & _ENDINGS:
        return True
    stated = [d for found in document.index(_first_dates) for d in found.values if d.day]
    gaps = [abs(_day_number(day) - _day_number(other)) for other in stated]
    return reach > 0 and min((min(gap, 366 - gap) for gap in gaps), default=0) <= reach


def _day_number(day: Day) -> int:
    return date(2000, day.month, day.day or 1).toordinal()


def _time_words(document: Document) -> tuple[int, bool]:
    """By how many days a relative date may be off, and whether there is a term in months."""
    lower = document.lower
    reaches = (366 if _TERM.search(w) or w == "ago" else 8 for w in set(_RELATIVE.findall(lower)))
    return max(reaches, default=0), bool(_TERM.search(lower))


def _days_after_periods(document: Document) -> set[Day]:
    periods = islice(_PERIOD.finditer(document.lower), MAX_PLACES)
    ends = (
        date(day.year, day.month, day.day) + timedelta(int(period[1] or period[2]))
        for period in periods
        for found in document.index(_first_dates)
        for day in found.values
        if day.year and day.day and day.year < 9000
    )
    return {Day(end.year, end.month, end.day) for end in ends}
