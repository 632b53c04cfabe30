"""The figures as Markdown tables."""

from collections.abc import Iterator

from benchmarks.examples import GOLD_RECEIPTS
from benchmarks.figures import Figures

COLUMNS = {
    "auroc": "AUROC",
    "false_alarms": "False alarms, %",
    "wrong_accepted": "Wrong accepted, %",
    "wrong_sure": "Wrong at 0.9 or more, %",
    "calibration_error": "Calibration error",
}
SUMMARY = {
    "Gold records that go to review, %": ("mean of planted", "false_alarms"),
    "The same in the worst set, %": ("worst planted", "false_alarms"),
    "Planted faults: AUROC": ("mean of planted", "auroc"),
    "Planted faults accepted, %": ("mean of planted", "wrong_accepted"),
    "Wrong answers with a confidence of 0.9 or more, %": ("mean of all", "wrong_sure"),
    "Gold records with a confidence of 0.8 or more, %": ("mean of planted", "right_sure"),
    "Calibration error": ("mean of all", "calibration_error"),
    "Right records that cost a repair call, %": ("mean of records", "cost_a_call"),
    "Right records spoilt and accepted, by a model that takes every suggestion or gives null, %": (
        "mean of records",
        "spoilt",
    ),
    "`receipts_json` AUROC": ("receipts_json", "auroc"),
    "Gold receipts that go to review, %": (GOLD_RECEIPTS, "false_alarms"),
    "All rules on a receipt, × LangChain's parse (range of 5 rounds)": ("speed", "ratio"),
}
NOT_SHARES = ("auroc", "calibration_error", "ratio")


def by_set(figures: Figures) -> Iterator[str]:
    yield from heading("Set", "Right", "Wrong", *COLUMNS.values())
    for name, line in figures.items():
        if "right" in line:
            sizes = (f"{line[side][0]:.0f}" for side in ("right", "wrong"))
            yield row(name, *sizes, *(cell(line, measure) for measure in COLUMNS))


def summary(figures: Figures) -> Iterator[str]:
    yield from heading("Measure", "Figure")
    for title, (name, measure) in SUMMARY.items():
        if measure in (line := _with_worst(figures).get(name, {})):
            yield row(title, cell(line, measure))


def _with_worst(figures: Figures) -> Figures:
    planted = [line for name, line in figures.items() if name.endswith("/planted")]
    worst = max(planted, key=lambda line: line["false_alarms"], default={})
    return figures | {"worst planted": worst}


def cell(line: dict[str, list[float]], measure: str) -> str:
    if measure not in line:
        return ""
    return "{} ({} to {})".format(*(_number(value, measure) for value in line[measure]))


def _number(value: float, measure: str) -> str:
    return f"{value:.2f}" if measure in NOT_SHARES else f"{100 * value:.1f}"


def heading(*titles: str) -> list[str]:
    return [row(*titles), row(*["---"] * len(titles))]


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
