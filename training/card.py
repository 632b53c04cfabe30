"""Writes the model card."""

from collections import Counter
from pathlib import Path

from training.corpus import SETS
from training.recipe import Recipe

_TEMPLATE = Path(__file__).parent / "card.md"


def card(
    recipe: Recipe, seen: dict[str, int], hours: float, scores: dict[str, tuple[int, float]]
) -> str:
    by_set: Counter[str] = Counter()
    for name, number in seen.items():
        by_set[name.partition("/")[0]] += number
    data = (
        f"| `{name}` | {by_set[name]:,} | {about['source']} | {about['licence']} |"
        for name, about in SETS.items()
    )
    return _TEMPLATE.read_text(encoding="utf-8").format(
        recipe=recipe,
        lessons=by_set.total(),
        hours=hours,
        data="\n".join(data),
        scores="\n".join(
            f"| {name} | {n:,} | {auroc:.2f} |" for name, (n, auroc) in scores.items()
        ),
    )
