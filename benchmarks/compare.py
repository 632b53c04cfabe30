"""COVE, its ablation and the alternatives on a live model: python -m benchmarks.compare DATA_FOLDER

Each row's scores go to benchmarks/results/MODEL/SET/ARM.jsonl as they come, and a row that is
there is not run again. Delete a file to measure its arm afresh. With no --sets, it calls no
model, and only prints the tables and draws the plots.
"""

import argparse
import sys
from pathlib import Path
from random import Random

from benchmarks.alternatives import ALTERNATIVES, NEED_A_GRAMMAR, NEED_A_SCHEMA
from benchmarks.examples import rows_of
from cove_core import OpenAIModel, Policy, SubprocessRunner
from cove_core.apps.evaluation import write_results
from cove_core.apps.evaluation.arms import DEFAULT_ARMS, Arm, choose_arms
from cove_core.apps.evaluation.cache import CachedModel
from cove_core.apps.evaluation.experiment import Experiment
from cove_core.apps.evaluation.questions import Gold, GoldRow, Question, read_set
from cove_core.apps.evaluation.scores import Scores, file_name, read_scores
from cove_core.apps.evaluation.summary import tables

SETTINGS = {"timeout": 900, "temperature": 0}
REPLY_TOKENS, WORKED_REPLY_TOKENS = 256, 512
_ASKED = ("question", "context", "schema")
FIRST_TRIES = [
    Arm("first-try-bare", Policy(max_calls=1, hints=False, prevention=False), warm_up=0),
    Arm("first-try-prevention", Policy(max_calls=1, hints=False), warm_up=0),
    Arm("first-try-memory", Policy(max_calls=1)),
]
ORDER = [*DEFAULT_ARMS, *ALTERNATIVES, *(arm.name for arm in FIRST_TRIES)]


def arms_named(names: list[str]) -> list[Arm]:
    arms = []
    for name in names:
        if name == "alternatives":
            arms += [Arm(*item) for item in ALTERNATIVES.items()]
        elif name == "first-tries":
            arms += FIRST_TRIES
        else:
            arms += [Arm(name, ALTERNATIVES[name])] if name in ALTERNATIVES else choose_arms(name)
    return arms


def experiment_on(name: str, args: argparse.Namespace) -> Experiment:
    records = args.folder / "fields" / f"{name}.jsonl"
    rows = _records(records) if records.exists() else read_set(args.folder / "tasks" / records.name)
    for row in rows:
        if row.question.image:
            row.question.context = None  # a transcript would make the image needless
    runner = SubprocessRunner() if args.run_code else None
    return Experiment.of(name, rows, args.rows, args.warm_up, runner)


def _records(path: Path) -> list[GoldRow]:
    """Each request once, without any recorded reply, and in a seeded order."""
    distinct = {(row["context"], row["question"]): row for row in rows_of(path)}.values()
    return [
        GoldRow(row["id"], Question(**{key: row[key] for key in _ASKED}), Gold(fields=row["gold"]))
        for row in sorted(distinct, key=lambda row: Random(row["id"]).random())
    ]


def model_for(arm: Arm, experiment: Experiment, args: argparse.Namespace) -> CachedModel:
    mode = "llama_cpp" if arm.name in NEED_A_GRAMMAR else "off"
    is_maths = experiment.scored[0].question.task == "math"
    settings = SETTINGS | {"max_tokens": WORKED_REPLY_TOKENS if is_maths else REPLY_TOKENS}
    live = OpenAIModel(args.model, base_url=args.base_url, schema_mode=mode, **settings)
    return CachedModel(live, args.cache, "" if mode == "off" else mode)


def run(args: argparse.Namespace, results: Path) -> None:
    arms = arms_named(args.arms)
    for experiment in [experiment_on(name, args) for name in args.sets]:
        for arm in arms:
            if arm.name in NEED_A_SCHEMA and not experiment.scored[0].question.json_schema:
                continue
            model = model_for(arm, experiment, args)
            for done, _ in enumerate(experiment.run(arm, model, results), 1):
                progress = f"{experiment.name}, {arm.name}: {done} of {len(experiment.scored)}"
                print(progress, file=sys.stderr)


def saved_scores(results: Path, baseline: str) -> Scores:
    def place(path: Path) -> tuple[str, int, str]:
        order = [baseline, *ORDER, path.stem]
        return path.parent.name, order.index(path.stem), path.stem

    scores: Scores = {}
    for path in sorted(results.glob("*/*.jsonl"), key=place):
        if rows := list(read_scores(path).values()):
            scores.setdefault(path.parent.name, {})[path.stem] = rows
    return scores


def live_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the folder that holds tasks/ and fields/")
    parser.add_argument("--rows", type=int, default=30)
    parser.add_argument("--warm-up", type=int, help="rows that warm the memory, as in `cove eval`")
    parser.add_argument("--model", default="SmolLM2-1.7B-Instruct")
    parser.add_argument("--base-url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--run-code", action="store_true", help="run the model's code, for mbpp")
    parser.add_argument("--cache", type=Path, default=Path(".cache/replies"))
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=[])
    parser.add_argument(
        "--arms",
        nargs="+",
        default=["unverified", "cove"],
        help=f"those of `cove eval`, first-tries, alternatives, {', '.join(ALTERNATIVES)}",
    )
    parser.add_argument(
        "--baseline", default="unverified", help="the arm that others are paired with"
    )
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results"))
    args = parser.parse_args(arguments)

    results = args.results / file_name(args.model)
    run(args, results)
    if not (scores := saved_scores(results, args.baseline)):
        sys.exit(f"{results} holds no scores yet. Name some --sets.")
    print(f"# {args.model}\n\n{tables(write_results(scores, results))}")


if __name__ == "__main__":
    main()
