"""Check the names in a claim against the source."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from cove_core.checks.claims import english
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import (
    DISCOURSE,
    GENERAL,
    NUMBER_STEMS,
    WORD,
    plain,
    root,
    stem,
    stems,
)
from cove_core.checks.claims.weekdays import days_in
from cove_core.text.countries import country_named
from cove_core.text.dates import Day, months_named
from cove_core.text.lazy import lazy
from cove_core.text.names import find_names
from cove_core.text.scanning import scan

_OPENS = re.compile(r"(?:^|[:\"“*|(—–]|\s-|[.!?]\s)[^\w,]*\Z")
_LABEL = re.compile(r"[^:.,]{1,60}:(?!\d)")
_PEOPLE_ENDING = re.compile(r"(?<=...)(?:[ie]?ans?|ese|ish|ia|ic|[aeiouy])$")
_DAY_RANGE = re.compile(r"days? ?(?:to|through|[-–]) ?\w+day")
_REGION_CODE = re.compile(r'(?:, |")([A-Z]{2})\b')
_WEEKDAYS = tuple(map(root, english.WEEKDAYS))
_NO_NAMES = DISCOURSE | GENERAL | NUMBER_STEMS | {"", *map(stem, english.CAPITALISED_WORDS)}


class Name(NamedTuple):
    text: str
    known: int
    unknown: int
    """How many of its words the source has, and lacks."""
    is_blatant: bool
    """False for a fuller form, a lone acronym or an adjective such as "Italian"."""


class Names:
    def __init__(self, index: Index, question: str) -> None:
        self._index = index
        self._asked = set(map(root, WORD.findall(question)))
        self._defined: set[str] = set()

    def in_claim(self, claim: Claim, *, first_word: bool) -> Iterator[Name]:
        """`first_word` lets the capital at the claim's start mark a name."""
        text = claim.asserted
        label = _LABEL.match(text)
        for found in find_names(text, label.end() if label else 0):
            run = text[found.start : found.end]
            words = WORD.findall(run)
            opens = (found.start < 3 and not text[: found.start].strip()) or _OPENS.search(
                text, max(found.start - 6, 0), found.start
            )
            if opens and not words[0].isupper() and not (first_word or self._opens_name(words)):
                words = words[1:]
            # Where a name is asked for, everyday words can make one: "Great Value".
            is_everyday_name = (
                first_word and len(words) > 1 and GENERAL.issuperset(map(stem, words))
            )
            if words := [w for w in words if is_everyday_name or stem(w) not in _NO_NAMES]:
                unknown = [word for word in words if not self._is_known(word)]
                if unknown and (self._is_shortened(run) or self._is_defined(run, text)):
                    unknown = []
                if unknown and self._is_country(run):
                    unknown = []
                if unknown and _DAY_RANGE.search(text) and self._weekdays:
                    unknown = [word for word in unknown if root(word) not in _WEEKDAYS]
                known = len(words) - len(unknown)
                is_blatant = bool(unknown) and self._is_blatant(words, unknown)
                yield Name(run, known, len(unknown), is_blatant)

    def _is_blatant(self, words: list[str], unknown: list[str]) -> bool:
        if len(unknown) == len(words):
            return not all(w[:-1].isupper() or w.endswith(("an", "ese", "ish")) for w in unknown)
        # The source has such a name with another word in that place.
        return len(unknown) == 1 and tuple("" if w in unknown else w for w in words) in self._frames

    def _opens_name(self, words: list[str]) -> bool:
        """Whether a sentence's first word belongs to a name, as the source's names suggest."""
        if len(words) < 2 or words[0].endswith("ing"):
            return False
        if stem(words[0]) in _NO_NAMES:
            return False
        if all(map(self._index.spells, words[:2])):
            return True
        return ("", words[1]) in self._frames or (words[0], "") in self._frames

    def _is_known(self, word: str) -> bool:
        if self._index.spells(word) or root(word) in self._asked:
            return True
        name = plain(word)
        if (months := months_named(name)) and self._index.months.intersection(months):
            return True
        is_inflected = stem(word) in self._index.postings and root(word) in self._roots
        if is_inflected or _place(name) in self._places:
            return True
        if root(word) in _WEEKDAYS:
            return _WEEKDAYS.index(root(word)) in self._weekdays
        if word.removesuffix("s").isupper():
            return any(word.removesuffix("s") in initials for initials in self._initials)
        # "California" for "CA".
        return any(name[0] + letter in self._region_codes for letter in name[1:])

    def _is_country(self, run: str) -> bool:
        """Whether the source names that country in another way or language."""
        codes = country_named(run.removeprefix("The "))
        return bool(codes) and not codes.isdisjoint(self._countries)

    def _is_defined(self, run: str, text: str) -> bool:
        """Whether the answer spells an acronym out, here or earlier: "cost of sales (COS)"."""
        if run.isupper() and len(run) > 1 and "(" in text:
            initials = "".join(word[0] for word in WORD.findall(text)).upper()
            if run in initials:
                self._defined.add(run)
        return run in self._defined

    def _is_shortened(self, run: str) -> bool:
        """Whether the source has it as an acronym, or as one word."""
        initials = _initials(run)
        if len(initials) < 2:
            return False
        joined = root("".join(WORD.findall(run)))
        is_acronym = not self._index.spellings.isdisjoint((initials, f"{initials}s"))
        return is_acronym or initials in self._initials or joined in self._roots

    @lazy
    def _roots(self) -> set[str]:
        return set(map(root, self._index.spellings))

    @lazy
    def _places(self) -> set[str]:
        return {_place(plain(word)) for word in self._index.spellings if word[0].isupper()}

    @lazy
    def _runs(self) -> set[str]:
        return {self._index.text[name.start : name.end] for name in self._index.source.names}

    @lazy
    def _initials(self) -> set[str]:
        """Those of its acronyms with dots, and of its names. Only so many are searched."""
        return set(sorted({_initials(run) for run in self._runs})[:2000])

    @lazy
    def _frames(self) -> set[tuple[str, ...]]:
        """Each name of several words, with each word in turn left blank."""
        names = ([w for w in WORD.findall(run) if stem(w) not in _NO_NAMES] for run in self._runs)
        return {(*name[:at], "", *name[at + 1 :]) for name in names for at in range(len(name))}

    @lazy
    def _region_codes(self) -> set[str]:
        return {code[1].lower() for code in scan(_REGION_CODE, self._index.text)}

    @lazy
    def _countries(self) -> set[str]:
        named = {code for country in self._index.source.countries for code in country.codes}
        return named | {word for word in self._index.spellings if len(word) == 2 and word.isupper()}

    @lazy
    def _weekdays(self) -> set[int]:
        """Those that its ranges and its dates take in. A list of days implies the rest too."""
        if len(self._roots.intersection(_WEEKDAYS)) > 2:
            return set(range(7))
        days = days_in(self._index.text)
        for key in self._index.figures_by_key:
            if isinstance(key, Day) and key.year and key.day:
                with suppress(ValueError):
                    days.add(date(key.year, key.month, key.day).weekday())
        return days


def is_name(run: str) -> bool:
    """Whether capitalised words are more than everyday words and titles."""
    return not _NO_NAMES.issuperset(stems(run))


def _initials(run: str) -> str:
    return "".join(word[0] for word in WORD.findall(run) if word[0].isupper())


def _place(name: str) -> str:
    """What a place shares with its people: "Italy" and "Italian"."""
    return _PEOPLE_ENDING.sub("", name)
