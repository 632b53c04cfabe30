"""Tables as the bytes of CSV, XLSX and JSON Lines files."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

from cove_core.apps.batch.cells import csv_cell, csv_line
from cove_core.apps.export.tables import MAIN, Cell, Table
from cove_core.errors import UsageError, needs_extra

_DIGITS_IN_A_SHEET = 15
_CHARS_IN_A_SHEET = 32_767
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def files_for(output: Path, tables: dict[str, Table]) -> dict[Path, bytes]:
    """In CSV and JSON Lines, each further table is a file beside the first."""
    suffix = output.suffix.lower()
    if suffix == ".xlsx":
        return {output: _workbook(tables)}
    if not (write := _WRITERS.get(suffix)):
        raise UsageError(f"The table must be a .csv, .xlsx or .jsonl file, not {output}.")
    return {
        output if name == MAIN else output.with_suffix(f".{safe}{output.suffix}"): write(table)
        for (name, table), safe in zip(tables.items(), _safe_names(tables), strict=True)
    }


def _safe_names(tables: dict[str, Table]) -> list[str]:
    """A model may have chosen a list's name, which becomes that of a file or a sheet."""
    names: list[str] = []
    for name in tables:
        safe = re.sub(r"[^\w-]+", "_", name or "answers")[:26]
        names.append(f"{safe}_{len(names)}" if safe.lower() in map(str.lower, names) else safe)
    return names


def _csv(table: Table) -> bytes:
    columns = table.columns
    rows = ([row[name].value if name in row else None for name in columns] for row in table.rows)
    every: Iterable[Iterable[Any]] = chain([columns], rows)
    lines = (csv_line(csv_cell(_spelt(value)) for value in row) for row in every)
    return "\ufeff".encode() + b"".join(lines)  # without the mark, Excel does not read UTF-8


def _json_lines(table: Table) -> bytes:
    columns = table.columns

    def pair(name: str, value: Any) -> str:
        is_exact = isinstance(value, Decimal) and value.is_finite()
        return f"{json.dumps(name)}: {_spelt(value) if is_exact else json.dumps(_spelt(value))}"

    rows = ((pair(name, row.get(name, Cell(None)).value) for name in columns) for row in table.rows)
    return "".join(f"{{{', '.join(row)}}}\n" for row in rows).encode()


def _spelt(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return f"{value:f}" if isinstance(value, Decimal) else value


def _workbook(tables: dict[str, Table]) -> bytes:
    with needs_extra("office"):
        from openpyxl import Workbook
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

    book, file = Workbook(), BytesIO()
    book.remove(book.worksheets[0])
    for table, title in zip(tables.values(), _safe_names(tables), strict=True):
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for column, name in enumerate(table.columns, 1):
            _fill(sheet.cell(1, column), Cell(name))
            sheet.cell(1, column).font = Font(bold=True)
            cells = [row.get(name, Cell(None)) for row in table.rows]
            for number, cell in enumerate(cells, 2):
                _fill(sheet.cell(number, column), cell)
            width = max(len(str(cell.value)) for cell in (Cell(name), *cells))
            sheet.column_dimensions[get_column_letter(column)].width = min(width + 2, 50)
    book.save(file)
    return file.getvalue()


def _fill(target: Any, cell: Cell) -> None:
    from openpyxl.comments import Comment
    from openpyxl.styles import PatternFill

    value = cell.value
    if _would_change(value):
        value = str(_spelt(value))
    if isinstance(value, str):
        if len(value) > _CHARS_IN_A_SHEET:
            raise UsageError(
                f"A cell of XLSX cannot hold {len(value):,} characters. Export to .csv."
            )
        target.value = _in_xml(value)
        target.data_type = "s"  # or else a text that starts with "=" would be a formula
    else:
        target.value = value
    if cell.doubt:
        target.fill = PatternFill("solid", fgColor="FFC7CE")
        target.comment = Comment(_in_xml(cell.doubt[:1000]), "COVE")


def _would_change(value: Any) -> bool:
    """A sheet rounds a long number, and knows neither time zones nor days before 1900."""
    if isinstance(value, int | Decimal):
        exact = Decimal(value)
        return not exact.is_finite() or len(exact.as_tuple().digits) > _DIGITS_IN_A_SHEET
    has_zone = isinstance(value, datetime) and value.tzinfo is not None
    return has_zone or (isinstance(value, date) and value.year < 1900)


def _in_xml(text: str) -> str:
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)


_WRITERS: dict[str, Callable[[Table], bytes]] = {".csv": _csv, ".jsonl": _json_lines}
