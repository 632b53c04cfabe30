"""What COVE sends to a model, what it expects back, and the class that joins the two."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Any

from cove_core.errors import UsageError
from cove_core.models.messages import Message
from cove_core.models.threads import in_thread
from cove_core.records import Purpose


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
    """The provider's own word, such as "length"; or "refusal" if it marked one."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    mean_logprob: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise UsageError(f"A reply must be text, not {type(self.text).__name__}.")
        self.input_tokens, self.output_tokens = map(_count, (self.input_tokens, self.output_tokens))


class Model(ABC):
    """Subclass this for a new provider. Only `complete` is required."""

    name: str = "model"
    """The memory keeps each model's lessons under this name."""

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


def _count(tokens: object) -> int | None:
    """Some servers send a count as "5" or 5.0. One that is no count is unknown."""
    digits = str(tokens).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else None
