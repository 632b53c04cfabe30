"""Finish an async check where there is no event loop to give it to."""

import asyncio
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from cove_core.checks.running import Checking

T = TypeVar("T")


def completed(checking: Checking[T]) -> T:
    outcome = None
    try:
        while True:
            outcome = wait_for(checking.send(outcome))
    except StopIteration as end:
        result: T = end.value
        return result


def wait_for(pending: Awaitable[Any]) -> Any:
    """Its result or its error. It gets a thread, since this one may have a loop, as in Jupyter."""

    async def outcome() -> Any:
        try:
            return await pending
        except Exception as error:
            return error

    with ThreadPoolExecutor(1, thread_name_prefix="cove") as worker:
        return worker.submit(copy_context().run, asyncio.run, outcome()).result()
