"""The saved results of a batch, and the sources that its input holds for them."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any

from cove_core.apps.batch.jsonl_format import JsonLines
from cove_core.apps.batch.keys import fingerprint, fingerprint_in
from cove_core.apps.batch.rows import JSON_LINES, Row, read_rows
from cove_core.apps.batch.saved_result import ForeignFileError
from cove_core.apps.files import read_document
from cove_core.errors import UsageError
from cove_core.html_view.source_pane import Material
from cove_core.report import Report
from cove_core.text.source import Source


@dataclass(slots=True)
class Result:
    key: str
    id: Any
    report: Report
    material: Material = field(default_factory=Material)

    @property
    def answer(self) -> str:
        """A digest of the answer. A row keeps its key when the batch is run afresh."""
        return sha256(json.dumps([self.report.raw, self.report.data]).encode()).hexdigest()[:16]


def read_results(path: Path) -> tuple[list[Result], int]:
    """The results that have a report, and the number of rows that met an error instead."""
    path.stat()  # a missing file is the first thing to say
    if path.suffix.lower() not in JSON_LINES:
        raise UsageError(f"{path} holds no whole reports. Run the batch with a .jsonl output.")
    # An interrupted batch may hold a row twice. The later result stands.
    latest: dict[str, Result | None] = {}
    lines = JsonLines()
    try:
        with path.open("rb") as file:
            for record in map(lines.record, lines.entries(file)):
                key, is_error = record["key"], record["verdict"] == "error"
                latest[key] = (
                    None if is_error else Result(key, record["id"], Report.from_dict(record))
                )
    except ForeignFileError as error:
        raise UsageError(f"{path} is not the output of `cove batch`, or is damaged.") from error
    results = [result for result in latest.values() if result]
    if not results:
        raise UsageError(f"{path} holds no report to review.")
    return results, len(latest) - len(results)


def add_sources(results: list[Result], rows: Path, columns: Mapping[str, str], saved: Path) -> int:
    """Give each result the row that it came from, unless that has changed. Count those without."""
    waiting = defaultdict(list)
    for result in results:
        waiting[fingerprint_in(result.key)].append(result)
    for row in read_rows(rows, columns, saved):
        for result in waiting.pop(fingerprint(row), []):
            result.material = _material(row)
    missing = sum(map(len, waiting.values()))
    if missing == len(results):
        raise UsageError(
            f"No row of {rows} is one that {saved} was made from. "
            "Pass the batch's own input, with the same --column flags."
        )
    return missing


def _material(row: Row) -> Material:
    if row.file:
        document = read_document(row.file.read_bytes(), row.id)
        return Material(document.passages, images=document.images)
    prompt = row.fields.get("prompt", "")
    return Material(Source(row.fields.get("context", prompt)).passages, prompt)
