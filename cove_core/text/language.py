"""The language that a text is in."""

from collections import Counter, defaultdict
from functools import cache

from cove_core import locales
from cove_core.text.folding import ascii_words, find_words

_SAMPLE = 1000
_LEAST_SHARE = 0.08


def guess_language(text: str) -> str:
    """The language whose function words the text uses most. Empty if none stands out."""
    sample = text[:_SAMPLE]
    found = ascii_words(sample) if sample.isascii() else _words(sample.lower())
    users = _users()
    counts: Counter[str] = Counter()
    for word in users.keys() & found:
        for language in users[word]:
            counts[language] += min(found.count(word), 3)
    (best, most), (_, next_most) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return best if most > next_most and most >= max(2, _LEAST_SHARE * min(len(found), 100)) else ""


def is_foreign(text: str) -> bool:
    """Whether a text shows signs of a language other than English, with or without a file."""
    if language := guess_language(text):
        return language != "en"
    found = _words(text[:_SAMPLE])
    return sum(not (word.isascii() or word[0].isupper()) for word in found) > len(found) / 25


def _words(text: str) -> list[str]:
    return [word[0] for word in find_words(text) if not word[0].isdecimal()]


@cache
def _users() -> dict[str, list[str]]:
    users = defaultdict(list)
    for language in locales.languages():
        for word in locales.listed("function_words", language) | locales.listed(
            "negations", language
        ):
            # A lone letter is more often a label or a unit.
            if len(word) > 1 or not word.isascii():
                users[word].append(language)
    return dict(users)
