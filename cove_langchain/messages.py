"""LangChain's messages as COVE's, and back again with nothing lost."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_messages,
    convert_to_openai_messages,
)
from langchain_core.prompt_values import PromptValue

from cove_core import UsageError

Message = dict[str, Any]

# COVE copies keys that it does not know, so each message and image carries its original.
_ORIGINAL = "langchain"
_ROLES = {"human": "user", "ai": "assistant", "function": "tool"}
_CLASSES: dict[str, type[BaseMessage]] = {"system": SystemMessage, "assistant": AIMessage}
_ATTACHMENTS = ("file", "document", "audio", "input_audio", "video", "media", "text-plain", "image")
# How HumanInTheLoopMiddleware tells the model that a person changed its call.
_EDITED = re.compile(r"Executed instead: \S+ with arguments (\{.*?\})\.(?=\n\nTool response:|$)")


def from_langchain(prompt: Any) -> list[Message]:
    """Whatever a chat model takes: text, a message, a list of messages or a prompt value."""
    if isinstance(prompt, PromptValue):
        prompt = prompt.to_messages()
    if isinstance(prompt, str | BaseMessage):
        prompt = [prompt]
    if not isinstance(prompt, Sequence):
        raise UsageError(
            f"The prompt must be text, messages or a prompt value, not {type(prompt).__name__}."
        )
    return [
        {
            "role": role_of(message),
            "content": _content(message),
            **_tool_use(message),
            _ORIGINAL: message,
        }
        for message in convert_to_messages(prompt)
    ]


def to_langchain(messages: Sequence[Message]) -> list[BaseMessage]:
    return [_restore(message) for message in messages]


def role_of(message: BaseMessage) -> str:
    if isinstance(message, ChatMessage):
        return message.role
    kind = message.type.removesuffix("MessageChunk").lower()
    return _ROLES.get(kind, kind)


def attachments_in(messages: Sequence[Message]) -> list[Any]:
    """The blocks that a model can read and COVE cannot, such as a PDF or a recording."""
    lists = [message["content"] for message in messages if isinstance(message["content"], list)]
    return [block for blocks in lists for block in blocks if block.get("type") in _ATTACHMENTS]


def _tool_use(message: BaseMessage) -> Message:
    if isinstance(message, ToolMessage):
        use = {"tool_call_id": message.tool_call_id, "name": message.name, "status": message.status}
        edit = _EDITED.search(message.text[:5000])
        return {**use, "arguments": edit[1]} if edit else use
    calls = getattr(message, "tool_calls", None)
    return {"tool_calls": [{**call, "arguments": call["args"]} for call in calls]} if calls else {}


def _content(message: BaseMessage) -> str | list[Mapping[str, Any]]:
    if isinstance(message.content, str):
        return message.content
    return [_block(block) for block in message.content]


def _block(block: str | dict[str, Any]) -> Mapping[str, Any]:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    if block.get("type") != "image":
        return block
    try:
        [message] = convert_to_openai_messages([HumanMessage([block])])
    except (KeyError, ValueError):  # it names a file that only the provider holds
        return block
    return {**message["content"][0], _ORIGINAL: block}


def _restore(message: Message) -> BaseMessage:
    content = message["content"]
    if isinstance(content, list):
        content = [block.get(_ORIGINAL, block) for block in content]
    original: BaseMessage | None = message.get(_ORIGINAL)
    if original is None:
        return _CLASSES.get(message["role"], HumanMessage)(content=content)
    return original.model_copy(update={"content": content})
