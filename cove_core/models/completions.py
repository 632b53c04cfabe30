"""Reading chat completions, which the `openai` client hands over without validating them."""

from statistics import fmean
from typing import Any

from cove_core.errors import ProviderError
from cove_core.finish_reasons import DROPPED
from cove_core.models.base import Reply, Request


class Transcript:
    """Gathers one `Reply` from a whole completion or from the chunks of a stream."""

    def __init__(self, request: Request) -> None:
        self._wants_data = request.schema is not None
        self._text: list[str] = []
        self._arguments: list[str] = []
        self._refusal: list[str] = []
        self._logprobs: list[float] = []
        self._finish_reason: str | None = None
        self._usage: Any = None
        self._model: str | None = None
        self._has_begun = False

    def of(self, completion: Any) -> Reply:
        choices = getattr(completion, "choices", None)
        if not choices or getattr(choices[0], "message", None) is None:
            raise ProviderError(f"The server sent no chat completion: {str(completion)[:200]!r}")
        self.add(completion, part="message")
        return self.reply()

    def add(self, chunk: Any, part: str = "delta") -> str:
        """Take in a chunk, and return its new text."""
        self._usage = getattr(chunk, "usage", None) or self._usage
        self._model = getattr(chunk, "model", None) or self._model
        if not getattr(chunk, "choices", None):
            return ""
        choice, self._has_begun = chunk.choices[0], True
        self._finish_reason = choice.finish_reason or self._finish_reason
        tokens = getattr(choice.logprobs, "content", None) or ()
        self._logprobs += [token.logprob for token in tokens]
        if (message := getattr(choice, part, None)) is None:
            return ""
        self._refusal.append(message.refusal or "")
        for call in message.tool_calls or ():
            self._arguments.append(getattr(getattr(call, "function", None), "arguments", "") or "")
        self._text.append(Reply.of_message(message.content).text)
        return self._text[-1]

    def reply(self, streamed: bool = False) -> Reply:
        if not self._has_begun:
            raise ProviderError("The server sent no chat completion.")
        text, arguments = "".join(self._text), "".join(self._arguments)
        read = getattr(self._usage, "prompt_tokens_details", None)
        written = getattr(self._usage, "completion_tokens_details", None)
        return Reply.of_message(
            text,
            arguments if self._wants_data or not text else "",
            "".join(self._refusal),
            finish_reason=self._finish_reason or (DROPPED if streamed else None),
            input_tokens=getattr(self._usage, "prompt_tokens", None),
            output_tokens=getattr(self._usage, "completion_tokens", None),
            cached_tokens=getattr(read, "cached_tokens", None),
            cache_write_tokens=getattr(read, "cache_write_tokens", None),
            reasoning_tokens=getattr(written, "reasoning_tokens", None),
            mean_logprob=fmean(self._logprobs) if self._logprobs else None,
            served_model=self._model if isinstance(self._model, str) else None,
        )
