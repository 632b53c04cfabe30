"""Split a text into sentences and clauses, and an answer into claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cove_core.checks.claims import lexicon
from cove_core.checks.claims.asides import blank, citations, without_asides
from cove_core.checks.claims.figures import Figure, find_figures
from cove_core.checks.claims.words import WORD, stems
from cove_core.text.dates import MONTHS

LONGEST_SENTENCE = 600

_STOP = re.compile(
    r"""[.!?\n。！？](?:
        (?<=[\n。！？]) | ["'”’)\]*]{0,3}(?:\[\d{1,3}\]){0,5}(?=\s) | (?<=\.)(?=[A-Z][a-z])
    )""",
    re.X,
)
_LAST_WORD = re.compile(r"(?<![\w'’])[^\W\d_]+\Z")
_DAY_NUMBER = re.compile(r"(?<=\s)\d\d?\Z")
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


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence or line. A very long one comes in pieces."""
    start = 0
    for stop in _STOP.finditer(text):
        if stop[0] != "." or not _is_abbreviation(text, stop.start()):
            yield from _pieces(text, start, stop.end())
            start = stop.end()
    yield from _pieces(text, start, len(text))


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
    for start, end in sentences(prose):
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


def _is_abbreviation(text: str, dot: int) -> bool:
    if dot > 5 and text[dot - 5 : dot].isalpha():
        return False
    word = _LAST_WORD.search(text, max(0, dot - 7), dot)
    if word and (len(word[0]) == 1 or word[0].lower() in lexicon.ABBREVIATIONS):
        return True
    if word:
        return word[0] in ("No", "pp", "max", "min", "approx") and text[dot + 2 : dot + 3].isdigit()
    # "3. März"
    after = WORD.match(text, dot + 2) if _DAY_NUMBER.search(text, max(0, dot - 2), dot) else None
    return bool(after and after[0].lower() in MONTHS)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        cut = text.rfind(", ", start + LONGEST_SENTENCE // 2, limit) + 1
        cut = cut or text.rfind(" ", start + LONGEST_SENTENCE // 2, limit) + 1 or limit
        yield start, cut
        start = cut
    if end > start and not text[start:end].isspace():
        yield start, end
