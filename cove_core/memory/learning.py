"""What runs and people teach the memory, and how that becomes the lessons for a later run."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from cove_core.cases.case import Case
from cove_core.decision.calibration import weights_of
from cove_core.decision.weights import Weights
from cove_core.memory import drift, examples, hints, metric_history, pointers
from cove_core.memory.counts import LOCK, VOUCHED, Changes, Counts, Key, Page, digest
from cove_core.memory.error_rate import threshold_for
from cove_core.memory.expertise import Expertise
from cove_core.memory.field_names import fields_of
from cove_core.memory.hint_record import GRACE_USES
from cove_core.memory.hints import Trial
from cove_core.memory.key_names import stands_in
from cove_core.memory.labels import labels_in
from cove_core.memory.lessons import Lessons
from cove_core.memory.metric_history import Forests
from cove_core.memory.overview import volume_of
from cove_core.memory.signature import Topics, own_instruction, topics_of
from cove_core.memory.structure import Structure
from cove_core.memory.traits import source_digest
from cove_core.report import Report

_SHARE_TO_ASK_FOR = 1 / 3  # a rarer key is allowed in an answer, but not asked for


@dataclass(slots=True)
class Learner:
    """The memory's logic, over counts that are already loaded. It does no I/O."""

    counts: Counts
    keeps_examples: bool
    forests: Forests = field(default_factory=Forests)
    experts: dict[Key, tuple[Page, Weights | None, Expertise | None]] = field(default_factory=dict)

    def recall(self, case: Case, signature: dict[str, str], sent: str | None) -> Lessons:
        topics, lessons = topics_of(signature), Lessons(signature, forests=self.forests)
        if case.schema:
            lessons.fields = fields_of(case.schema)
        elif page := self.counts.page(topics.shapes):
            learnt = Structure(page, stands_in(own_instruction(case)))
            lessons.checks, lessons.fields = [drift.drift_check(page, learnt)], learnt.fields()
            if case.policy.structures:
                lessons.structure = learnt.json_schema(_SHARE_TO_ASK_FOR)
        expertise = self._expertise(topics.labels, weights_of(case.policy.calibration))
        if expertise and case.policy.decision == "evidence":
            lessons.expertise = expertise
            lessons.checks = [
                *lessons.checks,
                expertise.check(lessons.fields if case.schema else ()),
            ]
        if aim := case.policy.error_rate:
            lessons.threshold = threshold_for(aim, expertise.labels if expertise else [])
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
        changes[topics.volume] = volume_of(final, lessons.fields if case.schema else ())
        if lessons.expertise:
            lessons.expertise.watch(first)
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

    def _expertise(self, topic: Key, start: Weights) -> Expertise | None:
        """It is worked out again once a fiftieth of the labels have changed."""
        if not (page := self.counts.page(topic)):
            return None
        seen, began, known = self.experts.get(topic, ({}, None, None))
        changed = 0 if seen is page else len(seen.keys() ^ page.keys())
        if began != start or changed > len(page) // 50:
            known = Expertise(labels_in(page), start)
            self.experts[topic] = page, start, known
        return known

    def _trial(self, topic: Key, fields: Collection[str], sent: str | None) -> Trial:
        known = hints.hints_in(topic, self.counts.page(topic), fields)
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
            page = self.counts.page(topics.shapes)
            witness = digest(repr(report.data), 4) if vouched else source_digest(source)
            changes[topics.shapes] = drift.learn(
                report.data,
                page,
                witness,
                own_instruction(case),
                vouched=vouched,
                policy=policy,
            )
        # A seed with no document would teach the model to invent its values.
        sourced = not case.source_is_prompt or drift.is_confirmed(report)
        if self.keeps_examples and sourced and not isinstance(report.data, str):
            page = self.counts.page(topics.examples)
            changes[topics.examples] = examples.learn_example(source, report.data, page, vouched)
            if vouched and changes[topics.examples]:
                changes[topics.examples][VOUCHED] = 1
        return changes

    def _observe(self, topic: Key, report: Report) -> None:
        if observed := metric_history.observation(report):
            self.counts.add({topic: observed})
            self.forests.observe(topic, self.counts.page(topic))
