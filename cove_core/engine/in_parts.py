"""Answer from a source that is too long for the model's window, one part at a time."""

import json
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from cove_core.engine.attempts import Attempts, Steps
from cove_core.engine.cascade import Cascade
from cove_core.engine.continuing import read_whole
from cove_core.engine.verification import judge, read_again
from cove_core.models.base import Reply
from cove_core.models.messages import all_text
from cove_core.parts.merging import merged, without_rows
from cove_core.parts.splitting import for_a_part, is_overflow, split
from cove_core.prevention import prepare
from cove_core.reading import Reading
from cove_core.records import Edit, Finding
from cove_core.repair.conversation import with_note
from cove_core.report import Report
from cove_core.text.source import Passage, Source

_CHARS_FOR_A_TOKEN = 1.5
"""Of the window. Dense text takes two, and the reply needs room too."""
_SHORTEST_PART = 200
_FOR_DATA = (
    "The source is one part of a longer document. Give only what this part holds: "
    "null for any other value, and [] for a list with no row here."
)
_FOR_PROSE = "The source is one part of a longer document. Say only what this part holds."


def part_size(attempts: Attempts, was_refused: bool) -> int | None:
    """In characters. None if the source fits, or stands in the caller's own prompt."""
    case, shown = attempts.case, all_text(attempts.prompt)
    size = len(case.source.text)
    if (
        case.source_is_prompt
        or size < 2 * _SHORTEST_PART
        or case.source.text[:_SHORTEST_PART] in shown
    ):
        return None
    if was_refused:
        return _about_half(size)
    if case.policy.window is None:
        return None
    room = int(case.policy.window * _CHARS_FOR_A_TOKEN) - (len(all_text(attempts.messages)) - size)
    return max(room, _SHORTEST_PART) if size > room else None


def read_in_parts(attempts: Attempts, size: int) -> Steps[tuple[Reading, str]]:
    """The reading of the merged answer, and its text."""
    case, reports = attempts.case, list[Report]()
    waiting = deque(split(case.source.passages, size))
    while waiting:
        if len(reports) + len(waiting) > case.policy.max_parts:
            return _stopped(
                f"The source needs more than Policy.max_parts, {case.policy.max_parts} parts."
            )
        part = waiting.popleft()
        try:
            report = yield from _answer(attempts, part)
        except Exception as error:
            size = _about_half(sum(len(passage.text) for passage in part))
            if not is_overflow(error) or size < _SHORTEST_PART:
                raise
            waiting = deque(split([*part, *(one for later in waiting for one in later)], size))
            continue
        if report is None:
            return _stopped(
                f"Policy.{attempts.spent} was spent before part {len(reports) + 1} was read."
            )
        reports.append(report)
    attempts.budget.count_calls_anew()
    if case.schema or case.expected:
        attempts.budget.count_calls_anew(spent=1)
        data, conflicts = merged(reports)
        reading, text = read_again(data, case), json.dumps(data, ensure_ascii=False)
        reading.findings += conflicts
    else:
        reading, text = yield from _combined(attempts, reports)
    reading.findings[:0] = [
        replace(fault, path="", position=None, message=f"In part {number}: {fault.message}")
        for number, report in enumerate(reports, 1)
        for fault in report.faults
        if report.data is None or fault.code in ("ambiguous", "unknown_finish")
    ]
    reading.edits.insert(0, Edit("merged", "", f"The source was read in {len(reports)} parts."))
    return reading, text


def _answer(whole: Attempts, passages: Sequence[Passage]) -> Steps[Report | None]:
    """Only its form is repaired here. A sum, for one, holds only for the whole."""
    attempts = _about(whole, passages)
    attempts.budget.count_calls_anew()
    if not (reply := (yield from attempts.ask(attempts.whole_request("part")))):
        whole.spent = attempts.spent
        return None
    report = yield from attempts.judge(*(yield from read_whole(attempts, reply)))
    attempts.offer(report)
    if attempts.case.policy.repair:
        yield from Cascade(attempts).run()
    report = attempts.best or report
    if attempts.case.schema and (single := without_rows(report.data)):
        case = replace(attempts.case, policy=replace(whole.case.policy, semantic=False))
        report.evidence = (yield from judge(Reading(single, single), "", case)).evidence
    return report


def _about(whole: Attempts, passages: Sequence[Passage]) -> Attempts:
    schema = whole.case.schema or whole.case.expected
    case = replace(
        whole.case,
        policy=replace(whole.case.policy, task_metrics=False),
        source=Source(list(passages), whole.case.policy.locale),
        schema=schema and for_a_part(schema),
        unread=(),
        rules=(),
        checks=(),
    )
    prompt = with_note(whole.prompt, _FOR_DATA if schema else _FOR_PROSE)
    return replace(
        whole,
        case=case,
        messages=prepare(prompt, case, whole.lessons.hints, []),
        provider_schema=case.schema.json if case.schema and whole.provider_schema else None,
    )


def _combined(attempts: Attempts, reports: list[Report]) -> Steps[tuple[Reading, str]]:
    """The model answers once more from its own notes. They are no evidence: the source is."""
    notes = Source([str(report.data) for report in reports if report.data])
    messages = prepare(attempts.prompt, replace(attempts.case, source=notes), [], [])
    reply: Reply | None = yield from attempts.ask(attempts.whole_request("part", messages))
    if not reply:
        return _stopped(f"Policy.{attempts.spent} was spent before the parts were joined.")
    return attempts.read(reply), reply.text


def _about_half(size: int) -> int:
    return size * 11 // 20  # a little more, so that no third part is left over


def _stopped(message: str) -> tuple[Reading, str]:
    return Reading(findings=[Finding("budget_spent", "", message, "fatal")]), ""
