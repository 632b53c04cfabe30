"""What an agent, a query engine or a tool hands over, where it cannot hand over a report."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cove_core.checks.protocol import Answer, Results
from cove_core.engine.events import Correction, Verified
from cove_core.errors import UsageError
from cove_core.finish_reasons import ending_of
from cove_core.reading.remarks import is_refusal
from cove_core.records import Finding
from cove_core.repair.claim_rewrites import merge_claims
from cove_core.report import Report, VerificationError

logger = logging.getLogger(__name__)

WITHHELD = "The answer was withheld because it could not be verified."
_MOST_FAULTS = 10


@dataclass(frozen=True, slots=True)
class Delivery:
    """Keeps a flagged answer from looking like a good one.

    Args:
        strict: What becomes of an answer with the verdict `review` or `fail`. None withholds it:
            text becomes `WITHHELD`, and a typed value raises. True always raises. False delivers
            it anyway. A function gets the report and returns the answer to give, or None to
            withhold it.
        on_report: Called with each whole report. An error in it is logged, and never raised.
    """

    strict: bool | Callable[[Report], Any] | None = None
    on_report: Callable[[Report], object] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.strict, bool | None) or _is_plain_function(self.strict)):
            raise UsageError("strict must be None, True, False or a function that is not async.")
        if not (self.on_report is None or _is_plain_function(self.on_report)):
            raise UsageError("on_report must be a function that is not async.")

    def announce(self, report: Report) -> None:
        if self.on_report is not None:
            try:
                self.on_report(report)
            except Exception:
                logger.exception("The on_report function failed, and the run went on.")

    def substitute(self, report: Report, *, typed: bool) -> Any:
        """What to give in the place of an answer. None if the answer itself is to be given."""
        if report.ok or self.strict is False:
            return None
        own = self.strict(report) if callable(self.strict) else None
        if own is None and (typed or self.strict is True):
            raise VerificationError(report)
        if own is None and _is_polite_refusal(report):
            return report.raw
        return WITHHELD if own is None else own

    def ending(self, events: Sequence[Verified | Correction], report: Report) -> str:
        """The last text of a verified stream, from what `Gate.close` gave."""
        if report.ok and not any(isinstance(event, Correction) for event in events):
            return "".join(event.text for event in events if isinstance(event, Verified))
        other = self.substitute(report, typed=False)
        text = str(next(it for it in (other, report.value, report.raw) if it is not None))
        shown = next((event.previous for event in events if isinstance(event, Correction)), "")
        if text.startswith(shown):
            return text[len(shown) :]
        return f"\n\n{text}" if text == WITHHELD else f"\n\nCorrection: {text}"

    def objection(self, report: Report) -> str | None:
        """Why a tool must not run on these arguments, in words for the model. None if it may."""
        if report.ok or (self.strict is False and report.verdict == "review"):
            return None
        lines = map(_told, report.faults[:_MOST_FAULTS])
        return "\n".join(["The tool was not run, for these reasons:", *lines])

    @staticmethod
    def as_arguments(report: Report) -> Report:
        """The report on a tool's arguments. A tool reads a bare number in a unit of its own."""
        lost = [
            Finding("unit_dropped", edit.path, edit.message, "fatal")
            for edit in report.edits
            if edit.code == "unit_dropped"
        ]
        if not lost:
            return report
        findings = [*lost, *report.findings]
        return replace(report, verdict="fail", value=None, confidence=0.0, findings=findings)

    @staticmethod
    def check_arguments(answer: Answer) -> Results:
        """For `checks=`: no argument of a tool may contradict the conversation."""
        from cove_core.checks.arguments import check_arguments  # its word lists load slowly

        return check_arguments(answer)

    @staticmethod
    def summary(report: Report) -> dict[str, Any]:
        """As much of a report as may travel with a message: it holds nobody's text."""
        codes = list(dict.fromkeys(finding.code for finding in report.findings))
        return {"verdict": report.verdict, "confidence": report.confidence, "codes": codes}


def without_unsupported(report: Report) -> str | None:
    """For `strict=`: the answer without its doubted sentences. None if no checked one is left."""
    places = {(claim.position, claim.value): claim for claim in report.evidence}
    doubted = {(fault.position, fault.snippet) for fault in report.faults}
    is_left = any(places[key].status in ("quoted", "derived") for key in places.keys() - doubted)
    if not (isinstance(report.data, str) and is_left and doubted <= places.keys()):
        return None
    cuts = sorted((start or 0, (start or 0) + len(text or "")) for start, text in doubted)
    return merge_claims(report.data, dict.fromkeys(cuts, ""))[0]


def _is_polite_refusal(report: Report) -> bool:
    """It is in the model's own words, and so cannot be taken for a good answer."""
    is_whole = all(ending_of(call.finish_reason) == "whole" for call in report.calls)
    return is_whole and [f.code for f in report.faults] == ["refusal"] and is_refusal(report.raw)


def _is_plain_function(given: object) -> bool:
    return callable(given) and not inspect.iscoroutinefunction(given)


def _told(fault: Finding) -> str:
    # The conversation is shown to its user. A suggestion may quote the system prompt, and a
    # check's error may hold anything.
    is_private = fault.code == "check_error" or bool(fault.suggestion)
    reason = fault.code.replace("_", " ") if is_private else fault.message
    return f"- {fault.path}: {reason}" if fault.path else f"- {reason}"
