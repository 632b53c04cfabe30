"""Whether a solution follows on: each step from the last, and the result from the steps."""

import re
from collections.abc import Iterator
from decimal import Decimal

from rapidfuzz.distance import OSA

from cove_core.checks.arithmetic import evaluate, find_equations, show
from cove_core.checks.arithmetic.evaluation import is_whole
from cove_core.checks.maths.problem import plain
from cove_core.checks.maths.solution import Final, Solution, announced_result, mentions
from cove_core.checks.maths.trace import COMMON_KNOWLEDGE, Trace, operation_giving
from cove_core.records import Finding

_MAX_COMPARED = 20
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
_REASONS_ON = re.compile(r"=|\b(?:solv|equation|round|convert|remainder|left over)", re.IGNORECASE)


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
    return True, _fault("wrong_result", final, equation.correction)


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
    return True, _fault(
        "wrong_result", final, f"{unknown} = {written} does not solve {left} = {right}."
    )


def does_not_follow(solution: Solution, trace: Trace) -> Finding | None:
    final = solution.final
    if final is None:
        return None
    concluded = announced_result(solution.working) if final.path else None
    if concluded is None and solution.steps and _ignores_last_step(final, solution, trace):
        concluded = solution.steps[-1].equation.stated
    if concluded is None or _restates(final.value, concluded):
        return None
    message = f"The steps arrive at {show(concluded)}, but the result is given as {final.text}."
    return _fault("result_does_not_follow", final, message)


def _ignores_last_step(final: Final, solution: Solution, trace: Trace) -> bool:
    """True only if nothing between the last step and the result could account for the change."""
    last, value = solution.steps[-1].equation, plain(final.value)
    said_since = set(map(plain, mentions(solution.closing)))
    stated = plain(last.stated)
    earlier = {given.forms[0] for given in trace.givens}
    if stated in said_since:  # "so after 9 break, 75 are left"
        said_since -= earlier | {node.value for node in trace.nodes}
    if said_since or _REASONS_ON.search(solution.closing) or last.right[-1].clock:
        return False
    if _restates(final.value, last.computed) or (not trace.givens and not final.announced):
        return False
    if value in earlier or stated in earlier:
        return False  # a choice among the givens, or a last step that only checks the result
    if (
        trace.result and trace.result.step
    ):  # it stopped short, at a step that the last one builds on
        is_check = stated in {node.value for node in trace.nodes[:-1]}
        builds_on = trace.result in trace.nodes[-1].origins
        is_grounded = None not in trace.nodes[-1].origins
        is_next = final.announced and len(solution.closing) < 40
        return builds_on and is_grounded and is_next and not is_check
    loose_ends = [node.value for node in trace.nodes if not node.uses]
    if trace.result or plain(sum(loose_ends)) == value or len(trace.unused()) > 1:
        return False
    return not any(operation_giving(value, stated, known) for known in COMMON_KNOWLEDGE - {1, 2})


def _restates(result: Decimal, value: Decimal) -> bool:
    """Whether a result is the same value rounded, as a percentage or in another scale."""
    result, value = abs(result), abs(value)
    if not is_whole(value) and abs(result - value) < 1:
        return is_whole(result) or abs(result - value) < Decimal("0.051")
    scales = (1, 100, 10**3, 10**6, 10**9)
    return any(
        plain(a * scale) == plain(b)
        for a, b in ((result, value), (value, result))
        for scale in scales
    )


def miscopied_numbers(trace: Trace) -> Iterator[Finding]:
    """An operand from nowhere that is one slip away from a number that then goes unused."""
    dropped = [given.forms[0] for given in trace.unused() if not given.in_words]
    dropped += [node.value for node in trace.nodes if not node.reaches_result]
    for step, operand in trace.strays[:_MAX_COMPARED]:
        written = show(operand.values[0])
        for meant in (f"{value:.15g}" for value in dropped[:_MAX_COMPARED]):
            if _is_slip(meant, written):
                message = f"{written} comes from nowhere; this step probably needs {meant}."
                yield Finding(
                    "miscopied_number", step.path, message, "error", step.position, step.snippet
                )
                break


def _is_slip(meant: str, written: str) -> bool:
    if len(meant) != len(written) or OSA.distance(meant, written) != 1:
        return False
    # Short numbers share a digit by chance: 80 is no slip for 20.
    is_near = abs(float(meant) - float(written)) <= 10 or sorted(meant) == sorted(written)
    return len(meant) > 2 or (len(meant) == 2 and is_near)


def _fault(code: str, final: Final, message: str) -> Finding:
    return Finding(code, final.path, message, "error", final.position, final.text)
