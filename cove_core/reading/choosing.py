"""Decide which of the pieces of JSON in a reply is the answer, if exactly one is."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from cove_core.policy import Policy
from cove_core.reading import data_shapes, remarks, wrappers
from cove_core.reading.json_candidates import Candidate
from cove_core.reading.parsed import Omission, Reading, Unreadable
from cove_core.reading.respelling import fit
from cove_core.records import Edit
from cove_core.schemas import Node, Schema

_KEY = re.compile(r"""(\w[\w -]{0,60}+)\\?["'”’]?\s{0,9}+[:=]""")
_BETWEEN_ROWS = re.compile(r"[\s,]*+(?:(?:[-*]|\d++[.)])\s++)?")
_STAND_INS = ("string", "str", "integer", "int", "number", "float", "boolean", "bool", "...", "…")
_LEAD_IN_CHARS = 700


@dataclass(slots=True)
class Choice:
    candidate: Candidate
    reading: Reading


def is_relevant(parsed: Any, node: Node, max_depth: int) -> bool:
    """Whether some data is an attempt at the schema, and not something else."""
    if not node.types or not parsed:
        return True
    if isinstance(parsed, list):
        if "array" in node.types:
            is_record = isinstance(parsed[0], dict) and bool(node.items.properties)
            return not is_record or any(is_relevant(row, node.items, max_depth) for row in parsed)
        is_record = isinstance(parsed[0], dict) and is_relevant(parsed[0], node, max_depth)
        return is_record or "object" not in node.types or bool(data_shapes.only_field(parsed, node))
    if not isinstance(parsed, dict):
        return True
    if "object" in node.types and parsed.keys() <= node.properties.keys():
        return True
    if wrappers.echoes_schema(parsed, node):
        return False
    if data_shapes.is_item(parsed, node) or (
        "array" in node.types and data_shapes.is_item(parsed, node.items)
    ):
        return True
    return data_shapes.unwrap(parsed, node, (), max_depth) is not None


def attempts(found: list[Candidate], text: str, root: Node, max_depth: int) -> list[Candidate]:
    """The candidates that try to answer. Rows of JSON Lines are joined into one."""
    kept = [
        candidate
        for candidate in found
        if (
            _mentions_field(candidate, text, root)
            if candidate.error
            else is_relevant(candidate.parsed, root, max_depth)
        )
    ]
    if "array" not in root.types or len(kept) < 2 or any(c.error for c in kept):
        return kept
    are_rows = all(
        data_shapes.is_item(c.parsed, root.items) and isinstance(c.parsed, dict) for c in kept
    )
    if are_rows and all(_BETWEEN_ROWS.fullmatch(text, a.end, b.start) for a, b in pairwise(kept)):
        edit = Edit("listed", "", "Made a list of objects that stood one after another.")
        rows = [candidate.parsed for candidate in kept]
        edits = [edit, *(edit for candidate in kept for edit in candidate.edits)]
        return [Candidate(kept[0].start, found[-1].end, rows, _tail_error(found, kept), edits)]
    return kept


def _tail_error(found: list[Candidate], rows: list[Candidate]) -> Unreadable | None:
    """A row that is broken or foreign must not just drop out of the list."""
    between = [c for c in found if c.start >= rows[0].start]
    if len(between) == len(rows):
        return None
    broken = next((c.error for c in between if c.error), None)
    return broken or Unreadable("ambiguous", "The rows are not all of one kind.", rows[0].start)


def _mentions_field(broken: Candidate, text: str, root: Node) -> bool:
    node = root.items if "array" in root.types else root
    keys = _KEY.findall(text, broken.start, min(broken.end, broken.start + 20_000))
    if "properties" in keys and "type" in keys and broken.end < len(text):
        return False  # a sketch of the schema
    is_cut = broken.error is not None and broken.error.code == "truncated"
    return not node.properties or (is_cut and not keys) or any(map(node.field_named, keys))


def choose(found: list[Candidate], text: str, schema: Schema, policy: Policy) -> Choice:
    """The one answer among the attempts. Examples and templates give way to a real one."""
    if len(found) == 1:
        (only,) = found
        _require_an_answer(only, text[max(0, only.start - _LEAD_IN_CHARS) : only.start])
        return Choice(only, _fit(only, schema, policy))
    starts = [0, *(candidate.end for candidate in found)]
    lead_ins = [
        text[max(start, candidate.start - _LEAD_IN_CHARS) : candidate.start]
        for start, candidate in zip(starts, found, strict=False)
    ]
    pairs = list(zip(found, lead_ins, strict=True))
    pairs = [pair for pair in pairs if not _is_sketch(*pair)] or pairs
    for candidate, lead_in in pairs:
        _require_an_answer(candidate, lead_in)
    choices = [Choice(c, _fit(c, schema, policy)) for c, _ in pairs]
    best = min(
        choices, key=lambda choice: sum(f.severity == "fatal" for f in choice.reading.findings)
    )
    for rival in choices:
        if rival is not best and not _agrees(rival.reading, best.reading):
            position = max(rival.candidate.start, best.candidate.start)
            raise Unreadable("ambiguous", "The reply gives several different answers.", position)
    return best


def _require_an_answer(candidate: Candidate, lead_in: str) -> None:
    if candidate.error:
        raise candidate.error
    if lead_in and remarks.disowns(lead_in):
        message = "The model gave no answer, only an example of one."
        raise Unreadable("refusal", message, candidate.start - len(lead_in))


def _fit(candidate: Candidate, schema: Schema, policy: Policy) -> Reading:
    try:
        return fit(candidate.parsed, schema, policy)
    except Unreadable as error:
        error.position = candidate.start
        raise


def _is_sketch(candidate: Candidate, lead_in: str) -> bool:
    if candidate.error and candidate.error.code == "truncated":
        return False
    if isinstance(candidate.error, Omission) or remarks.introduces_example(lead_in):
        return True
    return is_template(candidate.parsed) or data_shapes.is_blank_form(candidate.parsed)


def is_template(parsed: Any) -> bool:
    """Whether every value only names a type or a slot, as in {"age": "integer"}."""
    if isinstance(parsed, dict | list):
        values = list(parsed.values() if isinstance(parsed, dict) else parsed)
        return wrappers.is_definition(parsed) or (bool(values) and all(map(is_template, values)))
    return isinstance(parsed, str) and (parsed in _STAND_INS or parsed[:1] + parsed[-1:] == "<>")


def _agrees(rival: Reading, best: Reading) -> bool:
    """A fragment that repeats a part of the answer is no second answer."""
    if rival.failed and isinstance(rival.data, dict) and isinstance(best.data, dict):
        return all(
            data_shapes.same(value, best.data.get(key, value)) for key, value in rival.data.items()
        )
    is_other_kind = rival.failed and not best.failed and type(rival.data) is not type(best.data)
    return is_other_kind or data_shapes.same(rival.data, best.data)
