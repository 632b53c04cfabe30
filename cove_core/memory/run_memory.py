"""The memory as `Cove` and its engine use it. None of this is public API."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from math import inf
from random import random
from typing import Any

from cove_core.cases.case import Case
from cove_core.errors import UsageError
from cove_core.forking import between_forks
from cove_core.memory.counts import LOCK, Counts, Key
from cove_core.memory.error_rate import AUDIT_SHARE
from cove_core.memory.feedback import learn_from, receipts_topic
from cove_core.memory.learning import Learner
from cove_core.memory.lessons import Lessons
from cove_core.memory.signature import signature_of, topics_of
from cove_core.memory.store import LONGEST_WAIT
from cove_core.models.threads import in_thread
from cove_core.report import Report

logger = logging.getLogger("cove_core.memory")


@dataclass(slots=True)
class RunMemory:
    """It loads and saves the counts around each step of the learner."""

    counts: Counts
    learner: Learner
    is_learning: bool = True
    """Whether runs are recorded."""

    def recall(self, case: Case, model: str, sent: str | None = None) -> Lessons:
        """`sent` is the text of a prompt that has already gone out, with whatever hints it had."""
        signature = signature_of(case, model)
        self._visit(case, topics_of(signature))
        return self._lessons(case, signature, sent)

    async def arecall(self, case: Case, model: str, sent: str | None = None) -> Lessons:
        signature = signature_of(case, model)
        await self._avisit(case, topics := topics_of(signature))
        if case.policy.error_rate or self.counts.page(topics.labels):  # a fit may be due
            return await in_thread(self._lessons, case, signature, sent)
        return self._lessons(case, signature, sent)

    def record(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        """Learn from a run. `first` is the report on the first reply, before any repair."""
        self._learn(case, lessons, first, final)
        self._visit(case)

    async def arecord(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        self._learn(case, lessons, first, final)
        await self._avisit(case)

    def feedback(self, report: Report, correct: bool, correction: Any = None) -> bool:
        """Save a person's verdict, or raise. False if it was known. `correction` is plain data."""
        try:
            topics = topics_of(report.signature)
        except KeyError:
            raise UsageError("Feedback needs a report from a Cove, not from verify().") from None
        self.counts.load([*topics, receipts_topic(report)])
        with LOCK:
            is_new = learn_from(
                self.counts, report, correct, correction, self.learner.keeps_examples
            )
        self.counts.flush()
        return is_new

    def seed(self, case: Case, model: str, report: Report) -> None:
        """Learn from an answer that is known to be right."""
        # Later runs may have their document in the prompt or beside it.
        twin = replace(case, source_is_prompt=not case.source_is_prompt)
        signatures = [signature_of(case, model), signature_of(twin, model)]
        self.counts.load([topic for signature in signatures for topic in topics_of(signature)])
        self.learner.seed(case, signatures, report)
        self.counts.flush()

    def _visit(self, case: Case, topics: Iterable[Key] = ()) -> None:
        if errand := self.counts.errand(topics):
            with suppress(TimeoutError):
                errand.result(_patience(case))

    async def _avisit(self, case: Case, topics: Iterable[Key] = ()) -> None:
        if errand := self.counts.errand(topics):
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(errand), _patience(case))

    @between_forks()
    def _lessons(self, case: Case, signature: dict[str, str], sent: str | None) -> Lessons:
        with _logging_faults():
            lessons = self.learner.recall(case, signature, sent)
            if lessons.threshold and self.is_learning:
                lessons.is_audited = random() < AUDIT_SHARE
            return lessons
        return Lessons(signature)

    @between_forks()
    def _learn(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        if self.is_learning:
            with _logging_faults():
                self.learner.record(case, lessons, first, final)


def _patience(case: Case) -> float:
    return min(LONGEST_WAIT, (case.policy.max_seconds or inf) / 10)


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("The memory failed, and the run went on without it.", exc_info=True)
