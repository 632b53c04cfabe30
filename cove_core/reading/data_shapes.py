"""Judgements about the shape of parsed data: which branch, which wrapper, how many items."""

import re
from typing import Any

from cove_core.reading import wrappers
from cove_core.reading.loose_json import parse_whole
from cove_core.reading.parsed import Bare, Misfit, Numeral
from cove_core.schemas import Node
from cove_core.schemas.node import squash
from cove_core.schemas.paths import Path

PLACEHOLDER_STARTS = ".…<{["
ELLIPSES = ("...", "…")

_CONTAINERS = frozenset(["object", "array"])
_ITEM = re.compile(r"""\s*+(?:"([^"]*+)"|'([^']*+)'|((?:\([^()]*+\)|[^,])++))?\s*+(?:,|\Z)""")
_JOINED = re.compile(r"[,;\n]")
_GROUPED_DIGITS = re.compile(r"\d,\d{3}(?!\d)")
_NO_ITEMS = re.compile(r"\W*(?:none|null|nil|n/a|unknown|empty|not? .*)?\W*", re.IGNORECASE)
_SLOT = re.compile(r"[<{\[]{1,2}([\w ]{1,40})[>}\]]{1,2}")
_SLOT_WORDS = re.compile(r"string|str|text|value|(?:your|insert).+|.+here")


def closest_option(value: dict[str, Any] | list[Any], node: Node) -> Node:
    """The branch of a union that a dict or a list is meant for."""
    kind = "object" if isinstance(value, dict) else "array"
    options = [option for option in node.options if kind in option.types]
    if len(options) < 2 or not node.types:
        return node
    if isinstance(value, dict):
        return max(options, key=lambda option: _likeness(value, option))
    return max(options, key=lambda option: _suited_items(value, option))


def _suited_items(items: list[Any], node: Node) -> int:
    return sum(is_item(item, node.child(index)) for index, item in enumerate(items))


def _likeness(record: dict[str, Any], node: Node) -> tuple[int, ...]:
    fields = {name: value for key, value in record.items() if (name := node.field_named(key))}
    wrong_tags = sum(
        squash(value) not in [squash(str(choice)) for choice in node.child(name).enum]
        for name, value in fields.items()
        if isinstance(value, str) and node.child(name).enum
    )
    suited = sum(is_item(value, node.child(name)) for name, value in fields.items())
    known = len(fields) if node.properties else len(record) - 0.5
    return -wrong_tags, not node.required - fields.keys(), round(2 * known), suited


def is_item(value: Any, node: Node) -> bool:
    """Whether a value is of the node's kind as it stands."""
    if not node.types:
        return True
    if isinstance(value, dict):
        return "object" in node.types and (node.is_mapping or any(map(node.field_named, value)))
    if isinstance(value, list):
        return "array" in node.types
    if isinstance(value, str) and not isinstance(value, Numeral):
        return "string" in node.types
    if value is None or isinstance(value, bool):
        return ("null" if value is None else "boolean") in node.types
    return "number" in node.types or ("integer" in node.types and "." not in str(value))


def unwrap(record: dict[str, Any], node: Node, path: Path, max_depth: int) -> list[Path] | None:
    """The keys to each value in a dict that is only a wrapper, or None if it is not one."""
    if "object" in node.types and not node.properties:
        return None
    if node.types & _CONTAINERS:
        return [keys for keys, _ in wrappers.payloads(record, node, max_depth)] or None
    if key := wrappers.boxed_value(record):
        return [(key,)]
    if len(record) == 1 and not wrappers.is_definition(record):
        ((key, value),) = record.items()
        names_the_value = key == path[-1] if path else key.lower() != "error"
        if names_the_value and not isinstance(value, dict):
            return [(key,)]
    return None


def payload_at(value: Any, keys: Path, max_depth: int) -> Any:
    for key in keys:
        value = (parse_whole(value, max_depth) if isinstance(value, str) else value)[key]
    return value


def only_field(value: Any, node: Node) -> str | None:
    """The single field of a schema, if a reply without keys can only be meant for it."""
    if len(node.properties) != 1 or value is None:
        return None
    ((name, field),) = node.properties.items()
    if not isinstance(value, list):
        return None if field.takes_any_text or field.types & _CONTAINERS else name
    is_whole_answer = value and isinstance(value[0], dict) and name in value[0]
    return name if "array" in field.types and not is_whole_answer else None


def is_double_list(items: list[Any], node: Node) -> bool:
    """Whether [["a", "b"]] stands where ["a", "b"] is wanted."""
    return len(items) == 1 and type(items[0]) is list and not is_item(items[0], node.child(0))


def holds_json(text: str, node: Node) -> bool:
    if not node.types & _CONTAINERS or (node.takes_any_text and not isinstance(text, Bare)):
        return False
    return text.lstrip(" \t\r\n`").startswith(("{", "[", '"{', '"['))


def split_items(value: Any, item: Node) -> list[Any]:
    """The items that a scalar stands for, where a list is wanted. Empty if it stands for none."""
    if value is None or (item.types and item.types <= _CONTAINERS | {"null"}):
        return []
    if not isinstance(value, str):
        return [value]
    if len(value) < 80 and _NO_ITEMS.fullmatch(value):
        return []
    if not _JOINED.search(value):
        return [value]
    is_prose = "\n" in value or (value.endswith((".", "?", "!")) and item.takes_any_text)
    if is_prose or _GROUPED_DIGITS.search(value) or (type(value) is str and item.takes_any_text):
        raise Misfit("ambiguous", "may be one item or several, so it must be written as a list")
    if ";" in value:
        return [Bare(piece.strip()) for piece in value.split(";") if piece.strip()]
    found = _ITEM.findall(value)
    items = [double or single or Bare(bare.strip()) for double, single, bare in found]
    if any(piece.startswith(("and ", "or ", "etc.")) for piece in items):
        raise Misfit("ambiguous", "is a sentence, so it must be written as a list")
    return [piece for piece in items if piece]


def is_placeholder(text: str, path: Path) -> bool:
    """Whether a field holds "..." or a slot such as "<name>" that was never filled in."""
    if path and isinstance(path[-1], int):  # Among other items, "..." may be a token.
        return isinstance(text, Bare) and text in ELLIPSES
    slot = _SLOT.fullmatch(text)
    if not slot or not path:
        return text in ELLIPSES
    word = squash(slot[1])
    return word == squash(str(path[-1])) or (text[0] == "<" and bool(_SLOT_WORDS.fullmatch(word)))


def is_blank_form(parsed: Any) -> bool:
    """Whether this is the sample that API tools print: "string" for text and 0 for numbers."""
    if not isinstance(parsed, dict) or "string" not in (values := parsed.values()):
        return False
    is_definition = len(parsed) < 2 or "type" in parsed
    return not is_definition and all(value in ("string", 0, "0") for value in values)


def same(a: Any, b: Any) -> bool:
    """Equality in which true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return bool(a == b) and isinstance(a, bool) == isinstance(b, bool)
