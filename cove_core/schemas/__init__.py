"""One interface over Pydantic types and JSON Schema dicts."""

import hashlib
import json
import re
from functools import lru_cache
from types import GenericAlias
from typing import Any

from cove_core.errors import UsageError
from cove_core.records import Finding
from cove_core.schemas import violations
from cove_core.schemas.json_schema import Formats, JsonSchemaValidator
from cove_core.schemas.marker_keywords import require_known_markers
from cove_core.schemas.node import Node
from cove_core.schemas.pydantic_type import PydanticValidator
from cove_core.text.lazy import lazy

__all__ = ["Node", "Schema", "compile_schema"]

_CACHED_SCHEMAS = 256
# Pydantic takes times with no zone, and durations with fractions of a second.
_PYDANTIC_FORMATS: Formats = {
    "date-time": lambda text: bool(re.match(r"\d{4}-\d\d-\d\dT", text)),
    "time": lambda text: bool(re.match(r"\d\d:\d\d", text)),
    "duration": lambda text: text.startswith(("P", "-P")),
}
_STRICT_JSON = json.JSONEncoder(allow_nan=False)


class Schema:
    """A compiled schema. It is shared between threads, so treat `json` as read-only."""

    def __init__(self, schema: Any) -> None:
        self._source = schema
        self._validator = (
            JsonSchemaValidator(schema) if isinstance(schema, dict) else PydanticValidator(schema)
        )
        self.json: dict[str, Any] = self._validator.json
        require_known_markers(self.json)
        self.root: Node = self._validator.root
        self.drops_unknown_keys: bool = self._validator.drops_unknown_keys

    @lazy
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.json, sort_keys=True).encode()).hexdigest()[:16]

    def describes(self, data: Any) -> bool:
        """Whether data has the schema's form as it stands. This runs none of the user's code."""
        try:
            return self._form is not None and self._form.is_valid(data)
        except ValueError:
            return False

    @lazy
    def _form(self) -> JsonSchemaValidator | None:
        if isinstance(self._validator, JsonSchemaValidator):
            return self._validator
        try:
            return JsonSchemaValidator(self.json, _PYDANTIC_FORMATS)
        except UsageError:  # Python's patterns, for one, can say more than JSON Schema's.
            return None

    def validate(self, data: Any) -> tuple[Any, list[Finding]]:
        """The typed value, or None and a fatal finding for each field that is at fault."""
        try:
            value, findings = self._validator.validate(data)
        except ValueError:  # Compiled validators take only what JSON and UTF-8 can hold.
            return None, [violations.invalid_value((), data, "it cannot be written as JSON")]
        return value, findings and violations.one_per_field(findings)

    def as_list(self) -> "Schema":
        if not isinstance(self._source, dict):
            return compile_schema(GenericAlias(list, (self._source,)))
        shared = {key: self.json[key] for key in ("$defs", "definitions") if key in self.json}
        return compile_schema({"type": "array", "items": self.json, **shared})

    def __reduce__(self) -> tuple[Any, ...]:
        return compile_schema, (self._source,)


def compile_schema(schema: Any) -> Schema:
    """Compile a schema, or fetch it from a bounded cache. A bad one raises `UsageError`."""
    if isinstance(schema, Schema):
        return schema
    if isinstance(schema, dict):
        # The text is the key, so a dict that was changed since is compiled afresh.
        try:
            text = _STRICT_JSON.encode(schema)
        except (TypeError, ValueError, RecursionError) as error:
            raise UsageError(f"A JSON Schema must be plain JSON data: {error}") from error
        return _compile_text(text)
    try:
        hash(schema)
    except TypeError:
        return Schema(schema)
    # `int | str` equals `str | int`, yet the order of a union can decide the value.
    return _compile_type(schema, "" if isinstance(schema, type) else repr(schema))


@lru_cache(_CACHED_SCHEMAS)
def _compile_text(text: str) -> Schema:
    return Schema(json.loads(text))


@lru_cache(_CACHED_SCHEMAS)
def _compile_type(annotation: Any, spelling: str) -> Schema:
    return Schema(annotation)
