"""Numbers with units: 500 mcg is not 500 mg, and 1200 g is 1.2 kg."""

from collections import defaultdict
from decimal import Decimal
from itertools import islice, pairwise

from cove_core.checks.fields.document import MAX_PLACES, Document
from cove_core.checks.fields.leaves import Leaf, Outcome, derived, doubt
from cove_core.text.numbers import Number, find_numbers
from cove_core.text.units import Unit, convert, unit_named

_UNIT_KEYS = ("unit", "units", "uom")
_LONGEST_TEXT = 200
_ROUNDED_BY = Decimal("0.005")


def unit_asked(leaf: Leaf) -> Unit | None:
    """The unit that the field's name ends with, or that a field beside it gives."""
    words = leaf.field.name.split()
    for key in (*_UNIT_KEYS, f"{leaf.path[-1]}_unit") if leaf.siblings else ():
        if isinstance(named := leaf.siblings.get(key), str):
            # A row's unit belongs to its quantity, not to its price.
            return unit_named(named) if leaf.field.kind != "amount" else None
    unit = unit_named(words[-1]) if len(words[-1]) > 1 or len(words) > 1 else None
    # Alone, `year` or `day` is part of a date, while `years` is a length of time.
    is_calendar = unit and unit.name == words[-1] and unit.dimension == "duration"
    return None if is_calendar else unit


def is_other_unit(asked: Unit | None, number: Number) -> bool:
    given = number.unit
    return bool(asked and given and given.dimension == asked.dimension and given != asked)


def converted_from(document: Document, value: Decimal, unit: Unit) -> Outcome | None:
    """The measure that comes to the value, alone or with the next, as in "5 ft 10 in"."""
    measures = measures_of(document, unit)
    amounts = [convert(m.values[0], m.unit or unit, unit) or Decimal(0) for m in measures]
    candidates = [(amount, m, m) for amount, m in zip(amounts, measures, strict=True)]
    candidates += [
        (a + b, first, last)
        for (a, first, _), (b, last, _) in pairwise(candidates)
        if last.start - first.end < 12
    ]
    for amount, first, last in candidates:
        is_rounded = first.unit != unit and not value % 1 and abs(amount - value) < Decimal("0.5")
        if is_rounded or abs(amount - value) <= abs(value) * _ROUNDED_BY * (first.unit != unit):
            return derived("It is the source's measure in another form.", (first.start, last.end))
    return None


def measures_of(document: Document, unit: Unit) -> list[Number]:
    """The source's first numbers that measure what the unit does."""
    return document.index(_by_dimension).get(unit.dimension, [])


def check_measures_in_text(document: Document, leaf: Leaf) -> Outcome | None:
    """For a text that the source lacks. None if its units neither explain that nor are wrong."""
    text = leaf.value
    numbers = list(find_numbers(text)) if len(text) <= _LONGEST_TEXT else []
    for stated in numbers:
        if not stated.unit:
            continue
        if converted := converted_from(document, stated.values[0], stated.unit):
            rest = (text[: stated.start] + text[stated.end :]).strip()
            if len(numbers) == 1 and unit_named(rest) == stated.unit:
                return converted
            continue
        same = islice(document.numbers.get(stated.values[0], ()), MAX_PLACES)
        if other := next((n for n in same if is_other_unit(stated.unit, n)), None):
            return wrong_unit(other)
    return None


def wrong_unit(number: Number) -> Outcome:
    given = number.unit.name if number.unit else "/".join(sorted(number.currencies)[:3])
    return doubt(
        "wrong_unit", f"has another unit in the source: {given}", (number.start, number.end)
    )


def _by_dimension(document: Document) -> dict[str, list[Number]]:
    measures: dict[str, list[Number]] = defaultdict(list)
    for number in document.source.numbers:
        if number.unit and len(measures[number.unit.dimension]) < 4 * MAX_PLACES:
            measures[number.unit.dimension].append(number)
    return dict(measures)
