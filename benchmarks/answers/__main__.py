"""Score files of labelled answers with no call: python -m benchmarks.answers [FILE ...]

A line has `id`, `reply` and `correct`, and any of `context`, `question`, `conversation`, `schema`
and `task`. A `.toml` file is one of `benchmarks/assistants`.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import tables
from benchmarks.assistants import rows_in
from benchmarks.examples import Example, Row, rows_of
from benchmarks.figures import Outcome, score
from cove_core import Policy, Report, verify

ARGUMENTS = ("schema", "context", "question", "conversation", "task")
MEASURES = ("false_alarms", "wrong_accepted", "auroc")


def report_on(row: Row, policy: Policy) -> Report:
    arguments = {name: row[name] for name in ARGUMENTS if name in row}
    return verify(row["reply"], **arguments, policy=policy)


def example_of(row: Row, name: str) -> Example:
    """Answers to one request are resampled together."""
    request = json.dumps([row.get(key) for key in ARGUMENTS], default=str)
    return Example(row["id"], name, "other", row["correct"], row["reply"], None, None, request)


def table(scored: list[tuple[Example, Report]]) -> Iterator[str]:
    scored = [*scored, *((replace(example, set_name="all"), report) for example, report in scored)]
    figures = score([e for e, _ in scored], [Outcome(r.confidence, r.ok) for _, r in scored])
    yield from tables.heading("File", "Right", "Wrong", *map(tables.COLUMNS.get, MEASURES))
    for name, line in figures.items():
        sizes = (f"{line[side][0]:.0f}" for side in ("right", "wrong"))
        yield tables.row(name, *sizes, *(tables.cell(line, measure) for measure in MEASURES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="by default, all in this folder")
    parser.add_argument("--misses", action="store_true", help="list the answers judged wrongly")
    parser.add_argument("--rules", action="store_true", help="leave the semantic model out")
    args = parser.parse_args()
    policy = Policy(semantic=not args.rules)
    scored = [
        (example_of(row, path.stem), report_on(row, policy))
        for path in args.files or sorted(Path(__file__).parent.glob("*.jsonl"))
        for row in (rows_in if path.suffix == ".toml" else rows_of)(path)
    ]
    print(*table(scored), "", "Intervals are 95%, resampled by request.", sep="\n")
    for example, report in scored if args.misses else ():
        if report.ok != example.correct:
            said = "; ".join(f"{fault.code}: {fault.message}" for fault in report.faults)
            print(f"{example.set_name} {example.id}: {report.verdict} {said}")


if __name__ == "__main__":
    main()
