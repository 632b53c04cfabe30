"""Words, their stems, and the language that they are in."""

import re
import unicodedata
from functools import lru_cache

from cove_core.checks.claims import english

WORD = re.compile(r"[^\W\d_]{1,40}(?:['’][^\W\d_]{1,40})?")
_TERM = re.compile(rf"{WORD.pattern}|\d{{1,40}}(?:[.,]\d{{1,9}}){{0,9}}")
# The same for plain text in lower case, and far quicker.
_ASCII_TERM = re.compile(_TERM.pattern.replace(r"[^\W\d_]", "[a-z]").replace(r"\d", "[0-9]"))
_FOREIGN_LETTER = re.compile(r"[^\W\d_A-Za-z]")
_ENDING = re.compile(r"(?:(?<=...)(?:ing|ed)|(?<=....)ly)$")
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
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))


def _uninflected(word: str) -> str:
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    if word.endswith(("ing", "ed", "ly")):
        word = _ENDING.sub("", word)
    if len(word) > 5 and word.endswith("our"):  # harbour, harbor
        word = word[:-2] + "r"
    if len(word) > 3:
        word = word.removesuffix("e")
        if word[-1] == word[-2]:
            word = word[:-1]
    return word[:-1] + "i" if len(word) > 2 and word.endswith("y") else word


_SAME = {_uninflected(w): _uninflected(group[0]) for group in english.SAME_WORDS for w in group}


@lru_cache(maxsize=20_000)
def root(word: str) -> str:
    """What a word's inflections and close synonyms have in common."""
    return _root(plain(word))


def _root(word: str) -> str:
    word = _uninflected(word)
    return _SAME.get(word, word)


_EMPTY_ROOTS = frozenset(map(root, english.DISCOURSE_WORDS | english.GENERAL_WORDS))
_EMPTY_STEMS = frozenset(word[:_STEM_LENGTH] for word in _EMPTY_ROOTS)


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """The root, cut short to join "investigate" and "investigation". Empty for a function word."""
    if word[0].isdigit():
        return word.replace(",", "")
    word = plain(word)
    if len(word) < 2 or word in english.FUNCTION_WORDS:
        return ""
    word = _root(word)
    short = word[:_STEM_LENGTH]
    # "Contractor" starts like "contrast", but must not pass for such an empty word.
    if short in _EMPTY_STEMS and _EMPTY_ROOTS.isdisjoint(word[: len(word) - n] for n in range(4)):
        return word[: _STEM_LENGTH + 2]
    return short


def stems(text: str) -> list[str]:
    """The stems of the content words and the numbers, in order."""
    terms = _ASCII_TERM.findall(text.lower()) if text.isascii() else _TERM.findall(text)
    return list(filter(None, map(stem, terms)))


def is_word(term: str) -> bool:
    return not term[0].isdigit()


DISCOURSE = frozenset(map(stem, english.DISCOURSE_WORDS))
GENERAL = frozenset(map(stem, english.GENERAL_WORDS)) - DISCOURSE
_ENGLISH_ONLY = english.FUNCTION_WORDS - {"a", "i", "in", "an", "am", "no", "on", "so", "me", "do"}


def is_foreign(text: str) -> bool:
    """Whether a text shows signs of a language other than English."""
    words = text[:1000].split()
    foreign = sum(map(english.FOREIGN_WORDS.__contains__, words))
    if not text[:1000].isascii():
        foreign += sum(bool(_FOREIGN_LETTER.search(w)) for w in words if not w[0].isupper())
    return foreign > len(words) / 25 and foreign > sum(w.lower() in _ENGLISH_ONLY for w in words)
