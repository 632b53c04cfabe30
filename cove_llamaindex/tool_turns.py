"""One turn of an agent's LLM: its tool calls, each checked before it runs, or its answer."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from llama_index.core.base.llms.types import TextBlock, ToolCallBlock
from llama_index.core.llms import ChatMessage, ChatResponse

from cove_core import Cove, Delivery, Reply
from cove_llamaindex.messages import conversation_of, prompt_of

_WAITS = "The tool was not run, since another call of this turn was not."


def with_hints(
    history: list[ChatMessage], tools: Sequence[Any], cove: Cove, schema: Any
) -> list[ChatMessage]:
    """They end a copy of the system message, so that the agent's own history never holds them."""
    asked = [message.content or "" for message in history if message.role == "user"]
    schemas = {tool.metadata.name: _arguments_schema(tool.metadata) for tool in tools}
    if not (asked and (text := cove.hints(asked[-1], schema=schema, tools=schemas))):
        return history
    first, *rest = history
    if first.role != "system":
        return [ChatMessage(role="system", content=text), *history]
    blocks = [*first.blocks, TextBlock(text=f"\n\n{text}")]
    return [first.model_copy(update={"blocks": blocks}), *rest]


def objections(
    response: ChatResponse,
    first: Reply,
    history: Sequence[ChatMessage],
    tools: Sequence[Any],
    cove: Cove,
    delivery: Delivery,
) -> list[ChatMessage]:
    """The tools' answers to a turn with a flagged call. Empty if every call may run."""
    calls = [block for block in response.message.blocks if isinstance(block, ToolCallBlock)]
    known = {tool.metadata.name: tool.metadata for tool in tools}
    reasons = {}
    for call in (call for call in calls if call.tool_name in known):
        given, tool = call.tool_kwargs, known[call.tool_name]
        text = (given or "{}") if isinstance(given, str) else json.dumps(given, default=str)
        # Only the last call can have been cut off.
        reason = first.finish_reason if call is calls[-1] else None
        reply = Reply.of_message(None, text, finish_reason=reason)
        is_marked = '"x-cove":' in json.dumps(tool.get_parameters_dict())
        checker = Cove(
            cove.model,
            memory=cove.memory,
            policy=replace(cove.policy, task_metrics=is_marked, structures=False),
        )
        report = checker.observe(
            prompt_of(history),
            reply,
            schema=_arguments_schema(tool),
            task="document",
            conversation=conversation_of(history),
            checks=[Delivery.check_arguments],
        )
        delivery.announce(report := Delivery.as_arguments(report))
        if objection := delivery.objection(report):
            reasons[call.tool_call_id] = objection
        elif report.edits:
            call.tool_kwargs = json.dumps(report.data) if isinstance(given, str) else report.data
    return [
        ChatMessage(
            role="tool",
            content=reasons.get(call.tool_call_id, _WAITS),
            additional_kwargs={"tool_call_id": call.tool_call_id},
        )
        for call in (calls if reasons else ())
    ]


def _arguments_schema(tool: Any) -> Any:
    return tool.fn_schema or tool.get_parameters_dict()
