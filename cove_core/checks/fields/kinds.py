"""Whether a value is the kind of thing that its field's name asks for."""

import re

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.number_values import as_number
from cove_core.text.dates import find_dates
from cove_core.text.numbers import find_numbers
from cove_core.text.times import find_times

RIGHT_KIND = "field.right_kind"

_LONGEST = 60
_NAMES = ("name", "person", "organisation")
_FITS = {
    "date": {"date"},
    "moment": {"time", "date"},
    "amount": {"amount"},
    "phone": {"digits"},
    "link": {"link"},
    **{kind: {"name"} for kind in _NAMES},
}
_CANNOT_BE = {
    "date": {"time", "amount", "name", "link"},
    "moment": {"amount", "name", "link"},
    "amount": {"date", "time", "name", "link"},
    "phone": {"date", "time", "name", "words", "link"},
    "link": {"date", "time", "amount", "digits"},
    "identifier": {"date", "time"},
    "address": {"date", "time", "amount", "words"},
    **{kind: {"date", "time", "amount", "digits", "words"} for kind in _NAMES},
}
_DIGIT = re.compile(r"\d")
_LINK = re.compile(r"\S+(?:@|://|\.[a-z]{2,})\S*")
_DAY_IN_WORDS = re.compile(r"day|tomorrow|night|week|month|noon|morning|evening|present|now", re.I)


def kind_signals(document: Document, leaf: Leaf) -> dict[str, float]:
    kind = leaf.field.kind
    if kind not in _CANNOT_BE or not isinstance(leaf.value, str) or len(leaf.value) > _LONGEST:
        return {}
    seen = _kind_of(leaf.value, document)
    if kind == "name" and seen in ("digits", "date") and leaf.field.in_list:
        return {}  # things in a table are often named by a code
    if seen in _FITS.get(kind, ()):
        return {RIGHT_KIND: 0.15}
    if seen == "words" and kind in _NAMES:
        is_proper = kind != "name" or leaf.field.words <= {"name", "city", "town"}
        return {"field.name_in_lower_case": -1.0} if is_proper else {}
    return {"field.other_kind": -2.5} if seen in _CANNOT_BE[kind] else {}


def _kind_of(text: str, document: Document) -> str:
    """Empty where it cannot be told."""
    if _LINK.fullmatch(text):
        return "link"
    if not _DIGIT.search(text):
        if _DAY_IN_WORDS.search(text) or next(find_numbers(text, words=True), None):
            return ""
        if text.islower():
            return "words" if document.has_capitals else ""
        return "name" if text[0].isupper() and text[1:2].islower() else ""
    most = len(text) * 0.6
    if any(date.end - date.start > most for date in find_dates(text)):
        return "date"
    if any(time.end - time.start > most for time in find_times(text)):
        return "time"
    if number := as_number(text):
        return "amount" if number.currencies else "digits"
    return "" if any(map(str.isalpha, text)) else "digits"
