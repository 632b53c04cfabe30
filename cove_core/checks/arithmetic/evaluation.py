"""The value of an expression, computed with two stacks in decimals of a bounded size."""

import operator
from collections.abc import Callable, Sequence
from decimal import Context, Decimal, localcontext

from cove_core.checks.arithmetic.tokens import Token, tokenize

BOUNDED = Context(prec=60, Emax=300, Emin=-300)
"""A result past these bounds, such as 9^9^9, raises at once."""

Reading = Callable[[Token], Decimal]
"""Says what a number is worth, given its unit, scale word or percent sign."""

# "over" is a slash with no spaces, which binds first: 6 ÷ 1/2 is 12.
_PRECEDENCE = {"plus": 1, "minus": 1, "times": 2, "divide": 2, "over": 3, "power": 5}
_PREFIX_PRECEDENCE = {"open": 0, "negate": 4, "root": 6, "frac": 7}
_BINARY: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "divide": operator.truediv,
    "over": operator.truediv,
    "frac": operator.truediv,
    "power": operator.pow,
}
_RANK = _PRECEDENCE | _PREFIX_PRECEDENCE
OPERATORS = frozenset(_PRECEDENCE)


def as_written(number: Token) -> Decimal:
    value = number.values[0] * number.scale
    return value / 100 if number.percent else value


def evaluate(text: str) -> Decimal | None:
    """The value of a text that is one expression, or None if it is not one or has no value."""
    with localcontext(BOUNDED):
        return compute(tokenize(text)[1:])


def compute(tokens: Sequence[Token], reading: Reading = as_written) -> Decimal | None:
    """Call it within the `BOUNDED` context."""
    try:
        value = _compute(tokens, reading)
    except (ArithmeticError, IndexError, KeyError, ValueError):  # out of bounds, or malformed
        return None
    return value if value.is_finite() else None


def is_whole(value: Decimal) -> bool:
    return value == value.to_integral_value()  # `% 1` raises for a large value


def show(value: Decimal) -> str:
    """A value for a message: no exponent, no trailing zeros, and few decimal places."""
    text = f"{value:.{max(4, 3 - value.adjusted()) if value else 1}f}"
    return text.rstrip("0").rstrip(".")


def _compute(tokens: Sequence[Token], reading: Reading) -> Decimal:
    values: list[Decimal] = []
    pending: list[str] = []
    wants_operand = True
    for token in tokens:
        kind = token.kind
        if wants_operand:
            if kind == "number":
                values.append(reading(token))
                wants_operand = False
            elif kind in ("open", "root", "frac", "minus"):
                pending.append("negate" if kind == "minus" else kind)
            else:
                raise ValueError("an operand is missing")
        elif kind == "close":
            _reduce(values, pending, 1)
            pending.pop()
        elif kind == "open" and pending[-1] == "frac":  # the denominator
            pending.append(kind)
            wants_operand = True
        else:
            _reduce(values, pending, _PRECEDENCE[kind] + (kind == "power"))
            pending.append(kind)
            wants_operand = True
    _reduce(values, pending, 1)
    if pending or wants_operand:
        raise ValueError("the expression is unfinished")
    (value,) = values
    return value


def _reduce(values: list[Decimal], pending: list[str], rank: int) -> None:
    while pending and _RANK[pending[-1]] >= rank:
        kind, right = pending.pop(), values.pop()
        if kind == "negate":
            values.append(-right)
        elif kind == "root":
            values.append(right.sqrt())
        else:
            values.append(_BINARY[kind](values.pop(), right))
