"""What COVE sends to a model, what it expects back, and the class that joins the two."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

from cove_core.cases.conversation import Citation, citations_in
from cove_core.errors import UsageError
from cove_core.finish_reasons import ending_of, word_of
from cove_core.models.messages import Message
from cove_core.models.threads import in_thread
from cove_core.records import TOKEN_COUNTS, Purpose


@dataclass(slots=True)
class Request:
    """One call. A setting that is None leaves the model's own alone."""

    messages: list[Message]
    purpose: Purpose = "answer"
    """Only an `answer` may come from a cache: any other call needs a fresh reply."""
    schema: dict[str, Any] | None = None
    """The JSON Schema of the reply, for a provider that has a schema mode."""
    temperature: float | None = None
    max_tokens: int | None = None
    timeout: float | None = None


@dataclass(slots=True)
class Reply:
    text: str
    finish_reason: str | None = None
    """The provider's own word, such as "length"; "refusal" if it marked one; or "dropped" for a
    stream that ended without its closing event."""
    input_tokens: int | None = None
    """All of them, with those that were read from a cache or written to it."""
    output_tokens: int | None = None
    """All of them, with those of the reasoning."""
    mean_logprob: float | None = None
    _: KW_ONLY
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None
    served_model: str | None = None
    """The server's own name for the model, such as a dated release."""
    model: str | None = None
    """The `name` of the model that answered, if that may not be the one that was asked."""
    provider: str | None = None
    """That model's `provider`."""
    citations: Sequence[Citation] = ()
    """Those that the provider gave beside the text."""
    is_several: bool = False
    """The text is a JSON list with the arguments of several tool calls."""

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise UsageError(f"A reply must be text, not {type(self.text).__name__}.")
        self.finish_reason = word_of(self.finish_reason)
        for name in TOKEN_COUNTS:
            setattr(self, name, _count(getattr(self, name)))

    @classmethod
    def of_message(
        cls,
        content: str | Sequence[Any] | None,
        arguments: str = "",
        refusal: str = "",
        **fields: Any,
    ) -> Self:
        """A refusal if there is one, else a tool call's arguments, else the answer's own text."""
        if refusal:
            return cls(refusal, **{**fields, "finish_reason": "refusal"})
        if arguments and ending_of(fields.get("finish_reason")) == "limit":
            # Servers and clients close the JSON of a call that was cut off.
            return cls(arguments.rstrip("}] \n") or "{", **fields)
        if arguments:
            return cls(arguments, **fields)
        blocks = _answer_in([content or ""] if isinstance(content, str | None) else content)
        text = "".join(block.get("text") or "" for block in blocks)
        return cls(text, citations=[c for block in blocks for c in citations_in(block)], **fields)

    @property
    def ended_early(self) -> bool:
        """Whether the finish reason says, or leaves open, that the model had not finished."""
        return ending_of(self.finish_reason) != "whole"


class Model(ABC):
    """Subclass this for a new provider. Only `complete` is required."""

    name: str = "model"
    """The memory keeps each model's lessons under this name."""
    provider: str | None = None
    """Whose prices apply: an id such as "anthropic", or the URL of the API."""

    @property
    def is_blocking(self) -> bool:
        """Whether `acomplete` runs a sync call in a thread, which a cancellation cannot stop."""
        return type(self).acomplete is Model.acomplete

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...

    async def acomplete(self, request: Request) -> Reply:
        return await in_thread(self.complete, request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        """Yield each piece of text as it arrives, and last the whole `Reply`."""
        reply = self.complete(request)
        yield reply.text
        yield reply

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        reply = await self.acomplete(request)
        yield reply.text
        yield reply


def _answer_in(content: Sequence[Any]) -> list[Any]:
    """The blocks of text, without those of reasoning or of what is said on the way."""
    blocks: list[Any] = [{"type": "text", "text": b} if isinstance(b, str) else b for b in content]
    return [
        block
        for block in blocks
        if block.get("type") in ("text", "output_text")
        and "commentary" not in (block.get("phase"), (block.get("extras") or {}).get("phase"))
    ]


def _count(tokens: object) -> int | None:
    """Some servers send a count as "5" or 5.0. One that is no count is unknown."""
    digits = str(tokens).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None
