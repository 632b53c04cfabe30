"""CSV cells: reading those of any length, and writing them so that text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable
from importlib.util import find_spec, module_from_spec
from typing import Any

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


def _own_parser() -> Any:
    # The limit on a cell is smaller than many documents, and `csv` sets it only for the whole
    # process. Each instance of its C module has a limit of its own.
    spec = find_spec("_csv")
    assert spec and spec.loader
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)
    return parser


_parser = _own_parser()
read_cells = _parser.reader
"""As `csv.reader`."""
CsvError: type[Exception] = _parser.Error


def csv_cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False, default=str)
    # A leading apostrophe tells a spreadsheet that the cell is text.
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def cell_text(cell: str) -> str | None:
    """The text that a cell was made from."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell or None


def csv_line(cells: Iterable[str]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerow(cells)
    return text.getvalue().encode(errors="backslashreplace")
