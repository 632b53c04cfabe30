"""What a word's inflections have in common."""

from functools import lru_cache

from cove_core import locales
from cove_core.text.folding import composed, fold

_LONGEST_WORD = 40


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = "en") -> str:
    """The folded Snowball stem, or the folded word if the language has no stemmer."""
    algorithm = locales.table("general")["stemmers"].get(language)
    if not algorithm or len(word) > _LONGEST_WORD:
        return fold(word)
    import snowballstemmer

    if algorithm not in snowballstemmer.algorithms():
        return fold(word)  # it hands over to PyStemmer if that is installed, which may be older
    # A stemmer keeps its word as state, so threads cannot share one.
    return fold(snowballstemmer.stemmer(algorithm).stemWord(composed(word).lower()))
