"""Maths: recompute each stated step, then see that the result follows and the givens are used."""

from collections.abc import Iterator
from itertools import islice

from cove_core.checks.arithmetic import show
from cove_core.checks.maths.problem import find_givens
from cove_core.checks.maths.result import does_not_follow, miscopied_numbers, recompute_request
from cove_core.checks.maths.signals import signals
from cove_core.checks.maths.solution import Solution, Step, read_solution, read_steps
from cove_core.checks.maths.trace import Trace
from cove_core.checks.protocol import Answer, Result, Score
from cove_core.records import Evidence, Finding, Status

_MAX_FINDINGS = 20
"""Of one kind. A repair request can act on no more, and the evidence still lists every step."""
_MAX_PROBLEM_CHARS = 20_000


def check_maths(answer: Answer) -> Iterator[Result]:
    if answer.task == "math":
        yield from _check_solution(answer)
    elif answer.task in ("qa", "summary") and isinstance(answer.data, str):
        yield from _wrong_steps(read_steps(answer.data), answer)


def _check_solution(answer: Answer) -> Iterator[Result]:
    problem = _problem(answer)
    solution = read_solution(answer.data, problem)
    steps = solution.steps
    trace = Trace(find_givens(problem), solution)
    wrong_steps = list(_wrong_steps(steps, answer))
    yield from wrong_steps
    yield from map(_step_evidence, steps)

    was_recomputed, fault = recompute_request(problem, solution)
    if not was_recomputed:
        fault = does_not_follow(solution, trace)
    if fault:
        yield fault
    is_traced = was_recomputed or bool(steps and trace.result)
    if final := solution.final:
        status: Status = "unsupported" if fault else "derived" if is_traced else "unchecked"
        note = fault.message if fault else "" if is_traced else "No stated step gives this result."
        yield Evidence(final.path, final.text, status, note=note, position=final.position)

    if fault or is_traced:
        yield Score("numerical_correctness", not (fault or wrong_steps))
    if steps:
        yield Score("step_validity", sum(step.equation.holds for step in steps) / len(steps))
        yield Score("clarity", _clarity(solution, trace))
    if steps and problem and not was_recomputed:
        yield from miscopied_numbers(trace)
        yield from _warnings(trace)
    if problem and solution.shows_working and not was_recomputed:
        yield from signals(problem, solution, trace, miscalculated=bool(fault or wrong_steps))


def _problem(answer: Answer) -> str:
    """The text that holds the givens, or nothing if it is a document and not a word problem."""
    case = answer.case
    has_context = case.source and not (case.source_is_prompt and case.question)
    parts = [answer.source, case.question] if has_context else [case.question]
    return "\n".join(parts) if sum(map(len, parts)) <= _MAX_PROBLEM_CHARS else ""


def _wrong_steps(steps: list[Step], answer: Answer) -> Iterator[Finding]:
    for step in islice((step for step in steps if not step.equation.holds), _MAX_FINDINGS):
        # In prose, a sum that is copied from the source or the question is not the model's.
        is_quoted = answer.task != "math" and (
            step.snippet in answer.source or step.snippet in answer.question
        )
        if not is_quoted:
            message = step.equation.correction
            yield Finding("wrong_step", step.path, message, "error", step.position, step.snippet)


def _step_evidence(step: Step) -> Evidence:
    if step.equation.holds:
        return Evidence(step.path, step.snippet, "derived", position=step.position)
    note = step.equation.correction
    return Evidence(step.path, step.snippet, "unsupported", note=note, position=step.position)


def _warnings(trace: Trace) -> Iterator[Finding]:
    for given in trace.unused()[:_MAX_FINDINGS]:
        message = f'The problem gives "{given.text}", but no step that leads to the result uses it.'
        yield Finding("unused_given", "", message, "warning")
    for step, operand in trace.strays[:_MAX_FINDINGS]:
        message = f"{show(operand.values[0])} is neither given nor the result of an earlier step."
        yield Finding(
            "unexplained_number", step.path, message, "warning", step.position, step.snippet
        )


def _clarity(solution: Solution, trace: Trace) -> float:
    """Half for a plain result, half for the share of steps that are written out and matter."""
    clear = sum(bool(node.step and node.reaches_result) for node in trace.nodes)
    return (solution.final is not None) / 2 + clear / len(trace.nodes) / 2
