"""The memory's hints for an agent's next call: for its answer, and for each of its tools."""

from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from cove_core import Cove, Memory, Policy, UsageError
from cove_langchain.model import NamedModel
from cove_langchain.turns import arguments_schema
from cove_langchain.wrappers import name_of


def with_hints(request: ModelRequest, memory: Memory, policy: Policy, schema: Any) -> ModelRequest:
    """They end the system message, so that the agent's state never holds them."""
    asked = [str(message.text) for message in request.messages if isinstance(message, HumanMessage)]
    if not (policy.hints and asked and asked[-1].strip()):
        return request
    policy = replace(policy, prevention=False)
    cove = Cove(NamedModel(name_of(request.model)), memory=memory, policy=policy)
    schemas = {"": getattr(request.response_format, "schema", request.response_format) or schema}
    tools = (tool for tool in request.tools if isinstance(tool, BaseTool))
    schemas |= {f"In a call of {tool.name}: ": arguments_schema(tool) for tool in tools}
    heading, lines = "", list[str]()
    for lead, own in schemas.items():
        try:
            sent = cove.prepare(asked[-1], schema=own)[-1]["content"]
        except UsageError:  # the check of the reply will say what is wrong with the schema
            continue
        if added := sent.removeprefix(asked[-1].rstrip()).strip().splitlines():
            heading = added[0]
            lines += [f"- {lead}{line.removeprefix('- ')}" for line in added[1:]]
    if not lines:
        return request
    text, system = "\n".join([heading, *lines]), request.system_message or SystemMessage("")
    content: Any = (
        f"{system.content}\n\n{text}".lstrip()
        if isinstance(system.content, str)
        else [*system.content, {"type": "text", "text": text}]
    )
    return request.override(system_message=system.model_copy(update={"content": content}))
