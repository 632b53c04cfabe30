"""A LlamaIndex LLM as a COVE `Model`, for a request that no engine takes part in."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from llama_index.core.llms import LLM

from cove_core import Model, Reply, Request, Withdrawals
from cove_llamaindex.calls import Call
from cove_llamaindex.messages import to_llamaindex
from cove_llamaindex.models import hides_end_of_stream, name_of, provider_of, with_settings


class ChatModel(Model):
    def __init__(self, llm: LLM, arguments: dict[str, Any] | None = None) -> None:
        self._arguments = arguments or {}
        self.name, self.provider = name_of(llm), provider_of(llm)
        self._llm, self._withdrawals = llm, Withdrawals()

    def complete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.hear(call.llm.chat(call.prompt, **self._arguments))
                return reply_of_call(call)

    async def acomplete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.hear(await call.llm.achat(call.prompt, **self._arguments))
                return reply_of_call(call)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        if hides_end_of_stream(self._llm):
            yield from super().stream(request)
            return
        while True:
            with self._call(request) as call:
                for chunk in call.llm.stream_chat(call.prompt, **self._arguments):
                    call.hear(chunk)
                    yield chunk.delta or ""
                call.end_stream()
                yield reply_of_call(call)
                return

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        if hides_end_of_stream(self._llm):
            yield await self.acomplete(request)
            return
        while True:
            with self._call(request) as call:
                async for chunk in await call.llm.astream_chat(call.prompt, **self._arguments):
                    call.hear(chunk)
                    yield chunk.delta or ""
                call.end_stream()
                yield reply_of_call(call)
                return

    @contextmanager
    def _call(self, request: Request) -> Iterator[Call]:
        """The block ends with no error if the server refused a setting, and must be run again."""
        ours = self._withdrawals.allowed(
            temperature=request.temperature, max_tokens=request.max_tokens
        )
        messages = to_llamaindex(request.messages)
        try:
            yield Call(with_settings(self._llm, **ours), messages)
        except Exception as error:
            if not self._withdrawals.withdraw(error, ours):
                raise


def reply_of_call(call: Call) -> Reply:
    account: dict[str, Any] = {**call.tokens, "served_model": call.served_model}
    return replace(call.reply(), **account)
