"""Numbers that follow from other numbers: rounded, converted or computed."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import combinations
from math import isfinite

from cove_core.checks.claims.figures import PERCENT, YEAR, Figure
from cove_core.text.dates import Day
from cove_core.text.units import convert

_DIGITS = re.compile(r"([\d,]*)(?:\.(\d+))?")

ARITHMETIC = re.compile(
    r"""[=≈]|\b(?:more|less|fewer|differ\w*|total|sum|combined|altogether|together|both|chang\w+
      |increas\w+|decreas\w+|gr[eo]w\w*|rose|fell|drop\w*|declin\w+|average|ratio|proportion
      |percent\w*|share|margin|times|after|before|between|later|earlier|older|younger|aged?|than
      |higher|lower|longer|shorter|compared|remain\w*|left|calculat\w+|plus|minus|gap|lasted|not
      |up\ from|down\ from|by(?=\?)|how\ (?:long|old|many\ (?:years|months|days|\w+\ and))
    )\b|n['’]t\b""",
    re.I | re.X,
)
_QUOTIENT = re.compile(r"[/÷]|\b(?:ratio|proportion|times|per|each|turnover|divid\w+)\b", re.I)
_PERCENTAGE = re.compile(r"%|\b(?:percent|per cent|margin|rate\b)", re.I)
_AVERAGE = re.compile(r"\b(?:average|mean)\b", re.I)
_PRODUCT = re.compile(r"[×*%]|\b(?:x|times|each|per|costs?|pay|total|multipl\w+)\b", re.I)
_TOTAL = re.compile(r"\+|\b(?:total|sum|combined|altogether|together|all|percent\w*)\b", re.I)
_MOST_GIVENS = 30
_MOST_IN_TRIPLES = 16

Step = tuple[float, str, tuple[float, ...]]
"""A result, a format for how it is reached, and the operands."""


def tolerance(figure: Figure, hedged: bool) -> float:
    """Half of the last stated place. After "about", trailing zeros are not stated places."""
    digits = _DIGITS.match(figure.text.lstrip("-−–$€£"))
    whole, decimals = (digits[1].replace(",", ""), digits[2] or "") if digits else ("", "")
    zeros = len(whole) - len(whole.rstrip("0")) if hedged and not decimals else 0
    half = 0.5001 * 10.0 ** max(-300, min(zeros - len(decimals), 300)) * figure.scale
    return min(max(half, 0.03 * figure.value), 0.1 * figure.value + 0.5) if hedged else half


def converts_to(given: Figure, figure: Figure) -> bool:
    """Whether one is the other in a different unit, such as 120 minutes and 2 hours."""
    if not (given.unit and figure.unit and isfinite(given.value)) or given.unit == figure.unit:
        return False
    converted = convert(Decimal(given.value), given.unit, figure.unit)
    slack = 0.04 * figure.value + (figure.unit.dimension == "temperature")
    return converted is not None and abs(abs(float(converted)) - figure.value) <= slack


def derive(figure: Figure, givens: Iterable[Figure], wording: str, hedged: bool) -> str | None:
    """The step that gives a figure from the givens, by an operation that the wording suggests."""
    slack = tolerance(figure, hedged)
    # A table in thousands or millions leaves its scale unsaid.
    targets = [(figure.value / s, slack / s) for s in (1, 1e3, 1e6, 1e9) if s <= figure.scale]
    for result, form, operands in _steps(figure, _by_kind(figure, givens), wording):
        for target, margin in targets:
            if abs(result - target) <= margin:
                return form.format(*(f"{operand:.12g}" for operand in operands))
    return None


def _by_kind(figure: Figure, givens: Iterable[Figure]) -> dict[str, list[float]]:
    """Years, percentages and amounts: only like is added to like."""
    kinds: dict[str, list[float]] = {YEAR: [], PERCENT: [], "": []}
    for given in givens:
        value, kind = given.value, YEAR if given.is_year else PERCENT * (given.counts == PERCENT)
        if isinstance(day := given.keys[0], Day):
            value, kind = day.year or 0, YEAR
        values = kinds[kind]
        is_new = value not in (0, figure.value, *values)
        if is_new and isfinite(value) and len(values) < _MOST_GIVENS:
            values.append(value)
    return kinds


def _steps(figure: Figure, kinds: dict[str, list[float]], wording: str) -> Iterator[Step]:
    amounts, percentages = kinds[""], kinds[PERCENT]
    if figure.counts != PERCENT and not figure.currencies:
        yield from ((a - b, "{} - {}", (a, b)) for a, b in _pairs(kinds[YEAR]))
    if figure.counts == PERCENT or (not figure.counts and _PERCENTAGE.search(wording)):
        yield from ((100 - a, "100 - {}", (a,)) for a in percentages)
        # A table's row of percentages may carry no sign.
        yield from _sums(percentages + [a for a in amounts if a < 100 and a % 1], wording)
        for a, b in _pairs(amounts):
            yield 100 * b / a, "100 × {1} / {0}", (a, b)
            yield 100 * (a - b) / b, "100 × ({0} - {1}) / {1}", (a, b)
            yield 100 * (a - b) / a, "100 × ({0} - {1}) / {0}", (a, b)
            if a > 2 * b:  # a change from a negative amount
                yield 100 * (a + b) / b, "100 × ({0} + {1}) / {1}", (a, b)
    if figure.counts == PERCENT and percentages:
        return
    yield from _sums(amounts or percentages, wording)
    if _QUOTIENT.search(wording):
        for a, b in _pairs(amounts):
            yield a / b, "{0} / {1}", (a, b)
            yield b / a, "{1} / {0}", (a, b)
    if _PRODUCT.search(wording):
        yield from ((a * b, "{} × {}", (a, b)) for a, b in _pairs(amounts))
        yield from ((a * p / 100, "{} × {}%", (a, p)) for a in amounts for p in percentages)


def _sums(values: list[float], wording: str) -> Iterator[Step]:
    average, total = _AVERAGE.search(wording), _TOTAL.search(wording)
    for a, b in _pairs(values):
        yield a - b, "{} - {}", (a, b)
        yield a + b, "{} + {}", (a, b)
        if average:
            yield (a + b) / 2, "({} + {}) / 2", (a, b)
    for triple in combinations(values[:_MOST_IN_TRIPLES], 3) if average or total else ():
        yield sum(triple), "{} + {} + {}", triple
        if average:
            yield sum(triple) / 3, "({} + {} + {}) / 3", triple
    for length in range(4, 9) if total else ():  # a run down a column or along a list
        for start in range(len(values) - length + 1):
            run = tuple(values[start : start + length])
            yield sum(run), " + ".join(["{}"] * length), run


def _pairs(values: list[float]) -> Iterator[tuple[float, float]]:
    """Each two values, the larger first."""
    return ((a, b) if a > b else (b, a) for a, b in combinations(values, 2))
