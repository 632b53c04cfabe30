"""The isolation forest of CMAD.

It is not scikit-learn's, because forests are fitted in the background. Importing that library takes
seconds, and a process that forked meanwhile would have to wait, or leave its child a locked import.
"""

import random
from collections.abc import Mapping, Sequence
from math import log, log2
from typing import NamedTuple

from cove_core.decision.anomaly import disagreement

MIN_OBSERVATIONS = 10
SCORE_STEP = 0.05
"""The history keeps scores to this precision."""

_CONTAMINATION = 0.1
_TREES, _SAMPLE = 100, 256
_MAX_DEPTH = int(log2(_SAMPLE))

Point = tuple[float, ...]
"""The metrics' scores, in the order of their names."""


class _Split(NamedTuple):
    metric: int
    threshold: float
    below: "_Split | float"
    above: "_Split | float"
    """A leaf is the length of the path that isolates its points."""


class Forest:
    def __init__(self, history: Mapping[Point, int]) -> None:
        rng, points = random.Random(0), sorted(history)
        drawn = rng.choices(points, [history[point] for point in points], k=_SAMPLE)
        # Undo the rounding. Equal points cannot be split, so nothing would stand out from them.
        sample = [tuple(x + rng.uniform(-0.5, 0.5) * SCORE_STEP for x in point) for point in drawn]
        self._trees = [_grow(sample, 0, rng) for _ in range(_TREES)]
        scores = sorted(map(self.score, sample))
        self._threshold, self._strangest = scores[int(_SAMPLE * (1 - _CONTAMINATION))], scores[-1]
        self._known: dict[Point, float] = {}  # at most one for each rounded point

    def outlier(self, point: Point) -> float:
        """0 among the usual nine tenths of the history, rising to 1 at its strangest point."""
        point = tuple(round(min(max(x, 0), 1) / SCORE_STEP) * SCORE_STEP for x in point)
        if point not in self._known:
            excess = self.score(point) - self._threshold
            self._known[point] = min(max(excess / (self._strangest - self._threshold or 1), 0), 1)
        return self._known[point]

    def score(self, point: Point) -> float:
        """The usual anomaly score: the sooner the trees isolate a point, the nearer to 1."""
        total = 0.0
        for node in self._trees:
            while isinstance(node, _Split):
                node = node.below if point[node.metric] <= node.threshold else node.above
            total += node
        return float(2 ** (-total / _TREES / _mean_path(_SAMPLE)))


def anomaly(scores: Mapping[str, float], forest: Forest | None) -> float:
    """The disagreement alone or, with a history, 0.6 of it and 0.4 of the forest's verdict."""
    base = disagreement(scores.values())
    if forest is None:
        return base
    return 0.6 * base + 0.4 * forest.outlier(tuple(scores[name] for name in sorted(scores)))


def _grow(points: Sequence[Point], depth: int, rng: random.Random) -> _Split | float:
    if len(points) <= 1 or depth == _MAX_DEPTH:
        return depth + _mean_path(len(points))
    metric = rng.randrange(len(points[0]))
    values = [point[metric] for point in points]
    threshold = rng.uniform(min(values), max(values))
    below = _grow([point for point in points if point[metric] <= threshold], depth + 1, rng)
    above = _grow([point for point in points if point[metric] > threshold], depth + 1, rng)
    return _Split(metric, threshold, below, above)


def _mean_path(size: int) -> float:
    """How many more splits it would take, on average, to isolate one of this many points."""
    if size <= 2:
        return max(size - 1.0, 0.0)
    return 2 * (log(size - 1) + 0.5772156649) - 2 * (size - 1) / size
