"""Numbers as people write them, with their sign, scale, unit and currency."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache
from heapq import merge
from operator import attrgetter
from typing import Literal, NamedTuple

from cove_core import locales
from cove_core.locales import ANY, Locale
from cove_core.text.currencies import SIGNS, Currency, currency_at, currency_before, marked
from cove_core.text.fractions import find_fractions
from cove_core.text.number_words import find_number_words
from cove_core.text.scales import SHORT_SCALES, scale_at, scale_named
from cove_core.text.scanning import scan
from cove_core.text.units import Unit, unit_at

__all__ = [
    "DIGITS",
    "SHORT_SCALES",
    "Number",
    "find_currencies",
    "find_numbers",
    "readings",
    "scale_named",
]

Sign = Literal["", "minus", "brackets", "trailing", "credit"]

_MINUS_SIGNS = frozenset("-−–－")
_LONGEST_SCALED = 28  # Decimal arithmetic rounds past this many digits
_LONGEST_RANGE_GAP = 12
_BARE = "\t\n\r"  # with these on both sides, a number has no sign, unit or currency

DIGITS = r"[０-９]++(?:[，．][０-９]++)++|\d++(?:[.,٫٬]\d++)*+|\.(?<![\w.)]\.)\d++(?![.,]?\d)"
"""A pattern for digits with their separators, which `readings` gives a value."""
_NUMBER = re.compile(
    rf"""(?=[\d.])(?P<digits>
            (?!0)\d{{1,3}}(?:[ \u00a0\u202f\u2009'’]\d{{3}}(?!\d))+(?:[.,]\d+)?(?![.,/:-]?\d)
          | {DIGITS}
        )
        (?:[eE](?P<exponent>[-+]?\d{{1,3}})\b)?""",
    re.VERBOSE,
)
_GAP = re.compile(rf"(?:[ \u00a0\u202f\u200f]{{0,3}}|-)(?=[^\W\d_]|[%％٪‰°℃℉{SIGNS}])")
_CURRENCY_MARK = re.compile(
    rf"[A-Z{SIGNS}](?:(?<=[{SIGNS}])|(?<![A-Za-z].)(?:[A-Z]{{0,2}}[{SIGNS}]|[A-Z]{{2}}(?![A-Za-z])))"
)
_PLAIN_MARKS = str.maketrans("，．٬٫", ",.,.", " \u00a0\u202f\u2009'’")
_SPELLINGS = {
    ".": (
        re.compile(r"(?:\d+|(?!0)\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d+)?|\.\d+"),
        str.maketrans("", "", ","),
    ),
    ",": (
        re.compile(r"(?:\d+|(?!0)\d{1,3}(?:\.\d{3})+)(?:,\d+)?"),
        str.maketrans(",", ".", "."),
    ),
}


class Number(NamedTuple):
    start: int
    end: int
    values: tuple[Decimal, ...]
    """Each possible reading, with its sign and scale; the likeliest first."""
    unscaled: tuple[Decimal, ...] = ()
    """The readings without the scale word, if there is one: 2.5 for "2.5 million"."""
    parts: tuple["Number", ...] = ()
    """The separate numbers that it may be instead: "2 150.00" is also 2 and 150."""
    sign: Sign = ""
    """A minus leaves only negative readings. "(900)", "900-" and "900 cr" have both."""
    unit: Unit | None = None
    currencies: frozenset[str] = frozenset()
    """The ISO codes that the sign, code or name beside it can mean."""

    def under_scale(self, power: int) -> "Number":
        """The number in a table that is "in thousands", which may or may not apply to it."""
        if self.unscaled or self.unit or self.end - self.start > _LONGEST_SCALED:
            return self
        return self._replace(values=self.values + _scaled(self.values, (power,)))


def readings(digits: str, locale: Locale = ANY) -> tuple[Decimal, ...]:
    """What digits with separators can mean: "1,250" is 1250 or 1.25, "1.349,90" is 1349.9."""
    if digits.isdecimal():
        return (Decimal(digits),)
    if digits[-3:-2] == "." and digits[:-3].isdecimal() and digits[-2:].isdecimal():
        return (Decimal(digits),)
    digits = digits.translate(_PLAIN_MARKS)
    found = {
        mark: Decimal(digits.translate(plain))
        for mark, (form, plain) in _SPELLINGS.items()
        if form.fullmatch(digits)
    }
    if locale.decimal_mark in found:
        return (found[locale.decimal_mark],)
    return tuple(dict.fromkeys(found.values()))


def find_numbers(
    text: str, start: int = 0, end: int | None = None, *, words: bool = False, locale: Locale = ANY
) -> Iterator[Number]:
    """The numbers in `text[start:end]`, in order. With `words`, also "twenty-five" and "1 1/2"."""
    end = len(text) if end is None else min(end, len(text))
    in_digits = _across_ranges(_find_digits(text, start, end, locale), text)
    if not words:
        return in_digits
    spelt = [find_fractions(text, start, end)] + [
        find_number_words(text, start, end, language)
        for language in {"en", locale.language or "en"}
    ]
    others = [
        _described(Number(*found), text, start, end, locale)
        for finder in spelt
        for found in finder
        if not text[max(found[0] - 2, 0) : found[0]].rstrip()[-1:].isdigit()
        or not scale_at(text, found[0], end, locale)  # the "mil" of "5 mil" is its scale
    ]
    by_start = attrgetter("start")
    return merge(in_digits, sorted(others, key=by_start), key=by_start) if others else in_digits


def find_currencies(
    text: str,
    start: int = 0,
    end: int | None = None,
    *,
    locale: Locale = ANY,
    numbers: Iterable[Number] | None = None,
) -> Iterator[Currency]:
    """Signs and ISO codes anywhere, and names beside a number. `numbers` saves finding those."""
    end = len(text) if end is None else end
    found = {
        Currency(*match.span(), codes)
        for match in scan(_CURRENCY_MARK, text, start, end)
        if (codes := marked(match[0], locale))
    }
    for number in find_numbers(text, start, end, locale=locale) if numbers is None else numbers:
        if number.currencies:
            digits = _NUMBER.search(text, number.start, number.end)
            before = currency_before(text, start, digits.start() if digits else start, locale)
            gap = _GAP.match(text, number.end, end)
            if currency := before or (gap and currency_at(text, gap.end(), end, locale)):
                found.add(currency)
    return iter(sorted(found))


def _find_digits(text: str, start: int, end: int, locale: Locale) -> Iterator[Number]:
    for match in scan(_NUMBER, text, start, end):
        digits = match["digits"]
        values = readings(digits, locale)
        if not values:  # a list such as "1,2,3", or no number at all, such as "1.2.3"
            yield from _split(match, ",")
            continue
        if match["exponent"] and len(digits) <= _LONGEST_SCALED:
            values = _scaled(values, (int(match["exponent"]),))
        number = Number(*match.span(), values, (), _parts(match))
        is_bare = (
            text[number.start - 1 : number.start] in _BARE
            and text[number.end : number.end + 1] in _BARE
        )
        yield number if is_bare else _described(number, text, start, end, locale)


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


def _described(number: Number, text: str, start: int, end: int, locale: Locale) -> Number:
    """The number with what stands before and after it."""
    left = number.start
    has_minus = _is_minus(text, left - 1)
    if before := currency_before(text, start, left - has_minus, locale):
        number = number._replace(currencies=before.codes)
        left = before.start
    elif has_minus:
        left -= 1
    right, is_credit = number.end, False
    if gap := _GAP.match(text, right, end):
        is_credit = bool(_credit_mark().match(text, right, end))
        if not is_credit:
            number, right = _with_suffixes(number, gap, end, locale)
    if has_minus or _is_minus(text, left - 1):
        first = number.start - 1 if has_minus else left - 1
        values, unscaled = _negated(number.values), _negated(number.unscaled)
        return number._replace(
            start=first, values=values, unscaled=unscaled, parts=(), sign="minus"
        )
    after = text[right : right + 2]
    if is_credit:
        credit = _maybe_negative(number, "credit", text)
        return credit.under_scale(7) if "INR" in number.currencies else credit  # or crores
    if after[:1] == ")" and "(" in (text[left - 1 : left], text[number.start - 1 : number.start]):
        return _maybe_negative(number, "brackets", text)
    return _maybe_negative(number, "trailing", text) if after.rstrip() == "-" else number


def _with_suffixes(
    number: Number, gap: re.Match[str], end: int, locale: Locale
) -> tuple[Number, int]:
    """The number with its scale, and then its unit or currency; and where those end."""
    text, at, right = gap.string, gap.end(), number.end
    scale, unit = scale_at(text, at, end, locale), unit_at(text, at, end, locale)
    is_short = number.end - number.start <= _LONGEST_SCALED
    if scale and is_short and not (unit and unit[1] >= scale.end + (not scale.is_sure)):
        after = _GAP.match(text, scale.end + (text[scale.end : scale.end + 1] == "."), end)
        is_money = number.currencies or (after and currency_at(text, after.end(), end, locale))
        values = _scaled(number.values, scale.powers)
        if scale.is_sure or (is_money and len(gap[0]) < 2 and gap[0] != "-"):
            number = number._replace(end=scale.end, values=values, unscaled=number.values)
            if not after:
                return number, scale.end
            at, right = after.end(), scale.end
            unit = unit_at(text, at, end, locale)
        elif len(scale.powers) > 1 or (not gap[0] and scale.end - at == 1):
            number = number._replace(values=number.values + values)
    if currency := None if number.currencies else currency_at(text, at, end, locale):
        number, right = number._replace(currencies=currency.codes), currency.end
    if unit and (unit[1] - at > 1 or at - right < 2):  # a lone letter may head the next column
        number, right = number._replace(unit=unit[0]), max(right, unit[1])
    return number, right


def _across_ranges(numbers: Iterator[Number], text: str) -> Iterator[Number]:
    """The ends of "$140-150K" and of "5 to 10 mg" share what stands beside either."""
    low = next(numbers, None)
    for high in numbers:
        assert low
        if low.unscaled and low.end == high.start and low.values[0] > high.values[0]:  # "3万5千"
            total = (low.values[0] + high.values[0],)
            currencies = low.currencies or high.currencies
            low = low._replace(end=high.end, values=total, unit=high.unit, currencies=currencies)
            continue
        is_described = low.currencies or high.currencies or high.unit or len(high.values) > 1
        may_share = (is_described or high.unscaled) and high.start - low.end <= _LONGEST_RANGE_GAP
        if may_share and (joint := _range_joint().fullmatch(text, low.end, high.start)):
            low, high = _as_range(low, high, is_dash=bool(joint["dash"]))
        yield low
        low = high
    if low:
        yield low


def _as_range(low: Number, high: Number, *, is_dash: bool) -> tuple[Number, Number]:
    written = (high.unscaled or high.values)[0]
    if low.sign or high.sign or not written or (not low.unscaled and low.values[0] > written):
        return low, high
    factor = (high.values[0] if high.unscaled else high.values[-1]) / written
    is_scale = factor >= 100 and (high.unscaled or len(low.values) < len(high.values))
    if is_scale and not low.unscaled:
        scaled = tuple(value * factor for value in low.values)
        if high.unscaled or low.currencies:
            values = scaled if is_dash else scaled + low.values
            low = low._replace(values=values, unscaled=low.values)
            if not high.unscaled:
                high = high._replace(values=high.values[-1:], unscaled=(written,), unit=None)
        else:
            low = low._replace(values=low.values + scaled)
    currencies = low.currencies or high.currencies
    low = low._replace(unit=high.unit, currencies=currencies)
    return low, high._replace(currencies=high.currencies or currencies)


def _is_minus(text: str, position: int) -> bool:
    """After a word or a number, a dash is a hyphen, a range or a subtraction."""
    if position < 0 or text[position] not in _MINUS_SIGNS:
        return False
    before = text[position - 1 : position]
    if not before or before.isspace() or before in "([{=:,;|~\"'*/：":
        return True
    is_currency = currency_before(text, 0, position) and not before.isalpha()
    return bool(is_currency) and not text[max(position - 3, 0) : position - 1].strip().isdigit()


def _maybe_negative(number: Number, sign: Sign, text: str) -> Number:
    written = text[number.start : number.end]
    # "(3)", "(2019)" and "(6%)" are more often remarks.
    is_note = number.unit or (written.isdigit() and len(written) != 3 and not number.currencies)
    negated = _negated(number.values)
    values = number.values + negated if is_note else negated + number.values
    return number._replace(values=values, sign=sign)


def _scaled(values: tuple[Decimal, ...], powers: tuple[int, ...]) -> tuple[Decimal, ...]:
    return tuple(value.scaleb(power) for power in powers for value in values)


def _negated(values: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
    return tuple(value.copy_negate() for value in values)


@cache
def _credit_mark() -> re.Pattern[str]:
    return re.compile(rf"[ ]{{0,3}}(?:{'|'.join(locales.listed('credit_marks'))})\b", re.I)


@cache
def _range_joint() -> re.Pattern[str]:
    joints = "|".join(locales.listed("range_words"))
    return re.compile(rf"[ ]?(?:(?P<dash>[-–—~〜～])|{joints})[ ]?(?:[A-Z]{{0,3}}[{SIGNS}])?")
