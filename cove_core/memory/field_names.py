"""Turn a finding's path into a field that is safe to keep: one that the schema itself names."""

from collections import deque
from collections.abc import Container
from functools import lru_cache

from cove_core.schemas import Schema
from cove_core.schemas.paths import Path, format_path

ANY_KEY = "*"
_MAX_FIELDS = 500
_MAX_DEPTH = 8


@lru_cache(maxsize=256)
def fields_of(schema: Schema) -> frozenset[str]:
    """The schema's fields, shallowest first up to a limit: `total`, `items[].sku`, `prices.*`."""
    found: set[str] = set()
    queue = deque([("", schema.root, 0)])
    while queue and len(found) < _MAX_FIELDS:
        field, node, depth = queue.popleft()
        found.add(field)
        children = [(step_into(field, name), child) for name, child in node.properties.items()]
        if "array" in node.types:
            children.append((step_into(field, 0), node.items))
        if isinstance(node.get("additionalProperties"), dict):
            children.append((step_into(field, ANY_KEY), node.child(ANY_KEY)))
        if depth < _MAX_DEPTH:
            queue.extend((name, child, depth + 1) for name, child in children)
    return frozenset(found)


def known_field(path: Path, fields: Container[str]) -> str:
    """The deepest of the fields on this path. A key that only the reply knows is dropped."""
    field = ""
    for step in path:
        named, unnamed = step_into(field, step), step_into(field, ANY_KEY)
        if named not in fields and unnamed not in fields:
            break
        field = named if named in fields else unnamed
    return field.removesuffix("[]").removesuffix(ANY_KEY).removesuffix(".")


def step_into(field: str, step: str | int) -> str:
    if isinstance(step, int):
        return f"{field}[]"
    written = format_path((step,))
    return f"{field}.{written}" if field and not written.startswith("[") else field + written
