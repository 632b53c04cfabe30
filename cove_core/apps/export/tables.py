"""Answers as tables: one with a row for each answer, and one for each of their lists of rows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from cove_core.apps.review.answers import Result
from cove_core.records import rounded
from cove_core.schemas.outline import Outline
from cove_core.schemas.paths import Path, format_path

MAIN = ""
_OWN_COLUMNS = ("file", "row", "confidence", "settled_by")
_READERS: dict[object, Any] = {
    "date": date.fromisoformat,
    "date-time": datetime.fromisoformat,
    "decimal": Decimal,
}


class Entry(NamedTuple):
    result: Result
    data: Any
    settled_by: str
    """Empty if nobody has."""
    doubts: dict[str, str]
    """What speaks against each field that is still in doubt."""


class Cell(NamedTuple):
    value: Any
    doubt: str = ""


@dataclass(slots=True)
class Table:
    rows: list[dict[str, Cell]] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        names = dict.fromkeys(
            ["file", *(name for row in self.rows for name in row), *_OWN_COLUMNS[2:]]
        )
        return sorted(names, key=lambda name: name in _OWN_COLUMNS[2:])


def tables_of(entries: Sequence[Entry], outline: Outline) -> dict[str, Table]:
    """By the name of the list. `outline` names those that have a table even with no row."""
    tables = {MAIN: Table()} | {name: Table() for name in _lists_in(outline, ())}
    for entry in entries:
        _add_row(tables, entry, entry.data, entry.result.outline, (), ())
    return tables


def _add_row(
    tables: dict[str, Table],
    entry: Entry,
    data: Any,
    outline: Outline,
    path: Path,
    numbers: tuple[int, ...],
) -> None:
    row = {"file": Cell(entry.result.id)}
    if numbers:
        row["row"] = Cell(numbers[0] if len(numbers) == 1 else ".".join(map(str, numbers)))
    tables.setdefault(_name(path), Table()).rows.append(row)
    for steps, value, own in _fields(data, outline, ()):
        if _has_rows(value, own):
            for at, item in enumerate(value or ()):
                inner = (*path, *(steps or ("rows",) * (not path)), at)
                _add_row(tables, entry, item, own.get("items", {}), inner, (*numbers, at + 1))
        else:
            name = ".".join(map(str, steps)) or "value"
            whole = (*path, *steps)[isinstance(entry.data, list) :]
            cell = Cell(_typed(value, own), _doubt(entry, format_path(whole)))
            row[f"value.{name}" if name in _OWN_COLUMNS else name] = cell
    row["confidence"] = Cell(rounded(entry.result.report.confidence))
    is_open = not (entry.settled_by or numbers)
    reasons = " ".join(entry.doubts.values()) or "Nobody has settled this answer."
    row["settled_by"] = Cell(entry.settled_by or None, reasons if is_open else "")


def _fields(data: Any, outline: Outline, path: Path) -> Iterator[tuple[Path, Any, Outline]]:
    """In the schema's order. An object's fields are columns of the row that holds it."""
    known = outline.get("properties", {})
    if isinstance(data, dict) or (data is None and known):
        for key in {**known, **(data or {})}:
            yield from _fields((data or {}).get(key), known.get(key, {}), (*path, key))
    else:
        yield path, data, outline


def _has_rows(value: Any, outline: Outline) -> bool:
    if isinstance(value, list) and value:
        return any(isinstance(item, dict) for item in value)
    return value == [] or (value is None and "properties" in outline.get("items", {}))


def _lists_in(outline: Outline, path: Path) -> Iterator[str]:
    return (
        _name((*path, *steps))
        for steps, _, own in _fields(None, outline, ())
        if steps and _has_rows(None, own)
    )


def _name(path: Path) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _doubt(entry: Entry, path: str) -> str:
    return entry.doubts.get(path, "") if path else ""


def _typed(value: Any, outline: Outline) -> Any:
    if isinstance(value, list):
        return "; ".join(
            x if isinstance(x, str) else json.dumps(x, ensure_ascii=False) for x in value
        )
    if isinstance(value, str) and (read := _READERS.get(outline.get("format"))):
        with suppress(ValueError, ArithmeticError):  # a doubtful answer may hold any text there
            return read(value)
    return value
