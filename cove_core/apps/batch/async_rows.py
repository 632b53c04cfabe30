"""A batch in asyncio tasks, which saves what it has paid for before it lets itself be cancelled."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from anyio import CancelScope

from cove_core.apps.batch.job import BatchSummary, Job

_GRACE_SECONDS = 1.0  # for a reply that has arrived to be checked and saved


async def in_tasks(start: Callable[[], Job], concurrency: int, is_blocking: bool) -> BatchSummary:
    """`is_blocking` says that the calls run in threads, where nothing can stop them."""
    stop = asyncio.Event()
    batch = asyncio.create_task(_run(start, concurrency, stop, is_blocking))
    try:
        await asyncio.wait([batch])
    except asyncio.CancelledError:
        stop.set()
        with CancelScope(shield=True):  # or an anyio scope would cancel us again without pause
            while not batch.done():
                with suppress(asyncio.CancelledError):
                    await asyncio.wait([batch])
        if not batch.cancelled():
            batch.exception()  # the cancellation is what the caller hears of
        raise
    return batch.result()


async def _run(
    start: Callable[[], Job], concurrency: int, stop: asyncio.Event, is_blocking: bool
) -> BatchSummary:
    job = await asyncio.to_thread(start)
    try:
        await _do_rows(job, concurrency, stop, is_blocking)
        if stop.is_set():
            raise asyncio.CancelledError
        return await asyncio.to_thread(job.finish)
    finally:
        await asyncio.to_thread(job.close)


async def _do_rows(job: Job, concurrency: int, stop: asyncio.Event, is_blocking: bool) -> None:
    rows, reading = job.rows(), asyncio.Lock()
    errors: list[Exception] = []

    async def work() -> None:
        try:
            while not errors:
                async with reading:
                    item = None if stop.is_set() else await asyncio.to_thread(next, rows, None)
                if item is None or stop.is_set():
                    return
                await job.ado(item)
        except Exception as error:  # the rows in flight still end, and are saved
            errors.append(error)

    async def cancel_when_stopped() -> None:
        await stop.wait()
        if not is_blocking:
            await asyncio.sleep(_GRACE_SECONDS)
            for worker in workers:
                worker.cancel()

    async with asyncio.TaskGroup() as group:
        workers = [group.create_task(work()) for _ in range(concurrency)]
        watcher = group.create_task(cancel_when_stopped())
        await asyncio.wait(workers)
        watcher.cancel()
    if errors:
        raise errors[0]
