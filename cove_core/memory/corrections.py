"""Where a person's correction differs from an answer, and what kind of mistake that shows."""

from collections.abc import Container
from typing import Any

from cove_core.memory.field_names import known_field
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, leaves, value_at

CONFUSED = "confused:"

_EMPTY: tuple[Any, ...] = (MISSING, None, "", [])


def corrected_paths(report: Report, correction: Any) -> list[Path]:
    """Where a correction differs both from what the model wrote and from the typed value."""
    as_typed = set(_differences(report.to_dict()["value"], correction))
    paths = _differences(report.data, correction)
    return [path for path in paths if path in as_typed or as_typed == {()}]


def mistake_at(path: Path, data: Any, correction: Any, fields: Container[str]) -> str:
    """A finding's code that describes it, or the field that it was confused with, or nothing."""
    given, right = value_at(data, path, MISSING), value_at(correction, path, MISSING)
    if correction is None:
        return ""
    if given in _EMPTY:
        return "missing_value"
    own = known_field(path, fields)
    for other, value in leaves(correction) if not isinstance(given, bool) else ():
        if value == given and (field := known_field(other, fields)) not in ("", own):
            return CONFUSED + field
    if right in _EMPTY:
        return "not_null" if right is None else "not_given"
    if not (isinstance(given, str) and isinstance(right, str)):
        return ""
    if given in right or right in given:
        return "partial_value" if given in right else "extra_text"
    changed = set(given.split()) ^ set(right.split()) if not path else set()
    if any(map(str.isdigit, "".join(changed))):
        return "misplaced_number"
    is_reordered = not path and sorted(given.strip(".").split()) == sorted(right.strip(".").split())
    return "misplaced_name" if is_reordered or any(map(str.istitle, changed)) else ""


def _differences(data: Any, correction: Any) -> list[Path]:
    if data != correction and type(data) is not type(correction):
        return [()]
    return [
        path
        for ours, theirs in ((data, correction), (correction, data))
        for path, value in leaves(ours)
        if value_at(theirs, path, MISSING) != value
    ]
