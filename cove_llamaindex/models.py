"""The name and the settings of a LlamaIndex LLM, and a request as the text of a query."""

from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.llms import LLM
from llama_index.core.llms.structured_llm import StructuredLLM

from cove_core import Model, Reply, Request, UsageError

# The role of the message that holds the nodes: they are material, not anyone's instructions.
SOURCE_ROLE = "tool"

_TOKEN_LIMITS = ("max_tokens", "max_new_tokens", "max_output_tokens")


class NamedModel(Model):
    """A model that is known only by its name, to look up or file its lessons."""

    def __init__(self, name: str) -> None:
        self.name = name

    def complete(self, request: Request) -> Reply:
        raise UsageError(f"{self.name!r} is only a model's name, and cannot be called.")


def name_of(llm: LLM) -> str:
    if not isinstance(llm, LLM):
        raise UsageError(f"Expected a LlamaIndex LLM, not {type(llm).__name__}.")
    return llm.metadata.model_name


def standing_in(fallback: LLM, llm: LLM) -> LLM:
    """A fallback with the system prompt, the parser and the class of the LLM that it replaces."""
    if isinstance(llm, StructuredLLM):
        return llm.model_copy(update={"llm": standing_in(fallback, llm.llm)})
    system = "\n\n".join(dict.fromkeys(filter(None, [llm.system_prompt, fallback.system_prompt])))
    parser = llm.output_parser or fallback.output_parser
    return fallback.model_copy(update={"system_prompt": system or None, "output_parser": parser})


def with_settings(llm: LLM, request: Request) -> LLM:
    """The LLM, or a copy of it with the temperature and token limit that a request asks for."""
    if request.temperature is None and request.max_tokens is None:
        return llm
    if isinstance(llm, StructuredLLM):
        return llm.model_copy(update={"llm": with_settings(llm.llm, request)})
    wanted: dict[str, float | None] = {"temperature": request.temperature}
    if limit := request.max_tokens:
        wanted |= {key: min(limit, getattr(llm, key, None) or limit) for key in _TOKEN_LIMITS}
    known = type(llm).model_fields
    return llm.model_copy(update={k: v for k, v in wanted.items() if k in known and v is not None})


def as_query(messages: Sequence[Mapping[str, Any]]) -> str:
    """A conversation as the one text that an engine takes. The engine brings the source itself."""
    return "\n\n".join(
        f"Reply:\n{message['content']}" if message["role"] == "assistant" else message["content"]
        for message in messages
        if message["role"] != SOURCE_ROLE
    )
