"""Currencies, which a source may give as a sign, a code or a name."""

import re

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.outcome import Outcome, derived, not_in_source, quoted, unchecked
from cove_core.text.folding import Place

_NAMES = {
    "$": "usd cad aud nzd sgd hkd mxn twd ars clp brl myr dollar dollars",
    "€": "eur euro euros",
    "£": "gbp pound pounds sterling",
    "¥": "jpy cny rmb yen yuan",
    "₹": "inr rs rupee rupees",
    "rm": "myr ringgit",
    "chf": "franc francs",
}
_SIGNS = {name: sign for sign, names in _NAMES.items() for name in (*names.split(), sign)}
_TOKEN = re.compile(r"[$€£¥₹]|[a-z]{2,}")


def check_currency(document: Document, value: str) -> Outcome:
    if places := document.find(value):
        return quoted(places[0])
    name, shown = value.strip().lower(), document.index(_currencies)
    for sign, place in shown.items():
        if name == sign or name in _NAMES[sign].split():
            return derived("The source has its sign or its name.", place)
    if shown and name in _SIGNS:
        return not_in_source(next(iter(shown.values())))
    return unchecked("The source names no currency to compare it with.")


def _currencies(document: Document) -> dict[str, Place]:
    """The first place of each currency that the source shows, by its sign."""
    shown: dict[str, Place] = {}
    for match in _TOKEN.finditer(document.lower):
        if sign := _SIGNS.get(match[0]):
            shown.setdefault(sign, match.span())
    return shown
