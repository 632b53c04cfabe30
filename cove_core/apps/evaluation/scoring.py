"""Comparing an answer with the gold, in one way for every arm. The verifier sees none of this."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from statistics import fmean
from typing import Any, NamedTuple

from cove_core.apps.evaluation.mentions import affirms, have_same_figures, is_denied, plain_words
from cove_core.apps.evaluation.questions import GoldRow
from cove_core.checks.code.blocks import python_blocks, quietly
from cove_core.policy import Runner
from cove_core.text.dates import find_dates
from cove_core.text.numbers import Number, find_numbers

_CHART_TOLERANCE = Decimal("0.05")
_AROUND_A_NUMBER = " \n$€£%.*"
_YEAR = re.compile(r"(?:19|20)\d\d")
_ANSWER_MARK = re.compile(r"\banswer\W{0,2}(?::|is\b)|####|\\boxed", re.IGNORECASE)


class Grade(NamedTuple):
    exact: bool
    lenient: bool
    fields: float | None = None
    """The share of the gold's fields that are right, by the lenient score."""


def grade(value: Any, row: GoldRow, runner: Runner | None = None) -> Grade:
    """`value` is data for a row with fields and text for any other, or None if there is none."""
    if value is None:
        return Grade(False, False, 0 if row.gold.fields else None)
    if fields := row.gold.fields:
        right = fields_right(value, fields).values()
        return Grade(_equal(value, fields, _identical), all(right), fmean(right))
    if row.gold.tests:
        assert runner, "a set with tests is refused before it starts"
        program = _program(value)
        passed = all(runner(program, test) is None for test in row.gold.tests)
        return Grade(passed, passed)
    grades = [_grade_text(value, answer, row) for answer in row.gold.answers or ()]
    return max(grades, key=lambda grade: (grade.exact, grade.lenient))


def fields_right(value: Any, gold: dict[str, Any]) -> dict[str, bool]:
    """Ignores case, spacing, punctuation, a list's order and the spelling of a date or number."""
    given = value if isinstance(value, dict) else {}
    return {key: _equal(given.get(key), right, _same) for key, right in gold.items()}


def exact_match(text: str | None, answers: list[str]) -> bool:
    """Equal but for case, articles, and punctuation outside numbers."""
    return any(plain_words(text) == plain_words(answer) for answer in answers)


def lenient_match(text: str | None, answers: list[str]) -> bool:
    """The gold stands in the answer, and is not denied there; a yes or no must come first."""
    text = text or ""
    if (first := plain_words(answers[0])) in ("yes", "no"):
        return plain_words(text).split()[:1] == [first]
    return exact_match(text, answers) or any(
        affirms(text, answer) or affirms(_in_digits(text), _in_digits(answer)) for answer in answers
    )


def final_number(text: str, question: str = "") -> Number | None:
    """The number after "Answer:", or else the last one.

    Given the question, "18 dollars in 2 days" ends in 18 if the question says 2 days.
    """
    *before, marked = _ANSWER_MARK.split(text)
    # Below a bare "Answer:" may stand the result, or else the whole working.
    line = (marked if "\n" in marked.strip() else marked.strip()).partition("\n")[0]
    is_marked = bool(before and _numbers(line))
    if not is_marked:
        line = next(filter(_numbers, reversed(text.splitlines())), "")
    numbers = _numbers(line.rpartition("=")[2]) or _numbers(line)
    given = {number.values[0] for number in find_numbers(question, words=True)}
    new = [number for number in numbers if number.values[0] not in given]
    return (new or numbers)[0 if is_marked else -1] if numbers else None


def _grade_text(text: str, answer: str, row: GoldRow) -> Grade:
    task, gold = row.question.task, _lone_number(answer)
    if gold is None:
        return Grade(exact_match(text, [answer]), lenient_match(text, [answer]))
    stated = final_number(text) if task == "math" else _lone_number(text)
    exact = stated is not None and stated.values[0] == gold.values[0]
    if task in ("math", "visual_qa"):  # their replies are full of other numbers
        candidates = [final_number(text), final_number(text, row.question.text)]
    else:
        candidates = list(_affirmed(text, words=True))
    is_estimate = task == "visual_qa" and not _YEAR.fullmatch(answer)
    return Grade(exact, exact or any(n and _close(n, gold, is_estimate) for n in candidates))


def _close(given: Number, gold: Number, is_estimate: bool) -> bool:
    """Equal once rounded to the gold's decimals. One of the two may leave out a scale word."""
    pairs = [(given.values, gold.values), (given.unscaled, gold.values)]
    pairs += [(given.values, gold.unscaled)]
    for ours, right in ((a[0], b[0]) for a, b in pairs if a and b):
        decimals = -int(right.as_tuple().exponent)
        rounding = Decimal(5).scaleb(-decimals - 1) if decimals > 0 else 0
        if abs(ours - right) <= max(rounding, abs(right) * _CHART_TOLERANCE * is_estimate):
            return True
    return False


def _in_digits(text: str) -> str:
    """The text, with each number in one spelling."""
    for number in reversed(list(find_numbers(text, words=True))):
        text = f"{text[: number.start]} {number.values[0].normalize():f} {text[number.end :]}"
    return text


def _numbers(text: str) -> list[Number]:
    return list(_affirmed(text, words=False)) or list(_affirmed(text, words=True))


def _affirmed(text: str, words: bool) -> Iterator[Number]:
    return (n for n in find_numbers(text, words=words) if not is_denied(text, n.start, n.end))


def _lone_number(text: str) -> Number | None:
    number = next(find_numbers(text), None)
    rest = text[: number.start] + text[number.end :] if number else text
    return None if rest.strip(_AROUND_A_NUMBER) else number


def _program(text: str) -> str:
    """The reply's code, without any block that only shows how to call it."""
    with quietly():
        blocks = python_blocks(text, "", "python")
    needed = [block for block in blocks if block.defines or block.code.startswith("import ")]
    return "\n".join(block.code for block in needed or blocks)


def _equal(given: Any, right: Any, same: Callable[[Any, Any], bool]) -> bool:
    """Objects by the gold's keys, lists in any order, and all else by `same`."""
    if isinstance(right, dict) and isinstance(given, dict):
        return all(_equal(given.get(key), item, same) for key, item in right.items())
    if isinstance(right, list) and isinstance(given, list):
        unmatched = list(given)
        for item in right:
            at = next((i for i, ours in enumerate(unmatched) if _equal(ours, item, same)), None)
            if at is None:
                return False
            del unmatched[at]
        return not unmatched
    return same(given, right)


def _identical(given: Any, right: Any) -> bool:
    return bool(given == right) and isinstance(given, bool) == isinstance(right, bool)


def _same(given: Any, right: Any) -> bool:
    ours, theirs = _lone_number(str(given)), _lone_number(str(right))
    if ours and theirs:
        return ours.values[0] == theirs.values[0]
    if not (isinstance(given, str) and isinstance(right, str)):
        return _identical(given, right)
    is_alike = _letters(given) == _letters(right) and have_same_figures(given, right)
    return is_alike or bool(_days(given) & _days(right))


def _days(text: str) -> set[Any]:
    """The day that a text means, if it is a date and nothing else. 04-06-2018 is 4 June."""
    days = [
        day for d in find_dates(text) if d.end - d.start == len(text.strip()) for day in d.values
    ]
    first_number = int(re.findall(r"\d+", text)[0]) if days else 0
    return {day for day in days if day.day == first_number} or set(days)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
