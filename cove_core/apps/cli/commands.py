"""`cove run`, `cove check` and `cove batch`."""

import json
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, NoReturn

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from typer import Argument, Exit, Option

from cove_core.apps.batch import run_batch
from cove_core.apps.batch.keys import NO_MODEL
from cove_core.apps.batch.rows import read_rows
from cove_core.apps.cli import inputs, options
from cove_core.apps.cli.endpoint import Endpoint
from cove_core.apps.cli.terminal import show_report, show_summary
from cove_core.apps.files import default_prompt
from cove_core.client import Cove
from cove_core.engine.verification import verify
from cove_core.errors import UsageError
from cove_core.models.local import LocalModel
from cove_core.models.scripted import ScriptedModel
from cove_core.report import Report

USAGE_EXIT = 2
ERROR_EXIT = 4
# From worst to best: a batch exits by the first that it has.
VERDICT_EXITS = {"error": ERROR_EXIT, "fail": 1, "review": 3, "unchecked": 0, "pass": 0}


def run(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[DOCUMENT | PROMPT]...",
            help="Files, - for standard input, or a prompt in quotes.",
        ),
    ] = None,
    prompt: options.Prompt = None,
    schema: options.Schema = None,
    task: options.TaskFlag = None,
    example: options.Example = False,
    as_json: options.Json = False,
    model: options.ModelName = None,
    provider: options.ProviderFlag = None,
    base_url: options.BaseUrl = None,
    azure_endpoint: options.AzureEndpoint = None,
    api_version: options.ApiVersion = None,
    local: options.Local = False,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
    max_calls: options.MaxCalls = 3,
    max_cost: options.MaxCost = None,
    window: options.Window = None,
    text_only: options.TextOnly = False,
    judge: options.Judge = None,
    rules: options.Rules = None,
    calibration: options.CalibrationFile = None,
    locale: options.Locale = None,
) -> None:
    """Ask a model, check its answer, and repair what is wrong."""
    prompt, paths = _prompt_and_paths(prompt, arguments or [])
    if example:
        paths = _example(paths, inputs.EXAMPLE_DOCUMENT)
        schema = schema or (None if prompt else inputs.EXAMPLE_SCHEMA)
    if not paths and not prompt:
        paths = [_piped("Name a document or a prompt, or try: cove run --example")]
    policy = inputs.policy_of(
        calibration,
        locale=locale,
        max_calls=max_calls,
        max_cost=max_cost,
        window=window,
        send_images=not text_only,
    )
    documents, loaded = inputs.read_documents(paths, policy), inputs.load_schema(schema)
    own_rules = inputs.load_rules(rules)
    endpoint = Endpoint(model, provider, base_url, azure_endpoint, api_version, local, timeout)
    cove = endpoint.cove(policy, memory, judge)
    with Console(stderr=True).status("Waiting for the model"):
        report = cove.run(
            prompt or default_prompt(loaded is not None),
            schema=loaded,
            context=documents,
            rules=own_rules,
            task=_name(task),
        )
    _finish(report, as_json)


def check(
    reply: Annotated[
        str | None, Argument(help="A file with the model's reply, or - for standard input.")
    ] = None,
    context: Annotated[
        list[str] | None,
        Option("--context", "-c", help="A file with the source. May be repeated."),
    ] = None,
    schema: options.Schema = None,
    prompt: Annotated[
        str | None, Option("--prompt", "--question", "-p", help="What the model was asked.")
    ] = None,
    task: options.TaskFlag = None,
    finish_reason: Annotated[str | None, Option(help="The provider's, such as length.")] = None,
    example: options.Example = False,
    as_json: options.Json = False,
    rules: options.Rules = None,
    calibration: options.CalibrationFile = None,
    locale: options.Locale = None,
) -> None:
    """Check a saved reply, with no model."""
    if example:
        reply, schema = reply or inputs.EXAMPLE_REPLY, schema or inputs.EXAMPLE_SCHEMA
        context = _example(context or [], inputs.EXAMPLE_DOCUMENT)
    reply = reply or _piped("Name a file with the reply, or try: cove check --example")
    if reply == inputs.STDIN and inputs.STDIN in (context or []):
        raise UsageError("Standard input can be the reply or the context, not both.")
    policy = inputs.policy_of(calibration, locale=locale)
    report = verify(
        inputs.read_text(reply),
        inputs.load_schema(schema),
        context=inputs.read_documents(context or [], policy),
        rules=inputs.load_rules(rules),
        policy=policy,
        question=prompt,
        task=_name(task),
        finish_reason=finish_reason,
    )
    _finish(report, as_json)


def batch(
    rows: Annotated[Path, Argument(help="A folder of documents, a .jsonl file or a .csv file.")],
    output: Annotated[Path, Option("--output", "-o", help="A .jsonl or .csv file.")],
    prompt: options.Prompt = None,
    schema: options.Schema = None,
    task: options.TaskFlag = None,
    column: options.Columns = None,
    concurrency: Annotated[int, Option(min=1, help="Rows that wait for the endpoint at once.")] = 4,
    prune: Annotated[
        bool, Option("--prune", help="Remove the results of rows that the input no longer has.")
    ] = False,
    as_json: options.Json = False,
    model: options.ModelName = None,
    provider: options.ProviderFlag = None,
    base_url: options.BaseUrl = None,
    azure_endpoint: options.AzureEndpoint = None,
    api_version: options.ApiVersion = None,
    local: options.Local = False,
    timeout: options.Timeout = None,
    memory: options.Memory = None,
    max_calls: options.MaxCalls = 3,
    max_cost: options.MaxCost = None,
    window: options.Window = None,
    text_only: options.TextOnly = False,
    judge: options.Judge = None,
    rules: options.Rules = None,
    calibration: options.CalibrationFile = None,
    locale: options.Locale = None,
) -> None:
    """Answer or check many rows. Run it again to resume."""
    columns, loaded = inputs.columns(column or []), inputs.load_schema(schema)
    # A first pass finds an unreadable file before any row is paid for.
    needs_model = Counter(row.needs_model for row in read_rows(rows, columns, output))
    policy = inputs.policy_of(
        calibration,
        locale=locale,
        max_calls=max_calls,
        max_cost=max_cost,
        window=window,
        send_images=not text_only,
    )
    cove, own_rules = None, inputs.load_rules(rules)
    if needs_model[True]:
        endpoint = Endpoint(model, provider, base_url, azure_endpoint, api_version, local, timeout)
        cove = endpoint.cove(policy, memory, judge)
        if isinstance(cove.model, LocalModel):
            concurrency = 1  # one call already uses the cores
    elif memory:
        cove = Cove(ScriptedModel([], name=NO_MODEL), memory=memory, policy=policy)
    with progress_bar() as progress:
        bar = progress.add_task("Rows", total=needs_model.total())
        summary = run_batch(
            rows,
            output,
            cove,
            concurrency=concurrency,
            schema=loaded,
            prompt=prompt,
            task=_name(task),
            rules=own_rules,
            policy=None if cove else policy,
            columns=columns,
            prune=prune,
            on_row=lambda: progress.advance(bar),
        )
    if as_json:
        print(json.dumps({**asdict(summary), "verdicts": summary.verdicts}, indent=2))
    else:
        show_summary(summary, str(output))
    raise Exit(next(code for name, code in VERDICT_EXITS.items() if summary.verdicts[name]))


def _prompt_and_paths(prompt: str | None, arguments: list[str]) -> tuple[str | None, list[str]]:
    if prompt is None:
        prompt = next(filter(inputs.is_prompt, arguments), None)
        return prompt, [argument for argument in arguments if argument != prompt]
    return prompt, arguments


def _example(given: list[str], path: str) -> list[str]:
    if given:
        raise UsageError(f"Pass either --example or {given[0]}, not both.")
    return [path]


def _piped(otherwise: str) -> str:
    if sys.stdin.isatty():
        raise UsageError(otherwise)
    return inputs.STDIN


def _name(task: options.TaskName | None) -> Any:
    return task and task.value


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _finish(report: Report, as_json: bool) -> NoReturn:
    if as_json:
        print(report.to_json(indent=2))
    else:
        show_report(report)
    raise Exit(VERDICT_EXITS[report.verdict])
