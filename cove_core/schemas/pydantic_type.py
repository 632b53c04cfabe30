"""Validation against a Pydantic model, or any other type that Pydantic takes."""

import logging
from collections import Counter
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails, to_json, to_jsonable_python

from cove_core.errors import UsageError
from cove_core.records import Finding
from cove_core.schemas import violations
from cove_core.schemas.node import DECIMAL, OTHER_NAMES, OWN_PARSER, Node, json_type
from cove_core.schemas.paths import Path, value_at

Branch = tuple[Path, str | int]
"""A union's place in an error's `loc`, and the label of one of its branches."""

logger = logging.getLogger(__name__)

_ABSENT = object()
_EXTRA_ERRORS = ("extra_forbidden", "unexpected_keyword_argument")
_CHOICE_ERRORS = ("literal_error", "enum")


class PydanticValidator:
    drops_unknown_keys = True

    def __init__(self, annotation: Any) -> None:
        if isinstance(annotation, str | bytes | list | tuple | set | int | float):
            raise UsageError(
                f"schema must be a type or a JSON Schema dict, not a {type(annotation).__name__}."
            )
        try:
            is_adapter = isinstance(annotation, TypeAdapter)
            self._adapter: TypeAdapter[Any] = annotation if is_adapter else TypeAdapter(annotation)
            noted = self._adapter.json_schema(schema_generator=_WithReadingNotes)
        except Exception as error:  # Building a type runs the user's own hooks.
            cause = str(error).partition("\n")[0]
            raise UsageError(f"Pydantic cannot use this schema: {cause}") from error
        self.json: dict[str, Any] = _without_notes(noted)
        self.root = Node(noted, noted)
        self._computes_on_dump = _computes_on_dump(self._adapter.core_schema)

    def validate(self, data: Any) -> tuple[Any, list[Finding]]:
        # JSON mode, because there a strict model still takes a date or an enum as text.
        text = to_json(data)
        try:
            value = self._adapter.validator.validate_json(text, by_name=True)
        except ValidationError as error:
            errors = error.errors(include_url=False, include_input=False)
            # Some failures of a connection, such as a bad certificate, are also ValueErrors.
            for cause in (details.get("ctx", {}).get("error") for details in errors):
                if isinstance(cause, OSError):
                    return None, [_crashed("validator", cause)]
            return None, self._explain(errors, data)
        except Exception as error:
            return None, [_crashed("validator", error)]
        if self._computes_on_dump:
            try:  # now, and not when the report is saved
                to_jsonable_python(value, fallback=str)
            except Exception as error:
                return None, [_crashed("computed field or serializer", error)]
        return value, []

    def _explain(self, errors: list[ErrorDetails], data: Any) -> list[Finding]:
        """Pydantic lists the errors of every branch of a union. Keep the closest branch's."""
        located = [(error, *self._locate(error, data)) for error in errors]
        distance: Counter[Branch] = Counter()
        for error, _, branches in located:
            for branch in branches:
                distance[branch] += _weight(error, branch)
        closest: dict[Path, str | int] = {}
        for union, label in sorted(distance, key=distance.__getitem__):
            closest.setdefault(union, label)
        return [
            self._finding(error, path, data)
            for error, path, branches in located
            if all(closest[union] == label for union, label in branches)
        ]

    def _locate(self, error: ErrorDetails, data: Any) -> tuple[Path, list[Branch]]:
        """Split an error's `loc` into a path in the data and the union branches on the way."""
        loc = error["loc"]
        path: Path = ()
        branches: list[Branch] = []
        node, label_is_due = self.root, _is_union(self.root)
        for index, step in enumerate(loc):
            child = value_at(data, (step,), _ABSENT)
            is_missing = index == len(loc) - 1 and error["type"].startswith("missing")
            if is_missing or (child is not _ABSENT and not label_is_due):
                path, data, node = (*path, step), child, node.child(step)
                label_is_due = _is_union(node)
            else:
                branches.append((loc[:index], step))
                label_is_due = False
        return path, branches

    def _finding(self, error: ErrorDetails, path: Path, data: Any) -> Finding:
        kind, value, node = error["type"], value_at(data, path), self.root.at(path)
        if kind.startswith("union_tag") and (tag := node.get("discriminator")):
            return _wrong_tag(path, value, node, tag["propertyName"])
        if kind.startswith("missing"):
            return violations.missing_field(path)
        if kind in _EXTRA_ERRORS:
            return violations.extra_field(path)
        if kind in _CHOICE_ERRORS and value not in node.enum and node.enum:
            return violations.not_a_choice(path, value, node.enum)
        if _is_type_error(error) and json_type(value) not in node.types:
            return violations.wrong_type(path, value, node)
        return violations.invalid_value(path, value, error["msg"].removeprefix("Value error, "))


def _crashed(culprit: str, error: Exception) -> Finding:
    """The user's own code failed. Its message may hold a password, so only the log gets it."""
    logger.error("The schema's %s failed.", culprit, exc_info=error)
    message = f"The schema's {culprit} raised {type(error).__name__}. The log has the details."
    return violations.fault("check_error", (), message)


def _computes_on_dump(core_schema: Any) -> bool:
    """Whether writing a value out runs the user's code."""
    if isinstance(core_schema, dict):
        serializer = core_schema.get("serialization")
        is_function = isinstance(serializer, dict) and "function" in serializer
        if is_function or core_schema.get("computed_fields"):
            return True
        return any(_computes_on_dump(v) for k, v in core_schema.items() if k != "default")
    return isinstance(core_schema, list | tuple) and any(map(_computes_on_dump, core_schema))


def _wrong_tag(path: Path, value: Any, union: Node, tag: str) -> Finding:
    if value_at(value, (tag,), _ABSENT) is _ABSENT:
        return violations.missing_field((*path, tag))
    choices = [choice for option in union.options for choice in option.child(tag).enum]
    return violations.not_a_choice((*path, tag), value[tag], choices)


def _is_union(node: Node) -> bool:
    return sum(option.types != {"null"} for option in node.options) > 1


def _is_type_error(error: ErrorDetails) -> bool:
    return error["type"].endswith(("_type", "_parsing", "_from_float"))


def _weight(error: ErrorDetails, branch: Branch) -> int:
    """How strongly an error says that the value was not meant for this branch."""
    steps_inside = len(error["loc"]) - len(branch[0]) - 1
    if steps_inside == 0 and _is_type_error(error):
        return 1_000_000
    return 1000 if steps_inside <= 1 and error["type"] in _CHOICE_ERRORS else 1


class _WithReadingNotes(GenerateJsonSchema):
    """Adds what the reader must know about a field and JSON Schema does not say."""

    def generate_inner(self, schema: Any) -> Any:
        result = super().generate_inner(schema)
        if schema["type"] in ("function-before", "function-wrap", "function-plain"):
            module = getattr(schema["function"]["function"], "__module__", None) or ""
            if not module.startswith("pydantic") and "ref" not in schema:
                return {**result, OWN_PARSER: True}
        return result

    def decimal_schema(self, schema: Any) -> Any:
        # On each branch, because an optional field keeps only the branches.
        result = super().decimal_schema(schema)
        for branch in result.get("anyOf", []):
            branch[DECIMAL] = True
        return result

    def model_fields_schema(self, schema: Any) -> Any:
        result = super().model_fields_schema(schema)
        for name, field in schema["fields"].items():
            keys = _alias_keys(field.get("validation_alias", []))
            if keys and keys[0] in result["properties"]:
                result["properties"][keys[0]][OTHER_NAMES] = [name, *keys[1:]]
        return result


def _alias_keys(alias: str | list[Any]) -> list[str]:
    """An alias is a key, a path, or a list of paths. Only paths of one step name a key."""
    if isinstance(alias, str):
        return [alias]
    return [path[0] for path in alias if isinstance(path, list) and len(path) == 1]


def _without_notes(spec: Any) -> Any:
    if isinstance(spec, dict):
        notes = (DECIMAL, OTHER_NAMES, OWN_PARSER)
        return {key: _without_notes(child) for key, child in spec.items() if key not in notes}
    return [_without_notes(child) for child in spec] if isinstance(spec, list) else spec
