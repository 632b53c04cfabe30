"""Read an answer that is written as a Markdown table or as CSV."""

import csv
import re
from itertools import takewhile
from typing import Any

from cove_core.reading.parsed import Bare, Unreadable, add_field
from cove_core.schemas import Node

_RULE = re.compile(r"[\s|:-]++")
_CELL_BREAK = re.compile(r"(?<!\\)\|")


def read_table(lines: list[str], node: Node) -> Any:
    """The rows of each table that has the node's fields for its header or its first column."""
    records: list[dict[str, Any]] = []
    at = 0
    while at < len(lines):
        rows = _rows(lines, at, node)
        at += len(rows) or 1
        rows = [row for row in rows if row]
        if len(rows) > 1:
            records += _records(rows, node)
    return records or None


def _rows(lines: list[str], at: int, node: Node) -> list[list[str]]:
    """The cells of the table that starts at a line. The rule under a header is an empty row."""
    header = lines[at]
    rest = (lines[index] for index in range(at, len(lines)))
    has_rule = at + 1 < len(lines) and _RULE.fullmatch(lines[at + 1])
    if "|" in header and (has_rule or header.startswith("|")):
        rows = [_cells(line) for line in takewhile(lambda line: "|" in line, rest)]
        # Lower down, single dashes are empty cells.
        return [[] if has_rule and index == 1 else row for index, row in enumerate(rows)]
    for delimiter in ",\t;":
        if delimiter in header and ":" not in header:
            names = header.split(delimiter)
            if all(map(node.field_named, names)):
                body = takewhile(lambda line: line and not line.startswith(("```", "~~~")), rest)
                try:
                    return list(csv.reader(body, delimiter=delimiter, strict=True))
                except csv.Error as error:
                    raise Unreadable("unreadable", f"The CSV is broken: {error}.") from error
    return []


def _cells(line: str) -> list[str]:
    if _RULE.fullmatch(line) and "--" in line:
        return []
    cells = _CELL_BREAK.split(line.removeprefix("|").removesuffix("|"))
    return [cell.replace("\\|", "|") for cell in cells]


def _records(rows: list[list[str]], node: Node) -> list[dict[str, Any]]:
    header, *body = [[without_emphasis(cell.strip()) for cell in row] for row in rows]
    across = sum(bool(node.field_named(cell)) for cell in header)
    down = sum(bool(node.field_named(row[0])) for row in body)
    if not across and not down:
        return []
    if any(len(row) != len(header) for row in body):
        raise Unreadable(
            "unreadable", "A row of the table has more or fewer cells than its header."
        )
    if len(header) == 2 and down >= across and across < 2:
        pairs = [header, *body] if node.field_named(header[0]) and len(body) > 0 else body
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
