"""Growth, limits and a long concurrent run: python -m benchmarks.scale PART (Linux)

Each measurement runs in a fresh process whose address space is capped at 3 GB.
"""

import argparse
import asyncio
import io
import json
import resource
import select
import socket
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import BaseModel

from benchmarks.timing import RULES
from cove_core import Cove, Memory, Report, ScriptedModel, UsageError, run_batch, verify

MEMORY_CAP = 3 * 2**30
RUNS, TASKS = 100_000, 64
Job = Callable[[], Any]


class Row(BaseModel):
    sku: str
    quantity: int
    amount: float


def table(size: int) -> tuple[list[dict[str, Any]], str]:
    rows = [{"sku": f"K-{n:06}", "quantity": n % 9 + 1, "amount": n + 0.25} for n in range(size)]
    return rows, "\n".join("{sku}  {quantity}  {amount}".format(**row) for row in rows)


def story(size: int) -> str:
    return " ".join(f"Depot {n} shipped {7 * n + 3} crates to the coast." for n in range(size))


def checked_rows(size: int) -> Job:
    rows, source = table(size)
    return partial(verify, json.dumps(rows), list[Row], context=source, policy=RULES)


def wrong_rows(size: int) -> Job:
    rows, source = table(size)
    wrong = [{**row, "sku": f"Z{row['sku']}9", "amount": row["amount"] + 0.11} for row in rows]
    return partial(verify, json.dumps(wrong), list[Row], context=source, policy=RULES)


def untidy_rows(size: int) -> Job:
    return partial(verify, f"Here they are: {table(size)[0]}", list[Row])


def long_document(size: int) -> Job:
    rows, source = table(3)
    return partial(
        verify, json.dumps(rows), list[Row], context=f"{story(size)}\n{source}", policy=RULES
    )


def long_passages(size: int) -> Job:
    return partial(verify, story(3), context=story(size), task="summary", policy=RULES)


def many_claims(size: int) -> Job:
    return partial(verify, story(size), context=story(size), task="summary", policy=RULES)


def many_steps(size: int) -> Job:
    steps = "\n".join(f"{n} + 1 = {n + 1}" for n in range(size))
    return partial(verify, steps, question="Count up from 0 by 1.", task="math")


def long_stream(size: int) -> Job:
    reply = json.dumps(table(size)[0])
    return lambda: Counter(
        map(type, Cove(ScriptedModel([reply])).stream("List.", schema=list[Row]))
    )


def batch_rows(size: int) -> Job:
    def job() -> None:
        rows = ({"reply": str(n), "context": f"Total {n}"} for n in range(size))
        with tempfile.TemporaryDirectory() as scratch:
            run_batch(rows, Path(scratch, "out.jsonl"), schema=int)

    return job


GROWTH = {
    "Rows of an answer, and their source": (checked_rows, 1000),
    "Wrong rows, and their source": (wrong_rows, 1000),
    "Rows of an untidy reply": (untidy_rows, 2000),
    "Source of a document": (long_document, 20_000),
    "Source of a summary": (long_passages, 10_000),
    "Claims, and their source": (many_claims, 500),
    "Steps of a solution": (many_steps, 500),
    "Length of a stream": (long_stream, 2000),
    "Rows of a batch": (batch_rows, 1000),
}


def cost(build: Callable[[int], Job], size: int) -> tuple[float, int]:
    """CPU seconds, and then peak bytes in a second run, since tracing slows it."""
    build(5)()  # imports and compiled patterns are no part of the growth
    job, started = build(size), time.process_time()
    outcome = job()
    seconds = time.process_time() - started
    if isinstance(outcome, Report) and outcome.verdict == "fail":
        raise RuntimeError(f"A refusal says nothing about growth: {outcome}")
    job = build(size + 1)
    tracemalloc.start()
    job()
    return seconds, tracemalloc.get_traced_memory()[1]


def growth(fresh: Executor) -> None:
    print("| Ten times the | Size | Seconds | Peak MB | Time | Memory |\n" + "|---" * 6 + "|")
    for name, (build, size) in GROWTH.items():
        small, large = fresh.map(cost, [build] * 2, [size, 10 * size])
        ratios = " | ".join(f"{b / a:.1f}×" for a, b in zip(small, large, strict=True))
        print(f"| {name} | {10 * size:,} | {large[0]:.2f} | {large[1] / 2**20:.1f} | {ratios} |")


def huge_image() -> bytes:
    file = io.BytesIO()
    Image.new("1", (20_000, 20_000)).save(file, "PNG")
    return file.getvalue()


def remote_reference() -> Report:
    with socket.create_server(("127.0.0.1", 0)) as server:
        try:
            return verify("1", {"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/a.json"})
        finally:
            if select.select([server], [], [], 0)[0]:
                raise RuntimeError("The reference was fetched.")


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
LIMITS: dict[str, Callable[[], Callable[[], Report]]] = {
    "A 30 MB reply": lambda: partial(verify, "x" * 30_000_000),
    "A 21 MB source": lambda: partial(verify, "1", context="x" * 21_000_000),
    "50,000 nested brackets": lambda: partial(verify, "[" * 50_000 + "]" * 50_000, list),
    "100,000 unclosed braces": lambda: partial(verify, "{" * 100_000, Row),
    "A huge exponent": lambda: partial(verify, "1e999999999", int),
    "A huge power": lambda: partial(verify, "9^9^9^9 = 1", task="math"),
    "A YAML alias bomb": lambda: partial(verify, f"a0: &a0 [x]\n{ALIASES}", dict[str, list]),
    "A $ref to itself": lambda: partial(verify, "1", {"$ref": "#"}),
    "A remote $ref": lambda: remote_reference,
    "A 400-megapixel image": lambda: partial(verify, "A cat.", images=[huge_image()]),
}


def past_limit(name: str) -> str:
    job = LIMITS[name]()
    started = time.process_time()
    try:
        report = job()
        outcome = f"{report.verdict}: {' '.join(f.message for f in report.findings)}"
    except UsageError as error:
        outcome = f"UsageError: {error}"
    return f"{name} | {1000 * (time.process_time() - started):.0f} ms | {outcome}"


def limits(fresh: Executor) -> None:
    print("| Input | Time | Outcome |\n|---|---|---|")
    for line in fresh.map(past_limit, LIMITS):
        print(f"| {line} |")


def resident_megabytes() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


async def verify_together(store: str) -> Counter[str]:
    """Every tenth reply has an amount that the source lacks."""
    cove = Cove(ScriptedModel([]), memory=store, policy=RULES)
    numbers, verdicts = iter(range(1, RUNS + 1)), Counter[str]()

    async def work() -> None:
        for n in numbers:
            row = {"sku": f"K-{n:06}", "quantity": 2, "amount": n + 0.25}
            source = "SKU: {sku}\nQuantity: {quantity}\nAmount: {amount}".format(**row)
            reply = json.dumps(row if n % 10 else {**row, "amount": -7.77})
            report = await cove.aobserve("Extract the row.", reply, schema=Row, context=source)
            verdicts[report.verdict] += 1
            if n % (RUNS // 5) == 0:
                print(f"{n:,} runs: {resident_megabytes():.1f} MB resident", flush=True)

    await asyncio.gather(*(work() for _ in range(TASKS)))
    return verdicts


def long_run() -> str:
    with tempfile.TemporaryDirectory() as scratch, Memory(f"{scratch}/memory.db") as stored:
        verdicts = asyncio.run(verify_together(f"{scratch}/memory.db"))
        [overview] = stored.overview()
        runs, failures = stored.runs(), overview.whole.runs - overview.whole.accepted
    counts = f"{dict(verdicts)}; stored: {runs:,} runs and {failures:,} failures"
    if (runs, verdicts.total(), failures, verdicts["review"]) != (RUNS,) * 2 + (RUNS // 10,) * 2:
        raise RuntimeError(f"The counts are not exact: {counts}")
    return f"{counts}; {1000 * time.process_time() / RUNS:.2f} ms of CPU a run"


def soak(fresh: Executor) -> None:
    print(fresh.submit(long_run).result())


def main() -> None:
    parts = {part.__name__: part for part in (growth, limits, soak)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    part = parts[parser.parse_args().part]
    cap = (resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    with ProcessPoolExecutor(1, None, resource.setrlimit, cap, max_tasks_per_child=1) as fresh:
        part(fresh)


if __name__ == "__main__":
    main()
