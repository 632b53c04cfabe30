"""How well wrong answers are detected: python -m benchmarks.detection DATA_FOLDER"""

import argparse
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.fit_confidence import Example, fit, load
from cove_core import Policy
from cove_core.apps.evaluation.intervals import bootstrap

FOLDS = 5
ROUNDS = 400
BINS = 10


class Outcome(NamedTuple):
    set_name: str
    document: str
    correct: bool
    confidence: float
    flagged: bool


Outcomes = Sequence[Outcome]


def cross_validate(examples: Sequence[Example]) -> list[Outcome]:
    """Verify each output with coefficients that were fitted without its source document."""
    documents = list(dict.fromkeys(example.document for example in examples))
    random.Random(0).shuffle(documents)
    fold_of = {document: at % FOLDS for at, document in enumerate(documents)}
    outcomes: list[Outcome] = []
    for fold in range(FOLDS):
        calibration = fit([e for e in examples if fold_of[e.document] != fold])
        held_out = [e for e in examples if fold_of[e.document] == fold]
        outcomes += judged(held_out, Policy(calibration=calibration))
    return outcomes


def judged(examples: Sequence[Example], policy: Policy) -> Iterator[Outcome]:
    for e in examples:
        report = e.verify(policy)
        yield Outcome(e.set_name, e.document, e.correct, report.confidence, not report.ok)


def by_length(examples: Sequence[Example]) -> Iterator[Outcome]:
    """The baseline that trusts a shorter output more."""
    for e in examples:
        yield Outcome(e.set_name, e.document, e.correct, -len(e.row["output"]), False)


def auroc(outcomes: Outcomes) -> float:
    """The chance that a right answer gets a higher confidence than a wrong one."""
    wins, wrong_below = 0.0, 0
    confidence = attrgetter("confidence")
    for _, tied in groupby(sorted(outcomes, key=confidence), confidence):
        labels = [outcome.correct for outcome in tied]
        wins += labels.count(True) * (wrong_below + labels.count(False) / 2)
        wrong_below += labels.count(False)
    pairs = wrong_below * (len(outcomes) - wrong_below)
    return wins / pairs if pairs else 0.5


def f1(outcomes: Outcomes) -> float:
    """Of `review` or `fail` as a detector of wrong answers, from 0 to 100."""
    caught = sum(o.flagged and not o.correct for o in outcomes)
    return 200 * caught / max(sum(o.flagged + (not o.correct) for o in outcomes), 1)


def false_alarms(outcomes: Outcomes) -> float:
    """The percentage of right answers that get `review` or `fail`."""
    return 100 * fmean([o.flagged for o in outcomes if o.correct] or [0])


def calibration_error(outcomes: Outcomes) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    gaps = [0.0] * BINS
    for outcome in outcomes:
        gaps[min(int(outcome.confidence * BINS), BINS - 1)] += outcome.confidence - outcome.correct
    return sum(map(abs, gaps)) / len(outcomes)


def table_row(name: str, prefix: str, ours: Outcomes, length: Outcomes, paper: Outcomes) -> str:
    ours, length, paper = (
        [o for o in outcomes if o.set_name.startswith(prefix)] for outcomes in (ours, length, paper)
    )

    def interval(statistic: Callable[[Outcomes], float], spec: str) -> str:
        return format(bootstrap(ours, statistic, attrgetter("document"), ROUNDS), spec)

    return _line(
        name,
        str(len(ours)),
        interval(auroc, ".2f"),
        interval(f1, ".1f"),
        interval(false_alarms, ".0f"),
        interval(calibration_error, ".3f"),
        f"{auroc(length):.2f}",
        f"{auroc(paper):.2f} / {f1(paper):.1f} / {false_alarms(paper):.0f}",
    )


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds recorded/")
    examples = load(parser.parse_args().folder)
    ours, length = cross_validate(examples), list(by_length(examples))
    paper = list(judged(examples, Policy.paper()))
    headings = ("Set", "Rows", "AUROC", "F1", "False alarms, %", "Calibration error")
    print(_line(*headings, "Length AUROC", "`Policy.paper()` AUROC / F1 / false alarms"))
    print(_line(*["---"] * 8))
    for name in dict.fromkeys(example.set_name for example in examples):
        print(table_row(f"`{name}`", name, ours, length, paper))
    print(table_row("RAGTruth pooled", "ragtruth", ours, length, paper))


if __name__ == "__main__":
    main()
