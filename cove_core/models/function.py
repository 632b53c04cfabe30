"""A plain function, sync or async, as a model."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from types import LambdaType
from zlib import crc32

from cove_core.errors import UsageError
from cove_core.models.base import Model, Reply, Request
from cove_core.models.messages import Message
from cove_core.models.threads import in_thread

ModelFunction = Callable[[list[Message]], str | Reply | Awaitable[str | Reply]]


class FunctionModel(Model):
    def __init__(self, function: ModelFunction) -> None:
        self.function = function
        self.name = _name_of(function)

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


def _name_of(function: object) -> str:
    """One with no name of its own is known by its code and the plain values that it holds."""
    held: list[object]
    if isinstance(function, partial):
        name, held = _name_of(function.func), [*function.args, *function.keywords.values()]
    elif isinstance(function, LambdaType) and (name := function.__name__) == "<lambda>":
        code = function.__code__
        held = [code.co_code.hex(), *code.co_consts, *code.co_names, *(function.__defaults__ or ())]
        with suppress(ValueError):  # a variable that is not yet set
            held += [cell.cell_contents for cell in function.__closure__ or ()]
    else:
        return getattr(function, "__name__", type(function).__name__)
    plain = [item if isinstance(item, str | int | float) else type(item) for item in held]
    return f"{name}-{crc32(ascii(plain).encode()):08x}"


def _as_reply(result: object) -> Reply:
    if isinstance(result, Reply):
        return result
    if isinstance(result, str):
        return Reply(result)
    raise UsageError(f"The model function must return text, not {type(result).__name__}.")
