"""The task metrics of a structured answer. They inform `Policy.paper()`, not the confidence."""

from collections.abc import Iterator

from cove_core.checks.fields.form import form_of
from cove_core.checks.protocol import Answer, Score

_FORMAT_FAULTS = ("wrong_kind", "placeholder", "extra_text", "partial_value")
_ABOUT_LISTS = ("missing_row", "repeated_row", "sum_mismatch")


def score_fields(answer: Answer) -> Iterator[Score]:
    form = form_of(answer)
    outcomes = [x.outcome for x in form.leaves if x.outcome.status != "unchecked"] if form else []
    if not outcomes:
        return
    strong = [outcome.code for outcome in outcomes if outcome.is_strong_doubt]
    slight = sum(outcome.code is not None for outcome in outcomes) - len(strong)
    of_lists = sum(f.code in _ABOUT_LISTS and f.severity == "error" for f in answer.findings)
    accuracy = 1 - (len(strong) + of_lists) / (len(outcomes) + of_lists)
    yield Score("extraction_accuracy", accuracy)
    yield Score("format_compliance", 1 - sum(c in _FORMAT_FAULTS for c in strong) / len(outcomes))
    yield Score("confidence", accuracy * (1 - slight / len(outcomes) / 2))
