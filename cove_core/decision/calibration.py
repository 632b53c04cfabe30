"""`Calibration`: the decider's weights, as a user fits, saves and loads them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pydantic import FiniteFloat, TypeAdapter

from cove_core.decision.fitting import fit_weights
from cove_core.decision.threshold import lowest_safe_threshold
from cove_core.decision.weights import Weights
from cove_core.errors import UsageError
from cove_core.records import Finding
from cove_core.report import Report

FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("weights.json")

_FEWEST_OF_EACH = 5
_LEFT_BY_A_FAULT = 0.1
"""A certain fault leaves this share of the confidence, which keeps such answers in order."""
_REFIT = (
    "Check the labelled replies again with verify(report.raw, ...), and pass the new reports "
    "to Calibration.fit(reports, labels)."
)


@dataclass(frozen=True, repr=False)
class Calibration:
    """Turns signals into confidences. Get one from `fit` or `from_json`, for `Policy`."""

    _saved: str

    @classmethod
    def fit(cls, reports: Iterable[Report], labels: Iterable[bool]) -> "Calibration":
        """Fit to your own reports. A label is True where the answer was right.

        It starts from the shipped weights, and a signal that your reports lack keeps its own.
        """
        examples = _decided_by_signals(reports, labels)
        right = sum(label for _, label in examples)
        if min(right, len(examples) - right) < _FEWEST_OF_EACH:
            raise UsageError(
                f"Fitting needs at least {_FEWEST_OF_EACH} right and {_FEWEST_OF_EACH} wrong "
                "reports, not counting those that fail or have a certain fault."
            )
        start = weights_of(None)
        return calibration_of(
            fit_weights([r for r, _ in examples], [label for _, label in examples], start)
        )

    def confidence(self, report: Report) -> float:
        """The estimated chance that the report's answer is right."""
        _require_signals(report)
        return confidences(report, weights_of(self))[0]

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
        examples = _decided_by_signals(reports, labels)
        outcomes = [(self.confidence(report), label) for report, label in examples]
        return lowest_safe_threshold(outcomes, error_rate, certainty)

    def to_json(self) -> str:
        return self._saved

    @classmethod
    def from_json(cls, text: str | bytes) -> "Calibration":
        try:
            saved = json.loads(text)
            if saved["format"] <= FORMAT_VERSION:
                _require_whole(saved)
                return cls(json.dumps(saved))
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"This is not a saved COVE calibration: {error!r}") from error
        raise UsageError(f"This calibration has format {saved['format']}. Upgrade COVE to open it.")

    def __repr__(self) -> str:
        return f"<Calibration, format {json.loads(self._saved)['format']}>"


def calibration_of(weights: Weights) -> Calibration:
    return Calibration(json.dumps({"format": FORMAT_VERSION, **vars(weights)}, sort_keys=True))


def weights_of(calibration: Calibration | None) -> Weights:
    """The shipped weights, for None."""
    return _shipped() if calibration is None else _parsed(calibration.to_json())


def confidences(report: Report, weights: Weights) -> tuple[float, list[float]]:
    """The answer's confidence, and that of each claim in its evidence."""
    claims = report.evidence
    whole, each = weights.confidences(report.task, [c.signals for c in claims], report.features)
    faults = certain_faults(report)
    if not faults:
        return whole, each
    faulty = {(fault.path, at) for fault in faults for at in (fault.position, None)}
    each = [
        own * _LEFT_BY_A_FAULT if (claim.path, claim.position) in faulty else own
        for claim, own in zip(claims, each, strict=True)
    ]
    is_fatal = any(fault.severity == "fatal" for fault in faults)
    return 0.0 if is_fatal else whole * _LEFT_BY_A_FAULT, each


def certain_faults(report: Report) -> list[Finding]:
    return [fault for fault in report.faults if fault.certain]


@cache
def _shipped() -> Weights:
    return _parsed(SHIPPED.read_text("ascii"))


@lru_cache(maxsize=16)
def _parsed(text: str) -> Weights:
    saved = json.loads(text)
    if saved["format"] < FORMAT_VERSION:
        raise UsageError(f"This calibration weighs signals that COVE no longer gives. {_REFIT}")
    return Weights(saved["priors"], saved["signals"])


def _require_whole(saved: dict[str, Any]) -> None:
    if saved["format"] == 1:
        TypeAdapter(list[dict[str, Any]]).validate_python([saved["families"], saved["claims"]])
    else:
        numbers = TypeAdapter(list[dict[str, FiniteFloat]])
        numbers.validate_python([saved["priors"], saved["signals"]], strict=True)


def _decided_by_signals(
    reports: Iterable[Report], labels: Iterable[bool]
) -> list[tuple[Report, bool]]:
    """The reports that nothing vetoes, each with its label."""
    reports, labels = list(reports), list(labels)
    if len(reports) != len(labels):
        raise UsageError(f"There are {len(reports)} reports but {len(labels)} labels.")
    for report, label in zip(reports, labels, strict=True):
        if not isinstance(report, Report):
            raise UsageError(f"reports must hold Report objects, not {type(report).__name__}.")
        if label not in (True, False):
            raise UsageError(f"A label is True (right) or False (wrong), not {label!r}.")
        _require_signals(report)
    pairs = zip(reports, map(bool, labels), strict=True)
    return [(r, label) for r, label in pairs if r.verdict != "fail" and not certain_faults(r)]


def _require_signals(report: Report) -> None:
    if report.verdict != "fail" and any(claim.confidence is None for claim in report.evidence):
        raise UsageError(f"This report was saved in format 1, which holds no signals. {_REFIT}")
