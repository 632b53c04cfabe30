"""COVE and its peers, each set up to extract one schema from an OpenAI-compatible endpoint."""

import json
from collections.abc import Callable
from typing import Any

import httpx2
import instructor
import openai
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.timing import RULES
from cove_core import Cove, Memory, OpenAIModel

Extract = Callable[[str], Any]
PROMPT = "Extract the details of this document."


def completion(request: dict[str, Any], text: str, finish_reason: str = "stop") -> dict[str, Any]:
    """A reply in the form that the request asked for: a tool call, or else text."""
    message: dict[str, Any] = {"role": "assistant", "content": text}
    if tools := request.get("tools"):
        function = {"name": tools[0]["function"]["name"], "arguments": text}
        calls = [{"id": "call_1", "type": "function", "function": function}]
        message = {"role": "assistant", "content": None, "tool_calls": calls}
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def instant_transport(reply: Callable[[], str]) -> httpx2.MockTransport:
    return httpx2.MockTransport(
        lambda request: httpx2.Response(200, json=completion(json.loads(request.content), reply()))
    )


def extractors(
    schema: type[BaseModel], url: str, transport: Any = None, memory: Memory | None = None
) -> dict[str, Extract]:
    """Each library with its default settings."""
    connection = {"base_url": url, "api_key": "none"}
    client = openai.OpenAI(**connection, http_client=httpx2.Client(transport=transport))
    async_client = openai.AsyncOpenAI(
        **connection, http_client=httpx2.AsyncClient(transport=transport)
    )
    cove = Cove(OpenAIModel("mock", client=client), memory=memory, policy=RULES)
    patched = instructor.from_openai(client)
    provider = OpenAIProvider(openai_client=async_client)
    agent = Agent(OpenAIChatModel("mock", provider=provider), output_type=schema)
    return {
        "COVE": lambda text: cove.run(PROMPT, schema=schema, context=text).unwrap(),
        "instructor": lambda text: patched.chat.completions.create(
            model="mock",
            response_model=schema,
            messages=[{"role": "user", "content": f"{text}\n\n{PROMPT}"}],
        ),
        "pydantic-ai": lambda text: agent.run_sync(f"{text}\n\n{PROMPT}").output,
    }
