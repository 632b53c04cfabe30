"""An agent's conversation as a prompt that needs no tools, and as a source."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from cove_core import Options, Passage
from cove_langchain.messages import Message, attachments_in, from_langchain, role_of


class Conversation:
    def __init__(self, messages: Sequence[BaseMessage]) -> None:
        self.prompt: list[Message] = []
        """Tool turns are plain text here, since providers refuse them in a call without tools."""
        self.messages = from_langchain(messages) if messages else None
        """As they were, with the tool calls and their outcomes."""
        self.question = ""
        self.has_results = any(isinstance(message, ToolMessage) for message in messages)
        self._results: list[Passage] = []
        self._passages: list[Passage] = []
        self._calls: dict[str | None, Mapping[str, Any]] = {}
        self._used_tools = False
        for message in messages:
            self._add(message)

    @property
    def source(self) -> list[Passage] | None:
        """What a final answer rests on. None if no tool has run since the user last spoke, or if
        the facts may be in a file."""
        is_readable = self._used_tools and not attachments_in(self.prompt)
        return [*self._results, *self._passages] if is_readable else None

    def options(self, schema: Any) -> Options:
        """For the final answer. The core knows what a conversation is evidence for in prose."""
        context = None if schema is None else self.source
        return {"context": context, "question": self.question, "conversation": self.messages}

    def _add(self, message: BaseMessage) -> None:
        text = str(message.text)
        if isinstance(message, AIMessage):
            self._calls |= {call["id"]: call for call in message.tool_calls}
            self._add_own_words(text)
        elif isinstance(message, ToolMessage):
            # An error is no evidence: it often repeats the wrong value.
            if message.status != "error":
                self._add_result(message, text)
        else:
            self.prompt += from_langchain(message)
            self._passages.append(Passage(text, {"role": role_of(message)}))
            if role_of(message) == "user":
                self.question, self._used_tools = text, False

    def _add_own_words(self, text: str) -> None:
        if text and self.prompt and self.prompt[-1]["role"] == "assistant":
            text = f"{self.prompt.pop()['content']}\n{text}"
        if text:
            self.prompt.append({"role": "assistant", "content": text})

    def _add_result(self, message: ToolMessage, text: str) -> None:
        call = self._calls.get(message.tool_call_id, {"name": message.name, "args": {}})
        arguments = (
            f"{key}={json.dumps(value, ensure_ascii=False, default=str)}"
            for key, value in call["args"].items()
        )
        # The model wrote the arguments, so they stay in its own turn, which is no evidence.
        self._add_own_words(f"I called {call['name']}({', '.join(arguments)}).")
        origin = {"tool": call["name"], "tool_call_id": message.tool_call_id}
        self._results.append(Passage(text, {"role": "tool", **origin}))
        self._used_tools = True
        content: Any = f"{call['name']} returned:\n{text}"
        [result] = from_langchain(message)
        if isinstance(result["content"], list):
            others = [block for block in result["content"] if block.get("type") != "text"]
            content = [{"type": "text", "text": content}, *others]
        self.prompt.append({"role": "tool", "content": content})
