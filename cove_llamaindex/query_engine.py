"""`CoveQueryEngine`: any query engine, with its answers checked and repaired."""

from asyncio import to_thread
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Generator
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.callbacks import CBEventType, EventPayload
from llama_index.core.llms import LLM
from llama_index.core.prompts.mixin import PromptDictType, PromptMixinType
from llama_index.core.schema import NodeWithScore, QueryBundle

from cove_core import (
    Cove,
    Delivery,
    Final,
    Finding,
    Gate,
    Memory,
    Options,
    Partial,
    Policy,
    Reply,
    Report,
    Request,
    UsageError,
    Withdrawals,
    verify,
)
from cove_llamaindex.chat_model import ChatModel
from cove_llamaindex.engine_model import EngineModel
from cove_llamaindex.models import SOURCE_ROLE, name_of
from cove_llamaindex.responses import response_of, without_answers
from cove_llamaindex.sql import QueryRefused, with_checked_queries


class CoveQueryEngine(BaseQueryEngine):
    """Checks an engine's answer against its source nodes, and repairs it on the same nodes.

    The report is in `response.metadata["cove"]`. A flagged answer is withheld: text becomes
    `WITHHELD`, and a typed value raises `VerificationError`.

    Args:
        query_engine: The engine to wrap.
        memory: A path, a database URL or a `Memory`. Left out, it lives in the process.
        policy: Budgets, switches and limits.
        fallback: An LLM that takes the last try of a repair.
        judge: An LLM that is asked, in one call, about the claims that no check could settle.
        strict: For a flagged answer, True raises, False delivers it, and a function of the report
            gives the answer to use.
        on_report: Called with the report on each answer.
        verified_stream: Let a streaming engine release each sentence once it has been checked.
            The report is then there only when the stream has been read.
        options: The keyword arguments of `verify`. `schema` defaults to the engine's `output_cls`.
    """

    def __init__(
        self,
        query_engine: BaseQueryEngine,
        *,
        memory: Memory | str | PathLike[str] | None = None,
        policy: Policy | None = None,
        fallback: LLM | None = None,
        judge: LLM | None = None,
        strict: bool | Callable[[Report], Any] | None = None,
        on_report: Callable[[Report], object] | None = None,
        verified_stream: bool = False,
        **options: Unpack[Options],
    ) -> None:
        if not isinstance(query_engine, BaseQueryEngine):
            raise UsageError(
                f"query_engine must be a query engine, not {type(query_engine).__name__}. "
                "For an index, pass index.as_query_engine(llm=llm)."
            )
        if fallback is not None:
            name_of(fallback)
        self._judge = None if judge is None else ChatModel(judge)
        verify("", policy=policy, **options)  # refuse a broken schema before any call is paid for
        super().__init__(query_engine.callback_manager)
        self.memory = memory if isinstance(memory, Memory) else Memory(memory)
        self._engine, self._policy, self._options = query_engine, policy or Policy(), options
        self._fallback, self._delivery = fallback, Delivery(strict, on_report)
        self._verified_stream = verified_stream
        self._withdrawals: dict[str, Withdrawals] = defaultdict(Withdrawals)

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        payload = {EventPayload.QUERY_STR.value: query_bundle.query_str}
        with self.callback_manager.event(CBEventType.QUERY, payload) as event:
            model = EngineModel(self._checked_engine(), query_bundle, self._withdrawals)
            try:
                model.retrieve()
                response = self._answer(model)
            except QueryRefused as refused:
                response = self._refuse(refused.report)
            event.on_end({EventPayload.RESPONSE: response})
        return response

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        payload = {EventPayload.QUERY_STR.value: query_bundle.query_str}
        with self.callback_manager.event(CBEventType.QUERY, payload) as event:
            model = EngineModel(self._checked_engine(), query_bundle, self._withdrawals)
            try:
                await model.aretrieve()
                response = await self._aanswer(model)
            except QueryRefused as refused:
                response = self._refuse(refused.report)
            event.on_end({EventPayload.RESPONSE: response})
        return response

    def _checked_engine(self) -> BaseQueryEngine:
        policy = replace(self._policy, prevention=False, consistency="never")
        return with_checked_queries(
            self._engine, lambda llm: Cove(ChatModel(llm), memory=self.memory, policy=policy)
        )

    def _refuse(self, report: Report) -> RESPONSE_TYPE:
        """A query that did not run leaves no answer to give, whatever `strict` is."""
        report = replace(report, verdict="fail", value=None, confidence=0.0)
        self._delivery.announce(report)
        other = self._delivery.substitute(report, typed=self._options.get("schema") is not None)
        return response_of(report, Response(None), other)

    def _answer(self, model: EngineModel) -> RESPONSE_TYPE:
        if self._streams(model):
            return self._streamed(model)
        # With no nodes in hand, only the engine's answer can show its source.
        reply = None if model.nodes else model.complete(_as_asked(model))
        if report := _without_source(model, reply):
            return self._respond(model, report)
        prompt, options = self._case(model)
        return self._respond(model, self._cove(model).run(prompt, reply=reply, **options))

    async def _aanswer(self, model: EngineModel) -> RESPONSE_TYPE:
        if self._streams(model):
            return self._astreamed(model)
        reply = None if model.nodes else await model.acomplete(_as_asked(model))
        if report := _without_source(model, reply):
            return self._respond(model, report)
        prompt, options = self._case(model)
        return self._respond(model, await self._cove(model).arun(prompt, reply=reply, **options))

    def _streams(self, model: EngineModel) -> bool:
        return self._verified_stream and model.can_stream and self._schema(model) is None

    def _streamed(self, model: EngineModel) -> StreamingResponse:
        cove, (prompt, options), metadata = self._cove(model), self._case(model), dict[str, Any]()

        def pieces() -> Generator[str, None, None]:
            gate = cove.gate(prompt, **options)
            for event in cove.stream(prompt, **options):
                yield from self._released(event, gate, metadata)

        return StreamingResponse(pieces(), model.nodes or [], metadata)

    def _astreamed(self, model: EngineModel) -> AsyncStreamingResponse:
        cove, (prompt, options), metadata = self._cove(model), self._case(model), dict[str, Any]()

        async def pieces() -> AsyncGenerator[str, None]:
            gate = cove.gate(prompt, **options)
            async for event in cove.astream(prompt, **options):
                for piece in await to_thread(self._released, event, gate, metadata):
                    yield piece

        return AsyncStreamingResponse(pieces(), model.nodes or [], metadata)

    def _released(self, event: object, gate: Gate, metadata: dict[str, Any]) -> list[str]:
        if isinstance(event, Final):
            metadata["cove"] = event.report.to_dict()
            self._delivery.announce(event.report)
            return [self._delivery.ending(gate.close(event.report), event.report)]
        return [piece.text for piece in gate.add(event.delta)] if isinstance(event, Partial) else []

    def _cove(self, model: EngineModel) -> Cove:
        policy = self._policy
        if not model.can_repair:
            policy = replace(policy, repair=False, consistency="never")
        if not model.has_source and self._options.get("context") is None:
            policy = replace(policy, task_metrics=False)  # the question is no source
        fallback = model.on(self._fallback)
        return Cove(model, memory=self.memory, policy=policy, fallback=fallback, judge=self._judge)

    def _case(self, model: EngineModel) -> tuple[list[dict[str, Any]], Options]:
        passages = model.passages()
        options: Options = {"context": passages if model.has_source else None, **self._options}
        options["schema"] = self._schema(model)
        # The source has a message of its own, which the engine leaves out: it shows the nodes.
        source = "\n\n".join(["Source:", *(passage.text for passage in passages)])
        return [{"role": SOURCE_ROLE, "content": source}, *_as_asked(model).messages], options

    def _schema(self, model: EngineModel) -> Any:
        schema = self._options.get("schema")
        return model.output_cls if schema is None else schema

    def _respond(self, model: EngineModel, report: Report) -> RESPONSE_TYPE:
        self._delivery.announce(report)
        other = self._delivery.substitute(report, typed=self._schema(model) is not None)
        if other is None:
            return response_of(report, model.response)
        return response_of(report, without_answers(model.response, model.syntheses), other)

    def retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._engine.retrieve(query_bundle)

    # The prompts keep the engine's own keys: `update_prompts` cannot go two modules deep.
    def get_prompts(self) -> PromptDictType:
        return self._engine.get_prompts()

    def update_prompts(self, prompts_dict: PromptDictType) -> None:
        self._engine.update_prompts(prompts_dict)

    def _get_prompt_modules(self) -> PromptMixinType:
        return self._engine._get_prompt_modules()


def _as_asked(model: EngineModel) -> Request:
    return Request([{"role": "user", "content": model.query.query_str}])


def _without_source(model: EngineModel, reply: Reply | None) -> Report | None:
    """No model was at fault, so there is nothing to repair or to learn."""
    metadata = model.response.metadata or {}
    if "sql_query" in metadata and "result" not in metadata:
        finding = Finding("source_is_error", "", "The query failed in the database.", "fatal")
    elif reply is not None and not (reply.text or model.response.source_nodes):
        finding = Finding(
            "no_source", "", "The engine found no source, and gave no answer.", "fatal"
        )
    else:
        return None
    return Report(verdict="fail", value=None, confidence=0.0, findings=[finding])
