"""Fit the weights to labelled reports, moving from known weights as far as the labels warrant."""

from collections.abc import Callable, Sequence
from typing import Any

from cove_core.decision.weights import LARGEST_LOG_ODDS, MOST_SHARES, USERS_SCORE, Weights
from cove_core.report import Report

Limits = tuple[float | None, float | None]

_PRIOR_SPREAD = 1.5
"""By how many units of log-odds a signal's effect is expected to differ from the start's."""


def usual_limits(name: str) -> Limits:
    """No labels can make a signal count against what it says. A score does not say."""
    return None if name.startswith(USERS_SCORE) else 0.0, None


def fit_weights(
    reports: Sequence[Report],
    labels: Sequence[bool],
    start: Weights,
    *,
    importance: Sequence[float] | None = None,
    fit_priors: bool = True,
    limits: Callable[[str], Limits] = usual_limits,
    spread: float = _PRIOR_SPREAD,
) -> Weights:
    """The most probable weights within the limits."""
    import numpy as np
    from scipy.optimize import minimize
    from scipy.special import expit

    design = _Design(reports)
    names, tasks = design.names, design.tasks
    origin = np.array([*map(start.weight, names), *map(start.prior, tasks)])
    stiffness = np.array([*design.mean_squares(), *[1.0] * len(tasks)]) / spread**2
    is_right = np.array(labels, dtype=float)
    counts = np.ones(len(reports)) if importance is None else np.array(importance)

    def loss(weights: Any) -> tuple[float, Any]:
        log_odds, slopes = design.log_odds(weights)
        misfit = np.logaddexp(0, log_odds) - is_right * log_odds
        pull = stiffness * (weights - origin)
        gradient = slopes(counts * (expit(log_odds) - is_right)) + pull
        return counts @ misfit + pull @ (weights - origin) / 2, gradient

    bounds = list(map(limits, names))
    priors = [(None, None) if fit_priors else (p, p) for p in origin[len(names) :]]
    best = minimize(loss, origin, jac=True, method="L-BFGS-B", bounds=[*bounds, *priors]).x
    fitted = [round(float(weight), 3) for weight in best]
    return Weights(
        start.priors | dict(zip(tasks if fit_priors else (), fitted[len(names) :], strict=False)),
        start.signals | dict(zip(names, fitted, strict=False)),
    )


class _Design:
    """`Weights.confidences` for many reports at once. Columns are signals, and then tasks."""

    def __init__(self, reports: Sequence[Report]) -> None:
        import numpy as np

        claims = [[claim.signals for claim in report.evidence] or [{}] for report in reports]
        rows = [signals for own in claims for signals in own]
        self.names = sorted(set().union(*rows, *(report.features for report in reports)))
        self.tasks = sorted({report.task for report in reports})
        self._columns = {name: at for at, name in enumerate(self.names)}
        self._claims = self._matrix(rows)
        self._signals = self._matrix([report.features for report in reports])
        self._task = np.array([len(self.names) + self.tasks.index(r.task) for r in reports])
        sizes = np.array([len(own) for own in claims])
        self._starts = np.cumsum(sizes) - sizes
        self._owner = np.repeat(np.arange(len(reports)), sizes)
        self._shares = np.minimum(sizes, MOST_SHARES)
        self._others = (self._shares - 1) / np.maximum(sizes - 1, 1)

    def mean_squares(self) -> Any:
        """Of each signal, where it is given."""
        import numpy as np

        squares = self._claims.power(2).sum(0) + self._signals.power(2).sum(0)
        given = (self._claims != 0).sum(0) + (self._signals != 0).sum(0)
        return np.where(given, squares / np.maximum(given, 1), 1.0)[: len(self.names)]

    def log_odds(self, weights: Any) -> tuple[Any, Any]:
        """Each answer's log-odds of being right, and a function that gives their slopes."""
        import numpy as np

        odds = np.exp(-np.clip(self._claims @ weights, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))
        is_worst = odds == np.maximum.reduceat(odds, self._starts)[self._owner]
        as_worst = is_worst / np.add.reduceat(is_worst.astype(float), self._starts)[self._owner]
        counted = odds * (as_worst + (1 - as_worst) * self._others[self._owner])
        total = np.add.reduceat(counted, self._starts)

        def slopes(per_answer: Any) -> Any:
            per_claim = (per_answer / total)[self._owner] * counted
            per_task = np.bincount(self._task, per_answer, len(weights))
            return self._claims.T @ per_claim + self._signals.T @ per_answer + per_task

        return weights[self._task] + self._signals @ weights - np.log(total / self._shares), slopes

    def _matrix(self, rows: Sequence[dict[str, float]]) -> Any:
        from scipy.sparse import csr_array

        values = [value for row in rows for value in row.values()]
        at_row = [at for at, row in enumerate(rows) for _ in row]
        at_column = [self._columns[name] for row in rows for name in row]
        shape = (len(rows), len(self.names) + len(self.tasks))
        return csr_array((values, (at_row, at_column)), shape=shape, dtype=float)
