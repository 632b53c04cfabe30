"""The sync and async drivers, which make the loop's calls and pass on what happens."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Generator, Iterator
from contextlib import AbstractAsyncContextManager, aclosing, closing, nullcontext

from cove_core.engine.attempts import Ask, Attempts, Parsed, Steps, T
from cove_core.engine.events import Partial
from cove_core.engine.loop import answer
from cove_core.models.base import Reply

Happening = Ask | Parsed | Partial
Outcome = Reply | Exception | None

_LARGE_SOURCE = 100_000


def drive(
    attempts: Attempts, first: Reply | None, stream: bool
) -> Generator[Happening, None, None]:
    outcome: Outcome = None
    with closing(answer(attempts, first)) as steps:
        while step := _advance(steps, outcome):
            yield step
            try:
                if not isinstance(step, Ask):
                    outcome = None
                elif stream and step.request.purpose == "answer":
                    arrived = _Stream(attempts)
                    for piece in step.model.stream(step.request):
                        yield from arrived.add(piece)
                        if arrived.is_abandoned:
                            break
                    outcome = arrived.reply()
                else:
                    outcome = step.model.complete(step.request)
            except Exception as error:
                outcome = error


async def adrive(
    attempts: Attempts, first: Reply | None, stream: bool
) -> AsyncGenerator[Happening, None]:
    outcome: Outcome = None
    with closing(answer(attempts, first)) as steps:
        while step := await _aadvance(steps, outcome, attempts):
            yield step
            try:
                if not isinstance(step, Ask):
                    outcome = None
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


async def _in_time(call: Awaitable[T], attempts: Attempts) -> T:
    async with asyncio.timeout(attempts.budget.seconds_left):
        return await call


def _closed_after(pieces: AsyncIterator[T]) -> AbstractAsyncContextManager[AsyncIterator[T]]:
    return aclosing(pieces) if isinstance(pieces, AsyncGenerator) else nullcontext(pieces)


def _advance(steps: Steps[None], outcome: Outcome) -> Ask | Parsed | None:
    try:
        return steps.send(outcome)
    except StopIteration:
        return None


async def _aadvance(
    steps: Steps[None], outcome: Outcome, attempts: Attempts
) -> Ask | Parsed | None:
    case = attempts.case
    # Checking takes a millisecond or so, unless it runs tests, OCR or embeddings.
    if (
        case.policy.runner
        or case.policy.embed
        or case.images
        or len(case.source.text) > _LARGE_SOURCE
    ):
        work = asyncio.ensure_future(asyncio.to_thread(_advance, steps, outcome))
        try:
            return await asyncio.shield(work)
        finally:
            await asyncio.wait([work])  # a thread cannot be cancelled, and must not be left behind
    return _advance(steps, outcome)
