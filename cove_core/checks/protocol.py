"""The interface of a check. The built-in checks and the user's own use the same one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from cove_core.cases.case import Case
from cove_core.records import Evidence, Finding, Task


@dataclass(slots=True, kw_only=True)
class Answer:
    """A well-formed answer, as a check sees it."""

    value: Any
    """The typed value, or the text with no schema."""
    data: Any
    """The same as plain JSON data. Text, for an answer in prose."""
    task: Task
    case: Case
    """COVE's own record of the request. It is not part of the public API."""

    @property
    def question(self) -> str:
        return self.case.question

    @property
    def source(self) -> str:
        """All passages of the source as one text."""
        return self.case.source.text


@dataclass(slots=True)
class Score:
    """A metric from 0 (bad) to 1 (good). It shows in `Report.scores`."""

    name: str
    value: float


class Features(dict[str, float]):
    """Inputs for the fitted confidence, named `family.feature`."""


Result = Finding | Evidence | Score | Features

Check = Callable[[Answer], Iterable[Result] | None]
"""Yields findings, evidence and scores; nothing if it does not apply."""

Rule = Callable[[Any], bool | str | Finding | None]
"""Takes the value. True or None if the rule holds; else False, a message or a finding."""
