"""The terms by which a claim is compared with its source."""

import re
from functools import lru_cache

from cove_core import locales
from cove_core.checks.claims import english
from cove_core.text import stems as snowball
from cove_core.text.folding import LETTERS, UNSPACED, fold

WORD = re.compile(rf"{LETTERS}(?:['’]{LETTERS})?")
"""A word with its clitic, such as "isn't"."""
_NUMERAL = r"\d{1,40}(?:[.,]\d{1,9}){0,9}"
# With no spaces to go by, each two letters in a row are a term.
_PAIR = rf"(?:(?![\u3000-\u303f・])[{UNSPACED}]){{2}}"
_TERM = re.compile(rf"({WORD.pattern}|{_NUMERAL})|(?=({_PAIR}))")
# The same for plain text in lower case, and far quicker.
_ASCII_TERM = re.compile(rf"[a-z]+(?:'[a-z]+)?|{_NUMERAL}", re.A)
_STEM_LENGTH = 5


def plain(word: str) -> str:
    """A word in lower case, without accents or a clitic. "Isn't" becomes "not"."""
    if word.isascii() and word.isalpha():
        return word.lower()
    word = word.casefold().replace("’", "'")
    if word.endswith("n't"):
        return "not"
    head, _, tail = word.partition("'")
    word = head + tail if len(head) == 1 and len(tail) > 2 else head  # O'Brien
    return fold(word)


@lru_cache(maxsize=20_000)
def root(word: str) -> str:
    """What a word's inflections and close synonyms have in common."""
    word = snowball.stem(plain(word))
    return _SAME.get(word, word)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The root, cut short to join "investigate" and "investigator". Empty for a function word."""
    if word[0].isdigit():
        return word.replace(",", "")
    if word >= "\u0e00" and re.match(f"[{UNSPACED}]", word):
        return word if locales.listed("function_words").isdisjoint(word) else ""
    if len(plain(word)) < 2 or plain(word) in _FUNCTION_WORDS:
        return ""
    word = root(word)
    short = word[:_STEM_LENGTH]
    # "Contractor" starts like "contrast", but must not pass for such an empty word.
    if short in _EMPTY_STEMS and _EMPTY_ROOTS.isdisjoint(word[: len(word) - n] for n in range(4)):
        return word[: _STEM_LENGTH + 2]
    return short


def written_terms(text: str) -> list[str]:
    return [word or pair for word, pair in _TERM.findall(text)]


def stems(text: str) -> list[str]:
    """The stems of the content words and the numbers, in order."""
    terms = _ASCII_TERM.findall(text.lower()) if text.isascii() else written_terms(text)
    return list(filter(None, map(stem, terms)))


def is_word(term: str) -> bool:
    return not term[0].isdigit()


_FUNCTION_WORDS = locales.listed("function_words", "en") | locales.listed("negations", "en")
_SAME = {snowball.stem(w): snowball.stem(group[0]) for group in english.SAME_WORDS for w in group}
_EMPTY_ROOTS = frozenset(map(root, english.DISCOURSE_WORDS | english.GENERAL_WORDS))
_EMPTY_STEMS = frozenset(word[:_STEM_LENGTH] for word in _EMPTY_ROOTS)
DISCOURSE = frozenset(map(stem, english.DISCOURSE_WORDS))
GENERAL = frozenset(map(stem, english.GENERAL_WORDS)) - DISCOURSE
_NUMBER_WORDS = locales.meanings("numbers", "en") | locales.meanings("multipliers", "en")
NUMBER_STEMS = frozenset(map(stem, [*_NUMBER_WORDS, "half", "quarter"])) - {""}
