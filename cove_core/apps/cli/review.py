"""`cove review`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cove_core.apps.cli import inputs, options
from cove_core.apps.cli.memory import Namespace
from cove_core.apps.cli.terminal import say
from cove_core.apps.review.answers import add_sources, read_results
from cove_core.apps.review.decisions import Decision, read_decisions
from cove_core.apps.review.page import is_review_page, review_page
from cove_core.apps.review.teaching import teach
from cove_core.apps.writing import require_own, write_whole
from cove_core.decision.calibration import Calibration
from cove_core.errors import UsageError
from cove_core.memory import Memory
from cove_core.schemas import Schema, compile_schema

_KINDS = {"accept": "Accepted", "correct": "Corrected", "reject": "Rejected"}


def command(
    results: Annotated[Path, Argument(help="The .jsonl output of `cove batch`.")],
    rows: Annotated[
        Path | None, Option("--input", "-i", help="The batch's input, to show each source.")
    ] = None,
    column: options.Columns = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The page. Left out, RESULTS as .html.")
    ] = None,
    decisions: Annotated[
        list[Path] | None,
        Option("--decisions", "-d", help="A file saved from the page. May be repeated."),
    ] = None,
    memory: options.Memory = None,
    namespace: Namespace = "default",
    calibration: Annotated[
        Path | None, Option(help="A .json file for a confidence fitted on the decisions.")
    ] = None,
    schema: options.Schema = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a page on which to review a batch. With --decisions, learn from the review."""
    if not decisions:
        if memory or calibration or schema:
            raise UsageError("--memory, --calibration and --schema need --decisions.")
        page = output or results.with_suffix(".html")
        if page.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"The page must be a .html file, not {page}.")
        if not overwrite:
            require_own(page, is_review_page, "a review page")
        return _write_page(results, rows, inputs.columns(column or []), page)
    if rows or column or output:
        raise UsageError("--input, --column and --output make the page. Leave out --decisions.")
    if not (memory or calibration):
        raise UsageError(
            "Say what is to learn from the decisions: --memory, --calibration or both."
        )
    if calibration and not overwrite:
        require_own(calibration, _is_calibration, "a calibration")
    decided = read_decisions(decisions, read_results(results)[0])
    compiled = compile_schema(inputs.load_schema(schema)) if schema else None
    if compiled:
        _validate(decided, compiled)
    kinds = Counter(decision.kind for decision in decided)
    say(" ".join(f"{name}: {kinds[kind]:,}." for kind, name in _KINDS.items()))
    if memory:
        _teach(decided, Memory(memory, namespace=namespace), compiled)
    if calibration:
        _calibrate(decided, calibration)


def _write_page(saved: Path, rows: Path | None, columns: dict[str, str], page: Path) -> None:
    results, errors = read_results(saved)
    if rows is None:
        say("The page shows quotes but no sources. For those, pass the batch's input as --input.")
    elif missing := add_sources(results, rows, columns, saved):
        say(f"Rows shown without their source, which has changed or gone: {missing:,}.")
    if errors:
        say(f"Rows left out, because they met an error and have no report: {errors:,}.")
    write_whole(page, review_page(saved.name, results).encode())
    say(f"Answers to review: {len(results):,}. Open {page} in a browser.")


def _is_calibration(content: bytes) -> bool:
    try:
        Calibration.from_json(content)
    except UsageError:
        return False
    return True


def _validate(decisions: list[Decision], schema: Schema) -> None:
    for decision in decisions:
        if decision.corrections and (faults := schema.validate(decision.corrected())[1]):
            raise UsageError(
                f"The correction of row {decision.result.id} does not fit the schema "
                f"at {faults[0].path or 'its root'}: {faults[0].message}"
            )


def _teach(decisions: list[Decision], memory: Memory, schema: Schema | None) -> None:
    with memory:
        fates = teach(memory, decisions, schema)
    say(f"New to the memory: {fates['learnt']:,}. Known already: {fates['known']:,}.")
    if unfiled := fates["no model"]:
        say(f"Left out, since a row that brings its own reply names no model: {unfiled:,}.")


def _calibrate(decisions: list[Decision], path: Path) -> None:
    reports = [decision.result.report for decision in decisions]
    if any(claim.confidence is None for report in reports for claim in report.evidence):
        raise UsageError(
            "An older COVE saved these results, without their signals. Run the batch again, "
            "which checks them with no call, and then repeat this command."
        )
    fitted = Calibration.fit(reports, [decision.kind == "accept" for decision in decisions])
    write_whole(path, fitted.to_json().encode())
    say(f"The calibration is in {path}.")
