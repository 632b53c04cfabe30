"""Reading the model's new values, and merging them so that only the named paths can change."""

import copy
import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from cove_core.cases.case import Case
from cove_core.models.base import Reply
from cove_core.reading import embedded_data, read
from cove_core.records import Edit
from cove_core.schemas import compile_schema
from cove_core.schemas.paths import MISSING, Path, format_path, parse_path, value_at

Patch = dict[Path, Any]

REMOVED: Any = object()
"""In a patch: the model has withdrawn this key or list item."""

_BARE_VALUE = re.compile(r'\s*(?:["\[]|-?[\d.,]+\s*$|true|false)')
_EDITS = {
    "field_repair": "Replaced by the model's corrected value.",
    "dispute_settled": "Replaced by the value that two of three samples gave.",
    "snap_to_source": "Replaced by the source's own text.",
}


def read_patch(reply: Reply, data: Any, paths: Collection[Path], case: Case) -> Patch:
    """The new value of each named path that the reply gives, in whichever shape it came."""
    resent = _read(reply, case.schema, case) if case.schema else embedded_data(reply.text)
    patch = {p: v for p in paths if (v := _resent_value(resent, data, p, paths)) is not MISSING}
    if len(patch) == len(paths):
        return patch

    names = _names(paths, data, is_resent=_has_shape_of(data, resent))
    fields = {name: _type_of(path, case) for name, path in names.items()}
    given = _read(reply, {"type": "object", "properties": fields}, case) if names else None
    if isinstance(given, dict):
        patch |= {path: given[name] for name, path in names.items() if name in given}
    if not patch and len(paths) == 1 and _BARE_VALUE.match(reply.text):
        (path,) = paths
        value = _read(reply, _type_of(path, case), case)
        is_other_shape = isinstance(value, list) and "array" not in case.root.at(path).types
        return {} if value is None or is_other_shape else {path: value}
    return patch


def merge(data: Any, patch: Patch, code: str) -> tuple[Any, list[Edit]]:
    """A copy of the data with the patch applied, and an edit for each value that changed."""
    merged, edits = copy.deepcopy(data), []
    for path, after in patch.items():
        before = value_at(data, path, MISSING)
        if after is REMOVED:
            edits.append(Edit(code, format_path(path), "Withdrawn by the model.", before))
            continue
        value_at(merged, path[:-1])[path[-1]] = after
        if before != after or type(before) is not type(after):
            before = None if before is MISSING else before
            edits.append(Edit(code, format_path(path), _EDITS[code], before, after))
    # From the back, so that no removal moves an item that is still to go.
    for path in sorted((p for p in patch if patch[p] is REMOVED), reverse=True):
        del value_at(merged, path[:-1])[path[-1]]
    return merged, edits


def _read(reply: Reply, schema: Any, case: Case) -> Any:
    """The reply's data, even if some fields are invalid: the merged answer is validated again."""
    reading = read(reply.text, compile_schema(schema), reply.finish_reason, case.policy)
    unsafe = any(
        finding.code in ("ambiguous", "truncated", "unknown_finish") for finding in reading.findings
    )
    if unsafe:
        return None
    root = [reading.data]
    for edit in reading.edits if case.schema else ():
        # The unit stays, so that the merged answer's own edits show it if it has to go.
        path = (0, *parse_path(edit.path))
        if edit.code == "unit_dropped" and value_at(root, path, MISSING) == edit.after:
            value_at(root, path[:-1])[path[-1]] = edit.before
    return root[0]


def _has_shape_of(data: Any, resent: Any) -> bool:
    if isinstance(data, list):  # a patch is read as a list of one row too
        return isinstance(resent, list) and len(resent) > 1
    return isinstance(resent, dict) and bool(resent.keys() & data.keys())


def _names(paths: Collection[Path], data: Any, is_resent: bool) -> dict[str, Path]:
    """Each path as it was asked for, and its last key: a small model says "qty" for "a[2].qty"."""
    if is_resent:  # there a plain key may belong to another row
        return {format_path(path): path for path in paths if len(path) > 1}
    last_keys = Counter(path[-1] for path in paths)
    names = {format_path(path): path for path in paths}
    for path in paths:
        if isinstance(key := path[-1], str) and last_keys[key] == 1 and key not in data:
            names.setdefault(key, path)
    return names


def _resent_value(new: Any, old: Any, path: Path, asked: Collection[Path]) -> Any:
    """Follow a path through a resent answer, whose rows may have moved."""
    for depth, step in enumerate(path):
        inside = [p[depth:] for p in asked if p[:depth] == path[:depth]]
        if type(new) is not type(old):
            return MISSING
        if isinstance(step, int):
            new = _same_row(new, old, step, inside)
        elif step in new:
            new = new[step]
        else:
            others = old.keys() - {p[0] for p in inside}
            new = REMOVED if step in old and others and others <= new.keys() else MISSING
        old = value_at(old, (step,))
        if new is MISSING or (new is REMOVED and depth < len(path) - 1):
            return MISSING
    return new


def _same_row(new: list[Any], old: list[Any], index: int, asked: list[Path]) -> Any:
    """A row is known by the fields that were not asked for, or else by its place."""
    rows = {path[0] for path in asked}
    keys = {path[1] for path in asked if path[0] == index and len(path) > 1}
    if keys and isinstance(old[index], dict):
        kept = {key: value for key, value in old[index].items() if key not in keys}.items()
        twins = [row for row in new if isinstance(row, dict) and kept <= row.items()]
        if kept and len(twins) == 1:
            return twins[0]
    others = [at for at in range(len(old)) if at not in rows]
    if len(new) == len(old) and all(new[at] == old[at] for at in others):
        return new[index]
    return REMOVED if new == [old[at] for at in others] else MISSING


def _type_of(path: Path, case: Case) -> dict[str, Any]:
    types = case.root.at(path).types
    return {"type": sorted(types | {"null"})} if types else {}
