"""A source in parts that a model can take, and the schema of one part's answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from cove_core.errors import status_of
from cove_core.schemas import Node, Schema, compile_schema
from cove_core.text.source import Passage
from cove_core.text.tables import find_tables

_TOO_LONG = re.compile(
    r"context[ _](?:length|window|size)|(?:prompt|input) is too long|too many (?:input )?tokens"
    r"|token count.{0,40}exceeds|maximum (?:model|input) length",
    re.IGNORECASE,
)
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def is_overflow(error: object) -> bool:
    """Whether the model refused a request as too long for its window."""
    if not isinstance(error, Exception) or status_of(error) == 429:
        return False
    return bool(_TOO_LONG.search(f"{error}"))


def split(passages: Sequence[Passage], most_chars: int) -> list[list[Passage]]:
    """No line is in two parts, apart from a table's header, so no row is given twice."""
    parts: list[list[Passage]] = []
    room = 0
    for piece in (piece for passage in passages for piece in _pieces(passage, most_chars)):
        if len(piece.text) > room or not parts:
            parts.append([])
            room = most_chars
        parts[-1].append(piece)
        room -= len(piece.text) + 2
    return parts


def _pieces(passage: Passage, most: int) -> Iterator[Passage]:
    text, start, header = passage.text, 0, ""
    tables = [table for table in find_tables(text) if table.headers] if len(text) > most else []
    while len(text) - start + len(header) > most:
        last = start + most - len(header)
        cuts = (text.rfind(gap, start + most // 3, last) + len(gap) for gap in _BREAKS)
        end = next((cut for cut in cuts if cut > start + most // 3), last)
        yield replace(passage, text=header + text[start:end], layout=None)
        table = next((table for table in tables if table.start < end < table.end), None)
        header = text[table.start : text.find("\n", table.start) + 1] if table else ""
        start, header = end, header if len(header) < most // 4 else ""
    yield replace(passage, text=header + text[start:], layout=None) if start else passage


def for_a_part(schema: Schema) -> Schema:
    """Any value may be null and any list empty, since a part may not hold it."""
    definitions = {key: schema.json[key] for key in ("$defs", "definitions") if key in schema.json}
    return compile_schema(_loose(schema.root, ()) | definitions)


def _loose(node: Node, above: tuple[Node, ...]) -> dict[str, Any]:
    spec = {key: value for key, value in node.keywords.items() if key not in _OF_THE_WHOLE}
    if not node.properties or len(node.types - {"null"}) > 1 or node in above:
        return spec
    fields = {name: _or_null(_loose(own, (*above, node))) for name, own in node.properties.items()}
    return {"type": "object", "properties": fields}


def _or_null(spec: dict[str, Any]) -> dict[str, Any]:
    return spec if spec.get("type") == "array" else {"anyOf": [spec, {"type": "null"}]}


_OF_THE_WHOLE = ("minItems", "contains", "default", "$defs", "definitions")
