"""`Cove`: a model, a memory and a policy, and the ways to run them."""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AbstractAsyncContextManager, AbstractContextManager, aclosing, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any, Unpack

from pydantic_core import to_json, to_jsonable_python

from cove_core.cases.case import Case
from cove_core.engine.events import Event, Final, Partial
from cove_core.engine.gate import Gate
from cove_core.engine.prompts import case_of
from cove_core.engine.provisional import (
    AsyncProvisional,
    OnCorrection,
    Provisional,
    in_background,
    in_task,
)
from cove_core.engine.runs import Run
from cove_core.engine.verification import Options, judge, read_reply
from cove_core.engine.waiting import completed
from cove_core.errors import UsageError
from cove_core.forking import wait_before_forks
from cove_core.memory import Memory
from cove_core.models.base import Model, Reply
from cove_core.models.function import FunctionModel, ModelFunction
from cove_core.models.messages import Message, Prompt, as_messages
from cove_core.models.openai import OpenAIModel
from cove_core.models.threads import in_thread
from cove_core.policy import Policy
from cove_core.prevention import as_block
from cove_core.report import Report

_DEFAULT_POLICY = Policy()
wait_before_forks()


class Cove:
    """Mends the prompt, checks the answer, repairs what is wrong, and remembers.

    Every method that takes a prompt also takes the keyword arguments of `verify`: `schema`,
    `context`, `question`, `task`, `images`, `tests`, `rules` and `checks`. A bad answer gives
    a report; a provider's error is raised as it is.

    Args:
        model: A `Model`, the name of an OpenAI model, or a sync or async function from a list
            of {"role", "content"} messages to text.
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Budgets, switches and limits.
        fallback: A model that takes the last try of a repair.
        judge: A model that is asked, in one call, about the claims that no check could settle.
    """

    def __init__(
        self,
        model: Model | ModelFunction | str,
        *,
        memory: Memory | str | PathLike[str] | None = None,
        policy: Policy | None = None,
        fallback: Model | ModelFunction | str | None = None,
        judge: Model | ModelFunction | str | None = None,
    ) -> None:
        self.model = _as_model(model)
        self.memory = memory if isinstance(memory, Memory) else Memory(memory)
        self.policy = policy or _DEFAULT_POLICY
        self.fallback = None if fallback is None else _as_model(fallback)
        self.judge = None if judge is None else _as_model(judge)

    def run(
        self, prompt: Prompt, *, reply: str | Reply | None = None, **options: Unpack[Options]
    ) -> Report:
        """Answer a prompt. If you have sent it already, `reply` counts as the first call."""
        return _report(self._start(prompt, options, reply))

    async def arun(
        self, prompt: Prompt, *, reply: str | Reply | None = None, **options: Unpack[Options]
    ) -> Report:
        return await _areport(self._start(prompt, options, reply))

    def stream(
        self, prompt: Prompt, *, verified: bool = False, **options: Unpack[Options]
    ) -> Iterator[Event]:
        """Yield `Partial`s of the first reply, a `Correction` if it does not stand, and `Final`.

        With `verified`, each sentence or field comes as a `Verified`, once it has been checked.
        """
        run = self._start(prompt, options, stream=True)
        gate = self._gate(run.case) if verified else None
        for event in run.events():
            yield from _shown(event, gate)

    async def astream(
        self, prompt: Prompt, *, verified: bool = False, **options: Unpack[Options]
    ) -> AsyncIterator[Event]:
        run = self._start(prompt, options, stream=True)
        gate = self._gate(run.case) if verified else None
        async with aclosing(run.aevents()) as events:
            async for event in events:
                for shown in await in_thread(_shown, event, gate) if gate else _shown(event, None):
                    yield shown

    def gate(self, prompt: Prompt, **options: Unpack[Options]) -> Gate:
        """Verified streaming, for a reply that you are streaming yourself."""
        return self._gate(case_of(as_messages(prompt), self.policy, **options))

    def provisional(
        self,
        prompt: Prompt,
        *,
        on_correction: OnCorrection | None = None,
        **options: Unpack[Options],
    ) -> AbstractContextManager[Provisional]:
        """Enter the block once a reply parses. Leaving waits for the run; an error cancels it."""
        return in_background(self._start(prompt, options).events(), on_correction)

    def aprovisional(
        self,
        prompt: Prompt,
        *,
        on_correction: OnCorrection | None = None,
        **options: Unpack[Options],
    ) -> AbstractAsyncContextManager[AsyncProvisional]:
        return in_task(self._start(prompt, options).aevents(), on_correction)

    def prepare(self, prompt: Prompt, **options: Unpack[Options]) -> list[Message]:
        """The messages that `run` would send. It calls no model."""
        run = self._start(prompt, options)
        return run.prepared(self.memory.for_runs.recall(run.case, self.model.name))

    async def aprepare(self, prompt: Prompt, **options: Unpack[Options]) -> list[Message]:
        run = self._start(prompt, options)
        return run.prepared(await self.memory.for_runs.arecall(run.case, self.model.name))

    def hints(
        self, request: str, *, schema: Any = None, tools: Mapping[str, Any] | None = None
    ) -> str:
        """What to add to an agent's system message, about its answer and each of its tools.

        `tools` gives the schema of each tool's arguments, by its name. The text may be empty.
        """
        if not self.policy.hints:
            return ""
        schemas = {f"In a call of {name}: ": own for name, own in (tools or {}).items()}
        hints = []
        for lead, own in ({"": schema} | schemas).items():
            with suppress(UsageError):  # the check of the reply will say what is wrong
                case = case_of(as_messages(request), self.policy, schema=own)
                known = self.memory.for_runs.recall(case, self.model.name).hints
                hints += [lead + hint for hint in known]
        return as_block(hints)

    def observe(self, prompt: Prompt, reply: str | Reply, **options: Unpack[Options]) -> Report:
        """Check a reply to a prompt that you sent yourself, and learn from it, with no call."""
        return _report(_without_calls(self._start(prompt, options, reply)))

    async def aobserve(
        self, prompt: Prompt, reply: str | Reply, **options: Unpack[Options]
    ) -> Report:
        return await _areport(_without_calls(self._start(prompt, options, reply)))

    def feedback(
        self, report: Report, correct: bool | None = None, *, correction: Any = None
    ) -> None:
        """Learn from a person's verdict on a report, or from the right value."""
        if correct is None and correction is None:
            raise UsageError("Pass correct=True, correct=False or a correction.")
        data = to_jsonable_python(correction, by_alias=True)
        self.memory.for_runs.feedback(report, bool(correct), data)

    def seed(self, prompt: Prompt, answers: Iterable[Any], **options: Unpack[Options]) -> None:
        """Learn the structure of answers that are known to be right, for a cold start."""
        case = case_of(as_messages(prompt), self.policy, **options)
        for number, answer in enumerate(answers, 1):
            text = answer if isinstance(answer, str) else to_json(answer, by_alias=True).decode()
            report = completed(judge(read_reply(text, None, case), text, case))
            if report.verdict == "fail":
                raise UsageError(f"Known-good answer {number} has no usable value: {report}")
            self.memory.for_runs.seed(case, self.model.name, report)

    def _gate(self, case: Case) -> Gate:
        return Gate(case, partial(self.memory.for_runs.recall, case, self.model.name, sent=""))

    def _start(
        self,
        prompt: Prompt,
        options: Options,
        reply: str | Reply | None = None,
        stream: bool = False,
    ) -> Run:
        messages = as_messages(prompt)
        if not isinstance(reply, str | Reply | None):
            raise UsageError(f"reply must be the model's text, not {type(reply).__name__}.")
        first = Reply(reply) if isinstance(reply, str) else reply
        case = case_of(messages, self.policy, **options)
        return Run(
            messages, case, self.model, self.fallback, self.judge, self.memory, first, stream
        )


def _shown(event: object, gate: Gate | None) -> list[Event]:
    if gate is None:
        return [event] if isinstance(event, Event) else []
    if isinstance(event, Final):
        return [*gate.close(event.report), event]
    return [*gate.add(event.delta)] if isinstance(event, Partial) else []


def _as_model(model: Model | ModelFunction | str) -> Model:
    if isinstance(model, Model):
        return model
    if isinstance(model, str):
        return OpenAIModel(model)
    if callable(model):
        return FunctionModel(model)
    raise UsageError(
        f"model must be a Model, a name or a function, not {type(model).__name__}. "
        "Wrap an openai client as OpenAIModel(name, client=client), "
        "and a LangChain model in CoveRunnable."
    )


def _without_calls(run: Run) -> Run:
    run.case.policy = replace(run.case.policy, repair=False, consistency="never", max_cost=None)
    run.judge = None
    return run


def _report(run: Run) -> Report:
    return [event.report for event in run.events() if isinstance(event, Final)][-1]


async def _areport(run: Run) -> Report:
    return [event.report async for event in run.aevents() if isinstance(event, Final)][-1]
