"""The lines of a unified diff, by their number and by their words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from cove_core.errors import needs_extra
from cove_core.records import Span
from cove_core.text.source import Source

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@(.*)")
_WORD = re.compile(r"\w+")
_NEAR = 3


class Line(NamedTuple):
    file: str
    number: int
    """In the new file, or in the old one for a line that was removed."""
    text: str
    at: int
    """Its index among the source's lines."""
    above: tuple[int, ...]
    """The indexes of its hunk's header, and of the lines that open the blocks which it is in."""

    def is_near(self, other: "Line") -> bool:
        return other.at in self.above or (
            self.above[0] == other.above[0] and abs(self.at - other.at) <= _NEAR
        )


class Diff:
    def __init__(self, source: Source) -> None:
        with needs_extra("code"):
            from unidiff.patch import PatchSet

        self._source, self._texts = source, source.text.split("\n")
        self._starts = [0, *accumulate(len(text) + 1 for text in self._texts)]
        self.files: dict[str, list[str]] = {}
        """The ranges of each file's hunks."""
        self.numbered: dict[int, list[Line]] = defaultdict(list)
        self._by_word: dict[str, list[Line]] = defaultdict(list)
        indexes, texts = (
            zip(*_recounted(self._texts), strict=True) if "\n+++ " in source.text else ((), ())
        )
        for file in PatchSet([f"{text.rstrip(chr(13))}\n" for text in texts]):
            for hunk in filter(None, file):
                end = hunk.target_start + hunk.target_length - 1
                self.files.setdefault(file.path, []).append(f"{hunk.target_start} to {end}")
                header = indexes[(hunk[0].diff_line_no or 0) - 2]
                self._add(
                    Line(file.path, hunk.target_start, hunk.section_header, header, (header,))
                )
                open_blocks: list[tuple[int, int]] = []
                for own in (line for line in hunk if line.diff_line_no):
                    index, depth = (
                        indexes[(own.diff_line_no or 0) - 1],
                        len(own.value) - len(own.value.lstrip()),
                    )
                    if own.value.strip():
                        open_blocks = [
                            (at, outer) for at, outer in open_blocks if outer < depth
                        ] + [(index, depth)]
                    above = (header, *(at for at, _ in open_blocks))
                    line = Line(
                        file.path,
                        own.target_line_no or own.source_line_no or 0,
                        own.value,
                        index,
                        above,
                    )
                    self.numbered[line.number].insert(
                        len(self.numbered[line.number]) * own.is_removed, line
                    )
                    self._add(line)

    def __bool__(self) -> bool:
        return bool(self.files)

    def _add(self, line: Line) -> None:
        for word in set(_WORD.findall(line.text)):
            self._by_word[word].append(line)

    def files_named(self, name: str | None) -> list[str]:
        """A review may leave out a path's folders, or keep the a/ or b/ before it."""
        if not name:
            return list(self.files)
        name = "/" + name.strip("`").replace("\\", "/").removeprefix("./").lstrip("/")
        ending = [
            file for file in self.files if f"/{file}".endswith(name) or name[2:] == f"/{file}"
        ]
        return [name[1:]] if name[1:] in self.files else ending

    def ranges(self, files: Collection[str]) -> str:
        return "lines " + ", ".join([own for file in files for own in self.files[file]][:20])

    def lines_with(self, code: str) -> list[Line]:
        """Those that have all its words, or else the last part of a dotted name."""
        words = set(_WORD.findall(code))
        rarest: list[Line] = min(
            (self._by_word.get(word, []) for word in words), key=len, default=[]
        )
        found = [line for line in rarest[:200] if words <= set(_WORD.findall(line.text))]
        name = code.partition("(")[0].rpartition(".")[2]
        return found or (self._by_word.get(name, [])[:200] if name != code else [])

    def span(self, line: Line) -> Span:
        start = self._starts[line.at]
        span = self._source.span(start, start + len(self._texts[line.at].rstrip()))
        span.metadata = span.metadata | {"file": line.file, "line": line.number}
        return span


def _recounted(texts: list[str]) -> Iterator[tuple[int, str]]:
    """The diff's lines without the prompt round it. A diff that was shortened has wrong counts."""
    at, has_file = 0, False
    while at < len(texts):
        if _starts_file(texts, at):
            yield from ((at, texts[at]), (at + 1, texts[at + 1]))
            has_file = True
        elif has_file and (header := _HUNK.match(texts[at])):
            end = at + 1
            while end < len(texts) and texts[end][:1] in " +-\\\r" and not _starts_file(texts, end):
                end += 1
            while not texts[end - 1].strip("\r"):
                end -= 1
            body = [
                (index, texts[index]) for index in range(at + 1, end) if texts[index][:1] != "\\"
            ]
            old, new = (sum(text[:1] != mark for _, text in body) for mark in "+-")
            yield from (
                [(at, f"@@ -{header[1]},{old} +{header[2]},{new} @@{header[3]}"), *body]
                if body
                else ()
            )
            at = end - 1
        at += 1


def _starts_file(texts: list[str], at: int) -> bool:
    return texts[at].startswith("--- ") and "".join(texts[at + 1 : at + 2]).startswith("+++ ")
