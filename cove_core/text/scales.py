"""Words that multiply a number, beside it or over a whole table."""

import re
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.currencies import SIGNS
from cove_core.text.folding import ALPHABETS
from cove_core.text.scanning import scan
from cove_core.text.vocabulary import vocabulary

SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}
"""They are also units and initials: "5m" is metres or millions."""

_LETTERS = re.compile(rf"(?:mm|MM|[kmbtKMBT])(?![\d{ALPHABETS}]|[-&][{ALPHABETS}])")
_NOTE = re.compile(rf"[({SIGNS}'’](?<![\d,.].)(?:000(?:'?s)?(?![\d,.])|(?<=[{SIGNS}])([mk])\))")
_OF_MONEY = re.compile(rf"\.? ?(?:[{SIGNS}]|[A-Z]{{3}}\b)")  # "Mio. €"
_LONGEST_LEAD = 12


class Scale(NamedTuple):
    start: int
    end: int
    powers: tuple[int, ...]
    """Of ten. Languages disagree about "billion" and "mil"."""
    is_sure: bool = True


def scale_named(word: str, locale: Locale = ANY) -> int:
    """The power of ten of "lakhs", "Mio." or "万". It is 0 for any other word."""
    scale = scale_at(word, 0, len(word), locale)
    is_whole = scale and scale.is_sure and scale.end == len(word.rstrip("."))
    return scale.powers[0] if scale and is_whole else 0


def scale_at(text: str, start: int, end: int, locale: Locale = ANY) -> Scale | None:
    if letters := _LETTERS.match(text, start, end):
        return Scale(start, letters.end(), (SHORT_SCALES[letters[0].lower()],), False)
    term = vocabulary("scales", locale.language).at(text, start, end)
    if not term or not term.entry.is_telling:
        return None
    powers = tuple(map(int, term.entry.meanings))
    return Scale(start, term.end, powers, len(powers) == 1)


def find_scale_notes(text: str, locale: Locale = ANY) -> list[Scale]:
    """Notes such as "(in thousands)", "$'000" and "(£m)", which scale the numbers below them."""
    notes = [Scale(*note.span(), (SHORT_SCALES[note[1] or "k"],)) for note in scan(_NOTE, text)]
    for term in vocabulary("scales", locale.language).find(text, 0, len(text)):
        before = text[max(term.start - _LONGEST_LEAD, 0) : term.start]
        opens_line = not before.rpartition("\n")[2].strip()
        is_note = _lead().search(before) or (opens_line and _OF_MONEY.match(text, term.end))
        if is_note and (scale := scale_at(text, term.start, len(text), locale)) and scale.is_sure:
            notes.append(scale)
    return sorted(notes)


@cache
def _lead() -> re.Pattern[str]:
    words = "|".join(locales.listed("scale_note_words"))
    return re.compile(rf"(?:\b(?i:{words}) (?:[A-Z]{{3}} )?|[{SIGNS}] ?|[(（：])\Z")
