"""The sheets of an XLSX file, each as lines of cells that are parted by tabs."""

import re
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from io import BytesIO
from typing import Any

from cove_core.cases.source_file import SourceFile
from cove_core.errors import needs_extra
from cove_core.text.layout import Layout
from cove_core.text.source import Passage

_LITERAL = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\[[^\]]*\]|[_*].|([$€£¥₹₩])')
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)

Row = list[tuple[int, str, str]]
"""The column, the address and the text of each cell that is filled."""


def read_sheets(content: bytes, name: str) -> SourceFile:
    with needs_extra("office"):
        from openpyxl import load_workbook

    read = SourceFile()
    with (
        closing(load_workbook(BytesIO(content), read_only=True, data_only=True)) as results,
        closing(load_workbook(BytesIO(content), read_only=True)) as formulas,
    ):
        for sheet, written in zip(results.worksheets, formulas.worksheets, strict=True):
            blank: list[str] = []
            if rows := list(filter(None, _rows(sheet, written, blank))):
                read.passages.append(_passage(rows, {"file": name, "sheet": sheet.title}))
            if blank:
                where = f"{', '.join(blank[:3])} in the sheet {sheet.title} of {name}"
                read.unread.append(f"{where} (a formula that was saved without its result)")
    return read


def _rows(sheet: Any, written: Any, blank: list[str]) -> Iterator[Row]:
    for own in (sheet, written):
        own.reset_dimensions()  # some programs state a wrong size
    for cells, formulas in zip(sheet.iter_rows(), written.iter_rows(), strict=True):
        for cell, formula in zip(cells, formulas, strict=True):
            if cell.value is None and formula.data_type == "f" and cell.data_type == "n":
                blank.append(formula.coordinate)
        yield [(c.column, c.coordinate, text) for c in cells if (text := _shown(c))]


def _passage(rows: list[Row], metadata: dict[str, str]) -> Passage:
    used = sorted({column for row in rows for column, _, _ in row})
    ranks = {column: rank for rank, column in enumerate(used)}
    pieces, cells, length = list[str](), [], 0
    for row in rows:
        gap, last = "\n" * bool(pieces), ranks[row[0][0]] if len(row) < 3 else 0
        for column, address, text in row:
            pieces.append(gap + "\t" * (ranks[column] - last) + text)
            length += len(pieces[-1])
            cells.append((length - len(text), length, address))
            gap, last = "", ranks[column]
    return Passage("".join(pieces), metadata, layout=Layout(cells=cells))


def _shown(cell: Any) -> str:
    """As the sheet shows it, but with dates and decimal points in one spelling."""
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(
            Decimal(f"{value:.15g}" if isinstance(value, float) else value), cell.number_format
        )
    return "" if value is None else " ".join(str(value).split())


def _number(value: Decimal, number_format: str) -> str:
    own = number_format.partition(";")[0]
    unit = " ".join(filter(None, ("".join(groups).strip() for groups in _LITERAL.findall(own))))
    digits = _LITERAL.sub("", own).replace("\\", "").strip()
    if "%" in digits:
        value, unit = value.scaleb(2), "%"
    if digits.endswith(","):  # it shows thousands, and its unit says so
        unit = ""
    elif decimals := re.search(r"\.([0#]+)(?![0#E])", digits):
        value = value.quantize(Decimal(10) ** -len(decimals[1]), context=_EXACT)
    text = f"{value:f}".zfill(len(digits) if set(digits) == {"0"} else 0)
    return f"{text}%" if unit == "%" else f"{text} {unit}".strip()
