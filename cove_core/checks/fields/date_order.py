"""Whether an answer reads a date such as 03/04/2026 in the order that its source means."""

import re
from datetime import date
from itertools import islice

from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.leaves import Outcome, doubt, quoted, slight_doubt
from cove_core.text.dates import Date, Day

NUMERIC = re.compile(r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b")

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(
    r"\b((?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun))(?:day)?\W{1,2}\Z"
)
_FORMATS = {
    "day": re.compile(r"(?<![\w/.-])(?:dd|tt|jj|gg)[-/.]mm[-/.][yja]{2}"),
    "month": re.compile(r"(?<![\w/.-])mm[-/.]dd[-/.]yy"),
}
_LOCALE_CUES = {
    "day": (
        re.compile(r"(?<![\d.])\d\d?\.\d\d?\.(?:19|20)\d\d\b"),
        re.compile(r"(?i:datum|\bfecha|\bfactur[ae])\b"),
        re.compile(r"[€£₹]|\b(?:EUR|GBP|CHF|INR|MYR|RM)(?![A-Za-z])"),
    ),
    "month": (
        re.compile(r"[A-Za-z], [A-Z]{2} \d{5}\b"),  # a town, its state and its zip code
        re.compile(r"(?i:\bsales tax\b)"),
    ),
}
_SWAPS = "swaps the source's day and month"


def check_order(document: Document, stated: Date, matches: list[Date]) -> Outcome:
    """A source that writes 25/03/2024 does not mean 4 March by 04/03/2024."""
    day, place = stated.values[0], (matches[0].start, matches[0].end)
    parts = NUMERIC.fullmatch(document[place])
    if not parts or len(stated.values) > 1 or document.source.locale.date_order:
        return quoted(place)
    needed = {_order_needed(document[match.start, match.end], day) for match in matches}
    if len(needed) > 1:  # the source has the day elsewhere too, and in another order or in words
        return quoted(place)
    if day.year and day.year % 100 != int(parts[3]) % 100 and matches[0].values[0] != day:
        return slight_doubt(
            "date_order", "reads the source's date with the year first", place, place
        )
    if not (order := needed.pop()):
        return quoted(place)
    shown = _orders_by_weekday(document, matches[0]) or document.index(_orders_shown)
    if len(shown) == 1:
        return quoted(place) if order in shown else doubt("date_order", _SWAPS, place, place)
    cues = {} if shown else document.index(_locale_cues)
    if len(cues) != 1:
        return quoted(place, f"Read with the {order} first. The source does not show its order.")
    if order in cues:
        return quoted(place, f"Read with the {order} first, as the source's locale suggests.")
    # One cue may mislead: a shop's till can be set to another country's order.
    if sum(cues.values()) == 1:
        note = f"Read with the {order} first, but the source's locale hints otherwise."
        return quoted(place, note)
    return doubt("date_order", _SWAPS, place, place)


def _order_needed(written: str, day: Day) -> str:
    """What has to come first for the text to mean the day. Empty if it can mean no other."""
    parts = NUMERIC.fullmatch(written)
    if not parts:
        return ""
    first, second = int(parts[1]), int(parts[2])
    if first == second or max(first, second) > 12:
        return ""
    return "day" if day.day == first else "month"


def _orders_by_weekday(document: Document, found: Date) -> set[str]:
    """Fri 03/04/2026 is 3 April, since 4 March is a Wednesday."""
    named = _WEEKDAY.search(document.lower, max(found.start - 12, 0), found.start)
    if not named:
        return set()
    orders = {
        _order_needed(document[found.start, found.end], day)
        for day in found.values
        if day.year == found.values[0].year
        and _WEEKDAYS[date(day.year or 1, day.month, day.day or 1).weekday()] == named[1][:3]
    }
    return orders if len(orders) == 1 else set()


def _orders_shown(document: Document) -> set[str]:
    """What comes first in a stated format, and in dates that have one reading or are spelt out."""
    pairs = {(int(match[1]), int(match[2])) for match in NUMERIC.finditer(document.text)}
    sure = {"day" if a > b else "month" for a, b in pairs if min(a, b) <= 12 < max(a, b) <= 31}
    sure |= {order for order, form in _FORMATS.items() if form.search(document.lower)}
    firsts = islice((date for date in document.source.dates if not date.is_weak), MAX_PLACES)
    plain = {found.values[0][1:] for found in firsts if len(found.values) == 1}
    readings = {
        "day": {(b, a) for a, b in pairs if a != b},
        "month": {p for p in pairs if p[0] != p[1]},
    }
    return sure or {order for order, days in readings.items() if days & plain}


def _locale_cues(document: Document) -> dict[str, int]:
    """How many kinds of cue speak for each order that has any."""
    return {
        order: count
        for order, cues in _LOCALE_CUES.items()
        if (count := sum(bool(cue.search(document.text)) for cue in cues))
    }
