"""Units of measure, by their symbols and by their names in any language."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.vocabulary import Entry, vocabulary

_SYMBOL = re.compile(r"[%％٪‰℃℉]|(°[ ]?[CcFf]|[A-Za-zµμ]{1,4}+[²³23]?)(/[hs])?(?![^\W_])")
_ZERO_CELSIUS = {"fahrenheit": Decimal(32), "kelvin": Decimal("273.15")}


class Unit(NamedTuple):
    name: str
    dimension: str
    factor: Decimal
    """Its size in the base unit of its dimension."""


def unit_named(word: str, locale: Locale = ANY) -> Unit | None:
    """The unit that a word names by itself, so that "s" and "in" count too."""
    symbol = word.lower().rstrip(".")
    if unit := _by_symbol("symbols").get(symbol) or _by_symbol("doubtful").get(symbol):
        return unit
    return _meant(vocabulary("units", locale.language).get(word))


def unit_at(text: str, start: int, end: int, locale: Locale = ANY) -> tuple[Unit, int] | None:
    """The unit that starts at a position in running text, and where it ends."""
    term = vocabulary("units", locale.language).at(text, start, end)
    if term and (unit := _meant(term.entry)):
        return unit, term.end
    if symbol := _SYMBOL.match(text, start, end):
        for group in (0, 1):
            if unit := _by_symbol("symbols").get((symbol[group] or "").lower().replace(" ", "")):
                return unit, symbol.end(group)
    return None


def convert(value: Decimal, unit: Unit, to: Unit) -> Decimal | None:
    """None if the two measure different things."""
    if unit.dimension != to.dimension:
        return None
    base = (value - _ZERO_CELSIUS.get(unit.name, 0)) * unit.factor
    return base / to.factor + _ZERO_CELSIUS.get(to.name, 0)


def _meant(entry: Entry | None) -> Unit | None:
    # A name that languages disagree about names no unit.
    if entry and entry.is_telling and len(entry.meanings) == 1:
        return _by_name()[entry.meanings[0]]
    return None


@cache
def _by_name() -> dict[str, Unit]:
    return {
        name: Unit(name, dimension, Decimal(unit["factor"]))
        for dimension, units in locales.units().items()
        for name, unit in units.items()
    }


@cache
def _by_symbol(key: str) -> dict[str, Unit]:
    return {
        symbol: _by_name()[name]
        for units in locales.units().values()
        for name, unit in units.items()
        for symbol in unit.get(key, "").split()
    }
