"""The names of one kind of thing, such as months, in all languages."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.text.folding import ascii_words, find_words, fold, splits_word, word_at, words
from cove_core.text.lazy import lazy

OWN, COMMON, OFFICIAL, RARE = range(4)
"""A language's rank: the text's own or English, one with a file, a country's, or any other."""

_GAP = re.compile(r"[-\s.,&'’/()\u200c\u200d་]{0,3}")
_PIECE, _LONGEST_WORD = 4096, 40
_SHORTEST_TELLING = {OWN: 1, COMMON: 3, OFFICIAL: 5}


class Entry(NamedTuple):
    meanings: tuple[str, ...]
    rank: int
    is_telling: bool
    """Whether the name may be taken at its word. A short one is often another language's word."""


class Term(NamedTuple):
    start: int
    end: int
    entry: Entry


class Vocabulary:
    """Where languages disagree about a name, those of the best rank say what it means."""

    def __init__(self, entries: dict[str, Entry], beginnings: set[str]) -> None:
        self.entries = entries
        """By their folded words, joined with spaces."""
        self.beginnings = beginnings

    def get(self, name: str) -> Entry | None:
        return self.entries.get(" ".join(words(name)))

    def at(self, text: str, start: int, end: int) -> Term | None:
        """The longest name that starts at a position."""
        found, key, position = None, "", start
        while word := word_at(text, position, end):
            key += word[0].lower() if word[0].isascii() else fold(word[0])
            if entry := self.entries.get(key):
                found = Term(start, word.end(), entry)
            if key not in self.beginnings or not (gap := _GAP.match(text, word.end(), end)):
                break
            key, position = key + " ", gap.end()
        return found

    def find(self, text: str, start: int, end: int) -> Iterator[Term]:
        taken = start
        for first in range(start, end, _PIECE):
            for position in self._starts(text, first, min(first + _PIECE, end)):
                may_start = position >= taken and not splits_word(text, position)
                if may_start and (term := self.at(text, position, end)):
                    taken = term.end
                    yield term

    def _starts(self, text: str, start: int, end: int) -> list[int]:
        """Where a name may start. The last word is read to its end."""
        piece = text[start : end + _LONGEST_WORD]
        if not piece.isascii():
            found = (word for word in find_words(piece) if fold(word[0]) in self._first_words)
            return [start + word.start() for word in found if start + word.start() < end]
        starts, lower = set(), piece.lower()
        for word in self._first_words.intersection(ascii_words(piece)):
            at = lower.find(word)
            while 0 <= at < end - start:
                starts.add(start + at)
                at = lower.find(word, at + 1)
        return sorted(starts)

    @lazy
    def _first_words(self) -> set[str]:
        return {key.partition(" ")[0] for key in self.entries}


@cache
def vocabulary(kind: str, language: str = "") -> Vocabulary:
    """`kind` is a file of `locales/tables`. The language's own names come first."""
    entries: dict[str, Entry] = {}
    known = locales.table(kind).keys() | locales.languages().keys()
    if language:
        general = vocabulary(kind)
        own = _entries(kind, [language], OWN)
        # A text's units are in its language: "2 pies" is no length in English.
        if kind in ("units", "scales") and language in locales.table(kind):
            foreign = {key: entry for key, entry in general.entries.items() if not key.isascii()}
            general = Vocabulary(foreign | _entries(kind, ["en"], OWN), general.beginnings)
        return Vocabulary(general.entries | own, general.beginnings | _beginnings(own))
    common = locales.languages().keys() - {"en"}
    official = set(locales.table("general")["official_languages"]) - common - {"en"}
    ranks = [{"en"}, common, official, known - official - common - {"en"}]
    # A rare language's unit or scale counts only in a text that is known to be in it.
    for rank in (RARE, OFFICIAL, COMMON, OWN)[kind in ("units", "scales") :]:
        entries |= _entries(kind, sorted(ranks[rank]), rank)
    return Vocabulary(entries, _beginnings(entries))


def _entries(kind: str, languages: Iterable[str], rank: int) -> dict[str, Entry]:
    meanings: dict[str, tuple[str, ...]] = {}
    for language in languages:
        for meaning, keys in _names(kind, language):
            alone = (meaning,)
            for key in keys:
                if meaning not in (known := meanings.setdefault(key, alone)):
                    meanings[key] = known + alone
    shortest = _SHORTEST_TELLING.get(rank)
    kinds = {
        found: (Entry(found, rank, False), Entry(found, rank, True))
        for found in set(meanings.values())
    }
    return {
        key: kinds[found][shortest is not None and (len(key) >= shortest or key >= "\u0370")]
        for key, found in meanings.items()
    }


def _names(kind: str, language: str) -> Iterator[tuple[str, list[str]]]:
    for meaning, keys in locales.table(kind).get(language, {}).items():
        yield meaning, keys.split("|")
    for name, several in locales.meanings(kind, language).items():
        yield from ((meaning, [" ".join(words(name))]) for meaning in several.split())


def _beginnings(keys: Iterable[str]) -> set[str]:
    found = set()
    for key in (key for key in keys if " " in key):
        while (key := key.rpartition(" ")[0]) and key not in found:
            found.add(key)
    return found
