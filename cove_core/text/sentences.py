"""Where sentences start and end."""

import re
from collections.abc import Iterator

from cove_core import locales
from cove_core.text.dates import months_named
from cove_core.text.folding import Place, word_at
from cove_core.text.scanning import scan

LONGEST_SENTENCE = 600

_STOP = re.compile(
    r"""[.!?\n。！？।؟۔։።](?:
        (?<=[\n。！？।؟۔։።]) | ["'”’“»)\]*]{0,3}(?:\[\d{1,3}\]){0,5}(?=\s) | (?<=\.)(?=[A-Z][a-z])
    )""",
    re.X,
)
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+\Z")
_DAY_NUMBER = re.compile(r"(?<!\S)\d\d?\Z")
_BEFORE_NUMBERS = ("No", "pp", "max", "min", "approx")


def find_sentences(text: str) -> Iterator[Place]:
    """Each sentence or line. A very long one comes in pieces."""
    start = 0
    for stop in scan(_STOP, text):
        if stop[0] != "." or not _is_abbreviation(text, stop.start()):
            yield from _pieces(text, start, stop.end())
            start = stop.end()
    yield from _pieces(text, start, len(text))


def _is_abbreviation(text: str, dot: int) -> bool:
    if dot > 5 and text[dot - 5 : dot].isalpha():
        return False
    word = _LAST_WORD.search(text, max(0, dot - 7), dot)
    if word and (len(word[0]) == 1 or word[0].lower() in locales.listed("abbreviations")):
        return True
    if word:
        return word[0] in _BEFORE_NUMBERS and text[dot + 2 : dot + 3].isdigit()
    # "3. März"
    after = word_at(text, dot + 2) if _DAY_NUMBER.search(text, max(0, dot - 2), dot) else None
    return bool(after and months_named(after[0]))


def _pieces(text: str, start: int, end: int) -> Iterator[Place]:
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        cut = text.rfind(", ", start + LONGEST_SENTENCE // 2, limit) + 1
        cut = cut or text.rfind(" ", start + LONGEST_SENTENCE // 2, limit) + 1 or limit
        yield start, cut
        start = cut
    if end > start and not text[start:end].isspace():
        yield start, end
