"""A LlamaIndex LLM as a COVE `Model`, for a request that no engine takes part in."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from llama_index.core.llms import LLM, ChatMessage

from cove_core import Model, Reply, Request, Withdrawals
from cove_llamaindex.calls import Call
from cove_llamaindex.models import name_of, provider_of, with_settings


class ChatModel(Model):
    def __init__(self, llm: LLM) -> None:
        self.name, self.provider = name_of(llm), provider_of(llm)
        self._llm, self._withdrawals = llm, Withdrawals()

    def complete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.hear(call.llm.chat(call.prompt))
                return _reply_of(call)

    async def acomplete(self, request: Request) -> Reply:
        while True:
            with self._call(request) as call:
                call.hear(await call.llm.achat(call.prompt))
                return _reply_of(call)

    @contextmanager
    def _call(self, request: Request) -> Iterator[Call]:
        """The block ends with no error if the server refused a setting, and must be run again."""
        ours = self._withdrawals.allowed(
            temperature=request.temperature, max_tokens=request.max_tokens
        )
        messages = [ChatMessage(role=m["role"], content=m["content"]) for m in request.messages]
        try:
            yield Call(with_settings(self._llm, **ours), messages)
        except Exception as error:
            if not self._withdrawals.withdraw(error, ours):
                raise


def _reply_of(call: Call) -> Reply:
    account: dict[str, Any] = {**call.tokens, "served_model": call.served_model}
    return replace(call.reply(), **account)
