"""What an agent, a query engine or a tool hands over, where it cannot hand over a report."""

import inspect
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cove_core.errors import UsageError
from cove_core.records import Finding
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
        return WITHHELD if own is None else own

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
    def summary(report: Report) -> dict[str, Any]:
        """As much of a report as may travel with a message: it holds nobody's text."""
        codes = list(dict.fromkeys(finding.code for finding in report.findings))
        return {"verdict": report.verdict, "confidence": report.confidence, "codes": codes}


def _is_plain_function(given: object) -> bool:
    return callable(given) and not inspect.iscoroutinefunction(given)


def _told(fault: Finding) -> str:
    # The conversation is shown to its user. A suggestion may quote the system prompt, and a
    # check's error may hold anything.
    is_private = fault.code == "check_error" or bool(fault.suggestion)
    reason = fault.code.replace("_", " ") if is_private else fault.message
    return f"- {fault.path}: {reason}" if fault.path else f"- {reason}"
