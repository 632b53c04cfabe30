"""`cove eval`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from cove_core.apps.cli import inputs, options
from cove_core.apps.cli.commands import progress_bar
from cove_core.apps.cli.endpoint import Endpoint
from cove_core.apps.cli.terminal import say
from cove_core.apps.evaluation import can_plot, evaluate
from cove_core.apps.evaluation.arms import choose_arms
from cove_core.apps.evaluation.gate import bounds_in, bounds_of, shortfalls
from cove_core.apps.evaluation.questions import read_set
from cove_core.apps.evaluation.summary import tables
from cove_core.checks.code.runner import SubprocessRunner


def command(
    sets: Annotated[
        list[Path], Argument(help="Files or folders, as for `cove batch`, with gold answers.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="A folder for the results.")],
    arms: Annotated[
        str | None, Option(help="With commas between. The others are compared with the first.")
    ] = None,
    column: options.Columns = None,
    schema: options.Schema = None,
    prompt: options.Prompt = None,
    lowest: Annotated[
        list[str] | None,
        Option("--min", "--fail-under", help="Exit with 1 below this, such as lenient=0.9."),
    ] = None,
    highest: Annotated[
        list[str] | None,
        Option("--max", help="Exit with 1 above this, such as silent_errors=0.02."),
    ] = None,
    baseline: Annotated[
        Path | None, Option(help="Exit with 1 if the figures are worse than in this summary.json.")
    ] = None,
    tolerance: Annotated[float, Option(min=0, help="By how much they may be worse.")] = 0,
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
    names = None if arms is None else arms.replace(",", " ").split()
    # Any slip is found before a local model is downloaded.
    choose_arms("cove" if names is None else names)
    bounds = [*bounds_of(lowest or (), is_lowest=True), *bounds_of(highest or (), is_lowest=False)]
    bounds += bounds_in(baseline, tolerance) if baseline else []
    columns, loaded = inputs.columns(column or []), inputs.load_schema(schema)
    replies = [
        row.question.reply for path in sets for row in read_set(path, columns, loaded, prompt)
    ]
    endpoint = Endpoint(model, provider, base_url, azure_endpoint, api_version, local, timeout)
    live = endpoint.connect() if None in replies else None
    with progress_bar() as progress:
        bar = progress.add_task("Answers", total=None)
        summary = evaluate(
            sets,
            output,
            live,
            arms=names,
            columns=columns,
            schema=loaded,
            prompt=prompt,
            rows=rows,
            warm_up=warm_up,
            runner=SubprocessRunner() if run_code else None,
            overwrite=overwrite,
            on_row=lambda done, total: progress.update(bar, completed=done, total=total),
        )
    print(json.dumps(summary, indent=2) if as_json else tables(summary))
    say(f"The results are in {output}.")
    if live and not can_plot():
        say("For plots, run this again after: pip install 'cove-verify[eval]'")
    if missed := list(shortfalls(summary, bounds)):
        for line in missed:
            say(line)
        raise Exit(1)
