"""Requests that code can work out by itself: a plain sum, or one equation to solve."""

import re
from decimal import Decimal

from cove_core.checks.arithmetic import evaluate, find_equations
from cove_core.checks.arithmetic.evaluation import is_whole
from cove_core.checks.maths.solution import Final, Solution
from cove_core.records import Finding

_PLAIN_REQUEST = re.compile(
    r"(?:\D{0,200}?\b(?:what is|what's|how much is|calculate|compute|evaluate):?)?\s{0,3}"
    r"(?P<sum>[-$(\d\\].{2,200}?)[ =]{0,3}(?:[?\n]|\. |\.?$)(?P<rest>\D{0,200})",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"\b(?:then|doubl|half|halv|twice|add|subtract|nearest|binary|hex|base|mod)")
_ALGEBRA = r"(?:[-+*/^()\d. ]|(?<![a-z]){0}(?![a-z])){{1,100}}"
_SOLVED = re.compile(
    r"(?<![\w+*/^-])(?<![-+*/] )([a-z]) ?= ?(-?\d{1,20}(?:[./]\d{1,20})?)"
    r"(?=[.,;*$}\\]*(?:\s+[a-z]{2}|\s*$))"
)


def recompute_request(problem: str, solution: Solution) -> tuple[bool, Finding | None]:
    """Whether the request is a sum or an equation that settles the matter, and the fault."""
    final = solution.final
    if solved := _solved_unknown(problem, solution):
        return solved
    request = _PLAIN_REQUEST.fullmatch(problem.strip())
    if request and final is None and solution.steps:  # the last step may be the result
        return evaluate(request["sum"]) == solution.steps[-1].equation.stated, None
    if final is None or request is None or _GOES_ON.search(request["rest"].lower()):
        return False, None
    equations = find_equations(f"{request['sum']} = {final.text}")
    if len(equations) != 1 or evaluate(request["sum"]) is None:
        return False, None
    (equation,) = equations
    if any(token.words and token.scale == 1 for token in equation.left):
        return False, None  # the words may change the sum: "3 + 4 doubled"
    as_percent = equation.computed * 100 == equation.stated
    if equation.holds or as_percent:
        return True, None
    # A number in a closing sentence need not be the result.
    is_plain = final.announced or final.text == solution.text.strip(" .\n")
    return True, final.fault("wrong_result", equation.correction, certain=is_plain)


def _solved_unknown(problem: str, solution: Solution) -> tuple[bool, Finding | None] | None:
    """Put the reply's last `x = 4` back into the one equation that the problem states."""
    solved = _SOLVED.findall(solution.text[-400:]) if problem.count("=") == 1 else []
    if not solved or "solve" not in problem.lower():
        return None
    unknown, written = solved[-1]
    side = _ALGEBRA.format(unknown)
    at = problem.index("=")
    stated = re.search(f"({side})=({side})", problem[max(0, at - 100) : at + 100])
    value = evaluate(written)
    if stated is None or value is None:
        return None
    left, right = (
        text.split(". ")[index].strip(" .") for text, index in ((stated[1], -1), (stated[2], 0))
    )
    left = left.removeprefix(f"{unknown} ") if re.match(rf"{unknown} [\d(]", left) else left
    # A rounded root is right if the two sides cross within its last digit.
    slack = Decimal(1).scaleb(int(value.as_tuple().exponent)) if not is_whole(value) else 0
    difference = f"({left}) - ({right})"
    low, high = (
        evaluate(difference.replace(unknown, f"({value + d:.30f})")) for d in (-slack, slack)
    )
    if low is None or high is None or unknown not in difference:
        return None
    if low * high <= Decimal("1e-30"):
        return True, None
    final = solution.final or Final("", value, written)
    message = f"{unknown} = {written} does not solve {left} = {right}."
    return True, final.fault("wrong_result", message, certain=True)
