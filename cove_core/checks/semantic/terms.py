"""Rough word forms that need no knowledge of the language, for matching one text to another."""

import re
from collections.abc import Iterator

from cove_core.text.folding import UNSPACED, Word, fold

_STEM = 5
_TERM = re.compile(rf"([^\W\d_{UNSPACED}]+)|\d+(?:[.,]\d+)*|[{UNSPACED}](?=([{UNSPACED}])?)")


def find_terms(text: str) -> Iterator[Word]:
    """A word counts by its first letters, and a script without spaces by pairs of letters."""
    for found in _TERM.finditer(text):
        start, end = found.span()
        if found[1]:
            yield Word(start, end, fold(found[1])[:_STEM])
        elif found[2]:
            yield Word(start, end + 1, found[0] + found[2])
        else:
            yield Word(start, end, found[0])


def terms(text: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(term.text for term in find_terms(text)))
