"""The five plots, each with a panel for every set. They need the `eval` extra."""

import math
import re
from collections.abc import Callable
from itertools import accumulate, groupby
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cove_core.apps.evaluation.scores import RowScore, Scores
from cove_core.apps.evaluation.summary import Summary

_COLUMNS = 4
_CONFIDENCE_BINS = 5
_MARKERS = "os^Dv*X"
_VARIANTS = ("no-", "with-", "cove-after-")
_ON_THE_CURVE = re.compile(r"cove(-after-\d+)?")


class _Series(NamedTuple):
    """One arm on one set."""

    name: str
    scores: list[RowScore]
    figures: dict[str, Any]
    style: dict[str, Any]


def draw_plots(scores: Scores, summary: Summary, folder: Path) -> None:
    names = list(dict.fromkeys(arm for arms in scores.values() for arm in arms))
    names.sort(key=lambda name: name.startswith(_VARIANTS))  # the others get distinct colours
    styles = {name: _style(name, index) for index, name in enumerate(names)}
    panels = {
        name: [_Series(a, rows, summary[name][a]["figures"], styles[a]) for a, rows in arms.items()]
        for name, arms in scores.items()
    }
    # With every variant of COVE in them, these three could not be read.
    main = {
        name: [a for a in arms if not a.name.startswith(_VARIANTS)] or arms
        for name, arms in panels.items()
    }
    curves = {
        name: [a for a in arms if _ON_THE_CURVE.fullmatch(a.name)] for name, arms in panels.items()
    }
    curves = {name: arms for name, arms in curves.items() if len(arms) > 1} or curves
    _plot(_accuracy, panels).savefig(folder / "accuracy.png")
    _plot(_cost, main).savefig(folder / "cost.png")
    _plot(_calibration, main).savefig(folder / "calibration.png")
    _plot(_coverage, main).savefig(folder / "coverage.png")
    _plot(_learning, curves).savefig(folder / "learning.png")


def _plot(draw: Callable[[Axes, list[_Series]], None], panels: dict[str, list[_Series]]) -> Figure:
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    height = max(3.4, 0.2 * max(map(len, panels.values())) + 0.8)
    figure = Figure(figsize=(4 * columns + 2, height * rows), layout="constrained")
    legend: dict[str, Any] = {}
    for place, (name, arms) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        draw(axes, arms)
        sizes = ", ".join(map(str, sorted({len(arm.scores) for arm in arms})))
        axes.set_title(f"{name} (n = {sizes or 0})")
        axes.spines[["top", "right"]].set_visible(False)
        handles, labels = axes.get_legend_handles_labels()
        legend |= zip(labels, handles, strict=True)
    if legend:
        figure.legend(legend.values(), legend, loc="outside right upper", frameon=False)
    return figure


def _accuracy(axes: Axes, arms: list[_Series]) -> None:
    for place, arm in enumerate(arms):
        value, spread = _point(arm, "lenient")
        axes.barh(place, value, xerr=spread, color=arm.style["color"])
    exact = [_point(arm, "exact")[0] for arm in arms]
    axes.plot(exact, range(len(arms)), "o", color="white", mec="black", label="exact match")
    axes.set_yticks(range(len(arms)), [arm.name for arm in arms])
    axes.set(xlabel="right, lenient (%)", xlim=(0, 103), ylim=(len(arms) - 0.4, -0.6))


def _cost(axes: Axes, arms: list[_Series]) -> None:
    for arm in arms:
        if tokens := [s["tokens"] for s in arm.scores if s["tokens"] is not None]:
            value, spread = _point(arm, "lenient")
            axes.errorbar(fmean(tokens), value, spread, elinewidth=0.7, **arm.style)
    axes.set(xlabel="tokens per question", ylabel="right, lenient (%)", ylim=(-3, 103))
    axes.set_xlim(0, axes.get_xlim()[1] * 1.05)


def _calibration(axes: Axes, arms: list[_Series]) -> None:
    def band(score: RowScore) -> int:
        return min(int(score["confidence"] * _CONFIDENCE_BINS), _CONFIDENCE_BINS - 1)

    axes.plot([0, 100], [0, 100], ":", color="grey")
    for arm in arms:
        rated = [s for s in arm.scores if s["delivered"] and s["confidence"] is not None]
        if bands := [list(rows) for _, rows in groupby(sorted(rated, key=band), band)]:
            confidence, right = (
                [100 * fmean(score[key] for score in rows) for rows in bands]
                for key in ("confidence", "lenient")
            )
            axes.plot(confidence, right, **arm.style)
    axes.set(xlabel="confidence (%)", ylabel="right, lenient (%)")


def _coverage(axes: Axes, arms: list[_Series]) -> None:
    """Answers are taken from the most confident down. The marker is what the arm accepts."""
    for arm in arms:
        rated = [s for s in arm.scores if s["delivered"] and s["confidence"] is not None]
        rated.sort(key=lambda score: -score["confidence"])
        errors = accumulate(not score["lenient"] for score in rated)
        # Of equally confident answers, a threshold takes all or none.
        steps = {
            score["confidence"]: (100 * taken / len(arm.scores), 100 * wrong / taken)
            for taken, (score, wrong) in enumerate(zip(rated, errors, strict=True), 1)
        }
        axes.plot(*zip(*steps.values(), strict=True), color=arm.style["color"], linewidth=1)
        if accepted := [not score["lenient"] for score in arm.scores if score["accepted"]]:
            axes.plot(100 * len(accepted) / len(arm.scores), 100 * fmean(accepted), **arm.style)
    axes.set(xlabel="questions answered (%)", ylabel="wrong among them (%)")
    axes.set(xlim=(-3, 103), ylim=(-3, 103))


def _learning(axes: Axes, arms: list[_Series]) -> None:
    curve = sorted(arms, key=lambda arm: arm.scores[-1]["warm_up"])
    seen = [arm.scores[-1]["warm_up"] for arm in curve]
    for name, label in (("lenient", "right, lenient"), ("fields", "fields right")):
        if curve and all(name in arm.figures for arm in curve):
            values = [100 * arm.figures[name]["value"] for arm in curve]
            low, high = ([100 * a.figures[name][end] for a in curve] for end in ("low", "high"))
            axes.plot(seen, values, "o-", label=label)
            axes.fill_between(seen, low, high, alpha=0.15)
    first_try = [100 * fmean(s["accepted"] and s["calls"] == 1 for s in a.scores) for a in curve]
    axes.plot(seen, first_try, "s--", color="grey", label="accepted in one call")
    axes.set(xlabel="rows that warmed the memory", ylabel="% of the scored rows", ylim=(-3, 103))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _point(arm: _Series, figure: str) -> tuple[float, list[list[float]]]:
    """A percentage, and its interval in the form of an error bar."""
    value, low, high = (100 * arm.figures[figure][key] for key in ("value", "low", "high"))
    return value, [[max(0, value - low)], [max(0, high - value)]]


def _style(name: str, index: int) -> dict[str, Any]:
    colour = colormaps["tab10"](index % 10)
    return {"label": name, "color": colour, "marker": _MARKERS[index % len(_MARKERS)]}
