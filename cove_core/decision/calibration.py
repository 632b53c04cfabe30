"""Fitted coefficients that turn a report's features into a confidence."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cove_core.decision.logistic import Logistic, Term, fit_logistic
from cove_core.decision.threshold import lowest_safe_threshold
from cove_core.errors import UsageError
from cove_core.report import Report

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("coefficients.json")

# For a report that no fitted family covers: about the share of right answers in the recorded sets.
PRIOR = 0.7

_USUAL_FLOOR = 0.5
# Rules catch a brief answer's faults. In a long one many show only as a lower confidence.
_LONG_PROSE_FLOOR, _BRIEF_PROSE_FLOOR = 0.65, 0.4
_OTHER = "other"
_ANOMALY = "cmad.anomaly"
_FEWEST_OF_EACH = 5
_KNEE, _MOST_WITH_FAULT = 0.3, 0.4
# Set by hand, since the recorded sets hold too few short answers to fit it.
_OFF_TOPIC_ODDS = 5
# More of these must never raise the confidence, whatever a sample suggests.
_BAD_SIGNS = ("has_fault", _ANOMALY, "document.", "prose.worst_claim", "prose.all_claims")


@dataclass(frozen=True, repr=False)
class Calibration:
    """Turns a report into a confidence. Get one from `fit` or `from_json`, for `Policy`."""

    _families: dict[str, Logistic]
    _claims: Logistic

    @classmethod
    def fit(cls, reports: Iterable[Report], labels: Iterable[bool]) -> "Calibration":
        """Fit to your own reports. A label is True where the answer was right.

        Each kind of answer needs 5 right and 5 wrong reports, or keeps the shipped coefficients.
        """
        fitted = fit_families(_labelled(reports, labels))
        if not fitted:
            raise UsageError(
                f"Fitting needs at least {_FEWEST_OF_EACH} right and {_FEWEST_OF_EACH} wrong "
                "reports of one kind, not counting those with the verdict fail."
            )
        shipped = default_calibration()
        return cls(shipped._families | fitted, shipped._claims)

    def confidence(self, report: Report) -> float:
        """The estimated chance that the report's answer is right."""
        if report.verdict == "fail" and any(f.severity == "fatal" for f in report.findings):
            return 0.0
        estimates = [
            self._families[family].probability(inputs)
            for family, inputs in _inputs(report).items()
            if family in self._families
        ]
        estimate = min(estimates) if estimates else PRIOR
        if not report.findings:
            return estimate
        if any(finding.code == "off_topic" for finding in report.findings):
            estimate /= estimate + _OFF_TOPIC_ODDS * (1 - estimate)
        if estimate > _KNEE and _has_fault(report):
            # A fit cannot know every finding, such as a user's rule. Squeezing keeps the order.
            return _KNEE + (estimate - _KNEE) * (_MOST_WITH_FAULT - _KNEE) / (1 - _KNEE)
        return estimate

    def threshold(
        self,
        reports: Iterable[Report],
        labels: Iterable[bool],
        *,
        error_rate: float,
        certainty: float = 0.95,
    ) -> float:
        """The lowest `Policy.min_confidence` shown to hold the errors among passes to a rate.

        The bound holds with the chance `certainty`, for answers like these. The reports must be
        independent, and not the ones that were fitted on. Raises `UsageError` if none can be shown.
        """
        outcomes = [
            (self.confidence(report), label)
            for report, label in _labelled(reports, labels)
            if not _has_fault(report)
        ]
        return lowest_safe_threshold(outcomes, error_rate, certainty)

    def to_json(self) -> str:
        families = {name: vars(model) for name, model in sorted(self._families.items())}
        saved = {"format": FORMAT_VERSION, "families": families, "claims": vars(self._claims)}
        return json.dumps(saved)

    @classmethod
    def from_json(cls, text: str | bytes) -> "Calibration":
        try:
            saved = json.loads(text)
            if saved["format"] <= FORMAT_VERSION:
                families = {name: _load(model) for name, model in saved["families"].items()}
                return cls(families, _load(saved["claims"]))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"This is not a saved COVE calibration: {error!r}") from error
        raise UsageError(f"This calibration has format {saved['format']}. Upgrade COVE to open it.")

    def __repr__(self) -> str:
        return f"<Calibration for {', '.join(sorted(self._families))}>"

    def __hash__(self) -> int:
        return hash(self.to_json())


@cache
def default_calibration() -> Calibration:
    return Calibration.from_json(SHIPPED.read_bytes())


def usual_floor(report: Report) -> float:
    """The confidence below which this report goes to review, unless the policy sets one."""
    if "prose.brief" not in report.features:
        return _USUAL_FLOOR
    return _BRIEF_PROSE_FLOOR if report.features["prose.brief"] else _LONG_PROSE_FLOOR


def claim_risk(calibration: Calibration | None, signals: Mapping[str, float]) -> float:
    """The chance that one claim in prose is unsupported."""
    return (calibration or default_calibration())._claims.probability(signals)


def fit_families(examples: Iterable[tuple[Report, bool]]) -> dict[str, Logistic]:
    rows: dict[str, list[tuple[dict[str, float], bool]]] = {}
    for report, label in examples:
        for family, inputs in _inputs(report).items():
            rows.setdefault(family, []).append((inputs, label))
    fitted = {}
    for family, pairs in rows.items():
        labels = [label for _, label in pairs]
        if min(labels.count(True), labels.count(False)) >= _FEWEST_OF_EACH:
            fitted[family] = _fit_family([inputs for inputs, _ in pairs], labels)
    return fitted


def _fit_family(rows: list[dict[str, float]], labels: list[bool]) -> Logistic:
    """Inputs overlap, so a bad sign can get a positive weight. Then the fit goes without it."""
    model = fit_logistic(rows, labels)
    for name, term in model.terms.items():
        if name.startswith(_BAD_SIGNS) and term.weight > 0:
            rest = [{key: value for key, value in row.items() if key != name} for row in rows]
            return _fit_family(rest, labels)
    return model


def _labelled(reports: Iterable[Report], labels: Iterable[bool]) -> list[tuple[Report, bool]]:
    """The reports that have a value, each with its label."""
    reports, labels = list(reports), list(labels)
    if len(reports) != len(labels):
        raise UsageError(f"There are {len(reports)} reports but {len(labels)} labels.")
    for report, label in zip(reports, labels, strict=True):
        if not isinstance(report, Report):
            raise UsageError(f"reports must hold Report objects, not {type(report).__name__}.")
        if label not in (True, False):
            raise UsageError(f"A label is True (right) or False (wrong), not {label!r}.")
    return [
        (r, bool(label)) for r, label in zip(reports, labels, strict=True) if r.verdict != "fail"
    ]


def _inputs(report: Report) -> dict[str, dict[str, float]]:
    shared = {"has_fault": float(_has_fault(report))}
    if _ANOMALY in report.features:
        shared[_ANOMALY] = report.features[_ANOMALY]
    inputs: dict[str, dict[str, float]] = {}
    for name, value in report.features.items():
        if name != _ANOMALY:
            inputs.setdefault(name.partition(".")[0], shared.copy())[name] = value
    # With no features the scores are all there is to go by, such as those of the user's own checks.
    return inputs or {_OTHER: shared | report.scores}


def _has_fault(report: Report) -> bool:
    return any(finding.code not in ("low_confidence", "low_score") for finding in report.faults)


def _load(saved: dict[str, object]) -> Logistic:
    intercept, terms = saved["intercept"], saved["terms"]
    if not isinstance(intercept, int | float) or not isinstance(terms, dict):
        raise TypeError("a model needs an intercept and terms")
    return Logistic(intercept, {name: Term(*map(float, term)) for name, term in terms.items()})
