"""What Markdown marks up, as markdown-it parses it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from cove_core.text.folding import Place

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE_END = re.compile(r"\r\n?|\n")
_EMPHASIS = ("em_open", "em_close", "strong_open", "strong_close")
_MAY_OPEN = re.compile(r"\*[^\s*]|(?<![^\W_])_[^\s_]")
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_CLOSED_ROW = re.compile(r"(?<!\\)\|\Z")
_LAST_CELL = "\ue000"
_LONGEST_LINE = 5000


class Fence(NamedTuple):
    start: int
    end: int
    language: str
    """In lower case. Empty if the fence names none."""
    body: Place


def find_fences(text: str) -> Iterator[Fence]:
    """The fenced blocks. One that is never closed runs to the end."""
    if "```" not in text and "~~~" not in text:
        return
    starts = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
    for token in _parser("fence", "list", "blockquote").parse(text):
        if token.type == "fence" and token.map:
            first, last = token.map
            body_end = first + 1 + len(re.findall(r".*\n|.+", token.content))
            language = token.info.strip().partition(" ")[0].lower()
            yield Fence(
                starts[first], starts[last], language, (starts[first + 1], starts[body_end])
            )


def without_emphasis(text: str) -> str:
    """The text with spaces for the marks of bold and italic, so that offsets hold."""
    if "*" not in text and "_" not in text:
        return text
    return "\n".join(
        _unmarked(line) if "*" in line or "_" in line else line for line in text.split("\n")
    )


def table_rows(lines: list[str]) -> list[list[str] | None]:
    """The cells in each of a table's lines. None for one with more or fewer than the first."""
    # The parser pads or cuts such a line without a word, so each gets a last cell that shows it.
    closed = [
        f"|{line.removeprefix('|')}{'' if _CLOSED_ROW.search(line) else '|'}" for line in lines
    ]
    width = len(_CELL_BREAK.findall(closed[0]))
    text = "\n".join(["|x" * width, "|-" * width, *(line + _LAST_CELL for line in closed)])
    cells = [token.content for token in _parser("table").parse(text) if token.type == "inline"]
    rows = [cells[width * at : width * (at + 1)] for at in range(1, len(lines) + 1)]
    return [row[:-1] if row[-1:] == [_LAST_CELL] else None for row in rows]


def _unmarked(line: str) -> str:
    if len(line) > _LONGEST_LINE or not _MAY_OPEN.search(line):
        return line
    letters, at = list(line), 0
    for token in _inline_parser().parseInline(line)[0].children or ():
        if token.type in _EMPHASIS and line.startswith(token.markup, at):
            letters[at : at + len(token.markup)] = " " * len(token.markup)
        at += len(token.markup or token.content)
    return "".join(letters)


@cache
def _parser(*rules: str) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero", {"maxNesting": 20}).enable(rules).disable(["inline", "text_join"])


@cache
def _inline_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable("emphasis")
