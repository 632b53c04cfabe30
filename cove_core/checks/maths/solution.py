"""The steps and the final result of a worked solution, in prose or in fields."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cove_core.cases.case import Case
from cove_core.cases.tasks import RESULT_FIELDS
from cove_core.checks.arithmetic import Equation, evaluate, find_equations
from cove_core.checks.arithmetic.tokens import unit_of
from cove_core.records import Evidence, Finding, Severity, Status
from cove_core.schemas.paths import Path, format_path, leaves
from cove_core.text.currencies import SIGNS
from cove_core.text.numbers import DIGITS
from cove_core.text.scales import scale_at
from cove_core.text.sentences import find_sentences

_VALUE = (
    r"-?\\[dt]?frac\{\d{1,20}\}\{\d{1,20}\}"
    rf"|(?:(?<![\w)])[-−]\\?[{SIGNS}]?)?(?:{DIGITS})(?:\{{,\}}[\d.]*\d)*(?:e-?\d+)?"
    r"(?:(?: \d{1,2})?/\d+)?"
)
_NUMBER = re.compile(_VALUE)
_ANNOUNCEMENT = re.compile(
    r"(?:\\boxed\{|^####(?= ?[-$\d.,]+\s*\Z)|^A:"
    r"|\b(?:answer|final result)\b[* ]{0,3}(?:is\b:?|:|=))"
    rf"[\s*{SIGNS}\\(\[]{{0,10}}(?:(?:about|approximately|boxed\{{|[a-z] ?=) ?[{SIGNS}]?)?"
    rf"(?P<value>{_VALUE})",
    re.IGNORECASE | re.MULTILINE,
)
_MORE_ARITHMETIC = re.compile(r"[^.\n=]{0,80}=")
_COUNTED = re.compile(r" ([a-z]+)")
_CONCLUSION = re.compile(r"\W*(?:so|therefore|thus|hence|in total|altogether)\b", re.IGNORECASE)
_LONGEST_PROBLEM = 20_000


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

    def doubt(self, code: str, message: str, severity: Severity = "error") -> Finding:
        return Finding(
            code, self.path, message, severity, self.position, self.snippet, certain=False
        )


@dataclass(slots=True)
class Final:
    """The number that the solution gives as its result."""

    path: str
    value: Decimal
    text: str
    position: int | None = None
    announced: bool = True
    """False if it is only the number that the closing sentence holds."""

    def fault(self, code: str, message: str, *, certain: bool) -> Finding:
        return Finding(code, self.path, message, "error", self.position, self.text, certain=certain)

    def evidence(self, *, is_derived: bool, fault: Finding | None) -> Evidence:
        status: Status = "unsupported" if fault else "derived" if is_derived else "unchecked"
        note = fault.message if fault else "" if is_derived else "No stated step gives this result."
        return Evidence(self.path, self.text, status, note=note, position=self.position)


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


def problem_of(case: Case) -> str:
    """The text that holds the givens, or nothing if it is a document and not a word problem."""
    has_context = case.source and not (case.source_is_prompt and case.question)
    parts = [case.source.text, case.question] if has_context else [case.question]
    return "\n".join(parts) if sum(map(len, parts)) <= _LONGEST_PROBLEM else ""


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
    values = (_value(_with_scale(match)) for match in _NUMBER.finditer(text))
    return [value for value in values if value is not None]


def _with_scale(number: re.Match[str], group: str | int = 0) -> str:
    """A number's text, with the word after it if that is one such as "million"."""
    text, end = number.string, number.end(group)
    scale = scale_at(text, end + text.startswith(" ", end), len(text))
    return text[number.start(group) : scale.end if scale and scale.is_sure else end]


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
    found = list(map(_with_scale, _NUMBER.finditer(text)))
    if len(found) == 1 and (number := _value(found[0])) is not None:
        return Final(format_path(path), number, found[0])
    return _announced(format_path(path), text)


def _announced(path: str, text: str) -> Final | None:
    for match in reversed(list(_ANNOUNCEMENT.finditer(text))[-3:]):
        value = _value(written := _with_scale(match, "value"))
        if value is not None and not _MORE_ARITHMETIC.match(text, match.end()):
            return Final(path, value, written, match.start("value"))
    return None


def _closing_number(text: str, steps: list[Step], problem: str) -> Final | None:
    """The one number of a last sentence that concludes, or counts what the problem counts."""
    text = text.rstrip()
    ending = max(steps[-1].equation.end if steps else 0, len(text) - 400)
    start, _ = [(0, 0), *find_sentences(text[ending:])][-1]
    sentence = text[ending + start :]
    found = list(_NUMBER.finditer(text, len(text) - len(sentence)))
    if len(found) != 1 or (value := _value(written := _with_scale(found[0]))) is None:
        return None
    counted = _COUNTED.match(text, found[0].start() + len(written))
    is_relevant = not counted or counted[1] in problem or unit_of(counted[1])
    if not (is_relevant or _CONCLUSION.match(sentence)):
        return None
    return Final("", value, written, found[0].start(), announced=False)
