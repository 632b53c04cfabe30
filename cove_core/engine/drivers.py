"""The sync and async drivers, which make the loop's calls and pass on what happens."""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Generator, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, closing, nullcontext

from cove_core.cases.case import Case
from cove_core.engine.attempts import Ask, Attempts, Parsed, Step, T
from cove_core.engine.events import Partial
from cove_core.engine.loop import answer
from cove_core.engine.waiting import wait_for
from cove_core.forking import between_forks
from cove_core.models.base import Reply
from cove_core.models.threads import in_thread

Happening = Ask | Parsed | Partial

_QUICK_CHARS = 4000
"""A source and a reply of this size are checked in a few milliseconds."""


def drive(
    attempts: Attempts, first: Reply | None, stream: bool
) -> Generator[Happening, None, None]:
    outcome: object = None
    with closing(_Loop(attempts, first)) as loop:
        while step := loop.advance(outcome):
            if isinstance(step, Ask | Parsed):
                yield step
            try:
                if isinstance(step, Parsed):
                    outcome = None
                elif not isinstance(step, Ask):
                    outcome = wait_for(step)
                elif stream and step.request.purpose == "answer":
                    arrived = _Stream(attempts)
                    for piece in _traced(step.model.stream(step.request), attempts):
                        yield from arrived.add(piece)
                        if arrived.is_abandoned:
                            break
                    outcome = arrived.reply()
                else:
                    with attempts.trace.calling():
                        outcome = step.model.complete(step.request)
            except Exception as error:
                outcome = error


async def adrive(
    attempts: Attempts, first: Reply | None, stream: bool
) -> AsyncGenerator[Happening, None]:
    outcome: object = None
    with closing(_Loop(attempts, first)) as loop:
        while step := await loop.aadvance(outcome):
            if isinstance(step, Ask | Parsed):
                yield step
            try:
                if isinstance(step, Parsed):
                    outcome = None
                elif not isinstance(step, Ask):
                    outcome = await step
                elif stream and step.request.purpose == "answer":
                    arrived = _Stream(attempts)
                    async with _closed_after(step.model.astream(step.request)) as pieces:
                        while (piece := await _in_time(anext(pieces, None), attempts)) is not None:
                            for partial in arrived.add(piece):
                                yield partial
                    outcome = arrived.reply()
                else:
                    outcome = await _in_time(step.model.acomplete(step.request), attempts)
            except Exception as error:
                outcome = error


def may_be_slow(case: Case, reply: str = "") -> bool:
    """Whether the work on a reply could hold an event loop: it is large, or runs user code."""
    policy = case.policy
    runs_a_model = case.images or policy.embed or (policy.semantic and case.source)
    runs_other_code = case.checks or case.rules or policy.runner or runs_a_model
    return bool(runs_other_code) or len(case.source.text) + len(reply) > _QUICK_CHARS


class _Loop:
    """The loop's generator, which a thread may still be advancing when its run is cancelled."""

    def __init__(self, attempts: Attempts, first: Reply | None) -> None:
        self._steps, self._case = answer(attempts, first), attempts.case
        self._is_slow = may_be_slow(self._case, first.text if first else "")
        self._running = threading.Lock()

    def advance(self, outcome: object) -> Step | None:
        with self._running, between_forks():
            try:
                return self._steps.send(outcome)
            except StopIteration:
                return None

    async def aadvance(self, outcome: object) -> Step | None:
        if isinstance(outcome, Reply):
            self._is_slow |= may_be_slow(self._case, outcome.text)
        return await in_thread(self.advance, outcome) if self._is_slow else self.advance(outcome)

    def close(self) -> None:
        """A thread cannot be stopped. It ends with its step, and then lets the generator go."""
        if self._running.acquire(blocking=False):
            self._steps.close()
            self._running.release()


class _Stream:
    """The pieces of a reply that have arrived."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts, self._pieces = attempts, list[str]()
        self._reply: Reply | None = None
        self._late_pieces = 0

    @property
    def is_abandoned(self) -> bool:
        return self._late_pieces > 1  # the first late piece may be the whole reply

    def add(self, piece: str | Reply) -> Iterator[Partial]:
        if isinstance(piece, Reply):
            self._reply = piece
        elif piece:
            case = self._attempts.case
            self._late_pieces += self._attempts.budget.out_of_time
            self._pieces.append(piece)
            yield Partial(self._pieces, structured=bool(case.schema or case.expected))

    def reply(self) -> Reply:
        return self._reply or Reply("".join(self._pieces), "timeout" if self.is_abandoned else None)


def _traced(pieces: Iterable[T], attempts: Attempts) -> Iterator[T]:
    """The stage is current only while a piece is fetched: between pieces, the caller runs."""
    pieces = iter(pieces)
    while True:
        with attempts.trace.calling():
            piece = next(pieces, None)
        if piece is None:
            return
        yield piece


async def _in_time(call: Awaitable[T], attempts: Attempts) -> T:
    async with asyncio.timeout(attempts.budget.seconds_left):
        with attempts.trace.calling():
            return await call


def _closed_after(pieces: AsyncIterator[T]) -> AbstractAsyncContextManager[AsyncIterator[T]]:
    return aclosing(pieces) if isinstance(pieces, AsyncGenerator) else nullcontext(pieces)
