"""`cove eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cove_core.apps.cli import options
from cove_core.apps.cli.commands import progress_bar
from cove_core.apps.cli.endpoint import Endpoint
from cove_core.apps.cli.terminal import say
from cove_core.apps.evaluation import can_plot, evaluate
from cove_core.apps.evaluation.arms import DEFAULT_ARMS, choose_arms
from cove_core.apps.evaluation.questions import read_set
from cove_core.apps.evaluation.summary import tables
from cove_core.checks.code.runner import SubprocessRunner


def command(
    sets: Annotated[list[Path], Argument(help=".jsonl files of questions with gold answers.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder for the results.")],
    arms: Annotated[
        str, Option(help="With commas between; the first is the baseline. Also: ablation, curve.")
    ] = ",".join(DEFAULT_ARMS),
    rows: Annotated[int | None, Option(min=1, help="Score only the first rows of a set.")] = None,
    warm_up: Annotated[
        int | None,
        Option(min=0, help="The last rows of a set warm the memory: 10, or 0 if it has under 50."),
    ] = None,
    run_code: Annotated[
        bool, Option("--run-code", help="Run the model's code on this computer, with no sandbox.")
    ] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    model: options.ModelName = None,
    provider: options.ProviderFlag = None,
    base_url: options.BaseUrl = None,
    azure_endpoint: options.AzureEndpoint = None,
    api_version: options.ApiVersion = None,
    local: options.Local = False,
    timeout: options.Timeout = None,
) -> None:
    """Measure what COVE does for your own questions and model. Run it again to resume."""
    names = arms.replace(",", " ").split()
    # A slip in either is found before a local model is downloaded.
    choose_arms(names)
    for path in sets:
        read_set(path)
    live = Endpoint(
        model, provider, base_url, azure_endpoint, api_version, local, timeout
    ).connect()
    with progress_bar() as progress:
        bar = progress.add_task("Answers", total=None)
        summary = evaluate(
            sets,
            output,
            live,
            arms=names,
            rows=rows,
            warm_up=warm_up,
            runner=SubprocessRunner() if run_code else None,
            overwrite=overwrite,
            on_row=lambda done, total: progress.update(bar, completed=done, total=total),
        )
    print(json.dumps(summary, indent=2) if as_json else tables(summary))
    say(f"The results are in {output}.")
    if not can_plot():
        say("For plots, run this again after: pip install 'cove-verify[eval]'")
