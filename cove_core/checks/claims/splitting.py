"""Split a text into sentences and clauses, and an answer into claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cove_core.checks.claims.asides import blank, citations, without_asides
from cove_core.checks.claims.figures import Figure, find_figures
from cove_core.checks.claims.terms import stems
from cove_core.text.sentences import find_sentences

_MARKER = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6}|\(?\d{1,3}[.)])(?:\s+|$))*")
_CLAUSE_BREAK = re.compile(
    r"[;()—]|[,:](?!\d)|\b(?:and|but|while|whereas|although|though|however|because|which)\b"
)
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.M | re.S)


@dataclass(slots=True)
class Claim:
    """One sentence or list item of an answer."""

    position: int
    text: str
    asserted: str
    """The text with all that asserts nothing blanked out, such as citations and abstentions."""
    stems: list[str]
    figures: list[Figure]
    cited: list[int]
    """The numbers of the passages that it cites."""


def clauses(sentence: str) -> Iterator[tuple[int, int]]:
    start = 0
    for joint in _CLAUSE_BREAK.finditer(sentence):
        yield start, joint.start()
        start = joint.end()
    yield start, len(sentence)


def split_claims(answer: str) -> list[Claim]:
    claims: list[Claim] = []
    prose = _CODE_BLOCK.sub(blank, answer)
    last, length = len(prose.rstrip()), len(prose.strip())
    for start, end in find_sentences(prose):
        marker = _MARKER.match(prose, start, end)
        # A list's number ends a sentence of its own, but so does the whole answer "26."
        if marker and (marker.end() < end or end < last):
            start = marker.end()
        text = prose[start:end].rstrip()
        if any(map(str.isalnum, text)):
            asserted = without_asides(text, is_alone=len(text) == length)
            terms = stems(asserted)
            cited = citations(text) if asserted != text else []
            if claims and not terms:  # a citation may stand after the full stop
                claims[-1].cited += cited
            claims.append(Claim(start, text, asserted, terms, find_figures(asserted, terms), cited))
    return claims
