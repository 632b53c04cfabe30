"""Fields named for a unit, such as `weight_kg`, whose value may be converted from another."""

import re
from collections import defaultdict

from cove_core.checks.fields.document import Document
from cove_core.text.folding import Place

# The units of one dimension. Each has its spellings, in the singular.
_DIMENSIONS = (
    "ms/millisecond s/sec/second min/minute h/hr/hour day/night week month yr/year",
    "mg/milligram g/gram kg/kilo/kilogram lb/pound oz/ounce ton/tonne",
    "mm cm m/meter/metre km/kilometer/kilometre inch/inche ft/foot/feet mi/mile",
    "ml l/liter/litre gallon",
    "kb mb gb tb",
    "celsius fahrenheit kelvin",
)
_UNITS = {
    spelling: (dimension, unit)
    for dimension, units in enumerate(_DIMENSIONS)
    for unit in units.split()
    for spelling in unit.split("/")
}
_MEASURE = re.compile(r"(?<![\d.,])(\d[\d.,]{0,20}+)[ -]?([a-z]{1,12})\b")


def unit_of(name: str) -> str | None:
    """The unit that a field's name ends with."""
    last = name.rpartition(" ")[2]
    # Alone, `year` or `day` is part of a date, while `years` is a length of time.
    is_calendar = last in ("year", "month", "day", "week", "hour", "minute", "min")
    return None if is_calendar else _spelling(last)


def stated_in(document: Document, unit: str) -> Place | None:
    """The source's measure in that unit, if it uses no other unit of the same dimension."""
    dimension, name = _UNITS[unit]
    used = document.index(_measures).get(dimension, {})
    return used[name] if used.keys() == {name} else None


def _spelling(word: str) -> str | None:
    return next((form for form in (word, word.removesuffix("s")) if form in _UNITS), None)


def _measures(document: Document) -> dict[int, dict[str, Place]]:
    """The first place of each unit, by dimension."""
    used: dict[int, dict[str, Place]] = defaultdict(dict)
    for match in _MEASURE.finditer(document.lower):
        if spelling := _spelling(match[2]):
            dimension, name = _UNITS[spelling]
            used[dimension].setdefault(name, match.span(1))
    return used
