"""Split a text into sentences and clauses, and an answer into claims."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from cove_core.checks.claims.asides import citations, without_asides
from cove_core.checks.claims.figures import Figure, find_figures
from cove_core.checks.claims.terms import stems
from cove_core.locales import ANY, Locale
from cove_core.text.folding import Place
from cove_core.text.markdown import find_fences, without_emphasis
from cove_core.text.masks import find_masks
from cove_core.text.sentences import find_sentences
from cove_core.text.source import within

_MARKER = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6}|\(?\d{1,3}[.)])(?:\s+|$))*")
_CLAUSE_BREAK = re.compile(
    r"[;()—]|[,:](?!\d)|\b(?:and|but|while|whereas|although|though|however|because|which)\b"
)
_BOLD_LINE = re.compile(r"\*\*[^*.]{1,60}\*\*:?\s*")
_TABLE_RULE = re.compile(r" *\|? *:?--")
_FIGURE = re.compile(r"\d")
_TERMS_OF_AN_ENTRY = 7
_PROSE_FENCES = ("markdown", "md", "text", "txt", "plain", "plaintext")
_ENDS_A_SENTENCE = re.compile(r"[^{};=]*[.!?。]\s*")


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
    is_entry: bool = False
    """A short row of a table or a list, which says one thing of one subject."""
    is_masked: bool = False
    """It hides a value on purpose, so no finding may show the source's."""


def clauses(sentence: str) -> Iterator[tuple[int, int]]:
    start = 0
    for joint in _CLAUSE_BREAK.finditer(sentence):
        yield start, joint.start()
        start = joint.end()
    yield start, len(sentence)


def split_claims(answer: str, locale: Locale = ANY) -> list[Claim]:
    claims: list[Claim] = []
    prose = _blanked(answer, _code(answer))
    masks = sorted(mask[:2] for mask in find_masks(prose))
    unmarked = without_emphasis(_blanked(prose, masks))
    last, length = len(prose.rstrip()), len(prose.strip())
    for start, end in find_sentences(prose):
        marker = _MARKER.match(prose, start, end)
        # A list's number ends a sentence of its own, but so does the whole answer "26."
        if marker and (marker.end() < end or end < last):
            start = marker.end()
        text = prose[start:end].rstrip()
        if any(map(str.isalnum, text)):
            asserted = without_asides(
                unmarked[start : start + len(text)], is_alone=len(text) == length
            )
            if (
                _is_heading(prose, marker, start, end)
                and end < last
                and not _FIGURE.search(asserted)
            ):
                asserted = ""
            terms = stems(asserted)
            cited = citations(text) if asserted != text else []
            if (
                claims and not terms and not text.startswith("[^")
            ):  # a citation may stand after the full stop
                claims[-1].cited += cited
            claim = Claim(start, text, asserted, terms, find_figures(asserted, locale), cited)
            claim.is_entry = len(terms) <= _TERMS_OF_AN_ENTRY and (
                text[0] == "|" or (bool(marker and marker[0].strip()) and ":" in text)
            )
            claim.is_masked = bool(within(masks, start, end))
            claims.append(claim)
    return claims


def _is_heading(prose: str, marker: re.Match[str] | None, start: int, end: int) -> bool:
    """Under a #, a line in bold, or the head of a table."""
    is_whole_line = prose[max(start - 1, 0)] == "\n" or not start
    is_marked = _BOLD_LINE.fullmatch(prose, start, end) or _TABLE_RULE.match(prose, end)
    return bool((marker and "#" in marker[0]) or (is_whole_line and is_marked))


def _code(answer: str) -> Iterator[Place]:
    """The blocks of code, and the fences alone of those that hold prose."""
    for fence in find_fences(answer):
        is_whole = fence.end - fence.start >= len(answer.strip()) and not fence.language
        reads_as_prose = is_whole and _ENDS_A_SENTENCE.fullmatch(answer, *fence.body)
        if fence.language in _PROSE_FENCES or reads_as_prose:
            yield from ((fence.start, fence.body[0]), (fence.body[1], fence.end))
        else:
            yield fence.start, fence.end


def _blanked(text: str, places: Iterable[Place]) -> str:
    pieces: list[str] = []
    at = 0
    for start, end in places:
        pieces += text[at:start], " " * (end - max(start, at))
        at = max(at, end)
    return "".join(pieces) + text[at:]
