"""The labelled answers that the benchmarks score, in one form whatever their folder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from zlib import crc32

from benchmarks import planting
from cove_core import Policy, Report, verify

Row = dict[str, Any]

# Sets that come from one source are left out of a fit together.
SHARED_SOURCES = ("ragtruth", "memerag", "gsm8k", "receipts")
# Labelled by format, by tests that a verifier may not see, or by a final number alone.
IN_NO_MEAN = ("structured_rag", "mbpp_gpt4", "gsm8k_json", "gsm8k_steps")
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


def rows_of(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _example(row: Row, set_name: str, family: str, **parts: Any) -> Example:
    shared = ("id", "correct", "reply", "schema", "context", "question", "task", "gold")
    return Example(
        set_name=set_name, family=family, **{name: row.get(name) for name in shared} | parts
    )


def _record(row: Row, set_name: str, family: str, value: Any, **parts: Any) -> Example:
    parts = {"correct": True, "wrong_paths": ()} | parts
    return _example(row, set_name, family, reply=json.dumps(value, ensure_ascii=False), **parts)


def _fields(name: str, rows: list[Row]) -> Iterator[Example]:
    for row in rows:
        if "reply" in row:
            yield _example(row, name, "fields", wrong_paths=tuple(row["wrong_paths"]))
    rows = list({(r["context"], r["question"], str(r["gold"])): r for r in rows}.values())
    golds = [planting.Gold(r["id"], r["gold"], r["schema"], r["context"]) for r in rows]
    for row, twin in zip(rows, planting.plant(golds), strict=True):
        yield _record(row, f"{name}/planted", "planted", row["gold"])
        if twin:
            labels = {"fault": twin.kind, "wrong_paths": tuple(map(_written, twin.paths))}
            yield _record(row, f"{name}/planted", "planted", twin.value, correct=False, **labels)


def _written(path: planting.Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _gold_receipts(_: str, rows: list[Row]) -> Iterator[Example]:
    return (_record(row, GOLD_RECEIPTS, "other", row["fields"], gold=row["fields"]) for row in rows)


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
