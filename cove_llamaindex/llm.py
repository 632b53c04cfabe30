"""`CoveLLM`: an LLM whose replies are checked, for chat engines, agents and structured output."""

from asyncio import to_thread
from collections.abc import Callable, Sequence
from copy import copy
from os import PathLike
from typing import Any, Unpack

from llama_index.core.base.llms.generic_utils import (
    achat_to_completion_decorator,
    astream_chat_to_completion_decorator,
    chat_to_completion_decorator,
    stream_chat_to_completion_decorator,
)
from llama_index.core.base.llms.types import ChatResponseAsyncGen, ChatResponseGen, ToolCallBlock
from llama_index.core.llms import LLM, ChatMessage, ChatResponse, LLMMetadata
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.prompts import BasePromptTemplate
from pydantic import PrivateAttr
from pydantic_core import to_json

from cove_core import (
    WITHHELD,
    Cove,
    Delivery,
    Final,
    Gate,
    Memory,
    Options,
    Partial,
    Policy,
    Reply,
    Report,
    verify,
)
from cove_llamaindex.calls import Call
from cove_llamaindex.chat_model import ChatModel, reply_of_call
from cove_llamaindex.messages import conversation_of, prompt_of
from cove_llamaindex.tool_turns import objections, with_hints

Messages = Sequence[ChatMessage]


class CoveLLM(FunctionCallingLLM):
    """Checks each reply against its conversation, and each tool call before it runs.

    A flagged answer is withheld. A response has the verdict in `additional_kwargs["cove"]`.
    The arguments after `llm` are those of `CoveQueryEngine`.
    """

    _llm: Any = PrivateAttr()
    _cove: Cove = PrivateAttr()
    _delivery: Delivery = PrivateAttr()
    _options: Options = PrivateAttr()

    def __init__(
        self,
        llm: LLM,
        *,
        memory: Memory | str | PathLike[str] | None = None,
        policy: Policy | None = None,
        fallback: LLM | None = None,
        judge: LLM | None = None,
        strict: bool | Callable[[Report], Any] | None = None,
        on_report: Callable[[Report], object] | None = None,
        **options: Unpack[Options],
    ) -> None:
        model = ChatModel(llm)
        verify("", policy=policy, **options)  # refuse a broken schema before any call is paid for
        super().__init__(system_prompt=llm.system_prompt, callback_manager=llm.callback_manager)
        backup, second = (None if it is None else ChatModel(it) for it in (fallback, judge))
        self._cove = Cove(model, memory=memory, policy=policy, fallback=backup, judge=second)
        self._llm, self._delivery, self._options = llm, Delivery(strict, on_report), options

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata.model_validate(dict(self._llm.metadata) | {"is_chat_model": True})

    def chat(self, messages: Messages, **kwargs: Any) -> ChatResponse:
        if kwargs.get("tools"):
            return self._with_tools(list(messages), kwargs)
        return self._response(self._with(kwargs).run(prompt_of(messages), **self._about(messages)))

    async def achat(self, messages: Messages, **kwargs: Any) -> ChatResponse:
        if kwargs.get("tools"):
            return await self._awith_tools(list(messages), kwargs)
        cove = self._with(kwargs)
        return self._response(await cove.arun(prompt_of(messages), **self._about(messages)))

    def stream_chat(self, messages: Messages, **kwargs: Any) -> ChatResponseGen:
        if kwargs.get("tools"):
            yield self.chat(messages, **kwargs)
            return
        prompt, options, said = prompt_of(messages), self._about(messages), list[str]()
        gate = self._cove.gate(prompt, **options)
        for event in self._with(kwargs).stream(prompt, **options):
            yield from self._chunks(event, gate, said)

    async def astream_chat(self, messages: Messages, **kwargs: Any) -> ChatResponseAsyncGen:
        async def chunks() -> ChatResponseAsyncGen:
            if kwargs.get("tools"):
                yield await self.achat(messages, **kwargs)
                return
            prompt, options, said = prompt_of(messages), self._about(messages), list[str]()
            gate = self._cove.gate(prompt, **options)
            async for event in self._with(kwargs).astream(prompt, **options):
                for chunk in await to_thread(self._chunks, event, gate, said):
                    yield chunk

        return chunks()

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return chat_to_completion_decorator(self.chat)(prompt, **kwargs)

    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return await achat_to_completion_decorator(self.achat)(prompt, **kwargs)

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return stream_chat_to_completion_decorator(self.stream_chat)(prompt, **kwargs)

    async def astream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return await astream_chat_to_completion_decorator(self.astream_chat)(prompt, **kwargs)

    def structured_predict(
        self,
        output_cls: Any,
        prompt: BasePromptTemplate,
        llm_kwargs: dict[str, Any] | None = None,
        **variables: Any,
    ) -> Any:
        messages = self._get_messages(prompt, **variables)
        options = self._about(messages) | {"schema": output_cls}
        return self._value(self._with(llm_kwargs).run(prompt_of(messages), **options), typed=True)

    async def astructured_predict(
        self,
        output_cls: Any,
        prompt: BasePromptTemplate,
        llm_kwargs: dict[str, Any] | None = None,
        **variables: Any,
    ) -> Any:
        messages = self._get_messages(prompt, **variables)
        options = self._about(messages) | {"schema": output_cls}
        return self._value(
            await self._with(llm_kwargs).arun(prompt_of(messages), **options), typed=True
        )

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> Any:
        return self._llm.get_tool_calls_from_response(response, error_on_no_tool_call, **kwargs)

    def _prepare_chat_with_tools(
        self,
        tools: Any,
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        *_: Any,
        **kwargs: Any,
    ) -> dict[str, Any]:
        asked = (
            [ChatMessage(user_msg) if isinstance(user_msg, str) else user_msg] if user_msg else []
        )
        return {
            "messages": [*(chat_history or ()), *asked],
            **({"tools": tools, **kwargs} if tools else {}),
        }

    def _with_tools(self, history: list[ChatMessage], kwargs: dict[str, Any]) -> ChatResponse:
        history = self._hinted(history, kwargs["tools"])
        for _ in range(self._cove.policy.max_calls):
            response = self._llm.chat_with_tools(chat_history=list(history), **kwargs)
            if not _calls_tools(response):
                try:
                    report = self._cove.run(
                        prompt_of(history), reply=self._reply(response), **self._about(history)
                    )
                except Exception as error:
                    report = _best_before(error, history)
                return self._response(report)
            if self._may_run(response, history, kwargs["tools"]):
                return response  # type: ignore[no-any-return]
        return _said(WITHHELD)

    async def _awith_tools(
        self, history: list[ChatMessage], kwargs: dict[str, Any]
    ) -> ChatResponse:
        history = await to_thread(self._hinted, history, kwargs["tools"])
        for _ in range(self._cove.policy.max_calls):
            response = await self._llm.achat_with_tools(chat_history=list(history), **kwargs)
            if not _calls_tools(response):
                try:
                    report = await self._cove.arun(
                        prompt_of(history), reply=self._reply(response), **self._about(history)
                    )
                except Exception as error:
                    report = _best_before(error, history)
                return self._response(report)
            if await to_thread(self._may_run, response, history, kwargs["tools"]):
                return response  # type: ignore[no-any-return]
        return _said(WITHHELD)

    def _hinted(self, history: list[ChatMessage], tools: Any) -> list[ChatMessage]:
        return with_hints(history, tools, self._cove, self._options.get("schema"))

    def _may_run(self, response: ChatResponse, history: list[ChatMessage], tools: Any) -> bool:
        """If not, the history gains the turn with its refusals, for the model to try again."""
        refusals = objections(
            response, self._reply(response), history, tools, self._cove, self._delivery
        )
        history += [response.message, *refusals] if refusals else []
        return not refusals

    def _reply(self, response: ChatResponse) -> Reply:
        call = Call(self._llm)
        call.hear(response)
        return reply_of_call(call)

    def _about(self, messages: Messages) -> Options:
        return {"conversation": conversation_of(messages), **self._options}

    def _with(self, arguments: dict[str, Any] | None) -> Cove:
        if not arguments:
            return self._cove
        cove = copy(self._cove)
        cove.model = ChatModel(self._llm, arguments)
        return cove

    def _value(self, report: Report, typed: bool) -> Any:
        self._delivery.announce(report)
        other = self._delivery.substitute(report, typed=typed)
        return report.value if other is None else other

    def _response(self, report: Report) -> ChatResponse:
        value = self._value(report, typed=self._options.get("schema") is not None)
        value = report.raw if value is None else value
        text = value if isinstance(value, str) else to_json(value, by_alias=True).decode()
        return _said(text, cove=Delivery.summary(report))

    def _chunks(self, event: object, gate: Gate, said: list[str]) -> list[ChatResponse]:
        if self._options.get("schema") is not None:
            return [self._response(event.report)] if isinstance(event, Final) else []
        if isinstance(event, Final):
            self._delivery.announce(event.report)
            said.append(self._delivery.ending(gate.close(event.report), event.report))
            return [_said("".join(said), said[-1], cove=Delivery.summary(event.report))]
        pieces = gate.add(event.delta) if isinstance(event, Partial) else []
        said += [piece.text for piece in pieces]
        return [_said("".join(said), piece.text) for piece in pieces]


def _said(text: str, delta: str | None = None, **extras: Any) -> ChatResponse:
    message = ChatMessage(role="assistant", content=text)
    return ChatResponse(
        message=message, delta=text if delta is None else delta, additional_kwargs=extras
    )


def _calls_tools(response: ChatResponse) -> bool:
    return any(isinstance(block, ToolCallBlock) for block in response.message.blocks)


def _best_before(error: Exception, history: Messages) -> Report:
    """Once a tool has run, an error in a repair must not cost the agent its state."""
    report: Report | None = getattr(error, "cove_report", None)
    if report is None or all(message.role != "tool" for message in history):
        raise error
    return report
