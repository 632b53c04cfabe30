"""How well wrong answers are told from right ones: python -m benchmarks.detection DATA_FOLDER"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks import tables
from benchmarks.examples import Example, command_line, load, sample
from benchmarks.figures import Figures, Outcome, score
from benchmarks.fit_confidence import left_out_fits
from benchmarks.obedient import repaired
from benchmarks.opinions import remembered, reports_on
from benchmarks.suggestions import left_out, suggestions
from benchmarks.timing import receipt_ratio
from cove_core import Policy
from cove_core.repair import guesses

NOTE = """\
Intervals are 95%, resampled by context. `structured_rag`, `mbpp_gpt4`, `gsm8k_*`, `receipts/gold`,
`dialogues` and `network_tables` count in no mean. A kind of fault is scored against the gold
records of its own twins."""


def judged(policies: dict[Example, Policy]) -> list[Outcome]:
    """Each right record is also repaired, by a model that takes every suggestion."""
    reports = {example: example.verify(policy) for example, policy in policies.items()}
    records = [(example, report) for example, report in reports.items() if example.is_record]
    shares_for = left_out(list(suggestions(records)))
    repairs = {}
    for example in (example for example, _ in records if example.correct):
        with patch.object(guesses, "measured_shares", partial(shares_for, example)):
            repairs[example] = repaired(example, policies[example])
    return [Outcome(r.confidence, r.ok, *repairs.get(e, ())) for e, r in reports.items()]


def left_out_policies(examples: Sequence[Example], policy: Policy) -> dict[Example, Policy]:
    """For each example, the policy with weights that were fitted without its set."""
    return {
        example: fitted
        for own, calibration in left_out_fits(reports_on(examples, policy))
        for fitted in [replace(policy, calibration=calibration)]
        for example in own
    }


def save(figures: Figures, path: Path) -> None:
    lines = (f"{json.dumps(name)}: {json.dumps(line)}" for name, line in figures.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="+", default=(), help="set names, patterns or families")
    parser.add_argument("--save", type=Path, help="write the figures to this JSON file too")
    parser.add_argument("--anomalies", action="store_true", help="switch CMAD on")
    args = parser.parse_args()
    examples = sample(load(args.folder, args.only), args.rows)
    with remembered():
        policies = left_out_policies(examples, Policy(anomalies=args.anomalies))
        figures = score(list(policies), judged(policies))
    if not args.only:
        figures["speed"] = {"ratio": receipt_ratio(args.folder)}
    if args.save:
        save(figures, args.save)
    print(*tables.by_set(figures), "", NOTE, "", *tables.summary(figures), sep="\n")


if __name__ == "__main__":
    main()
