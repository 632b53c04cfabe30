"""Whether a solution follows on: each step from the last, and the result from the steps."""

import re
from collections.abc import Iterator
from decimal import Decimal

from rapidfuzz.distance import OSA

from cove_core.checks.arithmetic import show
from cove_core.checks.arithmetic.evaluation import is_whole
from cove_core.checks.domains.word_problems.givens import plain
from cove_core.checks.domains.word_problems.trace import COMMON_KNOWLEDGE, Trace, operation_giving
from cove_core.checks.maths.solution import Final, Solution, announced_result, mentions
from cove_core.records import Finding

_MAX_COMPARED = 20
_REASONS_ON = re.compile(r"=|\b(?:solv|equation|round|convert|remainder|left over)", re.IGNORECASE)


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
    return final.fault("result_does_not_follow", message, certain=False)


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
    # It stopped short, at a step that the last one builds on.
    if trace.result and trace.result.step:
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
                yield step.doubt("miscopied_number", message)
                break


def _is_slip(meant: str, written: str) -> bool:
    if len(meant) != len(written) or OSA.distance(meant, written) != 1:
        return False
    # Short numbers share a digit by chance: 80 is no slip for 20.
    is_near = abs(float(meant) - float(written)) <= 10 or sorted(meant) == sorted(written)
    return len(meant) > 2 or (len(meant) == 2 and is_near)
