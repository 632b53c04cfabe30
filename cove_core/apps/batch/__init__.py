"""Many rows at once, with results saved as they arrive."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from os import PathLike
from typing import Unpack

from cove_core.apps.batch.async_rows import in_tasks
from cove_core.apps.batch.job import BatchOptions, BatchSummary, Job
from cove_core.apps.batch.rows import Rows
from cove_core.client import Cove
from cove_core.errors import UsageError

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
        **options: `schema`, `prompt`, `task`, `rules` and `checks`, for all rows; `policy`,
            where there is no `cove`; `columns`,
            the input's own name for a field, such as {"reply": "output"}; `prune`, to remove the
            results of rows that the input no longer has; and `on_row`, which is called as each
            row is done.
    """
    _check_concurrency(concurrency)
    running: set[Future[None]] = set()
    with closing(Job(rows, output, cove, options)) as job:
        # On an interrupt the pool waits, so the calls that are already paid for are saved.
        with ThreadPoolExecutor(concurrency) as pool:
            for item in job.rows():
                if not item.needs_model:
                    job.do(item)
                    continue
                if len(running) == concurrency:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    for future in done:
                        future.result()
                running.add(pool.submit(job.do, item))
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
    is_blocking = bool(cove and cove.model.is_blocking)
    return await in_tasks(lambda: Job(rows, output, cove, options), concurrency, is_blocking)


def _check_concurrency(concurrency: int) -> None:
    if concurrency < 1:
        raise UsageError(f"concurrency must be at least 1, not {concurrency}.")
