"""Bootstrap intervals."""

import math
import random
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeVar

Row = TypeVar("Row")


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def bootstrap(
    rows: Sequence[Row],
    statistic: Callable[[Sequence[Row]], float],
    group: Callable[[Row], Hashable] | None = None,
    rounds: int = 1000,
) -> Estimate:
    """A statistic with its 95% percentile interval. Rows of one group are drawn together."""
    groups: dict[Hashable, list[Row]] = {}
    for at, row in enumerate(rows):
        groups.setdefault(group(row) if group else at, []).append(row)
    clusters, draw = list(groups.values()), random.Random(0)
    values = [
        statistic([row for cluster in draw.choices(clusters, k=len(clusters)) for row in cluster])
        for _ in range(rounds)
    ]
    # A draw on which the statistic is undefined could lie at either end.
    lows = sorted(-math.inf if math.isnan(value) else value for value in values)
    highs = sorted(math.inf if math.isnan(value) else value for value in values)
    tail = rounds // 40
    return Estimate(statistic(rows), lows[tail], highs[-1 - tail])
