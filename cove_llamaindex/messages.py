"""LlamaIndex's messages as COVE's, and back."""

import json
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import TextBlock, ToolCallBlock
from llama_index.core.llms import ChatMessage

Message = dict[str, Any]

_OTHER_BLOCKS = "llamaindex"


def conversation_of(messages: Sequence[ChatMessage]) -> list[Message]:
    """With the tool calls and their results."""
    return [
        {
            **_plain(message),
            "tool_call_id": message.additional_kwargs.get("tool_call_id"),
            "tool_calls": _calls_in(message),
        }
        for message in messages
    ]


def prompt_of(messages: Sequence[ChatMessage]) -> list[Message]:
    """Tool turns are plain text here, since providers refuse them in a call without tools."""
    prompt: list[Message] = []
    for message in messages:
        own, texts = _plain(message), [message.content or ""]
        texts += [
            f"I called {c['name']}({json.dumps(c['arguments'], default=str)})."
            for c in _calls_in(message)
        ]
        if own["role"] == "tool":
            own["role"], texts = "user", ["The tool returned:", *texts]
        if len(texts) > 1:
            own = {"role": own["role"], "content": "\n".join(texts).strip()}
        if prompt and prompt[-1]["role"] == own["role"] and len(own) == len(prompt[-1]) == 2:
            own["content"] = f"{prompt.pop()['content']}\n\n{own['content']}"
        prompt.append(own)
    return prompt


def to_llamaindex(messages: Sequence[Message]) -> list[ChatMessage]:
    restored = []
    for message in messages:
        content = message["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        blocks = [part.get(_OTHER_BLOCKS) or TextBlock(text=part["text"]) for part in parts]
        restored.append(ChatMessage(role=message["role"], blocks=blocks))
    return restored


def _plain(message: ChatMessage) -> Message:
    """An image or a document travels as a block that COVE knows to be an attachment."""
    role = "assistant" if message.role in ("model", "chatbot") else message.role.value
    files = [b for b in message.blocks if b.block_type in ("image", "audio", "video", "document")]
    if not files:
        return {"role": role, "content": message.content or ""}
    parts = [{"type": "file", _OTHER_BLOCKS: block} for block in files]
    return {
        "role": role,
        "content": [*parts, {"type": "text", "text": message.content or ""}],
        "files": True,
    }


def _calls_in(message: ChatMessage) -> list[Message]:
    return [
        {"id": block.tool_call_id, "name": block.tool_name, "arguments": block.tool_kwargs}
        for block in message.blocks
        if isinstance(block, ToolCallBlock)
    ]
