"""The checking stage: ordinary code that compares an answer with its source and its rules."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cove_core.checks.claims import check_prose
from cove_core.checks.code import check_code
from cove_core.checks.fields import check_document
from cove_core.checks.images import check_images
from cove_core.checks.maths import check_maths
from cove_core.checks.protocol import Answer, Check, Features, Result, Rule, Score
from cove_core.records import Evidence, Finding

TASK_CHECKS: tuple[Check, ...] = (
    check_document,
    check_prose,
    check_maths,
    check_code,
    check_images,
)


@dataclass(slots=True)
class Results:
    findings: list[Finding] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)

    def add(self, result: Result) -> None:
        if isinstance(result, Evidence):
            self.evidence.append(result)
        elif isinstance(result, Score):
            self.scores[result.name] = float(result.value)
        elif isinstance(result, Features):
            self.features.update(result)
        elif isinstance(result, Finding):
            self.findings.append(result)
        else:
            raise TypeError(f"a check yields Finding, Evidence or Score, not {result!r}")


def run_checks(answer: Answer, learnt: Iterable[Check] = ()) -> Results:
    case, results = answer.case, Results()
    built_in = TASK_CHECKS if case.policy.task_metrics else ()
    for check in (*built_in, *learnt, *case.checks, *map(_as_check, case.rules)):
        try:
            for result in check(answer) or ():
                results.add(result)
        except Exception as error:  # a check that could not run must never count as passed
            message = f"The check {_name(check)} raised {type(error).__name__}: {error}"
            results.add(Finding("check_error", "", message))
    return results


def _as_check(rule: Rule) -> Check:
    def check(answer: Answer) -> Iterator[Finding]:
        outcome = rule(answer.value)
        if inspect.iscoroutine(outcome):
            outcome.close()
            raise TypeError("a rule must be a plain function, not an async one")
        if isinstance(outcome, Finding):
            yield outcome
        elif isinstance(outcome, str):
            if outcome:
                yield Finding("rule_broken", "", outcome)
        elif outcome is not None and not outcome:
            yield Finding("rule_broken", "", _explain(rule, answer.data))

    check.__name__ = _name(rule)
    return check


def _explain(rule: Rule, data: Any) -> str:
    """A rule that only says False is described by its docstring and the fields that it reads."""
    code = getattr(rule, "__code__", None)
    summary = (rule.__doc__ or "").strip().partition("\n")[0] if code else ""
    names = (*code.co_names, *code.co_consts) if code else ()
    fields = [key for key in data if key in names] if isinstance(data, dict) else []
    message = summary or f"The rule {_name(rule)} does not hold."
    return f"{message} It concerns {', '.join(fields)}." if fields else message


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)
