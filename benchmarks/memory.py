"""What the memory costs and how soon it judges a hint: python -m benchmarks.memory PART

The models here are scripted, so these figures are about COVE's own logic and speed.
"""

import argparse
import asyncio
import json
import random
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Engine, event

from cove_core import Cove, Policy

PROMPT = "Extract the bill."
GOOD, BAD = json.dumps({"total": 3.5}), json.dumps({"total": "plenty"})
ONE_CALL = Policy(max_calls=1)


class Bill(BaseModel):
    total: float


def is_hinted(messages: list[dict[str, Any]]) -> bool:
    return '"total"' in messages[-1]["content"].partition("Mistakes to avoid")[2]


def crowd(location: str) -> None:
    """64 runs at once, with 20 ms added to each statement and a model that takes half a second."""

    async def model(messages: list[dict[str, Any]]) -> str:
        await asyncio.sleep(0.5)
        return GOOD

    async def seconds(titles: list[str]) -> float:
        schemas = [Bill.model_json_schema() | {"title": title} for title in titles]
        start = time.perf_counter()
        await asyncio.gather(*(cove.arun(PROMPT, schema=schema) for schema in schemas))
        return time.perf_counter() - start

    cove = Cove(model, memory=location, policy=ONE_CALL)
    asyncio.run(seconds(["warm-up"]))
    event.listen(Engine, "before_cursor_execute", lambda *_: time.sleep(0.02))
    ratios = sorted(
        asyncio.run(seconds([f"{turn}/{n}" for n in range(64)]))
        / asyncio.run(seconds([str(turn)] * 64))
        for turn in range(5)
    )
    print(f"64 schemas, × one: {ratios[2]:.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}).")


def trials(location: str) -> None:
    """For models that fail at given rates without and with a hint: its fate after 400 runs."""
    for rates in ((0, 0), (0.1, 0.1), (0.5, 0.5), (1, 1), (0.1, 0), (0.3, 0.05), (1, 0.6)):
        fates = [_trial(rates, random.Random(seed)) for seed in range(20)]
        retired = [run for run in fates if run]
        after = f", after a median of {median(retired):.0f} runs" if retired else ""
        print(f"{rates}: retired in {len(retired)} of {len(fates)}{after}", flush=True)


def _trial(rates: tuple[float, float], rng: random.Random) -> int | None:
    """The run from which the hint stayed retired, if it did."""

    def model(messages: list[dict[str, Any]]) -> str:
        return BAD if rng.random() < rates[is_hinted(messages)] else GOOD

    cove = Cove(model, policy=Policy(max_calls=1, task_metrics=False, anomalies=False))
    cove.observe(PROMPT, BAD, schema=Bill)
    since = None
    for run in range(1, 401):
        cove.run(PROMPT, schema=Bill)
        since = (since or run) if cove.memory.hints()[0].status == "retired" else None
    return since


if __name__ == "__main__":
    parts = {part.__name__: part for part in (crowd, trials)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--store", help="an empty store; by default a temporary SQLite file")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parts[options.part](options.store or str(Path(folder, "cove.db")))
