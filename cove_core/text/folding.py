"""Text without its case, accents, spacing and punctuation, and the way back to the original."""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import compress
from typing import Literal, NamedTuple

from cove_core.text.scanning import scan

Place = tuple[int, int]
"""The start and end of a stretch of the original text."""

# Thai, Lao, Tibetan, Burmese, Khmer and CJK do not set words apart, so each letter counts as one.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af"
MARKS = "".join(c for c in map(chr, range(0x300, 0x1800)) if unicodedata.category(c)[0] == "M")
"""Accents and vowel signs, which belong to their word though Python's patterns say otherwise."""
ALPHABETS = "A-Za-zÀ-ÖØ-öø-ɏͰ-ԯ\u1e00-\u1fff"
"""Latin, Greek and Cyrillic letters. A class of these compiles far faster than one of all."""
_LETTER = rf"[^\W\d_{UNSPACED}]"
LETTERS = rf"{_LETTER}++(?:[{MARKS}]++{_LETTER}*+)*+"
"""A pattern for a word in a script that sets words apart."""
_WORD = re.compile(rf"{LETTERS}|\d++|[^\W_][{MARKS}\u3099\u309a]*+")
# In the scripts of India and South-East Asia, the marks are vowels and no mere accents.
_NOT_ALPHANUMERIC = re.compile(rf"[^\w{MARKS[MARKS.index(chr(0x900)) :]}]+|_+")
_DECOMPOSED = re.compile(".[\u0300-\u036f\u1161-\u11ff\u3099\u309a]{1,8}")
_PIECE = re.compile(r".{1,256}[^\x00-\x7f]{0,256}", re.DOTALL)  # it ends at ASCII if it can
_ASCII_LOWER = bytes(range(256)).lower()
_ASCII_DROPPED = bytes(code for code in range(128) if not chr(code).isalnum())
_ASCII_KEPT = bytes(code < 128 and chr(code).isalnum() for code in range(256))
_ASCII_LETTERS = bytes(code if chr(code).isalpha() else 32 for code in range(256)).lower()
_BLOCK = 256  # so that an index into a block fits in a byte
_FOLDED_AT_ONCE = 1 << 16  # other threads get a turn between two pieces
_LONGEST_CACHED = 24


class Word(NamedTuple):
    start: int
    end: int
    text: str
    """Folded."""


def fold(text: str) -> str:
    """Both "Café  No. 5" and "CAFE no5" give "cafeno5"."""
    if text.isascii():
        return text.encode().translate(_ASCII_LOWER, _ASCII_DROPPED).decode()
    if len(text) <= _LONGEST_CACHED:
        return _fold_word(text)
    starts = range(0, len(text), _FOLDED_AT_ONCE)
    return "".join(_fold(text[start : start + _FOLDED_AT_ONCE]) for start in starts)


def _fold(text: str) -> str:
    # Turkish has a dotless "ı", whose capital is a plain "I".
    return _NOT_ALPHANUMERIC.sub("", normalized("NFKD", text).casefold()).replace("ı", "i")


_fold_word = lru_cache(maxsize=20_000)(_fold)


def composed(text: str) -> str:
    """The text with each letter and its accents as one character (Unicode's NFC)."""
    return text if text.isascii() else _DECOMPOSED.sub(_as_one, text)


def _as_one(letter: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", letter[0])


def normalized(form: Literal["NFD", "NFKC", "NFKD"], text: str) -> str:
    """In pieces, since Python sorts a run of accents in quadratic time."""
    if len(text) <= _BLOCK:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


def words(text: str) -> list[str]:
    """The folded runs of letters and runs of digits."""
    if text.isascii():
        return _WORD.findall(text.lower())
    return [fold(word) for word in _WORD.findall(normalized("NFKC", text))]


def ascii_words(text: str) -> list[str]:
    """The runs of letters in an ASCII text, in lower case. It is far quicker than a pattern."""
    return text.encode().translate(_ASCII_LETTERS).decode().split()


def abbreviates(short: str, full: str) -> bool:
    """Whether a folded word may be short for another: "dept" for "department"."""
    letters = iter(full)
    return (
        1 < len(short) < len(full) - 1 and short[0] == full[0] and all(c in letters for c in short)
    )


def find_words(text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    return scan(_WORD, text, start, end)


word_at = _WORD.match
"""The word that starts at a position."""


def splits_word(text: str, position: int) -> bool:
    """Whether the position lies inside a run of letters or a run of digits."""
    if not 0 < position < len(text):
        return False
    before = position - 1
    while before > max(position - 4, 0) and text[before] >= "\u0300" and text[before] in MARKS:
        before -= 1
    return bool(_WORD.fullmatch(text, before, position + 1))


class ComposedText:
    """The text with each letter and its accents as one character, as patterns expect them."""

    def __init__(self, text: str) -> None:
        self._ends: list[int] = []  # of each composed letter
        self._lost = [0]  # how many characters have gone, before each of those and after the last
        is_composed = text.isascii() or unicodedata.is_normalized("NFC", text)
        self.text = text if is_composed else _DECOMPOSED.sub(self._compose, text)

    def original(self, place: Place) -> Place:
        if not self._ends:
            return place
        start, end = (offset + self._lost[bisect_right(self._ends, offset)] for offset in place)
        return start, end

    def _compose(self, match: re.Match[str]) -> str:
        letter = _as_one(match)
        self._lost.append(self._lost[-1] + len(match[0]) - len(letter))
        self._ends.append(match.end() - self._lost[-1])
        return letter


class FoldedText:
    """Finds folded text, and tells where it stands in the original.

    Offsets are mapped one block at a time, so only the neighbourhood of a hit is paid for.
    """

    def __init__(self, text: str) -> None:
        self._original = text
        self.text = fold(text)
        self._starts = [0]  # where each block starts in the folded text, as far as needed
        self._origins: dict[int, bytes] = {}
        self._indexed: dict[str, list[int]] = {}

    def find(self, needle: str) -> Iterator[Place]:
        """Every place that folds to the needle, in order."""
        if needle in self._indexed:
            for start in self._indexed[needle]:
                yield self.place(start, start + len(needle))
            return
        start = self.text.find(needle) if needle else -1
        while start >= 0:
            yield self.place(start, start + len(needle))
            start = self.text.find(needle, start + 1)

    def index(self, needles: Collection[str]) -> None:
        """Look for many needles in one pass, each from the start of a word."""
        found: dict[str, list[int]] = {n: [] for n in needles if n and n not in self._indexed}
        lengths = defaultdict(set)
        for needle in found:
            lengths[needle[:2]].add(len(needle))
        text, start = self.text, 0
        for piece in re.finditer(rf"{_WORD.pattern}|[^\x00-\x7f]", self._original):
            if width := len(fold(piece[0])):
                for head in {text[start], text[start : start + 2]}:
                    for length in lengths.get(head, ()):
                        needle = text[start : start + length]
                        if needle in found and len(needle) == length:
                            found[needle].append(start)
                start += width
        self._indexed |= found

    def has_indexed(self, needle: str) -> bool:
        return needle in self._indexed

    def place(self, start: int, end: int) -> Place:
        """Turn offsets in the folded text into offsets in the original."""
        text, last = self._original, self._origin(end - 1) + 1
        while last < len(text) and unicodedata.category(text[last])[0] == "M":
            last += 1
        return self._origin(start), last

    def _origin(self, offset: int) -> int:
        starts = self._starts
        while starts[-1] <= offset:
            starts.append(starts[-1] + len(fold(self._block(len(starts) - 1))))
        block = bisect_right(starts, offset) - 1
        if block not in self._origins:
            self._origins[block] = _origins(self._block(block))
        return block * _BLOCK + self._origins[block][offset - starts[block]]

    def _block(self, number: int) -> str:
        return self._original[number * _BLOCK : (number + 1) * _BLOCK]


def _origins(block: str) -> bytes:
    """For each folded character, the index of the character that it came from."""
    if block.isascii():
        return bytes(compress(range(_BLOCK), block.encode().translate(_ASCII_KEPT)))
    return bytes(index for index, char in enumerate(block) for _ in fold(char))


def overlaps(places: Iterable[Place], other: Place) -> bool:
    return any(start < other[1] and other[0] < end for start, end in places)
