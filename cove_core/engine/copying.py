"""A value that the model took from a worked example is asked for again, without the examples."""

from cove_core.engine.attempts import Attempts, Steps
from cove_core.prevention import example_turns
from cove_core.repair.acceptance import does_no_harm
from cove_core.repair.field_requests import Target, usable
from cove_core.repair.patches import read_patch
from cove_core.schemas.paths import Path, parse_path, value_at
from cove_core.text.folding import fold


def replace_copies(attempts: Attempts) -> Steps[None]:
    best, turns = attempts.best, example_turns(attempts.lessons.examples)
    if not (best and turns) or best.ok or attempts.is_in_parts:
        return
    absent = [parse_path(fault.path) for fault in best.faults if fault.code == "not_in_source"]
    targets = {p: Target() for p in absent if _is_copied(value_at(best.data, p), p, attempts)}
    if not targets:
        return
    attempts.messages = [message for message in attempts.messages if message not in turns]
    if not (reply := (yield from attempts.ask(attempts.whole_request("regenerate")))):
        return
    if patch := usable(read_patch(reply, best.data, targets, attempts.case), targets):
        report = yield from attempts.patched(best, patch, "field_repair")
        # The copy belongs to another document, so even a doubted value is a better start.
        if report.verdict != "fail" and does_no_harm(report, best):
            attempts.best = report


def _is_copied(value: object, path: Path, attempts: Attempts) -> bool:
    """A value that the example's own source lacks is the user's convention, and no copy."""
    text = fold(str(value))
    return bool(text) and any(
        text in fold(str(value_at(data, path))) and text in fold(source)
        for source, data in attempts.lessons.examples
    )
