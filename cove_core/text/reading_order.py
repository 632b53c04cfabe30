"""Words with boxes as lines of text, so that a label stays beside its value."""

from collections.abc import Iterator, Sequence
from math import cos, radians, sin
from statistics import median, median_low
from typing import NamedTuple

from cove_core.records import Box

_WORDS_OF_PROSE = 5
_LINES_OF_A_COLUMN = 5


class Word(NamedTuple):
    """A word, or a few words that OCR read as one piece."""

    text: str
    box: Box
    angle: float = 0.0
    """By how many degrees its line is turned, clockwise."""


class _Placed(NamedTuple):
    """A word's box once the page is upright."""

    left: float
    right: float
    middle: float
    height: float
    word: Word


_Cell = list[_Placed]
_Line = list[_Cell]


def lay_out(words: Sequence[Word]) -> tuple[str, list[tuple[int, int, Box]]]:
    """The text, with a tab between cells, and the stretch of it that each box holds."""
    pieces: list[str] = []
    boxes, length, gap = [], 0, ""
    for line in _with_empty_cells(_column_by_column(_lines(_upright(words)))):
        for cell in line:
            for placed in cell:
                text, box, _ = placed.word
                pieces.append(gap + text)
                length += len(pieces[-1])
                boxes.append((length - len(text), length, box))
                gap = " "
            gap = gap.strip(" ") + "\t"
        gap = "\n"
    return "".join(pieces), boxes


def _upright(words: Sequence[Word]) -> Iterator[_Placed]:
    # A long piece shows the direction of its line best.
    turn = radians(median_low([w.angle for w in words for _ in w.text] or [0]))
    c, s = cos(turn), sin(turn)
    for word in words:
        left, top, right, bottom = word.box
        x, y, across, down = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
        if abs(s) > abs(c):
            across, down = down, across
        height = max(down - across * min(abs(s), abs(c)), down / 4)
        centre = x * c + y * s
        yield _Placed(centre - across / 2, centre + across / 2, y * c - x * s, height, word)


def _lines(words: Iterator[_Placed]) -> list[_Line]:
    lines: list[list[_Placed]] = []
    for word in sorted(words, key=lambda word: word.middle):
        if lines and _continues(lines[-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [_cells(sorted(line)) for line in lines]


def _continues(line: list[_Placed], word: _Placed) -> bool:
    """At the line's height, and not under one of its words."""
    if word.middle - line[-1].middle > word.height / 2:
        return False
    overlaps = (min(word.right, other.right) - max(word.left, other.left) for other in line[-50:])
    return max(overlaps) < (word.right - word.left) / 2


def _cells(words: list[_Placed]) -> _Line:
    cells = [words[:1]]
    for word in words[1:]:
        if word.left - cells[-1][-1].right < word.height:
            cells[-1].append(word)
        else:
            cells.append([word])
    return cells


def _column_by_column(lines: list[_Line]) -> list[_Line]:
    """Prose that is set in two columns is read down the left one first."""
    pairs = [at for at, line in enumerate(lines) if len(line) == 2 and all(map(_is_prose, line))]
    if len(pairs) < _LINES_OF_A_COLUMN or 2 * len(pairs) < pairs[-1] - pairs[0]:
        return lines
    gutter = median((lines[at][0][-1].right + lines[at][1][0].left) / 2 for at in pairs)
    first, end = pairs[0], pairs[-1] + 1
    columns = [
        own
        for is_right in (False, True)
        for line in lines[first:end]
        if (own := [cell for cell in line if (cell[0].left > gutter) == is_right])
    ]
    return [*lines[:first], *columns, *lines[end:]]


def _is_prose(cell: _Cell) -> bool:
    words = " ".join(placed.word.text for placed in cell).split()
    return sum(map(str.islower, words)) >= _WORDS_OF_PROSE


def _with_empty_cells(lines: list[_Line]) -> Iterator[_Line]:
    """A row that lacks a cell keeps the others under their headers, as a credit is no debit."""
    header: _Line = []
    for line in lines:
        columns = [_column_of(cell, header) for cell in line]
        fits = -1 not in columns and columns == sorted(set(columns))
        if len(line) < 3 or not fits:
            header = line if len(line) >= 3 else header
            yield line
        else:
            cells = dict(zip(columns, line, strict=True))
            yield [cells.get(at, []) for at in range(columns[0], columns[-1] + 1)]


def _column_of(cell: _Cell, header: _Line) -> int:
    left, right = cell[0].left, cell[-1].right
    above = [at for at, own in enumerate(header) if own[0].left < right and left < own[-1].right]
    return above[0] if len(above) == 1 else -1
