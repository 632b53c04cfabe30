"""What the reader's parts hand to each other and to the caller."""

import math
import re
from dataclasses import dataclass, field
from typing import Any, TypeVar

from jiter import LosslessFloat

from cove_core.records import Edit, Finding

SNIPPET_CHARS = 60
PAST_LIMITS = "is past the limits of a number"
JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
SURROGATE = re.compile("[\ud800-\udfff]")

_MAX_DIGITS = 4000  # Python itself refuses to convert much longer integers.
_LITERALS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}

T = TypeVar("T")


@dataclass(slots=True)
class Reading:
    """What a reply says."""

    data: Any = None
    """Plain data, or text with no schema. It is kept when only some fields are invalid."""
    value: Any = None
    """The typed value. None if any finding is fatal."""
    findings: list[Finding] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(finding.severity == "fatal" for finding in self.findings)


class Unreadable(Exception):
    """The reply as a whole gives no value."""

    def __init__(self, code: str, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.code, self.message, self.position = code, message, position

    def finding(self, reply: str) -> Finding:
        position = min(self.position, len(reply))
        start = max(0, position - SNIPPET_CHARS) if position == len(reply) else position
        snippet = reply[start : start + SNIPPET_CHARS]
        return Finding(self.code, "", self.message, "fatal", position, snippet)


class Misfit(Exception):
    """A text has a value, but not one that its field can take without a guess."""

    def __init__(self, code: str, reason: str) -> None:
        self.code, self.reason = code, reason


class Omission(Unreadable):
    """The data has a gap where the writer left something out."""

    def __init__(self, position: int) -> None:
        message = "The reply has a placeholder where data was left out."
        super().__init__("unreadable", message, position)


def cut_off(text: str, where: str = "before the answer is complete") -> Unreadable:
    return Unreadable("truncated", f"The reply is cut off {where}.", len(text))


def too_deep(max_depth: int, position: int = 0) -> Unreadable:
    message = f"The reply is nested past the limit of {max_depth} levels (Policy.max_depth)."
    return Unreadable("limit_exceeded", message, position)


class Bare(str):
    """Text that stood without quotes, so the schema decides its type: 0071 may be a code."""

    remark = ""
    """The words beside it, such as a comment, which may give a number's scale."""


class Numeral(Bare):
    """A JSON number, as it was written."""


class Repeated(list[Any]):
    """The values of a key that was given more than once."""


def with_remark(value: T, remark: str) -> T:
    if remark and isinstance(value, Bare):
        value.remark = f"{value.remark} {remark}"
    return value


def add_field(record: dict[str, Any], key: str, value: Any) -> None:
    if key not in record:
        record[key] = value
    elif isinstance(record[key], Repeated):
        record[key].append(value)
    else:
        record[key] = Repeated([record[key], value])


def to_number(numeral: str) -> int | float | None:
    """The value of a JSON number, or None if it is too large or too small to hold."""
    if numeral.lstrip("-").isdigit():
        return int(numeral) if len(numeral) <= _MAX_DIGITS else None
    number = float(numeral)
    underflows = number == 0 and numeral.lower().partition("e")[0].strip("-0.")
    return None if underflows or math.isinf(number) else number


def as_numeral(number: LosslessFloat | int | Numeral) -> Numeral:
    return Numeral(bytes(number).decode() if isinstance(number, LosslessFloat) else number)


def may_be_grouped(numeral: str) -> bool:
    """In a count, 12.000 may be twelve thousand."""
    return numeral.endswith(".000")


def plain(value: Any) -> Any:
    """Parsed data as ordinary JSON data, where no schema says what its types are."""
    if isinstance(value, dict):
        return {key: plain(child) for key, child in value.items()}
    if isinstance(value, list):
        return [plain(child) for child in value]
    if isinstance(value, LosslessFloat):
        value = as_numeral(value)
    if not isinstance(value, Bare):
        return value
    number = to_number(value) if JSON_NUMBER.fullmatch(value) else None
    return _LITERALS.get(value, str(value)) if number is None else number
