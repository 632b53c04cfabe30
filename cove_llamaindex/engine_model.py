"""A query engine as a COVE `Model`, for the length of one query."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from types import MethodType
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.llms import LLM
from llama_index.core.query_engine import (
    CitationQueryEngine,
    MultiStepQueryEngine,
    NLSQLTableQueryEngine,
    RetrieverQueryEngine,
    RouterQueryEngine,
    SQLTableRetrieverQueryEngine,
    SubQuestionQueryEngine,
    ToolRetrieverRouterQueryEngine,
    TransformQueryEngine,
)
from llama_index.core.schema import NodeWithScore, QueryBundle

from cove_core import Model, Passage, Reply, Request, Withdrawals
from cove_llamaindex.models import (
    as_query,
    hides_end_of_stream,
    name_of,
    provider_of,
    standing_in,
    with_settings,
)
from cove_llamaindex.recording import Recording, Synthesis, record
from cove_llamaindex.responses import (
    class_of,
    first_cut,
    is_stock,
    output_cls_behind,
    output_cls_of,
    reply_of,
)
from cove_llamaindex.sources import passages_of

_WHOLE_ANSWERS = ("answer", "regenerate", "sample")
# These hand on a synthesiser's answer as it is, whatever it says.
_TRANSPARENT = (
    CitationQueryEngine,
    MultiStepQueryEngine,
    NLSQLTableQueryEngine,
    RetrieverQueryEngine,
    RouterQueryEngine,
    SQLTableRetrieverQueryEngine,
    SubQuestionQueryEngine,
    ToolRetrieverRouterQueryEngine,
    TransformQueryEngine,
)


class EngineModel(Model):
    """Runs an engine's retrieval or query once, since either may write, as SQL does.

    Every further request is a synthesis on the same nodes, so that the templates, the system
    messages and whatever the synthesiser does to its output apply to it too.
    """

    def __init__(
        self, engine: BaseQueryEngine, query: QueryBundle, withdrawals: Mapping[str, Withdrawals]
    ) -> None:
        # Its `retrieve` and `synthesize` would each run the transform, which may cost a call.
        while type(engine) is TransformQueryEngine:
            query = engine._query_transform.run(query, engine._transform_metadata)
            engine = engine._query_engine
        self.query = query
        self.nodes: list[NodeWithScore] | None = None
        """What to synthesise on. None where no synthesis can stand in for the engine."""
        self.response: RESPONSE_TYPE = Response(None)
        """The engine's response, whose nodes, metadata and kind the checked answer takes on."""
        self.syntheses: list[Synthesis] = []
        """Those of the first answer, and of the retrieval before it."""
        self.has_source = self._splits = _can_split(engine)
        """Whether the engine looks for a source, be there one or not."""
        self._engine: Any = engine
        self._synthesizer = getattr(engine, "_response_synthesizer", None)
        self._retrieval = Recording(is_wrapped=True)
        self._fallback: LLM | None = None
        self._asked = False
        self._withdrawals = withdrawals
        self.output_cls = output_cls_of(self._synthesizer) if self._splits else None
        self.name = name_of(self._llm) if self._splits and self._llm else type(engine).__name__
        self.provider = provider_of(self._llm) if self._llm else None

    @property
    def _llm(self) -> LLM | None:
        return getattr(self._synthesizer, "_llm", None)

    @property
    def can_repair(self) -> bool:
        """No synthesis can mend a sub-answer that was cut off."""
        return bool(self.nodes) and not first_cut(self._retrieval.calls)

    def passages(self) -> list[Passage]:
        nodes = self.response.source_nodes if self._asked else self.nodes or []
        return passages_of(nodes, self.syntheses)

    def on(self, fallback: LLM | None) -> "EngineModel | None":
        """The same synthesis with another LLM, if the engine has one to replace."""
        if fallback is None or self._llm is None:
            return None
        twin = copy(self)
        twin.name, twin.provider, twin._asked = name_of(fallback), provider_of(fallback), True
        twin._fallback = standing_in(fallback, self._llm)
        return twin

    def retrieve(self) -> None:
        if self._splits:
            with record(self._retrieval):
                self.nodes = self._engine.retrieve(self.query)
            self.syntheses += self._retrieval.syntheses

    async def aretrieve(self) -> None:
        if self._splits and hasattr(self._engine, "aretrieve"):
            with record(self._retrieval):
                self.nodes = await self._engine.aretrieve(self.query)
            self.syntheses += self._retrieval.syntheses
        elif self._splits:
            await asyncio.to_thread(self.retrieve)

    def complete(self, request: Request) -> Reply:
        while True:
            with self._settings(request) as settings:
                return self._ask(request, settings)

    async def acomplete(self, request: Request) -> Reply:
        while True:
            with self._settings(request) as settings:
                return await self._aask(request, settings)

    @property
    def can_stream(self) -> bool:
        is_streaming = getattr(self._synthesizer, "_streaming", False)
        is_known = self._llm is not None and not hides_end_of_stream(self._llm)
        return bool(self.nodes and is_streaming and is_known and is_stock(type(self._synthesizer)))

    def stream(self, request: Request) -> Iterator[str | Reply]:
        recording, pieces = self._recording(), list[str]()
        with _listening(recording):
            response = self._writer_for(_settings_of(request)).synthesize(
                self._query_for(request), self.nodes
            )
        while isinstance(response, StreamingResponse):
            piece = None
            with _listening(recording):  # between two pieces, the caller runs
                piece = next(response.response_gen, None)
            if piece is None:
                response.response_txt = "".join(pieces)
                break
            pieces.append(piece)
            yield piece
        yield self._read(recording, response, StreamingResponse)

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        recording, pieces = self._recording(), list[str]()
        with _listening(recording):
            response = await self._writer_for(_settings_of(request)).asynthesize(
                self._query_for(request), self.nodes
            )
        while isinstance(response, AsyncStreamingResponse):
            piece = None
            with _listening(recording):
                piece = await anext(response.response_gen, None)
            if piece is None:
                response.response_txt = "".join(pieces)
                break
            pieces.append(piece)
            yield piece
        yield self._read(recording, response, AsyncStreamingResponse)

    def _recording(self) -> Recording:
        return Recording(
            is_wrapped=True, calls=list(filter(None, [first_cut(self._retrieval.calls)]))
        )

    @contextmanager
    def _settings(self, request: Request) -> Iterator[dict[str, Any]]:
        """What COVE adds to a synthesis. The block ends with no error if it must be run again."""
        withdrawals = self._withdrawals[self.name]
        ours = withdrawals.allowed(temperature=request.temperature, max_tokens=request.max_tokens)
        try:
            yield ours
        except Exception as error:
            if self.nodes is None or not withdrawals.withdraw(error, ours):
                raise

    def _ask(self, request: Request, settings: dict[str, Any]) -> Reply:
        query, response = self._query_for(request), None
        with _listening(recording := self._recording()):
            if self.nodes is None:
                response = self._engine.query(query)
            else:
                response = self._writer_for(settings).synthesize(query, self.nodes)
            if isinstance(response, StreamingResponse):
                response.get_response()
        return self._read(recording, response, StreamingResponse)

    async def _aask(self, request: Request, settings: dict[str, Any]) -> Reply:
        query, response = self._query_for(request), None
        with _listening(recording := self._recording()):
            if self.nodes is None:
                response = await self._engine.aquery(query)
            else:
                response = await self._writer_for(settings).asynthesize(query, self.nodes)
            if isinstance(response, AsyncStreamingResponse):
                await response.get_response()
            elif isinstance(response, StreamingResponse):
                await asyncio.to_thread(response.get_response)
        return self._read(recording, response, AsyncStreamingResponse)

    def _query_for(self, request: Request) -> QueryBundle:
        text = as_query(request.messages)
        if request.purpose not in _WHOLE_ANSWERS and self.nodes:
            # The request quotes its source, which the engine is about to show again.
            source = "\n\n".join(passage.text for passage in passages_of(self.nodes)).strip()
            text = text.replace(source, "(the context above)", 1) if source else text
        return with_text(self.query, text)

    def _writer_for(self, settings: dict[str, Any]) -> Any:
        """What synthesises. Queries share the engine, so another LLM goes into a copy."""
        synthesizer: Any = self._synthesizer
        llm = self._llm and with_settings(self._fallback or self._llm, **settings)
        holds_stream = (
            llm and getattr(synthesizer, "_streaming", False) and hides_end_of_stream(llm)
        )
        if llm is self._llm and not holds_stream:
            return self._engine if self._splits else synthesizer
        twin = copy(synthesizer)
        twin._llm = llm
        if holds_stream:  # Nothing is shown before it has been checked, so nothing is lost.
            twin._streaming = False
        for name, value in vars(synthesizer).items():  # Refine keeps a method bound to itself
            if isinstance(value, MethodType) and value.__self__ is synthesizer:
                setattr(twin, name, MethodType(value.__func__, twin))
        if not self._splits:
            return twin
        engine = copy(self._engine)
        engine._response_synthesizer = twin
        return engine

    def _read(self, recording: Recording, response: RESPONSE_TYPE | None, streamed: Any) -> Reply:
        last = recording.last
        around = [self._engine, *(last.engines if last else ())]
        is_transparent = all(type(engine) in _TRANSPARENT for engine in around)
        is_bare = is_transparent and last is not None and is_stock(type(last.synthesizer))
        reply = reply_of(recording, response, is_bare)
        if not self._asked:
            self._learn_from_first(recording, response)
            if (
                type(self.response) is Response
                and getattr(self._synthesizer, "_streaming", False)
                and self._splits
            ):
                self.response = streamed(None, self.response.source_nodes, self.response.metadata)
            if last and not self._splits and is_transparent and response is last.response:
                self._synthesizer, self.nodes = last.synthesizer, last.nodes
                self._retrieval.calls = recording.calls[: last.first_call]
        return reply

    def _learn_from_first(self, recording: Recording, response: RESPONSE_TYPE | None) -> None:
        last = recording.last
        self._asked = True
        self.response = response or _unanswered(last.source_nodes if last else [])
        self.syntheses += recording.syntheses
        self.has_source |= bool(self.response.source_nodes or recording.retrieved or last)
        self.output_cls = output_cls_behind(recording, response) or class_of(self.response)
        if not self._splits and (calls := recording.answering_calls):
            self.name, self.provider = name_of(calls[-1].llm), provider_of(calls[-1].llm)


def _settings_of(request: Request) -> dict[str, Any]:
    return {"temperature": request.temperature, "max_tokens": request.max_tokens}


def _can_split(engine: BaseQueryEngine) -> bool:
    """Whether `query` is `retrieve` and then `synthesize`, with nothing added by a subclass."""
    querying = {"query", "aquery", "_query", "_aquery"}
    owner = next(kind for kind in type(engine).__mro__ if querying & vars(kind).keys())
    is_plain = is_stock(owner) and owner is not TransformQueryEngine
    return is_plain and {"retrieve", "synthesize", "asynthesize"} <= vars(owner).keys()


def with_text(query: QueryBundle, text: str) -> QueryBundle:
    """A query with other words for the LLM, and the same words to embed."""
    if text == query.query_str:
        return query
    return replace(query, query_str=text, custom_embedding_strs=query.embedding_strs)


def _unanswered(nodes: list[NodeWithScore]) -> Response:
    return Response(None, nodes, {node.node_id: node.metadata for node in nodes})


@contextmanager
def _listening(recording: Recording) -> Iterator[None]:
    """Record a query. A reply that LlamaIndex raises on is a bad answer, not an error."""
    try:
        with record(recording):
            yield
    except (ValueError, TypeError, RuntimeError):
        last = next(reversed(recording.answering_calls), None)
        is_unparsed = last and last.rejected and output_cls_behind(recording, None)
        if not (is_unparsed or (last and last.ended_early)):
            raise
