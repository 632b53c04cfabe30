"""COVE beside the alternatives, on a live model: python -m benchmarks.compare DATA_FOLDER

With no options it runs `PLAN` and prints the table of `docs/benchmarks.md`. That takes hours on a
CPU. Replies are cached, so the same command resumes, and costs little after a change to COVE.
"""

import argparse
import sys
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks import live_table
from benchmarks.alternatives import ALTERNATIVES, NEED_A_GRAMMAR, NEED_A_SCHEMA
from benchmarks.examples import rows_of
from benchmarks.opinions import remembered
from cove_core import OpenAIModel, SubprocessRunner
from cove_core.apps.evaluation.arms import Arm, choose_arms
from cove_core.apps.evaluation.cache import CachedModel
from cove_core.apps.evaluation.experiment import Experiment
from cove_core.apps.evaluation.identity import cove_version
from cove_core.apps.evaluation.questions import Gold, GoldRow, Question, read_set
from cove_core.apps.evaluation.scores import RowScore


class Plan(NamedTuple):
    rows: int = 30
    warm_up: int = 0
    """Rows that COVE's memory sees first, without their gold."""
    arms: tuple[str, ...] = ("unverified", "cove")


_WITH_PEERS = ("unverified", "cove", "instructor", "self-consistency")
PLAN = {
    "receipts": Plan(50, 10),
    "tool_calls": Plan(50, 10, _WITH_PEERS),
    "restaurants": Plan(50, 10, _WITH_PEERS),
    "trials": Plan(20),
    **dict.fromkeys(("squad", "boolq", "hotpotqa", "drop", "tatqa"), Plan()),
}
SETTINGS = {"timeout": 1800, "temperature": 0}
REPLY_TOKENS, WORKED_REPLY_TOKENS = 256, 512
LONGEST_SOURCE = 13_000
"""Characters. So many of a table of figures, with a repair, fit a window of 8,192 tokens."""
_ASKED = ("question", "context", "schema")


def experiment_on(name: str, args: argparse.Namespace) -> Experiment:
    records = args.folder / "fields" / f"{name}.jsonl"
    rows = _records(records) if records.exists() else read_set(args.folder / "tasks" / records.name)
    for row in rows:
        if row.question.image:
            row.question.context = None  # a transcript would make the image needless
    plan, runner = PLAN.get(name, Plan()), SubprocessRunner() if args.run_code else None
    warm_up = plan.warm_up if args.warm_up is None else args.warm_up
    return Experiment.of(name, rows[args.skip :], args.rows or plan.rows, warm_up, runner)


def _records(path: Path) -> list[GoldRow]:
    """Each request once, without any recorded reply. Those that a fit samples come last."""
    fitting = (row for row in rows_of(path) if len(row["context"]) <= LONGEST_SOURCE)
    distinct = {(row["context"], row["question"]): row for row in fitting}.values()
    return [
        GoldRow(row["id"], Question(**{key: row[key] for key in _ASKED}), Gold(fields=row["gold"]))
        for row in sorted(distinct, key=lambda row: Random(row["id"]).random(), reverse=True)
    ]


def arms_for(experiment: Experiment, names: list[str] | None) -> list[Arm]:
    has_schema = experiment.scored[0].question.json_schema is not None
    return [
        arm
        for name in names or PLAN.get(experiment.name, Plan()).arms
        if has_schema or name not in NEED_A_SCHEMA
        for arm in ([Arm(name, ALTERNATIVES[name])] if name in ALTERNATIVES else choose_arms(name))
    ]


def model_for(arm: str, experiment: Experiment, args: argparse.Namespace) -> CachedModel:
    mode = "llama_cpp" if arm in NEED_A_GRAMMAR else "off"
    is_maths = experiment.scored[0].question.task == "math"
    settings = SETTINGS | {"max_tokens": WORKED_REPLY_TOKENS if is_maths else REPLY_TOKENS}
    live = OpenAIModel(args.model, base_url=args.base_url, schema_mode=mode, **settings)
    return CachedModel(live, args.cache / "replies", "" if mode == "off" else mode)


def scores_on(experiment: Experiment, args: argparse.Namespace) -> dict[str, list[RowScore]]:
    """The arms take turns on each row, so that the server need read its source only once."""
    arms, folder, version = arms_for(experiment, args.arms), args.cache / "scores", cove_version()
    runs = [experiment.run(a, model_for(a.name, experiment, args), folder, version) for a in arms]
    scores: dict[str, list[RowScore]] = {arm.name: [] for arm in arms}
    for done, turn in enumerate(zip(*runs, strict=True), 1):
        print(f"{experiment.name}: {done} of {len(experiment.scored)}", file=sys.stderr)
        for own, score in zip(scores.values(), turn, strict=True):
            own.append(score)
    return scores


def live_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="the folder that holds tasks/ and fields/")
    parser.add_argument("--rows", type=int, help="left out, as many as the plan has")
    parser.add_argument("--skip", type=int, default=0, help="pass over so many rows first")
    parser.add_argument("--warm-up", type=int, help="rows that warm the memory, as in `cove eval`")
    parser.add_argument("--model", default="SmolLM2-1.7B-Instruct")
    parser.add_argument("--base-url", default="http://127.0.0.1:8080/v1")
    parser.add_argument("--run-code", action="store_true", help="run the model's code, for mbpp")
    parser.add_argument("--cache", type=Path, default=Path(".cache"), help="for replies and scores")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = live_parser(__doc__)
    parser.add_argument("--sets", nargs="+", default=list(PLAN))
    parser.add_argument(
        "--arms",
        nargs="+",
        help=f"those of `cove eval`, or {', '.join(ALTERNATIVES)}; the first is the baseline",
    )
    args = parser.parse_args(arguments)
    with remembered():
        scores = {name: scores_on(experiment_on(name, args), args) for name in args.sets}
    print(*live_table.lines(scores), sep="\n")


if __name__ == "__main__":
    main()
