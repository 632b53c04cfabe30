"""What the memory tells one run."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from cove_core.checks.protocol import Check
from cove_core.decision.weights import Weights
from cove_core.memory.error_rate import Threshold
from cove_core.memory.expertise import Expertise
from cove_core.memory.forest import anomaly
from cove_core.memory.hints import Trial
from cove_core.memory.labels import AUDIT, notes_for_feedback
from cove_core.memory.metric_history import Forests
from cove_core.memory.signature import topics_of
from cove_core.records import Finding
from cove_core.report import Report
from cove_core.text.source import Source


@dataclass(slots=True)
class Lessons:
    """What the memory knows that bears on one run."""

    signature: dict[str, str] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    """Sentences to add to the prompt."""
    structure: dict[str, Any] | None = None
    """The learnt JSON Schema of answers to such a prompt."""
    examples: list[tuple[str, Any]] = field(default_factory=list)
    """Worked examples: a source and its confirmed data."""
    checks: Iterable[Check] = ()
    trial: Trial = field(default_factory=Trial)
    fields: Collection[str] = ()
    """The fields that a hint may name."""
    forests: Forests | None = None
    expertise: Expertise | None = None
    threshold: Threshold | None = None
    is_audited: bool = False

    @property
    def weights(self) -> Weights | None:
        return self.expertise.weights if self.expertise else None

    @property
    def floor(self) -> float | None:
        return self.threshold.floor if self.threshold else None

    def signed(self, report: Report, source: Source) -> Report:
        """The run's last report, with what feedback needs and what the threshold has to say."""
        fields = self.fields if "schema" in self.signature else ()
        signature = self.signature | notes_for_feedback(report, source, fields)
        findings = [*report.findings, *(self.threshold.warnings if self.threshold else ())]
        report = replace(report, signature=signature, findings=findings)
        if self.is_audited and report.ok:
            message = "It passed, and was drawn at random to measure the error among passes."
            report.findings.append(Finding(AUDIT, "", message, certain=False))
            report.verdict = "review"
        return report

    def anomaly(self, scores: dict[str, float]) -> float:
        if self.forests is None:
            return anomaly(scores, None)
        return anomaly(scores, self.forests.get(topics_of(self.signature).metrics, scores))
