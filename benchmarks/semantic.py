"""The rules, the semantic model, and both: python -m benchmarks.semantic DATA_FOLDER MODEL"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from benchmarks import tables
from benchmarks.examples import Example, load
from benchmarks.figures import Figures, score
from benchmarks.fit_confidence import Labelled, fit, left_out_fits
from cove_core import Policy, Report
from cove_core.decision.calibration import weights_of
from cove_core.decision.verdict import decide_on_evidence

PREFIX = "semantic."
MEASURES = {
    "auroc": "AUROC",
    "false_alarms": "False alarms, %",
    "wrong_accepted": "Wrong accepted, %",
}
NOTE = """\
Intervals are 95%, resampled by context. Each column's weights were fitted with the scored set left
out. `dialogues` and `network_tables` share a source with the training data and are in no mean."""
SEEN_IN_TRAINING = ("dialogues", "network_tables")


def sample(examples: Sequence[Example], most: int) -> list[Example]:
    """At most so many right and so many wrong rows of a set. A twin comes with its gold."""
    ids: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for example in examples:
        ids[_stratum(example)].append(example.id)
    kept = {
        stratum: set(sorted(set(own), key=lambda id: Random(id).random())[:most])
        for stratum, own in ids.items()
    }
    return [
        replace(example, family="other") if example.group in SEEN_IN_TRAINING else example
        for example in examples
        if example.id in kept[_stratum(example)] and example.family != "other"
    ]


def _stratum(example: Example) -> tuple[str, bool]:
    return example.set_name, example.correct or example.family == "planted"


def model_alone(report: Report) -> Report:
    evidence = [
        replace(claim, signals={k: v for k, v in claim.signals.items() if k.startswith(PREFIX)})
        for claim in report.evidence
    ]
    return replace(report, evidence=evidence, findings=[], features={})


def left_out_figures(labelled: Sequence[Labelled]) -> Figures:
    """The reports are decided again, so that the model runs only once for each."""
    reports, outcomes = dict(labelled), {}
    for own, calibration in left_out_fits(labelled):
        for example in own:
            findings = [replace(f) for f in reports[example].findings if f.code != "low_confidence"]
            report = replace(reports[example], findings=findings)
            stands = decide_on_evidence(report, weights_of(calibration), None)
            outcomes[example] = report.confidence, stands
    return score(list(outcomes), outcomes.values())


def table(columns: dict[str, Figures], measure: str) -> Iterator[str]:
    yield from tables.heading(MEASURES[measure], "Right", "Wrong", *columns)
    for name, line in next(iter(columns.values())).items():
        sizes = (f"{line[label][0]:.0f}" for label in ("right", "wrong"))
        yield tables.row(name, *sizes, *(tables.cell(x[name], measure) for x in columns.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds fields/, claims/, recorded/ and tasks/")
    parser.add_argument("model", type=Path, help="a folder that `python -m training` wrote")
    parser.add_argument("--only", nargs="+", default=(), help="set names, patterns or families")
    parser.add_argument("--rows", type=int, default=10**6, help="right and wrong rows of each set")
    args = parser.parse_args()
    examples = sample(load(args.folder, args.only), args.rows)
    rules = [(example, example.verify(Policy(semantic=False))) for example in examples]
    started = time.process_time()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        reports = threads.map(partial(Example.verify, policy=Policy(semantic=args.model)), examples)
        both = list(zip(examples, reports, strict=True))
    seconds = (time.process_time() - started) / len(examples)
    columns = {
        "Rules alone": left_out_figures(rules),
        "Model alone": left_out_figures([(example, model_alone(r)) for example, r in both]),
        "Both": left_out_figures(both),
    }
    for measure in MEASURES:
        print(*table(columns, measure), "", sep="\n")
    fitted = {name: weight for name, weight in fit(both).signals.items() if name.startswith(PREFIX)}
    print(NOTE, f"Processor seconds for an answer: {seconds:.2f}", f"Weights: {fitted}", sep="\n")


if __name__ == "__main__":
    main()
