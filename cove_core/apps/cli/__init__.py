"""The `cove` command."""

import io
import logging
import sys
from collections.abc import Sequence

from typer import Typer

from cove_core.apps.cli import commands, evaluate, export, memory, review
from cove_core.apps.cli.terminal import say
from cove_core.apps.error_lines import explain, is_from_provider
from cove_core.errors import ProviderError, UsageError

app = Typer(
    help="Make a language model's answers safe to use.",
    epilog="Exit status: 0 pass or unchecked, 1 fail, 2 bad usage, 3 review, 4 provider error.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (commands.run, commands.check, commands.batch):
    app.command()(command)
app.command("review")(review.command)
app.command("export")(export.command)
app.command("eval")(evaluate.command)
app.add_typer(memory.app, name="memory")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. What the user can mend is one line, and only a bug is a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe is not UTF-8
    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    try:
        app(arguments, prog_name="cove")
    except Exception as error:
        if isinstance(error, ProviderError) or is_from_provider(error):
            status = commands.ERROR_EXIT
        elif isinstance(error, UsageError | OSError | ModuleNotFoundError):
            status = commands.USAGE_EXIT
        else:
            raise
        say(f"cove: {explain(error)}")
        sys.exit(status)
