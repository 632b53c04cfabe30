"""Whether a cell looks like the others of its column, and stands where they do in the source."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.lists import RowList
from cove_core.checks.fields.profiles import Field
from cove_core.text.folding import Place

_LETTERS, _DIGITS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*"), re.compile(r"\d+")
_HEXADECIMAL = re.compile(
    r"\b(?:[\da-f]{2}(?=[ :-][\da-f]{2}\b)|(?<=\w\w[ :-])[\da-f]{2}|[\da-f]{4})\b"
)
_LABEL = re.compile(r"(?<![^\W\d_])([^\W\d_]++)(\W*+)\Z")
_LONGEST = 48
_LONGEST_LINE = 240


def weigh_columns(document: Document, rows: RowList) -> None:
    columns: dict[Field, list[Leaf]] = defaultdict(list)
    for row in rows.rows:
        for cell in row.cells:
            if cell.outcome.place:
                columns[cell.field].append(cell)
    columns = {field: cells for field, cells in columns.items() if len(cells) > 1}
    shapes = {field: Counter(map(_shape, cells)) for field, cells in columns.items()}
    usual = {counts.most_common(1)[0][0] for counts in shapes.values()}
    for field, cells in columns.items():
        for cell in cells:
            cell.signals |= _shape_signals(_shape(cell), shapes[field], usual)
        if rows.has_objects:
            _weigh_positions(document, cells)
        _weigh_repeats(cells)


def _shape(cell: Leaf) -> str:
    """Both "Gi1/0/12" and "Te2/1/1" give "a9/9/9"."""
    if not isinstance(cell.value, str):
        return "9"
    if len(cell.value) > _LONGEST:
        return "a"
    return _DIGITS.sub("9", _LETTERS.sub("a", _HEXADECIMAL.sub("0", cell.value.lower())))


def _shape_signals(shape: str, counts: Counter[str], usual: set[str]) -> dict[str, float]:
    if counts[shape] > 1:
        return {"field.like_its_column": 0.5}
    if len(counts) > 2 or (counts.most_common(1)[0][0] == "a" and "9" not in shape):
        return {}  # a column of free text has no shape
    sureness = 1.0 if counts.total() > 2 else 0.4
    signals = {"field.unlike_its_column": -1.5 * sureness}
    if shape in usual and counts.most_common(1)[0][0] != shape:
        signals["field.like_another_column"] = -1.0
    return signals


def _weigh_repeats(cells: list[Leaf]) -> None:
    """A value that fills two rows but stands once, in a column whose other values do not repeat."""
    uses = Counter(str(cell.value) for cell in cells)
    repeated = [value for value, count in uses.items() if count > 1]
    if len(repeated) == 1 and len(uses) > 1:
        twins = [cell for cell in cells if str(cell.value) == repeated[0]]
        if len({place for cell in twins for place in cell.places}) < len(twins):
            for cell in twins:
                cell.signals = {"field.repeats_another_row": -2.0}


def _weigh_positions(document: Document, cells: list[Leaf]) -> None:
    marks = [{mark for p in cell.places for mark in _position(document, p)} for cell in cells]
    counts = Counter(mark for own in marks for mark in own)
    if not counts:
        return
    most = max(counts.values())
    for cell, own in zip(cells, marks, strict=True):
        agreeing = max((counts[mark] for mark in own), default=0)
        if agreeing > 1 and 2 * agreeing > len(cells):
            cell.signals["field.in_line"] = 1.0
        elif own and most == len(cells) - 1 and agreeing == 1:
            cell.signals["field.out_of_line"] = -2.0 if most > 1 else -0.7


def _position(document: Document, place: Place) -> Iterator[Hashable]:
    """The ways in which two values can stand in the same column."""
    first, last = document.line_start(place[0]), document.line_end(place[1])
    before = document[first, place[0]]
    if last - first < _LONGEST_LINE:
        yield "left", place[0] - first
        yield "right", place[1] - first
        yield "piece", len(before.replace("|", " ").replace(",", " ").split())
    if label := _LABEL.search(before[-_LONGEST:]):
        is_prose = last - first >= _LONGEST_LINE and not label[2].strip()
        if not is_prose:
            yield "after", label[1], label[2].strip()
