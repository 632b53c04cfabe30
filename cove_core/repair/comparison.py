"""Comparing two samples by value: fields, lists in any order, and free text."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cove_core.cases.case import Case
from cove_core.checks.fields.profiles import field_at
from cove_core.locales import listed
from cove_core.markers import CRITICAL_KEYWORD
from cove_core.schemas import Node
from cove_core.schemas.paths import Path, leaves
from cove_core.text.folding import words
from cove_core.text.language import guess_language
from cove_core.text.numbers import find_numbers

MIN_LIST_OVERLAP = 0.5
MAX_SIZE_DIFFERENCE = 0.2
MIN_EMBEDDING_COSINE = 0.85
# Word counts miss synonyms, so a faithful paraphrase scores lower than with embeddings.
MIN_WORD_COSINE = 0.5
_PROSE_WORDS = 5
_SENTENCE_WORDS = 40
_MAX_LOOSE_PAIRS = 10_000
_WORDING = frozenset(
    [
        "summary",
        "description",
        "explanation",
        "comment",
        "message",
        "reason",
        "reasoning",
        "rationale",
        "suggestion",
    ]
)
_COUNTED = re.compile(r"(\d[\d.,]*) ([^\W\d]{3,})")


class Comparison:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._has_rows = any(own.items.properties for own in case.root.properties.values())
        # Once the user marks critical fields, other single values may differ.
        keywords = leaves(case.schema.json if case.schema else {})
        self._marked = any(path[-1:] == (CRITICAL_KEYWORD,) for path, _ in keywords)

    def disputes(self, first: Any, second: Any, path: Path = ()) -> list[Path]:
        """The paths, at or below `path`, on which the two values disagree."""
        self._has_rows |= _has_rows(first) or _has_rows(second)
        return list(self._compare(first, second, path, self._case.root.at(path)))

    def _compare(self, a: Any, b: Any, path: Path, node: Node) -> Iterator[Path]:
        if node.get(CRITICAL_KEYWORD):
            agree = canonical(a) == canonical(b)
        elif isinstance(a, dict) and isinstance(b, dict):
            for key in {**a, **b}:
                yield from self._compare(a.get(key), b.get(key), (*path, key), node.child(key))
            return
        elif node.get("prefixItems"):  # a tuple's order has a meaning
            agree = a == b
        elif isinstance(a, list) and isinstance(b, list):
            agree = self._lists_agree(a, b, (*path, 0))
        elif isinstance(a, str) and isinstance(b, str) and self._is_free(path):
            ours, theirs = ({noun: n for n, noun in _COUNTED.findall(text)} for text in (a, b))
            agree = all(theirs.get(noun, count) == count for noun, count in ours.items())
        elif _are_prose(a, b) or (isinstance(a, str) and isinstance(b, str) and not path):
            agree = self._texts_agree(a, b)
        else:
            agree = self._marked or canonical(a) == canonical(b)
        if not agree:
            yield path

    def _is_free(self, path: Path) -> bool:
        """A summary or a comment, beside the rows that make the answer."""
        column = tuple(0 if isinstance(step, int) else step for step in path)
        field = field_at(self._case.schema, column)
        is_wording = bool(field.words & _WORDING) or (field.marked and field.role == "free")
        return self._has_rows and is_wording and not field.choices

    def _lists_agree(self, a: list[Any], b: list[Any], path: Path) -> bool:
        item, longer = self._case.root.at(path), max(len(a), len(b))
        if abs(len(a) - len(b)) > MAX_SIZE_DIFFERENCE * longer:
            return False
        critical = [key for key, node in item.properties.items() if node.get(CRITICAL_KEYWORD)]
        ours, theirs = (
            Counter(self._identity(row, critical, path) for row in rows) for rows in (a, b)
        )
        matched = (ours & theirs).total()
        # Sentences seldom recur word for word, so those left over are paired by similarity.
        left, right = list((ours - theirs).elements()), list((theirs - ours).elements())
        if len(left) * len(right) <= _MAX_LOOSE_PAIRS:
            if not self._marked and any(_differ_in_one(x, y) for x in left for y in right):
                return False
            for text in left:
                twins = (r for r in right if _are_prose(text, r) and self._texts_agree(text, r))
                if (twin := next(twins, None)) is not None:
                    matched += 1
                    right.remove(twin)
        return matched >= longer * (1 if critical else MIN_LIST_OVERLAP)

    def _is_wording(self, value: Any, path: Path, row: dict[str, Any]) -> bool:
        is_title = path[-1] == "title" and any(map(_are_prose, row.values()))
        return _are_prose(value) or (isinstance(value, str) and (is_title or self._is_free(path)))

    def _identity(self, row: Any, critical: list[str], path: Path) -> Any:
        """What makes two rows the same row: their critical fields, or else all but their prose."""
        if not isinstance(row, dict):
            return canonical(row)
        keys = critical or [k for k, v in row.items() if not self._is_wording(v, (*path, k), row)]
        return canonical({key: row.get(key) for key in keys} if keys else " ".join(row.values()))

    def _texts_agree(self, a: str, b: str) -> bool:
        locale = self._case.source.conventions
        numbers = [[n.values[0] for n in find_numbers(text, locale=locale)] for text in (a, b)]
        if self._case.task == "math" and all(numbers):
            return numbers[0][-1] == numbers[1][-1]
        ours, theirs = map(set, numbers)
        if ours - theirs and theirs - ours:
            return False
        shorter, longer = sorted((Counter(words(a)), Counter(words(b))), key=Counter.total)
        # "Isn't" is the two words "isn" and "t".
        negations = listed("negations", guess_language(f"{a} {b}")) | {"t"}
        one_denies = negations.isdisjoint(shorter) != negations.isdisjoint(longer)
        if one_denies and shorter.total() <= _SENTENCE_WORDS:
            return False
        if shorter <= longer and (shorter or not longer):
            return True
        if embed := self._case.policy.embed:
            vectors = [dict(enumerate(vector)) for vector in embed([a, b])]
            return _cosine(*vectors) > MIN_EMBEDDING_COSINE
        return _are_prose(a, b) and _cosine(shorter, longer) > MIN_WORD_COSINE


def _are_prose(*values: Any) -> bool:
    return all(isinstance(v, str) and len(v.split()) >= _PROSE_WORDS for v in values)


def _has_rows(data: Any) -> bool:
    return any(isinstance(step, int) for path, _ in leaves(data) for step in path[:-1])


def _differ_in_one(a: Any, b: Any) -> bool:
    """Two readings of one row, such as a finding at two lines."""
    return (
        isinstance(a, frozenset)
        and isinstance(b, frozenset)
        and len(a) == len(b) > 1
        and len(a - b) == 1
    )


def canonical(value: Any) -> Any:
    """A hashable form that ignores case, spacing, a closing full stop and the order of lists."""
    if isinstance(value, dict):
        return frozenset((k, canonical(v)) for k, v in value.items() if v is not None)
    if isinstance(value, list):
        return frozenset(Counter(map(canonical, value)).items())
    return " ".join(value.casefold().split()).rstrip(".") if isinstance(value, str) else value


def _cosine(a: dict[Any, Any], b: dict[Any, Any]) -> float:
    norm = math.hypot(*a.values()) * math.hypot(*b.values())
    return float(sum(a[key] * b.get(key, 0) for key in a) / norm) if norm else 0.0
