"""The threshold that holds `Policy.error_rate`, kept from the labels so far."""

from collections.abc import Sequence
from typing import NamedTuple

from cove_core.decision.threshold import CANDIDATES
from cove_core.decision.verdict import USUAL_FLOOR
from cove_core.memory.labels import Label
from cove_core.records import Finding

AUDIT_SHARE = 0.1

_CERTAINTY = 0.9
_RECENT_PASSES = 50
_FLOORS = [floor for floor in CANDIDATES if floor >= USUAL_FLOOR]


class Threshold(NamedTuple):
    floor: float
    warnings: list[Finding]


def threshold_for(aim: float, labels: Sequence[Label]) -> Threshold:
    """Each label has the confidence from before it was given, so no fit has seen it."""
    from scipy.special import bdtrc

    decided = [label for label in labels if not label.is_vetoed]
    above = {floor: [it for it in decided if it.confidence >= floor] for floor in _FLOORS}
    shown = [floor for floor, own in above.items() if _upper_bound(own) <= aim]
    likely = [floor for floor, own in above.items() if error_among(own) <= aim]
    warnings = []
    if not shown:
        message = f"{len(decided)} labels are too few to show an error rate of {aim:g} or less."
        warnings.append(Finding("too_few_labels", "", message, "warning"))
    floor = min(shown or likely or [1.0])
    recent = [it for it in decided if it.passed and it.confidence >= floor][-_RECENT_PASSES:]
    if (wrong := sum(not it.is_right for it in recent)) and bdtrc(
        wrong - 1, len(recent), aim
    ) < 0.01:
        message = f"{wrong} of the last {len(recent)} labelled passes were wrong."
        warnings.append(Finding("error_drift", "", message, "warning"))
    return Threshold(floor, warnings)


def error_among(labels: Sequence[Label]) -> float:
    return sum(_weight(it) for it in labels if not it.is_right) / (sum(map(_weight, labels)) or 1)


def _weight(label: Label) -> float:
    """An audit stands for the passes that nobody saw."""
    return 1 / AUDIT_SHARE if label.is_audit else 1.0


def _upper_bound(labels: Sequence[Label]) -> float:
    """Clopper and Pearson's, for as many equal labels as would tell as much."""
    from scipy.special import betaincinv

    weights = list(map(_weight, labels))
    size = sum(weights) ** 2 / (sum(weight**2 for weight in weights) or 1)
    wrong = size * error_among(labels)
    return float(betaincinv(wrong + 1, size - wrong, _CERTAINTY)) if wrong < size else 1.0
