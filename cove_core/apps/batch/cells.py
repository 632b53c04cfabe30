"""Reading CSV cells of any length."""

from importlib.util import find_spec, module_from_spec
from typing import Any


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
