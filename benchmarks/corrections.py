"""What corrections do for a live model: python -m benchmarks.corrections DATA_FOLDER"""

from statistics import fmean

from benchmarks import tables
from benchmarks.compare import experiment_on, live_parser, model_for
from cove_core import Cove, Memory, Policy, Report
from cove_core.apps.evaluation.intervals import bootstrap
from cove_core.apps.evaluation.questions import GoldRow
from cove_core.apps.evaluation.scoring import fields_right


def answer(cove: Cove, row: GoldRow) -> Report:
    asked = row.question
    return cove.run(asked.text, schema=asked.json_schema, context=asked.context)


def share_right(report: Report, row: GoldRow) -> float:
    return fmean(fields_right(report.value, row.gold.fields).values())


def with_interval(shares: list[float]) -> str:
    return f"{bootstrap([100 * share for share in shares], fmean):.0f}"


def main() -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=["restaurants", "receipts"])
    parser.add_argument("--examples", action="store_true", help="let the memory keep examples")
    parser.set_defaults(warm_up=20, rows=50)
    args = parser.parse_args()
    print(*tables.heading("Set", "Rows", "Fields right, %", "After corrections", "Gain"), sep="\n")
    for name in args.sets:
        experiment, memory = experiment_on(name, args), Memory(examples=args.examples)
        model = model_for("cove", experiment, args)
        teacher = Cove(model, memory=memory, policy=Policy(max_calls=1))
        for row in experiment.warm_up:
            is_right = share_right(report := answer(teacher, row), row) == 1
            teacher.feedback(report, is_right, correction=None if is_right else row.gold.fields)
        memory.for_runs.is_learning = False  # so that no scored row can help another
        after, before = (
            [share_right(answer(Cove(model, memory=own), row), row) for row in experiment.scored]
            for own in (memory, None)
        )
        gains = [late - early for early, late in zip(before, after, strict=True)]
        print(tables.row(name, str(len(gains)), *map(with_interval, (before, after, gains))))


if __name__ == "__main__":
    main()
