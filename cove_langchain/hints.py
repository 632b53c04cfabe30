"""The memory's hints for an agent's next call: for its answer, and for each of its tools."""

from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from cove_core import Cove, Memory, Policy
from cove_langchain.model import NamedModel
from cove_langchain.turns import arguments_schema
from cove_langchain.wrappers import name_of


def with_hints(request: ModelRequest, memory: Memory, policy: Policy, schema: Any) -> ModelRequest:
    """They end the system message, so that the agent's state never holds them."""
    asked = [str(message.text) for message in request.messages if isinstance(message, HumanMessage)]
    cove = Cove(NamedModel(name_of(request.model)), memory=memory, policy=policy)
    answer = getattr(request.response_format, "schema", request.response_format) or schema
    tools = {it.name: arguments_schema(it) for it in request.tools if isinstance(it, BaseTool)}
    if not (asked and (text := cove.hints(asked[-1], schema=answer, tools=tools))):
        return request
    system = request.system_message or SystemMessage("")
    content: Any = (
        f"{system.content}\n\n{text}".lstrip()
        if isinstance(system.content, str)
        else [*system.content, {"type": "text", "text": text}]
    )
    return request.override(system_message=system.model_copy(update={"content": content}))
