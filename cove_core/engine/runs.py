"""One run from prompt to final report: the loop, with the memory and the trace around it."""

from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass

from cove_core.cases.case import Case
from cove_core.engine.attempts import Attempts, Parsed
from cove_core.engine.budget import Budget
from cove_core.engine.drivers import Happening, adrive, drive
from cove_core.engine.events import Correction, Final, Partial
from cove_core.engine.telemetry import start_trace
from cove_core.finish_reasons import ending_of
from cove_core.forking import between_forks
from cove_core.memory import Lessons, Memory
from cove_core.models.base import Model, Reply
from cove_core.models.messages import Message, all_text
from cove_core.prevention import prepare
from cove_core.prevention.instructions import expected_schema, provider_schema
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, format_path, leaves, value_at


@dataclass(slots=True)
class Run:
    prompt: list[Message]
    case: Case
    model: Model
    fallback: Model | None
    judge: Model | None
    memory: Memory
    reply: Reply | None = None
    """The first reply, if the caller has already sent the prompt."""
    stream: bool = False
    _shown: Parsed | Partial | None = None

    @between_forks()
    def prepared(self, lessons: Lessons) -> list[Message]:
        self.case.expected = expected_schema(self.prompt, self.case, lessons.structure)
        return prepare(self.prompt, self.case, lessons.hints, lessons.examples)

    def events(self) -> Generator[Happening | Correction | Final, None, None]:
        lessons = self.memory.for_runs.recall(self.case, self.model.name, self._sent())
        with self._traced(lessons) as attempts:
            for happening in drive(attempts, self.reply, self.stream):
                yield self._note(happening)
            if outcome := _to_learn_from(attempts):
                self.memory.for_runs.record(self.case, lessons, *outcome)
        yield from self._ending(attempts)

    async def aevents(self) -> AsyncGenerator[Happening | Correction | Final, None]:
        lessons = await self.memory.for_runs.arecall(self.case, self.model.name, self._sent())
        with self._traced(lessons) as attempts:
            async with aclosing(adrive(attempts, self.reply, self.stream)) as happenings:
                async for happening in happenings:
                    yield self._note(happening)
            if outcome := _to_learn_from(attempts):
                await self.memory.for_runs.arecord(self.case, lessons, *outcome)
        for event in self._ending(attempts):
            yield event

    def _sent(self) -> str | None:
        return all_text(self.prompt) if self.reply else None

    @contextmanager
    def _traced(self, lessons: Lessons) -> Iterator[Attempts]:
        budget = Budget(self.case.policy)
        budget.require_prices([self.model, self.fallback, self.judge])
        trace = start_trace(self.model.name)
        with trace.stage("prevent"):
            messages = self.prepared(lessons)
        attempts = Attempts(
            case=self.case,
            lessons=lessons,
            prompt=self.prompt,
            messages=messages,
            provider_schema=provider_schema(self.prompt, self.case),
            model=self.model,
            fallback=self.fallback,
            judge_model=self.judge,
            budget=budget,
            trace=trace,
        )
        try:
            yield attempts
        except BaseException as error:
            trace.end(attempts.report(), error)
            raise
        trace.end(attempts.report())

    def _note(self, happening: Happening) -> Happening:
        if self._shown is None and isinstance(happening, Parsed | Partial):
            self._shown = happening
        return happening

    def _ending(self, attempts: Attempts) -> Iterator[Correction | Final]:
        report = attempts.report()
        assert report, "the loop always leaves a report"
        if self._shown:
            first = attempts.first.data if attempts.first else None
            previous = self._shown.data if isinstance(self._shown, Parsed) else first
            if not report.ok or previous != report.data:
                doubted = [fault.path for fault in report.faults]
                paths = dict.fromkeys([*_differences(previous, report.data), *doubted])
                yield Correction(report, previous, list(paths))
        yield Final(report)


def _to_learn_from(attempts: Attempts) -> tuple[Report, Report] | None:
    """The first report and the last, filed under the model that really gave the first reply."""
    if attempts.first is None or (final := attempts.report()) is None or not final.calls:
        return None
    attempts.lessons.signature["model"] = final.calls[0].model[:200]
    is_providers_doing = ending_of(final.calls[0].finish_reason) in ("broken", "unknown")
    return None if is_providers_doing else (attempts.first, final)


def _differences(before: object, after: object) -> Iterator[str]:
    if type(before) is not type(after):
        yield ""
        return
    for ours, theirs in ((after, before), (before, after)):
        for path, value in leaves(ours):
            if value_at(theirs, path, MISSING) != value:
                yield format_path(path)
