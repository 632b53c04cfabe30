"""Read an answer that is written as a Markdown table or as CSV."""

import csv
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from cove_core.reading.parsed import Bare, Unreadable, add_field
from cove_core.schemas import Node
from cove_core.text.markdown import table_rows

_RULE = re.compile(r"[\s|:-]++")


def read_table(lines: list[str], node: Node) -> Any:
    """The rows of each table that has the node's fields for its header or its first column."""
    records: list[dict[str, Any]] = []
    at = 0
    while at < len(lines):
        rest = (lines[index] for index in range(at, len(lines)))
        has_rule = at + 1 < len(lines) and _RULE.fullmatch(lines[at + 1])
        if "|" in lines[at] and (has_rule or lines[at].startswith("|")):
            own = list(takewhile(lambda line: "|" in line, rest))
            rows = _markdown_rows(own)
        elif delimiter := _delimiter(lines[at], node):
            own = list(takewhile(lambda line: line and not line.startswith(("```", "~~~")), rest))
            rows = _csv_rows(own, delimiter)
        else:
            own, rows = [lines[at]], []
        at += len(own) or 1
        if len(rows) > 1:
            records += _records(rows, node)
    return records or None


def _markdown_rows(lines: list[str]) -> Sequence[list[str] | None]:
    # Below the header's rule, single dashes are empty cells.
    kept = [
        line
        for at, line in enumerate(lines)
        if not (_RULE.fullmatch(line) and (at == 1 or "--" in line))
    ]
    return table_rows(kept) if kept else []


def _delimiter(header: str, node: Node) -> str | None:
    possible = (mark for mark in ",\t;" if mark in header and ":" not in header)
    return next((mark for mark in possible if all(map(node.field_named, header.split(mark)))), None)


def _csv_rows(lines: list[str], delimiter: str) -> Sequence[list[str] | None]:
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, strict=True))
    except csv.Error as error:
        raise Unreadable("unreadable", f"The CSV is broken: {error}.") from error
    return [row if len(row) == len(rows[0]) else None for row in rows]


def _records(rows: Sequence[list[str] | None], node: Node) -> list[dict[str, Any]]:
    whole = [[without_emphasis(cell.strip()) for cell in row] for row in rows if row]
    header, *body = whole or [[]]
    across = sum(bool(node.field_named(cell)) for cell in header)
    down = sum(bool(node.field_named(row[0])) for row in body)
    if not across and not down:
        return []
    if len(whole) < len(rows):
        message = "A row of the table has more or fewer cells than its header."
        raise Unreadable("unreadable", message)
    if len(header) == 2 and down >= across and across < 2:
        pairs = [header, *body] if node.field_named(header[0]) else body
        return [_record([(key, value) for key, value in pairs])]
    return [_record(list(zip(header, row, strict=True))) for row in body]


def _record(pairs: list[tuple[str, str]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        add_field(record, key, Bare(value))
    return record


def without_emphasis(text: str) -> str:
    """The text inside Markdown's bold or code marks, if they enclose all of it."""
    for mark in ("**", "`"):
        inner = text[len(mark) : -len(mark)]
        if inner and text.startswith(mark) and text.endswith(mark) and mark not in inner:
            return inner
    return text
