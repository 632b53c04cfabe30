"""Regeneration (L4): ask for the whole answer again, and say what was wrong."""

import re

from cove_core.cases.case import Case
from cove_core.models.messages import Message
from cove_core.records import Finding
from cove_core.repair.conversation import continued
from cove_core.repair.secrets import Secrets
from cove_core.report import Report

_MAX_FAULTS = 10
_LONGEST_ECHO = 20_000
_CUT_OFF_ECHO = 200
_FEWEST_WORDS_TO_ASK_FOR = 20
_DATA_OR_CODE = re.compile(r'```|^\s*[{[]|\{\s*"')


def regeneration(
    messages: list[Message], report: Report, faults: list[Finding], case: Case
) -> list[Message]:
    """The first request, the reply and its faults."""
    if any(fault.code == "truncated" for fault in faults):
        echo = report.raw[:_CUT_OFF_ECHO]
        note = _after_a_cut(report.raw, case)
    else:
        echo = report.raw[:_LONGEST_ECHO]
        lines = [f"- {f.path}: {f.message}" if f.path else f"- {f.message}" for f in faults]
        note = "\n".join(["Your reply has these faults:", *lines[:_MAX_FAULTS]])
        note += "\nGive the whole answer again, corrected, in the form that was asked for."
    return continued(messages, echo, Secrets(report).concealed(note))


def _after_a_cut(reply: str, case: Case) -> str:
    """A small model keeps to a number of words, but not to "more compactly"."""
    words = len(reply.split()) // 2
    is_data = case.schema or case.expected or case.task == "code" or _DATA_OR_CODE.search(reply)
    gets_more_room = case.policy.reply_tokens is not None
    if is_data or gets_more_room or words < _FEWEST_WORDS_TO_ASK_FOR:
        return "Your reply was cut off before its end. Give the whole answer again, more compactly."
    return (
        "Your reply was too long, and was cut off. "
        f"Give the whole answer again, in at most {words} words."
    )
