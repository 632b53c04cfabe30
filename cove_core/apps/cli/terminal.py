"""What the command shows. Every text passes through `printable`, and is never read as markup."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cove_core.apps.batch import BatchSummary
from cove_core.records import Evidence, Finding, Span, dollars, rounded
from cove_core.report import Report, printable
from cove_core.schemas.paths import format_path, leaves

_SHOWN_ROWS = 200
_CELL_CHARS = 300
_STYLES = {
    "pass": "green",
    "quoted": "green",
    "derived": "green",
    "review": "yellow",
    "warning": "dim",
    "unchecked": "dim",
    "unsupported": "red",
    "fail": "red",
    "fatal": "red",
    "error": "red",
}


def say(line: str) -> None:
    """Tell the user something on standard error, which leaves standard output to the result."""
    print(printable(line), file=sys.stderr)


def show_report(report: Report) -> None:
    console = Console()
    is_prose = isinstance(report.value, str) and report.task != "document"
    if is_prose or report.verdict == "fail":
        _show_text(report.value if is_prose else report.raw[: 10 * _CELL_CHARS])
    if report.verdict != "fail" and (rows := report.evidence if is_prose else _fields(report)):
        console.print(_table(rows, is_prose))
        _show_rest(console, len(rows))
        console.line()
    for finding in report.findings[:_SHOWN_ROWS]:
        console.print(_finding(finding), soft_wrap=True)
    _show_rest(console, len(report.findings))
    console.print(_verdict(report), soft_wrap=True)


def show_summary(summary: BatchSummary, output: str) -> None:
    console = Console(soft_wrap=True)
    counts = [
        Text(f"{summary.verdicts[verdict]:,} {verdict}", _STYLES[verdict])
        for verdict in ("pass", "unchecked", "review", "fail", "error")
        if summary.verdicts[verdict]
    ]
    console.print(Text(f"{_count(summary.rows, 'row')}: ") + Text(", ").join(counts))
    lines = [
        f"{_count(summary.calls, 'call')}, "
        f"{summary.input_tokens:,} tokens in, {summary.output_tokens:,} out"
        + (f", {_cost(summary.cost)}" if summary.calls else ""),
        f"{_count(summary.resumed, 'row')} kept from an earlier run" if summary.resumed else "",
        f"The output also holds {_count(summary.earlier, 'result')} of rows that have changed or "
        "left the input. --prune removes them."
        if summary.earlier
        else "",
        f"First error, in row {summary.first_error}" if summary.first_error else "",
        f"Results: {output}",
    ]
    for line in filter(None, lines):
        console.print(Text(printable(line)))


def _show_text(text: str) -> None:
    for line in text.rstrip().replace("\r\n", "\n").expandtabs(4).split("\n"):
        print(printable(line))
    print()


def _fields(report: Report) -> list[Evidence]:
    """The evidence in the order of the value, with a row for each field that no check saw."""
    by_path: dict[str, list[Evidence]] = {}
    for evidence in report.evidence:
        by_path.setdefault(evidence.path, []).append(evidence)
    rows = []
    for steps, value in leaves(report.data):
        path = format_path(steps)
        rows += by_path.pop(path, []) or [Evidence(path, value, "unchecked")]
    return rows + [evidence for rest in by_path.values() for evidence in rest]


def _table(rows: list[Evidence], is_prose: bool) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in ("Claim", "Evidence") if is_prose else ("Field", "Value", "Evidence"):
        table.add_column(heading, overflow="fold")
    table.add_column("Confidence", justify="right", no_wrap=True)
    for row in rows[:_SHOWN_ROWS]:
        confidence = Text("" if row.confidence is None else f"{rounded(row.confidence):.2f}")
        cells = [_text(row.path), _text(row.value), _evidence(row), confidence]
        table.add_row(*cells[1:] if is_prose else cells)
    return table


def _evidence(evidence: Evidence) -> Text:
    text = Text.assemble((evidence.status, _STYLES[evidence.status]))
    for detail in _details(evidence):
        text += _text(detail)
    return text


def _details(evidence: Evidence) -> Iterator[str]:
    if evidence.span:
        yield f": {_quote(evidence.span)}"
    elif evidence.nearest:
        yield f"; nearest: {_quote(evidence.nearest)}"
    if evidence.note and evidence.status != "unsupported":  # a finding explains those
        yield f" ({evidence.note})"


def _quote(span: Span) -> str:
    page = f" on page {span.metadata['page']}" if "page" in span.metadata else ""
    return f'"{" ".join(span.text.split())}"{page}'


def _finding(finding: Finding) -> Text:
    where = f" at {finding.path}" if finding.path else ""
    code = _text(finding.code, _STYLES[finding.severity])
    return Text.assemble(code, _text(where), ": ", _text(finding.message))


def _verdict(report: Report) -> Text:
    facts = [f"confidence {rounded(report.confidence):.2f}"]
    if report.edits:
        facts.append(_count(len(report.edits), "edit"))
    if report.calls:
        facts.append(_count(len(report.calls), "call"))
    if report.cost:
        facts.append(dollars(report.cost))
    verdict = (report.verdict, f"bold {_STYLES[report.verdict]}")
    return Text.assemble("Verdict: ", verdict, f" ({', '.join(facts)})")


def _cost(amount: float | None) -> str:
    return "cost unknown" if amount is None else dollars(amount)


def _show_rest(console: Console, total: int) -> None:
    if total > _SHOWN_ROWS:
        console.print(Text(f"and {total - _SHOWN_ROWS:,} more: --json gives them all", "dim"))


def _text(value: Any, style: str = "") -> Text:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return Text(printable(text[:_CELL_CHARS]) + ("…" if len(text) > _CELL_CHARS else ""), style)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
