"""The bounds that an evaluation must keep to, for a build to pass."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from cove_core.apps.evaluation.summary import FIGURES, Summary
from cove_core.errors import UsageError

_BETTER_IF_HIGHER = {"lenient": True, "fields": True, "silent_errors": False, "false_alarms": False}


class Bound(NamedTuple):
    figure: str
    limit: float
    is_lowest: bool
    only_set: str | None = None


def bounds_of(pairs: Sequence[str], is_lowest: bool) -> Iterator[Bound]:
    for pair in pairs:
        name, _, number = pair.rpartition("=")
        name = name.replace("-", "_") or ("lenient" if is_lowest else "silent_errors")
        try:
            limit = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            limit = -1
        if name not in FIGURES or not limit >= 0 or (FIGURES[name].scale == 100 and limit > 1):
            raise UsageError(
                f"Write a bound as lenient=0.9 or lenient=90%, not {pair}. "
                f"The figures are: {', '.join(FIGURES)}."
            )
        yield Bound(name, limit, is_lowest)


def bounds_in(baseline: Path, tolerance: float) -> list[Bound]:
    """No figure of an earlier `summary.json` may get worse by more than the tolerance."""
    try:
        saved = {name: _figures(arms) for name, arms in json.loads(baseline.read_bytes()).items()}
    except (ValueError, AttributeError, KeyError, TypeError, IndexError) as error:
        raise UsageError(f"{baseline} is not the summary.json of `cove eval`.") from error
    return [
        Bound(figure, figures[figure] + (-tolerance if higher else tolerance), higher, name)
        for name, figures in saved.items()
        for figure, higher in (
            _BETTER_IF_HIGHER if "lenient" in figures else {"accepted": True}
        ).items()
        if figure in figures
    ]


def shortfalls(summary: Summary, bounds: Sequence[Bound]) -> Iterator[str]:
    """A figure that could not be measured keeps to no bound."""
    for figure, limit, is_lowest, only_set in bounds:
        for name in [only_set] if only_set else summary:
            value = _figures(summary[name]).get(figure) if name in summary else None
            if value is None:
                yield f"{name}: {figure} was not measured."
            elif (limit - value if is_lowest else value - limit) > 1e-9:
                side = "below" if is_lowest else "above"
                yield f"{name}: {figure} is {value:g}, {side} {limit:g}."


def _figures(arms: dict[str, dict[str, dict[str, dict[str, float]]]]) -> dict[str, float]:
    """Those of the arm `cove`, or else of the last one."""
    arm = arms.get("cove") or list(arms.values())[-1]
    return {name: estimate["value"] for name, estimate in arm["figures"].items()}
