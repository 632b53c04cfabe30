"""A plain function, sync or async, as a model."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable

from cove_core.errors import UsageError
from cove_core.models.base import Model, Reply, Request
from cove_core.models.messages import Message
from cove_core.models.threads import in_thread

ModelFunction = Callable[[list[Message]], str | Reply | Awaitable[str | Reply]]


class FunctionModel(Model):
    def __init__(self, function: ModelFunction) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    @property
    def is_blocking(self) -> bool:
        return not any(
            map(inspect.iscoroutinefunction, (self.function, type(self.function).__call__))
        )

    def complete(self, request: Request) -> Reply:
        result = self._call(request)
        if not inspect.iscoroutine(result):
            return _as_reply(result)
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            result.close()
            raise UsageError("The model is an async function: use `await cove.arun(...)`.")
        return _as_reply(asyncio.run(result))

    async def acomplete(self, request: Request) -> Reply:
        if not self.is_blocking:
            result = self._call(request)
        else:
            result = await in_thread(self._call, request)
        return _as_reply(await result if inspect.isawaitable(result) else result)

    def _call(self, request: Request) -> object:
        # A copy, so that a function that keeps a chat history cannot alter a later request.
        return self.function([dict(message) for message in request.messages])


def _as_reply(result: object) -> Reply:
    if isinstance(result, Reply):
        return result
    if isinstance(result, str):
        return Reply(result)
    raise UsageError(f"The model function must return text, not {type(result).__name__}.")
