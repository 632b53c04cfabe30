"""Currencies and countries, which a source may give as a sign, a code or a name."""

from itertools import pairwise

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome, derived, not_in_source, quoted, unchecked
from cove_core.text.countries import country_named
from cove_core.text.currencies import currencies_named
from cove_core.text.folding import Place
from cove_core.text.source import within

_WORDS_SEARCHED = 2000


def check_code(document: Document, leaf: Leaf) -> Outcome | None:
    """None if the value is neither, and should be checked as text."""
    if leaf.field.kind == "currency":
        return _check_currency(document, leaf.value)
    is_country = "country" in leaf.field.words and country_named(leaf.value)
    return _check_country(document, leaf.value) if is_country else None


def _check_currency(document: Document, value: str) -> Outcome:
    if places := document.find(value):
        return quoted(places[0])
    meant, shown = currencies_named(value.strip()), document.index(_currencies)
    if place := next((shown[code] for code in sorted(meant) if code in shown), None):
        return derived("The source has its sign or its name.", place)
    if place := next((at for codes, at in document.index(_names).items() if codes & meant), None):
        return derived("The source has its name.", place)
    if meant and (beside_amounts := [n for n in document.source.numbers if n.currencies][:1]):
        near = within(
            document.source.currencies, beside_amounts[0].start - 8, beside_amounts[0].end + 16
        )
        return not_in_source((near[0].start, near[0].end) if near else None)
    return unchecked("The source names no currency to compare it with.")


def _check_country(document: Document, value: str) -> Outcome:
    """A country may follow from a town or a telephone code, so it need not be named."""
    meant = country_named(value)
    for country in document.source.countries:
        if country.codes & meant:
            place = country.start, country.end
            return quoted(place) if document[place] == value else derived("It is named.", place)
    if places := [place for place in document.find(value) if document[place] == value]:
        return quoted(places[0])
    return unchecked("The source does not name it, and need not.")


def _names(document: Document) -> dict[frozenset[str], Place]:
    """The currencies that it names with no amount beside them."""
    words = document.source.words[:_WORDS_SEARCHED]
    places = [(a.start, b.end) for pair in pairwise(words) for a, b in (pair, pair[1:] * 2)]
    return {codes: at for at in reversed(places) if (codes := currencies_named(document[at]))}


def _currencies(document: Document) -> dict[str, Place]:
    """The first place of each currency that the source may mean."""
    found = reversed(document.source.currencies)
    return {code: (currency.start, currency.end) for currency in found for code in currency.codes}
