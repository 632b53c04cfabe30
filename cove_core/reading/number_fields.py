"""The unit and the scale that a number's field asks for, by its name and its description."""

import re
from functools import cache, lru_cache
from typing import NamedTuple
from unicodedata import category

from cove_core import locales
from cove_core.locales import Locale
from cove_core.text.currencies import SIGNS, currencies_named
from cove_core.text.folding import composed
from cove_core.text.scales import SHORT_SCALES, find_scale_notes, scale_named
from cove_core.text.units import unit_named
from cove_core.text.vocabulary import OWN, vocabulary

Units = frozenset[str]
"""What a word can mean: the names of units, and the ISO codes of currencies."""

_WORD = re.compile(rf"[^\W\d_]++(?:[23](?!\d))?|[%‰¢{SIGNS}]")
_NAME_MARKS = " .-/'’%％‰°℃℉²³"
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DESCRIPTION_CHARS = 500


class NumberField(NamedTuple):
    words: frozenset[str]
    units: Units
    scales: frozenset[int]
    """The power of ten in a field such as `revenue_millions`."""

    @property
    def is_money(self) -> bool:
        return has_currency(self.units) or not self.words.isdisjoint(locales.listed("money_words"))


@lru_cache(maxsize=1024)
def number_field(key: str, description: str, locale: Locale) -> NumberField:
    description = description[:_DESCRIPTION_CHARS]
    name, told = words_of(key), words_of(description)
    # In "cases_per_million" and "price per kg", what follows is not the number's own.
    own_name, own_told = (_before_per(words) for words in (name, told))
    scales = {
        scale_named(word, locale) for word in own_name + own_told[:1] if _is_own(word, locale)
    }
    scales |= {note.powers[0] for note in find_scale_notes(description, locale)}
    scales |= {SHORT_SCALES.get(word, 0) for word in own_name[-1:]}
    units = _units(own_name, own_told, locale)
    return NumberField(frozenset(name + told), units, frozenset(scales - {0}))


def units_named(word: str, locale: Locale) -> Units:
    """`$` is any dollar, and "pounds" is a weight or money."""
    if not _may_be_name(word):
        return frozenset()
    if smaller := _smaller_units().get(composed(word).lower().rstrip(".")):
        return frozenset([smaller])
    unit = unit_named(word, locale)
    return currencies_named(word, locale).union([unit.name] if unit else [])


@cache
def _smaller_units() -> dict[str, str]:
    """The words for a fraction of a currency or of a percentage, such as "cents"."""
    return locales.meanings("smaller_units")


def is_smaller(units: Units) -> bool:
    return not units.isdisjoint(_smaller_units().values())


def has_currency(units: Units) -> bool:
    return any(map(str.isupper, units))


def words_of(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_HUMP.sub(" ", text))]


def _may_be_name(word: str) -> bool:
    """The look-ups overlook punctuation, which in "<RM5" and "5 kg+" changes the meaning."""
    return word == word.strip("-").lstrip("/") and all(
        char in _NAME_MARKS or category(char).startswith(("L", "M", "Sc"))
        for char in re.sub(r"(?<=\D)[23]\Z", "", word)
    )


def _before_per(words: list[str]) -> list[str]:
    at = words.index("per") if "per" in words else len(words)
    return [*words[:at], "%"] if words[at + 1 : at + 2] == ["cent"] else words[:at]


def _units(name: list[str], told: list[str], locale: Locale) -> Units:
    """A key's last word outranks all else: `rate_kg_usd`."""
    if name and _is_own(name[-1], locale) and (last := units_named(name[-1], locale)):
        return last
    plain = locales.listed("not_field_units")
    words = [word for word in name + told if word not in plain and _is_own(word, locale)]
    named = [units_named(word, locale) for word in words]
    # "US dollars (USD)" asks for USD, not for any dollar.
    exact = [units for units in named if not any(other and other < units for other in named)]
    return frozenset().union(*exact)


def _is_own(word: str, locale: Locale) -> bool:
    """Whether a field means a word as a unit: `time` is no Danish hour, nor `all` a currency."""
    if word in locales.listed("not_currencies"):
        return False
    if word in _symbols() or word.upper() in currencies_named(word):
        return True
    kinds = ("units", "currencies", "scales")
    ranks = [e.rank for kind in kinds if (e := vocabulary(kind, locale.language).get(word))]
    return not ranks or OWN in ranks


@cache
def _symbols() -> frozenset[str]:
    units = (unit for dimension in locales.units().values() for unit in dimension.values())
    written = (f"{unit.get('symbols', '')} {unit.get('doubtful', '')}" for unit in units)
    return frozenset(" ".join(written).split()).union(_smaller_units())
