"""Many rows at once, with results saved as they arrive."""

from __future__ import annotations

import asyncio
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from os import PathLike
from typing import TYPE_CHECKING, Unpack

from cove_core.apps.batch.job import BatchOptions, BatchSummary, Job
from cove_core.apps.batch.rows import Rows
from cove_core.errors import UsageError

if TYPE_CHECKING:
    from cove_core.client import Cove

__all__ = ["BatchSummary", "arun_batch", "run_batch"]


def run_batch(
    rows: Rows,
    output: str | PathLike[str],
    cove: Cove | None = None,
    *,
    concurrency: int = 4,
    **options: Unpack[BatchOptions],
) -> BatchSummary:
    """Answer or check every row, and save the results. Call it again to resume.

    Args:
        rows: A folder of documents, a `.jsonl` or `.csv` file, or an iterable of dicts. A row
            has a `prompt`, a `context` or both. One that has a `reply` is only checked.
        output: A `.jsonl` or `.csv` file.
        cove: Answers the rows that have no reply.
        concurrency: How many rows may wait for the model at once.
        **options: `schema`, `prompt`, `task`, `rules` and `checks`, for all rows; `columns`,
            the input's own name for a field, such as {"reply": "output"}; and `on_row`, which
            is called as each row is done.
    """
    _check_concurrency(concurrency)
    job = Job(rows, output, cove, options)
    running: set[Future[None]] = set()
    # On an interrupt the pool waits, so the calls that are already paid for are saved.
    with ThreadPoolExecutor(concurrency) as pool:
        for key, row in job.pending():
            if not row.needs_model:
                job.do(key, row)
                continue
            if len(running) == concurrency:
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
            running.add(pool.submit(job.do, key, row))
        for future in running:
            future.result()
    return job.finish()


async def arun_batch(
    rows: Rows,
    output: str | PathLike[str],
    cove: Cove | None = None,
    *,
    concurrency: int = 4,
    **options: Unpack[BatchOptions],
) -> BatchSummary:
    """`run_batch` with tasks in place of threads."""
    _check_concurrency(concurrency)
    job = await asyncio.to_thread(Job, rows, output, cove, options)
    pending = job.pending()

    async def work() -> None:
        for key, row in pending:
            await job.ado(key, row)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(concurrency):
                workers.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return await asyncio.to_thread(job.finish)


def _check_concurrency(concurrency: int) -> None:
    if concurrency < 1:
        raise UsageError(f"concurrency must be at least 1, not {concurrency}.")
