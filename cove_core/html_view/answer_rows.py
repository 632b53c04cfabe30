"""A report as rows: each field or claim, with its evidence, its findings and its edits."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Any, Protocol

from cove_core.records import Call, Edit, Evidence, Finding, Task, Verdict
from cove_core.schemas.paths import MISSING, format_path, leaves, parse_path, value_at


class Shown(Protocol):
    """What the view reads of a report."""

    verdict: Verdict
    confidence: float
    findings: list[Finding]
    evidence: list[Evidence]
    edits: list[Edit]
    calls: list[Call]
    raw: str
    data: Any
    task: Task

    def to_json(self) -> str: ...


@dataclass(slots=True)
class Row:
    path: str | None = None
    """None for a claim in a text."""
    value: Any = None
    evidence: list[Evidence] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    number: int = 0

    @property
    def is_doubted(self) -> bool:
        has_fault = any(finding.severity != "warning" for finding in self.findings)
        return has_fault or any(evidence.status == "unsupported" for evidence in self.evidence)


def rows_of(report: Shown) -> tuple[list[Row], Row]:
    """The rows in the answer's order, and one that holds what belongs to none of them."""
    rest = Row()
    rows = _claims(report, rest) if is_text(report) else _fields(report, rest)
    for number, row in enumerate(rows, 1):
        row.number = number
    return rows, rest


def is_text(report: Shown) -> bool:
    return report.data is None or isinstance(report.data, str)


def _claims(report: Shown, rest: Row) -> list[Row]:
    rows = [Row(None, evidence.value, [evidence]) for evidence in report.evidence]
    placed = {at: row for row in rows if (at := row.evidence[0].position) is not None}
    starts = sorted(placed)

    def claim_at(position: int | None) -> Row:
        if position is None or not (index := bisect_right(starts, position)):
            return rest
        row = placed[start := starts[index - 1]]
        return row if position < start + len(str(row.value)) else rest

    for finding in report.findings:
        claim_at(finding.position).findings.append(finding)
    rest.edits += report.edits
    return rows


def _fields(report: Shown, rest: Row) -> list[Row]:
    rows = {format_path(path): Row(format_path(path), value) for path, value in leaves(report.data)}
    claims = []
    for evidence in report.evidence:
        if evidence.path in rows:
            rows[evidence.path].evidence.append(evidence)
        else:
            claims.append(Row(None, evidence.value, [evidence]))
    for finding in report.findings:
        if finding.path not in rows and _is_missing_key(report.data, finding.path):
            rows[finding.path] = Row(finding.path, MISSING)
        rows.get(finding.path, rest).findings.append(finding)
    for edit in report.edits:
        row = rows.get(edit.path, rest)
        # Once a list has lost an item, an edit's path may name that item's neighbour.
        (row if row.value == edit.after else rest).edits.append(edit)
    return [*rows.values(), *claims]


def _is_missing_key(data: Any, path: str) -> bool:
    steps = parse_path(path)
    parent = value_at(data, steps[:-1])
    return bool(steps) and isinstance(parent, dict) and steps[-1] not in parent
