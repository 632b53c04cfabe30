"""Find each piece of JSON in a reply that also holds prose, code or fences."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cove_core.reading.loose_json import NOT_JSON, Parser, strict_json
from cove_core.reading.loose_strings import KEY, unescape_once
from cove_core.reading.parsed import Unreadable
from cove_core.records import Edit

_OPENING = re.compile(r"[{\[(](?:(?<!\()|(?=\s*+\w++=))")
_CLASS_NAME = re.compile(r"\b\w++\Z")
_START = re.compile(
    rf"""(?P<escaped>(?:\[(?:\s|\\n){{0,80}}+)?[{{\[](?:\s|\\n){{0,80}}+\\+")
       | \{{\{{?+\s*+(?:{KEY}\s*+[:：=]|[\w][\w -]{{0,60}}+:|//|/\*|\#\s|["'“][^\n{{}}]*+\Z|\Z)
       | \[\s*+(?:[{{"'“‘]|\[\s*+[\["\d-]|//|\#\s|\w++\(\w++=|\Z)
       | \b(?:[A-Z]\w{{0,80}}+|dict)\(\s*+\w++=
       | (?P<plain>\[|\{{\s*+\}})""",
    re.VERBOSE,
)
_HTML_ESCAPED = re.compile(r"[\s\[{]++&quot;")
_HEADLESS = re.compile(r'\s*+(?="[^"\n]{1,200}+"\s*+:)')
_GOES_ON = re.compile(r"""[\]}\s]*+,?\s*+["'][^"'\n]{1,200}+["']\s*+:|\s*+,\s*+(?:\.\.\.|…)""")
_INTRODUCED = re.compile(
    r"(?:\A|[\n:=`>]|\b(?:is|are|or|json|gives|get|be))[ \t*]*\Z", re.IGNORECASE
)
_LINK_OR_FOOTNOTE = re.compile(r"[(:]|[ \t]++(?!(?:or|and|is|are|because)\b)\w")
_BRACKET_OR_FENCE = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|\\.|[\[\]{}]|\n```')
_MAX_ESCAPE_ROUNDS = 3
_MAX_BROKEN = 1000


@dataclass(slots=True)
class Candidate:
    start: int
    end: int
    parsed: Any = None
    error: Unreadable | None = None
    edits: list[Edit] = field(default_factory=list)


def find_candidates(text: str, max_depth: int) -> Iterator[Candidate]:
    """Each outermost value, whole or broken. What lies inside a broken one is never offered."""
    at, edits = 0, []
    if _HTML_ESCAPED.match(text):
        text = html.unescape(text)
        edits.append(Edit("decoded", "", "Read JSON that was escaped as HTML."))
    if (head := _HEADLESS.match(text)) and text.count("}") > text.count("{"):
        # The opening brace was in the prompt, to start the model off.
        text = text[: max(0, head.end() - 1)] + "{" + text[head.end() :]
        edits.append(Edit("opening_brace", "", "Read an object that lacked its opening brace."))
    is_first, broken = True, 0
    while bracket := _OPENING.search(text, at):
        start = bracket.start()
        if bracket[0] == "(" and (name := _CLASS_NAME.search(text, max(at, start - 80), start)):
            start = name.start()
        if not (match := _START.match(text, start)):
            at = bracket.end()
            continue
        if match["escaped"] and len(edits) < _MAX_ESCAPE_ROUNDS:
            text = text[:start] + unescape_once(text[start:])
            edits.append(Edit("decoded", "", "Read JSON that was escaped as if inside a string."))
            continue
        # In prose, [1] is a citation, [x] a tick and [this](url) a link.
        if match["plain"] and not _INTRODUCED.search(text[max(0, start - 12) : start]):
            at = start + 1
            continue
        candidate = (is_first and _parse_strictly(text, start)) or _parse(text, start, max_depth)
        candidate.edits += edits
        is_first = False
        broken += candidate.error is not None
        if broken > _MAX_BROKEN:
            raise Unreadable("unreadable", "The reply is full of broken JSON.", start)
        at = candidate.end
        if not (match["plain"] and _LINK_OR_FOOTNOTE.match(text, at)):
            yield candidate


def _parse_strictly(text: str, start: int) -> Candidate | None:
    """Usually one piece of good JSON runs from the first bracket to the last."""
    end = text.rfind("}" if text[start] == "{" else "]") + 1
    if start == 0 and end == len(text):  # It was tried as the whole reply.
        return None
    parsed = strict_json(text[start:end])
    return (
        None if parsed is NOT_JSON or _GOES_ON.match(text, end) else Candidate(start, end, parsed)
    )


def _parse(text: str, start: int, max_depth: int) -> Candidate:
    parser = Parser(text, start, max_depth)
    try:
        parsed = parser.value()
        if _GOES_ON.match(text, parser.at):
            raise Unreadable("unreadable", "The JSON goes on after its last bracket.", parser.at)
    except Unreadable as error:
        if error.code == "limit_exceeded":
            raise
        end = max(error.position, parser.at, start + 1)
        if end < len(text):
            end = max(end, _balanced_end(text, start))
        return Candidate(start, end, error=error)
    return Candidate(start, parser.at, parsed, edits=parser.edits)


def _balanced_end(text: str, start: int) -> int:
    depth = 0
    for mark in _BRACKET_OR_FENCE.finditer(text, start):
        depth += (mark[0] in "[{") - (mark[0] in "]}")
        if (depth <= 0 and mark[0] in "]}") or mark[0] == "\n```":
            return mark.end()
    return len(text)
