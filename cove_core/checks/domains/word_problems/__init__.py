"""Word problems: whether the result follows from the steps, and the steps from the givens."""

from collections.abc import Iterator

from cove_core.checks.arithmetic import show
from cove_core.checks.domains.word_problems.givens import find_givens
from cove_core.checks.domains.word_problems.misreading import signals
from cove_core.checks.domains.word_problems.sequence import does_not_follow, miscopied_numbers
from cove_core.checks.domains.word_problems.trace import Trace
from cove_core.checks.maths import MOST_FINDINGS, RECOMPUTED
from cove_core.checks.maths.solution import Solution, problem_of, read_solution
from cove_core.checks.protocol import Answer, Result, Score
from cove_core.records import Finding
from cove_core.text.language import guess_language


def check_word_problem(answer: Answer) -> Iterator[Result]:
    if answer.task != "math":
        return
    problem = problem_of(answer.case)
    solution = read_solution(answer.data, problem)
    trace = Trace(find_givens(problem, guess_language(problem)), solution)
    if solution.steps:
        yield Score("clarity", _clarity(solution, trace))
    if RECOMPUTED in answer.overall:
        return
    fault = does_not_follow(solution, trace)
    is_traced = bool(solution.steps and trace.result)
    if fault:
        yield fault
    if fault or is_traced:
        holds = all(step.equation.holds for step in solution.steps)
        yield Score("numerical_correctness", holds and not fault)
        if solution.final:
            yield solution.final.evidence(is_derived=is_traced, fault=fault)
    if solution.steps and problem:
        slips = list(miscopied_numbers(trace))
        yield from slips if slips or fault else _slight_doubts(trace)
    if problem and solution.shows_working:
        yield from signals(problem, solution, trace)


def _slight_doubts(trace: Trace) -> Iterator[Finding]:
    for given in trace.unused()[:MOST_FINDINGS]:
        message = f'The problem gives "{given.text}", but no step that leads to the result uses it.'
        yield Finding("unused_given", "", message, "warning", certain=False)
    for step, operand in trace.strays[:MOST_FINDINGS]:
        message = f"{show(operand.values[0])} is neither given nor the result of an earlier step."
        yield step.doubt("unexplained_number", message, "warning")


def _clarity(solution: Solution, trace: Trace) -> float:
    """Half for a plain result, half for the share of steps that are written out and matter."""
    clear = sum(bool(node.step and node.reaches_result) for node in trace.nodes)
    return (solution.final is not None) / 2 + clear / len(trace.nodes) / 2
