"""The labelled answers that the benchmarks score, in one form whatever their folder."""

import json
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from benchmarks import planting
from cove_core import Policy, Report, verify

Row = dict[str, Any]

# Sets that come from one source are left out of a fit together.
SHARED_SOURCES = ("ragtruth", "memerag", "gsm8k", "receipts")
# Labelled by format, by tests that a verifier may not see, or by a final number alone.
IN_NO_MEAN = ("structured_rag", "mbpp_gpt4", "gsm8k_json", "gsm8k_steps")
SEEN_IN_TRAINING = ("dialogues", "network_tables")
"""They share a source with the semantic model's training data."""
GOLD_RECEIPTS = "receipts/gold"


@dataclass(frozen=True, eq=False)
class Example:
    id: str
    set_name: str
    family: str
    """`fields` or `prose` for real outputs, `planted` for gold records and twins, or `other`."""
    correct: bool
    reply: str
    schema: Row | None
    context: str | None
    question: str
    task: str | None = None
    gold: Any = None
    fault: str | None = None
    """The kind of a planted fault."""
    wrong_paths: tuple[str, ...] | None = None
    """None where fields are not labelled."""
    labelled_paths: tuple[str, ...] | None = None
    """The only fields that have a label, where not all do."""
    wrong_spans: tuple[tuple[int, int], ...] | None = None
    """None where spans are not labelled."""

    @property
    def group(self) -> str:
        """What is left out of a fit as one."""
        source = self.set_name.partition("/")[0]
        return next((name for name in SHARED_SOURCES if source.startswith(name)), source)

    @property
    def is_record(self) -> bool:
        return isinstance(self.gold, dict)

    @property
    def context_id(self) -> int:
        """What rows must not share across folds, and are resampled by."""
        return crc32((self.context or self.question).encode())

    @property
    def arguments(self) -> Row:
        """For `verify`, after the reply. A code set's tests are left out: they made its labels."""
        return {name: getattr(self, name) for name in ("schema", "context", "question", "task")}

    def verify(self, policy: Policy | None = None) -> Report:
        return verify(self.reply, **self.arguments, policy=policy or Policy())


def load(folder: Path, only: Sequence[str] = ()) -> list[Example]:
    """Every set, or those whose name or family matches one of the patterns in `only`."""
    readers = {
        "fields/*.jsonl": _fields,
        "tasks/receipts.jsonl": _gold_receipts,
        "claims/*.jsonl": _claims,
        "recorded/*.jsonl": _recorded,
    }
    examples = [
        example
        for files, read in readers.items()
        for path in sorted(folder.glob(files))
        for example in read(path.stem, rows_of(path))
        if not only or any(fnmatch(example.set_name, p) or example.family == p for p in only)
    ]
    if not examples:
        raise SystemExit(f"No such sets under fields/, claims/ or recorded/ in {folder}.")
    return examples


def command_line(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds fields/, claims/, recorded/ and tasks/")
    parser.add_argument("--rows", type=int, help="at most so many right and wrong rows of each set")
    return parser


def sample(examples: Sequence[Example], most: int | None) -> list[Example]:
    """At most so many right and so many wrong rows of a set. A twin comes with its gold.

    Maths is kept whole, since it takes the semantic model no time.
    """
    ids: dict[tuple[str, bool], set[str]] = defaultdict(set)
    for example in examples:
        ids[_stratum(example)].add(example.id)
    kept = {
        key: {*sorted(own, key=lambda id: Random(id).random())[:most]} for key, own in ids.items()
    }
    return [e for e in examples if e.task == "math" or e.id in kept[_stratum(e)]]


def _stratum(example: Example) -> tuple[str, bool]:
    return example.set_name, example.correct or example.family == "planted"


def twins_of(golds: Sequence[Example]) -> Iterator[Example]:
    """A wrong twin for each gold record of one set."""
    twins = planting.plant([planting.Gold(e.id, e.gold, e.schema, e.context) for e in golds])
    for example, twin in zip(golds, twins, strict=True):
        if twin:
            yield replace(
                example,
                correct=False,
                reply=json.dumps(twin.value, ensure_ascii=False),
                fault=twin.kind,
                wrong_paths=tuple(map(_written, twin.paths)),
            )


def rows_of(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _example(row: Row, set_name: str, family: str, **parts: Any) -> Example:
    shared = ("id", "correct", "reply", "schema", "context", "question", "task", "gold")
    return Example(
        set_name=set_name, family=family, **{name: row.get(name) for name in shared} | parts
    )


def _record(row: Row, set_name: str, family: str, gold: Row) -> Example:
    reply = json.dumps(gold, ensure_ascii=False)
    return _example(row, set_name, family, reply=reply, gold=gold, correct=True, wrong_paths=())


def _fields(name: str, rows: list[Row]) -> Iterator[Example]:
    for row in rows:
        if "reply" in row:
            yield _example(row, name, "fields", wrong_paths=tuple(row["wrong_paths"]))
    distinct = {(row["context"], row["question"], str(row["gold"])): row for row in rows}.values()
    golds = [_record(row, f"{name}/planted", "planted", row["gold"]) for row in distinct]
    yield from golds
    yield from twins_of(golds)


def _written(path: planting.Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _gold_receipts(_: str, rows: list[Row]) -> Iterator[Example]:
    return (_record(row, GOLD_RECEIPTS, "other", row["fields"]) for row in rows)


def _claims(name: str, rows: list[Row]) -> Iterator[Example]:
    for row in rows:
        spans = row.get("spans")
        marked = None if spans is None else tuple(map(tuple, spans))
        yield _example(row, name, "prose", wrong_spans=marked)


def _recorded(name: str, rows: list[Row]) -> Iterator[Example]:
    for row in rows:
        family = "other" if name in IN_NO_MEAN else "fields" if row.get("schema") else "prose"
        labels: Row = {}
        if (spans := row.get("spans")) is not None:
            labels["wrong_spans"] = tuple((span["start"], span["end"]) for span in spans)
        if fields := row.get("fields_correct"):
            labels["labelled_paths"] = tuple(fields)
            labels["wrong_paths"] = tuple(field for field in fields if not fields[field])
        yield _example(row, name, family, reply=row["output"], **labels)
