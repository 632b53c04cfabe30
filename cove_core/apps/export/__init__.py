"""A batch's results, with a person's decisions, as one finished table."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from cove_core.apps.export.formats import files_for
from cove_core.apps.export.tables import Entry, tables_of
from cove_core.apps.review.answers import Result, read_results
from cove_core.apps.review.decisions import Decision, read_decisions, require_fit
from cove_core.apps.writing import write_whole
from cove_core.errors import UsageError
from cove_core.schemas import compile_schema

File = str | PathLike[str]


@dataclass(slots=True)
class ExportSummary:
    rows: int = 0
    """The answers in the table."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The others, as `doubtful`, `rejected`, `replaced` or `error`."""
    files: list[Path] = field(default_factory=list)


def export(
    results: File,
    output: File,
    decisions: File | Iterable[File] = (),
    *,
    doubtful: bool = False,
    schema: Any = None,
    overwrite: bool = False,
) -> ExportSummary:
    """Write the answers that passed, or that a person settled, with their corrections.

    Args:
        results: The `.jsonl` output of a batch.
        output: A `.csv`, `.xlsx` or `.jsonl` file.
        decisions: Files from the review page. The last decision on an answer stands.
        doubtful: Add the answers that nobody has settled.
        schema: Each correction must fit it. It also types the results that COVE 0.1 saved.
        overwrite: Replace a file that is there already.
    """
    saved = [decisions] if isinstance(decisions, str | PathLike) else list(decisions)
    answers, failures = read_results(Path(results), schema)
    decided = {d.result.key: d for d in read_decisions(map(Path, saved), answers)}
    if schema is not None:
        require_fit(decided.values(), compile_schema(schema))
    summary, entries = ExportSummary(left_out=+Counter(error=len(failures))), []
    for result in answers:
        decision = decided.get(result.key)
        entry = _entry(result, decision)
        if result.is_replaced:
            summary.left_out["replaced"] += 1
        elif decision and decision.kind == "reject":
            summary.left_out["rejected"] += 1
        elif entry.settled_by or doubtful:
            entries.append(entry)
        else:
            summary.left_out["doubtful"] += 1
    files = files_for(Path(output), tables_of(entries, answers[0].outline))
    for path in files:
        _require_free(path, [results, *saved], overwrite)
    for path, content in files.items():
        write_whole(path, content)
    summary.rows, summary.files = len(entries), list(files)
    return summary


def _entry(result: Result, decision: Decision | None) -> Entry:
    report, fixed = result.report, decision.corrections if decision else {}
    data = decision.corrected() if decision and fixed else report.data
    if decision and decision.kind != "open":
        return Entry(result, data, decision.by or "reviewer", {})
    if report.verdict == "pass" and not decision:
        return Entry(result, data, "COVE", {})
    doubts = {fault.path: fault.message for fault in report.faults if fault.path not in fixed}
    return Entry(result, data, "", doubts)


def _require_free(path: Path, inputs: list[File], overwrite: bool) -> None:
    """Even an earlier export is kept, since people go on working in a spreadsheet."""
    if path.exists() and any(map(path.samefile, inputs)):
        raise UsageError(f"{path} is an input. Choose another output.")
    if path.is_file() and path.stat().st_size and not overwrite:
        raise UsageError(f"{path} is there already. Choose another output, or pass --overwrite.")
