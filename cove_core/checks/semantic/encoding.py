"""A question as the numbers that the model takes.

All answers follow the excerpt in one row. Each sees the question, the excerpt and itself, and
nothing sees an answer. So one pass judges them all, and the model points at a value unprompted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cove_core.checks.semantic.questions import Question
from cove_core.checks.semantic.terms import find_terms, terms
from cove_core.checks.semantic.tokens import Vocabulary
from cove_core.text.folding import Place

INPUTS = ("tokens", "positions", "marks", "groups")
START, SEPARATOR = 0, 2
SHARED, PADDING = 0, -1
"""Groups. That of an answer is its number, from 1."""
# A token's mark is that of its part, plus how its word matches the other parts.
TOPIC, SETTING, EXCERPT, ANSWER, MARKS = 0, 2, 4, 7, 10

_MOST_TOPIC, _MOST_SETTING, _MOST_ANSWER, _MOST_EXCERPT = 44, 56, 96, 380
_EXCERPT_POSITION = 112


@dataclass(slots=True)
class Part:
    """Where a text lies in the row."""

    first: int
    offsets: list[Place]

    def tokens(self, place: Place | None = None) -> list[int]:
        """Those that overlap a place in the text, or else all."""
        return [
            at
            for at, (start, end) in enumerate(self.offsets, self.first)
            if place is None or (start < place[1] and end > place[0])
        ]

    def place(self, first: int, last: int) -> Place:
        return self.offsets[first - self.first][0], self.offsets[last - self.first][1]


@dataclass(slots=True)
class Encoded:
    columns: list[tuple[int, int, int, int]]
    """For each token, its value for each of `INPUTS`."""
    excerpt: Part = field(default_factory=lambda: Part(0, []))
    answers: list[Part] = field(default_factory=list)


def encode(question: Question, vocabulary: Vocabulary) -> Encoded:
    row = Encoded([(START, 0, TOPIC, SHARED)])

    def add(text: str, marks: list[int], most: int, position: int, group: int = SHARED) -> Part:
        tokens = vocabulary.split(text)[:most]
        part = Part(len(row.columns), [place for _, place in tokens])
        for at, (token, (_, end)) in enumerate(tokens):
            row.columns.append((token, position + at, marks[end - 1], group))
        return part

    text, topic, setting = question.excerpt.text, question.topic, question.setting
    read = [term.text for term in find_terms(text)]
    in_excerpt, pairs = set(read), set(pairwise(read))
    in_topic, in_setting = set(terms(topic)), set(terms(setting))

    add(setting, _marks(setting, SETTING, lambda _, x: x in in_excerpt), _MOST_SETTING, 1)
    marks = _marks(topic, TOPIC, lambda _, x: x in in_excerpt)
    add(topic, marks, _MOST_TOPIC, len(row.columns))
    row.columns.append((SEPARATOR, len(row.columns), TOPIC, SHARED))
    answer_position = len(row.columns)
    marks = _marks(text, EXCERPT, lambda _, x: 2 if x in in_topic else x in in_setting)
    row.excerpt = add(text, marks, _MOST_EXCERPT, _EXCERPT_POSITION)
    row.columns.append((SEPARATOR, _EXCERPT_POSITION + len(row.excerpt.offsets), EXCERPT, SHARED))
    for group, answer in enumerate(question.answers, 1):
        answer = answer if any(map(str.isalnum, answer)) else f"{answer} ?"
        marks = _marks(answer, ANSWER, lambda a, b: (b in in_excerpt) + ((a, b) in pairs))
        row.answers.append(add(answer, marks, _MOST_ANSWER, answer_position, group))
    return row


def batch(rows: Sequence[Encoded]) -> dict[str, NDArray[np.int64]]:
    table = np.zeros((len(INPUTS), len(rows), max(len(row.columns) for row in rows)), np.int64)
    table[INPUTS.index("groups")] = PADDING
    for at, row in enumerate(rows):
        table[:, at, : len(row.columns)] = np.array(row.columns).T
    return dict(zip(INPUTS, table, strict=True))


def _marks(text: str, base: int, match: Callable[[str, str], int]) -> list[int]:
    """A mark for each character. `match` takes the term before, and the character's own."""
    marks, before = [base] * len(text), ""
    for start, end, term in find_terms(text):
        if level := match(before, term):
            marks[start:end] = [base + level] * (end - start)
        before = term
    return marks
