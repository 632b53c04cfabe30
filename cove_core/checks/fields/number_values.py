"""Numbers: whether the source has them, with their sign, scale and unit, and beside what."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import cache, lru_cache

from cove_core.checks.fields import key_words as known
from cove_core.checks.fields import labels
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
from cove_core.checks.fields.likeness import most_alike
from cove_core.checks.fields.measured_values import (
    converted_from,
    is_other_unit,
    unit_asked,
    wrong_unit,
)
from cove_core.locales import meanings
from cove_core.text.currencies import currencies_named
from cove_core.text.folding import Place, words
from cove_core.text.numbers import SHORT_SCALES, Number, find_numbers, scale_named

_AGE = re.compile(r"\d[ -](?:years?[ -]old|y/?o\b)|\baged?:? \d")
_FRACTIONS = frozenset({"rate", "percent", "percentage", "pct", "margin", "share", "discount"})
_HUNDREDTHS = frozenset({"cent", "pence", "percent"})
_CALENDAR = frozenset({"day", "month", "year", "date", "dd", "mm", "yy", "tag", "monat", "dia"})
_DUE = known.OWED - {"balance"}
_LABEL_REACH = 24
_LONGEST_NUMBER = 48
_LARGEST = 1e60


def as_number(value: object) -> Number | None:
    """A number, or a text that is just one, such as "RM 8.10"."""
    if isinstance(value, str):
        return _only_number(value) if len(value) <= _LONGEST_NUMBER else None
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    return Number(0, 0, (Decimal(repr(value)),)) if abs(value) < _LARGEST else None


@lru_cache(maxsize=64)
def _only_number(text: str) -> Number | None:
    found = list(find_numbers(text))
    if len(found) != 1:
        return None
    rest = (text[: found[0].start] + text[found[0].end :]).strip(" ()%xX+")
    return found[0] if not rest or (found[0].currencies and currencies_named(rest)) else None


def check_number(document: Document, leaf: Leaf, stated: Number) -> Outcome:
    found = [n for value in stated.values for n in document.find_number(value)]
    labelled = labelled_numbers(document, leaf)
    if not found or _is_only_a_day(document, leaf, stated.values[0], found):
        return _absent(document, leaf, stated.values[0], labelled)
    misreadings = [_misreading(document, leaf, stated, number) for number in found]
    pairs = zip(found, misreadings, strict=True)
    leaf.places = [(number.start, number.end) for number, misread in pairs if not misread]
    if not leaf.places and misreadings[0]:
        return misreadings[0]
    return labels.check_label(document, leaf, leaf.places, labelled) or quoted(leaf.places[0])


def labelled_numbers(document: Document, leaf: Leaf) -> list[Place]:
    """The numbers beside the field's label, the likeliest first."""
    if leaf.field.in_list:
        return []
    places = []
    for start, end in labels.labelled_cells(document, leaf) or labels.stated_after(document, leaf):
        numbers = document.numbers_in(start, labels.before_next_label(document, leaf, start, end))
        if leaf.field.kind == "amount":  # a rate is no amount
            numbers = [n for n in numbers if not (n.unit and n.unit.name == "percent")]
        if numbers and numbers[0].start - start < _LABEL_REACH:
            places += [(number.start, number.end) for number in numbers]
    return places


def _misreading(document: Document, leaf: Leaf, stated: Number, number: Number) -> Outcome | None:
    """A doubt if the value has these digits, but not their scale, sign, unit or currency."""
    place = number.start, number.end
    if not any(value in number.values for value in stated.values):
        is_kept = _scale_asked(leaf) or document[place] == leaf.value
        return None if is_kept else doubt("wrong_scale", "leaves out the scale", place, place)
    if stated.currencies and number.currencies and not stated.currencies & number.currencies:
        return wrong_unit(number)
    if number.unit and is_other_unit(unit_asked(leaf), number):
        return wrong_unit(number)
    # A credit is negative where something is owed, and positive on a bank statement.
    is_owed = number.sign == "credit" and _DUE.intersection(
        labels.label_before(document, number.start)
    )
    if is_owed and stated.values[0] > 0 and not _names_a_direction(leaf):
        return doubt("wrong_sign", "is a credit in the source, so it is negative", place)
    return None


def _scale_asked(leaf: Leaf) -> int:
    """The power of ten that the field, a field beside it or the request asks for."""
    name = leaf.field.name.split()
    beside = [v for v in leaf.siblings.values() if isinstance(v, str) and len(v) < 20][:8]
    asked = words(" ".join([*name, leaf.field.description, *beside]))
    asked += re.findall(r"\bin (\w+)", leaf.request)
    short = SHORT_SCALES.get(name[-1], 0) if len(name) > 1 else 0
    return next(filter(None, map(scale_named, asked)), short)


def _names_a_direction(leaf: Leaf) -> bool:
    """Whether the field, or one beside it, says which way the money went."""
    beside = (v.lower() for v in leaf.siblings.values() if isinstance(v, str) and len(v) < 20)
    return not known.DIRECTIONS.isdisjoint([*leaf.field.words, *beside])


def _absent(document: Document, leaf: Leaf, value: Decimal, labelled: list[Place]) -> Outcome:
    better = labelled[0] if labelled else None
    for other, note in _other_forms(document, leaf, value):
        if found := document.numbers.get(other):
            leaf.places = [(number.start, number.end) for number in found[:MAX_PLACES]]
            mislabelled = labels.check_label(document, leaf, leaf.places, labelled)
            return mislabelled or derived(note, leaf.places[0])
    if (unit := unit_asked(leaf)) and (converted := converted_from(document, value, unit)):
        return converted
    if value > 0 and (negative := document.numbers.get(-value)) and negative[0].sign == "minus":
        place = negative[0].start, negative[0].end
        return doubt("wrong_sign", "is negative in the source", None, place)
    if better is None and not leaf.field.marked:
        # A short text does not show its language, so its number words were not read.
        for word in () if document.source.language else _number_words().get(value, ()):
            if places := document.find(word):
                return derived("The source has it as a word.", places[0])
        if value == 0 or (value == 1 and leaf.field.words & known.QUANTITY):
            return unchecked("The source may imply it.")
        if leaf.field.words & {"id", "age"} and _may_be_counted(document, leaf, value):
            return unchecked("It may have been worked out.")
    if better is None and leaf.field.kind == "identifier":
        alike = most_alike(document, str(value))
        better = alike.place if alike and alike.score >= 70 else None
    return not_in_source(better)


def _other_forms(document: Document, leaf: Leaf, value: Decimal) -> list[tuple[Decimal, str]]:
    """What the source may say in place of the value, given what the field asks for."""
    terms, forms = leaf.field.words, []
    if _names_a_direction(leaf) or (value < 0 and "total" not in terms):
        forms.append((-value, "The source has it with the other sign."))
    if (terms & _FRACTIONS or "fraction" in leaf.field.description) and abs(value) <= 1:
        forms.append((value * 100, "The source has it as a percentage."))
    if leaf.field.kind == "amount" and value != int(value) and document.index(_is_payment_record):
        forms.append((value * 100, "The source, as payment services do, gives it in cents."))
    if terms & _HUNDREDTHS:
        forms.append((value / 100, "It is the source's number in hundredths."))
    if power := _scale_asked(leaf):
        forms.append((value.scaleb(power), "It is the source's number on the field's scale."))
    return forms


@cache
def _number_words() -> dict[Decimal, list[str]]:
    by_value = defaultdict(list)
    for word, value in meanings("numbers").items():
        by_value[Decimal(value)].append(word)
    return by_value


def _is_payment_record(document: Document) -> bool:
    return '"currency"' in document.lower


def _may_be_counted(document: Document, leaf: Leaf, value: Decimal) -> bool:
    if "age" in leaf.field.words:
        return document.index(_gives_birth_but_no_age)
    rows = [step for step in leaf.path if isinstance(step, int)]
    return bool(rows) and value - rows[-1] in (0, 1)


def _gives_birth_but_no_age(document: Document) -> bool:
    lower = document.lower
    return bool(re.search(r"\b(?:born|birth|dob)", lower)) and not _AGE.search(lower)


def _is_only_a_day(document: Document, leaf: Leaf, value: Decimal, found: list[Number]) -> bool:
    """The 4 of "Oct 4" does not show that there are four nights."""
    asks_for_day = not _CALENDAR.isdisjoint(leaf.field.name.split())
    if asks_for_day or leaf.field.in_list or not 1 <= value <= 31:
        return False
    return all(document.is_in_date((number.start, number.end)) for number in found)
