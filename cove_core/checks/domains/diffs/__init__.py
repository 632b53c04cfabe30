"""A review of a diff: each finding's file, line and quoted code must be there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cove_core.checks.domains.diffs.lines import Diff
from cove_core.checks.fields.profiles import field_at, split_key
from cove_core.checks.protocol import Answer, Result, Signal
from cove_core.records import Evidence, Finding, Span
from cove_core.schemas.paths import Path, format_path, leaves
from cove_core.text.sentences import find_sentences

_FILE_WORDS = {"file", "filename", "filepath", "path"}
_LINE_WORDS = {"line", "lines", "lineno"}
_CODE_WORDS = {"snippet", "quote", "excerpt", "evidence", "function", "symbol"}
_FIX_WORDS = {
    "suggestion",
    "suggested",
    "fix",
    "fixed",
    "recommendation",
    "remediation",
    "solution",
}
_NO_PLACE_WORDS = {"count", "added", "removed", "changed", "total", "deleted"}
_PLACE = re.compile(
    r"([\w./-]{1,200}\.[A-Za-z]\w*)`?(?::|#L|,? \(?(?:at |on )?lines? )(\d{1,9})"
    r"|\b[Ll]ines? (\d{1,9})"
)
_NUMBER = re.compile(r"\s*(?:L|[Ll]ines? )?(-?\d{1,9})(?: ?[-–] ?L?\d{1,9})?\s*")
_QUOTED = re.compile(
    r"`([^`\n]{2,200})`|\b([A-Za-z_][\w.]{1,80})\(|\b([a-z]+(?:_\w+|[A-Z]\w{2,}))\b"
)
_PROPOSES = re.compile(
    r"\b(?:use|using|should|could|consider|instead|add|missing|lacks?|never|without|replace|prefer|rename"
    r"|wrap|no|not)\b",
    re.I,
)


@dataclass(slots=True)
class _Remark:
    path: str
    """Of its line's number."""
    value: Any
    number: int
    file: str | None
    file_path: str
    quotes: list[str]
    proposed: list[str]
    """Code that it may want added. That shows its place if it is there, and need not be."""
    position: int | None = None


def check_review(answer: Answer) -> Iterator[Result]:
    data = answer.data
    if answer.task in ("code", "math"):
        return
    remarks = list(_in_prose(data) if isinstance(data, str) else _in_data(data, (), None))
    if not (remarks and (diff := answer.case.source.index(Diff))):
        return
    answer.is_taken = True
    judged = {path for remark in remarks for path in (remark.path, remark.file_path)}
    for path, value in () if isinstance(data, str) else leaves(data):
        if format_path(path) not in judged:
            yield from _own_words(answer, diff, path, value)
    for remark in remarks:
        yield from _judge(remark, diff)


def _own_words(answer: Answer, diff: Diff, path: Path, value: Any) -> Iterator[Result]:
    column = tuple(0 if isinstance(step, int) else step for step in path)
    yield Evidence(format_path(path), value, "unchecked", note="It is the reviewer's own.")
    if (
        field_at(answer.case.schema, column).is_marked_quoted
        and isinstance(value, str)
        and not all(map(diff.lines_with, _lines_of(value)))
    ):
        yield Finding(
            "not_in_source", format_path(path), "The diff does not have this.", certain=False
        )


def _judge(remark: _Remark, diff: Diff) -> Iterator[Result]:
    files = diff.files_named(remark.file)
    cited = [line for line in diff.numbered.get(remark.number, []) if line.file in files]
    found = sorted(filter(None, map(diff.lines_with, [*remark.quotes, *remark.proposed])), key=len)
    homes = [line for lines in found for line in lines]
    home = (
        min(found[0], key=lambda line: (line.file not in files, abs(line.number - remark.number)))
        if found
        else None
    )
    held = next((line for line in cited if any(line.is_near(other) for other in homes)), None)
    is_misplaced = not held and any(map(diff.lines_with, remark.quotes))
    line, nearest = held or next(iter(cited), None), diff.span(home) if home else None

    def fault(
        code: str, message: str, right: object, path: str = remark.path, certain: bool = True
    ) -> Finding:
        return Finding(
            code,
            path,
            message,
            "error",
            remark.position,
            str(remark.value),
            None if right is None else str(right),
            certain,
        )

    finding = None
    if not files:
        changed = ", ".join(list(diff.files)[:20])
        finding = fault(
            "not_in_diff",
            f"The diff does not change {remark.file}, but {changed}.",
            home and home.file,
            remark.file_path,
        )
    elif home and home.file not in files and (is_misplaced or not cited):
        finding = fault(
            "wrong_file",
            f"The code that it speaks of is in {home.file}.",
            home.file,
            remark.file_path,
            not cited,
        )
    elif not cited:
        finding = fault(
            "wrong_line",
            f"Line {remark.number} is not in the diff, which has {diff.ranges(files)}.",
            home and home.number,
        )
    elif home and is_misplaced:
        finding = fault(
            "wrong_line",
            f"The code that it speaks of is at line {home.number}.",
            home.number,
            certain=False,
        )
    elif remark.quotes and not found:
        finding = fault(
            "not_in_diff", f"The diff does not have `{remark.quotes[0]}`.", None, certain=False
        )
    span: Span | None = diff.span(line) if line else None
    for path, value in {remark.file_path: remark.file, remark.path: remark.value}.items():
        if finding and path == finding.path:
            yield Evidence(
                path, value, "unsupported", None, nearest or span, finding.message, remark.position
            )
        else:
            yield Evidence(
                path, value, "quoted" if span else "unchecked", span, position=remark.position
            )
            if held:
                yield Signal("diff.code_is_there", 1.5, path, remark.position)
    if finding:
        yield finding


def _in_data(data: Any, path: Path, file: tuple[str, Path] | None) -> Iterator[_Remark]:
    """A finding takes its file from the object round it, if it names none."""
    items = list(
        data.items()
        if isinstance(data, dict)
        else enumerate(data)
        if isinstance(data, list)
        else ()
    )
    own = [(set(split_key(key)), key, value) for key, value in items if isinstance(key, str)]
    texts = [(words, key, value) for words, key, value in own if isinstance(value, str)]
    file = next(((value, (*path, key)) for words, key, value in texts if words & _FILE_WORDS), file)
    for words, key, value in own:
        number = (
            _NUMBER.fullmatch(str(value))
            if words & _LINE_WORDS and not words & _NO_PLACE_WORDS
            else None
        )
        place = _PLACE.fullmatch(str(value)) if "location" in words or words & _FILE_WORDS else None
        if not (number or place) or words & {"end"}:
            continue
        quotes: tuple[list[str], list[str]] = ([], [])
        for other, _, text in texts:
            if other.isdisjoint(
                _FIX_WORDS
                | _FILE_WORDS
                | {"location", "severity", "category", "type", "id", "rule"}
            ):
                is_code = other & _CODE_WORDS or (
                    other & {"code"} and not re.fullmatch(r"[\w-]+", text)
                )
                _add_quotes(text, quotes) if not is_code else quotes[0].extend(_lines_of(text))
        here = format_path((*path, key))
        if place:
            yield _Remark(here, value, int(place[2] or place[3]), place[1], here, *quotes)
        elif number:
            yield _Remark(
                here,
                value,
                int(number[1]),
                file and file[0],
                format_path(file[1]) if file else here,
                *quotes,
            )
    for step, child in items:
        yield from _in_data(child, (*path, step), file)


def _in_prose(text: str) -> Iterator[_Remark]:
    for start, end in find_sentences(text):
        if place := _PLACE.search(sentence := text[start:end].strip()):
            quotes: tuple[list[str], list[str]] = ([], [])
            _add_quotes(sentence.replace(place[0], " "), quotes)
            yield _Remark(
                "",
                sentence,
                int(place[2] or place[3]),
                place[1],
                "",
                *quotes,
                text.index(sentence, start),
            )


def _add_quotes(text: str, quotes: tuple[list[str], list[str]]) -> None:
    for start, end in find_sentences(text):
        for quote in _QUOTED.finditer(text, start, end):
            is_proposed = bool(_PROPOSES.search(text, start, quote.start()))
            quotes[is_proposed].append("".join(quote.groups("")).removesuffix("()"))


def _lines_of(code: str) -> list[str]:
    lines = (line.lstrip("+-").strip().removesuffix("()") for line in code.strip("`").splitlines())
    return [line for line in lines if len(line) > 2 and line != "..."]
