"""Weigh what is written round a number against what its field asks for.

A scale is applied and a unit is checked. Neither is ever converted, and a scale or a smaller unit
is never left out.
"""

from itertools import pairwise
from typing import NamedTuple

from cove_core import locales
from cove_core.locales import Locale
from cove_core.reading.number_fields import (
    Units,
    has_currency,
    is_smaller,
    number_field,
    units_named,
    words_of,
)
from cove_core.reading.parsed import Misfit
from cove_core.schemas import Node
from cove_core.text.folding import fold
from cove_core.text.scales import SHORT_SCALES, find_scale_notes, scale_at, scale_named
from cove_core.text.units import unit_at
from cove_core.text.vocabulary import vocabulary

_PLAIN_SCALES = ("k", "K", "M", "B")
_REMARK_CHARS = 200


class Marks(NamedTuple):
    units: Units = frozenset()
    power: int = 0
    dropped: str = ""


class MarkReader:
    def __init__(self, key: str, node: Node, locale: Locale) -> None:
        self._locale = locale
        self._field = number_field(key, str(node.get("description", "")), locale)

    def read(self, prefix: str, suffix: str) -> Marks | None:
        """None if a word is unknown, since it may change what the number means."""
        if not prefix and not suffix:
            return Marks()
        written = units_named(prefix, self._locale) if prefix else frozenset()
        if prefix and not (has_currency(written) or is_smaller(written) or prefix == "%"):
            return None
        power, rest = self._scale(_without_note_word(suffix), is_money=bool(written))
        unnamed = []
        for word in self._terms(rest):
            if named := self._unit(word):
                if not (written := written & named if written else named):
                    return None
            elif not self._says_what_is_counted(fold(word), is_money=has_currency(written)):
                return None
            elif not self._is_named(word):
                unnamed.append(word)
        self._require_same_unit(written)
        has_own_unit = written and not self._field.units
        return Marks(
            written, power, f"{prefix} {rest}".strip() if has_own_unit else " ".join(unnamed)
        )

    def check_remark(self, remark: str) -> None:
        """A comment or an attribute such as "in thousands" must agree with the field."""
        remark = remark[:_REMARK_CHARS]
        words = words_of(remark)
        is_short = len(words) <= 2 and not any(map(str.isdigit, remark))
        after_in = [b for a, b in pairwise(words) if a in locales.listed("scale_note_words")]
        powers = {note.powers[0] for note in find_scale_notes(remark, self._locale)}
        for word in words if is_short else after_in:
            powers.add(scale_named(word, self._locale))
            named = self._unit(word)
            if is_smaller(named) or words in ([word], ["in", word]):
                self._require_same_unit(named)
        if powers - {0} - self._field.scales:
            raise Misfit("ambiguous", "stands beside a scale that the field does not name")

    def _scale(self, suffix: str, *, is_money: bool) -> tuple[int, str]:
        """The power of ten that a suffix starts with, and the rest of it."""
        scale = scale_at(suffix, 0, len(suffix), self._locale)
        if not scale:
            return 0, suffix
        word, rest = suffix[: scale.end], suffix[scale.end :].lstrip(". ")
        first = suffix.split()[0]
        as_unit = units_named(first, self._locale)
        is_money = is_money or has_currency(self._field.units | self._unit(rest))
        is_unit = as_unit & self._field.units or (as_unit and (first != word or word == "mm"))
        if is_smaller(as_unit) or (is_unit and not is_money):
            return 0, suffix
        is_plain = word in _PLAIN_SCALES and not self._field.units
        doubtful = locales.listed("doubtful_scales", self._locale.language or "en")
        is_sure = scale.is_sure and word.lower() not in doubtful
        if not (is_sure or (word.lower() in SHORT_SCALES and (is_money or is_plain))):
            raise Misfit("ambiguous", f"has a suffix, {word}, that can mean several things")
        power = scale.powers[0]
        if self._field.scales - {power}:
            raise Misfit("invalid_value", "is not on the scale that the field asks for")
        return 0 if self._field.scales else power, rest

    def _terms(self, text: str) -> list[str]:
        """A name such as "square feet" is one term."""
        return [text] if " " in text and self._unit(text) else text.split()

    def _unit(self, term: str) -> Units:
        named = units_named(term, self._locale)
        # Unless the field says so, "1990s" is not in seconds, nor "5m" in metres.
        is_doubtful = len(term) == 1 and term.isascii() and term.isalpha()
        is_doubtful = is_doubtful and (term == "m" or not unit_at(term, 0, 1))
        return frozenset() if is_doubtful and not named & self._field.units else named

    def _require_same_unit(self, written: Units) -> None:
        asked = self._field.units
        # A field "in dollars and cents", or "in cents (USD)", does not say which of them it holds.
        is_unclear = is_smaller(asked) and len(asked) > 1
        if written and asked and (is_unclear or not asked & written):
            wanted = " or ".join(sorted(asked)[:3])
            raise Misfit("invalid_value", f"is not in the unit that the field asks for ({wanted})")
        if not asked and is_smaller(written):
            raise Misfit("invalid_value", "is in a smaller unit, which the field does not name")

    def _is_named(self, word: str) -> bool:
        return not self._field.words.isdisjoint([word.lower(), word.lower().removesuffix("s")])

    def _says_what_is_counted(self, word: str, *, is_money: bool) -> bool:
        """As in "48,210 residents". Money counts nothing, so there any word may be a unit."""
        is_scale = any(vocabulary("scales").get(form) for form in (word, word.removesuffix("s")))
        if is_scale or not word.isalpha() or word in map(fold, locales.listed("quantity_words")):
            return False
        if word in locales.listed("counted_words"):
            return True
        is_plural = word.endswith("s") and len(word) > 2
        takes_any = not (self._field.units or self._field.is_money or is_money)
        return is_plural and (takes_any or self._is_named(word))


def _without_note_word(suffix: str) -> str:
    """A label's "(in thousands)" means what "thousand" does."""
    first, *rest = suffix.replace("(", " ").replace(")", " ").split() or [""]
    return " ".join(
        rest if rest and first in locales.listed("scale_note_words") else [first, *rest]
    )
