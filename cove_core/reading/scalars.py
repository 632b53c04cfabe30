"""Re-spell one value as the type that its field asks for."""

import re
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from cove_core.locales import Locale
from cove_core.reading.number_marks import MarkReader
from cove_core.reading.parsed import (
    JSON_NUMBER,
    PAST_LIMITS,
    Bare,
    Misfit,
    Numeral,
    may_be_grouped,
    plain,
    to_number,
)
from cove_core.reading.written_numbers import read_number
from cove_core.schemas import Node
from cove_core.text.dates import find_dates
from cove_core.text.folding import composed
from cove_core.text.times import find_times

NO_FIT: Any = object()

_BOOLEANS = dict.fromkeys(["true", "yes", "y", "on", "1"], True) | dict.fromkeys(
    ["false", "no", "n", "off", "0"], False
)
_NULL_IN_TEXT = re.compile(
    r"|null|none|n/a|~|-|—|not (?:provided|specified|available|given|stated|mentioned|found)"
)
_NULL_IN_OTHERS = re.compile(r"nil|na|unknown|undefined|not applicable")
_WORD_BREAK = re.compile(r"(?<=[^\W_])[\s_-]{1,3}(?=[^\W_])")
_DECORATION = " \t\r\n*`\"'“”‘’\u200e\u200f\u061c"
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_WEEKDAY = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\.?,? ")
_LONGEST_WORD = 200


@dataclass(slots=True)
class Target:
    """The field that a value is meant for."""

    key: str
    node: Node
    locale: Locale
    dropped: str = ""
    """Set to a unit that was left out, and that the field does not name."""


def respell(value: Any, target: Target) -> Any:
    """The value in the field's type, or NO_FIT. A doubtful reading raises `Misfit`."""
    node = target.node
    if isinstance(value, Bare) and value.remark and node.types & {"number", "integer"}:
        MarkReader(target.key, node, target.locale).check_remark(value.remark)
    if isinstance(value, Numeral):
        return _from_numeral(value, target)
    if isinstance(value, str):
        return _from_text(value, target)
    if value is None or isinstance(value, bool):
        if ("null" if value is None else "boolean") in node.types:
            return value
        return _choice(str(value), node)
    return _from_numeral(repr(value), target)


def means_null(text: str, node: Node) -> bool:
    if "null" not in node.types or len(text) > _LONGEST_WORD:
        return False
    word = text.strip(_DECORATION + "().").lower()
    if node.takes_any_text:
        return isinstance(text, Bare) and bool(_NULL_IN_TEXT.fullmatch(word))
    return bool(_NULL_IN_TEXT.fullmatch(word) or _NULL_IN_OTHERS.fullmatch(word))


def _from_numeral(numeral: str, target: Target) -> Any:
    node, number = target.node, to_number(numeral)
    types = node.types
    if types & {"number", "integer"}:
        if number is None or ("integer" not in types and abs(number) > sys.float_info.max):
            raise Misfit("limit_exceeded", PAST_LIMITS)
        if isinstance(number, int):
            return number
        exact = Decimal(numeral) if number else Decimal(0)
        if "number" in types:
            # A Decimal field also takes text, which keeps digits that a float would lose.
            return str(numeral) if "string" in types and Decimal(repr(number)) != exact else number
        if exact == exact.to_integral_value():
            return _from_text(str(numeral), target) if may_be_grouped(numeral) else int(exact)
    if "string" in types and node.get("format") != "duration":
        text = _from_text(str(numeral), target)
        is_unix_time = node.get("format") == "date-time" and len(numeral) >= 10
        return number if is_unix_time else text
    if "boolean" in types:
        return _BOOLEANS.get(numeral, NO_FIT)
    return number if node.get("format") == "duration" else NO_FIT


def _from_text(text: str, target: Target) -> Any:
    node, types = target.node, target.node.types
    if node.enum and (choice := _choice(text, node)) is not NO_FIT:
        return choice
    if means_null(text, node) or (isinstance(text, Bare) and text in ("", "null")):
        return None if "null" in types else NO_FIT
    if node.takes_any_text:
        if isinstance(text, Bare) and len(types) > 1 and _is_allowed(literal := plain(text), node):
            return literal
        return str(text)
    if type(text) is str and {"string", "number"} <= types and JSON_NUMBER.fullmatch(text):
        return text  # This is how JSON holds a Decimal.
    word = text.strip(_DECORATION)
    if types & {"number", "integer"} and (number := _number(word, target)) is not NO_FIT:
        return number
    if "boolean" in types and word.lower().rstrip(".!") in _BOOLEANS:
        return _BOOLEANS[word.lower().rstrip(".!")]
    if node.get("format") in ("date", "date-time"):
        return _date(word, node.get("format"), target.locale)
    return str(text) if "string" in types and node.enum else NO_FIT


def _is_allowed(literal: Any, node: Node) -> bool:
    if isinstance(literal, bool):
        return "boolean" in node.types
    kinds = {int: {"integer", "number"}, float: {"number"}}.get(type(literal), set())
    return bool(kinds & node.types)


def _number(text: str, target: Target) -> Any:
    if text.isdigit() and JSON_NUMBER.fullmatch(text):
        return _from_numeral(text, target)
    node = target.node
    if (amount := read_number(text, target.key, node, target.locale)) is None:
        return NO_FIT
    number, target.dropped = amount
    if "string" in node.types and "number" in node.types:
        return f"{number:f}"
    if "number" in node.types:
        return _from_numeral(f"{number:f}", target)
    return int(number) if number == number.to_integral_value() else NO_FIT


def _choice(text: str, node: Node) -> Any:
    """The one fixed value that the text spells, whatever its case and word breaks."""
    if text in node.enum:
        return str(text)
    if len(text) > _LONGEST_WORD:
        return NO_FIT
    wanted = _simplified(text)
    matches = [c for c in node.enum if isinstance(c, str) and _simplified(c) == wanted]
    return matches[0] if len(set(matches)) == 1 else NO_FIT


def _simplified(word: str) -> str:
    word = composed(word).strip(_DECORATION).removesuffix(".").strip(_DECORATION).casefold()
    # Between digits a dash is no mere word break: "1-5" is not "15".
    return _WORD_BREAK.sub(" " if any(map(str.isdigit, word)) else "", word)


def _date(text: str, form: str, locale: Locale) -> Any:
    """A date in ISO form. One that cannot be read is left for the validator to describe."""
    if _ISO_DATE.match(text):
        return text.replace(" ", "T", 1) if form == "date-time" else text
    weekday = _WEEKDAY.match(text.lower())
    start = weekday.end() if weekday else 0
    found = next(find_dates(text, start, start + _LONGEST_WORD, locale=locale), None)
    if not found or found.start != start:
        return NO_FIT if text.lstrip("-").replace(".", "", 1).isdigit() else text
    days = [date(y, m, d).isoformat() for y, m, d in found.values if y and d]
    clock = _clock(text[found.end :].strip(" ,.").removeprefix("at "))
    if not days or clock is None or (clock and form == "date"):
        return text
    if len(days) > 1:
        raise Misfit("ambiguous", f"may be {days[0]} or {days[1]}")
    return days[0] + clock


def _clock(text: str) -> str | None:
    """The time of day in ISO form, empty if there is none, or None if it is unclear."""
    if not text:
        return ""
    found = next(find_times(text), None)
    if not found or (found.start, found.end, len(found.values)) != (0, len(text), 1):
        return None
    if len(found.offsets) > 1 or found.days_later:
        return None
    hour, minute = found.values[0]
    zone = "".join(
        f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in found.offsets
    )
    seconds = re.search(r":\d\d(:[\d.]+)", text)
    return f"T{hour:02}:{minute:02}{seconds[1] if seconds else ':00'}{zone}"


def untyped(value: Any) -> Any:
    """A value for a field that takes anything."""
    data = plain(value)
    if isinstance(value, Numeral) and isinstance(data, str):
        raise Misfit("limit_exceeded", PAST_LIMITS)
    return data
