"""Where the source nearly has a text: misspelt, abbreviated, or with its words in another order."""

import re
from typing import NamedTuple

from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.document import Document
from cove_core.text.folding import Place, abbreviates, find_words, fold, words

_WORTH_A_LOOK = 55
_STATE = re.compile(r"[A-Z]{2},? \d{5}\b")
_MORE_DIGITS = re.compile(r"(?<=\d)(?:\.\d{1,6}){1,3}")  # never half of "203.0.113.9"
_NAME_LABELS = known.NAME_PARTS | {"name", "names", "surname"}  # a form has them between the parts
_LONGEST = 1000
_SLACK = 24  # characters by which a rough place may be off


class Likeness(NamedTuple):
    place: Place
    score: float
    """From 0 to 100."""
    is_unique: bool


class Rewording(NamedTuple):
    place: Place
    skipped: list[str]
    """The source's words in between that the text leaves out, except for initials."""


def most_alike(document: Document, text: str) -> Likeness | None:
    needle, haystack = fold(text), document.folded.text
    if not 3 < len(needle) < _LONGEST or not document.may_scan_for(needle):
        return None
    best = _match(document, needle, haystack, _WORTH_A_LOOK)
    if best is None:
        return None
    hit = fold(document[best.place])
    rival = _match(document, needle, haystack.replace(hit, " " * len(hit)), best.score)
    return best._replace(is_unique=rival is None or rival.score < best.score)


def _match(document: Document, needle: str, haystack: str, cutoff: float) -> Likeness | None:
    from rapidfuzz import fuzz  # slow to import, and a right answer never needs it

    rough = fuzz.partial_ratio_alignment(needle, haystack, score_cutoff=max(cutoff - 1, 0))
    if rough is None or rough.dest_start == rough.dest_end:
        return None
    place = document.whole_words(document.folded.place(rough.dest_start, rough.dest_end))
    place = _best_fit(document, needle, place)
    return Likeness(place, fuzz.ratio(needle, fold(document[place])), True)


def reworded(document: Document, text: str, near: Place) -> Rewording | None:
    """The shortest stretch around a place that has every word of the text."""
    wanted = {_in_full(word) for word in words(text) if word not in known.HONORIFICS}
    reach = len(text) + _SLACK
    nearby = _words_around(document, near, reach)
    terms = [_spelt_out(document, word, wanted) for word in nearby]
    last_seen: dict[str, int] = {}
    stretches = []
    for last, term in enumerate(terms):
        if term in wanted:
            last_seen[term] = last
            if len(last_seen) == len(wanted):
                stretches.append((min(last_seen.values()), last))
    if not stretches:
        return None
    first, last = min(stretches, key=lambda stretch: stretch[1] - stretch[0])
    skipped = [t for t in terms[first:last] if t not in wanted and (len(t) > 1 or t.isdigit())]
    unsaid = _NAME_LABELS.union({"and"}.intersection(words(text)))
    skipped = [term for term in skipped if term not in unsaid]
    return Rewording((nearby[first][0], nearby[last][1]), skipped)


def _best_fit(document: Document, needle: str, place: Place) -> Place:
    """Move each end of a rough place by whole words, to where it is most like the needle."""
    from rapidfuzz import fuzz

    start, end = place
    nearby = _words_around(document, place, _SLACK)

    def score(start: int, end: int) -> float:
        return fuzz.ratio(needle, fold(document[start, end]))

    start = max((a for a, _ in nearby[:12] if a < end), key=lambda a: score(a, end), default=start)
    end = max((b for _, b in nearby[-12:] if b > start), key=lambda b: score(start, b), default=end)
    end += len(digits[0]) if (digits := _MORE_DIGITS.match(document.text, end)) else 0
    is_open = document[start, end].count("(") > document[start, end].count(")")
    return start, end + 1 if is_open and document[end, end + 1] == ")" else end


def _words_around(document: Document, place: Place, reach: int) -> list[Place]:
    around = document.whole_words((max(place[0] - reach, 0), place[1] + reach))
    return [word.span() for word in find_words(document.text, *around)]


def _spelt_out(document: Document, place: Place, wanted: set[str]) -> str:
    """The word at a place. Two capitals before a zip code are a state: "ID" for "Idaho"."""
    word = fold(document[place])
    if word not in wanted and _STATE.match(document.text, place[0]):
        return min((full for full in wanted if abbreviates(word, full)), default=word)
    return _in_full(word)


def _in_full(word: str) -> str:
    return known.ABBREVIATIONS.get(word, word)
