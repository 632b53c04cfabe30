"""The saved results of a batch, and the sources that its input holds for them."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from cove_core.apps.batch.jsonl_format import JsonLines
from cove_core.apps.batch.keys import fingerprint, fingerprint_in
from cove_core.apps.batch.rows import JSON_LINES, Row, read_rows
from cove_core.apps.batch.saved_ocr import SavedOcr
from cove_core.apps.batch.saved_result import ForeignFileError, Record
from cove_core.errors import UsageError
from cove_core.report import Report
from cove_core.schemas import compile_schema
from cove_core.schemas.outline import Outline, outline


@dataclass(slots=True)
class Result:
    key: str
    id: Any
    report: Report
    outline: Outline = field(default_factory=dict)
    """Of its schema. Empty if it had none, or if COVE 0.1 saved it."""
    ocr: SavedOcr = field(default_factory=dict)
    source: Record | None = None
    """The question and the passages, where a `ReviewFile` saved them."""
    is_replaced: bool = False
    """Its row has changed since, and has a newer result."""

    @property
    def answer(self) -> str:
        """A digest of the answer. A row keeps its key when the batch is run afresh."""
        return sha256(json.dumps([self.report.raw, self.report.data]).encode()).hexdigest()[:16]


class Failure(NamedTuple):
    id: Any
    cause: str


def read_results(path: Path, schema: Any = None) -> tuple[list[Result], list[Failure]]:
    """Those that have a report, and the rows that met an error instead."""
    path.stat()  # a missing file is the first thing to say
    if path.suffix.lower() not in JSON_LINES:
        raise UsageError(f"{path} holds no whole reports. Run the batch with a .jsonl output.")
    # An interrupted batch may hold a row twice. The later result stands.
    latest: dict[str, Result | Failure] = {}
    is_earlier: dict[str, bool] = {}
    given = {} if schema is None else outline(compile_schema(schema).root)
    lines = JsonLines()
    try:
        with path.open("rb") as file:
            for record in map(lines.record, lines.entries(file)):
                latest[record["key"]] = _result(record, given)
                is_earlier[record["key"]] = record.get("earlier", False)
    except ForeignFileError as error:
        raise UsageError(f"{path} is not the output of `cove batch`, or is damaged.") from error
    results = [result for result in latest.values() if isinstance(result, Result)]
    failures = [result for result in latest.values() if isinstance(result, Failure)]
    # A number is only a row's place in its input, and so names no document.
    names = {r.id for key, r in latest.items() if isinstance(r.id, str) and not is_earlier[key]}
    for result in results:
        result.is_replaced = is_earlier[result.key] and str(result.id) in names
    if not results:
        first = f" Row {failures[0].id} says: {failures[0].cause}" if failures else ""
        raise UsageError(f"{path} holds no report to review.{first}")
    return results, failures


def rows_of(
    results: list[Result], rows: Path, columns: Mapping[str, str], saved: Path
) -> dict[str, Row]:
    """The row that each result came from, by its key, unless that row has changed."""
    waiting = defaultdict(list)
    for result in results:
        waiting[fingerprint_in(result.key)].append(result.key)
    found = {
        key: row
        for row in read_rows(rows, columns, saved)
        for key in waiting.pop(fingerprint(row), [])
    }
    if not found:
        raise UsageError(
            f"No row of {rows} is one that {saved} was made from. "
            "Pass the batch's own input, with the same --column flags."
        )
    return found


def _result(record: Record, given: Outline) -> Result | Failure:
    if record["verdict"] == "error":
        return Failure(record["id"], record.get("error", ""))
    notes = given or record.get("outline", {}), record.get("ocr", {}), record.get("source")
    return Result(record["key"], record["id"], Report.from_dict(record), *notes)
