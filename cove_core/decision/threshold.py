"""The confidence threshold that bounds the error rate among passes."""

from collections.abc import Sequence
from math import log

from cove_core.errors import UsageError

# Fixed before any data is seen, as the bound requires.
CANDIDATES = (0.0, 0.3, 0.4, *(step / 20 for step in range(10, 19)), 0.93, 0.95, 0.97, 0.99)


def lowest_safe_threshold(
    outcomes: Sequence[tuple[float, bool]], error_rate: float, certainty: float
) -> float:
    """Test each candidate with an exact binomial test, sharing the risk equally (Bonferroni)."""
    if not (0 < error_rate < 1 and 0 < certainty < 1):
        raise UsageError("error_rate and certainty must be between 0 and 1.")
    from scipy.special import bdtr as chance_of_at_most

    risk = (1 - certainty) / len(CANDIDATES)
    for threshold in CANDIDATES:
        passed = [correct for confidence, correct in outcomes if confidence >= threshold]
        if chance_of_at_most(passed.count(False), len(passed), error_rate) <= risk:
            return threshold
    needed = int(log(risk) / log(1 - error_rate)) + 1
    raise UsageError(
        f"No threshold can be shown to hold the error rate to {error_rate:g}: "
        f"{sum(not correct for _, correct in outcomes)} of the {len(outcomes)} reports that could "
        f"pass are wrong, and it takes {needed} passes even with no error. "
        "Label more reports, or allow a higher error rate."
    )
