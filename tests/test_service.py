"""COVE inside a long-lived process: event loops, cancellation and forks."""

import asyncio
import gc
import subprocess
import sys
import threading
import weakref
from typing import Annotated

import anyio
import pytest
from pydantic import AfterValidator

from cove_core import Cove, Passage, ScriptedModel


class Gate:
    """A check that blocks its thread until it is opened."""

    def __init__(self):
        self.entered, self.opened = threading.Event(), threading.Event()

    def __call__(self, answer):
        self.entered.set()
        assert self.opened.wait(20)

    async def reached(self):
        assert await asyncio.to_thread(self.entered.wait, 20)


def blocked_run(gate, **options):
    return Cove(ScriptedModel(["Hello."])).arun("Greet me.", checks=[gate], **options)


async def test_slow_checks_run_side_by_side():
    barrier = threading.Barrier(12)

    def meeting(answer):
        barrier.wait(20)

    reports = await asyncio.gather(*(blocked_run(meeting) for _ in range(barrier.parties)))
    assert all(report.ok for report in reports)


@pytest.mark.parametrize("large", ["source", "reply"])
async def test_a_large_input_is_checked_off_the_event_loop(large):
    threads = set()
    noted = Annotated[list[int], AfterValidator(lambda v: threads.add(threading.get_ident()) or v)]
    reply, source = ([7] * 2000, "7") if large == "reply" else ([7], "7 and so on\n" * 2000)
    await Cove(ScriptedModel([str(reply)])).arun("List them.", schema=noted, context=source)
    assert threads and threading.get_ident() not in threads


@pytest.mark.parametrize("times", [1, 2, 3])
async def test_a_cancellation_during_a_check_stays_a_cancellation(times):
    run = asyncio.create_task(blocked_run(gate := Gate()))
    await gate.reached()
    for _ in range(times):
        run.cancel()
        await asyncio.sleep(0)
    with pytest.raises(asyncio.CancelledError):
        await run
    gate.opened.set()


async def test_an_anyio_scope_can_cancel_a_check():
    async with anyio.create_task_group() as group:
        group.start_soon(blocked_run, gate := Gate())
        await gate.reached()
        group.cancel_scope.cancel()
    gate.opened.set()
    assert group.cancel_scope.cancelled_caught


async def test_a_cancelled_run_lets_its_source_go():
    source, gate = Passage("Hello."), Gate()
    held, run = weakref.ref(source), asyncio.create_task(blocked_run(gate, context=source))
    await gate.reached()
    run.cancel()
    await asyncio.gather(run, return_exceptions=True)
    gate.opened.set()
    del source, run
    for _ in range(200):  # until the check's thread has returned
        await asyncio.sleep(0.05)
        gc.collect()
        if held() is None:
            break
    assert held() is None


FORKING = """
import itertools, os, signal, threading
from cove_core import Cove, verify

def work(number, lines):
    source = f"Order {number}\\n" + "Bolt 4 x 1.50 on 4 March 2024\\n" * lines + "Total 6.00"
    schema = {"type": "object", "properties": {"total": {"type": "number"}}, "title": str(number)}
    verify('{"total": 6.5, "date": "2024-03-04", "item": "Blot"}', schema, context=source)
    Cove(lambda messages: "Bolts cost 1.50.").run("What do bolts cost?", context=source)

def forever():
    for number in itertools.count():
        work(number, 300)

threading.Thread(target=forever, daemon=True).start()
for number in range(10):
    if not (child := os.fork()):
        signal.alarm(30)
        work(-number, 2)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def test_a_fork_while_another_thread_checks_never_hangs_and_the_exit_is_clean():
    assert subprocess.run([sys.executable, "-c", FORKING], timeout=120).returncode == 0
