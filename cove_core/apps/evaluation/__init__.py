"""Measure what COVE does for your own questions and model."""

import json
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from cove_core.apps.evaluation.arms import DEFAULT_ARMS, FOR_SAVED_REPLIES, Arms, choose_arms
from cove_core.apps.evaluation.cache import CachedModel
from cove_core.apps.evaluation.experiment import Experiment
from cove_core.apps.evaluation.identity import cove_version, identity_of, state_of
from cove_core.apps.evaluation.questions import read_set
from cove_core.apps.evaluation.scores import Scores
from cove_core.apps.evaluation.summary import Summary, summarise
from cove_core.apps.writing import require_own, write_whole
from cove_core.client import Cove
from cove_core.errors import UsageError
from cove_core.models.base import Model
from cove_core.models.function import ModelFunction
from cove_core.models.scripted import ScriptedModel
from cove_core.policy import Runner

__all__ = ["evaluate"]

File = str | PathLike[str]

_SUMMARY = "summary.json"
_PLOTS = ("accuracy", "cost", "calibration", "coverage", "learning")


def evaluate(
    sets: File | Iterable[File],
    output: File,
    model: Model | ModelFunction | str | None = None,
    *,
    arms: Arms | None = None,
    columns: Mapping[str, str] | None = None,
    schema: Any = None,
    prompt: str | None = None,
    rows: int | None = None,
    warm_up: int | None = None,
    runner: Runner | None = None,
    overwrite: bool = False,
    on_row: Callable[[int, int], object] | None = None,
) -> Summary:
    """Compare ways of answering on questions with gold answers. Call it again to resume.

    Args:
        sets: Files or folders, in the form that `docs/evaluation.md` gives.
        output: The folder for the summary, the plots, each row's scores and the cached replies.
        model: Whatever `Cove` takes. Rows that have a saved `reply` need none.
        arms: Names, or dicts from a name of your own to a `Policy`. The first is the baseline.
        columns: The input's own name for a field, as in `run_batch`.
        schema: For the rows that have none of their own.
        prompt: The same.
        rows: Score only this many, from the start of each set.
        warm_up: How many rows, from the end of each set, warm the memory and are not scored.
            Left out: 10, or none in a set of under 50.
        runner: Runs the model's code. A set with tests needs one.
        overwrite: Replace a summary or a plot in `output` that COVE did not make.
        on_row: Called with how many answers have been scored, and how many there will be.

    Returns:
        What `summary.json` holds: by set and then by arm, each figure with its interval.
    """
    paths = [Path(sets)] if isinstance(sets, str | PathLike) else list(map(Path, sets))
    if not paths or len({path.stem for path in paths}) < len(paths):
        raise UsageError("Pass at least one set, each with a file name of its own.")
    read = {path.stem: read_set(path, columns, schema, prompt) for path in paths}
    experiments = [Experiment.of(name, own, rows, warm_up, runner) for name, own in read.items()]
    is_live = any(row.question.reply is None for own in read.values() for row in own)
    if is_live and model is None:
        raise UsageError("Some rows have no saved reply, so pass a model.")
    chosen = choose_arms((DEFAULT_ARMS if is_live else FOR_SAVED_REPLIES) if arms is None else arms)
    folder, live = Path(output), Cove(model or ScriptedModel([])).model
    if not overwrite:
        _require_own_results(folder)
    version = cove_version() + state_of(runner)

    scores: Scores = {e.name: {arm.name: [] for arm in chosen} for e in experiments}
    done, total = 0, len(chosen) * sum(len(experiment.scored) for experiment in experiments)
    with identity_of(live, folder / "replies") as identity:
        cached = CachedModel(live, folder / "replies", identity)
        for experiment, arm in product(experiments, chosen):
            for score in experiment.run(arm, cached, folder / "scores", version):
                scores[experiment.name][arm.name].append(score)
                done += 1
                if on_row:
                    on_row(done, total)
    return write_results(scores, folder)


def write_results(scores: Scores, folder: Path) -> Summary:
    summary = summarise(scores)
    write_whole(folder / _SUMMARY, f"{json.dumps(summary, indent=2)}\n".encode())
    rows = (row for arms in scores.values() for own in arms.values() for row in own)
    if can_plot() and all(row["lenient"] is not None and row["calls"] for row in rows):
        from cove_core.apps.evaluation.plots import draw_plots

        draw_plots(scores, summary, folder)
    return summary


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def _require_own_results(folder: Path) -> None:
    kind = "a result of `cove eval`"
    require_own(folder / _SUMMARY, _is_summary, kind)
    has_run = (folder / _SUMMARY).exists() or (folder / "replies").exists()
    for name in _PLOTS if can_plot() else ():
        require_own(folder / f"{name}.png", lambda image: has_run and b"Matplotlib" in image, kind)


def _is_summary(content: bytes) -> bool:
    try:
        arms = [arm for arms in json.loads(content).values() for arm in arms.values()]
        return bool(arms) and all(arm.keys() == {"rows", "figures", "differences"} for arm in arms)
    except (ValueError, AttributeError):
        return False
