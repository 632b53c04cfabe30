"""Per-row scores as figures with intervals, and those as tables."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from cove_core.apps.evaluation.intervals import Estimate, bootstrap
from cove_core.apps.evaluation.scores import RowScore, Scores
from cove_core.report import printable

Summary = dict[str, dict[str, dict[str, Any]]]
"""By set, and then by arm: `rows`, `figures`, and the `differences` from the first arm."""

Share = tuple[float, float]


class Figure(NamedTuple):
    """A sum over the rows, divided by another: by default, by the number of rows."""

    heading: str
    amount: Callable[[RowScore], float | None]
    scale: int = 100
    decimals: int = 0
    per: Callable[[RowScore], float] = lambda _: 1
    needs_gold: bool = True

    def shares(self, scores: list[RowScore]) -> dict[str, Share]:
        """By id, for the rows where it is known."""
        known = (s for s in scores if s["lenient"] is not None or not self.needs_gold)
        return {s["id"]: (n, self.per(s)) for s in known if (n := self.amount(s)) is not None}


FIGURES = {
    "exact": Figure("exact %", lambda s: s["exact"]),
    "lenient": Figure("lenient %", lambda s: s["lenient"]),
    "fields": Figure("fields right %", lambda s: s["fields"]),
    "delivered": Figure("delivered %", lambda s: s["delivered"], needs_gold=False),
    "silent_errors": Figure("silent errors %", lambda s: s["accepted"] and not s["lenient"]),
    "false_alarms": Figure("false alarms %", lambda s: s["lenient"] and not s["accepted"]),
    "calls": Figure("calls", lambda s: s["calls"], 1, 2, needs_gold=False),
    "tokens_per_right": Figure(
        "tokens per right", lambda s: s["tokens"], 1, 0, lambda s: s["lenient"]
    ),
    "seconds": Figure("seconds", lambda s: s["seconds"], 1, 1),
    "accepted": Figure("accepted %", lambda s: s["accepted"], needs_gold=False),
}
_FIGURES_PER_TABLE = 3


def summarise(scores: Scores) -> Summary:
    summary: Summary = {}
    for name, arms in scores.items():
        first = next(iter(arms.values()))
        summary[name] = {
            arm: {
                "rows": len(rows),
                "figures": dict(_figures(rows)),
                "differences": {} if rows is first else dict(_differences(rows, first)),
            }
            for arm, rows in arms.items()
        }
    return summary


def _figures(scores: list[RowScore]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, figure in FIGURES.items():
        if shares := list(figure.shares(scores).values()):
            yield name, _as_json(bootstrap(shares, _ratio), len(shares))


def _differences(
    scores: list[RowScore], first: list[RowScore]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Only rows that both arms have, each drawn as a pair."""
    for name, figure in FIGURES.items():
        ours, theirs = figure.shares(scores), figure.shares(first)
        if pairs := [(ours[id], theirs[id]) for id in ours if id in theirs]:
            yield name, _as_json(bootstrap(pairs, _gap), len(pairs))


def _ratio(shares: Sequence[Share]) -> float:
    amount, count = map(sum, zip(*shares, strict=True))
    return amount / count if count else math.inf


def _gap(pairs: Sequence[tuple[Share, Share]]) -> float:
    ours, theirs = map(_ratio, zip(*pairs, strict=True))
    return ours - theirs


def _as_json(estimate: Estimate, rows: int) -> dict[str, Any]:
    """With no right answer there is no cost per right answer, and JSON has no infinity."""
    numbers = {k: round(n, 4) if math.isfinite(n) else None for k, n in estimate._asdict().items()}
    return {**numbers, "rows": rows}


def tables(summary: Summary) -> str:
    """Markdown, padded so that it also reads well in a terminal."""
    blocks, names = [], list(FIGURES)
    for name, arms in summary.items():
        blocks.append(f"## {name}")
        blocks.append(f"95% intervals; Δ is the paired difference from {next(iter(arms))}.")
        for at in range(0, len(names), _FIGURES_PER_TABLE):
            group = names[at : at + _FIGURES_PER_TABLE]
            known = [n for n in group if any(n in arm["figures"] for arm in arms.values())]
            blocks += [_markdown(list(_lines(arms, known)))] if known else []
    return "\n\n".join(blocks)


def _lines(arms: dict[str, dict[str, Any]], names: list[str]) -> Iterator[list[str]]:
    yield ["arm", "n", *(FIGURES[name].heading for name in names)]
    for arm, result in arms.items():
        for label, kind, sign in ((arm, "figures", ""), ("  Δ", "differences", "+")):
            if estimates := result[kind]:
                rows = estimates["delivered"]["rows"]
                cells = [_cell(estimates.get(n), FIGURES[n], sign, rows) for n in names]
                yield [label, str(rows), *cells]


def _cell(estimate: dict[str, Any] | None, figure: Figure, sign: str, rows: int) -> str:
    if estimate is None or estimate["value"] is None:
        return "-"
    value, low, high = (
        "?"
        if estimate[key] is None
        else f"{estimate[key] * figure.scale:{sign}.{figure.decimals}f}"
        for key in Estimate._fields
    )
    fewer = f", n={estimate['rows']}" if estimate["rows"] != rows else ""
    return f"{value} ({low} to {high}{fewer})"


def _markdown(lines: list[list[str]]) -> str:
    headings = (Column(heading, no_wrap=True) for heading in lines[0])
    table = Table(*headings, box=box.MARKDOWN)
    for line in lines[1:]:
        table.add_row(*(Text(printable(cell)) for cell in line))
    text = io.StringIO()
    Console(file=text, width=1_000, color_system=None, force_jupyter=False).print(table)
    return text.getvalue().strip()
