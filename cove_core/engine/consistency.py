"""Consistency: draw a second sample, and let a third call settle what the two dispute (L3)."""

from dataclasses import replace

from cove_core.engine.attempts import Attempts, Steps
from cove_core.models.base import Request
from cove_core.reading import Reading
from cove_core.records import Finding
from cove_core.repair.acceptance import does_no_harm, is_better, may_replace_whole
from cove_core.repair.comparison import Comparison
from cove_core.repair.conversation import with_note
from cove_core.repair.field_requests import Target, as_json, field_request
from cove_core.repair.patches import REMOVED, read_patch
from cove_core.repair.secrets import Secrets
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, format_path, overlap, value_at


def at_sample_temperature(attempts: Attempts, request: Request, sample: int) -> Request:
    temperatures = attempts.case.policy.sample_temperatures
    return replace(request, temperature=temperatures[sample]) if temperatures else request


def check_consistency(attempts: Attempts, first: Report) -> Steps[Report]:
    """The report that stands after a second sample, and if need be a third."""
    request = at_sample_temperature(attempts, attempts.whole_request("sample"), 1)
    reply = yield from attempts.ask(request)
    second = (yield from attempts.judge(attempts.read(reply), reply.text)) if reply else None
    if second is None or second.verdict == "fail" or not Secrets(first).are_kept_by(second):
        note = Finding("not_compared", "", "There was no second sample to compare.", "warning")
        return replace(first, findings=[*first.findings, note])
    if second.ok and not first.ok and may_replace_whole(second, first) and is_better(second, first):
        first, second = second, first

    comparison = Comparison(attempts.case)
    # Where the checks already reject the other sample, the evidence has settled the dispute.
    disputes = [
        path
        for path in comparison.disputes(first.data, second.data)
        if not any(not path or overlap(fault.path, path) for fault in second.faults)
    ]
    if not disputes:
        return _agreed(first)
    if disputes == [()]:
        return (yield from _settle_whole(attempts, comparison, first, second))
    return (yield from _settle_fields(attempts, comparison, first, second, disputes))


def _settle_fields(
    attempts: Attempts, comparison: Comparison, first: Report, second: Report, disputes: list[Path]
) -> Steps[Report]:
    targets = {
        path: Target([f"Another reading gave {as_json(value_at(second.data, path))}."])
        for path in disputes
    }
    text = field_request(first, targets, attempts.case, whole_source=True)
    request = at_sample_temperature(attempts, attempts.part_request("dispute", first, text), 2)
    reply = yield from attempts.ask(request)
    votes = read_patch(reply, first.data, disputes, attempts.case) if reply else {}

    votes = {path: vote for path, vote in votes.items() if vote is not REMOVED}
    voted = yield from attempts.patched(first, votes, "dispute_settled")  # re-spelt as samples are

    def backs(sample: Report, path: Path) -> bool:
        ours, theirs = value_at(voted.data, path), value_at(sample.data, path)
        return not comparison.disputes(ours, theirs, path)

    unsettled = [path for path in disputes if path not in votes or not backs(first, path)]
    patch = {
        path: value
        for path in unsettled
        if path in votes and backs(second, path)
        if (value := value_at(second.data, path, MISSING)) is not MISSING
    }
    settled = (yield from attempts.patched(first, patch, "dispute_settled")) if patch else first
    if (
        settled.verdict == "fail"
        or len(settled.faults) > len(first.faults)
        or not does_no_harm(settled, first)
    ):
        settled, patch = first, {}
    unsettled = [path for path in unsettled if path not in patch]
    return (
        (yield from _disputed(attempts, settled, unsettled, second))
        if unsettled
        else _agreed(settled)
    )


def _settle_whole(
    attempts: Attempts, comparison: Comparison, first: Report, second: Report
) -> Steps[Report]:
    note = (
        f"Two earlier answers disagree.\nOne was:\n{first.raw}\nThe other was:\n{second.raw}\n"
        "Check again, and give only the right answer."
    )
    request = attempts.whole_request("dispute", with_note(attempts.messages, note))
    if reply := (yield from attempts.ask(at_sample_temperature(attempts, request, 2))):
        third = attempts.read(reply)
        for sample in (first, second) if does_no_harm(second, first) else (first,):
            if third.value is not None and not comparison.disputes(sample.data, third.data):
                return _agreed(sample)
    return (yield from _disputed(attempts, first, [()], second))


def _agreed(report: Report) -> Report:
    return replace(report, scores={**report.scores, "consistency": 1.0})


def _disputed(
    attempts: Attempts, report: Report, paths: list[Path], other: Report
) -> Steps[Report]:
    """The same answer, judged again with a doubt for each dispute that has no majority."""
    doubts = [
        Finding(
            "inconsistent",
            format_path(path),
            f"Another sample gave {as_json(value_at(other.data, path))[:200]}.",
            certain=False,
        )
        for path in paths
    ]
    reading = Reading(report.data, report.value, edits=report.edits)
    reading.findings += [f for f in report.faults if f.code == "unknown_finish"]
    judged = yield from attempts.judge(reading, report.raw, [lambda answer: doubts])
    return replace(judged, scores={**judged.scores, "consistency": 0.0})
