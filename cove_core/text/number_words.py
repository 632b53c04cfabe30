"""Numbers in words: "two hundred and five", "einundzwanzig", "三百五十"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from cove_core import locales
from cove_core.text.folding import ALPHABETS, ascii_words
from cove_core.text.scanning import scan

_MOST_WORDS = 24
_LONGEST_LOOK = 100_000
_NO_LETTER = f"[{ALPHABETS}]"


class _Grammar:
    """A language's number words. Each adds to the number so far, or multiplies it."""

    def __init__(self, language: str) -> None:
        self.addends = _values("numbers", language)
        self.multipliers = _values("multipliers", language)
        self.articles = locales.listed("articles", language)
        self.joiners = locales.listed("number_joiners", language)
        self.may_omit_one = language != "en"
        self.telling = {*self.addends, *self.multipliers}
        counting = [*self.addends, *self.multipliers, *self.articles]
        word = _any_of([*counting, *self.joiners])
        first = _any_of([*self.addends, *self.multipliers])
        if self.articles:
            larger = _any_of([*self.multipliers, *self.joiners])
            first += rf"|(?:{_any_of([*self.articles])})(?=[ -]?(?:{larger}))"
        self.word = re.compile(word, re.I)
        initials = "".join({letter for name in counting for letter in name[0] + name[0].upper()})
        self.run = re.compile(
            rf"(?=[{initials}])(?<!{_NO_LETTER})"
            rf"(?i:(?:{first})(?:[ -]?(?:{word})){{0,{_MOST_WORDS}}})(?!{_NO_LETTER})"
        )

    def may_be_in(self, text: str, start: int, end: int) -> bool:
        """English sets its number words apart, so a quick look tells that a text has none."""
        if self.may_omit_one or end - start > _LONGEST_LOOK or not text.isascii():
            return True
        return not self.telling.isdisjoint(ascii_words(text[start:end]))

    def numbers(self, run: re.Match[str]) -> Iterator[tuple[int, int, int]]:
        """A run may hold several: "one two" is two numbers."""
        found = list(self.word.finditer(run.string, *run.span()))
        names = [word[0].lower() for word in found]
        at = 0
        while at < len(found):
            value, count = self._read(names[at:])
            if count:
                yield found[at].start(), found[at + count - 1].end(), value
            at += count or 1

    def _read(self, names: list[str]) -> tuple[int, int]:
        """The first number, and how many words it takes."""
        terms: list[int] = []
        value = count = 0
        is_joined = False
        for at, name in enumerate(names):
            addend = self.addends.get(name, 1 if name in self.articles else None)
            if name in self.joiners and terms and not is_joined:
                is_joined = True
                continue
            if addend is not None and self._may_add(terms, addend, is_joined):
                terms.append(addend)
            elif name not in self.multipliers or not self._multiply(terms, name, is_joined):
                break
            is_joined = False
            is_bare = name in self.articles and (not at or not self.may_omit_one)
            if not is_bare:
                value, count = sum(terms), at + 1
        return value, count

    def _may_add(self, terms: list[int], addend: int, is_joined: bool) -> bool:
        if not terms:
            return True
        last = terms[-1]
        if is_joined and last < 100:  # "treinta y dos" and "einundzwanzig", but not "one and two"
            low, high = sorted((last, addend))
            return self.may_omit_one and 0 < low < 10 and 20 <= high < 100 and high % 10 == 0
        is_round = last % 10 ** len(str(addend)) == 0 or (last == 80 and self.may_omit_one)
        return 0 < addend < last and is_round and (last > 10 or self.may_omit_one)

    def _multiply(self, terms: list[int], name: str, is_joined: bool) -> bool:
        factor, smaller = self.multipliers[name], 0
        if is_joined and not self.may_omit_one:
            return False
        while terms and terms[-1] < max(factor, 100 * (factor == 12)):
            smaller += terms.pop()
        # A bare "million" is the scale of a number in digits.
        if smaller or (self.may_omit_one and factor <= 1000 and factor != 12):
            terms.append((smaller or 1) * factor)
            return True
        return False


def find_number_words(
    text: str, start: int, end: int, language: str = ""
) -> Iterator[tuple[int, int, tuple[Decimal, ...]]]:
    """The start, end and readings of each number in one language's words. English by default."""
    grammar = _grammar(language or "en")
    if grammar and grammar.may_be_in(text, start, end):
        for run in scan(grammar.run, text, start, end):
            for first, last, value in grammar.numbers(run):
                yield first, last, (Decimal(value),)


@cache
def _grammar(language: str) -> _Grammar | None:
    return _Grammar(language) if locales.meanings("numbers", language) else None


def _values(key: str, language: str) -> dict[str, int]:
    return {word: int(value) for word, value in locales.meanings(key, language).items()}


def _any_of(names: list[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
