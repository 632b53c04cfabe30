"""Threads in which sync models wait for their replies."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar, TypeVarTuple

_MOST_THREADS = 512

A = TypeVarTuple("A")
T = TypeVar("T")


async def in_thread(function: Callable[[*A], T], *arguments: *A) -> T:
    """Like `asyncio.to_thread`, whose few threads are too few and belong to the host."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_pool(os.getpid()), copy_context().run, function, *arguments)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads. It grows on demand."""
    return ThreadPoolExecutor(_MOST_THREADS, "cove-model")
