"""A logistic regression that scikit-learn fits and plain Python scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, isfinite
from statistics import fmean, pstdev
from typing import NamedTuple

from cove_core.errors import needs_extra


class Term(NamedTuple):
    weight: float
    usual: float
    """The value that stands in when the input is missing."""
    low: float
    high: float
    """The range seen in fitting. Beyond it the weight is a guess, so inputs are clipped."""


@dataclass(frozen=True)
class Logistic:
    intercept: float
    """The log-odds when every input has its usual value."""
    terms: dict[str, Term]

    def probability(self, inputs: Mapping[str, float]) -> float:
        """Unknown, missing and non-finite inputs change nothing."""
        odds = self.intercept
        for name, value in inputs.items():
            if (term := self.terms.get(name)) and isfinite(value):
                weight, usual, low, high = term
                odds += weight * ((low if value < low else high if value > high else value) - usual)
        return 1 / (1 + exp(-min(max(odds, -30), 30)))


def fit_logistic(
    rows: Sequence[Mapping[str, float]], labels: Sequence[bool], *, strength: float = 0.3
) -> Logistic:
    """`strength` is scikit-learn's C, on inputs scaled to unit variance."""
    with needs_extra("fit"):
        from sklearn.linear_model import LogisticRegression

    columns = {name: _column(name, rows) for name in sorted(set().union(*rows))}
    columns = {name: column for name, column in columns.items() if len(set(column[1])) > 1}
    spreads = {name: _spread(values) for name, (_, values) in columns.items()}
    scaled = [
        [(v - usual) / spreads[name] for v in values] for name, (usual, values) in columns.items()
    ]
    # A column of zeros lets rows with no inputs fit their base rate.
    matrix = list(zip(*scaled, [0.0] * len(rows), strict=True))
    fitted = LogisticRegression(C=strength, max_iter=1000).fit(matrix, labels)
    terms = {
        name: Term(*map(_rounded, (weight / spreads[name], usual, min(values), max(values))))
        for (name, (usual, values)), weight in zip(columns.items(), fitted.coef_[0], strict=False)
    }
    return Logistic(_rounded(fitted.intercept_[0]), terms)


def _column(name: str, rows: Sequence[Mapping[str, float]]) -> tuple[float, list[float]]:
    """An input's usual value, and its value in each row."""
    given = {
        at: float(row[name]) for at, row in enumerate(rows) if name in row and isfinite(row[name])
    }
    # An input that has one value whenever it is there is a flag: its absence means 0.
    usual = fmean(given.values()) if len(set(given.values())) > 1 else 0.0
    return usual, [given.get(at, usual) for at in range(len(rows))]


def _spread(values: list[float]) -> float:
    # A rare flag has a tiny deviation, which would free its weight from the penalty.
    return max(pstdev(values), (max(values) - min(values)) / 5)


def _rounded(value: float) -> float:
    return float(f"{value:.5g}")
