"""Validation against a JSON Schema dict."""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import jsonschema_rs

from cove_core.errors import UsageError
from cove_core.records import Finding
from cove_core.schemas import violations
from cove_core.schemas.node import Node, follow
from cove_core.schemas.paths import Path, format_path, value_at

Formats = dict[str, Callable[[str], bool]]

_KEYWORDS_OF_SHAPE = {"type", "properties", "items", "enum", "const", "required", "prefixItems"}
_KEYWORDS_OF_LOGIC = {"$ref", "anyOf", "oneOf", "allOf", "not", "if", "$schema"}
_ANNOTATIONS = {"title", "description", "default", "examples", "$defs", "definitions", "$id"}
_CONSTRAINT_PREFIXES = ("min", "max", "exclusive", "pattern", "additional", "format", "x-")
_FORMATS = {"date": "YYYY-MM-DD", "date-time": "YYYY-MM-DDThh:mm:ssZ", "time": "hh:mm:ssZ"}


class JsonSchemaValidator:
    drops_unknown_keys = False

    def __init__(self, schema: dict[str, Any], formats: Formats | None = None) -> None:
        _require_a_keyword(schema)
        _require_references_to_end(schema)
        try:
            self._validator = jsonschema_rs.validator_for(
                schema,
                formats=formats,
                validate_formats=True,
                retriever=_refuse_to_fetch,
                mask="it",
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            where = format_path(tuple(getattr(error, "instance_path", ())))
            cause = str(error).partition("\n")[0]
            raise UsageError(
                f"The JSON Schema is not valid{f' at {where}' if where else ''}: {cause}"
            ) from error
        self.json = schema
        self.root = Node(schema, schema)

    def is_valid(self, data: Any) -> bool:
        return self._validator.is_valid(data)

    def validate(self, data: Any) -> tuple[Any, list[Finding]]:
        if self._validator.is_valid(data):
            return data, []
        errors = self._validator.iter_errors(data)
        return None, [finding for error in errors for finding in self._explain(error, data)]

    def _explain(self, error: Any, data: Any) -> Iterator[Finding]:
        path = _true_path(error.instance_path, data)
        value, kind, name = value_at(data, path), error.kind, type(error.kind).__name__
        if name in ("AnyOf", "OneOfNotValid"):
            yield from self._explain_union(kind.context, path, data)
        elif name == "Required":
            yield violations.missing_field((*path, kind.property))
        elif name in ("AdditionalProperties", "UnevaluatedProperties"):
            yield from (violations.extra_field((*path, key)) for key in kind.unexpected)
        elif name == "Type":
            yield violations.wrong_type(path, value, Node({"type": list(kind.types)}, {}))
        elif name in ("Enum", "Constant"):
            choices = kind.options if name == "Enum" else [kind.expected_value]
            yield violations.not_a_choice(path, value, choices)
        elif name == "Format" and kind.format in _FORMATS:
            reason = f"it must be a real {kind.format}, written {_FORMATS[kind.format]}"
            yield violations.invalid_value(path, value, reason)
        else:
            yield violations.invalid_value(path, value, error.message)

    def _explain_union(self, branches: list[list[Any]], path: Path, data: Any) -> list[Finding]:
        """The faults of the branch that the value comes closest to."""
        node = self.root.at(path)
        possible = [errors for errors in branches if not any(_rules_out(e, path) for e in errors)]
        if not possible:
            return [violations.wrong_type(path, value_at(data, path), node)]
        closest = min(possible, key=lambda errors: (sum(map(_is_wrong_tag, errors)), len(errors)))
        return [finding for error in closest for finding in self._explain(error, data)]


def _rules_out(error: Any, path: Path) -> bool:
    is_type = type(error.kind).__name__ == "Type"
    return len(error.instance_path) == len(path) and (is_type or _is_wrong_tag(error))


def _is_wrong_tag(error: Any) -> bool:
    return type(error.kind).__name__ in ("Constant", "Enum")


def _true_path(steps: list[str | int], data: Any) -> Path:
    """The validator reports a key made of digits as if it were a list position."""
    path: Path = ()
    for step in steps:
        key = str(step) if isinstance(data, dict) else step
        data = value_at(data, (key,))
        path = (*path, key)
    return path


def _require_a_keyword(schema: dict[str, Any]) -> None:
    """A dict such as {"name": "string"} is a legal schema that checks nothing: surely a slip."""
    unknown = schema.keys() - _ANNOTATIONS
    has_keyword = unknown & (_KEYWORDS_OF_SHAPE | _KEYWORDS_OF_LOGIC)
    if unknown and not has_keyword and not any(k.startswith(_CONSTRAINT_PREFIXES) for k in unknown):
        raise UsageError(
            f"This dict is not a JSON Schema: it has the key {min(unknown)!r} but no keyword such "
            "as 'type' or 'properties'."
        )


def _require_references_to_end(schema: dict[str, Any]) -> None:
    """A `$ref` that leads only back to itself checks nothing. One inside a field is recursion."""
    waiting: list[Any] = [schema]
    while waiting:
        target, seen = waiting.pop(), set[str]()
        if isinstance(target, dict | list):
            waiting += target.values() if isinstance(target, dict) else target
        while isinstance(target, dict) and isinstance(reference := target.get("$ref"), str):
            if reference in seen:
                raise UsageError(f"The JSON Schema's $ref {reference!r} leads only back to itself.")
            seen.add(reference)
            target = follow(reference, schema)


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise LookupError("remote references are off, so put the definition in $defs")
