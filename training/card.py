"""Writes the model card."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from training.corpus import SETS
from training.recipe import Recipe

Run = dict[str, Any]

_TEMPLATE = Path(__file__).parent / "card.md"


def run_of(recipe: Recipe, seen: dict[str, int], hours: float) -> Run:
    """What a later run that starts from these weights needs to credit this one."""
    by_set: Counter[str] = Counter()
    for name, number in seen.items():
        by_set[name.partition("/")[0]] += number
    return {"recipe": asdict(recipe), "hours": round(hours, 2), "seen": dict(by_set)}


def card(runs: list[Run], scores: dict[str, tuple[int, float]]) -> str:
    seen = sum((Counter(run["seen"]) for run in runs), Counter())
    data = (
        f"| `{name}` | {seen[name]:,} | {about['source']} | {about['licence']} |"
        for name, about in SETS.items()
    )
    settings = (
        f"  - {sum(run['seen'].values()):,} with `{Recipe(**run['recipe'])}`" for run in runs
    )
    return _TEMPLATE.read_text(encoding="utf-8").format(
        recipe=Recipe(**runs[-1]["recipe"]),
        lessons=seen.total(),
        hours=sum(run["hours"] for run in runs),
        runs="\n".join(settings),
        data="\n".join(data),
        scores="\n".join(
            f"| {name} | {n:,} | {auroc:.2f} |" for name, (n, auroc) in scores.items()
        ),
    )
