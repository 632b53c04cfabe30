"""A LangChain model as a COVE `Model`."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, cast

from langchain_core.callbacks import BaseCallbackHandler, BaseCallbackManager
from langchain_core.language_models import BaseLanguageModel, BaseLLM
from langchain_core.messages import AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.outputs import LLMResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.tracers._streaming import _StreamingCallbackHandler

from cove_core import Model, ProviderError, Reply, Request, UsageError, Withdrawals
from cove_langchain.messages import to_langchain
from cove_langchain.replies import reply_in_error, reply_of, reply_of_result, unclosed
from cove_langchain.wrappers import Llm, backups_of, name_of, provider_of, tuned, unwrap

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
    withdrawals: Withdrawals = field(default_factory=Withdrawals)
    """Share it between runs."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The caller's options for each call, such as `stop`."""

    def __post_init__(self) -> None:
        if isinstance(self.llm, DynamicRunnable):
            self.llm, self.config = self.llm.prepare(self.config)
        if self.arguments:
            self.llm = self.llm.bind(**self.arguments)
        self.name, self.provider = name_of(self.llm), provider_of(self.llm)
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
        ours = self.withdrawals.allowed(
            temperature=request.temperature,
            max_tokens=request.max_tokens,
            response_format=self._response_format(request.schema),
        )
        llm = tuned(
            self.llm,
            fresh=request.purpose != "answer",
            stream=stream,
            temperature=ours.get("temperature"),
            max_tokens=ours.get("max_tokens"),
        )
        timeout = request.timeout if self._is_openai else None
        arguments = {"response_format": ours.get("response_format"), "timeout": timeout}
        llm = self.bind(llm, {name: value for name, value in arguments.items() if value})
        call = _Call(llm, self._input(request), self.config if stream else unstreamed(self.config))
        try:
            yield call
        except Exception as error:
            call.reply = reply_in_error(error)
            if self._is_openai and isinstance(error, IndexError):
                raise ProviderError("The server sent no chat completion.") from error
            if not (call.reply or self.withdrawals.withdraw(error, ours)):
                raise
        else:
            call.reply = call.read()
        call.reply = call.reply and call.signed(call.reply, self.llm)

    def _input(self, request: Request) -> Any:
        messages = to_langchain(request.messages)
        # A plain LLM would put "Human: " before a lone message.
        if isinstance(self._model, BaseLLM) and [m.type for m in messages] == ["human"]:
            return str(messages[0].text)
        return messages

    def _response_format(self, schema: dict[str, Any] | None) -> dict[str, Any] | None:
        if not (schema and schema.get("type") == "object" and self._has_schema_mode()):
            return None
        spec = {"name": "answer", "schema": schema, "strict": False}
        return {"type": "json_schema", "json_schema": spec}

    def _has_schema_mode(self) -> bool:
        """Only OpenAI and Azure are known to. A fallback may be any other provider."""
        client = getattr(self._model, "root_async_client", None)
        if client is None or hasattr(self.llm, "fallbacks"):
            return False
        taken = {*self._bound, *self._model.model_kwargs}
        is_free = taken.isdisjoint(("tools", "response_format", "text"))
        return is_free and bool(_OPENAI_HOSTS.search(client.base_url.host))


class Witness(BaseCallbackHandler):
    """Hears which model takes a call: a backup or a middleware's choice may do so."""

    run_inline = True

    def __init__(self) -> None:
        self.name: str | None = None
        self.provider: str | None = None

    def on_llm_start(self, serialized: Any, prompts: Any, **run: Any) -> None:
        told = run.get("metadata") or {}
        self.name = told.get("ls_model_name") or (run.get("invocation_params") or {}).get("_type")
        self.provider = told.get("ls_provider")

    def on_chat_model_start(self, serialized: Any, messages: Any, **run: Any) -> None:
        self.on_llm_start(serialized, messages, **run)

    def signed(self, reply: Reply, asked: Llm) -> Reply:
        """The reply with the name of the model that gave it, if that is not the one asked."""
        is_model = isinstance(unwrap(asked)[0], BaseLanguageModel)
        if not is_model or self.name in (None, name_of(asked)):
            return reply
        known = {name_of(backup): provider_of(backup) for backup in backups_of(asked)}
        provider = known.get(str(self.name), None if self.provider == "openai" else self.provider)
        return replace(reply, model=self.name, provider=provider)


class _Call(Witness):
    """One call. It listens to its own run, which alone has a plain LLM's finish reason."""

    def __init__(self, llm: Llm, prompt: Any, config: RunnableConfig | None) -> None:
        super().__init__()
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
        reply = reply_of(output)
        if isinstance(output, AIMessageChunk) and reply.finish_reason in (None, "dropped"):
            is_excused = getattr(unwrap(self.llm)[0], "require_finish_signal", None) is False
            reply.finish_reason = (
                None if is_excused else reply.finish_reason or unclosed(self.provider)
            )
        return reply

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


def unstreamed(config: RunnableConfig | None = None, *, unseen: bool = False) -> RunnableConfig:
    """The config of a call that `astream_events` and its like must not turn into a stream.

    Their listeners would show a reply before it has been checked. They still hear the call start
    and end, unless it is `unseen`. Not every model takes `stream=False`, which would do the same.
    """
    config = ensure_config(config)
    if isinstance(callbacks := config.get("callbacks"), BaseCallbackManager):
        config["callbacks"] = callbacks = callbacks.copy()
        for handler in list(callbacks.handlers):
            if isinstance(handler, _StreamingCallbackHandler):
                callbacks.remove_handler(handler)
                if not unseen:
                    callbacks.add_handler(cast(BaseCallbackHandler, _Untapped(handler)))
    return config


class _Untapped:
    """A listener without the methods by which a model knows that it wants a stream."""

    def __init__(self, handler: object) -> None:
        self._handler = handler

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("tap_output", "_")):
            raise AttributeError(name)
        return getattr(self._handler, name)


def require_model(llm: object) -> None:
    if not isinstance(llm, Runnable):
        raise UsageError(f"Expected a LangChain chat model or LLM, not {type(llm).__name__}.")
