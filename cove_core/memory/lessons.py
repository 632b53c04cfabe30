"""What the memory tells one run."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from cove_core.checks.protocol import Check
from cove_core.memory.forest import anomaly
from cove_core.memory.hints import Trial
from cove_core.memory.metric_history import Forests
from cove_core.memory.signature import topics_of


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

    def anomaly(self, scores: dict[str, float]) -> float:
        if self.forests is None:
            return anomaly(scores, None)
        return anomaly(scores, self.forests.get(topics_of(self.signature).metrics, scores))
