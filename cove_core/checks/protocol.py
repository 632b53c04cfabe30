"""The interface of a check. The built-in checks and the user's own use the same one."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from cove_core.cases.case import Case
from cove_core.records import Evidence, Finding, Task


@dataclass(slots=True)
class Signal:
    """What a check saw. It is about the claim at `path` and `position`, or else the whole answer.

    `value` is a guess at how far it moves the log-odds of being right: 1 speaks a little for
    the claim, and -5 strongly against it. A calibration learns how far to believe each name.
    """

    name: str
    value: float
    path: str = ""
    position: int | None = None


@dataclass(slots=True)
class Score:
    """A metric of the whole answer, from 0 (bad) to 1 (good). It shows in `Report.scores`."""

    name: str
    value: float


@dataclass(slots=True)
class Clear:
    """Withdraws an earlier doubt, and the signals against its claim."""

    finding: Finding


@dataclass(slots=True, kw_only=True)
class Answer:
    """A well-formed answer, with what the earlier checks saw in it."""

    value: Any
    """The typed value, or the text with no schema."""
    data: Any
    """The same as plain JSON data. Text, for an answer in prose."""
    task: Task
    case: Case
    """COVE's own record of the request. It is not part of the public API."""
    claims: list[Evidence] = field(default_factory=list)
    """Each field or sentence, with its span in the source and its signals."""
    findings: list[Finding] = field(default_factory=list)
    overall: dict[str, float] = field(default_factory=dict)
    """The signals about the answer as a whole."""
    analyses: dict[type, object] = field(default_factory=dict)
    """What a built-in check leaves for the domains. It is not part of the public API."""
    settled: set[tuple[str, int | None]] = field(default_factory=set)
    """The path and position of each claim that code is sure of, so that no model is asked."""
    is_taken: bool = False
    """A domain has judged it as a whole, so its words are not looked for in the source."""

    @property
    def question(self) -> str:
        return self.case.question

    @property
    def source(self) -> str:
        """All passages of the source as one text."""
        return self.case.source.text

    @property
    def signals(self) -> list[Signal]:
        """Every signal so far."""
        return [Signal(name, value) for name, value in self.overall.items()] + [
            Signal(name, value, claim.path, claim.position)
            for claim in self.claims
            for name, value in claim.signals.items()
        ]


Result = Finding | Evidence | Signal | Score | Clear
Results = Iterable[Result] | None

Check = Callable[[Answer], Results | Awaitable[Results] | AsyncIterable[Result]]
"""Yields what it sees; nothing if it does not apply."""

Rule = Callable[[Any], Any]
"""Takes the value. True or None if the rule holds; else False, messages or findings."""


@dataclass(frozen=True)
class Instead:
    """In `checks=`, puts your check in the place of the built-in one of that name."""

    name: str
    check: Check

    def __call__(self, answer: Answer) -> Results | Awaitable[Results] | AsyncIterable[Result]:
        return self.check(answer)
