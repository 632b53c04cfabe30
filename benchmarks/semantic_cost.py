"""What the semantic check costs: python -m benchmarks.semantic_cost DATA_FOLDER"""

import argparse
import resource
import time
from functools import partial
from pathlib import Path

from benchmarks.examples import rows_of
from benchmarks.timing import Pairs, by_turns, checking, in_fresh_processes, parsing, ratio
from cove_core import Cove, Policy, ScriptedModel, verify
from cove_core.text.sentences import find_sentences

ROWS, ROUNDS = 24, 3


def first_check(folder: Path) -> tuple[float, float]:
    """The seconds that it takes, and the megabytes that it adds to a check by the rules."""
    first, second = list(rows_of(folder / "tasks/receipts.jsonl"))[:2]
    checking(first)()
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    checking(second, Policy())()
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return time.process_time() - start, added / 1000


def receipts(folder: Path) -> Pairs:
    rows = list(rows_of(folder / "tasks/receipts.jsonl"))[:ROWS]
    return by_turns([(checking(row, Policy()), parsing(row)) for row in rows])


def first_sentences(folder: Path) -> Pairs:
    """A stream's first sentence with the token after it, beside a plain check of that sentence."""
    jobs = []
    for row in list(rows_of(folder / "tasks/squad.jsonl"))[:ROWS]:
        sentence = row["context"][slice(*next(iter(find_sentences(row["context"]))))]
        gate = Cove(ScriptedModel([])).gate(row["question"], context=row["context"])
        plain = partial(verify, sentence, context=row["context"], question=row["question"])
        jobs.append((partial(gate.add, f"{sentence} The"), plain))
    return by_turns(jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tasks/")
    folder = parser.parse_args().folder
    for seconds, megabytes in in_fresh_processes(first_check, folder, ROUNDS):
        print(f"The first check of a process: {seconds:.2f} s, {megabytes:.0f} MB more")
    for title, job in {
        "A receipt, × LangChain's parse": receipts,
        "A stream's first sentence, × a check of it": first_sentences,
    }.items():
        rounds = in_fresh_processes(job, folder, ROUNDS)
        print("{}: {} ({} to {})".format(title, *ratio(rounds)))


if __name__ == "__main__":
    main()
