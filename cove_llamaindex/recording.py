"""Listen to the LLM calls inside an engine.

A response does not say that its reply was cut off or what it cost, and a synthesiser swallows
both a reply that it cannot parse and some of a provider's errors. Only the dispatcher sees them.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, field
from inspect import BoundArguments
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.instrumentation.events import BaseEvent
from llama_index.core.instrumentation.events.exception import ExceptionEvent
from llama_index.core.instrumentation.events.llm import (
    LLMChatEndEvent,
    LLMChatInProgressEvent,
    LLMCompletionEndEvent,
    LLMCompletionInProgressEvent,
)
from llama_index.core.instrumentation.span_handlers import BaseSpanHandler
from llama_index.core.llms import LLM, CompletionResponse
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.response_synthesizers import BaseSynthesizer
from llama_index.core.schema import NodeWithScore
from pydantic import BaseModel, ValidationError

from cove_llamaindex.calls import Call, LLMResponse

# The dispatcher is shared by the whole process; this says whose query an event belongs to.
active: ContextVar[tuple["Recording", ...]] = ContextVar("cove_recordings", default=())


@dataclass(slots=True)
class Span:
    """A method that LlamaIndex is running."""

    id: str
    instance: Any
    arguments: dict[str, Any]

    @property
    def is_synthesis(self) -> bool:
        return isinstance(self.instance, BaseSynthesizer) and "nodes" in self.arguments

    @property
    def is_call(self) -> bool:
        # A StructuredLLM only parses the reply of the LLM inside it.
        is_provider = isinstance(self.instance, LLM) and type(self.instance) is not StructuredLLM
        return is_provider and self.id.partition("-")[0].endswith(("chat", "complete"))

    @property
    def prompt(self) -> Any:
        """Under `llm_completion_callback`, a method's arguments have lost their names."""
        named = {**self.arguments, **self.arguments.get("kwargs", {})}
        return named.get("messages") or named.get("prompt") or next(iter(named.get("args", ())), "")


@dataclass(eq=False)
class Synthesis:
    """One run of a synthesiser."""

    synthesizer: BaseSynthesizer
    nodes: list[NodeWithScore]
    extra_nodes: list[NodeWithScore]
    """Listed among the sources, but not shown to the LLM."""
    engines: list[BaseQueryEngine]
    """Those that its answer passes through."""
    first_call: int
    response: Any = None
    answer: Any = None
    """The response's text or object, as it was before an engine could change it."""

    @property
    def source_nodes(self) -> list[NodeWithScore]:
        return [*self.nodes, *self.extra_nodes]


@dataclass(eq=False)
class Recording:
    """The syntheses of a query, and every LLM call on the way."""

    is_wrapped: bool = False
    """A CoveQueryEngine is making this query."""
    calls: list[Call] = field(default_factory=list)
    syntheses: list[Synthesis] = field(default_factory=list)
    retrieved: bool = False
    _call_of: dict[str | None, Call] = field(default_factory=dict)
    _synthesis_of: dict[str, Synthesis] = field(default_factory=dict)
    _engines_around: dict[str | None, list[BaseQueryEngine]] = field(default_factory=dict)
    _synthesising: set[str] = field(default_factory=set)
    _calls_before: dict[str, int] = field(default_factory=dict)

    @property
    def last(self) -> Synthesis | None:
        return self.syntheses[-1] if self.syntheses else None

    @property
    def answering_calls(self) -> list[Call]:
        """The calls that wrote the answer, without those that chose a route or sub-questions."""
        return self.calls[self.last.first_call :] if self.last else self.calls[-1:]

    def enter(self, span: Span, parent: str | None) -> None:
        engines = self._engines_around.get(parent, [])
        if isinstance(span.instance, BaseQueryEngine):
            engines = [*engines, span.instance]
        self._engines_around[span.id] = engines
        if parent in self._synthesising or isinstance(span.instance, BaseSynthesizer):
            self._synthesising.add(span.id)
        self.retrieved = self.retrieved or isinstance(span.instance, BaseRetriever)
        if parent in self._call_of:  # such as a `chat` that is built on `complete`
            self._call_of[span.id] = self._call_of[parent]
        elif span.is_call:
            call = Call(span.instance, span.prompt, in_synthesis=span.id in self._synthesising)
            self._call_of[span.id] = call
            self.calls.append(call)
        elif span.is_synthesis:
            nodes = list(span.arguments["nodes"])
            extra = list(span.arguments.get("additional_source_nodes") or ())
            synthesis = Synthesis(span.instance, nodes, extra, engines, len(self.calls))
            self._synthesis_of[span.id] = synthesis
            self.syntheses.append(synthesis)
        elif span.id.partition("-")[0].endswith("structured_predict"):
            self._calls_before[span.id] = len(self.calls)

    def leave(self, span: Span, result: Any, error: BaseException | None) -> None:
        if call := self._call_of.get(span.id):
            call.fail(error)  # the outermost span leaves last, and so decides
            if isinstance(result, LLMResponse):
                call.hear(result)
        elif synthesis := self._synthesis_of.get(span.id):
            synthesis.response = result
            synthesis.answer = deepcopy(getattr(result, "response", None))
        elif "output_cls" in span.arguments:
            if self._calls_before.get(span.id) == len(self.calls) and isinstance(
                span.instance, LLM
            ):
                self.calls.append(_direct_call(span, result, error))
                self.calls[-1].in_synthesis = span.id in self._synthesising
            if self.calls:
                self.calls[-1].rejected = error is not None

    def hear(self, event: BaseEvent) -> None:
        """A stream is read after its span has ended, so its chunks come only as events."""
        if not (call := self._call_of.get(event.span_id)):
            return
        if isinstance(event, LLMChatInProgressEvent | LLMCompletionInProgressEvent):
            call.streamed = True
            call.in_synthesis |= bool(self.syntheses)  # it may begin only when it is first read
            call.hear(event.response)
        elif isinstance(event, LLMChatEndEvent | LLMCompletionEndEvent) and call.streamed:
            call.end_stream()
        elif isinstance(event, ExceptionEvent) and isinstance(event.exception, Exception):
            call.fail(event.exception)  # not a GeneratorExit: its reader only lost interest


def _direct_call(span: Span, result: Any, error: BaseException | None) -> Call:
    """Some LLMs ask their client for an `output_cls` directly. Only the outcome shows the reply."""
    prompt = span.arguments["prompt"].format(**span.arguments.get("prompt_args", {}))
    text = result.model_dump_json(by_alias=True) if isinstance(result, BaseModel) else ""
    if isinstance(error, ValidationError):
        text = next((e["input"] for e in error.errors() if e["type"] == "json_invalid"), "")
    own = None if isinstance(error, ValueError) else error
    return Call(span.instance, prompt, CompletionResponse(text=text), own)


class SpanListener(BaseSpanHandler[Any]):
    """A span handler that keeps no spans, and has two hooks in place of three."""

    def enter(self, span: Span, parent: str | None) -> None:
        for recording in active.get():
            recording.enter(span, parent)

    def leave(self, span: Span, result: Any, error: BaseException | None) -> None:
        for recording in active.get():
            recording.leave(span, result, error)

    def new_span(
        self,
        id_: str,
        bound_args: BoundArguments,
        instance: Any = None,
        parent_span_id: str | None = None,
        tags: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.enter(Span(id_, instance, bound_args.arguments), parent_span_id)

    def prepare_to_exit_span(
        self,
        id_: str,
        bound_args: BoundArguments,
        instance: Any = None,
        result: Any = None,
        **kwargs: Any,
    ) -> None:
        self.leave(Span(id_, instance, bound_args.arguments), result, None)

    def prepare_to_drop_span(
        self,
        id_: str,
        bound_args: BoundArguments,
        instance: Any = None,
        err: BaseException | None = None,
        **kwargs: Any,
    ) -> None:
        self.leave(Span(id_, instance, bound_args.arguments), None, err)


class _EventListener(BaseEventHandler):
    def handle(self, event: BaseEvent, **kwargs: Any) -> None:
        for recording in active.get():
            recording.hear(event)


class Subscription:
    """Keeps a pair of handlers on the root dispatcher, once, for as long as anyone holds it."""

    def __init__(self, spans: SpanListener, events: BaseEventHandler) -> None:
        self._spans, self._events = spans, events
        self._holders: set[int] = set()
        self.was_used = False

    def hold(self, holder: object) -> None:
        with _DISPATCHER_LOCK:
            self.was_used = True
            self._holders.add(id(holder))
            self._update()

    def release(self, holder: object) -> None:
        with _DISPATCHER_LOCK:
            self._holders.discard(id(holder))
            self._update()

    def _update(self) -> None:
        # There is no method to remove a handler. The lists are replaced, never changed in
        # place, because another thread may be walking them.
        root, wanted = get_dispatcher(), bool(self._holders)
        root.span_handlers = _with(root.span_handlers, self._spans, wanted)
        root.event_handlers = _with(root.event_handlers, self._events, wanted)


def _with(handlers: list[Any], ours: Any, wanted: bool) -> list[Any]:
    others = [handler for handler in handlers if handler is not ours]
    return [*others, ours] if wanted else others


_DISPATCHER_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_DISPATCHER_LOCK.acquire,
        after_in_parent=_DISPATCHER_LOCK.release,
        after_in_child=_DISPATCHER_LOCK.release,
    )
LISTENERS = Subscription(SpanListener(), _EventListener())


@contextmanager
def record(recording: Recording) -> Iterator[None]:
    """Record what this thread or task does inside the block."""
    token = active.set((*active.get(), recording))
    LISTENERS.hold(token)
    try:
        yield
    finally:
        LISTENERS.release(token)
        active.reset(token)
