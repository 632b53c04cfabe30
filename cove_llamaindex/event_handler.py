"""`CoveEventHandler`: learn from engines that are not wrapped."""

import logging
from collections.abc import AsyncGenerator, Callable, Generator
from copy import deepcopy
from functools import partial
from os import PathLike
from typing import Any, Self, Unpack

from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events import BaseEvent
from llama_index.core.instrumentation.events.query import QueryStartEvent
from pydantic import PrivateAttr

from cove_core import Cove, Memory, Options, Policy, Report, verify
from cove_llamaindex.models import NamedModel, name_of
from cove_llamaindex.recording import (
    LISTENERS,
    Recording,
    Span,
    SpanListener,
    Subscription,
    active,
    record,
)
from cove_llamaindex.responses import output_cls_of, reply_of
from cove_llamaindex.sources import passages_of

logger = logging.getLogger("cove")

Learn = Callable[[str, Recording, RESPONSE_TYPE | None], None]


class CoveEventHandler(BaseEventHandler):
    """Checks every synthesis in the process, and records the outcome in the memory.

    It changes no answer, makes no call and never raises. Call `install`, or use it in a `with`.

    Args:
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Switches, thresholds and limits.
        on_report: Called with the report on each answer.
        options: The keyword arguments of `verify`. `schema` defaults to each engine's `output_cls`.
    """

    _memory: Memory = PrivateAttr()
    _policy: Policy | None = PrivateAttr()
    _on_report: Callable[[Report], object] | None = PrivateAttr()
    _options: Options = PrivateAttr()
    _subscription: Subscription = PrivateAttr()

    def __init__(
        self,
        memory: Memory | str | PathLike[str] | None = None,
        *,
        policy: Policy | None = None,
        on_report: Callable[[Report], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        verify("", policy=policy, **options)  # refuse a broken schema now
        super().__init__()
        self._memory = memory if isinstance(memory, Memory) else Memory(memory)
        self._policy, self._on_report, self._options = policy, on_report, options
        self._subscription = Subscription(_Syntheses(self._learn), self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same settings, and is not installed."""
        build = partial(type(self), policy=self._policy, on_report=self._on_report, **self._options)
        return build, (self._memory,)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        build, arguments = self.__reduce__()
        twin: Self = build(*deepcopy(arguments, memo))
        return twin

    @classmethod
    def class_name(cls) -> str:
        return "CoveEventHandler"

    @property
    def memory(self) -> Memory:
        return self._memory

    def install(self) -> Self:
        """Start listening. Installing it again changes nothing."""
        LISTENERS.hold(self)
        self._subscription.hold(self)
        return self

    def uninstall(self) -> None:
        self._subscription.release(self)
        LISTENERS.release(self)

    def __enter__(self) -> Self:
        return self.install()

    def __exit__(self, *_: object) -> None:
        self.uninstall()

    def handle(self, event: BaseEvent, **kwargs: Any) -> None:
        # Swallowed errors show only in spans, which `add_event_handler` does not subscribe to.
        if isinstance(event, QueryStartEvent) and not self._subscription.was_used:
            self.install()

    def _learn(self, query: str, recording: Recording, response: RESPONSE_TYPE | None) -> None:
        calls = recording.answering_calls
        if not calls or any(call.error or call.finish_reason == "dropped" for call in calls):
            return  # no model answered, so no model is at fault
        if response is None and not calls[-1].rejected:
            return
        try:
            options: Options = {
                "schema": output_cls_of(recording.syntheses[-1].synthesizer),
                "context": passages_of(recording.syntheses[-1].source_nodes),
                **self._options,
            }
            cove = Cove(
                NamedModel(name_of(calls[-1].llm)), memory=self._memory, policy=self._policy
            )
            report = cove.observe(query, reply_of(recording, response), **options)
            if self._on_report:
                self._on_report(report)
        except Exception:  # the dispatcher would hide it
            logger.exception("COVE could not learn from a query.")


class _Syntheses(SpanListener):
    """Gives each synthesis a recording, and hands it over when the answer is complete."""

    _learn: Learn = PrivateAttr()
    _open: dict[str, Recording] = PrivateAttr(default_factory=dict)

    def __init__(self, learn: Learn) -> None:
        super().__init__()
        self._learn = learn

    def enter(self, span: Span, parent: str | None) -> None:
        # A CoveQueryEngine records its own runs, and a subclass's `synthesize` calls its parent's.
        if not span.is_synthesis or parent in self._open or any(r.is_wrapped for r in active.get()):
            return
        recording = self._open[span.id] = Recording()
        recording.enter(span, parent)
        active.set((*active.get(), recording))

    def leave(self, span: Span, result: Any, error: BaseException | None) -> None:
        if not (recording := self._open.pop(span.id, None)):
            return
        active.set(tuple(other for other in active.get() if other is not recording))
        learn = partial(self._learn, str(span.arguments["query"]), recording)
        if isinstance(result, StreamingResponse):
            result.response_gen = _watch(result.response_gen, recording, learn)
        elif isinstance(result, AsyncStreamingResponse):
            result.response_gen = _awatch(result.response_gen, recording, learn)
        else:
            learn(result)


def _watch(
    stream: Generator[str, None, None], recording: Recording, learn: Callable[[Response], None]
) -> Generator[str, None, None]:
    """Pass each token on as it comes. A stream that breaks or is abandoned teaches nothing."""
    tokens: list[str] = []
    try:
        while True:
            with record(recording):  # only while the LLM runs, not while the caller does
                token = next(stream, None)
            if token is None:
                break
            tokens.append(token)
            yield token
    finally:
        stream.close()
    learn(Response("".join(tokens)))


async def _awatch(
    stream: AsyncGenerator[str, None], recording: Recording, learn: Callable[[Response], None]
) -> AsyncGenerator[str, None]:
    tokens: list[str] = []
    try:
        while True:
            with record(recording):
                token = await anext(stream, None)
            if token is None:
                break
            tokens.append(token)
            yield token
    finally:
        await stream.aclose()
    learn(Response("".join(tokens)))
