"""Results as CSV, for a spreadsheet."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from cove_core.apps.batch.cells import CsvError, cell_text, csv_cell, csv_line, read_cells
from cove_core.apps.batch.keys import KEY
from cove_core.apps.batch.saved_result import SUGGESTED, ForeignFileError, Record, Tally, report_in
from cove_core.records import rounded

_END = re.compile(rf",{KEY}\s*$".encode())
_START = re.compile(r'(?:"(?:[^"]|"")*+"|[^,"\n]*),(?:pass|review|fail|unchecked|error),')
_FINDING = re.compile(r"^(\w+)(?: at (.+?))?: (.*)", re.MULTILINE)
_TO_CHECK_AGAIN = ("format", "verdict", "confidence", "findings", "raw", "data")


class Csv:
    """It has a column for each of `fields`, the top-level keys of the value.

    The column `report` holds as much of the report as it takes to check the answer again.
    """

    def __init__(self, fields: Iterable[str]) -> None:
        self._fields = list(fields)
        names = ["id", "verdict", "confidence", *(f"value.{name}" for name in self._fields)]
        names += ["findings", "error", "value", "calls", "input_tokens", "output_tokens"]
        self._names = [*names, "report", "key"]
        self.header = _header(self._names)
        self._format_1_header = _header([*names, "key"])

    def entry(self, record: Record) -> bytes:
        value, tally = record.get("value"), Tally.of(record)
        values = value if isinstance(value, dict) else {}
        confidence = rounded(record["confidence"], 3) if "confidence" in record else None
        findings = "\n".join(_finding(finding) for finding in record.get("findings", []))
        cells = [record["id"], record["verdict"], confidence, *map(values.get, self._fields)]
        cells += [findings, record.get("error"), value]
        cells += [tally.calls, tally.input_tokens, tally.output_tokens]
        cells += [_brief(report_in(record)) if tally.calls else None, tally.key]
        return csv_line(map(csv_cell, cells))

    def record(self, entry: bytes) -> Record:
        id, verdict, *_, saved, key = next(read_cells([entry.decode()]))
        report = json.loads(saved or "{}")
        body = {"report": report} if verdict == "error" else report
        return {**body, "key": key, "id": id, "verdict": verdict}

    def entries(self, file: BinaryIO) -> Iterator[bytes]:
        header = file.read(len(self._format_1_header))
        is_format_1 = header == self._format_1_header
        header += b"" if is_format_1 else file.read(len(self.header) - len(header))
        if not (is_format_1 or self.header.startswith(header)):
            raise ForeignFileError("is not the output of this batch")
        # The key ends a row. Quotation marks cannot tell that, once a row has been torn.
        lines: list[bytes] = []
        number = 1
        for line in file:
            lines.append(line)
            if _END.search(line) and (cells := _last_row(lines, len(self._names) - is_format_1)):
                yield csv_line(self._with_report(cells) if is_format_1 else cells)
                lines, number = [], number + 1
        if lines and lines[-1].endswith(b"\n") and not _is_torn(_text(lines)):
            raise ForeignFileError(f"has a damaged result, number {number}")

    def with_id(self, entry: bytes, id: Any) -> bytes:
        return csv_line([csv_cell(id), *next(read_cells([entry.decode()]))[1:]])

    def as_earlier(self, entry: bytes) -> bytes:
        return entry

    def _with_report(self, cells: list[str]) -> list[str]:
        """Format 1 has no column `report`, so the other columns must stand in for it."""
        _, verdict, confidence, *_, findings, _, value, count, tokens_in, tokens_out, key = cells
        if not int(count):
            return [*cells[:-1], "", key]
        call = {"purpose": "answer", "model": "", "reply": "", "seconds": 0.0}
        calls = [call | {"input_tokens": 0, "output_tokens": 0} for _ in range(int(count))]
        calls[0] |= {"input_tokens": int(tokens_in), "output_tokens": int(tokens_out)}
        severity = {"fail": "fatal", "review": "error"}.get(verdict, "warning")
        report = {
            "format": 1,
            "verdict": verdict,
            "confidence": float(confidence),
            "findings": [
                {"code": code, "path": path, "message": message, "severity": severity}
                for code, path, message in _FINDING.findall(findings)
            ],
            "raw": "",
            "data": cell_text(value),
            "calls": calls,
        }
        return [*cells[:-1], csv_cell(_brief(report)), key]


def _last_row(lines: list[bytes], width: int) -> list[str] | None:
    """Read from the right, since a torn row may stand before it. It then spoils only the id."""
    text = _text(lines).rstrip()
    try:
        row = next(read_cells(io.StringIO(text[::-1], newline="")))
    except CsvError:
        return None
    cells = [cell[::-1] for cell in row[:width]][::-1]
    if len(cells) < width or not _START.match(f",{cells[1]},"):
        return None
    before = text.removesuffix(csv_line(cells).decode().rstrip())
    if before.endswith("\n") and not _is_torn(before):
        raise ForeignFileError(f"has a line that is no result, above that of {cells[0]}")
    return cells


def _is_torn(text: str) -> bool:
    return not text.strip(" ,\r\n") or bool(_START.match(text)) or text.count('"') % 2 == 1


def _text(lines: list[bytes]) -> str:
    return b"".join(lines).decode(errors="replace")


def _brief(report: Record) -> Record:
    calls = [call | {"reply": ""} for call in report["calls"]]
    evidence = [e for e in report.get("evidence", []) if SUGGESTED in e.get("signals", {})]
    brief = {name: report[name] for name in _TO_CHECK_AGAIN}
    return brief | {"value": None, "evidence": evidence, "calls": calls}


def _finding(finding: Record) -> str:
    where = f" at {finding['path']}" if finding["path"] else ""
    return f"{finding['code']}{where}: {finding['message']}"


def _header(names: list[str]) -> bytes:
    # Without the byte-order mark, Excel does not read the file as UTF-8.
    return "\ufeff".encode() + csv_line(names)
