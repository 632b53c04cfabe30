"""The model behind every confidence.

Each claim starts with an equal share of the answer's prior odds of being wrong, and its signals
multiply that share. The answer's odds of being wrong are the sum over its claims, multiplied by
the signals about the whole answer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp, log

Signals = Mapping[str, float]

PRIOR = 0.7
"""The confidence with no evidence: about the share of right answers in the recorded sets."""
MOST_SHARES = 8
"""A longer answer counts as its worst claim and seven average ones, so one fault still shows."""
USERS_SCORE = "score."
LARGEST_LOG_ODDS = 30.0

_PRIOR_LOG_ODDS = log(PRIOR / (1 - PRIOR))


@dataclass(frozen=True)
class Weights:
    priors: dict[str, float]
    """For each task, the log-odds that an answer is right."""
    signals: dict[str, float]
    """How far to believe each signal: 1 takes it at its word, and 0 ignores it."""

    def prior(self, task: str) -> float:
        return self.priors.get(task, _PRIOR_LOG_ODDS)

    def weight(self, name: str) -> float:
        return self.signals.get(name, 0.0 if name.startswith(USERS_SCORE) else 1.0)

    def support(self, signals: Signals) -> float:
        total = 0.0
        for name, value in signals.items():
            total += self.weight(name) * value
        return min(max(total, -LARGEST_LOG_ODDS), LARGEST_LOG_ODDS)

    def confidences(
        self, task: str, claims: Sequence[Signals], overall: Signals
    ) -> tuple[float, list[float]]:
        """The answer's confidence, and each claim's."""
        shares = min(len(claims), MOST_SHARES) or 1
        share = exp(-self.prior(task)) / shares
        odds = [share * exp(-self.support(signals)) for signals in claims] or [share]
        worst = max(odds)
        others = (sum(odds) - worst) * (shares - 1) / max(len(odds) - 1, 1)
        whole = (worst + others) * exp(-self.support(overall))
        # Where the whole answer is likely to be right, so is each part of it.
        return _chance(whole), [_chance(min(own, whole)) for own in odds[: len(claims)]]

    def confidence_from(self, task: str, signals: Signals) -> float:
        """The confidence of an answer about which only this is known."""
        return self.confidences(task, [], signals)[0]


def _chance(odds_against: float) -> float:
    return round(1 / (1 + odds_against), 6)
