"""The live comparison as one Markdown table. Each set's first arm is its baseline."""

from collections.abc import Callable, Iterator
from statistics import fmean

from benchmarks.tables import heading, row
from cove_core.apps.evaluation.intervals import bootstrap
from cove_core.apps.evaluation.scores import RowScore, Scores

Amount = Callable[[RowScore], float | None]

COLUMNS: dict[str, tuple[Amount, int]] = {
    "Right, %": (lambda s: 100 * s["lenient"], 0),
    "Fields right, %": (lambda s: s["fields"] and 100 * s["fields"], 0),
    "Silent errors, %": (lambda s: 100 * (s["accepted"] and not s["lenient"]), 0),
    "Calls": (lambda s: s["calls"], 2),
    "Tokens": (lambda s: s["tokens"], 0),
}
ALL_QUESTIONS = "all questions"


def lines(scores: Scores) -> Iterator[str]:
    yield from heading("Set", "Arm", *COLUMNS, "Right ones withheld")
    for name, arms in (scores | _questions_together(scores)).items():
        baseline = next(iter(arms.values()))
        for arm, own in arms.items():
            cells = (_cell(own, baseline, *column) for column in COLUMNS.values())
            right = [score for score in own if score["lenient"]]
            withheld = f"{sum(not score['accepted'] for score in right)} of {len(right)}"
            yield row(f"{name} ({len(own)})" if own is baseline else "", arm, *cells, withheld)


def _questions_together(scores: Scores) -> Scores:
    sets = [arms for arms in scores.values() if next(iter(arms.values()))[0]["fields"] is None]
    if len(sets) < 2:
        return {}
    shared = [arm for arm in sets[0] if all(arm in arms for arms in sets)]
    return {ALL_QUESTIONS: {arm: [s for arms in sets for s in arms[arm]] for arm in shared}}


def _cell(own: list[RowScore], baseline: list[RowScore], amount: Amount, decimals: int) -> str:
    """The baseline has its own interval, and any other arm that of its paired difference."""
    ours, theirs = ([amount(score) for score in scores] for scores in (own, baseline))
    if None in ours + theirs:
        return ""
    if own is baseline:
        is_constant = len(set(ours)) == 1
        return f"{ours[0] if is_constant else bootstrap(ours, fmean):.{decimals}f}"
    gap = bootstrap([a - b for a, b in zip(ours, theirs, strict=True)], fmean)
    return f"{fmean(ours):.{decimals}f} ({gap.low:+.{decimals}f} to {gap.high:+.{decimals}f})"
