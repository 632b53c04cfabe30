"""Whether a value is all of what stands at its place in the source, or only a piece of it."""

import re
from collections.abc import Callable
from functools import cache

from cove_core import locales
from cove_core.checks.fields.document import Document
from cove_core.text.folding import UNSPACED, Place, fold
from cove_core.text.names import split_legal_form

WHOLE = "field.whole"

_REACH = 40
_CAPITALISE_NOUNS = ("de", "lb")
_LONGEST_PIECE_OF_A_DATE = 14
_STATES = frozenset({"yes", "up", "down", "on", "off", "in", "out", "i", "all", "other", "may"})
_LETTER_OR_DIGIT = rf"[^\W_{UNSPACED}]"
# Each pattern reads outwards from one end of the value, so the left side is read backwards.
_JOINED = re.compile(rf"[-_./@]?{_LETTER_OR_DIGIT}|:(?=[\da-f]{{2}})")
_JOINED_TO_A_NUMBER = re.compile(r"[_./:]\d|[-_/.]?[^\W\d_]{1,12}[-/.]?\d")
_BORDER = re.compile(
    r"""[ *"'`]{0,3}(?:[\n\r\t|;=:：；，。、！？()（）\[\]{}]|\Z)|  |[,.!?](?!\w)| [,.]"""
)
_NEXT_WORD = re.compile(rf" ({_LETTER_OR_DIGIT}++)(?![\w']*+ ?:)")
_PREVIOUS_WORD = re.compile(rf"(?<=[\w,] )({_LETTER_OR_DIGIT}+) \Z")
_UNSPACED = re.compile(rf"(?=\w)[{UNSPACED}]")

IsTaken = Callable[[Place], bool]
"""Whether that text is another field's value, or a word of this field's name."""


def extent_signals(document: Document, place: Place, is_taken: IsTaken) -> dict[str, float]:
    """For a text."""
    start, end = place
    before, after = document[max(start - _REACH, 0), start], document[end, end + _REACH]
    signals = {}
    opens, closes = _BORDER.match(before[::-1]), _BORDER.match(after)
    if _UNSPACED.search(document[place]):
        runs_on = _runs_on(document.text[end - 1], after) and not is_taken((end, end + 1))
        return {"field.runs_on": -1.0} if runs_on else {}
    if opens and closes:
        signals[WHOLE] = 0.15
    elif _is_joined(document, place, before, after, is_taken):
        signals["field.piece_of_a_word"] = -2.5
    elif _cuts_a_date(document, place):
        signals["field.piece_of_a_date"] = -2.0
    elif _cuts_a_name(document, place, is_taken):
        signals["field.piece_of_a_name"] = -1.5
    elif _cuts_a_cell(document, place, is_taken):
        signals["field.piece_of_a_cell"] = -1.5
    return signals


def number_extent_signals(document: Document, place: Place) -> dict[str, float]:
    start, end = place
    sides = document[max(start - _REACH, 0), start][::-1], document[end, end + _REACH]
    if any(map(_JOINED_TO_A_NUMBER.match, sides)) or document.is_in_date(place):
        return {"field.piece_of_a_code": -1.5}
    return {}


def is_fragment(value: str) -> bool:
    """It ends in a word such as "of", is only such a word, or leaves a bracket open."""
    *others, last = value[-_REACH:].split() or [""]
    is_dangling = (
        last.islower() and not others[-1][-1].isdigit()
        if others
        else last.istitle() or last.islower()
    )
    if is_dangling and last.lower() in locales.listed("function_words", "en") - _STATES:
        return True
    return value.count("(") + value.count("（") != value.count(")") + value.count("）")


def _runs_on(last: str, after: str) -> bool:
    """With no spaces, only a mark or a word such as 的 shows where a value ends."""
    goes_on = after[:1].isalnum() or after[:1] in ("(", "（")
    return bool(_UNSPACED.match(last)) and goes_on and not after.startswith(_unspaced_joints())


@cache
def _unspaced_joints() -> tuple[str, ...]:
    return tuple(filter(_UNSPACED.match, locales.listed("function_words")))


def _is_joined(
    document: Document, place: Place, before: str, after: str, is_taken: IsTaken
) -> bool:
    start, end = place
    left, right = _JOINED.match(before[::-1]), _JOINED.match(after)
    return bool(
        (left and not is_taken((start - left.end(), start)))
        or (right and not is_taken((end, end + right.end())))
    )


def _cuts_a_date(document: Document, place: Place) -> bool:
    return len(document[place]) < _LONGEST_PIECE_OF_A_DATE and any(
        date.start < place[0] or place[1] < date.end
        for date in document.dates_at(place)
        if date.start <= place[0] and place[1] <= date.end
    )


def _cuts_a_name(document: Document, place: Place, is_taken: IsTaken) -> bool:
    """A word with a capital beside another belongs to the same name, where nouns have none."""
    start, end = place
    own = document[place].split() or [""]
    if document.source.language in _CAPITALISE_NOUNS:
        return False
    after = _NEXT_WORD.match(document.text, end)
    # What stands before a name of several words is more often a title than a part of it.
    before = (
        None if own[1:] else _PREVIOUS_WORD.search(document.text, max(start - _REACH, 0), start)
    )
    return any(
        word is not None
        and all(text.istitle() and text.isalpha() and len(text) > 1 for text in (edge, word[1]))
        and not (is_taken(word.span(1)) or split_legal_form(f"{edge} {word[1]}")[1])
        for edge, word in ((own[-1], after), (own[0], before))
    )


def _cuts_a_cell(document: Document, place: Place, is_taken: IsTaken) -> bool:
    cell = document.source.cell_at(place[0])
    if cell is None or not cell.column_header:
        return False
    rests = (cell.start, place[0]), (place[1], cell.end)
    return any(fold(document[rest]) and not is_taken(rest) for rest in rests)
