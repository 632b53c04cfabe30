"""Signs that a solution with sound arithmetic has misread its problem.

None proves a fault, so they only feed the confidence. Each is 0 when nothing is amiss, but
for the two that measure how hard the problem is.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import permutations

from cove_core.checks.arithmetic.evaluation import is_whole
from cove_core.checks.domains.word_problems.givens import Given, english_unit, plain
from cove_core.checks.domains.word_problems.trace import Node, Trace
from cove_core.checks.maths.solution import Solution, mentions
from cove_core.checks.protocol import Signal
from cove_core.text.folding import words
from cove_core.text.sentences import find_sentences

_ADDITIVE = frozenset({"plus", "minus"})
_ASKS_DIFFERENCE = re.compile(
    r"how (?:many|much) (?:more|less|fewer|\w+er)\b|difference|\bleft\b|remain|change|profit|save"
)
_COUNTED = re.compile(r"how many (?:more |fewer |total |square )?(\w+)")
_ASKS_TOTAL = re.compile(r"total|together|in all|combined")
_DOUBT = re.compile(r"\b(?:however|wait|mistake|not possible|cannot|can't|assum|doesn't make)")


def signals(problem: str, solution: Solution, trace: Trace) -> list[Signal]:
    problem, working = problem.lower(), solution.working.lower()
    needed = [given for given in trace.givens if given.is_needed]
    mentioned = set(map(plain, mentions(working)))
    result = solution.final.value if solution.final else None
    found = {
        "givens": math.log1p(min(len(needed), 12)),
        "problem_size": math.log(min(max(len(problem), 100), 600) / 100),
        "no_steps": not solution.steps,
        "odd_result": result is not None and _is_odd_result(result, problem),
        "result_from_nowhere": not (result is None or trace.result or plain(result) in mentioned),
        "unmentioned_given": any(
            mentioned.isdisjoint(given.forms)
            for given in needed
            if not given.in_words and given not in trace.used
        ),
        "doubts_itself": bool(_DOUBT.search(working)),
    }
    if solution.steps:
        found |= _about_givens(needed, trace) | _about_steps(problem, solution, trace)
    against = [Signal(f"math.{name}", -float(value)) for name, value in found.items() if value]
    return [Signal("math.worked", 3.0), *against]


def _about_givens(needed: list[Given], trace: Trace) -> dict[str, float]:
    unused, count = trace.unused(), max(1, len(needed))
    return {
        "unused_share": len(unused) / count,
        "unused_relation": any(given.role != "amount" for given in unused),
    }


def _about_steps(problem: str, solution: Solution, trace: Trace) -> dict[str, float]:
    nodes = trace.nodes
    values = [step.equation.computed for step in solution.steps]
    return {
        "dead_step": not all(node.reaches_result for node in nodes),
        "given_meets_itself": _given_meets_itself(trace),
        "uneven_division": _asks_for_count(problem) and any(map(_leaves_fraction, nodes)),
        "negative_step": " -" not in problem and any(value <= 0 for value in values),
        "unit_clash": _clashes(nodes, _money, {0, 1}) or any(map(_adds_unlike, nodes)),
        "rate_clash": _clashes(nodes, _time, {-1, 0, 1}),
        "conversion_missing": _conversion_missing(problem, solution, trace),
        "wrong_last_operation": _against_the_question(problem, trace.result or nodes[-1]),
    }


def _asks_for_count(problem: str) -> bool:
    """`How many jars?` needs a whole number, while `How many hours?` and `How much?` do not."""
    counted = _COUNTED.search(problem)
    return counted is not None and not english_unit(counted[1])


def _is_odd_result(result: Decimal, problem: str) -> bool:
    if not is_whole(result):
        return _asks_for_count(problem) and "average" not in problem
    return result <= 0 and "how " in problem


def _leaves_fraction(node: Node) -> bool:
    """A quotient that is passed on unrounded. The last one may rightly be rounded: 6.25 vans."""
    return bool(node.value % 1 and node.uses) and "divide" in node.operators


def _given_meets_itself(trace: Trace) -> bool:
    """Whether a product or quotient has one given on both sides: a rate applied twice."""
    givens = trace.givens[:60]
    drawn_on: dict[Given | Node | None, int] = {g: 1 << bit for bit, g in enumerate(givens)}
    for node in trace.nodes:
        drawn_on[node] = 0
        multiplies = node.operators in ({"times"}, {"divide"})
        for origin in node.origins:
            if multiplies and drawn_on[node] & drawn_on.get(origin, 0):
                return True
            drawn_on[node] |= drawn_on.get(origin, 0)
    return False


def _money(given: Given) -> int:
    unit = english_unit(given.unit)
    return bool(unit and unit.dimension == "money")


def _time(given: Given) -> int:
    above, below = (english_unit(name) for name in (given.unit, given.per))
    is_time = [bool(unit and unit.dimension == "duration") for unit in (above, below)]
    return is_time[0] - is_time[1]


def _clashes(nodes: list[Node], power_of: Callable[[Given], int], sensible: set[int]) -> bool:
    """Follow one dimension through the steps: dollars plus hours clash, as do square dollars."""
    powers: dict[Node | None, int] = {}
    for node in nodes:
        if not all(isinstance(origin, Given) or origin in powers for origin in node.origins):
            continue
        operands = [power_of(o) if isinstance(o, Given) else powers[o] for o in node.origins]
        if node.operators <= _ADDITIVE:
            if len(set(operands)) > 1:
                return True
            powers[node] = operands[0]
        elif node.operators == {"times"}:
            powers[node] = sum(operands)
        elif node.operators == {"divide"} and len(operands) == 2 and node.step:
            powers[node] = operands[0] - operands[1]
        if powers.get(node, 0) not in sensible:
            return True
    return False


def _adds_unlike(node: Node) -> bool:
    """Feet plus inches, or a plain amount plus "twice" or "20%"."""
    if not node.operators <= _ADDITIVE:
        return False
    givens = [origin for origin in node.origins if isinstance(origin, Given)]
    ratios = [given for given in givens if given.role in ("factor", "share")]
    units = {english_unit(given.unit) for given in givens if given.unit}
    return len(units) > 1 or 0 < len(ratios) < sum(origin is not None for origin in node.origins)


def _conversion_missing(problem: str, solution: Solution, trace: Trace) -> bool:
    """Whether the problem speaks of both days and weeks, say, and no step holds a 7."""
    rates = [(english_unit(given.unit), english_unit(given.per)) for given in trace.givens]
    if any(unit and per and unit.dimension == per.dimension for unit, per in rates):
        return False  # a rate such as "5 days a week" converts
    named = (english_unit(word) for word in words(problem) if len(word) > 2 and word != "second")
    units = set(filter(None, named))
    factors = {
        plain(large.factor / small.factor)
        for large, small in permutations(units, 2)
        if large.dimension == small.dimension != "money"
        and large.factor > small.factor
        and not large.factor % small.factor
    }
    operands = (plain(value) for step in solution.steps for value in step.equation.operands)
    return bool(factors) and factors.isdisjoint(operands)


def _against_the_question(problem: str, last: Node) -> bool:
    start, _ = [(0, 0), *find_sentences(problem)][-1]
    question = problem[start:].rpartition(", ")[2]
    if _ASKS_DIFFERENCE.search(question):
        return "minus" not in last.operators
    return bool(_ASKS_TOTAL.search(question)) and last.operators.isdisjoint({"plus", "times"})
