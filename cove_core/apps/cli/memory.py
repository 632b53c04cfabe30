"""`cove memory`: see, move and clear what COVE has learnt."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Option, Typer

from cove_core.apps.cli import options
from cove_core.apps.cli.terminal import say
from cove_core.apps.review.teaching import count_decisions
from cove_core.apps.writing import require_own, write_whole
from cove_core.errors import UsageError, needs_extra
from cove_core.memory import Hint, Memory, export_format
from cove_core.memory.location import Location
from cove_core.memory.overview import Overview
from cove_core.report import printable

app = Typer(
    help="See, export, import or forget what COVE has learnt.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Store = Annotated[str, Argument(help="The memory's SQLite file or postgresql:// URL.")]
Namespace = Annotated[str, Option(help="The part of the store to use.")]

_STYLES = {"helps": "green", "trial": "yellow", "retired": "dim", "no hint": "dim"}


@app.command()
def show(
    store: Store,
    namespace: Namespace = "default",
    as_json: Annotated[bool, Option("--json", help="Print the hints as JSON.")] = False,
    plot: Annotated[Path | None, Option(help="Draw each week's figures in this .png file.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Show how each schema and field is doing, and each hint with its measured effect."""
    with _existing(store, namespace) as memory:
        hints, runs, decisions = memory.hints(), memory.runs(), count_decisions(memory)
        overviews = memory.overview()
    if plot:
        with needs_extra("eval"):
            from cove_core.apps.cli.memory_plot import drawn, is_our_plot
        if not overwrite:
            require_own(plot, is_our_plot, "a plot of a memory")
        write_whole(plot, drawn(overviews))
    if as_json:
        print(json.dumps([{**asdict(hint), "effect": hint.effect} for hint in hints], indent=2))
        return
    console = Console()
    for overview in overviews:
        console.print(Text(printable(f"Scope {overview.scope}"), "bold"))
        console.print(_standings(overview), "")
    for (model, scope), group in groupby(hints, key=lambda hint: (hint.model, hint.scope)):
        console.print(Text(printable(f"Model {model}, scope {scope}"), "bold"))
        console.print(_table(group), "")
    console.print(Text(f"Runs: {runs:,}. Kinds of failure: {len(hints):,}."))
    if decisions:
        console.print(Text(f"Decisions from reviews: {decisions:,}."))


@app.command()
def export(
    store: Store,
    output: Annotated[Path | None, Option("--output", "-o", help="Left out, it prints.")] = None,
    namespace: Namespace = "default",
    overwrite: options.Overwrite = False,
) -> None:
    """Write the memory as sorted JSON, one count to a line."""
    with _existing(store, namespace) as memory:
        text = memory.export_json()
    if output is None:
        print(text, end="")
    elif output.exists() and Path(store).exists() and output.samefile(store):
        raise UsageError("The output is the store itself. Name another file.")
    else:
        if not overwrite:
            require_own(output, _is_export, "an exported memory")
        write_whole(output, text.encode())


@app.command("import")
def import_(
    store: Store,
    file: Annotated[Path, Argument(help="A file from `cove memory export`.")],
    namespace: Namespace = "default",
) -> None:
    """Merge an export into a store. Importing it twice changes nothing more."""
    with Memory(store, namespace=namespace) as memory:
        memory.import_json(file.read_bytes())
        say(f"Imported. Kinds of failure now known: {len(memory.hints()):,}.")


@app.command()
def forget(
    store: Store,
    model: Annotated[str | None, Option(help="Only this model.")] = None,
    scope: Annotated[str | None, Option(help="Only this scope, as `show` prints it.")] = None,
    code: Annotated[str | None, Option(help="Only failures with this finding code.")] = None,
    field: Annotated[str | None, Option(help="Only failures of this field.")] = None,
    everything: Annotated[bool, Option("--all", help="The whole namespace.")] = False,
    namespace: Namespace = "default",
) -> None:
    """Forget what matches every filter, or everything with --all."""
    if everything == any(value is not None for value in (model, scope, code, field)):
        raise UsageError("Pass either --all, or some of --model, --scope, --code and --field.")
    with _existing(store, namespace) as memory:
        before = len(memory.hints())
        memory.forget(model=model, scope=scope, code=code, field=field)
        say(f"Kinds of failure forgotten: {before - len(memory.hints()):,} of {before:,}.")


def _is_export(content: bytes) -> bool:
    try:
        export_format.loads(content)
    except UsageError:
        return False
    return True


def _existing(store: str, namespace: str) -> Memory:
    path = Location.parse(store).path
    if path and not Path(path).exists():
        raise UsageError(f"There is no memory at {store}.")
    return Memory(store, namespace=namespace)


def _standings(overview: Overview) -> Table:
    headings = "Field", "Runs", "Accepted", "Wrong among\nlabelled passes", "Commonest faults"
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, own in {"(all)": overview.whole, **overview.fields}.items():
        error = own.error_among_passes
        table.add_row(
            Text(printable(name)),
            f"{own.runs:,}",
            f"{own.accepted / own.runs:.0%}" if own.runs else "",
            "" if error is None else f"{error:.0%} of {own.labelled_passes:,}",
            Text(printable(", ".join(f"{code} {n:,}" for code, n in [*own.faults.items()][:3]))),
        )
    return table


def _table(hints: Iterator[Hint]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Failure and hint", overflow="fold")
    for heading in ("Seen", "Uses", "Failed\nwith", "Failed\nwithout", "Effect", "Status"):
        table.add_column(heading, justify="right", no_wrap=True)
    for hint in hints:
        failure = f"{hint.code} at {hint.field}" if hint.field else hint.code
        table.add_row(
            Text.assemble(printable(failure), (f"\n{printable(hint.text)}".rstrip(), "dim")),
            f"{hint.occurrences:,}",
            f"{hint.uses:,}",
            f"{hint.failures}/{hint.uses}",
            f"{hint.withheld_failures}/{hint.withheld}",
            "" if hint.effect is None else f"{hint.effect:+.0%}",
            Text(hint.status, _STYLES[hint.status]),
        )
    return table
