"""A LangChain model as a COVE `Model`."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseLLM
from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config
from langchain_core.runnables.configurable import DynamicRunnable

from cove_core import Model, ProviderError, Reply, Request, UsageError
from cove_langchain.messages import to_langchain
from cove_langchain.replies import reply_in_error, reply_of, reply_of_result
from cove_langchain.wrappers import Llm, name_of, tuned, unwrap

OWN_CALL = "cove"
"""Tags the calls that COVE makes and records itself."""

_OPENAI_HOSTS = re.compile(r"(^|\.)(openai\.com|azure\.com)$")


class NamedModel(Model):
    """Stands for a model that somebody else calls. The memory needs only its name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def complete(self, request: Request) -> Reply:
        raise UsageError(f"COVE knows only the name of {self.name}, and cannot call it.")


@dataclass
class LangChainModel(Model):
    """Lives for one run, so that it can hand that run's config to each call."""

    llm: Llm
    config: RunnableConfig | None = None
    refused: set[str] = field(default_factory=set)
    """Arguments that COVE added and the provider rejected. Share it between runs."""

    def __post_init__(self) -> None:
        if isinstance(self.llm, DynamicRunnable):
            self.llm, self.config = self.llm.prepare(self.config)
        self.name = name_of(self.llm)
        self._model, self._bound = unwrap(self.llm)
        self._is_openai = hasattr(self._model, "openai_api_base")

    def complete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.output = call.llm.invoke(call.input, call.config)
            if call.reply:
                return call.reply

    async def acomplete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.output = await call.llm.ainvoke(call.input, call.config)
            if call.reply:
                return call.reply

    def stream(self, request: Request) -> Iterator[str | Reply]:
        while True:
            with self._call(request, stream=True) as call:
                yield from map(call.add, call.llm.stream(call.input, call.config))
            if call.reply:
                yield call.reply
                return

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        while True:
            with self._call(request, stream=True) as call:
                async for chunk in call.llm.astream(call.input, call.config):
                    yield call.add(chunk)
            if call.reply:
                yield call.reply
                return

    def bind(self, llm: Llm, arguments: dict[str, Any]) -> Llm:
        """The runnable that takes one call."""
        return llm.bind(**arguments) if arguments else llm

    @contextmanager
    def _call(self, request: Request, stream: bool = False) -> Iterator["_Call"]:
        """Set up a call and read its reply. It leaves none if the call must be made again."""
        temperature = None if "temperature" in self.refused else request.temperature
        fresh = request.purpose != "answer"
        llm = tuned(self.llm, fresh=fresh, temperature=temperature, max_tokens=request.max_tokens)
        arguments = self._arguments(request, stream)
        optional = {"temperature": temperature, "response_format": arguments.get("response_format")}
        call = _Call(self.bind(llm, arguments), self._input(request), self.config)
        try:
            yield call
        except Exception as error:
            call.reply = reply_in_error(error)
            if self._is_openai and isinstance(error, IndexError):
                raise ProviderError("The server sent no chat completion.") from error
            if not (call.reply or self._drop_refused(error, optional)):
                raise
        else:
            call.reply = call.read()
            if stream and self._is_openai and call.reply.finish_reason is None:
                raise ProviderError("The stream ended before the server finished its reply.")

    def _input(self, request: Request) -> Any:
        messages = to_langchain(request.messages)
        # A plain LLM would put "Human: " before a lone message.
        if isinstance(self._model, BaseLLM) and [m.type for m in messages] == ["human"]:
            return str(messages[0].text)
        return messages

    def _arguments(self, request: Request, stream: bool) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        # Otherwise `astream_events` makes a chat model stream an answer that may be rejected.
        if not stream and hasattr(self._model, "bind_tools"):
            arguments["stream"] = False
        if self._is_openai and request.timeout is not None:
            arguments["timeout"] = request.timeout
        if request.schema and request.schema.get("type") == "object" and self._has_schema_mode():
            spec = {"name": "answer", "schema": request.schema, "strict": False}
            arguments["response_format"] = {"type": "json_schema", "json_schema": spec}
        return arguments

    def _has_schema_mode(self) -> bool:
        """Only OpenAI and Azure are known to. A fallback may be any other provider."""
        client = getattr(self._model, "root_async_client", None)
        if client is None or hasattr(self.llm, "fallbacks"):
            return False
        taken = {*self._bound, *self._model.model_kwargs, *self.refused}
        is_free = taken.isdisjoint(("tools", "response_format", "text"))
        return is_free and bool(_OPENAI_HOSTS.search(client.base_url.host))

    def _drop_refused(self, error: Exception, optional: dict[str, Any]) -> bool:
        """Some models reject an argument that COVE added. Stop sending it to them."""
        if getattr(error, "status_code", None) != 400:
            return False
        refused = {
            name for name, sent in optional.items() if sent is not None and name in str(error)
        }
        self.refused |= refused
        return bool(refused)


class _Call(BaseCallbackHandler):
    """One call. It listens to its own run, which alone has a plain LLM's finish reason."""

    run_inline = True

    def __init__(self, llm: Llm, prompt: Any, config: RunnableConfig | None) -> None:
        self.llm, self.input = llm, prompt
        self.config = quiet(config, self)
        self.output: Any = None
        self.reply: Reply | None = None
        self._chunks: list[Any] = []
        self._result: LLMResult | None = None

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> None:
        self._result = response

    def add(self, chunk: Any) -> str:
        """Take in a piece of a stream, and return its new text."""
        self._chunks.append(chunk)
        if isinstance(chunk, AIMessageChunk):
            return "".join(call["args"] or "" for call in chunk.tool_call_chunks) or str(chunk.text)
        return reply_of(chunk).text

    def read(self) -> Reply:
        output = self._joined() if self.output is None else self.output
        if isinstance(output, str) and self._result:
            return replace(reply_of_result(self._result), text=str(output))
        return reply_of(output)

    def _joined(self) -> Any:
        if self._chunks and isinstance(self._chunks[0], AIMessageChunk):
            return add_ai_message_chunks(*self._chunks)
        # A model that cannot stream yields its whole message.
        return self._chunks[0] if len(self._chunks) == 1 else "".join(self._chunks)


def quiet(config: RunnableConfig | None, *handlers: BaseCallbackHandler) -> RunnableConfig:
    """The config of a call whose reply has yet to be checked."""
    config = ensure_config(config)
    callbacks = config.get("callbacks") or []
    if isinstance(callbacks, list):
        callbacks = [*callbacks, *handlers]
    else:
        callbacks = callbacks.copy()
        for handler in handlers:
            callbacks.add_handler(handler)
    # "nostream" keeps the reply out of LangGraph's message stream.
    return {**config, "callbacks": callbacks, "tags": [*config["tags"], OWN_CALL, "nostream"]}


def require_model(llm: object) -> None:
    if not isinstance(llm, Runnable):
        raise UsageError(f"Expected a LangChain chat model or LLM, not {type(llm).__name__}.")
