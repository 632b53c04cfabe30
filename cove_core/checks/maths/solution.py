"""The steps and the final result of a worked solution, in prose or in fields."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cove_core.cases.tasks import RESULT_FIELDS
from cove_core.checks.arithmetic import Equation, evaluate, find_equations
from cove_core.checks.arithmetic.units import UNITS
from cove_core.schemas.paths import Path, format_path, leaves

_VALUE = (
    r"-?\\[dt]?frac\{\d{1,20}\}\{\d{1,20}\}"
    r"|(?:(?<![\w)])[-−]\\?[$€£]?)?(?:\d+(?:(?:[.,]|\{,\})\d+)*|\.\d+)(?:e-?\d+)?"
    r"(?:(?: \d{1,2})?/\d+)?(?: (?:thousand|million|billion)\b)?"
)
_NUMBER = re.compile(_VALUE)
_ANNOUNCEMENT = re.compile(
    r"(?:\\boxed\{|^####(?= ?[-$\d.,]+\s*\Z)|^A:"
    r"|\b(?:answer|final result)\b[* ]{0,3}(?:is\b:?|:|=))"
    rf"[\s*$€£\\(\[]{{0,10}}(?:(?:about|approximately|boxed\{{|[a-z] ?=) ?[$€£]?)?"
    rf"(?P<value>{_VALUE})",
    re.IGNORECASE | re.MULTILINE,
)
_MORE_ARITHMETIC = re.compile(r"[^.\n=]{0,80}=")
_COUNTED = re.compile(r" ([a-z]+)")
_CONCLUSION = re.compile(r"\W*(?:so|therefore|thus|hence|in total|altogether)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?]\s|\n")


@dataclass(slots=True)
class Step:
    path: str
    text: str
    """The whole text that the equation stands in."""
    equation: Equation
    is_written: bool = True
    """False if the text was put together from two fields, so its offsets mean nothing."""

    @property
    def position(self) -> int | None:
        return self.equation.start if self.is_written else None

    @property
    def snippet(self) -> str:
        return self.text[self.equation.start : self.equation.end]


@dataclass(slots=True)
class Final:
    """The number that the solution gives as its result."""

    path: str
    value: Decimal
    text: str
    position: int | None = None
    announced: bool = True
    """False if it is only the number that the closing sentence holds."""


@dataclass(slots=True)
class Solution:
    steps: list[Step] = field(default_factory=list)
    final: Final | None = None
    working: str = ""
    """All the text, up to the result."""
    closing: str = ""
    """The text between the last step and the result."""
    text: str = ""
    """All the text, with the result."""

    @property
    def shows_working(self) -> bool:
        return bool(self.steps) or len(mentions(self.working[:2000])) > 1


def read_steps(data: Any) -> list[Step]:
    return [
        Step(format_path(path), text, equation)
        for path, text in leaves(data)
        if isinstance(text, str)
        for equation in find_equations(text)
    ]


def read_solution(data: Any, problem: str) -> Solution:
    steps = read_steps(data)
    if isinstance(data, str):
        final = _announced("", data) or _closing_number(data, steps, problem)
        working = data[: final.position] if final else data
    else:
        fields = list(leaves(data))
        results = _result_fields(fields)
        result_paths = {path for path, _ in results}
        final = _final_in_field(*results[-1]) if results else None
        working = "\n".join(
            v for path, v in fields if isinstance(v, str) and path not in result_paths
        )
    closing = working
    if steps:
        last = steps[-1]
        closing = working[max(0, working.rfind(last.text)) + last.equation.end :]
    text = data if isinstance(data, str) else f"{working}\n{results[-1][1] if results else ''}"
    return Solution(steps + _unfinished_step(closing, final), final, working, closing, text)


def _unfinished_step(closing: str, final: Final | None) -> list[Step]:
    """Reasoning that ends on `so each costs 2640 / 24.` leaves its result to the answer field."""
    if final is None or not final.path:
        return []
    text = f"{closing.rstrip().rstrip('.=')[-400:]} = {final.text}"
    equations = find_equations(text)[-1:]
    return [Step(final.path, text, e, False) for e in equations if e.end == len(text)]


def announced_result(working: str) -> Decimal | None:
    """The 75 of reasoning that ends with "so the answer is 75"."""
    final = _announced("", working[-60:])
    return final.value if final else None


def mentions(text: str) -> list[Decimal]:
    values = (_value(match[0]) for match in _NUMBER.finditer(text))
    return [value for value in values if value is not None]


def _value(text: str) -> Decimal | None:
    return Decimal(text) if text.isdecimal() and len(text) < 20 else evaluate(text)


def _result_fields(fields: list[tuple[Path, Any]]) -> list[tuple[Path, Any]]:
    """The fields named like a result, or else the only number at the top level."""
    top = [(path, value) for path, value in fields if len(path) < 2]
    named = [
        (path, value) for path, value in top if not path or str(path[0]).lower() in RESULT_FIELDS
    ]
    numeric = [(path, v) for path, v in top if type(v) in (int, float) and path != ("confidence",)]
    return named or (numeric if len(numeric) == 1 else [])


def _final_in_field(path: Path, value: Any) -> Final | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = value if isinstance(value, str) else f"{Decimal(value):.15g}"
    found = _NUMBER.findall(text)
    if len(found) == 1 and (number := _value(found[0])) is not None:
        return Final(format_path(path), number, found[0])
    return _announced(format_path(path), text)


def _announced(path: str, text: str) -> Final | None:
    for match in reversed(list(_ANNOUNCEMENT.finditer(text))[-3:]):
        value = _value(match["value"])
        if value is not None and not _MORE_ARITHMETIC.match(text, match.end()):
            return Final(path, value, match["value"], match.start("value"))
    return None


def _closing_number(text: str, steps: list[Step], problem: str) -> Final | None:
    """The one number of a last sentence that concludes, or counts what the problem counts."""
    text = text.rstrip()
    ending = max(steps[-1].equation.end if steps else 0, len(text) - 400)
    sentence = _SENTENCE_END.split(text[ending:])[-1]
    found = list(_NUMBER.finditer(text, len(text) - len(sentence)))
    if len(found) != 1 or (value := _value(found[0][0])) is None:
        return None
    counted = _COUNTED.match(text, found[0].end())
    is_relevant = not counted or counted[1] in problem or counted[1] in UNITS
    if not (is_relevant or _CONCLUSION.match(sentence)):
        return None
    return Final("", value, found[0][0], found[0].start(), announced=False)
