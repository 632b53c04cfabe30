"""The one number that a text spells for a field: "RM1,204.50", "(12.50)", "1.2 million"."""

import re
from decimal import Decimal
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import Locale
from cove_core.reading.number_fields import has_currency
from cove_core.reading.number_marks import MarkReader, Marks
from cove_core.reading.parsed import JSON_NUMBER, PAST_LIMITS, Misfit, to_number
from cove_core.schemas import Node
from cove_core.text.number_words import find_number_words
from cove_core.text.numbers import find_numbers

_LONGEST = 80
_DIGITS = re.compile(r"(?:(?<![^\W\d])\.)?\d(?:.*\d)?")
_BEFORE = re.compile(r"(?P<sign>[-+−–－]?)\s?(?P<prefix>[^-+−–－]*?)\s?(?P<late_sign>[-−]?)")
_AFTER = re.compile(r"(?:(?P<last_sign>-)|(?:[.,]-)?\s?(?P<suffix>.*?))\.?")
_PYTHON_GROUP = re.compile(r"(?<=\d)_(?=\d{3})")
_FRACTION = re.compile(r"\bfraction|\b0(?:\.0)? ?(?:-|to|and) ?1\b")


class Amount(NamedTuple):
    value: Decimal
    dropped: str = ""
    """What stood beside it that its field does not name, such as "kg"."""


def read_number(text: str, key: str, node: Node, locale: Locale) -> Amount | None:
    """The number, or None if the text is anything more or less than one exact amount."""
    if len(text) > _LONGEST:
        return None
    if "e" in text.lower() and JSON_NUMBER.fullmatch(text):
        if (number := to_number(text)) is None:
            raise Misfit("limit_exceeded", PAST_LIMITS)
        return Amount(Decimal(text) if number else Decimal(0))
    in_brackets = text.startswith("(") and text.endswith(")") and "(" not in text[1:]
    text = _PYTHON_GROUP.sub("", text[1:-1] if in_brackets else text)
    found = next(find_numbers(text, locale=locale), None)
    if not found or not (digits := _DIGITS.search(text, found.start, found.end)):
        return None if in_brackets else _from_words(text, locale)
    before = _BEFORE.fullmatch(text, 0, digits.start())
    after = _AFTER.fullmatch(text, digits.end())
    if not before or not after:
        return None
    signs = before["sign"] + before["late_sign"] + (after["last_sign"] or "") + "-" * in_brackets
    reader = MarkReader(key, node, locale)
    marks = reader.read(before["prefix"], after["suffix"] or "")
    if marks is None or len(signs) > 1:
        return None
    is_accounting = has_currency(marks.units) or "percent" in marks.units
    if in_brackets and not is_accounting and (marks.units or digits[0].isdigit()):
        raise Misfit("ambiguous", "may or may not be negative")
    if "percent" in marks.units:
        marks = _as_percentage(marks, node)
    # Alone, so that its readings hold no guess at a sign or a scale.
    readings = next(find_numbers(digits[0], locale=locale)).values
    _, figures, exponent = _one_reading(readings, digits[0], marks, node).as_tuple()
    return Amount(
        Decimal((signs not in ("", "+"), figures, int(exponent) + marks.power)), marks.dropped
    )


def _as_percentage(marks: Marks, node: Node) -> Marks:
    top = node.get("maximum", node.get("exclusiveMaximum"))
    if top == 1 or _FRACTION.search(str(node.get("description", ""))):
        return Marks(marks.units, marks.power - 2)
    if top == 100:
        return Marks(marks.units, marks.power)
    if marks.dropped and "number" in node.types:
        raise Misfit("ambiguous", "may be wanted as a percentage or as a fraction of 1")
    return marks


def _one_reading(found: tuple[Decimal, ...], digits: str, marks: Marks, node: Node) -> Decimal:
    if len(found) == 1:
        return found[0]
    is_whole = "number" not in node.types and not marks.power
    is_money = has_currency(marks.units)
    in_cents = is_money and marks.units.isdisjoint(locales.listed("three_decimal_prices"))
    if "," in digits and (is_whole or in_cents):
        return found[0]
    # 3.142 is what it seems; a padded 1.250, or €1.249, is as likely to be thousands.
    if "." in digits and not (is_whole or is_money or digits.endswith("0")):
        return found[0]
    raise Misfit("ambiguous", f"may be {found[0].normalize():f} or {found[1].normalize():f}")


def _from_words(text: str, locale: Locale) -> Amount | None:
    for language in dict.fromkeys([locale.language, ""]):
        for start, end, values in find_number_words(text, 0, len(text), language):
            if (start, end) == (0, len(text.rstrip("."))) and len(values) == 1:
                return Amount(values[0])
    return None
