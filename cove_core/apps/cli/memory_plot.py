"""Each schema's weeks as a picture. It needs the `eval` extra."""

from io import BytesIO

from matplotlib.figure import Figure

from cove_core.memory.overview import Overview

_MARK = "cove memory show"
_MOST_PANELS = 12


def drawn(overviews: list[Overview]) -> bytes:
    busiest = sorted(overviews, key=lambda overview: -overview.whole.runs)[:_MOST_PANELS]
    figure = Figure((8, 2.5 * max(len(busiest), 1)), layout="constrained")
    for at, overview in enumerate(busiest, 1):
        axes, weeks = figure.add_subplot(len(busiest), 1, at), overview.weeks.values()
        names = [f"{name}\n{week.runs:,} runs" for name, week in overview.weeks.items()]
        errors = [week.error_among_passes for week in weeks]
        axes.plot(names, [week.accepted / week.runs for week in weeks], "o-", label="Accepted")
        known = [float("nan") if error is None else error for error in errors]
        axes.plot(names, known, "s-", label="Wrong among passes")
        axes.set_title(overview.scope, parse_math=False)
        axes.set_xticks(range(0, len(names), len(names) // 8 + 1))
        axes.set_ylim(-0.05, 1.05)
        axes.legend()
    figure.savefig(picture := BytesIO(), format="png", metadata={"Software": _MARK})
    return picture.getvalue()


def is_our_plot(content: bytes) -> bool:
    return _MARK.encode() in content[:1000]
