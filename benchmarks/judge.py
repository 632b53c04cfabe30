"""What a live judge adds to the checks: python -m benchmarks.judge DATA_FOLDER --rows N"""

from statistics import fmean

from benchmarks import tables
from benchmarks.examples import command_line, load, sample
from benchmarks.figures import Outcome, mean_of
from cove_core import Cove, OpenAIModel, Policy, ScriptedModel

MEASURES = ("auroc", "false_alarms", "wrong_accepted")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="+", default=["restaurants/planted"], help="set names")
    parser.add_argument("--model", default="default", help="the judge, at OPENAI_BASE_URL")
    parser.add_argument("--rules", action="store_true", help="leave the semantic model out")
    args = parser.parse_args()
    examples = sample(load(args.folder, args.only), args.rows)
    policy = Policy(repair=False, semantic=not args.rules)
    live = OpenAIModel(args.model, temperature=0, max_tokens=300, timeout=900)
    print(*tables.heading("Judge", *map(tables.COLUMNS.get, MEASURES), "Calls", "Tokens"), sep="\n")
    for name, judge in {"None": None, args.model: live}.items():
        reports = [
            Cove(ScriptedModel([]), judge=judge, policy=policy).run(
                example.question or "Extract the record.", reply=example.reply, **example.arguments
            )
            for example in examples
        ]
        outcomes = [Outcome(report.confidence, report.ok) for report in reports]
        line = mean_of(list(zip(examples, outcomes, strict=True)), ["*"], pooled=True)
        calls = [[call for call in r.calls if call.purpose == "judge"] for r in reports]
        tokens = fmean(sum(c.input_tokens + c.output_tokens for c in own) for own in calls)
        cost = f"{fmean(map(len, calls)):.1f}", f"{tokens:.0f}"
        print(tables.row(name, *(tables.cell(line, measure) for measure in MEASURES), *cost))


if __name__ == "__main__":
    main()
