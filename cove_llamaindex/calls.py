"""One call of a LlamaIndex LLM, read as a `Reply` whatever shape its provider gives it."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from llama_index.core.llms import ChatResponse, CompletionResponse

from cove_core import ProviderError, Reply, verify

LLMResponse = ChatResponse | CompletionResponse

_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_INPUT_KEYS = ("prompt_tokens", "input_tokens", "prompt_token_count", "inputTokens")
_OUTPUT_KEYS = ("completion_tokens", "output_tokens", "candidates_token_count", "outputTokens")


@dataclass(eq=False)
class Call:
    llm: Any = None
    prompt: Any = ""
    """A text, or a list of chat messages."""
    response: LLMResponse | None = None
    error: BaseException | None = None
    rejected: bool = False
    """The provider answered, but LlamaIndex could not parse the reply into its `output_cls`."""
    streamed: bool = False
    in_synthesis: bool = False
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def hear(self, response: LLMResponse) -> None:
        """Take in a response, or a chunk of a stream: each holds all the text so far."""
        self.response, raw = response, response.raw
        choice = _first(_get(raw, "choices"))
        places = (choice, raw, _get(raw, "delta"), response.additional_kwargs)
        if _get(_get(choice, "message", "delta"), "refusal"):
            self.finish_reason = "refusal"
        elif self.finish_reason != "refusal":
            reason = _find(places, _FINISH_KEYS) or _get(_get(raw, "incomplete_details"), "reason")
            self.finish_reason = _word(reason) or self.finish_reason
        usages = (_get(raw, "usage", "usage_metadata"), response.additional_kwargs)
        self.input_tokens = _find(usages, _INPUT_KEYS) or self.input_tokens
        self.output_tokens = _find(usages, _OUTPUT_KEYS) or self.output_tokens

    def end_stream(self) -> None:
        """OpenAI's protocol ends each stream with a finish reason, but its client never checks."""
        if self.response and _get(self.response.raw, "choices") and not self.finish_reason:
            self.error = ProviderError("The stream ended before the server finished its reply.")

    @property
    def text(self) -> str:
        if not isinstance(self.response, ChatResponse):
            return self.response.text if self.response else ""
        message = self.response.message
        refusal = _get(_get(_first(_get(self.response.raw, "choices")), "message"), "refusal")
        return refusal or _tool_arguments(message) or message.content or ""

    @property
    def ended_early(self) -> bool:
        return _ends_early(self.finish_reason)

    def reply(self) -> Reply:
        return Reply(self.text, self.finish_reason, self.input_tokens, self.output_tokens)

    def was_shown(self, text: str) -> bool:
        """Whether the prompt held both ends of a text. Packing may change its white space."""
        parts = [self.prompt] if isinstance(self.prompt, str) else self.prompt
        prompt, text = "".join("".join(map(str, parts)).split()), "".join(text.split())
        return text[:80] in prompt and text[-80:] in prompt


@lru_cache
def _ends_early(finish_reason: str | None) -> bool:
    """The core knows the providers' words."""
    return not verify("Yes.", finish_reason=finish_reason).ok


def _tool_arguments(message: Any) -> str:
    """`output_cls` is often asked for as a tool call, whose arguments are then the answer."""
    call = _first(message.additional_kwargs.get("tool_calls"))
    arguments = _get(_get(call, "function"), "arguments") or _find(message.blocks, ["tool_kwargs"])
    return json.dumps(arguments, default=str) if isinstance(arguments, dict) else arguments or ""


def _word(reason: Any) -> str | None:
    return None if reason is None else str(getattr(reason, "name", reason)).lower()


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None


def _find(places: Any, keys: Any) -> Any:
    return next((found for place in places if (found := _get(place, *keys))), None)


def _get(place: Any, *keys: str) -> Any:
    """The first of these keys that is set, in a dict or an object."""
    values = (place.get(k) if isinstance(place, dict) else getattr(place, k, None) for k in keys)
    return next(filter(None, values), None)
