"""One call of a LlamaIndex LLM, read as a `Reply` whatever shape its provider gives it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.llms import ChatResponse, CompletionResponse

from cove_core import Reply
from cove_llamaindex.models import PROVIDERS

LLMResponse = ChatResponse | CompletionResponse

_FINISH_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
# Anthropic and Bedrock count cached tokens apart from the input, and Gemini its thoughts.
_CACHE_READS = ("cache_read_input_tokens", "cacheReadInputTokens")
_CACHE_WRITES = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_INPUTS = ("prompt_tokens", "input_tokens", "prompt_token_count", "inputTokens")
_OUTPUTS = ("completion_tokens", "output_tokens", "candidates_token_count", "outputTokens")
_GEMINI_STOPPED = re.compile(r"Response was terminated early: (\w+)|Response has no candidates")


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
    tokens: dict[str, int] = field(default_factory=dict)
    """The counts that the provider gave, by the names of a `Reply`'s fields."""
    served_model: str | None = None

    def hear(self, response: LLMResponse) -> None:
        """Take in a response, or a chunk of a stream: each holds all the text so far."""
        self.response = response
        raw, extras = self._raw, response.additional_kwargs
        choice = _first(_get(raw, "choices"))
        if _get(_get(choice, "message", "delta"), "refusal") or extras.get("refusal"):
            self.finish_reason = "refusal"
        elif self.finish_reason != "refusal":
            reason = _get(_get(raw, "incomplete_details"), "reason")
            reason = reason or _find((choice, raw, _get(raw, "delta"), extras), _FINISH_KEYS)
            reason = reason or (_get(raw, "status") if _get(raw, "object") == "response" else None)
            self.finish_reason = Reply("", reason).finish_reason or self.finish_reason
        self.tokens |= _tokens_in(_get(raw, "usage", "usage_metadata") or extras)
        self.served_model = _get(raw, "model") or self.served_model

    def fail(self, error: BaseException | None) -> None:
        """Gemini's integration raises on a reply that is cut off or refused."""
        if self.in_synthesis and (stopped := _GEMINI_STOPPED.match(str(error))):
            self.finish_reason, error = (stopped[1] or "content_filter").lower(), None
        self.error = error

    def end_stream(self) -> None:
        """These providers close each stream with a finish reason, but no client checks that."""
        raw = self.response and self.response.raw
        if _get(_get(raw, "metadata"), "usage"):  # Bedrock's closing event, which has no reason
            is_at_limit = self.tokens.get("output_tokens", 0) >= self.llm.max_tokens
            self.finish_reason = "max_tokens" if is_at_limit else None
        elif _get(raw, "choices") or self.llm.class_name() in PROVIDERS:
            self.finish_reason = self.finish_reason or "dropped"

    @property
    def text(self) -> str:
        return self.reply().text

    @property
    def has_commentary(self) -> bool:
        return any(block["phase"] == "commentary" for block in self._blocks)

    @property
    def ended_early(self) -> bool:
        return Reply("", self.finish_reason).ended_early

    def reply(self) -> Reply:
        if not isinstance(self.response, ChatResponse):
            return Reply(self.response.text if self.response else "", self.finish_reason)
        message = self.response.message
        said = (
            _get(_first(_get(self._raw, "choices")), "message"),
            self.response.additional_kwargs,
        )
        return Reply.of_message(
            self._blocks or message.content,
            _tool_arguments(message),
            _find(said, ["refusal"]) or "",
            finish_reason=self.finish_reason,
        )

    @property
    def _raw(self) -> Any:
        """The provider's payload. Some events of a stream hold it under a key."""
        raw = self.response and self.response.raw
        inner = _get(raw, "response", "data") or _get(raw, "metadata")
        return inner if _get(inner, "object", "choices", "usage") else raw

    @property
    def _blocks(self) -> list[dict[str, Any]]:
        """The texts of a reply from OpenAI's Responses API, which LlamaIndex runs together."""
        items = _get(self._raw, "output") if _get(self._raw, "object") == "response" else None
        return [
            {"type": _get(part, "type"), "text": _get(part, "text"), "phase": _get(item, "phase")}
            for item in items or ()
            for part in _get(item, "content") or ()
        ]

    def was_shown(self, text: str) -> bool:
        """Whether the prompt held both ends of a text. Packing may change its white space."""
        parts = [self.prompt] if isinstance(self.prompt, str) else self.prompt
        prompt, text = "".join("".join(map(str, parts)).split()), "".join(text.split())
        return text[:80] in prompt and text[-80:] in prompt


def _tokens_in(usage: Any) -> dict[str, int]:
    read = _get(usage, "prompt_tokens_details", "input_tokens_details")
    written = _get(usage, "completion_tokens_details", "output_tokens_details")
    cache_reads, cache_writes = _get(usage, *_CACHE_READS), _get(usage, *_CACHE_WRITES)
    thoughts = _get(usage, "thoughts_token_count")
    counts = {
        "input_tokens": [_get(usage, *_INPUTS), cache_reads, cache_writes],
        "output_tokens": [_get(usage, *_OUTPUTS), thoughts],
        "cached_tokens": [
            cache_reads or _find((usage, read), ["cached_content_token_count", "cached_tokens"])
        ],
        "cache_write_tokens": [cache_writes],
        "reasoning_tokens": [thoughts or _get(written, "reasoning_tokens")],
    }
    known = {name: [n for n in parts if isinstance(n, int)] for name, parts in counts.items()}
    return {name: sum(parts) for name, parts in known.items() if parts}


def _tool_arguments(message: Any) -> str:
    """`output_cls` is often asked for as a tool call, whose arguments are then the answer."""
    call = _first(message.additional_kwargs.get("tool_calls"))
    arguments = _get(_get(call, "function"), "arguments") or _find(message.blocks, ["tool_kwargs"])
    return json.dumps(arguments, default=str) if isinstance(arguments, dict) else arguments or ""


def _first(items: Any) -> Any:
    return items[0] if isinstance(items, list) and items else None


def _find(places: Any, keys: Any) -> Any:
    return next((found for place in places if (found := _get(place, *keys))), None)


def _get(place: Any, *keys: str) -> Any:
    """The first of these keys that is set, in a dict or an object."""
    values = (place.get(k) if isinstance(place, dict) else getattr(place, k, None) for k in keys)
    return next(filter(None, values), None)
