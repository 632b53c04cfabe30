"""The metrics of a structured answer, and the inputs of its confidence."""

from cove_core.checks.fields.outcome import Leaf
from cove_core.checks.protocol import Result, Score
from cove_core.records import Finding

_NO_FLAGS = {"document.absent": 0.0, "document.misplaced": 0.0, "document.doubted": 0.0}
_FORMAT_FAULTS = ("wrong_kind", "placeholder", "extra_text", "partial_value")


def measure(leaves: list[Leaf], findings: list[Finding]) -> list[Result]:
    """`findings` are those about lists and sums. Nothing is measured if nothing was checked."""
    checked = [leaf for leaf in leaves if leaf.outcome.status != "unchecked"]
    if not checked:
        return []
    # Rows are many, so they count only by their share, unless the answer is all rows.
    is_all_rows = all(leaf.field.in_list for leaf in checked)
    features = dict(_NO_FLAGS)
    errors = doubts = malformed = 0
    for leaf in checked:
        outcome, in_list = leaf.outcome, leaf.field.in_list
        if outcome.code and outcome.is_error:
            errors += 1
            malformed += outcome.code in _FORMAT_FAULTS
            if is_all_rows or not in_list:
                features["document.misplaced" if outcome.place else "document.absent"] = 1.0
        elif outcome.code:
            doubts += 1
            if not in_list:
                features["document.doubted"] = 1.0
    list_errors = [finding.severity for finding in findings].count("error")
    accuracy = 1 - (errors + list_errors) / (len(checked) + list_errors)
    features["document.error_share"] = 1 - accuracy
    return [
        Score("extraction_accuracy", accuracy),
        Score("format_compliance", 1 - malformed / len(checked)),
        Score("confidence", accuracy * (1 - doubts / len(checked) / 2)),
    ]
