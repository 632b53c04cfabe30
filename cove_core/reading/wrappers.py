"""Find the data inside an envelope: a tool call, a schema's skeleton, or a key such as "result"."""

from collections.abc import Iterator
from typing import Any

from cove_core.reading.loose_json import parse_whole
from cove_core.reading.parsed import Repeated, Unreadable
from cove_core.schemas import Node
from cove_core.schemas.paths import Path

_DEEPEST = 5
_PAYLOAD_KEYS = frozenset(["properties", "arguments", "parameters", "args", "input"])
_ENVELOPE_KEYS = frozenset(["name", "type", "id", "title", "description", "required", "tool"])
_NOT_ANSWERS = frozenset(["error", "errors", "example", "examples", "$defs", "schema", "refusal"])
_TYPE_NAMES = ("string", "integer", "number", "boolean", "array", "object", "null")
_KEYWORDS = frozenset(
    "type title description anyOf oneOf allOf $ref enum const format items properties required "  # noqa: SIM905
    "default minimum maximum minLength maxLength minItems maxItems pattern examples $defs $schema "
    "additionalProperties".split()
)


def known_keys(record: dict[str, Any], node: Node) -> list[str]:
    return [key for key in record if node.field_named(key)]


def is_definition(value: Any) -> bool:
    """Whether this describes a value, in JSON Schema, instead of being one."""
    if not isinstance(value, dict) or not value.keys() <= _KEYWORDS:
        return False
    return value.get("type") in _TYPE_NAMES or bool(value.keys() & {"anyOf", "$ref", "oneOf"})


def echoes_schema(value: Any, node: Node) -> bool:
    if not isinstance(value, dict) or not node.types or "properties" in node.properties:
        return False
    if "array" in node.types and "object" not in node.types:
        return is_definition(value) and is_definition(value.get("items"))
    fields = value.get("properties")
    if not (node.properties and isinstance(fields, dict) and fields):
        return False
    known = set(known_keys(value, node))
    has_data_too = bool(known) and not known & _KEYWORDS
    return not has_data_too and all(map(is_definition, fields.values()))


def boxed_value(value: dict[str, Any]) -> str | None:
    """The key that holds the value in {"type": "string", "value": "Paris"}."""
    others = value.keys() - {"type", "title", "description", "format"}
    return "value" if others == {"value"} else None


def payloads(value: Any, node: Node, max_depth: int) -> list[tuple[Path, Any]]:
    """What a dict wraps that suits the node better than the dict does, with the keys to it."""
    return [found for found in _search(value, node, (), max_depth) if found[0]]


def _search(value: Any, node: Node, keys: Path, max_depth: int) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            value = parse_whole(value, max_depth)
        except Unreadable:
            return
    if len(keys) > _DEEPEST:
        return
    if isinstance(value, list):
        if "array" in node.types and not isinstance(value, Repeated) and _suits(value, node):
            yield keys, value
            return
        for index, item in enumerate(value):
            yield from _search(item, node, (*keys, index), max_depth)
    elif isinstance(value, dict) and not (value.get("error") and "error" not in node.properties):
        yield from _search_record(value, node, keys, max_depth)


def _search_record(
    record: dict[str, Any], node: Node, keys: Path, max_depth: int
) -> Iterator[tuple[Path, Any]]:
    target = node.items if "array" in node.types and "object" not in node.types else node
    known = known_keys(record, target)
    inside = [key for key in record if key not in known and key.lower() not in _NOT_ANSWERS]
    if known:
        # A tool call has a "name" and a schema has a "title", which are not the answer's.
        is_envelope = set(known) <= _ENVELOPE_KEYS
        inside = [key for key in inside if is_envelope and key in _PAYLOAD_KEYS]
    found = [hit for key in inside for hit in _search(record[key], node, (*keys, key), max_depth)]
    if found and not echoes_schema(record, target):
        yield from found
    elif "arguments" in inside and known:  # a tool call with none of the fields
        yield (*keys, "arguments"), record["arguments"]
    elif known:
        yield keys, record


def _suits(items: list[Any], node: Node) -> bool:
    if not items or not node.items.properties:
        return True
    first = items[0]
    return isinstance(first, str) or (
        isinstance(first, dict) and bool(known_keys(first, node.items))
    )
