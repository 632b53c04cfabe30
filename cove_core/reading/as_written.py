"""Tell whether parsed data is plain JSON that fits its schema, and so must not be touched."""

import math
from decimal import Decimal
from typing import Any

from jiter import LosslessFloat

from cove_core.reading import wrappers
from cove_core.reading.parsed import (
    SURROGATE,
    Bare,
    Numeral,
    Repeated,
    as_numeral,
    may_be_grouped,
    plain,
    to_number,
)
from cove_core.schemas import Node, Schema
from cove_core.schemas.node import json_type


def fits_as_written(parsed: Any, schema: Schema, max_depth: int) -> bool:
    if not _is_plain_json(parsed):
        return False
    data, root = plain(parsed), schema.root
    # A schema with `properties` and no `type` allows any list or text, but never means to.
    if root.types and root.types <= {"object", "array"} and json_type(data) not in root.types:
        return False
    return schema.describes(data) and not _hides_fields(data, root, max_depth)


def _is_plain_json(value: Any) -> bool:
    """Whether a value needed no schema to be read, and Python can hold it exactly."""
    if isinstance(value, dict | list):
        children = [*value, *value.values()] if isinstance(value, dict) else value
        return not isinstance(value, Repeated) and all(map(_is_plain_json, children))
    if isinstance(value, LosslessFloat):
        value = as_numeral(value)
    if isinstance(value, Numeral):
        number = to_number(value)
        is_exact = number is not None and (not number or Decimal(repr(number)) == Decimal(value))
        return is_exact and not value.remark and not may_be_grouped(value)
    if isinstance(value, str):
        return not isinstance(value, Bare) and not SURROGATE.search(value)
    return not isinstance(value, float) or math.isfinite(value)


def _hides_fields(data: Any, node: Node, max_depth: int) -> bool:
    """Whether a record is valid only because its schema overlooks a misspelt key or a wrapper."""
    if not isinstance(data, dict | list):
        return False
    if isinstance(data, dict) and node.properties and not _is_open(node):
        strays = data.keys() - node.properties.keys()
        for key in strays:
            name = node.field_named(key)
            if name and (name not in data or name.casefold() == key.casefold()):
                return True
        if strays and (
            len(strays) == len(data)
            or wrappers.payloads(data, node, max_depth)
            or wrappers.echoes_schema(data, node)
        ):
            return True
    children = data.items() if isinstance(data, dict) else enumerate(data)
    return any(_hides_fields(child, node.child(step), max_depth) for step, child in children)


def _is_open(node: Node) -> bool:
    """Whether a branch of the schema says what other keys hold."""
    return any(option.is_mapping for option in node.options if "object" in option.types)
