"""Fit parsed data to its schema, by re-spelling alone, and validate it."""

import math
from typing import Any

from jiter import LosslessFloat

from cove_core.locales import parse_locale
from cove_core.policy import Policy
from cove_core.reading import data_shapes, loose_strings, scalars, wrappers
from cove_core.reading.as_written import fits_as_written
from cove_core.reading.loose_json import parse_whole
from cove_core.reading.parsed import (
    SNIPPET_CHARS,
    SURROGATE,
    Bare,
    Misfit,
    Numeral,
    Reading,
    Repeated,
    Unreadable,
    add_field,
    as_numeral,
    plain,
    too_deep,
    with_remark,
)
from cove_core.records import Edit, Finding
from cove_core.schemas import Node, Schema, violations
from cove_core.schemas.node import OWN_PARSER
from cove_core.schemas.paths import Path, format_path

_EXACT_DIGITS = 16  # A float holds any shorter number without loss.


def fit(parsed: Any, schema: Schema, policy: Policy) -> Reading:
    """A user's own validator gets the text as written first, since it may expect just that."""
    fitter = _Fitter(schema, policy, trusts_parsers=True)
    data = fitter.fit(parsed, schema.root, ())
    if (fitter.edits or fitter.faults) and fits_as_written(parsed, schema, policy.max_depth):
        value, invalid = schema.validate(as_written := plain(parsed))
        if not invalid:
            return Reading(as_written, value, fitter.doubts)
    reading = fitter.validated(data)
    if fitter.met_parser and reading.failed:
        fitter = _Fitter(schema, policy, trusts_parsers=False)
        retry = fitter.validated(fitter.fit(parsed, schema.root, ()))
        if not retry.failed:
            return retry
    return reading


class _Fitter:
    def __init__(self, schema: Schema, policy: Policy, *, trusts_parsers: bool) -> None:
        self.schema, self.policy, self.trusts_parsers = schema, policy, trusts_parsers
        self.max_depth = policy.max_depth
        self.met_parser = False
        self.edits: list[Edit] = []
        self.faults: list[Finding] = []
        self.doubts: list[Finding] = []
        """The findings that leave the value usable."""

    def validated(self, data: Any) -> Reading:
        if data_shapes.is_blank_form(data):
            self._doubt((), "string", "is a placeholder, not an answer")
        value, invalid = self.schema.validate(data)
        if self.faults:
            # The reader's own finding names the cause better than the validator's would.
            value, invalid = None, violations.one_per_field(self.faults + invalid)
        return Reading(data, value, invalid + self.doubts, self.edits)

    def fit(self, value: Any, node: Node, path: Path) -> Any:
        # Most values are fine as they are, so that case comes first and calls nothing.
        kind, as_is = type(value), node.takes_as_is
        if kind is str:
            is_tidy = value.isprintable() and value[:1] not in data_shapes.PLACEHOLDER_STARTS
            if is_tidy and str in as_is:
                return value
        elif kind is LosslessFloat or (kind is Numeral and not value.remark):
            digits = value if kind is Numeral else bytes(value).decode()
            if len(digits) < _EXACT_DIGITS and digits.replace(".", "").isdigit():
                number = float(digits) if "." in digits else int(digits)
                if type(number) in as_is:
                    return number
        elif kind in as_is and kind is not float and (kind is not int or value.bit_length() < 64):
            return value
        if not isinstance(value, (dict, list)):
            return self._scalar(value, node, path)
        if len(path) >= self.max_depth:
            raise too_deep(self.max_depth)
        if isinstance(value, Repeated):
            return self._repeated(value, node, path)
        if len(node.options) > 1:
            node = data_shapes.closest_option(value, node)
        if isinstance(value, dict):
            return self._dict(value, node, path)
        return self._list(value, node, path)

    def _dict(self, record: dict[str, Any], node: Node, path: Path) -> Any:
        known = node.properties
        if "object" in node.types and record.keys() <= known.keys():
            return {key: self.fit(item, known[key], (*path, key)) for key, item in record.items()}
        if not node.types:
            return self._fields(record, node, path)
        if (found := data_shapes.unwrap(record, node, path, self.max_depth)) is not None:
            return self._unwrapped(record, found, node, path)
        if "object" in node.types:
            return self._fields(record, node, path)
        if "array" in node.types and data_shapes.is_item(record, node.items):
            return self._listed([record], node, path)
        return self._misfit(record, node, path)

    def _unwrapped(self, record: dict[str, Any], keys: list[Path], node: Node, path: Path) -> Any:
        message = f"Took the value from inside {format_path(keys[0])}."
        beside = {key: plain(value) for key, value in record.items() if key != keys[0][0]}
        self._edit("unwrapped", path, message, beside or None)
        values = Repeated(data_shapes.payload_at(record, key, self.max_depth) for key in keys)
        if type(values[0]) in (int, LosslessFloat, Numeral):
            # The key in {"in_cents": 50}, or a description beside the value, may give its unit.
            told = [keys[0][-1], *(text for text in beside.values() if isinstance(text, str))]
            values[0] = with_remark(as_numeral(values[0]), " ".join(map(str, told)))
        return self.fit(values if len(values) > 1 else values[0], node, path)

    def _fields(self, record: dict[str, Any], node: Node, path: Path) -> dict[str, Any]:
        if node.properties:
            record = self._renamed(record, node, path)
        fitted = {}
        for key, value in record.items():
            if key.isascii() or not SURROGATE.search(key):
                fitted[key] = self.fit(value, node.child(key), (*path, key))
            else:
                self._fault(path, key, "is a key with half a Unicode character")
        return fitted

    def _renamed(self, record: dict[str, Any], node: Node, path: Path) -> dict[str, Any]:
        renamed: dict[str, Any] = {}
        for key, value in record.items():
            name = node.field_named(key)
            if name is None or (name != key and node.is_mapping and name in record):
                name = key
                if self.schema.drops_unknown_keys and node.get("additionalProperties") is None:
                    message = "The schema has no such field, so the value leaves it out."
                    where = format_path((*path, key))
                    self.doubts.append(Finding("extra_field", where, message, "warning"))
            elif name != key:
                self._edit("key_respelled", (*path, name), "Matched a key to its field.", key, name)
            for each in value if isinstance(value, Repeated) else [value]:
                add_field(renamed, name, each)
        return renamed

    def _list(self, items: list[Any], node: Node, path: Path) -> Any:
        takes_list = not node.types or "array" in node.types
        if takes_list and not data_shapes.is_double_list(items, node):
            if items and items[last := len(items) - 1] in data_shapes.ELLIPSES:
                self._placeholder(items[last], node.child(last), (*path, last))
            return [self.fit(item, node.child(i), (*path, i)) for i, item in enumerate(items)]
        if not path and (name := data_shapes.only_field(items, node)):
            return self._named(name, items, node)
        if len(items) == 1:
            self._edit("unwrapped", path, "Took the only item of a list.")
            return self.fit(items[0], node, path)
        if items and all(data_shapes.is_item(item, node) for item in items) and node.properties:
            return self._repeated(items, node, path)
        return self._misfit(items, node, path)

    def _repeated(self, values: list[Any], node: Node, path: Path) -> Any:
        """Several values for one place are fine only if they all say the same."""
        first = self.fit(values[0], node, path)
        for value in values[1:]:
            other = _Fitter(self.schema, self.policy, trusts_parsers=False).fit(value, node, path)
            if not data_shapes.same(first, other):
                if not path:
                    raise Unreadable("ambiguous", "The reply gives several different answers.")
                both = " and ".join(map(violations.show, (first, other)))
                message = f"Two values are given, {both}."
                self.faults.insert(0, violations.fault("ambiguous", path, message))
                self.faults[0].snippet = str(plain(value))[:SNIPPET_CHARS]
                return [first, other]
        self._edit("repeated", path, "Kept one copy of a value that was given more than once.")
        return first

    def _scalar(self, value: Any, node: Node, path: Path) -> Any:
        if isinstance(value, LosslessFloat):
            value = as_numeral(value)
        elif isinstance(value, float) and not math.isfinite(value):
            return self._fault(path, str(value), "is not a finite number")
        if isinstance(value, str) and not isinstance(value, Numeral):
            if not value.isascii() and SURROGATE.search(value):
                return self._fault(path, value, "has half a Unicode character")
            if data_shapes.is_placeholder(value, path):
                self._placeholder(value, node, path)
            elif loose_strings.lost_backslash(value):
                self._doubt(path, value, "has a control character: write a backslash twice in JSON")
        if type(value) is str and (node.takes_any_text or value in node.enum):
            return value
        if self.trusts_parsers and OWN_PARSER in node.keywords and not isinstance(value, Numeral):
            self.met_parser = True
            return str(value) if isinstance(value, str) else value
        try:
            return self._respelled(value, node, path)
        except Misfit as misfit:
            return self._fault(path, str(value), misfit.reason, misfit.code)

    def _respelled(self, value: Any, node: Node, path: Path) -> Any:
        if not node.types:
            return scalars.untyped(value)
        if isinstance(value, str) and data_shapes.holds_json(value, node):
            try:
                return self._decoded(value, node, path)
            except Unreadable as error:
                if error.code != "unreadable":
                    raise Misfit(error.code, "holds JSON that cannot be read in full") from error
                return self._misfit(value, node, path)
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        target = scalars.Target(key, node, parse_locale(self.policy.locale))
        fitted = scalars.respell(value, target)
        if fitted is scalars.NO_FIT:
            return self._reshaped(value, node, path)
        before = plain(value) if isinstance(value, Numeral) else value
        if before != fitted or isinstance(before, bool) != isinstance(fitted, bool):
            before = str(value) if isinstance(value, Bare) else value
            code, why = "value_respelled", "Wrote the value as its type."
            if target.dropped:
                unit = violations.show(target.dropped)
                code, why = "unit_dropped", f"The field is a bare number that does not name {unit}."
            self._edit(code, path, why, before, fitted)
        return fitted

    def _decoded(self, text: str, node: Node, path: Path) -> Any:
        parsed = parse_whole(text.strip().strip("`"), self.max_depth - len(path))
        self._edit("decoded", path, "Read the JSON that was written inside a string.")
        return self.fit(parsed, node, path)

    def _reshaped(self, value: Any, node: Node, path: Path) -> Any:
        """A scalar stands where a list or an object is wanted."""
        if "array" in node.types and (items := data_shapes.split_items(value, node.items)):
            return self._listed(items, node, path)
        if not path and (name := data_shapes.only_field(value, node)):
            return self._named(name, value, node)
        return self._misfit(value, node, path)

    def _listed(self, items: list[Any], node: Node, path: Path) -> Any:
        self._edit("listed", path, "Made a list of what was written without brackets.")
        return self.fit(items, node, path)

    def _named(self, name: str, value: Any, node: Node) -> Any:
        self._edit("named", (name,), "Put the value in the schema's only field.")
        return self.fit({name: value}, node, ())

    def _misfit(self, value: Any, node: Node, path: Path) -> Any:
        """Said here, because Pydantic would read true as 1, and 2024 as a second in 1970."""
        value = self.fit(value, _ANYTHING, path)
        if self.trusts_parsers and OWN_PARSER in node.keywords:
            return value
        if wrappers.is_definition(value):
            message = "This is the field's definition, where its value should be."
            self.faults.append(violations.fault("wrong_type", path, message))
        else:
            self.faults.append(violations.wrong_type(path, value, node))
        return value

    def _fault(self, path: Path, text: str, reason: str, code: str = "invalid_value") -> str:
        text = text.encode(errors="backslashreplace").decode()
        finding = violations.fault(code, path, f"{violations.show(text)} {reason}.")
        finding.snippet = text[:SNIPPET_CHARS]
        self.faults.append(finding)
        return text

    def _placeholder(self, text: str, node: Node, path: Path) -> None:
        if text not in node.enum:
            # In quotes it is valid JSON, which is flagged and not changed.
            flag = self._doubt if type(text) is str and node.takes_any_text else self._fault
            flag(path, text, "is a placeholder, not an answer")

    def _doubt(self, path: Path, text: str, reason: str) -> None:
        message = f"{violations.show(text)} {reason}."
        self.doubts.append(Finding("invalid_value", format_path(path), message))

    def _edit(self, code: str, path: Path, why: str, before: Any = None, after: Any = None) -> None:
        self.edits.append(Edit(code, format_path(path), why, before, after))


_ANYTHING = Node({}, {})
