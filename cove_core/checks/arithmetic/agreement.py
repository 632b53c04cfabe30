"""Whether the two sides of an equation agree, in any way that a writer could have meant them."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise, permutations
from typing import NamedTuple

from cove_core.checks.arithmetic.evaluation import OPERATORS, Reading, as_written, compute
from cove_core.checks.arithmetic.tokens import Token, unit_of

Side = list[Token]

_EXACT = Decimal(0)
_NOISE = Decimal("1e-40")
_FLOAT_NOISE = Decimal("1e-14")
_ROUGHLY = Decimal("0.05")
_HALF_DAY = 12 * 3600
_ROUNDED_DECIMAL = re.compile(r"\.(?:\d{3,}|33|67|66|14)$")
_UNSPOKEN_FACTORS = {"money": 100, "duration": 60}


class Pair(NamedTuple):
    """The values of both sides under one reading."""

    computed: Decimal
    stated: Decimal
    last_place: Decimal
    """The worth of the last digit that the right side shows."""


def numbers(side: Side) -> list[Token]:
    return [token for token in side if token.kind == "number"]


def agree(left: Side, right: Side, *, roughly: bool = False) -> bool:
    divides = any(token.kind in ("divide", "over", "frac") for token in left)
    relative = sum(map(_imprecision, numbers(left)), _NOISE) * _growth(left)
    if len(numbers(right)) > 1 or not roughly:
        relative += _ROUGHLY if roughly else sum(map(_imprecision, numbers(right)))

    def is_close(pair: Pair) -> bool:
        gap = abs(pair.computed - pair.stated)
        # A quotient may be cut off or rounded up: 10 people in cars of 4 need 3 cars.
        is_cut = divides and gap < pair.last_place and pair.stated != 0
        if roughly and _is_rounded(pair, numbers(right)[0]):
            return True
        return is_cut or gap <= max(relative * abs(pair.computed), pair.last_place / 2)

    return any(map(is_close, _readings(left, right))) or any(map(is_close, _excuses(left, right)))


def _growth(side: Side) -> Decimal:
    """A power multiplies the error of a rounded base."""
    after = side[next((at for at, token in enumerate(side) if token.kind == "power"), len(side)) :]
    return max([Decimal(1), *(number.values[0] for number in numbers(after))])


def _is_rounded(pair: Pair, result: Token) -> bool:
    """After "≈", a figure is right to the digits that it shows, and its last zeros show none."""
    gap, digits = abs(pair.computed - pair.stated), f"{result.values[0]:f}"
    zeros = 0 if "." in digits else len(digits) - len(digits.rstrip("0"))
    is_near = gap < pair.last_place * 10**zeros / 2 and gap <= _ROUGHLY * abs(pair.computed)
    return is_near or gap < pair.last_place


def expected(left: Side, right: Side, shown: Decimal) -> Decimal:
    """The left side's value in the right side's terms: 40 for `2/5 = 45%`, where `shown` is 45."""
    pairs = list(_readings(left, right))
    ratios = [pair.computed / pair.stated for pair in pairs if pair.stated]
    if not ratios:
        return pairs[0].computed if pairs else shown
    return shown * min(ratios, key=lambda ratio: max(abs(ratio), 1 / abs(ratio or _NOISE)))


def _readings(left: Side, right: Side) -> Iterator[Pair]:
    """The ways to read both sides that their own signs and units allow."""
    operands, result = numbers(left), numbers(right)[0]
    everything = operands + numbers(right)
    place = _last_place(right)
    if not _adds_different_units(left, result):
        yield from _read(left, right, as_written)
    if any(len(number.values) > 1 for number in everything):
        yield from (p._replace(last_place=_EXACT) for p in _read(left, right, _with_decimal_comma))
    if _drops_percent(left, result) or _drops_scale(operands, result):
        yield from _read(left, right, bare)
    if factors := _conversions(everything):
        yield from _read(left, right, _in_base_unit)

    computed, stated = compute(left), compute(right)
    if computed is None or stated is None:
        return
    if (marked_up := _with_markup(left)) is not None:
        yield Pair(marked_up, stated, place)
    if result.scale != 1 and all(number.scale == 1 for number in operands):
        for table_unit in (10**3, 10**6):  # 5,200 − 3,100 = $2.1 billion
            yield Pair(computed * table_unit, stated, place)
    if not _adds_different_units(left, result):
        for factor in factors:  # 3 hours × 2 a minute = 360
            yield Pair(computed * factor, stated, place / 100)


def _excuses(left: Side, right: Side) -> Iterator[Pair]:
    """Readings that are believed only when they fit exactly, and never offered as a correction."""
    operands, result = numbers(left), numbers(right)[0]
    if any(number.clock for number in (*operands, result)):
        for pair in _read(left, right, _in_base_unit):  # 11:00 + 2 hours = 1:00
            gap = (pair.computed - pair.stated).to_integral_value()
            yield Pair(gap % _HALF_DAY, _EXACT, _EXACT)
    elif result.unit and not any(number.unit for number in operands):
        factor = _UNSPOKEN_FACTORS.get(result.unit.dimension, 1)
        for pair in _read(left, right, as_written):  # 4 × 25 = $1
            yield Pair(pair.computed / factor, pair.stated, _EXACT)
            yield Pair(pair.computed * factor, pair.stated, _EXACT)


def _read(left: Side, right: Side, reading: Reading) -> Iterator[Pair]:
    computed, stated = compute(left, reading), compute(right, reading)
    if computed is not None and stated is not None:
        yield Pair(computed, stated, _last_place(right, reading))


def _last_place(right: Side, reading: Reading = as_written) -> Decimal:
    result, *others = numbers(right)
    if others or result.clock or not result.values[0]:
        return _EXACT
    return _last_digit(result) * reading(result) / result.values[0]


def _last_digit(number: Token) -> Decimal:
    return Decimal(1).scaleb(int(number.values[0].as_tuple().exponent))


def _imprecision(number: Token) -> Decimal:
    """How far a product may drift because this number was rounded, as 0.333 or 3.14 were."""
    if number.values[0] and not number.money and _ROUNDED_DECIMAL.search(number.text):
        return max(_last_digit(number) / number.values[0], _FLOAT_NOISE)
    return _EXACT if number.text[-1:].isdecimal() else _FLOAT_NOISE


def _drops_percent(left: Side, result: Token) -> bool:
    """`20 / 50 × 100 = 40%` and `100 − 20% = 80` treat the sign as a mere unit."""
    is_sum = not any(token.kind == "times" or token.money for token in left)
    return result.percent or (is_sum and any(token.percent for token in left))


def _drops_scale(operands: Side, result: Token) -> bool:
    """A scale word is often left off one side, or its conversion is spelt out: / 1,000."""
    scales = {number.scale for number in (*operands, result)} - {1}
    return len(scales) == 1 or (len(scales) > 1 and any(n.values[0] == 1000 for n in operands))


def _adds_different_units(left: Side, result: Token) -> bool:
    """`4 feet + 3 inches = 7 feet` is wrong, though 4 + 3 is 7."""
    units = {number.unit for number in (*numbers(left), result)}
    dimensions = {unit.dimension if unit else None for unit in units}
    is_sum = {token.kind for token in left} & OPERATORS <= {"plus", "minus"}
    is_bare = all(len(number.words) < 2 for number in numbers(left))  # not "2 hours a day"
    return is_sum and is_bare and len(units) > 1 and len(dimensions) == 1


def _conversions(everything: Side) -> list[Decimal]:
    units = {unit for n in everything for unit in (n.unit, *map(unit_of, n.words)) if unit}
    pairs = permutations(sorted(units), 2)
    return [one.factor / other.factor for one, other in pairs if one.dimension == other.dimension]


def bare(number: Token) -> Decimal:
    return number.values[0]


def _with_decimal_comma(number: Token) -> Decimal:
    value = number.values[-1] * number.scale
    return value / 100 if number.percent else value


def _in_base_unit(number: Token) -> Decimal:
    value = as_written(number) * (number.unit.factor if number.unit else 1)
    for word, following in pairwise(number.words):
        if word in ("per", "a", "an") and (unit := unit_of(following)):
            value /= unit.factor
    return value


def _with_markup(side: Side) -> Decimal | None:
    """A calculator's percent key: 80 + 25% is 100."""
    if len(side) < 3 or not side[-1].percent or side[-2].kind not in ("plus", "minus"):
        return None
    base, share = compute(side[:-2]), as_written(side[-1])
    return None if base is None else base * (1 + share if side[-2].kind == "plus" else 1 - share)
