"""How well the words round a place in the source fit each field's name and description."""

import re
from collections import defaultdict
from functools import lru_cache

from cove_core import locales
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.profiles import Field, singular, split_key
from cove_core.text.folding import Place, words

Fit = dict[Field, float]
"""From 0 to about 1, for the fields whose words stand there."""

_TERM_LETTERS = 5  # cheaper than a stemmer, and needs no language
_WEIGHTS_BEFORE = (1.0, 0.9, 0.7, 0.5, 0.4, 0.3)
_WEIGHTS_AFTER = (0.7, 0.4)
_OF_A_DESCRIPTION, _OF_A_PARENT = 0.6, 0.5
_MOST_SHARERS = 20
_REACH = 64
_BEFORE_BACKWARDS = re.compile(r"[^\w\n]*+(?:\n[^\w\n]*+)?(?:(?! \.[a-z]{3})[^\n;；。，!?])*+")
_AFTER = re.compile(r"[^\n,;:.，；。：|\t]*+(?![:：])")


def term_of(word: str) -> str:
    return singular(word)[:_TERM_LETTERS]


class Affinity:
    """The terms of the fields of one answer. A term that several fields share counts for less."""

    def __init__(self, fields: tuple[Field, ...]) -> None:
        sharers: dict[str, dict[Field, float]] = defaultdict(dict)
        for field in fields:
            for term, weight in _terms(field).items():
                sharers[term][field] = weight
        self._terms = {
            term: {
                field: weight / len({f.name for f in own}) ** 0.5 for field, weight in own.items()
            }
            for term, own in sharers.items()
            if len(own) <= _MOST_SHARERS
        }

    def around(self, document: Document, place: Place) -> Fit:
        """By the cell's headers, the words before the place, and a word or two after it."""
        start, end = place
        before = _BEFORE_BACKWARDS.match(document.text[max(start - _REACH, 0) : start][::-1])
        after = _AFTER.match(document.text, end, end + _REACH // 2)
        nearby = dict(zip(_terms_in(after[0]) if after else (), _WEIGHTS_AFTER, strict=False))
        earlier = reversed(_terms_in(before[0][::-1] if before else ""))
        nearby.update(reversed(list(zip(earlier, _WEIGHTS_BEFORE, strict=False))))
        if cell := document.source.cell_at(start):
            headers = f"{cell.row_header[:_REACH]} {cell.column_header[:_REACH]}"
            nearby |= dict.fromkeys(_terms_in(headers), 1.0)
        return self._fit(nearby)

    def within(self, text: str) -> Fit:
        """By a value's own words, which a description may list: "pub, café or restaurant"."""
        return self._fit(dict.fromkeys(_terms_in(text[:_REACH]), 1.0))

    def _fit(self, nearby: dict[str, float]) -> Fit:
        fit: Fit = {}
        for term in nearby.keys() & self._terms.keys():
            for field, weight in self._terms[term].items():
                fit[field] = round(fit.get(field, 0.0) + weight * nearby[term], 6)
        return fit


@lru_cache(maxsize=64)
def affinity_of(fields: tuple[Field, ...]) -> Affinity:
    return Affinity(fields)


def _terms(field: Field) -> dict[str, float]:
    stop = locales.listed("function_words")
    name = field.name.split()
    groups = (
        ([word for word in words(field.description) if word not in stop], _OF_A_DESCRIPTION),
        (field.parent, _OF_A_PARENT),
        ([word for word in name if word not in stop] or name, 1.0),
    )
    return {
        term_of(word): weight / len(group) ** 0.5
        for group, weight in groups
        for word in group
        if len(word) > 1 or not word.isascii() or len(group) == 1
    }


def _terms_in(text: str) -> list[str]:
    return [term_of(word) for word in split_key(text)]
