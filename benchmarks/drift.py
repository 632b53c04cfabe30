"""What SOF and OSP catch with no schema: python -m benchmarks.drift DATA_FOLDER

Each format of StructuredRAG gets a memory, seeded with the right replies about five of its
contexts. The recorded replies about the other contexts are then observed, without their schema.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.examples import Example, load
from benchmarks.figures import Outcome, score
from benchmarks.tables import by_set
from cove_core import Cove, Policy, ScriptedModel

SET = "structured_rag"
PROMPT = "Reply with JSON only."
SEED_CONTEXTS = 5
# The labels are about format alone, so the checks of content are off.
ARMS = {
    "neither": Policy(task_metrics=False, fingerprints=False, structures=False),
    "SOF": Policy(task_metrics=False, fingerprints=True, structures=False),
    "OSP": Policy(task_metrics=False, fingerprints=False, structures=True),
    "both": Policy(task_metrics=False, fingerprints=True, structures=True),
}


def observed(examples: list[Example], policy: Policy) -> Iterator[tuple[Example, Outcome]]:
    seeds = list(dict.fromkeys(example.context_id for example in examples))[:SEED_CONTEXTS]
    formats = defaultdict(list)
    for example in examples:
        formats[str(example.schema)].append(example)
    for alike in formats.values():
        cove = Cove(ScriptedModel([]), policy=policy)
        cove.seed(PROMPT, [e.reply for e in alike if e.context_id in seeds and e.correct])
        for example in alike:
            if example.context_id not in seeds:
                report = cove.observe(PROMPT, example.reply)
                yield example, Outcome(report.confidence, report.ok)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds recorded/")
    examples = load(parser.parse_args().folder, [SET])
    lines = {
        name: score(*zip(*observed(examples, policy), strict=True))[SET]
        for name, policy in ARMS.items()
    }
    print(*by_set(lines), sep="\n")


if __name__ == "__main__":
    main()
