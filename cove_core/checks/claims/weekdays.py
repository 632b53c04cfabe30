"""The days of the week that a text names, singly or as a range."""

import re

from cove_core.checks.claims.english import WEEKDAYS
from cove_core.text.scanning import scan

_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:days?)?"
DAYS = re.compile(
    rf"""\b(?:(?P<first>{_DAY})(?:\ ?(?:to|through|thru|until|[-–])\ ?(?P<last>{_DAY}))?
        |(?P<weekdays>weekdays?)|(?P<weekend>weekends?)
        |(?P<all>daily|every\ ?day|(?:seven|7)\ days|all\ week))\b""",
    re.I | re.X | re.ASCII,
)
_SHORT_NAMES = [day[:3] for day in WEEKDAYS]


def days_in(text: str) -> set[int]:
    """Monday is 0."""
    return {day for mention in scan(DAYS, text) for day in days_of(mention)}


def days_of(mention: re.Match[str]) -> set[int]:
    if mention["first"]:
        first, last = _day(mention["first"]), _day(mention["last"] or mention["first"])
        return {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return set(range(5) if mention["weekdays"] else range(5, 7) if mention["weekend"] else range(7))


def _day(name: str) -> int:
    return _SHORT_NAMES.index(name[:3].lower())
