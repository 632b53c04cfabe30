"""A view of one place in a JSON Schema, with its references resolved."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from cove_core.schemas.paths import Path
from cove_core.text.folding import composed
from cove_core.text.lazy import lazy

OTHER_NAMES = "x-cove-names"
"""On a Pydantic field: its Python name and aliases."""
OWN_PARSER = "x-cove-parser"
"""On a Pydantic field: the user's validator sees the value before its type is checked."""
DECIMAL = "x-cove-decimal"
"""On a Pydantic `Decimal`, whose JSON Schema says only "number or string"."""

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_TELLING_SIGNS = str.maketrans({"%": "percent", "#": "number", "¢": "cents", "‰": "permille"})
_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


class Node:
    """Children are built on demand and shared, so a recursive schema is never unrolled."""

    def __init__(self, spec: Any, root: dict[str, Any], built: dict[int, Node] | None = None):
        self._root = root
        self._built = {} if built is None else built
        self.keywords = _flatten(spec, root, set())
        """The schema's own keywords here: `description`, `format`, `x-cove` and so on."""

    @lazy
    def options(self) -> list[Node]:
        """The branches of a union, or this node alone."""
        options, seen, waiting = [], set(), [self]
        while waiting:
            node = waiting.pop()
            if node not in seen:
                seen.add(node)
                branches = node.keywords.get("anyOf") or node.keywords.get("oneOf") or []
                # Branches beside a type or properties only add conditions to them.
                if branches and not node._has_own_shape(branches):
                    waiting += [self._node(spec) for spec in reversed(branches)]
                else:
                    options.append(node)
        return options or [self]

    @lazy
    def types(self) -> frozenset[str]:
        """The JSON types allowed by any branch. Empty if the schema does not say."""
        named = [option._own_types() for option in self.options]
        return frozenset().union(*named) if all(named) else frozenset()

    @lazy
    def enum(self) -> list[Any]:
        """The fixed values that any branch allows."""
        return [value for option in self.options for value in option._own_enum()]

    @lazy
    def takes_any_text(self) -> bool:
        """Whether a branch takes strings that are not fixed values, numbers or dates."""
        if self.get(DECIMAL):
            return False
        return not self.types or any(
            "string" in option.types
            and not option.enum
            and option.get("format") not in ("date", "date-time")
            and not (option.get("pattern") and "number" in self.types)
            for option in self.options
        )

    @lazy
    def takes_as_is(self) -> frozenset[type]:
        """The Python types of the scalars that need no re-spelling here."""
        kinds = {kind for kind, name in _JSON_TYPES.items() if name in self.types or not self.types}
        kinds -= {dict, list, str}
        kinds |= {int} if float in kinds else set()
        return frozenset(kinds | {str} if self.takes_any_text else kinds)

    @lazy
    def properties(self) -> dict[str, Node]:
        return {
            name: self._node(spec)
            for option in self.options
            for name, spec in option.keywords.get("properties", {}).items()
        }

    @lazy
    def required(self) -> frozenset[str]:
        return frozenset(name for option in self.options for name in option.get("required", []))

    @lazy
    def is_mapping(self) -> bool:
        """Whether any key has a meaning here, as in `dict[str, int]`."""
        extra = self.get("additionalProperties") or self.get("patternProperties")
        return isinstance(extra, dict) or not self.properties

    @lazy
    def items(self) -> Node:
        return self._node(self.get("items"))

    def get(self, keyword: str, default: Any = None) -> Any:
        """A keyword of this node, or else of the first branch that has it."""
        for node in (self, *self.options):
            if keyword in node.keywords:
                return node.keywords[keyword]
        return default

    def child(self, step: str | int) -> Node:
        """The node of a key or list position; one that allows anything if there is none."""
        if isinstance(step, int):
            return self._positions[step] if step < len(self._positions) else self.items
        return self.properties.get(step) or self._other_values

    def at(self, path: Path) -> Node:
        node = self
        for step in path:
            node = node.child(step)
        return node

    def field_named(self, key: str) -> str | None:
        """The one property that a key spells, whatever its case, spacing and punctuation."""
        return key if key in self.properties else self._spellings.get(squash(key))

    @lazy
    def _spellings(self) -> dict[str, str | None]:
        titles: dict[str, str | None] = {}
        names: dict[str, str | None] = {}
        for name, node in self.properties.items():
            others = list(node.keywords.get(OTHER_NAMES, []))
            if "title" in node.keywords and not (node.properties or node.enum):
                others.append(str(node.keywords["title"]))
            for found, spelling in [(names, name), *((titles, other) for other in others)]:
                key = squash(spelling)
                found[key] = name if found.get(key, name) == name else None
        return {**titles, **names, "": None}

    @lazy
    def _positions(self) -> list[Node]:
        specs = self.get("prefixItems") or self.get("items")
        return [self._node(spec) for spec in specs] if isinstance(specs, list) else []

    @lazy
    def _other_values(self) -> Node:
        patterns = list(self.get("patternProperties", {}).values())
        extra = self.get("additionalProperties")
        if patterns:
            return self._node(patterns[0] if len(patterns) == 1 and not extra else None)
        return self._node(extra)

    def _node(self, spec: Any) -> Node:
        if id(spec) not in self._built:
            self._built[id(spec)] = Node(spec, self._root, self._built)
        return self._built[id(spec)]

    def _has_own_shape(self, branches: list[Any]) -> bool:
        if "properties" in self.keywords:
            return True
        return "type" in self.keywords and not all(self._node(b)._own_types() for b in branches)

    def _own_enum(self) -> list[Any]:
        keywords = self.keywords
        return [keywords["const"]] if "const" in keywords else list(keywords.get("enum", []))

    def _own_types(self) -> set[str]:
        if named := self.keywords.get("type"):
            return {named} if isinstance(named, str) else set(named)
        if "properties" in self.keywords:
            return {"object"}
        if "items" in self.keywords:
            return {"array"}
        return {json_type(value) for value in self._own_enum()}


def json_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "")


def squash(name: str) -> str:
    """A name without case, spacing or punctuation. Some signs still tell two names apart."""
    name = composed(name).translate(_TELLING_SIGNS)
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


def _flatten(spec: Any, root: dict[str, Any], seen: set[int]) -> dict[str, Any]:
    """The keywords of a schema, with those of its `$ref` and `allOf` folded in."""
    if not isinstance(spec, dict) or id(spec) in seen:
        return {}
    seen.add(id(spec))
    parts = [_flatten(part, root, seen) for part in spec.get("allOf", [])]
    if isinstance(spec.get("$ref"), str):
        parts.append(_flatten(follow(spec["$ref"], root), root, seen))
    parts.append({name: value for name, value in spec.items() if name not in ("$ref", "allOf")})
    merged: dict[str, Any] = {}
    for part in parts:
        both: dict[str, Any] = {}
        if "properties" in merged and "properties" in part:
            both["properties"] = _merge_properties(merged["properties"], part["properties"])
        if "required" in merged and "required" in part:
            both["required"] = [*merged["required"], *part["required"]]
        merged |= part | both
    return merged


def _merge_properties(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    shared = {name: {"allOf": [first[name], second[name]]} for name in first if name in second}
    return first | second | shared


def follow(reference: str, root: dict[str, Any]) -> Any:
    """The target of a JSON Pointer. Other references are left to the validator."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    target: Any = root
    for step in unquote(reference).split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        if isinstance(target, dict):
            target = target.get(step.replace("~1", "/").replace("~0", "~"))
    return target
