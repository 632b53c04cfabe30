"""The rows of a batch, read one at a time from a folder, JSON Lines, CSV or Python."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from cove_core.apps.files import decode, is_binary, not_utf8
from cove_core.errors import UsageError

Rows = str | PathLike[str] | Iterable[Mapping[str, Any]]
Names = dict[str, str]
"""The field that each heading stands for."""

FIELDS = ("id", "prompt", "context", "reply", "finish_reason", "task", "schema")
JSON_LINES = (".jsonl", ".ndjson")

_CONTENT = {"prompt", "context", "reply"}
_SYNONYMS = {"question": "prompt", "text": "context", "document": "context", "response": "reply"}
_HOW_TO_NAME = "Name another with --column, such as --column reply=output."
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_CLUTTER = re.compile(r"\..*|~\$.*|__MACOSX|Thumbs\.db|desktop\.ini")


@dataclass(slots=True)
class Row:
    id: Any
    """The row's own id, or else its number or its file's name."""
    fields: dict[str, Any] = field(default_factory=dict)
    file: Path | None = None
    error: str | None = None
    """Why the row could not be read."""

    @property
    def needs_model(self) -> bool:
        return not self.error and "reply" not in self.fields


def read_rows(rows: Rows, columns: Mapping[str, str] | None, output: Path) -> Iterator[Row]:
    """`columns` gives the input's own heading for a field. `output` is never read as input."""
    names = _names(columns or {})
    if not isinstance(rows, str | PathLike):
        return _numbered(rows, names)
    path = Path(rows)
    if path.is_dir():
        return _files(path, output)
    path.stat()  # a missing file is the first thing to say
    if output.exists() and path.samefile(output):
        raise UsageError(f"{path} is the input. Choose another output.")
    if path.suffix.lower() in JSON_LINES:
        return _numbered(json_lines(path), names)
    if path.suffix.lower() in (".csv", ".tsv"):
        return _numbered(_csv_records(path, names), names)
    raise UsageError(f"{path} is not a folder, a .jsonl file or a .csv file.")


def _names(columns: Mapping[str, str]) -> Names:
    if unknown := columns.keys() - FIELDS:
        raise UsageError(f"{min(unknown)!r} is not a field of a row: {', '.join(FIELDS)}.")
    usual = {name: name for name in FIELDS} | _SYNONYMS
    kept = {heading: name for heading, name in usual.items() if name not in columns}
    return kept | {_heading(heading): name for name, heading in columns.items()}


def _heading(text: object) -> str:
    return "_".join(str(text).lower().replace("-", " ").split())


def _files(folder: Path, output: Path) -> Iterator[Row]:
    own = output.resolve()
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        is_clutter = any(_CLUTTER.fullmatch(part) for part in name.parts)
        if file.is_file() and not is_clutter and file.resolve() != own:
            yield Row(name.as_posix(), file=file)


def _numbered(records: Iterable[Any], names: Names) -> Iterator[Row]:
    """A record that could not be read arrives as its error, so that the rest still follow."""
    for number, record in enumerate(records, 1):
        try:
            fields = _fields(record, names)
        except UsageError as error:
            yield Row(number, error=str(error))
            continue
        row = Row(fields.get("id", number), fields)
        if not fields.keys() & _CONTENT:
            row.error = f"The row has no prompt, context or reply. {_HOW_TO_NAME}"
        yield row


def _fields(record: Any, names: Names) -> dict[str, Any]:
    if isinstance(record, UsageError):
        raise record
    if not isinstance(record, Mapping):
        raise UsageError(f"A row must be an object with named fields, not {type(record).__name__}.")
    fields: dict[str, Any] = {}
    for heading, value in record.items():
        name = names.get(_heading(heading))
        if name is None or value is None:
            continue
        if fields.setdefault(name, value) is not value:
            raise UsageError(f"Two columns could be the {name}. Choose with --column {name}=...")
    return fields


def json_lines(path: Path) -> Iterator[Any]:
    # Latin-1 only splits the lines, at any line ending. Each is then decoded on its own.
    with path.open(encoding="latin-1") as lines:
        for number, line in enumerate(lines, 1):
            if number == 1 and is_binary(line):
                raise not_utf8(path.name)
            if number == 1 and line.strip() == "[":
                raise UsageError(f"{path.name} is one JSON array. Save one object on each line.")
            where = f"Line {number} of {path.name}"
            try:
                if text := decode(line.encode("latin-1"), where).strip():
                    yield json.loads(text)
            except UsageError as error:
                yield error
            except (ValueError, RecursionError) as error:
                yield UsageError(f"{where} is not JSON: {getattr(error, 'msg', error)}.")


def allow_long_cells() -> None:
    # The default is smaller than many documents, and `csv` has no setting per reader.
    csv.field_size_limit(2**31 - 1)


def _csv_records(path: Path, names: Names) -> Iterator[Any]:
    allow_long_cells()
    try:
        with path.open(encoding="utf-8-sig") as file:
            skipped, delimiter = _find_header(file, names, path.name)
            yield from _csv_body(file, skipped, delimiter, names)
    except UnicodeDecodeError as error:
        raise not_utf8(path.name) from error


def _find_header(file: TextIO, names: Names, name: str) -> tuple[int, str]:
    """The line and the delimiter that give the most known headings. A title may stand above."""
    lines = list(islice(file, _TITLE_LINES))
    file.seek(0)
    if is_binary("".join(lines)):
        raise not_utf8(name)

    def known(candidate: tuple[int, str]) -> int:
        index, delimiter = candidate
        cells = next(csv.reader([lines[index]], delimiter=delimiter, skipinitialspace=True))
        found = {names[heading] for heading in map(_heading, cells) if heading in names}
        return len(found) if found & _CONTENT else 0

    candidates = [(index, delimiter) for index in range(len(lines)) for delimiter in _DELIMITERS]
    best = max(candidates, key=known, default=None)
    if best is None or not known(best):
        raise UsageError(f"{name} has no column named prompt, context or reply. {_HOW_TO_NAME}")
    return best


def _csv_body(file: TextIO, skipped: int, delimiter: str, names: Names) -> Iterator[Any]:
    lines = islice(file, skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    while True:
        where = f"The row on line {skipped + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            end = skipped + reader.line_num
            yield UsageError(f"{where} has a stray quotation mark, by line {end}: {error}.")
            continue
        if cells is None:
            return
        if not header:
            header = _checked_header(cells, names)
        elif any(cell.strip() for cell in cells[len(header) :]):
            yield UsageError(f"{where} has too many cells. Quote a cell that holds {delimiter!r}.")
        elif cells != header and any(cell.strip() for cell in cells):
            yield {name: cell for name, cell in zip(header, cells, strict=False) if cell.strip()}


def _checked_header(cells: list[str], names: Names) -> list[str]:
    known = [heading for heading in map(_heading, cells) if heading in names]
    if twice := {heading for heading in known if known.count(heading) > 1}:
        raise UsageError(f"Two columns are named {min(twice)!r}. Rename one.")
    return cells
