"""The name and the settings of a LlamaIndex LLM, and a request as the text of a query."""

from collections.abc import Mapping, Sequence
from typing import Any

from llama_index.core.llms import LLM
from llama_index.core.llms.structured_llm import StructuredLLM

from cove_core import Model, Reply, Request, UsageError

# The role of the message that holds the nodes: they are material, not anyone's instructions.
SOURCE_ROLE = "tool"

_TOKEN_LIMITS = (
    "max_tokens",
    "max_new_tokens",
    "max_output_tokens",
    "max_completion_tokens",
    "num_predict",
)

PROVIDERS = {
    "Anthropic_LLM": "anthropic",
    "azure_openai_llm": "azure",
    "Bedrock_Converse_LLM": "bedrock",
    "GenAI": "gemini",
    "MistralAI_LLM": "mistral",
    "Ollama_llm": "ollama",
    "openai_responses_llm": None,
}
"""By the `class_name` of an LLM. Where there is none, the URL of its server decides."""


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


def provider_of(llm: LLM) -> str | None:
    if isinstance(llm, StructuredLLM):
        return provider_of(llm.llm)
    return PROVIDERS.get(llm.class_name()) or getattr(llm, "api_base", None)


def hides_end_of_stream(llm: LLM) -> bool:
    """Whether the integration leaves out the event that says why a stream ended."""
    return provider_of(llm) in ("bedrock", "gemini")


def standing_in(fallback: LLM, llm: LLM) -> LLM:
    """A fallback with the system prompt, the parser and the class of the LLM that it replaces."""
    if isinstance(llm, StructuredLLM):
        return llm.model_copy(update={"llm": standing_in(fallback, llm.llm)})
    system = "\n\n".join(dict.fromkeys(filter(None, [llm.system_prompt, fallback.system_prompt])))
    parser = llm.output_parser or fallback.output_parser
    return fallback.model_copy(update={"system_prompt": system or None, "output_parser": parser})


def with_settings(llm: LLM, temperature: float | None = None, max_tokens: int | None = None) -> LLM:
    """The LLM, or a copy of it with this temperature and token limit. No limit is raised."""
    if temperature is None and max_tokens is None:
        return llm
    if isinstance(llm, StructuredLLM):
        return llm.model_copy(update={"llm": with_settings(llm.llm, temperature, max_tokens)})

    def changes(settings: Mapping[str, Any]) -> dict[str, Any]:
        wanted: dict[str, float | None] = {"temperature": temperature}
        for key in _TOKEN_LIMITS if max_tokens else ():
            own = settings.get(key) or 0
            wanted[key] = own if 0 < own < (max_tokens or 0) else max_tokens
        return {k: v for k, v in wanted.items() if k in settings and v is not None}

    twin = llm.model_copy(update=changes(vars(llm)))
    if isinstance(extras := getattr(llm, "additional_kwargs", None), dict):
        only_here = {"num_predict": None} if provider_of(llm) == "ollama" else {}
        vars(twin)["additional_kwargs"] = extras | changes(only_here | extras)
    if config := getattr(llm, "_generation_config", None):  # Gemini reads its fields only once.
        twin._generation_config = config | changes(config)  # type: ignore[attr-defined]
    return twin


def as_query(messages: Sequence[Mapping[str, Any]]) -> str:
    """A conversation as the one text that an engine takes. The engine brings the source itself."""
    return "\n\n".join(
        f"Reply:\n{message['content']}" if message["role"] == "assistant" else message["content"]
        for message in messages
        if message["role"] != SOURCE_ROLE
    )
