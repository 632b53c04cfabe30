"""How a result is written as JSON Lines or CSV, and read back."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from cove_core.apps.batch.rows import allow_long_cells

Record = dict[str, Any]
"""A result: its `key`, its `id`, and either a saved report or an `error`."""

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


@dataclass(slots=True)
class Tally:
    """What resuming and the summary need from a saved result."""

    key: str
    verdict: str
    calls: int
    input_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, record: Record) -> "Tally":
        calls = record.get("calls", [])
        return cls(
            record["key"],
            record["verdict"],
            len(calls),
            sum(call["input_tokens"] or 0 for call in calls),
            sum(call["output_tokens"] or 0 for call in calls),
        )


class Format(Protocol):
    """An entry is the bytes of one result."""

    header: bytes
    opening: bytes
    """How every file of this format starts."""

    def entry(self, record: Record) -> bytes: ...

    def entries(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        """The whole entries. One that was cut off at the end of the file is left out."""

    def tally(self, entry: bytes) -> Tally: ...

    def with_id(self, entry: bytes, id: Any) -> bytes: ...


class JsonLines:
    header = b""
    opening = b'{"key": "cove-'

    def entry(self, record: Record) -> bytes:
        return json.dumps(record, default=str).encode() + b"\n"

    def entries(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        return (line for line in lines if line.endswith(b"\n"))

    def tally(self, entry: bytes) -> Tally:
        return Tally.of(json.loads(entry))

    def with_id(self, entry: bytes, id: Any) -> bytes:
        return self.entry({**json.loads(entry), "id": id})


class Csv:
    """For a spreadsheet: a column for each of `fields`, the top-level keys of the value."""

    def __init__(self, fields: Iterable[str]) -> None:
        self._fields = list(fields)
        names = ["id", "verdict", "confidence", *(f"value.{name}" for name in self._fields)]
        names += ["findings", "error", "value", "calls", "input_tokens", "output_tokens", "key"]
        # Without the byte-order mark, Excel does not read the file as UTF-8.
        self.header = self.opening = "\ufeff".encode() + _line(names)

    def entry(self, record: Record) -> bytes:
        value, tally = record.get("value"), Tally.of(record)
        values = value if isinstance(value, dict) else {}
        confidence = round(record["confidence"], 3) if "confidence" in record else None
        findings = "\n".join(_finding(finding) for finding in record.get("findings", []))
        cells = [record["id"], record["verdict"], confidence, *map(values.get, self._fields)]
        cells += [findings, record.get("error"), value]
        cells += [tally.calls, tally.input_tokens, tally.output_tokens, tally.key]
        return _line(map(_cell, cells))

    def entries(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        parts, quotes = [], 0
        for line in lines:
            parts.append(line)
            quotes += line.count(b'"')
            if quotes % 2 == 0 and line.endswith(b"\n"):  # else the line ends inside a cell
                yield b"".join(parts)
                parts = []

    def tally(self, entry: bytes) -> Tally:
        _, verdict, *_, calls, input_tokens, output_tokens, key = _cells(entry)
        return Tally(key, verdict, int(calls), int(input_tokens), int(output_tokens))

    def with_id(self, entry: bytes, id: Any) -> bytes:
        return _line([_cell(id), *_cells(entry)[1:]])


def _finding(finding: Record) -> str:
    where = f" at {finding['path']}" if finding["path"] else ""
    return f"{finding['code']}{where}: {finding['message']}"


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, default=str)
    # A leading apostrophe tells a spreadsheet that the cell is text.
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def _line(cells: Iterable[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode(errors="backslashreplace")


def _cells(entry: bytes) -> list[str]:
    allow_long_cells()
    return next(csv.reader([entry.decode()]))
