"""What SOF and OSP catch with no schema: python -m benchmarks.drift DATA_FOLDER

Each format of StructuredRAG gets a memory, seeded with the right replies about five of its
contexts. The recorded replies about the other contexts are then observed, without their schema.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from statistics import fmean

from benchmarks.detection import Outcome, Outcomes, false_alarms
from benchmarks.fit_confidence import Example, load
from cove_core import Cove, Policy, ScriptedModel
from cove_core.apps.evaluation.intervals import bootstrap

PROMPT = "Reply with JSON only."
SEED_CONTEXTS = 5
# The labels are about format alone, so the checks of content are off.
ARMS = {
    "neither": Policy(task_metrics=False, fingerprints=False, structures=False),
    "SOF": Policy(task_metrics=False, fingerprints=True, structures=False),
    "OSP": Policy(task_metrics=False, fingerprints=False, structures=True),
    "both": Policy(task_metrics=False, fingerprints=True, structures=True),
}


def observed(examples: list[Example], policy: Policy) -> Iterator[Outcome]:
    seeds = list(dict.fromkeys(example.document for example in examples))[:SEED_CONTEXTS]
    formats = defaultdict(list)
    for example in examples:
        formats[str(example.row["schema"])].append(example)
    for alike in formats.values():
        cove = Cove(ScriptedModel([]), policy=policy)
        cove.seed(PROMPT, [e.row["output"] for e in alike if e.document in seeds and e.correct])
        for e in alike:
            if e.document not in seeds:
                report = cove.observe(PROMPT, e.row["output"])
                yield Outcome(e.set_name, e.document, e.correct, report.confidence, not report.ok)


def caught(outcomes: Outcomes) -> float:
    return 100 * fmean([o.flagged for o in outcomes if not o.correct] or [0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds recorded/")
    examples = [e for e in load(parser.parse_args().folder) if e.set_name == "structured_rag"]
    for name, policy in ARMS.items():
        outcomes = list(observed(examples, policy))
        hits, alarms = (
            bootstrap(outcomes, statistic, attrgetter("document"))
            for statistic in (caught, false_alarms)
        )
        wrong = sum(not outcome.correct for outcome in outcomes)
        print(f"{name}: caught {hits:.0f}% of {wrong}, ", end="")
        print(f"false alarms {alarms:.0f}% of {len(outcomes) - wrong}")


if __name__ == "__main__":
    main()
