"""The ISO codes that a currency's sign or name can mean."""

import re
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.folding import ALPHABETS, fold
from cove_core.text.vocabulary import Entry, vocabulary

SIGNS = "$£¥֏؋৳฿៛\u20a0-\u20c0＄￡￥￦"
"""For a character class."""
_MARK = rf"[A-Z]{{0,3}}[{SIGNS}]|[{ALPHABETS}]{{1,4}}+/?"
_AFTER = re.compile(rf"(?:{_MARK})(?![\d{ALPHABETS}])")
_BEFORE = re.compile(rf"(?:(?<![{ALPHABETS}])({_MARK})|([{SIGNS}]))\.?[ \u00a0]{{0,3}}\Z")
_LONGEST_MARK = 8
_ENDS_NO_MARK = "0123456789\t\n:,-(|"
_WIDE_SIGNS = str.maketrans("＄￡￥￦", "$£¥₩")
_NONE = frozenset[str]()


class Currency(NamedTuple):
    start: int
    end: int
    codes: frozenset[str]


def currencies_named(word: str, locale: Locale = ANY) -> frozenset[str]:
    """What a word means that is known to be a currency, so that "try" and "R" count too."""
    word = word.strip().translate(_WIDE_SIGNS).rstrip(".")
    marks, entry = _marks(), vocabulary("currencies", locale.language).get(word)
    named = frozenset(entry.meanings) if entry and entry.is_telling else _NONE
    if word.upper() in locales.table("general")["currency_codes"]:
        return marks[word.upper()]
    if re.search(f"[{SIGNS}]", word):
        return marks.get(word.upper(), _NONE)
    return named | marks.get(word, _NONE)


def currency_before(text: str, start: int, end: int, locale: Locale = ANY) -> Currency | None:
    """The sign, code or short name that `text[start:end]` ends with."""
    start = max(start, end - _LONGEST_MARK)
    last = text[start:end].rstrip(" .\u00a0")[-1:]
    if last not in _ENDS_NO_MARK and (match := _BEFORE.search(text, start, end)):
        mark = match[1] or match[2]
        if codes := marked(mark, locale):
            return Currency(match.start(), match.start() + len(mark), codes)
    return None


def currency_at(text: str, start: int, end: int, locale: Locale = ANY) -> Currency | None:
    """The sign, code or name that starts at a position."""
    term = vocabulary("currencies", locale.language).at(text, start, end)
    if term and (codes := _meant(term.entry, text[start : term.end])):
        return Currency(start, term.end, codes)
    match = _AFTER.match(text, start, end)
    codes = marked(match[0], locale) if match else _NONE
    return Currency(start, match.end(), codes) if match and codes else None


def marked(mark: str, locale: Locale = ANY) -> frozenset[str]:
    """What a sign, a code or a short name means beside a number."""
    if codes := _marks().get(mark) or _marks().get(mark.translate(_WIDE_SIGNS)):
        is_short_word = mark.isascii() and mark.isalpha() and len(mark) < 3
        is_doubtful = is_short_word or mark.lower() in _ordinary_words()
        if not is_doubtful or locale.currency in codes:
            return codes
    if not mark[-1].isalpha():
        return _marks().get(mark[-1].translate(_WIDE_SIGNS), _NONE)
    return _meant(vocabulary("currencies", locale.language).entries.get(fold(mark)), mark)


def _meant(entry: Entry | None, written: str) -> frozenset[str]:
    if entry and entry.is_telling and written.lower() not in _ordinary_words():
        return frozenset(entry.meanings)
    return _NONE


@cache
def _ordinary_words() -> frozenset[str]:
    return locales.listed("not_currencies") | locales.listed("function_words")


@cache
def _marks() -> dict[str, frozenset[str]]:
    general = locales.table("general")
    marks = {code: frozenset([code]) for code in general["currency_codes"]}
    for sign, codes in general["currency_signs"].items():
        plain = sign.translate(_WIDE_SIGNS)
        marks[plain] = marks.get(plain, _NONE).union(codes)
    # Any dollar may be written with the first letters of its code: "S$", "NZ$".
    for length in (1, 2):
        derived: dict[str, frozenset[str]] = {}
        for code in marks["$"]:
            derived[f"{code[:length]}$"] = derived.get(f"{code[:length]}$", _NONE) | {code}
        marks = derived | marks
    return marks
