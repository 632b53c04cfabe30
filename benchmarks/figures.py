"""From each answer's confidence and verdict to figures, with intervals resampled by context."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatch
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from benchmarks.examples import SEEN_IN_TRAINING, Example

ROUNDS = 1000
BINS = 10
SHARE_RIGHT = 0.75
MEANS = {
    "mean of fields": ("fields",),
    "mean of planted": ("planted",),
    "mean of records": ("fields", "planted"),
    "mean of prose": ("prose",),
    "mean of all": ("fields", "planted", "prose"),
}


class Outcome(NamedTuple):
    confidence: float
    accepted: bool
    cost_a_call: bool | None = None
    spoilt: bool | None = None
    """These two are measured on right records only."""


Scored = Sequence[tuple[Example, Outcome]]
Draws = dict[str, np.ndarray]
"""Each measure on the sample itself, and then on each resampling of it."""
Figures = dict[str, dict[str, list[float]]]
"""By line and measure: the value, and the two ends of its 95% interval."""


def score(examples: Sequence[Example], outcomes: Iterable[tuple[Any, ...]]) -> Figures:
    """A line for each set, each mean over sets, and each kind of planted fault."""
    scored = [(e, Outcome(*outcome)) for e, outcome in zip(examples, outcomes, strict=True)]
    sets = _split(scored, lambda example: example.set_name)
    lines = {name: _draws(rows, name) for name, rows in sets.items()}
    unseen = {s: rows for s, rows in sets.items() if rows[0][0].group not in SEEN_IN_TRAINING}
    for name, families in MEANS.items():
        if members := [lines[s] for s, rows in unseen.items() if rows[0][0].family in families]:
            lines[name] = _mean(members)
    golds = {(e.set_name, e.id): (e, outcome) for e, outcome in scored if e.correct}
    for kind, twins in sorted(_split([s for s in scored if s[0].fault], lambda e: e.fault).items()):
        pairs = [*twins, *(golds[twin.set_name, twin.id] for twin, _ in twins)]
        lines[f"fault: {kind}"] = _draws(pairs, kind)
    return {name: _intervals(draws) for name, draws in lines.items()}


def mean_of(scored: Scored, patterns: Sequence[str], pooled: bool) -> dict[str, list[float]]:
    """The mean over the sets that match, or the figures of all their rows as one set."""
    own = [(e, o) for e, o in scored if any(fnmatch(e.set_name, p) for p in patterns)]
    sets = _split(own, lambda example: "pooled" if pooled else example.set_name)
    return _intervals(_mean([_draws(rows, name) for name, rows in sets.items()])) if own else {}


def _split(scored: Scored, key: Callable[[Example], str]) -> dict[str, Scored]:
    parts = defaultdict(list)
    for example, outcome in scored:
        parts[key(example)].append((example, outcome))
    return parts


def _draws(scored: Scored, seed: str) -> Draws:
    scored = sorted(scored, key=lambda pair: pair[1].confidence)
    correct = np.array([example.correct for example, _ in scored])
    confidence, accepted, cost_a_call, spoilt = np.array([o for _, o in scored], dtype=float).T
    counts = _resampled([example.context_id for example, _ in scored], seed)
    right, wrong = counts * correct, counts * ~correct
    caught, flagged = wrong @ (1 - accepted), counts @ (1 - accepted)
    with np.errstate(invalid="ignore"):
        return {
            "right": right.sum(1),
            "wrong": wrong.sum(1),
            "auroc": _auroc(confidence, right, wrong),
            "false_alarms": _share(1 - accepted, right),
            "wrong_accepted": _share(accepted, wrong),
            "f1": 2 * caught / (flagged + wrong.sum(1)),
            "wrong_sure": _share(confidence >= 0.9, wrong),
            "right_sure": _share(confidence >= 0.8, right),
            "calibration_error": _calibration_error(confidence, correct, right, wrong),
            "cost_a_call": _share(cost_a_call, right[:, correct], correct),
            "spoilt": _share(spoilt, right[:, correct], correct),
        }


def _resampled(contexts: list[int], seed: str) -> np.ndarray:
    """How often each row is drawn in each round. The first round is the sample itself."""
    names, context_of = np.unique(contexts, return_inverse=True)
    # A set's real outputs and its twins share contexts, so they share draws too.
    random = np.random.default_rng(crc32(seed.partition("/")[0].encode()))
    draws = random.multinomial(len(names), np.full(len(names), 1 / len(names)), ROUNDS)
    return np.vstack([np.ones(len(names)), draws])[:, context_of]


def _share(
    holds: np.ndarray, counts: np.ndarray, among: np.ndarray | slice = slice(None)
) -> np.ndarray:
    return counts @ holds[among] / counts.sum(1)


def _auroc(ascending: np.ndarray, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """The chance that a right answer gets a higher confidence than a wrong one. A tie is half."""
    starts = np.unique(ascending, return_index=True)[1]
    right, wrong = (np.add.reduceat(counts, starts, axis=1) for counts in (right, wrong))
    return (right * (wrong.cumsum(1) - wrong / 2)).sum(1) / (right.sum(1) * wrong.sum(1))


def _calibration_error(
    confidence: np.ndarray, correct: np.ndarray, right: np.ndarray, wrong: np.ndarray
) -> np.ndarray:
    """The mean gap between confidence and accuracy over equal bins, if 75% were right."""
    weights = SHARE_RIGHT * right / right.sum(1, keepdims=True)
    weights += (1 - SHARE_RIGHT) * wrong / wrong.sum(1, keepdims=True)
    bins = np.eye(BINS)[np.minimum(confidence * BINS, BINS - 1).astype(int)]
    return np.abs((weights * (confidence - correct)) @ bins).sum(1)


def _mean(sets: list[Draws]) -> Draws:
    """Each set counts alike. A measure is averaged over the sets that have it."""
    means = {}
    for name in sets[0]:
        if draws := [s[name] for s in sets if not np.isnan(s[name][0])]:
            means[name] = (np.sum if name in ("right", "wrong") else np.mean)(draws, axis=0)
    return means


def _intervals(draws: Draws) -> dict[str, list[float]]:
    return {
        name: np.round([values[0], *np.nanpercentile(values[1:], [2.5, 97.5])], 4).tolist()
        for name, values in draws.items()
        if not np.isnan(values[0])
    }
