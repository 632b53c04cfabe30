"""Cross-metric anomaly detection (CMAD): metrics that disagree make an answer suspect."""

from collections.abc import Collection


def disagreement(scores: Collection[float]) -> float:
    """(min(1, 4 × variance) + range) / 2. It is 0 for equal scores, even if all are bad."""
    if not scores:
        return 0.0
    mean = sum(scores) / len(scores)
    variance = sum((score - mean) ** 2 for score in scores) / len(scores)
    return (min(1.0, 4 * variance) + max(scores) - min(scores)) / 2
