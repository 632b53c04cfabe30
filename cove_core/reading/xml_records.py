"""Read an answer that is written as XML tags."""

from typing import Any

from cove_core.reading.parsed import Bare, Unreadable, add_field, cut_off, with_remark
from cove_core.reading.xml_tags import Element, parse_tags
from cove_core.schemas import Node

_UNIT_ATTRIBUTES = ("scale", "multiplier", "currency", "unit", "units")


def read_tags(text: str, root: Node, max_depth: int) -> Any:
    """The data in the tags that are named after the schema's fields, or None if none is."""
    target = root.items if "array" in root.types else root
    document, left_open = parse_tags(text, max_depth)
    if not target.properties:
        lists = [element for element in document.children if element.children]
        found = lists if len(lists) == 1 and target is not root else []
    else:
        found = _holders(document, target)
    if left_open and (found or target.field_named(left_open)):
        raise cut_off(text, f"before </{left_open}>")
    data = [_record(each, target) if target.properties else _data(each, root) for each in found]
    return data if len(data) > 1 else next(iter(data), None)


def _holders(element: Element, node: Node) -> list[Element]:
    """The outermost elements that hold fields."""
    fields = [child for child in element.children if node.field_named(child.name)]
    # In <answer><answer>4</answer></answer> and <task><task>…, the outer tag is a wrapper.
    is_holder = any(
        node.child(node.field_named(child.name) or "").types & {"object", "array"}
        or not any(node.field_named(inner.name) for inner in child.children)
        for child in fields
    )
    if is_holder or any(map(node.field_named, element.attributes)):
        return [element]
    if element.name:  # Outside all tags is prose, which may mention one.
        _refuse_lone_tags(element, node)
    return [holder for child in element.children for holder in _holders(child, node)]


def _record(element: Element, node: Node) -> dict[str, Any]:
    _refuse_lone_tags(element, node)
    record: dict[str, Any] = {}
    for key, value in element.attributes.items():
        if not key.startswith(("xmlns", "xsi:")):
            add_field(record, key, Bare(value))
    groups: dict[str, list[Element]] = {}
    for child in element.children:
        # <tag>a</tag><tag>b</tag> are the items of `tags`.
        plural = node.field_named(child.name + "s")
        is_item = not node.field_named(child.name) and "array" in node.child(plural or "").types
        groups.setdefault(plural if plural and is_item else child.name, []).append(child)
    for key, group in groups.items():
        child_node = node.child(node.field_named(key) or key)
        if "array" in child_node.types and (len(group) > 1 or key != group[0].name):
            add_field(record, key, [_data(child, child_node.items) for child in group])
        else:
            for child in group:
                add_field(record, key, _data(child, child_node))
    return record


def _data(element: Element, node: Node) -> Any:
    children = element.children
    if "array" in node.types:
        _refuse_lone_tags(element, node)
    is_item = any(node.items.field_named(child.name) and not child.children for child in children)
    if "array" in node.types and not is_item:
        if children or not element.content.strip():
            return [_data(child, node.items) for child in children]
    elif (children or element.attributes) and node.types & {"array", "object"}:
        return _record(element, node.items if "array" in node.types else node)
    elif children and not node.types:
        return _record(element, node)
    return _scalar(element, node)


def _scalar(element: Element, node: Node) -> Bare:
    """A unit joins its number, so that it is checked against the field's."""
    attributes = element.attributes
    units = [attributes[name] for name in _UNIT_ATTRIBUTES if attributes.get(name)]
    notes = units if node.takes_any_text else [f"({unit})" for unit in units]
    others = [value for name, value in attributes.items() if name not in _UNIT_ATTRIBUTES]
    return with_remark(Bare(" ".join([element.content.strip(), *notes])), " ".join(others))


def _refuse_lone_tags(element: Element, node: Node) -> None:
    """Such a tag was read as text, so its field or item would be lost."""
    for name in element.lone_tags:
        if "array" in node.types or node.field_named(name):
            raise Unreadable("unreadable", f"The tag <{name[:60]}> is broken or has no partner.")
