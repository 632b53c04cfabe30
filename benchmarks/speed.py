"""COVE's speed as a ratio to its peers in the same run: python -m benchmarks.speed DATA_FOLDER

Each input is timed once in a process, so that no cache of results can help. The two sides take
turns on each input, so that a drift in the machine's speed touches both. The whole is repeated
in fresh processes. The times are CPU times, which other programs disturb least; the last column
has the ratio by the wall clock, which also counts waits for the disk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import json_repair

from benchmarks.examples import rows_of
from benchmarks.peers import extractors, instant_transport
from benchmarks.timing import (
    ROUNDS,
    RULES,
    Job,
    Pairs,
    Receipt,
    Timing,
    by_turns,
    checking,
    fenced,
    in_fresh_processes,
    parsing,
    ratio,
)
from cove_core import Memory, VerificationError, verify

MEMORY_WARM_UP = 320  # the memory refits its forest when its history doubles, so next at 640


def made_up_receipt(number: int) -> dict[str, Any]:
    fields = {
        "company": "Quay Ltd",
        "date": "3 May 2026",
        "address": "4 Mill Road",
        "total": number,
    }
    context = "{company}\n{address}\n{date}\nTotal {total:.2f}".format(**fields)
    return {"fields": fields, "context": context}


def comparisons(folder: Path, memory: Memory) -> Iterator[tuple[str, list[tuple[Job, Job]]]]:
    receipts = rows_of(folder / "tasks/receipts.jsonl")
    parse = [parsing(row) for row in receipts]

    read = [partial(verify, fenced(row), Receipt) for row in receipts]
    yield "Read and validate fenced JSON | LangChain's parser", list(zip(read, parse, strict=True))

    check = map(checking, receipts)
    yield "The same, with all checks | LangChain's parser", list(zip(check, parse, strict=True))

    untidy = [r for r in rows_of(folder / "replies.jsonl") if not r["kind"].startswith("harm")]
    for row in untidy:  # a program compiles its schema once
        verify("null", row["schema"])
    yield (
        "Read an untidy reply | json_repair with the schema",
        [(partial(verify, r["reply"], r["schema"]), partial(repair_json, r)) for r in untidy],
    )
    yield (
        "Read an untidy reply | json_repair, no schema or validation",
        [
            (partial(verify, r["reply"] + " ", r["schema"]), partial(json_repair.loads, r["reply"]))
            for r in untidy
        ],
    )

    reply = [""]
    transport = instant_transport(lambda: reply[0])
    libraries = extractors(Receipt, "http://127.0.0.1/v1", transport, memory=memory)

    def extract(library: str, row: dict[str, Any], mark: str) -> None:
        reply[0] = json.dumps(row["fields"])
        with suppress(VerificationError):
            libraries[library](row["context"] + mark)

    for number in range(MEMORY_WARM_UP):
        extract("COVE", made_up_receipt(number), "")
        memory.flush()
    for mark, peer in enumerate(("instructor", "pydantic-ai"), 1):
        yield (
            f"Cove.run, instant model, SQLite memory | {peer}",
            [
                (partial(extract, "COVE", row, " " * mark), partial(extract, peer, row, ""))
                for row in receipts
            ],
        )

    sets = sorted((folder / "recorded").glob("ragtruth_*.jsonl"))
    answers = list({row["context"]: row for path in sets for row in rows_of(path)}.values())
    yield (
        "A RAGTruth answer | LangChain's parser",
        [
            (
                partial(
                    verify,
                    row["output"],
                    context=row["context"],
                    question=row["question"],
                    policy=RULES,
                ),
                parse[at % len(parse)],
            )
            for at, row in enumerate(answers)
        ],
    )

    imports = [
        partial(run_python, f"import {m}")
        for m in ("cove_core", "langchain_core.output_parsers.pydantic")
    ]
    yield "import cove_core | import of LangChain's parser", [(imports[0], imports[1])] * 3


def repair_json(row: dict[str, Any]) -> None:
    with suppress(ValueError):
        json_repair.loads(row["reply"], schema=row["schema"])


def run_python(code: str) -> None:
    cached = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # time the import, not the compiler
    subprocess.run([sys.executable, "-c", code], check=True, env=cached)


def one_round(folder: Path) -> dict[str, Pairs]:
    with tempfile.TemporaryDirectory() as scratch, Memory(f"{scratch}/memory.db") as memory:
        return {name: by_turns(jobs) for name, jobs in comparisons(folder, memory)}


def median_and_p99(timings: tuple[Timing, ...]) -> str:
    times = [1000 * timing.cpu for timing in timings]
    return f"{median(times):.3f} / {quantiles(times, n=100, method='inclusive')[-1]:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    args = parser.parse_args()
    results = in_fresh_processes(one_round, args.folder, args.rounds)

    print("| Work | Peer | n | COVE median / p99, ms | Peer median / p99, ms | Ratio | Wall |")
    print("|---" * 7 + "|")
    for name in results[0]:
        rounds = [result[name] for result in results]
        sides = zip(*(pair for pairs in rounds for pair in pairs), strict=True)
        ratios = ("{:.2f} ({:.2f} to {:.2f})".format(*ratio(rounds, c)) for c in Timing._fields)
        cells = [*map(median_and_p99, sides), *ratios]
        print(f"| {name} | {len(rounds[0])} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
