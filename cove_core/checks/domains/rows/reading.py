"""Tuples, JSON records, CSV and Markdown as one kind of table."""

import ast
import json
import re
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from cove_core.locales import ANY
from cove_core.text.numbers import find_numbers
from cove_core.text.source import Passage, Source
from cove_core.text.tables import find_tables

Cell = float | date | str | None

_LONGEST = 300_000
_RESULT = re.compile(r"SQL ?(?:Result|Response): *(.*?)\s*(?:\n(?:Answer|Response):|\Z)", re.S)
_ERROR = re.compile(r"error\b|\w+(?:Error|Exception)\b|\(\w+\.[\w.]+\) ", re.I)
_FOOTER = re.compile(r"\n\(\d+ rows?\)\Z")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:[ T][\d:.+Z-]+)?")
_SUMMING_UP = re.compile(r"\W*(?:sub|grand )?total\b", re.I)


class Rows(NamedTuple):
    headers: list[str]
    rows: list[list[Cell]]
    text: str
    is_error: bool = False


def result_in(source: Source) -> Rows | None:
    """The source as a table, where that is all that it holds: a query's or a tool's result."""
    given = [p for p in source.passages if p.text.strip() and p.role in ("document", "tool")]
    if len(source.text) > _LONGEST or len(given) > 1:
        return None
    labelled = _RESULT.findall(given[0].text if given else source.text)
    if labelled and not labelled[-1].startswith("Result of"):
        return _read(Passage(labelled[-1] or "[]"))
    return _read(given[0]) if given else None


def _read(passage: Passage) -> Rows | None:
    text = passage.text.strip("\n").rstrip()
    if _ERROR.match(text) and "\n\n" not in text:
        return Rows([], [], text, is_error=True)
    found = _from_data(_parsed(text)) if text.lstrip()[0] in "[{" else _from_text(text)
    if found is None or len({len(row) for row in found[1]}) > 1:
        return None
    rows = [list(map(_cell, row)) for row in found[1] if any(cell is not None for cell in row)]
    # A report with totals of its own is a document, whose rows are not alike.
    if any(isinstance(cell, str) and _SUMMING_UP.match(cell) for row in rows for cell in row[:2]):
        return None
    width = len(rows[0]) if rows else 0
    headers = [str(name) for name in found[0] or passage.metadata.get("col_keys", ())]
    return Rows(headers if len(headers) == width else [""] * width, rows, text)


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, RecursionError):
        return [json.loads(line) for line in text.splitlines() if line.strip()]
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return _literal(ast.parse(text.strip(), mode="eval").body)
    return None


def _literal(node: ast.expr) -> Any:
    """What Python printed, with its decimals and dates. Nothing is run."""
    if isinstance(node, ast.List | ast.Tuple):
        return list(map(_literal, node.elts))
    if isinstance(node, ast.Dict):
        return {
            key and _literal(key): _literal(own)
            for key, own in zip(node.keys, node.values, strict=True)
        }
    if isinstance(node, ast.Call) and node.args:
        arguments = list(map(_literal, node.args))
        return date(*arguments[:3]) if len(arguments) > 2 else arguments[0]
    return ast.literal_eval(node)


def _from_data(data: Any) -> tuple[list[str], list[list[Any]]] | None:
    headers: list[str] = []
    if isinstance(data, dict):
        headers = data.get("columns") or []
        lists = [own for key, own in data.items() if key != "columns"]
        data = lists[0] if len(lists) == 1 else None
    if not (isinstance(data, list) and isinstance(headers, list)):
        return None
    if all(isinstance(row, dict) for row in data) and data:
        headers = list(dict.fromkeys(key for row in data for key in row))
        data = [list(map(row.get, headers)) for row in data] if len(headers) <= 100 else [None]
    is_flat = all(
        isinstance(row, list) and not any(isinstance(c, list | dict) for c in row) for row in data
    )
    return (headers, data) if is_flat else None


def _from_text(text: str) -> tuple[list[str], list[list[Any]]] | None:
    if text.endswith("(0 rows)"):
        return [], []
    text = _FOOTER.sub("", text)
    table = next(find_tables(text), None) if "\n" in text else None
    if not (
        table
        and table.start == 0
        and table.end >= len(text)
        and table.headers
        and all(table.headers)
    ):
        return None
    # Columns of years hold figures of every kind, one below the other.
    if any(any(map(str.isdigit, name)) and not name.isidentifier() for name in table.headers):
        return None
    return table.headers, [
        [cell.text or None for cell in table.row(at)] for at in range(len(table))
    ]


def _cell(value: Any) -> Cell:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value) if abs(value) < 1e300 else None
    if value is None or isinstance(value, date):
        return value
    text = str(value).strip()
    if _ISO_DAY.fullmatch(text):
        with suppress(ValueError):
            return date.fromisoformat(text[:10])
    number = next(find_numbers(text, locale=ANY), None) if len(text) < 30 else None
    is_number = number and not (text[: number.start] + text[number.end :]).strip(" $€£¥%")
    return float(number.values[0]) if number and is_number else text
