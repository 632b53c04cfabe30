"""Read an answer that is written as XML tags."""

import html
import re
from dataclasses import dataclass, field
from typing import Any

from cove_core.reading.parsed import Bare, Unreadable, add_field, cut_off, too_deep
from cove_core.schemas import Node

_TAG = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"|<(?P<closes>/?)(?P<name>[^\W\d][\w.:-]*+)(?P<attributes>(?:\s[^<>]*+)?/?)>",
    re.DOTALL,
)
_GENERIC_TAGS = ("parameter", "param", "field", "property", "invoke")
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|&#?\w{1,10};", re.DOTALL)


@dataclass(slots=True)
class _Element:
    tag: str
    name: str
    attributes: dict[str, str]
    start: int
    end: int | None = None
    """Where its content ends. None if it was never closed."""
    children: list["_Element"] = field(default_factory=list)


def read_tags(text: str, root: Node, max_depth: int) -> Any:
    """The data in the tags that are named after the schema's fields, or None if none is."""
    document = _parse(text, max_depth)
    target = root.items if "array" in root.types else root
    if not target.properties:
        lists = [element for element in document.children if element.children]
        return _data(lists[0], root, text) if len(lists) == 1 and target is not root else None
    records = [_record(element, target, text) for element in _holders(document, target, text)]
    return records if len(records) > 1 else next(iter(records), None)


def _parse(text: str, max_depth: int) -> _Element:
    stack = [_Element("", "", {}, 0, len(text))]
    for tag in _TAG.finditer(text):
        name = tag["name"]
        if name and tag["closes"]:
            if any(element.tag == name for element in stack):
                while (element := stack.pop()).tag != name:
                    stack[-1].children += element.children  # It was a lone tag, such as <br>.
                    element.children = []
                element.end = tag.start()
        elif name:
            found = _ATTRIBUTE.findall(tag["attributes"])
            element = _Element(name, name, {key: a or b for key, a, b in found}, tag.end())
            if name in _GENERIC_TAGS:
                element.name = element.attributes.pop("name", name)
            stack[-1].children.append(element)
            if tag["attributes"].endswith("/"):
                element.end = tag.end()
            elif len(stack) > max_depth:
                raise too_deep(max_depth, tag.start())
            else:
                stack.append(element)
    return stack[0]


def _holders(element: _Element, node: Node, text: str) -> list[_Element]:
    """The outermost elements that hold fields."""
    fields = [child for child in element.children if node.field_named(child.name)]
    # In <answer><answer>4</answer></answer> and <task><task>…, the outer tag is a wrapper.
    is_holder = any(
        node.child(node.field_named(child.name) or "").types & {"object", "array"}
        or not any(node.field_named(inner.name) for inner in child.children)
        for child in fields
    )
    if is_holder or any(map(node.field_named, element.attributes)):
        found = [element]
    else:
        found = [holder for child in element.children for holder in _holders(child, node, text)]
    if found and element.end is None:
        raise cut_off(text, f"before </{element.name}>")
    return found


def _record(element: _Element, node: Node, text: str) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in element.attributes.items():
        if not key.startswith("xmlns"):
            add_field(record, key, Bare(html.unescape(value)))
    groups: dict[str, list[_Element]] = {}
    for child in element.children:
        # <tag>a</tag><tag>b</tag> are the items of `tags`.
        plural = node.field_named(child.name + "s")
        is_item = not node.field_named(child.name) and "array" in node.child(plural or "").types
        groups.setdefault(plural if plural and is_item else child.name, []).append(child)
    for key, group in groups.items():
        child_node = node.child(node.field_named(key) or key)
        if "array" in child_node.types and (len(group) > 1 or key != group[0].name):
            add_field(record, key, [_data(child, child_node.items, text) for child in group])
        else:
            for child in group:
                add_field(record, key, _data(child, child_node, text))
    return record


def _data(element: _Element, node: Node, text: str) -> Any:
    if element.end is None:
        if _TAG.search(text, element.start):
            raise Unreadable("unreadable", f"<{element.name}> is never closed.", element.start)
        raise cut_off(text, f"before </{element.name}>")
    has_members = element.children or element.attributes
    if "array" in node.types and not any(node.items.field_named(c.name) and not c.children
                                         for c in element.children):  # fmt: skip
        if element.children or not text[element.start : element.end].strip():
            return [_data(child, node.items, text) for child in element.children]
    elif has_members and ("array" in node.types or "object" in node.types):
        return _record(element, node.items if "array" in node.types else node, text)
    elif element.children and not node.types:
        return _record(element, node, text)
    content = text[element.start : element.end].strip()
    content = _ESCAPED.sub(lambda m: html.unescape(m[0]) if m[1] is None else m[1], content)
    # The unit joins the number, so that it is checked against the field's.
    unit = element.attributes.get("unit") or element.attributes.get("currency")
    return Bare(f"{content} {unit}" if unit else content)
