"""The rows of a batch, read one at a time from a folder, JSON Lines, CSV or Python."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

from cove_core.apps.batch.cells import CsvError, read_cells
from cove_core.apps.batch.unread import may_hold_source
from cove_core.apps.files.plain import decode, not_utf8
from cove_core.errors import UsageError

Rows = str | PathLike[str] | Iterable[Mapping[str, Any]]
Names = dict[str, str]
"""The field that each heading stands for."""

FIELDS = ("id", "prompt", "context", "reply", "finish_reason", "task", "schema")
JSON_LINES = (".jsonl", ".ndjson")

_CONTENT = {"prompt", "context", "reply"}
_SYNONYMS = {"question": "prompt", "text": "context", "document": "context", "response": "reply"}
_HOW_TO_NAME = "Name another with --column, such as --column reply=output."
_NO_COLUMN = "-"  # no heading is spelt so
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
    unread: str | None = None
    """Why the row is refused although it was read: its document seems to be elsewhere in it."""
    has_empty_source: bool = False
    """The row has a place for a context, and no prompt, but nothing stands there."""

    @property
    def needs_model(self) -> bool:
        return not (self.error or self.unread) and "reply" not in self.fields


def read_rows(rows: Rows, columns: Mapping[str, str] | None, output: Path) -> Iterator[Row]:
    """`columns` gives the input's own heading for a field. `output` is never read as input."""
    names = _names(columns or {})
    if not isinstance(rows, str | PathLike):
        return _numbered(rows, names)
    path = Path(rows)
    if path.is_dir():
        return _files(path, output)
    if output.exists() and path.samefile(output):
        raise UsageError(f"{path} is the input. Choose another output.")
    return _numbered(_records(path, names), names)


def read_records(path: Path, columns: Mapping[str, str] | None) -> Iterator[Any]:
    """Every column of a file's rows, with a field under its own name. Or else a row's error."""
    names = _names(columns or {})
    for record in _records(path, names):
        if isinstance(record, Mapping):
            others = {_heading(key): value for key, value in record.items() if value is not None}
            record = {key: others[key] for key in others.keys() - FIELDS} | _fields(record, names)
        yield record


def _records(path: Path, names: Names) -> Iterator[Any]:
    path.stat()  # a missing file is the first thing to say
    if path.suffix.lower() in JSON_LINES:
        return json_lines(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        return _csv_records(path, names)
    raise UsageError(f"{path} is not a folder, a .jsonl file or a .csv file.")


def _names(columns: Mapping[str, str]) -> Names:
    if unknown := columns.keys() - FIELDS:
        raise UsageError(f"{min(unknown)!r} is not a field of a row: {', '.join(FIELDS)}.")
    usual = {name: name for name in FIELDS} | _SYNONYMS
    kept = {heading: name for heading, name in usual.items() if name not in columns}
    return kept | {_heading(heading) or _NO_COLUMN: name for name, heading in columns.items()}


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
        elif "context" not in fields and names.get(_NO_COLUMN) != "context":
            _note_missing_source(row, record, names)
        yield row


def _note_missing_source(row: Row, record: Mapping[str, Any], names: Names) -> None:
    for heading, value in record.items():
        name = names.get(_heading(heading))
        if name == "context":
            row.has_empty_source = "prompt" not in row.fields
        elif name is None and not row.unread and may_hold_source(_heading(heading), value):
            row.unread = (
                f"The row has no context, and its {heading!r} is not read. If that is the source, "
                f'pass --column "context={heading}". If the rows have none, pass --column context=.'
            )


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
    with path.open("rb") as file:
        lines = (line for chunk in file for line in chunk.splitlines())
        for number, line in enumerate(lines, 1):
            if number == 1 and line.strip() == b"[":
                raise UsageError(f"{path.name} is one JSON array. Save one object on each line.")
            where = f"Line {number} of {path.name}"
            try:
                if text := decode(line, where).strip():
                    yield json.loads(text)
            except UsageError as error:
                yield error
            except (ValueError, RecursionError) as error:
                yield UsageError(f"{where} is not JSON: {getattr(error, 'msg', error)}.")


def _csv_records(path: Path, names: Names) -> Iterator[Any]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            skipped, delimiter = _find_header(file, names, path.name)
            yield from _csv_body(file, skipped, delimiter, names)
    except UnicodeDecodeError as error:
        raise not_utf8(path.name) from error


def _find_header(file: TextIO, names: Names, name: str) -> tuple[int, str]:
    """The line and the delimiter that give the most known headings. A title may stand above.

    `csv.Sniffer` knows no titles, and takes the comma of `id;Amount, EUR;reply` for the delimiter.
    """
    lines = list(islice(file, _TITLE_LINES))
    file.seek(0)

    def known(candidate: tuple[int, str]) -> int:
        index, delimiter = candidate
        cells = next(read_cells([lines[index]], delimiter=delimiter, skipinitialspace=True))
        found = {names[heading] for heading in map(_heading, cells) if heading in names}
        return len(found) if found & _CONTENT else 0

    candidates = [(index, delimiter) for index in range(len(lines)) for delimiter in _DELIMITERS]
    best = max(candidates, key=known, default=None)
    if best is None or not known(best):
        raise UsageError(f"{name} has no column named prompt, context or reply. {_HOW_TO_NAME}")
    return best


def _csv_body(file: TextIO, skipped: int, delimiter: str, names: Names) -> Iterator[Any]:
    lines = islice(file, skipped, None)
    reader = read_cells(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    header: list[str] = []
    while True:
        where = f"The row on line {skipped + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except CsvError as error:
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
            yield _csv_record(header, cells)


def _csv_record(header: list[str], cells: list[str]) -> dict[str, str | None]:
    filled = {name: cell for name, cell in zip(header, cells, strict=False) if cell.strip()}
    return dict.fromkeys(header) | filled


def _checked_header(cells: list[str], names: Names) -> list[str]:
    known = [heading for heading in map(_heading, cells) if heading in names]
    if twice := {heading for heading in known if known.count(heading) > 1}:
        raise UsageError(f"Two columns are named {min(twice)!r}. Rename one.")
    return cells
