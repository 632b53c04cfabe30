"""The one decider: it sets every confidence in a report, and says whether the answer stands."""

from statistics import fmean

from cove_core.decision.calibration import confidences
from cove_core.decision.weights import Weights
from cove_core.records import Evidence, Finding
from cove_core.report import Report

USUAL_FLOOR = 0.5
ANOMALY = "cmad.anomaly"

_LOWEST_MEAN_SCORE = 0.6
_VETO_UNDER_THE_PAPER = (
    "rule_broken",
    "check_error",
    "no_source",
    "unread_source",
    "parts_disagree",
    "tests_not_run",
    "inconsistent",
    "unknown_finish",
)


def decide_on_evidence(report: Report, weights: Weights, min_confidence: float | None) -> bool:
    """A certain fault vetoes. Doubts count only through the confidence."""
    _set_confidences(report, weights)
    floor = USUAL_FLOOR if min_confidence is None else min_confidence
    _grade_doubts(report, weights, min(floor, USUAL_FLOOR))
    if report.faults:
        return False
    # A lack of evidence sends nothing to review, unless the user has asked for a confidence.
    if report.confidence >= floor or (min_confidence is None and not _has_signal_against(report)):
        return True
    report.findings.append(_low_confidence(report, floor))
    return False


def decide_as_published(
    report: Report, weights: Weights, min_confidence: float | None, primary: tuple[str, ...]
) -> bool:
    """The COVE paper's rule: the mean primary score, and the metrics' agreement."""
    _set_confidences(report, weights)
    report.confidence = 1 + report.features.get(ANOMALY, 0.0)
    floor = USUAL_FLOOR if min_confidence is None else min_confidence
    scores = [report.scores[name] for name in primary if name in report.scores]
    if scores and fmean(scores) < _LOWEST_MEAN_SCORE:
        message = f"The mean primary score is {fmean(scores):.2f}, below {_LOWEST_MEAN_SCORE}."
        report.findings.append(Finding("low_score", "", message, certain=False))
        return False
    if report.confidence < floor:
        report.findings.append(_low_confidence(report, floor))
        return False
    return not any(fault.code in _VETO_UNDER_THE_PAPER for fault in report.faults)


def _set_confidences(report: Report, weights: Weights) -> None:
    report.confidence, each = confidences(report, weights)
    for claim, confidence in zip(report.evidence, each, strict=True):
        claim.confidence = confidence


def _grade_doubts(report: Report, weights: Weights, floor: float) -> None:
    """A doubt is an error if what it is about is probably wrong, and otherwise a warning."""
    doubts = [finding for finding in report.findings if not finding.certain]
    if not doubts:
        return
    claims: dict[tuple[str, int | None], Evidence] = {}
    for claim in report.evidence:
        claims.setdefault((claim.path, claim.position), claim)
    overall = max(report.confidence, weights.confidence_from(report.task, report.features))
    strong = {(doubt.path, doubt.position) for doubt in doubts if doubt.severity != "warning"}
    for doubt in doubts:
        if doubt.severity == "warning" and (doubt.path, doubt.position) in strong:
            continue  # the strong doubt is what explains the low confidence
        about = claims.get((doubt.path, doubt.position)) or claims.get((doubt.path, None))
        is_likely = ((about.confidence or 0.0) if about else overall) < floor
        doubt.severity = "error" if is_likely else "warning"
        if about and is_likely:
            about.status = "unsupported"


def _has_signal_against(report: Report) -> bool:
    everything = (report.features, *(claim.signals for claim in report.evidence))
    return any(value < 0 for signals in everything for value in signals.values())


def _low_confidence(report: Report, floor: float) -> Finding:
    message = f"The confidence is {report.confidence:.2f}, below {floor:.2f}."
    return Finding("low_confidence", "", message, certain=False)
