"""Reading chat completions, which the `openai` client hands over without validating them."""

from statistics import fmean
from typing import Any

from cove_core.errors import ProviderError
from cove_core.models.base import Reply, Request
from cove_core.models.messages import text_of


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

    def of(self, completion: Any) -> Reply:
        choices = getattr(completion, "choices", None)
        if not choices or getattr(choices[0], "message", None) is None:
            raise ProviderError(f"The server sent no chat completion: {str(completion)[:200]!r}")
        self.add(completion, part="message")
        return self.reply()

    def add(self, chunk: Any, part: str = "delta") -> str:
        """Take in a chunk, and return its new text."""
        self._usage = getattr(chunk, "usage", None) or self._usage
        if not getattr(chunk, "choices", None):
            return ""
        choice = chunk.choices[0]
        self._finish_reason = choice.finish_reason or self._finish_reason
        tokens = getattr(choice.logprobs, "content", None) or ()
        self._logprobs += [token.logprob for token in tokens]
        if (message := getattr(choice, part, None)) is None:
            return ""
        self._refusal.append(message.refusal or "")
        for call in message.tool_calls or ():
            self._arguments.append(getattr(getattr(call, "function", None), "arguments", "") or "")
        self._text.append(text_of({"content": message.content}))
        return self._text[-1]

    def reply(self, streamed: bool = False) -> Reply:
        if streamed and self._finish_reason is None:
            raise ProviderError("The stream ended before the server finished its reply.")
        refusal = "".join(self._refusal)
        text, arguments = "".join(self._text), "".join(self._arguments)
        return Reply(
            text=refusal or (arguments if self._wants_data and arguments else text or arguments),
            finish_reason="refusal" if refusal else self._finish_reason,
            input_tokens=getattr(self._usage, "prompt_tokens", None),
            output_tokens=getattr(self._usage, "completion_tokens", None),
            mean_logprob=fmean(self._logprobs) if self._logprobs else None,
        )
