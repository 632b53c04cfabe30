"""The state of one run: what was asked, what came back, and the best answer so far."""

import time
from collections.abc import Awaitable, Generator, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from cove_core.cases.case import Case
from cove_core.checks.fields.prose_fields import is_in_words
from cove_core.checks.protocol import Check
from cove_core.engine.budget import Budget
from cove_core.engine.telemetry import Trace
from cove_core.engine.verification import judge, read_again, read_reply
from cove_core.memory import Lessons
from cove_core.memory.pointers import pointed_at
from cove_core.models.base import Model, Reply, Request
from cove_core.models.messages import Message, all_text, begun_reply
from cove_core.models.withdrawals import Withdrawals
from cove_core.parts.splitting import is_overflow
from cove_core.prevention import without_echoes
from cove_core.reading import Reading
from cove_core.records import Edit, Finding, Purpose
from cove_core.repair.acceptance import is_better
from cove_core.repair.conversation import about_a_part
from cove_core.repair.guesses import POINTER, Guesses, kind_of
from cove_core.repair.patches import Patch, merge
from cove_core.report import Report, with_source
from cove_core.schemas.paths import overlap


@dataclass(slots=True)
class Ask:
    """The loop needs a call. The driver sends back the `Reply`, or the provider's error."""

    model: Model
    request: Request


@dataclass(slots=True)
class Parsed:
    """A reply has a value, which is about to be checked."""

    value: Any
    data: Any


T = TypeVar("T")
Step = Ask | Parsed | Awaitable[Any]
"""The last is an async check. The driver sends back its result, or its error."""
Steps = Generator[Step, Any, T]


@dataclass(slots=True, kw_only=True)
class Attempts:
    case: Case
    lessons: Lessons
    prompt: list[Message]
    """The caller's own."""
    messages: list[Message]
    """The first request."""
    provider_schema: dict[str, Any] | None
    model: Model
    fallback: Model | None
    judge_model: Model | None
    budget: Budget
    trace: Trace
    first: Report | None = None
    best: Report | None = None
    spent: str | None = None
    """The budget that stopped a call, if one did."""
    mean_logprob: float | None = None
    """Of the first reply."""
    is_in_parts: bool = False
    """The source is too long for the model, so the whole answer cannot be asked for again."""
    opinion: Check | None = None
    """What the judge said, once it has been asked."""
    guesses: Guesses = field(default_factory=Guesses)

    def __post_init__(self) -> None:
        for path, text in pointed_at(all_text(self.messages[-2:])):
            self.guesses.add(path, text, kind_of(POINTER, text))

    def ask(self, request: Request, model: Model | None = None) -> Steps[Reply | None]:
        """Make a call if the budget allows it."""
        model = model or self.model
        admitted = self.budget.admit(request, model)
        if isinstance(admitted, str):
            self.spent = admitted
            return None
        started = time.perf_counter()
        with self.trace.stage(request.purpose):
            outcome = yield Ask(model, admitted)
            cap = admitted.max_tokens
            if cap != request.max_tokens and _refuses_token_cap(outcome, cap):
                # The model's own limit is then the lower one, so the budget holds without a cap.
                outcome = yield Ask(model, replace(admitted, max_tokens=request.max_tokens))
        if is_overflow(outcome) and self.best:
            self.spent = "window"
            return None
        if isinstance(outcome, Exception) and not self.budget.out_of_time:
            if report := self.report():
                vars(outcome)["cove_report"] = report
                outcome.add_note("COVE's best attempt before this error is in its `cove_report`.")
            raise outcome
        reply = outcome if isinstance(outcome, Reply) else Reply("", "timeout")
        self.budget.spend(admitted, reply, model, time.perf_counter() - started)
        if reply.finish_reason == "timeout":
            self.spent = "max_seconds"
            return None
        return reply

    def whole_request(self, purpose: Purpose, messages: list[Message] | None = None) -> Request:
        """A request for a whole answer."""
        policy = self.case.policy
        return Request(
            messages or self.messages,
            purpose,
            self.provider_schema,
            policy.temperature,
            policy.reply_tokens,
        )

    def part_request(self, purpose: Purpose, report: Report, text: str) -> Request:
        """A request for a part of an answer."""
        messages = about_a_part(self.messages, report, text, self.case)
        return replace(self.whole_request(purpose, messages), schema=None)

    def read(self, reply: Reply) -> Reading:
        self.case.citations = reply.citations or self.case.citations
        if reply.is_several and self.case.schema and self.case.root.types == {"object"}:
            self.case.schema, self.provider_schema = self.case.schema.as_list(), None
        with self.trace.stage("read"):
            # With a schema, the reader already leaves out the text around the data.
            text = reply.text if self.case.schema else without_echoes(reply.text, self.messages)
            reading = read_reply(text, reply.finish_reason, self.case)
            if reading.data is None and (begun := begun_reply(self.messages)):
                reading = read_reply(begun + text, reply.finish_reason, self.case)
            if text != reply.text:
                message = "Left out the lines that repeat COVE's own instructions."
                reading.edits.insert(0, Edit("left_out", "", message, reply.text, text))
            return reading

    def judge(self, reading: Reading, raw: str, last: Iterable[Check] = ()) -> Steps[Report]:
        with self.trace.stage("check"):
            last = (*filter(None, [self.opinion]), *last, self.guesses.limit_credit)
            return (yield from judge(reading, raw, self.case, self.lessons, last))

    def patched(self, report: Report, patch: Patch, code: str) -> Steps[Report]:
        """The report on an answer with some fields replaced."""
        data, edits = merge(report.data, patch, code)
        # Merged data no longer shows that the reply gave a field two values.
        unsettled = [
            fault
            for fault in report.faults
            if fault.code in ("ambiguous", "parts_disagree")
            and not any(overlap(fault.path, p) for p in patch)
        ]
        return (yield from self.edited(report, data, edits, unsettled))

    def edited(
        self, report: Report, data: Any, edits: list[Edit], unsettled: list[Finding] | None = None
    ) -> Steps[Report]:
        reading = read_again(data, self.case)
        reading.edits = [*report.edits, *edits, *reading.edits]
        reading.findings += [f for f in report.faults if f.code == "unknown_finish"]
        reading.findings += [f for f in unsettled or () if f not in reading.findings]
        return (yield from self.judge(reading, report.raw))

    def offer(self, report: Report) -> None:
        """Keep an attempt if it is the best so far."""
        if self.best is None or is_better(report, self.best):
            self.best = report

    def report(self) -> Report | None:
        """The best attempt, with the account of the whole run."""
        if self.best is None:
            return None
        case = self.case.for_prose() if is_in_words(self.best.data) else self.case
        report = self.lessons.signed(replace(self.best, calls=list(self.budget.calls)), case.source)
        return with_source(report, case.source.passages, case.question)


def _refuses_token_cap(outcome: object, cap: int | None) -> bool:
    """For a `Model` of the user's. Those of COVE withdraw a refused cap by themselves."""
    return isinstance(outcome, Exception) and Withdrawals().withdraw(outcome, {"max_tokens": cap})
