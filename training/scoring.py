"""Scores an exported model on lessons that it never saw, and fits the mix of its measures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import minimize
from scipy.stats import mannwhitneyu

from cove_core.checks.semantic.model import Model
from cove_core.checks.semantic.questions import Kind
from training.lessons import Lesson

UNFITTED = {kind: [1.0, 0.0, 0.0, 0.0] for kind in get_args(Kind)} | {"place": [0.0, 0.0, 0.5, 0.0]}

_PULL = 2.0
"""How hard a mix is drawn to the unfitted one, which matters where a kind has few lessons."""
_LEAST_FOR_A_SCORE = 5


class Result(NamedTuple):
    set_name: str
    kind: str
    is_right: bool
    measures: tuple[float, ...]


def results_of(model: Model, lessons: Sequence[Lesson]) -> list[Result]:
    """Only a lesson's first answer is judged: it is the claim that the excerpt was chosen for."""
    asked = [
        x.question
        if x.question.kind == "label"
        else replace(x.question, answers=x.question.answers[:1])
        for x in lessons
    ]
    return [
        Result(lesson.set_name, lesson.question.kind, lesson.verdicts[0].is_right, x.measures)
        for lesson, x in zip(lessons, model.opinions(asked), strict=True)
    ]


def fit_mixes(results: Sequence[Result]) -> dict[str, list[float]]:
    """For each kind of claim, weights and a bias that give the log of a likelihood ratio."""
    places = [
        x._replace(kind="place", measures=(0.0, 0.0, x.measures[2]))
        for x in results
        if x.kind == "field"
    ]
    results = [*results, *places]
    return {kind: _fit([x for x in results if x.kind == kind], UNFITTED[kind]) for kind in UNFITTED}


def aurocs(
    results: Sequence[Result], mixes: dict[str, list[float]]
) -> dict[str, tuple[int, float]]:
    """The number of claims and the AUROC, for each kind of claim, made-up language and set."""
    groups: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for result in results:
        name, _, language = result.set_name.partition("/")
        own = ["all", f"kind: {result.kind}", f"set: {name}"]
        for group in [*own, f"made up in: {language}"] if language else own:
            groups[group][result.is_right].append(np.dot(mixes[result.kind], [*result.measures, 1]))
    return {
        group: (len(right) + len(wrong), mannwhitneyu(right, wrong)[0] / len(right) / len(wrong))
        for group, (wrong, right) in sorted(groups.items())
        if min(len(right), len(wrong)) >= _LEAST_FOR_A_SCORE
    }


def _fit(results: list[Result], start: list[float]) -> list[float]:
    is_right = np.array([x.is_right for x in results])
    if len(set(is_right)) < 2:
        return start
    measures = np.array([[*x.measures, 1] for x in results])
    importance = 0.5 / np.where(is_right, is_right.mean(), 1 - is_right.mean())

    def loss(mix: np.ndarray) -> float:
        misfit = np.logaddexp(0, np.where(is_right, -1, 1) * (measures @ mix))
        return importance @ misfit + _PULL * np.sum((mix - start) ** 2)

    bounds = [(0, None)] * (len(start) - 1) + [(None, None)]
    return [round(float(weight), 3) for weight in minimize(loss, start, bounds=bounds).x]
