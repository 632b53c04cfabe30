"""Maths: recompute each stated step, and the request itself if it is a plain sum or equation."""

from collections.abc import Iterator
from itertools import islice

from cove_core.checks.maths.plain_requests import recompute_request
from cove_core.checks.maths.solution import Step, problem_of, read_solution, read_steps
from cove_core.checks.protocol import Answer, Result, Score, Signal
from cove_core.records import Evidence, Finding

RECOMPUTED = "math.recomputed"
MOST_FINDINGS = 20
"""Of one kind. A repair request can act on no more, and the evidence still lists every step."""


def check_maths(answer: Answer) -> Iterator[Result]:
    if answer.task == "math":
        yield from _check_solution(answer)
    elif answer.task in ("qa", "summary") and isinstance(answer.data, str):
        yield from _wrong_steps(read_steps(answer.data), answer)


def _check_solution(answer: Answer) -> Iterator[Result]:
    problem = problem_of(answer.case)
    solution = read_solution(answer.data, problem)
    steps = solution.steps
    wrong_steps = list(_wrong_steps(steps, answer))
    yield from wrong_steps
    yield from map(_step_evidence, steps)
    if steps:
        yield Score("step_validity", sum(step.equation.holds for step in steps) / len(steps))

    was_recomputed, fault = recompute_request(problem, solution)
    if was_recomputed:
        yield Signal(RECOMPUTED, -1.0 if fault else 4.0)
        yield Score("numerical_correctness", not (fault or wrong_steps))
    if fault:
        yield fault
    if solution.final:
        yield solution.final.evidence(is_derived=was_recomputed, fault=fault)


def _wrong_steps(steps: list[Step], answer: Answer) -> Iterator[Finding]:
    for step in islice((step for step in steps if not step.equation.holds), MOST_FINDINGS):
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
