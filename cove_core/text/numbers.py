"""Numbers as people write them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from heapq import merge
from typing import NamedTuple

from cove_core.text.number_words import SCALES, find_number_words

# Short forms that are also units or initials: "5m" is metres or millions.
_SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12, "千": 3, "万": 4, "億": 8, "亿": 8}
_CURRENCY_SIGNS = frozenset("$€£¥₹₩₽")
_MINUS_SIGNS = frozenset("-−–")
_LONGEST_SCALED = 28  # Decimal arithmetic rounds past this many digits

_NUMBER = re.compile(
    r"""(?P<digits>
            [1-9]\d{0,2}(?:[ \u00a0\u202f\u2009'’]\d{3}(?!\d))+(?:[.,]\d+)?(?![.,/:-]?\d)
          | [０-９]+(?:[，．][０-９]+)+
          | \d+(?:[.,]\d+)*
          | \.(?<![\w.)]\.)\d+(?![.,]?\d)
        )
        (?:[eE](?P<exponent>[-+]?\d{1,3})\b
          | (?=(?P<gap>[ \u00a0-]?)(?P<suffix>[千万億亿]|[^\W\d_]{1,11}\b))
        )?""",
    re.VERBOSE,
)
_PLAIN_MARKS = str.maketrans("，．", ",.", " \u00a0\u202f\u2009'’")
_SPELLINGS = (
    (
        re.compile(r"(?:\d+|(?!0)\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?|\.\d+"),
        str.maketrans({",": None}),
    ),
    (
        re.compile(r"(?:\d+|(?!0)\d{1,3}(?:\.\d{3})+)(?:,\d+)?"),
        str.maketrans({".": None, ",": "."}),
    ),
)


class Number(NamedTuple):
    start: int
    end: int
    values: tuple[Decimal, ...]
    """Each possible reading, with its sign and scale word; the English one first."""
    unscaled: tuple[Decimal, ...] = ()
    """The readings without the scale word, if there is one: 2.5 for "2.5 million"."""
    parts: tuple["Number", ...] = ()
    """The separate numbers that it may be instead: "2 150.00" is also 2 and 150."""


def readings(digits: str) -> tuple[Decimal, ...]:
    """What digits with separators can mean: "1,250" is 1250 or 1.25, "1.349,90" is 1349.9."""
    if digits.isdecimal():
        return (Decimal(digits),)
    found = (Decimal(digits.translate(t)) for form, t in _SPELLINGS if form.fullmatch(digits))
    return tuple(dict.fromkeys(found))


def find_numbers(
    text: str, start: int = 0, end: int | None = None, *, words: bool = False
) -> Iterator[Number]:
    """The numbers in `text[start:end]`, in order. With `words`, also "twenty-five"."""
    end = len(text) if end is None else end
    in_digits = _find_digits(text, start, end)
    if not words:
        return in_digits
    return merge(in_digits, (Number(*found) for found in find_number_words(text, start, end)))


def _find_digits(text: str, start: int, end: int) -> Iterator[Number]:
    for match in _NUMBER.finditer(text, start, end):
        digits = match["digits"]
        values = readings(digits) or readings(digits.translate(_PLAIN_MARKS))
        if not values:  # a list such as "1,2,3", or no number at all, such as "1.2.3"
            yield from _split(match, ",")
            continue
        number = Number(*match.span(), values, (), _parts(match))
        if len(digits) <= _LONGEST_SCALED and match.lastgroup != "digits":
            number = _scaled(number, match)
        yield _signed(number, text)


def _split(match: re.Match[str], separator: str) -> Iterator[Number]:
    start = match.start()
    for piece in match["digits"].split(separator):
        if values := readings(piece):
            yield Number(start, start + len(piece), values)
        start += len(piece) + 1


def _parts(match: re.Match[str]) -> tuple[Number, ...]:
    """A plain space may part two columns, and so may a comma in a row of CSV."""
    digits, text = match["digits"], match.string
    if " " in digits and " 0" not in digits:
        return tuple(_split(match, " "))
    if "," in digits:
        start, end = match.span()
        after = text[end : end + 2].strip()
        if text[start - 1 : start] == "," or (len(after) == 2 and after[0] == ","):
            return tuple(_split(match, ","))
    return ()


def _scaled(number: Number, match: re.Match[str]) -> Number:
    def times(power: int) -> tuple[Decimal, ...]:
        return tuple(value.scaleb(power) for value in number.values)

    if match["exponent"]:
        return number._replace(values=times(int(match["exponent"])))
    suffix = match["suffix"].lower()
    is_money = match.string[number.start - 1 : number.start] in _CURRENCY_SIGNS
    if suffix in SCALES or (suffix in _SHORT_SCALES and is_money and match["gap"] != "-"):
        power = SCALES.get(suffix) or _SHORT_SCALES[suffix]
        return Number(number.start, match.end("suffix"), times(power), number.values)
    if suffix in _SHORT_SCALES and suffix != "mm" and not match["gap"]:
        return number._replace(values=number.values + times(_SHORT_SCALES[suffix]))
    return number


def _signed(number: Number, text: str) -> Number:
    start = number.start
    if text[start - 1 : start] in _CURRENCY_SIGNS:
        start -= 1
    before, after = text[start - 1 : start], text[number.end : number.end + 2]
    if before in _MINUS_SIGNS and _may_precede_sign(text[max(start - 2, 0) : start - 1]):
        return Number(start - 1, number.end, _negated(number.values), _negated(number.unscaled))
    # Accounts write a negative amount as (5.00) or 5.00-.
    if (before == "(" and after[:1] == ")") or after.rstrip() == "-":
        return number._replace(values=number.values + _negated(number.values))
    return number


def _may_precede_sign(char: str) -> bool:
    """After anything else, a dash is a hyphen, a range or a subtraction."""
    return not char or char.isspace() or char in "([{=:,;|~\"'*/$€£¥₹"


def _negated(values: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
    return tuple(value.copy_negate() for value in values)
