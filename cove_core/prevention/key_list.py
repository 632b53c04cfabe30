"""A schema in words that a small model can follow.

Given the JSON Schema itself, small models echo it. Given example values, they copy them.
"""

import json
from collections.abc import Iterator
from itertools import islice

from cove_core.schemas import Node

_MAX_LINES = 500
_FORMATS = {"date": "YYYY-MM-DD", "date-time": "YYYY-MM-DDThh:mm:ss", "time": "hh:mm:ss"}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "pattern": "matching {}",
}


def describe_type(node: Node) -> str:
    """Such as `string, YYYY-MM-DD` or `one of "low", "high"`."""
    if node.enum:
        choices = ", ".join(json.dumps(choice, ensure_ascii=False) for choice in node.enum)
        return f"one of {choices}" + (", null" * ("null" in node.types and None not in node.enum))
    kinds = sorted(node.types, key=lambda kind: (kind == "null", kind))
    words = [" or ".join(_name(kind, node) for kind in kinds) or "any value"]
    if form := node.get("format"):
        words.append(_FORMATS.get(form, form))
    if not node.types >= {"number", "string"}:  # a Decimal's pattern is only noise
        words += [text.format(v) for k, text in _BOUNDS.items() if (v := node.get(k)) is not None]
    return ", ".join(words)


def describe_keys(node: Node) -> list[str]:
    """One line per key, indented by depth."""
    return list(islice(_lines(node, "", ()), _MAX_LINES))


def _describe_key(key: str, node: Node, optional: bool) -> str:
    line = f"- {key} ({describe_type(node)}{', optional' * optional})"
    description = node.get("description")
    return f"{line}: {' '.join(description.split())}" if description else line


def _lines(node: Node, indent: str, ancestors: tuple[list[str], ...]) -> Iterator[str]:
    shapes = _objects(node)
    for number, shape in enumerate(shapes):
        keys = list(shape.properties)
        if len(shapes) > 1:
            yield f"{indent}{'or' if number else 'either'}:"
        if keys in ancestors:
            yield f"{indent}- the same keys as above: {', '.join(keys)}"
            continue
        for key, child in shape.properties.items():
            yield indent + _describe_key(key, child, optional=key not in shape.required)
            yield from _lines(child, indent + "  ", (*ancestors, keys))


def _objects(node: Node) -> list[Node]:
    """The objects that a value, or the items of a list or a mapping, may be."""
    for _ in range(4):  # lists of lists; the bound stops a list that contains itself
        if shapes := [option for option in node.options if option.properties]:
            return shapes
        node = node.items if "array" in node.types else node.child("")
    return []


def _name(kind: str, node: Node) -> str:
    if kind == "array":
        if places := node.get("prefixItems"):
            return (
                f"list of exactly: {'; '.join(_inner(node.child(at)) for at in range(len(places)))}"
            )
        if node.items.enum or any(node.items.get(keyword) is not None for keyword in _BOUNDS):
            return f"list, each {_inner(node.items)}"
        inner = " or ".join(f"{name}s" for name in sorted(node.items.types))
        return f"list of {inner}" if inner else "list"
    if kind == "object" and not node.properties and node.child("").types:
        names = node.get("propertyNames", {}).get("enum")
        keys = f" with keys among {json.dumps(names, ensure_ascii=False)}" if names else ""
        return f"object{keys} whose values are each {_inner(node.child(''))}"
    return "true or false" if kind == "boolean" else kind


def _inner(node: Node) -> str:
    # A container inside a container is only named, since it may contain itself.
    if containers := node.types & {"array", "object"}:
        return "a list" if "array" in containers else "an object"
    return describe_type(node)
