"""OpenTelemetry spans and counters. They go only where the host sends them, and hold no text."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from cove_core.report import Report

_NOTHING = nullcontext()


class Trace:
    """The trace of one run when nothing listens."""

    def stage(self, name: str) -> AbstractContextManager[Any]:
        return _NOTHING

    def calling(self) -> AbstractContextManager[Any]:
        """Inside this block, the spans of a model's client belong to the stage that is open."""
        return _NOTHING

    def end(self, report: Report | None, error: BaseException | None = None) -> None:
        pass


class _RecordedTrace(Trace):
    def __init__(self, model: str) -> None:
        from opentelemetry import trace

        self._tracer = trace.get_tracer("cove")
        self._model = {"gen_ai.request.model": model}
        # Not the current span: a stream hands control back to its caller while the run is open.
        self._span = self._tracer.start_span("cove.run", attributes=self._model)
        self._parent = trace.set_span_in_context(self._span)
        self._stage = self._span

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        span = self._stage = self._tracer.start_span(f"cove.{name}", self._parent)
        try:
            yield
        finally:
            span.end()

    def calling(self) -> AbstractContextManager[Any]:
        from opentelemetry import trace

        return trace.use_span(self._stage, record_exception=False, set_status_on_exception=False)

    def end(self, report: Report | None, error: BaseException | None = None) -> None:
        from opentelemetry.trace import StatusCode

        if error is not None:
            # Only the type: an error's message may quote the prompt.
            self._span.set_attribute("error.type", type(error).__name__)
            self._span.set_status(StatusCode.ERROR)
        if report is not None:
            self._describe(report, finished=error is None)
        self._span.end()

    def _describe(self, report: Report, finished: bool) -> None:
        verdicts, calls, tokens = _counters()
        outcome = {"cove.verdict": report.verdict, "cove.task": report.task}
        self._span.set_attributes(outcome)
        self._span.set_attribute("cove.confidence", report.confidence)
        self._span.set_attribute("cove.findings", sorted({f.code for f in report.findings}))
        if report.cost is not None:
            self._span.set_attribute("cove.cost", report.cost)
        if finished:
            verdicts.add(1, {**self._model, **outcome})
        for call in report.calls:
            labels = {"gen_ai.request.model": call.model, "cove.purpose": call.purpose}
            calls.add(1, labels)
            tokens.add(call.input_tokens or 0, {**labels, "gen_ai.token.type": "input"})
            tokens.add(call.output_tokens or 0, {**labels, "gen_ai.token.type": "output"})


def start_trace(model: str) -> Trace:
    # A host that records anything has imported the SDK, so COVE need not import it to find out.
    return _RecordedTrace(model) if "opentelemetry.sdk" in sys.modules else Trace()


@cache
def _counters() -> tuple[Any, ...]:
    from opentelemetry import metrics

    meter = metrics.get_meter("cove")
    return tuple(meter.create_counter(f"cove.{name}") for name in ("verdicts", "calls", "tokens"))
