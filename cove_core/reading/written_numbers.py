"""The one number that a text spells for a field: "RM1,204.50", "(12.50)", "1.2 million"."""

import re
from decimal import Decimal

from cove_core.reading import units
from cove_core.reading.parsed import JSON_NUMBER, to_number
from cove_core.schemas import Node
from cove_core.text.number_words import find_number_words
from cove_core.text.numbers import readings
from cove_core.text.scales import scale_named

PAST_LIMITS = "is past the limits of a number"

_LONGEST = 80
_AMOUNT = re.compile(
    r"""(?P<sign>[-+−–]?)\s?(?P<prefix>[^\d\s.,+−–-]{1,4}\.?(?:\s?[$€£])??)??\s?(?P<late_sign>[-−]?)
        (?P<digits>\d{1,3}(?:[\s'’_]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![^\W\d])\.\d+)
        (?P<last_sign>-?)(?:[.,]-)?\s?(?P<suffix>(?:[^\d\s][^\d]*?[23]??)??)\.?""",
    re.VERBOSE,
)
_GROUP_MARKS = re.compile(r"[\s'’_]")
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
_COUNTED = frozenset(
    ["people", "children", "men", "women", "staff", "pc", "ea", "each", "x", "only", "old", "ad"]
)
_NOT_COUNTED = frozenset(["plus", "minus", "less", "dozens", "hundreds", "tens", "thirds"])
_THREE_DECIMAL_PRICES = frozenset(["eur", "kwd", "bhd", "omr", "jod"])


class Misfit(Exception):
    """The text has a value, but not one that the field can take without a guess."""

    def __init__(self, code: str, reason: str) -> None:
        self.code, self.reason = code, reason


def read_number(text: str, key: str, node: Node) -> Decimal | None:
    """The number, or None if the text is anything more or less than one exact amount."""
    if len(text) > _LONGEST:
        return None
    if "e" in text.lower() and JSON_NUMBER.fullmatch(text):
        if (number := to_number(text)) is None:
            raise Misfit("limit_exceeded", PAST_LIMITS)
        return Decimal(text) if number else Decimal(0)
    in_brackets = text.startswith("(") and text.endswith(")")
    match = _AMOUNT.fullmatch(text[1:-1] if in_brackets else text)
    if not match:
        return _from_words(text)
    signs = match["sign"] + match["late_sign"] + match["last_sign"] + "-" * in_brackets
    if len(signs) > 1 or (match["last_sign"] and match["suffix"]):
        return None
    field = _Field(key, node)
    marks = field.read_marks(match["prefix"] or "", match["suffix"].split())
    if marks is None:
        return None
    written, power = marks
    if in_brackets and not written and match["digits"].isdigit():
        raise Misfit("ambiguous", "may or may not be negative")
    amount = _one_reading(_GROUP_MARKS.sub("", match["digits"]), written, power, node)
    if amount is None:
        return None
    _, digits, exponent = amount.as_tuple()
    return Decimal((signs not in ("", "+"), digits, int(exponent) + power))


class _Field:
    """What a field's name, description and bounds say about its unit."""

    def __init__(self, key: str, node: Node) -> None:
        self._key, self._node = key, node
        self._description = str(node.get("description", ""))[:500]

    def read_marks(self, prefix: str, suffix: list[str]) -> tuple[frozenset[str], int] | None:
        """The units written round a number, and its power of ten. None if a word is unknown."""
        written = frozenset[str]()
        if not prefix and not suffix:
            return written, 0
        if prefix:
            written = units.CURRENCIES.get(prefix.lower().rstrip("."), written)
            if not written:
                return None
        asked = units.units_of_field(self._key, self._description)
        words = units.words_of(f"{self._key} {self._description}")
        power = self._scale(suffix[0], bool(written), asked) if suffix else 0
        if power:
            suffix = suffix[1:]
            power -= self._own_scale(words, power)
        for word in suffix:
            if named := self._unit(word, asked):
                written = written & named if written else named
                if not written:
                    return None
            elif not _is_counted_thing(word.lower(), words, any_plural=not asked):
                return None
        if asked and written and not asked & written:
            wanted = " or ".join(sorted(asked)[:3])
            raise Misfit("invalid_value", f"is not in the unit that the field asks for ({wanted})")
        return written, power + (self._percent_power(asked) if "%" in written else 0)

    def _unit(self, word: str, asked: frozenset[str]) -> frozenset[str]:
        named = units.unit_named(word.strip("()"))
        # Unless the field says so, "1990s" is not in seconds, nor "5m" in metres.
        is_doubtful = len(word) == 1 and word.lower() in "smtdcf"
        return frozenset() if is_doubtful and not named & asked else named

    def _scale(self, word: str, is_money: bool, asked: frozenset[str]) -> int:
        if power := scale_named(word):
            return power
        if word.lower() not in _SHORT_SCALES or units.unit_named(word) & asked:
            return 0
        is_money = is_money or bool(asked & units.CURRENCIES.keys())
        if is_money or (not asked and word not in ("m", "b")):
            return _SHORT_SCALES[word.lower()]
        raise Misfit("ambiguous", f"has a suffix, {word}, that may be a unit or a multiplier")

    def _own_scale(self, words: list[str], written: int) -> int:
        """The power of ten in a field such as `revenue_millions`."""
        named = {scale_named(word) for word in words} - {0}
        if words[-1:] and words[-1] in _SHORT_SCALES:
            named.add(_SHORT_SCALES[words[-1]])
        if named - {written}:
            raise Misfit("invalid_value", "is not on the scale that the field asks for")
        return written if named else 0

    def _percent_power(self, asked: frozenset[str]) -> int:
        top = self._node.get("maximum", self._node.get("exclusiveMaximum"))
        if top == 1 or re.search(r"\bfraction|\b0(?:\.0)? ?(?:-|to|and) ?1\b", self._description):
            return -2
        if "%" in asked or top == 100 or not self._node.types & {"number"}:
            return 0
        raise Misfit("ambiguous", "may be wanted as a percentage or as a fraction of 1")


def _is_counted_thing(word: str, field_words: list[str], *, any_plural: bool) -> bool:
    """Whether a word only says what is counted, as in "48,210 residents"."""
    if word in _NOT_COUNTED or scale_named(word) or not word.isalpha():
        return False
    is_plural = word.endswith("s") and len(word) > 2
    return word in _COUNTED or (is_plural and (any_plural or word[:-1] in field_words))


def _one_reading(digits: str, written: frozenset[str], power: int, node: Node) -> Decimal | None:
    found = readings(digits)
    if len(found) < 2:
        return found[0] if found else None
    is_whole = "number" not in node.types and not power
    is_money = bool(written & units.CURRENCIES.keys())
    in_cents = is_money and not written & _THREE_DECIMAL_PRICES
    if "," in digits and (is_whole or in_cents):
        return found[0]
    # 3.142 is what it seems; a padded 1.250, or €1.249, is as likely to be thousands.
    if "." in digits and not (is_whole or is_money or digits.endswith("0")):
        return found[0]
    raise Misfit("ambiguous", f"may be {found[0].normalize():f} or {found[1].normalize():f}")


def _from_words(text: str) -> Decimal | None:
    for start, end, values, *_ in find_number_words(text, 0, len(text)):
        if (start, end) == (0, len(text.rstrip("."))) and len(values) == 1:
            return values[0]
    return None
