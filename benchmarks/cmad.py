"""What CMAD adds to detection in prose: python -m benchmarks.cmad DATA_FOLDER"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.detection import ROUNDS, Outcome, Outcomes, auroc, cross_validate, f1
from benchmarks.fit_confidence import load
from cove_core.apps.evaluation.intervals import Estimate, bootstrap

Pairs = Sequence[tuple[Outcome, Outcome]]


def gain(pairs: Pairs, statistic: Callable[[Outcomes], float]) -> Estimate:
    def difference(drawn: Pairs) -> float:
        return statistic([pair[0] for pair in drawn]) - statistic([pair[1] for pair in drawn])

    return bootstrap(pairs, difference, lambda pair: pair[0].document, ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds recorded/")
    examples = [e for e in load(parser.parse_args().folder) if e.set_name.startswith("ragtruth")]
    without = cross_validate([replace(example, uses_cmad=False) for example in examples])
    pairs = list(zip(cross_validate(examples), without, strict=True))
    print(f"{len(pairs)} rows, each side refitted. With CMAD less without it:")
    print(f"AUROC {gain(pairs, auroc):+.3f}, F1 {gain(pairs, f1):+.1f}")


if __name__ == "__main__":
    main()
