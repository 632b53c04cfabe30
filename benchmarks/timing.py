"""Timing two jobs by turns, and the receipts on which COVE is timed against LangChain's parser."""

import json
import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, TypeVar

from langchain_core.output_parsers import PydanticOutputParser
from pydantic import BaseModel

from benchmarks.examples import Row, rows_of
from cove_core import Policy, verify

Job = Callable[[], Any]
T = TypeVar("T")
WARM_UP = 10
ROUNDS = 5
RULES = Policy(semantic=False)


class Timing(NamedTuple):
    cpu: float
    wall: float


Pairs = list[tuple[Timing, Timing]]


class Receipt(BaseModel):
    company: str
    date: str
    address: str
    total: float


def fenced(row: Row) -> str:
    return f"```json\n{json.dumps(row['fields'], indent=2)}\n```"


def parsing(row: Row) -> Job:
    return partial(PydanticOutputParser(pydantic_object=Receipt).parse, fenced(row))


def checking(row: Row, policy: Policy = RULES) -> Job:
    asked = {"context": row["context"], "question": row["question"]}
    return partial(verify, fenced(row), Receipt, **asked, policy=policy)


def by_turns(jobs: Sequence[tuple[Job, Job]]) -> Pairs:
    return [(_timed(ours), _timed(theirs)) for ours, theirs in jobs][min(WARM_UP, len(jobs) // 3) :]


def in_fresh_processes(one_round: Callable[[Path], T], folder: Path, rounds: int) -> list[T]:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        return list(fresh.map(one_round, [folder] * rounds))


def ratio(rounds: list[Pairs], clock: str = "cpu") -> list[float]:
    """Of the two medians: in the median round, in the lowest and in the highest."""
    ratios = [
        median(getattr(a, clock) for a, _ in pairs) / median(getattr(b, clock) for _, b in pairs)
        for pairs in rounds
    ]
    return [round(pick(ratios), 2) for pick in (median, min, max)]


def receipt_ratio(folder: Path) -> list[float]:
    """All rules on a receipt, as a multiple of LangChain's parse of the same reply."""
    return ratio(in_fresh_processes(_receipt_round, folder, ROUNDS))


def _receipt_round(folder: Path) -> Pairs:
    return by_turns([(checking(r), parsing(r)) for r in rows_of(folder / "tasks/receipts.jsonl")])


def _timed(job: Job) -> Timing:
    children = _children_seconds()
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    return Timing(cpu + _children_seconds() - children, wall)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
