"""Refuse a misspelt marker, which would otherwise turn a field's check off without a word."""

from collections.abc import Iterator
from typing import Any

from rapidfuzz.distance import OSA

from cove_core.errors import UsageError
from cove_core.markers import CRITICAL_KEYWORD, ROLE_KEYWORD, Derived, Free, Quoted
from cove_core.schemas.node import squash

_VALUES: dict[str, list[Any]] = {
    ROLE_KEYWORD: [Quoted.value, Derived.value, Free.value],
    CRITICAL_KEYWORD: [True, False],
}
_HOLD_DATA = ("const", "default", "enum", "example", "examples")
_HOLD_NAMES = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")


def require_known_markers(schema: dict[str, Any]) -> None:
    for keyword, value in _keywords(schema):
        if keyword in _VALUES and value not in _VALUES[keyword]:
            allowed = " or ".join(map(repr, _VALUES[keyword]))
            raise UsageError(f"The schema's {keyword} must be {allowed}, not {value!r}.")
        if keyword not in _VALUES and _is_meant_as_marker(keyword, value):
            known = " and ".join(_VALUES)
            raise UsageError(f"The schema has the keyword {keyword!r}. COVE knows only {known}.")


def _keywords(schema: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    waiting: list[Any] = [schema]
    while waiting:
        spec = waiting.pop()
        if isinstance(spec, list):
            waiting += spec
        elif isinstance(spec, dict):
            for keyword, value in spec.items():
                yield str(keyword), value
                if keyword in _HOLD_NAMES and isinstance(value, dict):
                    waiting += value.values()
                elif keyword not in _HOLD_DATA:
                    waiting.append(value)


def _is_meant_as_marker(keyword: str, value: Any) -> bool:
    """Other tools have keywords such as `x-code`, so a near miss needs a marker's value too."""
    name, role = squash(keyword), squash(ROLE_KEYWORD)
    if name == role or keyword.lower().startswith(f"{ROLE_KEYWORD}-"):
        return True
    return any(
        OSA.distance(name, squash(known)) <= 2 and value in values
        for known, values in _VALUES.items()
    )
