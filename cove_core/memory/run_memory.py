"""The memory as `Cove` and its engine use it. None of this is public API."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from cove_core.cases.case import Case
from cove_core.errors import UsageError
from cove_core.memory.counts import Counts
from cove_core.memory.learning import Learner
from cove_core.memory.lessons import Lessons
from cove_core.memory.signature import signature_of, topics_of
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
        self.counts.load(topics_of(signature))
        return self._lessons(case, signature, sent)

    async def arecall(self, case: Case, model: str, sent: str | None = None) -> Lessons:
        signature = signature_of(case, model)
        if stale := self.counts.stale(topics_of(signature)):
            await asyncio.to_thread(self.counts.load, stale)
        return self._lessons(case, signature, sent)

    def record(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        """Learn from a run. `first` is the report on the first reply, before any repair."""
        self._learn(case, lessons, first, final)
        self.counts.save()

    async def arecord(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        self._learn(case, lessons, first, final)
        if self.counts.unsaved():
            await asyncio.to_thread(self.counts.save)

    def feedback(self, report: Report, correct: bool, correction: Any = None) -> None:
        """Learn from a person's verdict. `correction` is plain data."""
        try:
            topics = topics_of(report.signature)
        except KeyError:
            raise UsageError("Feedback needs a report from a Cove, not from verify().") from None
        self.counts.load(topics)
        self.learner.feedback(report, correct, correction)
        self.counts.save()

    def seed(self, case: Case, model: str, report: Report) -> None:
        """Learn from an answer that is known to be right."""
        # Later runs may have their document in the prompt or beside it.
        twin = replace(case, source_is_prompt=not case.source_is_prompt)
        signatures = [signature_of(case, model), signature_of(twin, model)]
        self.counts.load([topic for signature in signatures for topic in topics_of(signature)])
        self.learner.seed(case, signatures, report)
        self.counts.save()

    def _lessons(self, case: Case, signature: dict[str, str], sent: str | None) -> Lessons:
        with _logging_faults():
            return self.learner.recall(case, signature, sent)
        return Lessons(signature)

    def _learn(self, case: Case, lessons: Lessons, first: Report, final: Report) -> None:
        if self.is_learning:
            with _logging_faults():
                self.learner.record(case, lessons, first, final)


@contextmanager
def _logging_faults() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.warning("The memory failed, and the run went on without it.", exc_info=True)
