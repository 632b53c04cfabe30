"""Cross-metric anomaly detection (CMAD): metrics that disagree make an answer suspect."""

import random
from collections.abc import Collection, Mapping
from math import log
from typing import Any

MIN_OBSERVATIONS = 10
CONTAMINATION = 0.1
SCORE_STEP = 0.05
"""The history keeps scores to this precision."""

_TREES, _SAMPLE = 100, 256

Row = tuple[float, ...]
Tree = list[tuple[int, float, int, int, float]]
"""For each node: feature, threshold, left and right child (-1 at a leaf), and path length."""


def disagreement(scores: Collection[float]) -> float:
    """(min(1, 4 × variance) + range) / 2. It is 0 for equal scores, even if all are bad."""
    if not scores:
        return 0.0
    mean = sum(scores) / len(scores)
    variance = sum((score - mean) ** 2 for score in scores) / len(scores)
    return (min(1.0, 4 * variance) + max(scores) - min(scores)) / 2


def anomaly(scores: Mapping[str, float], forest: "Forest | None") -> float:
    """The disagreement alone or, with a history, 0.6 of it and 0.4 of the forest's verdict."""
    base = disagreement(scores.values())
    if forest is None:
        return base
    return 0.6 * base + 0.4 * forest.outlier(tuple(scores[name] for name in sorted(scores)))


class Forest:
    """An isolation forest: fitted by scikit-learn, then scored from plain lists."""

    def __init__(self, history: Mapping[Row, int]) -> None:
        from sklearn.ensemble import IsolationForest  # type: ignore[import-untyped, unused-ignore]

        rng, rows = random.Random(0), sorted(history)
        drawn = rng.choices(rows, [history[row] for row in rows], k=_SAMPLE)
        # Undo the rounding. Equal rows cannot be split, so nothing would stand out from them.
        sample = [tuple(x + rng.uniform(-0.5, 0.5) * SCORE_STEP for x in row) for row in drawn]
        fitted = IsolationForest(n_estimators=_TREES, contamination=CONTAMINATION, random_state=0)
        fitted.fit(sample)
        self._trees = [_plain(estimator.tree_) for estimator in fitted.estimators_]
        self._threshold = -float(fitted.offset_)
        self._strangest = -float(fitted.score_samples(sample).min())
        self._known: dict[Row, float] = {}  # at most one for each rounded row

    def outlier(self, row: Row) -> float:
        """0 among the usual nine tenths of the history, rising to 1 at its strangest row."""
        row = tuple(round(min(max(x, 0), 1) / SCORE_STEP) * SCORE_STEP for x in row)
        if row not in self._known:
            excess = (self.score(row) - self._threshold) / (self._strangest - self._threshold or 1)
            self._known[row] = min(max(excess, 0.0), 1.0)
        return self._known[row]

    def score(self, row: Row) -> float:
        """The usual anomaly score: the sooner the trees isolate a row, the nearer to 1."""
        total = 0.0
        for tree in self._trees:
            feature, threshold, left, right, length = tree[0]
            while left >= 0:
                node = left if row[feature] <= threshold else right
                feature, threshold, left, right, length = tree[node]
            total += length
        return float(2 ** (-total / _TREES / _mean_path(_SAMPLE)))


def _plain(tree: Any) -> Tree:
    depths, sizes = tree.compute_node_depths().tolist(), tree.n_node_samples.tolist()
    lengths = [depth - 1 + _mean_path(size) for depth, size in zip(depths, sizes, strict=True)]
    columns = (tree.feature, tree.threshold, tree.children_left, tree.children_right)
    return list(zip(*(column.tolist() for column in columns), lengths, strict=True))


def _mean_path(size: int) -> float:
    """How many more splits it would take, on average, to isolate one of this many rows."""
    if size <= 2:
        return size - 1.0
    return 2 * (log(size - 1) + 0.5772156649) - 2 * (size - 1) / size
