"""What feedback does for detection: python -m benchmarks.learning DATA_FOLDER

`--rows` is how many documents of each set are scored. They give no feedback.
"""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import tables
from benchmarks.examples import Example, command_line, load
from benchmarks.figures import Outcome, Scored, mean_of
from benchmarks.made_forms import made_sets
from benchmarks.opinions import remembered
from cove_core import Cove, Policy, Report, ScriptedModel

STEPS = (0, 5, 20, 100)
SETS = ("restaurants/planted", "receipts_json", "dialogues/planted")
STREAMED = ("restaurants", "vessel_calls", "hive_inspections")
"""These have enough documents with both a right and a wrong answer."""

Document = list[Example]
"""A right answer and a wrong one for one source."""


def documents_of(examples: Sequence[Example]) -> list[Document]:
    """Those of the set's commonest schema, in a seeded order."""
    [(schema, _)] = Counter(json.dumps(e.schema) for e in examples).most_common(1)
    by_source: dict[int, dict[bool, Example]] = defaultdict(dict)
    for example in examples:
        if json.dumps(example.schema) == schema:
            by_source[example.context_id].setdefault(example.correct, example)
    order = sorted(by_source, key=lambda source: random.Random(source).random())
    return [list(by_source[source].values()) for source in order]


def observed(cove: Cove, example: Example) -> Report:
    return cove.observe(example.question or "Extract.", example.reply, **example.arguments)


def curve(
    documents: list[Document], scored: int, noise: float, policy: Policy
) -> Iterator[tuple[int, Scored]]:
    """The verdicts are bare: they do not say which field was wrong."""
    scored = min(scored, len(documents) // 2)
    kept = [example for document in documents[:scored] for example in document]
    cove, slips = Cove(ScriptedModel([]), policy=policy), random.Random(0)
    for count, document in enumerate([*documents[scored : scored + STEPS[-1]], []]):
        if count in STEPS:
            reports = [observed(cove, example) for example in kept]
            yield (
                count,
                [(e, Outcome(r.confidence, r.ok)) for e, r in zip(kept, reports, strict=True)],
            )
        for example in document:
            cove.feedback(observed(cove, example), example.correct != (slips.random() < noise))


def stream(documents: list[Document], seed: int, policy: Policy) -> tuple[float, float]:
    """After 500 labels: the error among passes, and the share of right answers that pass.

    The stream is 85% right, and a person labels all that goes to review. No document of the first
    half is scored.
    """
    random.seed(seed)
    cove, half = (
        Cove(ScriptedModel([]), policy=replace(policy, error_rate=0.05)),
        len(documents) // 2,
    )
    pairs, labels = [pair for pair in documents[:half] if len(pair) == 2], 0
    while labels < 500:
        example = random.choices(random.choice(pairs), (85, 15))[0]
        # Each draw stands for a new answer, which must not replace an earlier one's label.
        report = observed(cove, example)
        report.calls[0].seconds = labels
        if not report.ok:
            cove.feedback(report, example.correct)
            labels += 1
    passed = Counter[bool]()
    for example in (example for document in documents[half:] for example in document):
        report = observed(cove, example)
        passed[example.correct] += report.ok or any(f.code == "audit" for f in report.faults)
    right, wrong = 0.85 * passed[True], 0.15 * passed[False]
    return wrong / (right + wrong or 1), passed[True] / len(documents[half:])


def draw(curves: dict[str, dict[int, list[float]]], path: Path) -> None:
    axes = (figure := Figure((6, 3.5), layout="constrained")).add_subplot()
    for name, points in curves.items():
        middle, low, high = zip(*points.values(), strict=True)
        axes.plot(list(points), middle, "o-", label=name)
        axes.fill_between(list(points), low, high, alpha=0.12)
    axes.set(xlabel="Documents with feedback", ylabel="AUROC on other documents")
    axes.legend()
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--noise", type=float, default=0, help="the share of wrong labels")
    parser.add_argument("--streams", type=int, default=0, help="seeded runs with a 5%% aim")
    parser.add_argument("--plot", type=Path, help="a .png file for the curves")
    parser.add_argument("--rules", action="store_true", help="leave the semantic model out")
    args = parser.parse_args()
    policy = Policy(semantic=not args.rules)
    scored, sets = args.rows or 50, defaultdict(list)
    for example in (*load(args.folder, SETS), *made_sets(scored + STEPS[-1])):
        sets[example.set_name.partition("/")[0]].append(example)
    curves = {}
    print(*tables.heading("Set", "Right / wrong", *(f"After {n}" for n in STEPS)), sep="\n")
    with remembered():
        for name, examples in sets.items():
            points = dict(curve(documents_of(examples), scored, args.noise, policy))
            lines = {n: mean_of(own, ["*"], pooled=True) for n, own in points.items()}
            curves[name] = {count: line["auroc"] for count, line in lines.items()}
            sizes = " / ".join(f"{lines[0][side][0]:.0f}" for side in ("right", "wrong"))
            print(tables.row(name, sizes, *(tables.cell(it, "auroc") for it in lines.values())))
        for seed in range(args.streams):
            name = STREAMED[seed % len(STREAMED)]
            error, share = stream(documents_of(sets[name])[: scored + STEPS[-1]], seed, policy)
            print(
                f"{name}: {error:.1%} of passes are wrong, and {share:.0%} of right answers pass."
            )
    if args.plot:
        draw(curves, args.plot)


if __name__ == "__main__":
    main()
