"""A hint's record, and the test that keeps or retires it."""

import dataclasses
from math import exp, lgamma
from typing import Literal

Status = Literal["trial", "helps", "retired", "no hint"]

GRACE_USES = 8
"""A new hint is never withheld, so that a fix takes effect at once."""


@dataclasses.dataclass(slots=True, kw_only=True)
class Hint:
    """One kind of failure, the sentence that should prevent it, and how well that works."""

    model: str
    scope: str
    """The schema's digest or, with no schema, the prompt's task, length and content flags."""
    code: str
    field: str
    text: str
    """Empty if no sentence could prevent this failure."""
    status: Status = "trial"
    occurrences: int = 0
    fixes: dict[str, int] = dataclasses.field(default_factory=dict)
    """How often each kind of repair resolved the failure."""
    uses: int = 0
    failures: int = 0
    """Runs that had the hint and failed in this way all the same."""
    withheld: int = 0
    withheld_failures: int = 0

    @property
    def success_rate(self) -> float:
        """The share of uses without the failure, starting from one half."""
        return (self.uses - self.failures + 0.5) / (self.uses + 1)

    @property
    def effect(self) -> float | None:
        """The failure rate without the hint minus the rate with it, once both are known."""
        if not (self.uses and self.withheld):
            return None
        return self.withheld_failures / self.withheld - self.failures / self.uses


def status_of(hint: Hint, was_retired: bool) -> Status:
    if not hint.text:
        return "no hint"
    chance = _chance_if_useless(hint)
    if was_retired:  # every run now goes without it, so a hint retired in error comes back
        return "helps" if chance <= 0.001 else "retired"
    if chance <= 0.01:
        return "helps"
    compared = min(hint.withheld, hint.uses // 3)
    mostly_fails = compared >= 6 and hint.success_rate <= 0.5 and chance > 0.3
    no_sign_of_use = compared >= 16 and chance > 0.5
    return "retired" if mostly_fails or no_sign_of_use or compared >= 32 else "trial"


def _chance_if_useless(hint: Hint) -> float:
    """Fisher's exact test: how likely the withheld runs were to fail this often by luck."""
    runs, failed = hint.uses + hint.withheld, hint.failures + hint.withheld_failures
    if (hint.effect or 0) <= 0:
        return 1.0
    seen, withheld = hint.withheld_failures, hint.withheld
    term = total = exp(
        _log_choose(failed, seen)
        + _log_choose(runs - failed, withheld - seen)
        - _log_choose(runs, withheld)
    )
    for more in range(seen + 1, min(failed, withheld) + 1):
        term *= (failed - more + 1) * (withheld - more + 1)
        term /= more * (runs - failed - withheld + more)
        total += term
        if term <= total * 1e-3:
            break
    return total


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
