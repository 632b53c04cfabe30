"""What the labels of one schema or task add to the checks, and how they move the weights."""

from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from statistics import fmean

from cove_core.checks.protocol import Answer, Check, Clear, Result, Signal
from cove_core.decision.fitting import Limits, fit_weights, usual_limits
from cove_core.decision.weights import Weights
from cove_core.memory.labels import CLEARED, LEARNT, Label, LabelledClaim
from cove_core.memory.profiles import Profiles
from cove_core.memory.traits import field_of, traits_of
from cove_core.records import Evidence, Finding
from cove_core.report import Report

_LATEST = 1_000
_SPREAD = 0.5
"""Far less than in `Calibration.fit`, since a handful of labels must do no harm."""
_CLEARED_ON_SOURCES, _FALSE_TO_TRUE_ALARMS = 3, 4
_WATCHED = 20
_UNFAMILIAR = "The latest documents are unlike those that were labelled. Label some of them."


class Expertise:
    def __init__(self, labels: Sequence[Label], start: Weights) -> None:
        self.labels = labels[-_LATEST:]
        self._profiles = Profiles(self.labels)
        self._false_alarms = _false_alarms(self.labels)
        decided = [label for label in self.labels if not label.is_vetoed]
        reports = [self._as_new(label) for label in decided]
        self.weights = _fitted(reports, [label.is_right for label in decided], start)
        usual = [
            _familiarity(r.evidence) for r, it in zip(reports, decided, strict=True) if it.is_right
        ]
        self._least_familiar = sorted(usual)[len(usual) // 10] if len(usual) >= _WATCHED else None
        self._are_strange: deque[bool] = deque(maxlen=_WATCHED)

    def check(self, fields: Container[str]) -> Check:
        def check_experience(answer: Answer) -> Iterator[Result]:
            doubts = defaultdict(list)
            for finding in answer.findings:
                doubts[finding.path].append(finding)
            for claim in answer.claims:
                if field := field_of(claim, fields):
                    for doubt in doubts[claim.path]:
                        if not doubt.certain and (field, doubt.code) in self._false_alarms:
                            yield Clear(doubt)
                            yield Signal(CLEARED + doubt.code, 0.001, claim.path)
                    traits = traits_of(claim, answer.case.source.passages)
                    own = _for_field(claim.signals, field)
                    trust = sum(self.weights.signals.get(name, 0) * own[name] for name in own)
                    learnt = self._profiles.signals(field, traits) | {f"{LEARNT}trust": trust}
                    for name, value in learnt.items():
                        yield Signal(name, round(value, 3), claim.path)
            if self._are_strange.count(True) > _WATCHED / 2:
                yield Finding("document_drift", "", _UNFAMILIAR, "warning")

        return check_experience

    def watch(self, report: Report) -> None:
        """One right answer in ten is as strange as this, so half of the latest are no chance."""
        if self._least_familiar is not None and report.evidence:
            self._are_strange.append(
                _familiarity(report.evidence) < 0.8 * self._least_familiar - 0.1
            )

    def _as_new(self, label: Label) -> Report:
        claims = [
            Evidence("", None, "quoted", signals=self._signals(c, label)) for c in label.claims
        ]
        return Report(
            verdict="pass",
            value=None,
            confidence=0,
            evidence=claims,
            task=label.task,
            features=label.features,
        )

    def _signals(self, claim: LabelledClaim, label: Label) -> dict[str, float]:
        learnt = self._profiles.signals(claim.field, claim.traits, without=label.source)
        if any(name.startswith("doubt.") for name in claim.signals):  # it cancels all credit
            learnt = {name: value for name, value in learnt.items() if value < 0}
        return claim.signals | learnt | _for_field(claim.signals, claim.field)


def _for_field(signals: dict[str, float], field: str) -> dict[str, float]:
    """Copies whose weights say how much more, or less, a signal tells about this field."""
    return {
        f"{name}@{field}": value
        for name, value in signals.items()
        if field and "doubt." not in name and not name.startswith((LEARNT, CLEARED))
    }


def _fitted(reports: list[Report], are_right: list[bool], start: Weights) -> Weights:
    """Labels that all say the same cannot tell one signal from another."""
    if len(set(are_right)) < 2:
        return start

    def limits(name: str) -> Limits:
        return (
            (-start.weight(name.partition("@")[0]) / 2, None) if "@" in name else usual_limits(name)
        )

    names = {name for report in reports for claim in report.evidence for name in claim.signals}
    begun = Weights(start.priors, start.signals | {name: 0.0 for name in names if "@" in name})
    return fit_weights(reports, are_right, begun, fit_priors=False, limits=limits, spread=_SPREAD)


def _false_alarms(labels: Sequence[Label]) -> set[tuple[str, str]]:
    """Each field and code whose doubts people have kept clearing."""
    sources: dict[tuple[str, str], tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for label in labels:
        for claim in label.claims:
            for code in claim.alarms:
                sources[claim.field, code][bool(claim.is_right)].add(label.source)
    return {
        alarm
        for alarm, (true, false) in sources.items()
        if len(false) >= max(_CLEARED_ON_SOURCES, _FALSE_TO_TRUE_ALARMS * len(true))
    }


def _familiarity(claims: Sequence[Evidence]) -> float:
    learnt = (
        sum(v for name, v in c.signals.items() if name.startswith(LEARNT) and "trust" not in name)
        for c in claims
    )
    return fmean([*learnt] or [0])
