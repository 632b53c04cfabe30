"""Provisional results: the value as soon as it parses, while checking and repair go on."""

import asyncio
import contextvars
import inspect
import logging
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import aclosing, asynccontextmanager, closing, contextmanager, suppress
from typing import Any

from cove_core.engine.attempts import Parsed
from cove_core.engine.events import Correction, Final
from cove_core.errors import UsageError
from cove_core.report import Report

logger = logging.getLogger(__name__)

OnCorrection = Callable[[Correction], Any]


class Provisional:
    """A run that is finishing in a thread."""

    def __init__(self, value: Any, outcome: Future[Report], stop: threading.Event) -> None:
        self.value = value
        """Well-formed but not yet checked. None if no reply could be read."""
        self._outcome, self._stop = outcome, stop

    def result(self, timeout: float | None = None) -> Report:
        return self._outcome.result(timeout)

    def cancel(self) -> None:
        """Make no further call. A call already under way is awaited and discarded."""
        self._stop.set()


class AsyncProvisional:
    """A run that is finishing in a task."""

    def __init__(self, value: Any, outcome: asyncio.Task[Report]) -> None:
        self.value = value
        """Well-formed but not yet checked. None if no reply could be read."""
        self._outcome = outcome

    async def result(self) -> Report:
        return await asyncio.shield(self._outcome)  # giving up the wait does not cancel the run

    def cancel(self) -> None:
        self._outcome.cancel()


@contextmanager
def in_background(
    run: Generator[object, None, None], on_correction: OnCorrection | None
) -> Iterator[Provisional]:
    if inspect.iscoroutinefunction(on_correction):
        raise UsageError("on_correction is an async function: use `cove.aprovisional`.")
    stop = threading.Event()

    def finish(event: object) -> Report:
        with closing(run):
            while not isinstance(event, Final):
                if stop.is_set():
                    raise CancelledError
                if isinstance(event, Correction) and on_correction:
                    with _logged():
                        on_correction(event)
                event = next(run)
        return event.report

    first = next(event for event in run if isinstance(event, Parsed | Final))
    with ThreadPoolExecutor(1, thread_name_prefix="cove") as worker:
        outcome = worker.submit(contextvars.copy_context().run, finish, first)
        try:
            yield Provisional(_value(first), outcome, stop)
            if not stop.is_set():
                outcome.result()
        finally:
            stop.set()


@asynccontextmanager
async def in_task(
    run: AsyncGenerator[object, None], on_correction: OnCorrection | None
) -> AsyncIterator[AsyncProvisional]:
    async def finish(event: object) -> Report:
        while not isinstance(event, Final):
            if isinstance(event, Correction) and on_correction:
                with _logged():
                    if inspect.isawaitable(delivery := on_correction(event)):
                        await delivery
            event = await anext(run)
        return event.report

    async with aclosing(run):
        while not isinstance(first := await anext(run), Parsed | Final):
            pass
        outcome = asyncio.create_task(finish(first))
        try:
            yield AsyncProvisional(_value(first), outcome)
            await asyncio.wait([outcome])
            with suppress(asyncio.CancelledError):
                outcome.result()
        finally:
            outcome.cancel()
            await asyncio.gather(outcome, return_exceptions=True)


def _value(event: Parsed | Final) -> Any:
    return event.value if isinstance(event, Parsed) else event.report.value


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("The correction callback raised.")
