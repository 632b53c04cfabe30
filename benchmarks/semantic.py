"""The rules, the semantic model, and both: python -m benchmarks.semantic DATA_FOLDER"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import tables
from benchmarks.examples import Example, command_line, load, sample
from benchmarks.figures import ROUNDS, Outcome, Scored, mean_of
from benchmarks.fit_confidence import FOLDS, Labelled, fit, left_out_fits
from benchmarks.opinions import remembered, reports_on
from cove_core import Instead, Policy, Report, verify
from cove_core.checks.semantic.check import SHIPPED
from cove_core.checks.semantic.model import Model
from cove_core.decision.calibration import weights_of
from cove_core.decision.verdict import decide_on_evidence
from cove_core.decision.weights import Weights


class Line(NamedTuple):
    sets: tuple[str, ...]
    measures: tuple[str, ...] = ("auroc", "false_alarms", "wrong_accepted")
    pooled: bool = False


_ENGLISH = ("documents", "restaurants", "tool_calls", "trials")
LINES = {
    "Planted faults in English": Line(tuple(f"{name}/planted" for name in _ENGLISH)),
    "Real models' field errors, pooled": Line(_ENGLISH, pooled=True),
    "Planted faults in German and Chinese": Line(("invoices_de/*", "travel_zh/*"), ("auroc",)),
    "Claims in German": Line(("memerag_de",), ("auroc",)),
    "Claims in English": Line(("summedits", "mtrag", "lfqa", "memerag_en")),
    "RAGTruth, pooled": Line(("ragtruth_*",), ("f1",), pooled=True),
    "RAGTruth's summaries": Line(("ragtruth_summary",), ("auroc",)),
    "Planted faults in sets like the training data": Line(
        ("dialogues/*", "network_tables/*"), ("auroc",)
    ),
}
TITLES = {"f1": "F1, %", **tables.COLUMNS}
NOTE = """\
Intervals are 95%, resampled by context. Each column's weights were fitted with the scored set left
out, except that RAGTruth is cross-validated by document."""


def model_alone(report: Report) -> Report:
    evidence = [
        replace(c, signals={k: v for k, v in c.signals.items() if k.startswith("semantic.")})
        for c in report.evidence
    ]
    return replace(report, evidence=evidence, findings=[], features={})


def outcomes(labelled: Sequence[Labelled]) -> Scored:
    """The reports are decided again, so that the model runs only once for each."""
    reports, found = dict(labelled), {}
    fits = [(own, weights_of(calibration)) for own, calibration in left_out_fits(labelled)]
    for own, weights in [*fits, *_ragtruth_folds(labelled)]:
        for example in own:
            findings = [replace(f) for f in reports[example].findings if f.code != "low_confidence"]
            report = replace(reports[example], findings=findings)
            stands = decide_on_evidence(report, weights, None)
            found[example] = Outcome(report.confidence, stands)
    return list(found.items())


def _ragtruth_folds(labelled: Sequence[Labelled]) -> Iterator[tuple[list[Example], Weights]]:
    folds = defaultdict(list)
    for example, _ in labelled:
        if example.group == "ragtruth":
            folds[example.context_id % FOLDS].append(example)
    for own in folds.values():
        yield own, fit([pair for pair in labelled if pair[0] not in own])


def table(columns: dict[str, Scored], lines: dict[str, Line]) -> Iterator[str]:
    yield from tables.heading("Answers (right / wrong)", "Measure", *columns)
    for name, line in lines.items():
        figures = [mean_of(scored, line.sets, line.pooled) for scored in columns.values()]
        for measure in line.measures if figures[0] else ():
            sizes = " / ".join(f"{figures[0][side][0]:,.0f}" for side in ("right", "wrong"))
            title = f"{name} ({sizes})" if measure == line.measures[0] else ""
            yield tables.row(title, TITLES[measure], *(tables.cell(x, measure) for x in figures))


def by_entailment(examples: Iterable[Example], folder: Path) -> list[Labelled]:
    from benchmarks.entailment import NAME, Entailment

    check = Entailment(Model(folder))
    labelled = [
        (e, model_alone(verify(e.reply, **e.arguments, checks=[Instead("semantic", check)])))
        for e in examples
    ]
    seconds = np.array(check.seconds)
    totals = seconds[np.random.default_rng(0).integers(len(seconds), size=(ROUNDS, len(seconds)))]
    low, high = np.percentile(np.divide(*totals.sum(1).T), [2.5, 97.5])
    print(f"{np.divide(*seconds.sum(0)):.1f} times as fast as {NAME} ({low:.1f} to {high:.1f}).\n")
    return labelled


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--model", type=Path, default=SHIPPED, help="a folder of other weights")
    parser.add_argument("--only", nargs="+", default=(), help="set names, patterns or families")
    parser.add_argument("--deberta", action="store_true", help="add the untuned DeBERTa")
    parser.add_argument("--by-set", action="store_true", help="add a line for each set")
    args = parser.parse_args()
    examples = sample([e for e in load(args.folder, args.only) if e.family != "other"], args.rows)
    with remembered(args.model):
        both = reports_on(examples, Policy(semantic=args.model))
    columns = {
        "Rules alone": reports_on(examples, Policy(semantic=False)),
        "Model alone": [(example, model_alone(report)) for example, report in both],
        "Both": both,
    }
    if args.deberta:
        columns["Untuned DeBERTa alone"] = by_entailment(examples, args.model)
    lines = LINES | {e.set_name: Line((e.set_name,)) for e in examples if args.by_set}
    print(*table({name: outcomes(own) for name, own in columns.items()}, lines), sep="\n")
    print("", NOTE, sep="\n")


if __name__ == "__main__":
    main()
