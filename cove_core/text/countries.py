"""Countries, by their codes and by their names in any language."""

from collections.abc import Iterator
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.vocabulary import vocabulary


class Country(NamedTuple):
    start: int
    end: int
    codes: frozenset[str]
    """Of two letters, as in ISO 3166."""


def country_named(text: str, locale: Locale = ANY) -> frozenset[str]:
    """The codes that "DE", "DEU", "Germany" or "Deutschland" can mean."""
    if code := locales.table("general")["country_codes"].get(text.strip().upper()):
        return frozenset([code])
    entry = vocabulary("countries", locale.language).get(text)
    return frozenset(entry.meanings if entry else ())


def find_countries(
    text: str, start: int = 0, end: int | None = None, *, locale: Locale = ANY
) -> Iterator[Country]:
    """The countries that a text names. A bare code is too often something else."""
    names = vocabulary("countries", locale.language)
    for term in names.find(text, start, len(text) if end is None else end):
        is_one_letter = term.end - term.start == 1
        if term.entry.is_telling and not text[term.start].islower() and not is_one_letter:
            yield Country(term.start, term.end, frozenset(term.entry.meanings))
