"""What can be held against a source in a language that has no word lists of ours."""

import unicodedata
from collections import Counter

from cove_core import locales
from cove_core.checks.claims.doubts import Doubt, opposite_of
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import is_word, stem, stems, written_terms
from cove_core.text import stems as snowball
from cove_core.text.folding import fold, words
from cove_core.text.language import guess_language

_LEAST_SHARED = 1 / 3
_SHORTEST_CONTENT_WORD = 4
_LONGEST_SEARCHED = 100_000


def shares_language(answer: str, index: Index) -> bool:
    """Whether the answer is in the source's language, and so can be held to its words."""
    language = guess_language(answer)
    if language == "en" or (language and index.source.language):
        return language == index.source.language
    if (script := _script(answer)) != "LATIN":
        return script == _script(index.text)
    terms = [term for term in stems(answer[:2000]) if is_word(term)]
    known = sum(term in index.postings for term in terms)
    return index.is_foreign and known >= _LEAST_SHARED * len(terms)


def _script(text: str) -> str:
    """That of most of its first letters, such as "LATIN" or "CJK"."""
    letters = filter(str.isalpha, text[:200])
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters)
    return max(scripts, key=scripts.__getitem__, default="")


def content_words(claim: Claim, language: str) -> list[str]:
    """Where a language lists no function words, its short words stand in for them."""
    keys = ("function_words", "negations") if language else ()
    listed = {word for key in keys for word in locales.listed(key, language)}
    return [
        word
        for word in written_terms(claim.asserted)
        if is_word(word) and stem(word) and word.lower() not in listed
        if len(word) >= _SHORTEST_CONTENT_WORD or word >= "\u0590"
    ]


def is_new(word: str, index: Index) -> bool:
    """Whether the source lacks a word in any inflection, and inside any compound."""
    if stem(word) in index.postings:
        return False
    source = index.source
    if len(source.text) > _LONGEST_SEARCHED:
        return not index.has_relative(stem(word))
    root = snowball.stem(word, source.language)
    return (root if len(root) >= _SHORTEST_CONTENT_WORD else fold(word)) not in source.folded.text


def negated_copy(claim: Claim, sentence: str, language: str) -> Doubt | None:
    """A claim that has a sentence's very words, but for one negation."""
    negations = set(map(fold, locales.listed("negations", language))) if language else set()
    ours, theirs = Counter(words(claim.asserted)), Counter(words(sentence))
    added, dropped = ours - theirs, theirs - ours
    differs = bool(added) != bool(dropped) and negations.issuperset(added + dropped)
    return opposite_of(sentence.strip()) if differs and ours.total() > 2 else None
