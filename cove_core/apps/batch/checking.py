"""Checking with no call: a row's own reply, or an answer that an earlier run paid for."""

import json
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from cove_core.apps.batch.keys import NO_MODEL
from cove_core.apps.batch.saved_result import SUGGESTED
from cove_core.checks.protocol import Answer
from cove_core.client import Cove
from cove_core.engine.verification import Options
from cove_core.memory import Memory
from cove_core.models.base import Reply
from cove_core.models.scripted import ScriptedModel
from cove_core.policy import Policy
from cove_core.report import Report

_FROM_RULES = ("rule_broken", "check_error")


@dataclass(slots=True)
class ReplyCheck:
    prompt: str
    """As in a run, it is the source if there is no context."""
    reply: Reply
    options: Options
    policy: Policy
    complete: Callable[[Report], Report]
    """From the report on `reply` to the row's."""
    memory: Memory | None = None

    def run(self) -> Report:
        return self.complete(self._cove().observe(self.prompt, self.reply, **self.options))

    async def arun(self) -> Report:
        return self.complete(await self._cove().aobserve(self.prompt, self.reply, **self.options))

    def _cove(self) -> Cove:
        if memory := copy(self.memory):  # each resumed batch would count the answer again
            memory.for_runs = replace(memory.for_runs, is_learning=False)
        return Cove(ScriptedModel([], name=NO_MODEL), memory=memory, policy=self.policy)


def of_own_reply(
    fields: dict[str, Any], prompt: str, options: Options, policy: Policy
) -> ReplyCheck:
    reply = Reply(_as_text(fields["reply"]), fields.get("finish_reason"))
    policy = replace(policy, prevention=False, snap_to_source=False)
    return ReplyCheck(prompt, reply, options, policy, lambda r: replace(r, calls=[]))


def of_saved_answer(saved: Report, prompt: str, options: Options, policy: Policy) -> ReplyCheck:
    """It gives today's verdict, with the account of the run that made the answer."""
    if len(saved.calls) == 1 and saved.raw:
        reply, edits = Reply(saved.raw, saved.calls[0].finish_reason), []
        standing = [
            f for f in saved.findings if f.code.endswith(("_drift", "unread_source", "audit"))
        ]
    elif saved.verdict == "fail":
        return ReplyCheck(prompt, Reply(""), options, policy, lambda _: saved)
    else:
        # The data alone does not show why a repair, or a second sample, left it in doubt.
        reply, edits = Reply(_as_text(saved.data)), saved.edits
        standing = [f for f in saved.findings if f.code not in _FROM_RULES]

    if suggested := {e.path: e.signals for e in saved.evidence if SUGGESTED in e.signals}:

        def limit_credit(answer: Answer) -> None:
            """A value that the model took from COVE's suggestion gains nothing by being saved."""
            for claim in answer.claims:
                claim.signals = suggested.get(claim.path, claim.signals)

        checks = options["checks"]
        options = options | Options(
            checks=[*([checks] if callable(checks) else checks or ()), limit_credit]
        )

    def complete(report: Report) -> Report:
        found = {(f.code, f.path, f.severity) for f in report.findings}
        unseen = [f for f in standing if (f.code, f.path, f.severity) not in found]
        was_repaired = len(saved.calls) > 1 and standing == saved.findings
        if was_repaired or any(f.severity != "warning" for f in unseen):
            report.confidence = min(report.confidence, saved.confidence)
        report.findings += unseen
        if report.ok and report.faults:
            report.verdict = "review"
        report.edits = [*edits, *(edit for edit in report.edits if edit not in edits)]
        notes = {key: text for key, text in report.signature.items() if key in ("source", "traits")}
        return replace(report, raw=saved.raw, calls=saved.calls, signature=saved.signature | notes)

    return ReplyCheck(prompt, reply, options, policy, complete)


def _as_text(reply: Any) -> str:
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
