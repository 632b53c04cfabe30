"""A model for tests."""

import json
import re
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any

from pydantic_core import to_jsonable_python

from cove_core.errors import UsageError
from cove_core.models.base import Model, Reply, Request
from cove_core.models.messages import all_text


class ScriptedModel(Model):
    """Gives its replies in order, and keeps the requests that it was sent.

    A reply is a text, a `Reply`, any data (sent as JSON), or an exception to raise.
    """

    def __init__(self, replies: Iterable[Any], *, name: str = "scripted") -> None:
        self.name = name
        self.requests: list[Request] = []
        self._replies = deque([replies] if isinstance(replies, str | dict) else replies)

    @property
    def prompts(self) -> list[str]:
        """The text of each request so far."""
        return [all_text(request.messages) for request in self.requests]

    def complete(self, request: Request) -> Reply:
        self.requests.append(request)
        if not self._replies:
            raise UsageError(f"The script has no reply left for call {len(self.requests)}.")
        reply = self._replies.popleft()
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, Reply):
            return reply
        return Reply(
            reply
            if isinstance(reply, str)
            else json.dumps(to_jsonable_python(reply, by_alias=True))
        )

    async def acomplete(self, request: Request) -> Reply:
        return self.complete(request)

    def stream(self, request: Request) -> Iterator[str | Reply]:
        reply = self.complete(request)
        yield from re.findall(r"\S+\s*|\s+", reply.text)
        yield reply

    async def astream(self, request: Request) -> AsyncIterator[str | Reply]:
        for piece in self.stream(request):
            yield piece
