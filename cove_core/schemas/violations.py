"""The findings for data that breaks its schema, worded alike for every kind of schema."""

import json
from collections.abc import Iterable
from typing import Any

from cove_core.records import Finding
from cove_core.schemas.node import Node
from cove_core.schemas.paths import Path, format_path

_TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_SHOWN_CHARS = 60
_SHOWN_CHOICES = 30


def fault(code: str, path: Path, message: str) -> Finding:
    return Finding(code, format_path(path), message, "fatal")


def missing_field(path: Path) -> Finding:
    return fault("missing_field", path, "This required field is missing.")


def extra_field(path: Path) -> Finding:
    return fault("extra_field", path, "The schema does not allow this field.")


def wrong_type(path: Path, value: Any, node: Node) -> Finding:
    if node.enum and not node.takes_any_text:
        return not_a_choice(path, value, node.enum)
    wanted = " or ".join(name for kind, name in _TYPE_NAMES.items() if kind in node.types)
    message = f"The value must be {wanted or 'of another type'}, not {show(value)}."
    return fault("wrong_type", path, message)


def not_a_choice(path: Path, value: Any, choices: list[Any]) -> Finding:
    listed = ", ".join(show(choice) for choice in choices[:_SHOWN_CHOICES])
    if len(choices) > _SHOWN_CHOICES:
        listed += f" or {len(choices) - _SHOWN_CHOICES} others"
    return fault("invalid_value", path, f"The value must be one of {listed}, not {show(value)}.")


def invalid_value(path: Path, value: Any, reason: str) -> Finding:
    subject = "The value" if isinstance(value, dict | list) else f"The value {show(value)}"
    return fault("invalid_value", path, f"{subject} is not valid: {reason.rstrip('.')[:300]}.")


def one_per_field(findings: Iterable[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in findings:
        first.setdefault(finding.path, finding)
    return list(first.values())


def show(value: Any) -> str:
    """A value in a few words that are safe to send to a model."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if isinstance(value, str) and len(value) > _SHOWN_CHARS:
        value = value[:_SHOWN_CHARS] + "…"
    text = json.dumps(value, ensure_ascii=False, default=str)[: 2 * _SHOWN_CHARS]
    return text.encode(errors="backslashreplace").decode()
