"""What runs and people teach the memory, and how that becomes the lessons for a later run."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from cove_core.cases.case import Case
from cove_core.memory import drift, examples, hints, metric_history, pointers
from cove_core.memory.counts import LOCK, VOUCHED, Changes, Counts, Key, digest
from cove_core.memory.field_names import fields_of
from cove_core.memory.hint_record import GRACE_USES
from cove_core.memory.hints import Trial
from cove_core.memory.key_names import stands_in
from cove_core.memory.lessons import Lessons
from cove_core.memory.metric_history import Forests
from cove_core.memory.signature import Topics, own_instruction, topics_of
from cove_core.memory.structure import Structure
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, leaves, value_at

_SHARE_TO_ASK_FOR = 1 / 3  # a rarer key is allowed in an answer, but not asked for


@dataclass(slots=True)
class Learner:
    """The memory's logic, over counts that are already loaded. It does no I/O."""

    counts: Counts
    keeps_examples: bool
    forests: Forests = field(default_factory=Forests)

    def recall(self, case: Case, signature: dict[str, str], sent: str | None) -> Lessons:
        topics, lessons = topics_of(signature), Lessons(signature, forests=self.forests)
        if case.schema:
            lessons.fields = fields_of(case.schema)
        elif page := self.counts.page(topics.shapes):
            learnt = Structure(page, stands_in(own_instruction(case)))
            lessons.checks, lessons.fields = [drift.drift_check(page, learnt)], learnt.fields()
            if case.policy.structures:
                lessons.structure = learnt.json_schema(_SHARE_TO_ASK_FOR)
        if case.policy.hints:
            lessons.trial = self._trial(topics.errors, lessons.fields, sent)
            lessons.hints = list(dict.fromkeys(hint.text for hint in lessons.trial.shown))
            lessons.hints += pointers.pointers(lessons.trial, self.counts.page(topics.errors), case)
            signature.update(hints.arms_for_feedback(lessons.trial))
        if self.keeps_examples:
            page = self.counts.page(topics.examples)
            lessons.examples = examples.examples_in(page, case.source.text)
        return lessons

    def record(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        topics = topics_of(lessons.signature)
        page = self.counts.page(topics.errors)
        changes = {topics.errors: hints.outcome(lessons.trial, page, first, final, lessons.fields)}
        changes[topics.errors] += pointers.outcome(page, case, first, final, lessons.fields)
        if case.schema and not self.counts.page(topics.shapes):
            # Feedback comes with a report alone, and must know which keys are safe to name.
            changes[topics.shapes] = Counter((name,) for name in lessons.fields)
        if drift.is_confirmed(final):
            changes |= self._confirmed(case, topics, final, vouched=False)
        self.counts.add(changes)
        if case.policy.anomalies:
            self._observe(topics.metrics, final)

    def seed(self, case: Case, signatures: list[dict[str, str]], report: Report) -> None:
        for topics in {topics_of(signature) for signature in signatures}:
            self.counts.add(self._confirmed(case, topics, report, vouched=True))
        self._observe(topics_of(signatures[0]).metrics, report)

    def feedback(self, report: Report, correct: bool, correction: Any) -> None:
        topics, has_schema = topics_of(report.signature), "schema" in report.signature
        if correction is not None:
            right, wrong = correction, _corrected_paths(report, correction)
        else:
            right, wrong = (report.data, []) if correct else (None, [()])
        if wrong and drift.is_confirmed(report):
            unwanted = examples.unlearn_example(report.data, self.counts.page(topics.examples))
            self.counts.add({topics.examples: unwanted})
            if not has_schema:
                self.counts.add({topics.shapes: drift.unlearn(report.data)})
        if right is not None and not has_schema:
            page = self.counts.page(topics.shapes)
            learnt = drift.learn(right, page, digest(repr(right), 4), "", vouched=True)
            self.counts.add({topics.shapes: learnt})
        if wrong:
            page = self.counts.page(topics.shapes)
            # Any stored name will do: a run leaves out each hint whose field it may not name.
            fields = (
                {e[0] for e in page} if has_schema else Structure(page, lambda _: True).fields()
            )
            self.counts.add({topics.errors: hints.corrections(wrong, report, fields)})

    def _trial(self, topic: Key, fields: Collection[str], sent: str | None) -> Trial:
        known = hints.hints_in(topic, self.counts.page(topic))
        known = [hint for hint in known if not hint.field or hint.field in fields]
        if sent is not None:
            return hints.as_sent(known, sent)
        trial = hints.choose(known)
        if any(hint.uses >= GRACE_USES for hint in trial.shown):
            with LOCK:  # runs that start together must draw different numbers
                self.counts.add({topic: Counter([hints.DRAWS])})
                hints.withhold(trial, self.counts.page(topic).get(hints.DRAWS, 0))
        return trial

    def _confirmed(self, case: Case, topics: Topics, report: Report, vouched: bool) -> Changes:
        changes: Changes = {}
        policy, source = case.policy, case.source.text
        if not case.schema and (policy.structures or policy.fingerprints):
            page, witness = (
                self.counts.page(topics.shapes),
                repr(report.data) if vouched else source,
            )
            changes[topics.shapes] = drift.learn(
                report.data,
                page,
                digest(witness, 4),
                own_instruction(case),
                vouched=vouched,
                policy=policy,
            )
        # A seed with no document would teach the model to invent its values.
        sourced = not case.source_is_prompt or drift.is_confirmed(report)
        if self.keeps_examples and sourced and not isinstance(report.data, str):
            page = self.counts.page(topics.examples)
            changes[topics.examples] = examples.learn_example(source, report.data, page)
            if vouched and changes[topics.examples]:
                changes[topics.examples][VOUCHED] = 1
        return changes

    def _observe(self, topic: Key, report: Report) -> None:
        if observed := metric_history.observation(report):
            self.counts.add({topic: observed})
            self.forests.observe(topic, self.counts.page(topic))


def _corrected_paths(report: Report, correction: Any) -> list[Path]:
    """Where a correction differs both from what the model wrote and from the typed value."""
    as_typed = set(_differences(report.to_dict()["value"], correction))
    paths = _differences(report.data, correction)
    return [path for path in paths if path in as_typed or as_typed == {()}]


def _differences(data: Any, correction: Any) -> list[Path]:
    if data != correction and type(data) is not type(correction):
        return [()]
    return [
        path
        for ours, theirs in ((data, correction), (correction, data))
        for path, value in leaves(ours)
        if value_at(theirs, path, MISSING) != value
    ]
