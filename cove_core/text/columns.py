"""The ways in which a line is parted into cells. Places are offsets in the line."""

import re
from functools import cache
from itertools import pairwise

from cove_core.text.folding import Place
from cove_core.text.markdown import table_rows

_FILLED = re.compile(r"\S+(?: \S+)*")
_PIECE = re.compile(r"\S+")
_NUMERIC = re.compile(r"(?<!\S)[-+(]{0,2}[^\w\s]?\d[\d.,]*+[%)KMGT]?(?!\S)")
_YEAR = re.compile(r"(?:19|20)\d\d")


def holds_amount(text: str) -> bool:
    """Whether a number stands by itself in the text. A year may be a header, so it is none."""
    return any(not _YEAR.fullmatch(number) for number in _NUMERIC.findall(text))


def by_pipes(line: str) -> list[Place]:
    bars = [-1, *(at for at, char in enumerate(line) if char == "|"), len(line)]
    cells = [_stripped(line, a + 1, b) for a, b in pairwise(bars)]
    return cells[line.lstrip().startswith("|") : len(cells) - line.rstrip().endswith("|")]


def by_markdown(line: str) -> list[Place]:
    (cells,) = table_rows([line.strip()])
    if cells is None:
        return by_pipes(line)
    places, at = [], 0
    for cell in cells:
        written = cell.replace("|", "\\|")
        start = max(line.find(written, at), at)
        at = start + len(written)
        places.append((start, at))
    return places


def by_delimiter(line: str, delimiter: str) -> list[Place]:
    """As in CSV, a cell in quotes may hold the delimiter."""
    cells = _delimited(delimiter).finditer(line)
    return [
        cell.span(1) if cell[1] is not None else _stripped(line, *cell.span(2)) for cell in cells
    ]


def by_gaps(line: str) -> list[Place]:
    return [cell.span() for cell in _FILLED.finditer(line)]


def by_last_numbers(line: str, count: int) -> list[Place]:
    """A label, and then as many numbers as the header has columns."""
    numbers = _last_numbers(line)[-count:]
    return [_stripped(line, 0, numbers[0][0]), *numbers] if numbers else by_gaps(line)


def header_over_numbers(header: str, row: str) -> list[Place]:
    """The names of the numbers that a row ends with, if the header has one word for each."""
    count, names = len(_last_numbers(row)), [name.span() for name in _PIECE.finditer(header)]
    is_fitting = count > 1 and len(names) - count in (0, 1)
    return names[-count:] if is_fitting and not holds_amount(header) else []


def aligned_columns(header: str, rows: list[str]) -> list[int]:
    """Where each column starts. Between two columns, every line has a space at the same place."""
    width = max(map(len, [header, *rows]))
    body = "".join(
        " " if set(letters) == {" "} else "x"
        for letters in zip(*(row.ljust(width) for row in rows), strict=True)
    )
    both = "".join(b if h == " " else h for h, b in zip(header.ljust(width), body, strict=True))
    # A stretch with no header, or with nothing under it, is the rest of the column before.
    stretches = [match.span() for match in _PIECE.finditer(both)]
    return [0] + [a for a, b in stretches[1:] if header[a:b].strip() and body[a:b].strip()]


def by_columns(line: str, columns: list[int]) -> list[Place]:
    ends = [min(end, len(line)) for end in (*columns, len(line))]
    return [_stripped(line, start, end) for start, end in pairwise(ends)]


def _last_numbers(line: str) -> list[Place]:
    numbers = []
    for piece in reversed(list(_PIECE.finditer(line))):
        if not _NUMERIC.fullmatch(piece[0]):
            break
        numbers.append(piece.span())
    return numbers[::-1]


def _stripped(line: str, start: int, end: int) -> Place:
    text = line[start:end].lstrip()
    return end - len(text), end - len(text) + len(text.rstrip())


@cache
def _delimited(delimiter: str) -> re.Pattern[str]:
    return re.compile(
        rf'(?:^|(?<={delimiter}))(?:"((?:[^"]|"")*+)"(?={delimiter}|$)|([^{delimiter}]*))'
    )
