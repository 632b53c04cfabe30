"""Checking with no call: a row's own reply, or an answer that an earlier run paid for."""

import json
from dataclasses import replace
from typing import Any

from cove_core.client import Cove
from cove_core.engine.verification import Options, verify
from cove_core.models.base import Reply
from cove_core.models.scripted import ScriptedModel
from cove_core.policy import Policy
from cove_core.report import Report

_FROM_RULES = ("rule_broken", "check_error")


def check_reply(
    reply: Any, ending: str | None, prompt: str | None, options: Options, policy: Policy | None
) -> Report:
    """`ending` is the reply's finish reason."""
    text = _as_text(reply)
    if prompt and options["context"] is None:  # as in a run, the prompt is then the source
        report = _observe(Reply(text, ending), prompt, options, policy)
        return replace(report, calls=[], signature={})
    return verify(text, finish_reason=ending, policy=policy, **options | Options(question=prompt))


def check_again(saved: Report, prompt: str, options: Options, policy: Policy | None) -> Report:
    """Today's verdict on a saved answer, with the account of the run that made it."""
    if len(saved.calls) == 1 and saved.raw:
        reply, edits = Reply(saved.raw, saved.calls[0].finish_reason), []
        standing = [f for f in saved.findings if f.code.endswith("_drift")]
    elif saved.verdict == "fail":
        return saved
    else:
        # The data alone does not show why a repair, or a second sample, left it in doubt.
        reply, edits = Reply(_as_text(saved.data)), saved.edits
        standing = [f for f in saved.findings if f.code not in _FROM_RULES]
    report = _observe(reply, prompt, options, policy)
    found = {(finding.code, finding.path, finding.severity) for finding in report.findings}
    report.findings += [f for f in standing if (f.code, f.path, f.severity) not in found]
    if report.ok and report.faults:
        report.verdict = "review"
    # Nor does it show which values the model only took from a suggestion.
    if len(saved.calls) > 1 and len(standing) == len(saved.findings):
        report.confidence = min(report.confidence, saved.confidence)
    edits = [*edits, *(edit for edit in report.edits if edit not in edits)]
    return replace(report, raw=saved.raw, edits=edits, calls=saved.calls, signature=saved.signature)


def _observe(reply: Reply, prompt: str, options: Options, policy: Policy | None) -> Report:
    # With a memory of its own, so that the batch's does not count an answer twice.
    return Cove(ScriptedModel([]), policy=policy).observe(prompt, reply, **options)


def _as_text(reply: Any) -> str:
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
