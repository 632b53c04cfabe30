"""Finding the equations that a text states, and telling them from algebra and prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal, localcontext

from cove_core.checks.arithmetic import lookalikes
from cove_core.checks.arithmetic.agreement import Side, agree, bare, expected, numbers
from cove_core.checks.arithmetic.evaluation import (
    BOUNDED,
    OPERATORS,
    as_written,
    compute,
    is_whole,
    show,
)
from cove_core.checks.arithmetic.tokens import EQUALS, Token, tokenize
from cove_core.text.currencies import currencies_named

_SIGNS = ("=", "≈", "≅", "\\approx", "equal", "plus ", "minus ", "times ", "ed by ", "% of ")
_SHARE = re.compile(r"/\d{1,3} of ")
_LINE = re.compile(r".+(?:\n[ \t&]{0,20}=.*)*")
_NOTE = re.compile(r"<<([^<>\n]{1,300})>>")
_IN_EXPRESSION = OPERATORS | {"number", "open", "close", "frac", "root"}
_ROUNDING = re.compile(r"\b(?:about|approx|rough|around|round|nearly|estimat)|~", re.IGNORECASE)
_REMAINDER = re.compile(
    r"[a-z ,(]{0,30}?(?:\b(?:remainder(?: of| is)?|rem|r) ?(\d{1,20})\b"
    r"|(?:with|and) (\d{1,20})[a-z ]{0,20} (?:left|remain))",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Equation:
    """One stated calculation: `text[start:end]` says that `expression` gives `stated`."""

    start: int
    end: int
    expression: str
    computed: Decimal
    """The value of the left side, in the right side's terms: 40 for `2/5 = 40%`."""
    stated: Decimal
    """The right side's value, without its percent sign or scale word."""
    holds: bool
    left: Side
    right: Side
    remainder: int | None = None

    @property
    def operands(self) -> list[Decimal]:
        return [number.values[0] for number in numbers(self.left)]

    @property
    def correction(self) -> str:
        """One sentence that gives the right value."""
        result = numbers(self.right)[-1]
        right, wrong = show(self.computed), show(self.stated)
        if self.remainder is not None:
            dividend, divisor = self.operands
            whole = int(self.computed)
            right = f"{whole} remainder {show(dividend - whole * divisor)}"
            wrong += f" remainder {self.remainder}"
        elif result.clock:
            hours, minutes = divmod(round(self.computed * 60) % (24 * 60), 60)
            right, wrong = f"{hours}:{minutes:02}", result.text
        elif len(numbers(self.right)) == 1:
            suffix = "%" if result.percent else f" {result.words[0]}" if result.scale != 1 else ""
            right, wrong = right + suffix, wrong + suffix
        return f"{self.expression} is {right}, not {wrong}."


def find_equations(text: str) -> list[Equation]:
    """Every equation between numbers, in order.

    One that fails but may be something else (algebra, a score, the end of a longer formula) is
    left out, so `holds` is False only for a plain mistake.
    """
    if not _may_state(text):
        return []
    with localcontext(BOUNDED):
        notes = [e for note in _NOTE.finditer(text) for e in _in_line(text, *note.span(1))]
        prose = _NOTE.sub(lambda note: " " * len(note[0]), text)
        lines = (line for line in _LINE.finditer(prose) if _may_state(line[0]))
        found = [e for line in lines for e in _in_line(prose, *line.span())]
    # `3 * 4 = <<3*4=12>>12` is one step, written twice.
    ordered = sorted(notes + found, key=lambda equation: equation.end)
    return [e for i, e in enumerate(ordered) if not (i and _repeats(e, ordered[i - 1]))]


def _may_state(text: str) -> bool:
    return any(sign in text for sign in _SIGNS) or bool(_SHARE.search(text))


def _repeats(equation: Equation, note: Equation) -> bool:
    surrounds = equation.start < note.start
    return surrounds and equation.stated == note.stated and equation.holds >= note.holds


def _in_line(text: str, start: int, end: int) -> Iterator[Equation]:
    tokens = [*_join_compounds(tokenize(text, start, end)), Token("stop", end, end, "")]
    for index, sign in enumerate(tokens):
        try:
            equation = _equation(text, tokens, index) if sign.kind in EQUALS else None
        except ArithmeticError:  # a conversion took a value out of bounds
            continue
        if equation:
            yield equation


def _join_compounds(tokens: list[Token]) -> list[Token]:
    """Make one number of `2 hours and 30 minutes`."""
    joined: list[Token] = []
    for token in tokens:
        if token.words and (small := token.unit):
            at = -2 if joined[-1].text == "and" else -1
            whole = joined[at]
            big = whole.unit if len(whole.words) == 1 else None
            are_numbers = whole.values and token.values
            if (
                are_numbers
                and big
                and big.dimension == small.dimension
                and big.factor > small.factor
            ):
                total = whole.values[0] * big.factor / small.factor + token.values[0]
                token = replace(token, start=whole.start, values=(total,))
                del joined[at:]
        joined.append(token)
    return joined


def _continues(before: Token, after: Token) -> bool:
    """Whether two neighbours can belong to one expression."""
    if before.kind not in _IN_EXPRESSION or after.kind not in _IN_EXPRESSION:
        return False
    if before.kind in ("number", "close") and after.kind in ("number", "open", "frac", "root"):
        return before.text + after.text == "}{"
    return True


def _left_edge(tokens: list[Token], sign: int) -> int:
    first, depth = sign, 0
    while first == sign or _continues(tokens[first - 1], tokens[first]):
        kind = tokens[first - 1].kind
        depth += (kind == "close") - (kind == "open")
        if depth < 0 or kind not in _IN_EXPRESSION:
            break
        first -= 1
    return first


def _right_edge(tokens: list[Token], sign: int) -> int:
    last, balanced, depth = sign, sign, 0
    while last == sign or _continues(tokens[last], tokens[last + 1]):
        kind = tokens[last + 1].kind
        depth += (kind == "open") - (kind == "close")
        if depth < 0 or kind not in _IN_EXPRESSION:
            break
        last += 1
        if depth == 0 and kind in ("number", "close"):
            balanced = last
    return balanced


def _equation(text: str, tokens: list[Token], index: int) -> Equation | None:
    """The equation around the sign at `index`, unless it is none or its failure is in doubt."""
    first, last = _left_edge(tokens, index), _right_edge(tokens, index)
    before, head, sign = tokens[first - 1], tokens[first], tokens[index]
    dangles = head.kind in OPERATORS and not _is_sign(before, head, tokens[first + 1])
    left, right = tokens[first + dangles : index], tokens[index + 1 : last + 1]
    equation = _recompute(text, left, sign, right)
    if equation is None or equation.holds:
        return equation

    is_bullet = before.text == "\n" and head.text in ("-", "*", "–")
    if (dangles and not is_bullet) or lookalikes.starts_earlier(text, before, left[0]):
        return None
    nearby = text[max(0, equation.start - 40) : equation.end + 40]
    if lookalikes.NOT_ASSERTED.search(nearby):
        return None
    if equation.remainder is not None:
        return equation
    if lookalikes.ends_later(right[-1], tokens[last + 1]) or lookalikes.is_other_notation(
        left, sign, right
    ):
        return None
    equation.holds = (
        sign.kind != "about" and bool(_ROUNDING.search(nearby)) and _rounds_to(equation)
    )
    return equation


def _recompute(text: str, left: Side, sign: Token, right: Side) -> Equation | None:
    if len(numbers(left)) < 2 and not (left and left[0].kind == "root"):
        return None
    left_value, right_value = compute(left), compute(right)
    if left_value is None or right_value is None:
        return None
    is_exact = left_value == right_value and not any(token.unit for token in right if token.words)
    holds = is_exact or agree(left, right, roughly=sign.kind == "about")
    if not holds and len(right) > 2 and right[1].kind != "over" and right[0].kind == "number":
        holds = agree(left, right[:1])  # running on: 3 + 4 = 7 × 2 = 14
        right = right[:1] if holds else right
    stated = compute(right, bare if len(numbers(right)) == 1 else as_written) or Decimal(0)
    remainder = None if not is_whole(stated) else _remainder(text, left, right)
    if remainder is not None:
        holds = stated * left[2].values[0] + remainder == left[0].values[0]
    start = left[0].start - (left[0].money and bool(currencies_named(text[left[0].start - 1])))
    expression = " ".join(text[start : sign.start].split())[-200:]
    computed = stated if is_exact else expected(left, right, stated)
    return Equation(
        start, right[-1].end, expression, computed, stated, holds, left, right, remainder
    )


def _is_sign(before: Token, head: Token, following: Token) -> bool:
    """Whether a dash makes a number negative, and is no bullet, hyphen or subtraction."""
    is_tight = following.start - head.end <= following.money
    follows_name = before.kind == "word" and before.end == head.start
    return head.kind == "minus" and is_tight and not follows_name


def _remainder(text: str, left: Side, right: Side) -> int | None:
    kinds = [token.kind for token in left + right]
    if kinds not in (["number", slash, "number", "number"] for slash in ("divide", "over")):
        return None
    match = _REMAINDER.match(text, right[0].end)
    return int(match[1] or match[2]) if match else None


def _rounds_to(equation: Equation) -> bool:
    """Whether 1,200 will do for 1,187 when the text says "about"."""
    last_figure = Decimal(1).scaleb(int(equation.stated.normalize().as_tuple().exponent))
    return abs(equation.computed - equation.stated) <= min(last_figure, abs(equation.stated) / 10)
