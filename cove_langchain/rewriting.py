"""A model's message with another text or other arguments, and no copy left of the old ones."""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

from cove_core import Reply

# Where providers repeat what the model wrote.
_COPIES = ("tool_calls", "function_call", "parsed", "logprobs", "message", "audio")
# What is known to hold none of it.
_ACCOUNT = ("cove", "cove_tools", "model", "model_name", "model_provider", "token_usage", "usage")


def with_text(message: AIMessage, text: str) -> AIMessage:
    content: Any = text
    if isinstance(message.content, list):
        blocks = [block for block in message.content if isinstance(block, dict)]
        answers = [block for block in blocks if Reply.of_message([block]).text]
        others = [b for b in blocks if b not in answers and b.get("text") != ""]
        # OpenAI refuses a reasoning item unless the message that followed it comes with its id.
        kept = {k: v for block in answers[:1] for k, v in block.items() if k in ("id", "phase")}
        content = [*others, {"type": "text", "text": text, **kept}]
    return _rewritten(message, content=content)


def with_arguments(message: AIMessage, call: Mapping[str, Any], arguments: Any) -> AIMessage:
    if arguments == call["args"]:
        return message
    mended = {"type": "tool_call", "id": call["id"], "name": call["name"], "args": arguments}
    calls = [mended if other["id"] == call["id"] else other for other in message.tool_calls]
    content = message.content
    if isinstance(content, list):
        content = [_block_with(mended, block) for block in content]
    return _rewritten(
        message,
        content=content,
        tool_calls=calls if mended in calls else [*calls, mended],
        invalid_tool_calls=[c for c in message.invalid_tool_calls if c["id"] != call["id"]],
    )


def emptied(message: AIMessage) -> AIMessage:
    """The message without its text. Its reasoning goes too, since that holds a draft."""
    metadata = message.response_metadata
    return AIMessage(
        "",
        id=message.id,
        name=message.name,
        tool_calls=message.tool_calls,
        usage_metadata=message.usage_metadata,
        response_metadata={key: metadata[key] for key in _ACCOUNT if key in metadata},
    )


def _rewritten(message: AIMessage, **fields: Any) -> AIMessage:
    for name in ("additional_kwargs", "response_metadata"):
        fields[name] = {k: v for k, v in getattr(message, name).items() if k not in _COPIES}
    # With this id, `use_previous_response_id` would go on from the server's copy of the old text.
    if str(message.response_metadata.get("id")).startswith("resp_"):
        del fields["response_metadata"]["id"]
    return message.model_copy(update=fields)


def _block_with(call: dict[str, Any], block: Any) -> Any:
    """Some providers repeat a tool call among the content's blocks."""
    if not isinstance(block, dict) or call["id"] not in (block.get("id"), block.get("call_id")):
        return block
    if block["type"] == "function_call":
        return {**block, "arguments": json.dumps(call["args"], ensure_ascii=False)}
    return {**block, "input": call["args"]} if block["type"] == "tool_use" else {**block, **call}
