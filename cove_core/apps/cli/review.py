"""`cove review`."""

from collections import Counter
from io import BytesIO
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cove_core.apps.cli import inputs, options
from cove_core.apps.cli.memory import Namespace
from cove_core.apps.cli.terminal import say
from cove_core.apps.review.answers import read_results, rows_of
from cove_core.apps.review.decisions import Decision, read_decisions, require_fit
from cove_core.apps.review.page import is_review_page, review_page
from cove_core.apps.review.teaching import teach
from cove_core.apps.writing import replacing, require_own, write_whole
from cove_core.decision.calibration import Calibration
from cove_core.errors import UsageError
from cove_core.memory import Memory
from cove_core.schemas import Schema, compile_schema

_KINDS = {"accept": "Accepted", "correct": "Corrected", "reject": "Rejected", "open": "Still open"}


def command(
    results: Annotated[Path, Argument(help="The .jsonl output of `cove batch`.")],
    rows: Annotated[
        Path | None, Option("--input", "-i", help="The batch's input, to show each source.")
    ] = None,
    column: options.Columns = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The page. Left out, RESULTS as .html.")
    ] = None,
    decisions: options.Decisions = None,
    memory: options.Memory = None,
    namespace: Namespace = "default",
    calibration: Annotated[
        Path | None, Option(help="A .json file for a confidence fitted on the decisions.")
    ] = None,
    schema: options.Schema = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a page on which to review a batch. With --decisions, learn from the review."""
    compiled = compile_schema(inputs.load_schema(schema)) if schema else None
    if not decisions:
        if memory or calibration:
            raise UsageError("--memory and --calibration need --decisions.")
        page = output or results.with_suffix(".html")
        if page.suffix.lower() not in (".html", ".htm"):
            raise UsageError(f"The page must be a .html file, not {page}.")
        if not overwrite:
            require_own(page, is_review_page, "a review page")
        return _write_page(results, rows, inputs.columns(column or []), page, compiled)
    if rows or column or output:
        raise UsageError("--input, --column and --output make the page. Leave out --decisions.")
    if not (memory or calibration):
        raise UsageError(
            "Say what is to learn from the decisions: --memory, --calibration or both."
        )
    if calibration and not overwrite:
        require_own(calibration, _is_calibration, "a calibration")
    decided = read_decisions(decisions, read_results(results)[0])
    if compiled:
        require_fit(decided, compiled)
    kinds = Counter(decision.kind for decision in decided)
    say(" ".join(f"{name}: {kinds[kind]:,}." for kind, name in _KINDS.items()))
    decided = [decision for decision in decided if decision.kind != "open"]
    # The calibration takes its place only once the memory has learnt, so it is all or nothing.
    fitted = _fit(decided) if calibration else ""
    with replacing(calibration) if calibration else BytesIO() as draft:
        draft.write(fitted.encode())
        if memory:
            _teach(decided, Memory(memory, namespace=namespace), compiled)
    if calibration:
        say(f"The calibration is in {calibration}.")


def _write_page(
    saved: Path, rows: Path | None, columns: dict[str, str], page: Path, schema: Schema | None
) -> None:
    results, failures = read_results(saved, schema)
    found = rows_of(results, rows, columns, saved) if rows else {}
    if rows is None and not results[0].source:
        say("The page shows quotes but no sources. For those, pass the batch's input as --input.")
    elif rows and (missing := len(results) - len(found)):
        say(f"Rows shown without their source, which has changed or gone: {missing:,}.")
    if failures:
        say(f"Rows that are only listed, with an error and no report: {len(failures):,}.")
    write_whole(page, review_page(saved.name, results, failures, found).encode())
    say(f"Answers to review: {len(results):,}. Open {page} in a browser.")


def _is_calibration(content: bytes) -> bool:
    try:
        Calibration.from_json(content)
    except UsageError:
        return False
    return True


def _teach(decisions: list[Decision], memory: Memory, schema: Schema | None) -> None:
    with memory:
        fates = teach(memory, decisions, schema)
    say(f"New to the memory: {fates['learnt']:,}. Known already: {fates['known']:,}.")
    if unfiled := fates["no model"]:
        say(f"Left out until you run the batch again, which costs no call: {unfiled:,}.")


def _fit(decisions: list[Decision]) -> str:
    reports = [decision.result.report for decision in decisions]
    if any(claim.confidence is None for report in reports for claim in report.evidence):
        raise UsageError(
            "An older COVE saved these results, without their signals. Run the batch again, "
            "which checks them with no call, and then repeat this command."
        )
    return Calibration.fit(reports, [d.kind == "accept" for d in decisions]).to_json()
