"""`cove export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cove_core.apps.cli import inputs, options
from cove_core.apps.cli.terminal import say
from cove_core.apps.export import export

_REASONS = {
    "doubtful": "that nobody has settled, which --doubtful adds",
    "rejected": "rejected",
    "replaced": "replaced by a newer result",
    "error": "with an error",
}


def command(
    results: Annotated[Path, Argument(help="The .jsonl output of `cove batch`.")],
    output: Annotated[Path, Option("--output", "-o", help="A .csv, .xlsx or .jsonl file.")],
    decisions: options.Decisions = None,
    doubtful: Annotated[
        bool, Option("--doubtful", help="Add the answers that nobody has settled.")
    ] = False,
    schema: options.Schema = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the answers that passed, or that a person settled, as a table."""
    loaded = inputs.load_schema(schema)
    done = export(
        results, output, decisions or (), doubtful=doubtful, schema=loaded, overwrite=overwrite
    )
    say(f"Rows in {', '.join(map(str, done.files))}: {done.rows:,}.")
    reasons = "; ".join(f"{count:,} {_REASONS[name]}" for name, count in done.left_out.items())
    say(f"Rows left out: {done.left_out.total():,}" + (f" ({reasons})." if reasons else "."))
