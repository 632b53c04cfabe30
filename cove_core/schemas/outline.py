"""A schema cut down to its types: what an editor or a spreadsheet needs to know of it."""

from typing import Any

from cove_core.schemas.node import DECIMAL, Node

Outline = dict[str, Any]

_DEEPEST = 6


def outline(node: Node, above: tuple[Node, ...] = ()) -> Outline:
    found: Outline = {"type": sorted(node.types)} if node.types else {}
    if form := "decimal" if node.get(DECIMAL) else node.get("format"):
        found["format"] = form
    if node.enum and all(option.enum or option.types == {"null"} for option in node.options):
        found["enum"] = [*node.enum, *[None] * ("null" in node.types and None not in node.enum)]
    if node in above or len(above) >= _DEEPEST:
        return found
    if node.properties:
        above = (*above, node)
        found["properties"] = {name: outline(own, above) for name, own in node.properties.items()}
    if "array" in node.types and not node.get("prefixItems"):
        found["items"] = outline(node.items, (*above, node))
    return found
