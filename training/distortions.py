"""Wrong twins of a right sentence, of the kinds that real models write."""

import re
from collections.abc import Iterator
from random import Random

from cove_core.text.folding import Place, fold
from cove_core.text.names import find_names
from cove_core.text.numbers import find_numbers
from training.rows import Statement

_OPPOSITES = (
    "before after, more less, most least, first last, higher lower, highest lowest, won lost, "
    "increased decreased, largest smallest, early late, north south, east west, above below, "
    "began ended, accepted rejected, always never, many few, with without, better worse, "
    "rose fell, older younger, include exclude, can cannot, all some, bought sold, major minor, "
    "common rare, success failure, supported opposed, public private, large small, high low"
)
_OPPOSITE = {
    one: other
    for pair in map(str.split, _OPPOSITES.split(", "))
    for one, other in (pair, pair[::-1])
}
_OPPOSABLE = re.compile(rf"\b(?:{'|'.join(_OPPOSITE)})\b")
_VERB = re.compile(r"\b(is|are|was|were|has|have|will|does|did)( not)?\b")


def distorted(sentence: str, source: str, stranger: str, random: Random) -> Statement | None:
    """`stranger` is a sentence about something else, which lends made-up details."""
    kinds = [
        list(_swapped(sentence, source, random)),
        list(_swapped(sentence, stranger, random)),
        list(_reversed(sentence)),
        list(_embellished(sentence, stranger, random)),
    ]
    if not any(kinds):
        return None
    (start, end), words = random.choice(random.choice([edits for edits in kinds if edits]))
    return Statement(sentence[:start] + words + sentence[end:], False, (start, start + len(words)))


def _swapped(sentence: str, lender: str, random: Random) -> Iterator[tuple[Place, str]]:
    """A name or a number gives way to another."""
    for find in (find_names, find_numbers):
        others = [lender[x.start : x.end] for x in find(lender) if x.start]
        others = [text for text in others if fold(text) not in fold(sentence)]
        for own in find(sentence):
            text = sentence[own.start : own.end]
            if fitting := [other for other in others if fold(text) not in fold(other)]:
                yield (own.start, own.end), random.choice(fitting)


def _reversed(sentence: str) -> Iterator[tuple[Place, str]]:
    for word in _OPPOSABLE.finditer(sentence):
        yield word.span(), _OPPOSITE[word[0]]
    if verb := _VERB.search(sentence):
        yield verb.span(), verb[1] if verb[2] else f"{verb[1]} not"


def _embellished(sentence: str, stranger: str, random: Random) -> Iterator[tuple[Place, str]]:
    words, own = stranger.rstrip(". ").split(), list(re.finditer(" ", sentence))
    if len(words) > 6 and len(own) > 5:
        # The ending is replaced as often as it is added to, so that length gives nothing away.
        start = random.choice((len(sentence.rstrip(". ")), own[-random.randint(2, 4)].start()))
        yield (start, len(sentence)), f" {' '.join(words[-random.randint(3, 6) :])}."
