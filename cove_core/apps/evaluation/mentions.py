"""A text as words that keep each number's sign and decimal point, and what the text denies."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cove_core.locales import listed
from cove_core.text.language import guess_language

_SIGN = r"(?<![^\s(\[=:*$€£])[-−–]"
_WORD = re.compile(rf"(?:{_SIGN}[$€£]?)?(?:\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)\w*|\w+")
_FIGURE = re.compile(rf"(?:{_SIGN})?\d*(?:(?<![^\W\d])\.|(?<=\d),(?!\d{{3}}\b))\d+|{_SIGN}\d+")
_ARTICLES = ("a", "an", "the")

# Each ends the reach of a negation that stands before it.
_CLAUSE_END = re.compile(
    r"[;:!?\n(—]|[.,](?!\d)|\s[-–]\s|\b(?:but|rather(?! than)|instead(?! of)|however|because|so"
    r"|and|until|than|except|only|just|although|though|while|who|which)\b(?<!rather than)",
    re.IGNORECASE,
)
_NEGATING_PHRASE = re.compile(r"\b(?:instead of|rather than)\b|n['’]t\b|\bnon-$", re.IGNORECASE)
_NO_NEGATION = re.compile(r"\bno (?:doubt\b|\d)", re.IGNORECASE)
_DENIAL_AFTER = re.compile(
    r"\W* (?:is|was|would be)"
    r"(?: wrong| incorrect|(?: not|n['’]t) (?:right|correct|it|the answer))\b",
    re.IGNORECASE,
)
_CLAUSE_CHARS = 200


def plain_words(text: str | None) -> str:
    """Without case, articles, or any punctuation that is not part of a number."""
    return " ".join(word for word, _ in _words(text or ""))


def affirms(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text, and is not denied there."""
    said, wanted = _words(text), plain_words(phrase).split()
    runs = (said[at : at + len(wanted)] for at in range(len(said)) if wanted)
    return any(
        [word for word, _ in run] == wanted
        and not is_denied(text, run[0][1].start(), run[-1][1].end())
        for run in runs
    )


def is_denied(text: str, start: int, end: int) -> bool:
    before = _CLAUSE_END.split(text[max(0, start - _CLAUSE_CHARS) : start])[-1]
    if _NEGATING_PHRASE.search(before) or _DENIAL_AFTER.match(text, end):
        return True
    return not _negations(text).isdisjoint(plain_words(_NO_NEGATION.sub("", before)).split())


def have_same_figures(one: str, other: str) -> bool:
    """Whether each keeps the other's minus signs and decimal points."""
    return all(
        figure in _plain_marks("".join(theirs.split()))
        for ours, theirs in ((one, other), (other, one))
        for figure in _figures(ours)
    )


@lru_cache(maxsize=1)
def _negations(text: str) -> frozenset[str]:
    return listed("negations", guess_language(text) or "en")


def _figures(text: str) -> Iterator[str]:
    return map(_plain_marks, _FIGURE.findall(text))


def _plain_marks(text: str) -> str:
    return text.translate(str.maketrans("−–,", "--."))


def _words(text: str) -> list[tuple[str, re.Match[str]]]:
    words = [(_spelling(match[0]), match) for match in _WORD.finditer(text)]
    return [word for word in words if word[0] not in _ARTICLES] or words


def _spelling(word: str) -> str:
    return re.sub(r",(?=\d{3}\b)|[$€£]", "", word.casefold()).translate(str.maketrans("−–", "--"))
