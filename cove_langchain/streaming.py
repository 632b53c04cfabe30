"""Checked sentences, on their way to LangGraph's `messages` stream."""

from collections.abc import Iterator
from typing import Any, TypeVar
from uuid import uuid4

from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config

from cove_core import Delivery, Gate, Report

T = TypeVar("T")


class Relay(BaseCallbackHandler):
    """It hears a model's tokens, and hands the graph only what its gate releases."""

    def __init__(
        self, gate: Gate, listeners: list[BaseCallbackHandler], config: RunnableConfig
    ) -> None:
        self.id, self.has_heard = f"cove-{uuid4()}", False
        self._gate, self._has_sent = gate, False
        manager = CallbackManager(listeners, metadata=dict(config["metadata"]))
        (self._run,) = manager.on_chat_model_start({}, [[]])

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **run: Any) -> None:
        self.has_heard = True
        self.hear(str(chunk.message.text) if chunk else "")

    def hear(self, text: str) -> None:
        for piece in self._gate.add(text):
            self.send(piece.text)

    def send(self, text: str, **fields: Any) -> None:
        self._has_sent = True
        chunk = ChatGenerationChunk(message=AIMessageChunk(content=text, id=self.id, **fields))
        self._run.on_llm_new_token(text, chunk=chunk)

    def close(self, message: AIMessage, report: Report | None, delivery: Delivery) -> AIMessage:
        """The message for the state. With the chunks' id, the graph does not send it again."""
        if not self._has_sent or report is None or message.tool_calls:
            return message
        rest = delivery.ending(self._gate.close(report), report)
        self.send(rest, response_metadata=message.response_metadata, chunk_position="last")
        return message.model_copy(update={"id": self.id})

    # With these two, a model knows that it is to stream.
    def tap_output_iter(self, run_id: object, output: Iterator[T]) -> Iterator[T]:
        return output

    def tap_output_aiter(self, run_id: object, output: T) -> T:
        return output


def listeners_in(config: RunnableConfig | None) -> list[BaseCallbackHandler]:
    """Those of a graph that is being streamed with the mode `messages`."""
    handlers = getattr(ensure_config(config).get("callbacks"), "handlers", ())
    return [handler for handler in handlers if type(handler).__name__ == "StreamMessagesHandler"]
