"""Give a gold record one wrong twin, with code that knows no domain and nothing of COVE.

This file is frozen: figures from two versions can be compared only on the same twins.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from itertools import combinations
from random import Random
from typing import Any, NamedTuple

import jsonschema_rs

Path = tuple[str | int, ...]
Change = dict[Path, Any]
Field = tuple[str, ...]

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
_RUN = re.compile(rf"([{_UNSPACED}]+)|(\d+)|([^\W\d_{_UNSPACED}]+)|(\s+)|(.)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_CELL_BORDER = re.compile(r"\s*[|\t]\s*| {2,}")


class Gold(NamedTuple):
    id: str
    value: Any
    schema: dict[str, Any]
    source: str


class Twin(NamedTuple):
    value: Any
    kind: str
    paths: tuple[Path, ...]


class _Record(NamedTuple):
    values: dict[Path, Any]
    source: str
    elsewhere: dict[Field, list[Any]]  # the values that each field takes in the whole set

    def filled(self) -> list[tuple[Path, Any]]:
        return [(path, value) for path, value in self.values.items() if value not in (None, "")]


def plant(golds: Sequence[Gold]) -> list[Twin | None]:
    """A twin for each record of one set. Its kind is drawn evenly from those that it allows."""
    elsewhere: dict[Field, list[Any]] = defaultdict(list)
    for gold in golds:
        for path, value in _scalars(gold.value):
            if value not in (None, "") and value not in elsewhere[_field(path)]:
                elsewhere[_field(path)].append(value)
    return [_twin(gold, elsewhere) for gold in golds]


def _twin(gold: Gold, elsewhere: dict[Field, list[Any]]) -> Twin | None:
    draw = Random(gold.id)
    record = _Record(dict(_scalars(gold.value)), gold.source, elsewhere)
    validator = jsonschema_rs.validator_for(gold.schema)
    kinds = sorted(KINDS.items(), key=lambda _: draw.random())
    for kind, changes in [*kinds, ("filled", _invented)]:
        # The field is drawn first, so that one with many candidates is not favoured.
        by_paths: dict[tuple[Path, ...], list[Change]] = defaultdict(list)
        for change in changes(record):
            by_paths[tuple(change)].append(change)
        for paths in sorted(by_paths, key=lambda _: draw.random()):
            for change in sorted(by_paths[paths], key=lambda _: draw.random()):
                value = _changed(gold.value, change)
                if validator.is_valid(value):
                    return Twin(value, kind, paths)
    return None


def _swapped(record: _Record) -> Iterator[Change]:
    """Two fields of one row change places."""
    for (a, first), (b, second) in combinations(record.filled(), 2):
        if _rows(a) == _rows(b) and _differ(first, second):
            yield {a: second, b: first}


def _other_value(record: _Record) -> Iterator[Change]:
    """Another number of the source, or another piece of it that has the value's shape."""
    numbers = _numbers(record.source)
    for path, value in record.filled():
        others: list[Any] = numbers
        if isinstance(value, str):
            shape = _shape(value)
            peers = [v for v in record.elsewhere[_field(path)] if isinstance(v, str)]
            peers = [v for v in peers if v in record.source and shape.fullmatch(v)]
            others = [v for v in peers if _differ(value, v)] or shape.findall(record.source)
        yield from ({path: other} for other in dict.fromkeys(others) if _differ(value, other))


def _neighbour(record: _Record) -> Iterator[Change]:
    """The value of the next row or column, in the record's own lists or in the source's tables."""
    table = [_CELL_BORDER.split(line.strip(" |")) for line in record.source.splitlines()]
    filled = record.filled()
    for at, (path, value) in enumerate(filled):
        others = list(_cells_beside(value, table))
        if _rows(path) and isinstance(path[-1], str):
            others += [v for p, v in filled[max(at - 1, 0) : at + 2] if p[:-1] == path[:-1]]
            if isinstance(row := path[-2], int):
                others += [record.values.get((*path[:-2], row + by, path[-1])) for by in (-1, 1)]
        yield from ({path: other} for other in others if _differ(value, other))


def _part(record: _Record) -> Iterator[Change]:
    """The start or the end of a text, losing enough to matter; a number's whole part."""
    for path, value in record.filled():
        if isinstance(value, float) and abs(value) > 1 and value % 1:
            yield {path: int(value)}
        elif isinstance(value, str):
            for token in _TOKEN.finditer(value):
                for part in (value[: token.end()], value[token.start() :]):
                    if _size(part) > 1 and 0.3 <= _size(part) / _size(value) <= 0.6:
                        yield {path: part}


def _false_null(record: _Record) -> Iterator[Change]:
    return ({path: None} for path, _ in record.filled())


def _filled(record: _Record) -> Iterator[Change]:
    """A null takes a value that the field has in another record, and that this source lacks."""
    for path, value in record.values.items():
        if value is None:
            yield from ({path: other} for other in _lacking(record, record.elsewhere[_field(path)]))


def _invented(record: _Record) -> Iterator[Change]:
    """For a record that allows no other fault: any value of the set that this source lacks."""
    others = _lacking(record, [value for values in record.elsewhere.values() for value in values])
    for path, value in record.filled():
        yield from ({path: other} for other in others if _differ(value, other))


KINDS: dict[str, Callable[[_Record], Iterator[Change]]] = {
    "swapped": _swapped,
    "other value": _other_value,
    "neighbour": _neighbour,
    "part": _part,
    "false null": _false_null,
    "filled": _filled,
}


def _differ(old: Any, new: Any) -> bool:
    """Whether both are of one type, and neither is the other respelt, shortened or lengthened."""
    if isinstance(old, str) and isinstance(new, str):
        return not (_words(old) <= _words(new) or _words(new) <= _words(old))
    if isinstance(old, str) or isinstance(new, str | None):
        return False
    return isinstance(old, bool) == isinstance(new, bool) and abs(old) != abs(new)


def _lacking(record: _Record, values: list[Any]) -> list[Any]:
    words, numbers = _words(record.source), _numbers(record.source)
    return [
        value
        for value in values
        if isinstance(value, bool)
        or (not _words(value) & words if isinstance(value, str) else value not in numbers)
    ]


def _cells_beside(value: Any, table: list[list[str]]) -> Iterator[Any]:
    def read(cell: str) -> Any:
        return cell if isinstance(value, str) else next(iter(_numbers(cell)), None)

    for row, cells in enumerate(table):
        for column, cell in enumerate(cells if len(cells) > 1 else ()):
            if read(cell) == value:
                yield from map(read, cells[max(column - 1, 0) : column + 2])
                near = table[max(row - 1, 0) : row + 2]
                yield from (read(other[column]) for other in near if len(other) == len(cells))


def _shape(text: str) -> re.Pattern[str]:
    """Matches text with the same runs of digits, letters and marks, and the same capitals."""
    pattern = ""
    for unspaced, digits, letters, space, mark in _RUN.findall(text):
        if letters:
            first = "(?![a-z])" if letters[0].isupper() else "(?![A-Z])"
            pattern += rf"{first}[^\W\d_{_UNSPACED}]++"
        else:
            runs = {rf"[{_UNSPACED}]++": unspaced, r"\d++": digits, " +": space}
            pattern += next((run for run, seen in runs.items() if seen), re.escape(mark))
    return re.compile(rf"(?<![^\W{_UNSPACED}]){pattern}(?![^\W{_UNSPACED}])")


def _numbers(text: str) -> list[int | float]:
    """Those that have one reading: the last mark is decimal, unless three digits follow it."""
    numbers = []
    for written in _NUMBER.findall(text):
        *whole, last = re.split("[.,]", written)
        if not whole:
            numbers.append(int(last))
        elif len(whole) == 1 and len(last) != 3:
            numbers.append(float(f"{whole[0]}.{last}"))
    return numbers


def _words(text: str) -> set[str]:
    return {token.lstrip("0") for token in _TOKEN.findall(text.casefold())}


def _size(text: str) -> int:
    return sum(map(str.isalnum, text))


def _field(path: Path) -> Field:
    return tuple(step for step in path if isinstance(step, str))


def _rows(path: Path) -> Path:
    """The path of the innermost list item that holds a value."""
    return path[: max((at + 1 for at, step in enumerate(path) if isinstance(step, int)), default=0)]


def _scalars(data: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(data, dict | list):
        for step, child in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _scalars(child, (*path, step))
    else:
        yield path, data


def _changed(data: Any, change: Change) -> Any:
    data = deepcopy(data)
    for (*steps, last), value in change.items():
        parent = data
        for step in steps:
            parent = parent[step]
        parent[last] = value
    return data
