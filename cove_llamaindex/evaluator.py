"""`CoveEvaluator`: LlamaIndex's evaluator interface over `verify`."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Generator, Sequence
from typing import Any, Unpack

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    StreamingResponse,
)
from llama_index.core.evaluation import BaseEvaluator, EvaluationResult
from llama_index.core.prompts.mixin import PromptDictType

from cove_core import (
    WITHHELD,
    Finding,
    Options,
    Passage,
    Policy,
    Report,
    UsageError,
    agrees_with,
    verify,
)
from cove_llamaindex.responses import (
    astream_of,
    class_of,
    stream_of,
    text_of,
    unless_empty,
)
from cove_llamaindex.sources import passages_of

_MOST_FAULTS = 10


class CoveEvaluation(EvaluationResult):
    report: dict[str, Any] | None = None
    """The whole report, as JSON data."""


class CoveEvaluator(BaseEvaluator):
    """Checks a response against its source nodes, and any `reference`, with no LLM.

    `passing` is true for the verdicts `pass` and `unchecked`, `score` is the confidence, and
    `feedback` names each fault. What cannot be evaluated gives `invalid_result`, because
    `BatchEvalRunner` would answer an exception by waiting and trying again.

    Args:
        policy: Switches, thresholds and limits.
        options: The keyword arguments of `verify`. `schema` defaults to a response's own class.
    """

    def __init__(self, *, policy: Policy | None = None, **options: Unpack[Options]) -> None:
        verify("", policy=policy, **options)  # refuse a broken schema now
        self._policy, self._options = policy, options

    def evaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> CoveEvaluation:
        try:
            texts = [contexts] if isinstance(contexts, str) else contexts
            passages = None if texts is None else [Passage(text) for text in texts]
            return self._evaluate(query, response, passages, None, kwargs.get("reference"))
        except Exception as error:
            return _invalid(query, error)

    async def aevaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> CoveEvaluation:
        return await asyncio.to_thread(self.evaluate, query, response, contexts, **kwargs)

    def evaluate_response(
        self, query: str | None = None, response: RESPONSE_TYPE | None = None, **kwargs: Any
    ) -> CoveEvaluation:
        try:
            if response is None:
                raise UsageError("There is no response to evaluate.")
            if isinstance(response, StreamingResponse):
                _buffer(response)
            elif isinstance(response, AsyncStreamingResponse) and response.response_txt is None:
                asyncio_run(_abuffer(response))
            passages = passages_of(response.source_nodes)
            text, saved = text_of(response), (response.metadata or {}).get("cove")
            if text == WITHHELD and saved:
                return _evaluation(query, text, passages, Report.from_dict(saved))
            return self._evaluate(
                query, text, passages, class_of(response), kwargs.get("reference")
            )
        except Exception as error:
            return _invalid(query, error)

    async def aevaluate_response(
        self, query: str | None = None, response: RESPONSE_TYPE | None = None, **kwargs: Any
    ) -> CoveEvaluation:
        if isinstance(response, AsyncStreamingResponse):
            try:
                await _abuffer(response)
            except Exception as error:
                return _invalid(query, error)
        return await asyncio.to_thread(self.evaluate_response, query, response, **kwargs)

    def _evaluate(
        self,
        query: str | None,
        text: str | None,
        passages: list[Passage] | None,
        schema: Any,
        reference: str | None,
    ) -> CoveEvaluation:
        if text is None:
            raise UsageError("There is no response to evaluate.")
        options: Options = {"schema": schema, "context": passages, "question": query}
        options |= self._options
        if reference:
            options["checks"] = [*options.get("checks", ()), agrees_with(reference)]
        report = verify(unless_empty(text), policy=self._policy, **options)
        return _evaluation(query, text, passages or [], report)

    def _get_prompts(self) -> PromptDictType:
        return {}

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        pass


def _evaluation(
    query: str | None, text: str, passages: list[Passage], report: Report
) -> CoveEvaluation:
    return CoveEvaluation(
        query=query,
        contexts=[passage.text for passage in passages],
        response=text,
        passing=report.ok,
        score=report.confidence,
        feedback=_feedback(report),
        report=report.to_dict(),
    )


def _buffer(response: StreamingResponse) -> None:
    """A stream can be read once. Read it, and leave the caller a fresh one."""
    if response.response_txt is None:
        _refuse_if_spent(response.response_gen)
        response.response_gen = stream_of(response.get_response().response or "")


async def _abuffer(response: AsyncStreamingResponse) -> None:
    if response.response_txt is None:
        _refuse_if_spent(response.response_gen)
        try:
            response.response_gen = astream_of((await response.get_response()).response or "")
        except BaseException:
            response.response_txt = None  # else the part that arrived would pass for the whole
            raise


def _refuse_if_spent(stream: Generator[str, None, None] | AsyncGenerator[str, None]) -> None:
    if inspect.isgenerator(stream):
        spent = inspect.getgeneratorstate(stream) != inspect.GEN_CREATED
    else:
        spent = inspect.isasyncgen(stream) and stream.ag_frame is None
    if spent:
        raise UsageError("The stream has been read already. Evaluate it first, or pass its text.")


def _feedback(report: Report) -> str:
    """Retry engines show this to the model."""
    if report.verdict == "unchecked":
        return "No check applied to this answer."
    if report.verdict == "pass":
        return "Every check that applies held."
    faults = report.faults[:_MOST_FAULTS]
    return "\n".join(_describe(fault) + _confidence_at(fault, report) for fault in faults)


def _confidence_at(fault: Finding, report: Report) -> str:
    """The figure of the field or claim that a fault is in."""
    for claim in report.evidence:
        if claim.position is None:
            is_at_fault = bool(fault.path)
        else:
            is_at_fault = fault.position in range(
                claim.position, claim.position + len(str(claim.value))
            )
        if claim.path == fault.path and is_at_fault and claim.confidence is not None:
            return f" (confidence {claim.confidence:.2f})"
    return ""


def _describe(fault: Finding) -> str:
    line = f"- {fault.path}: {fault.message}" if fault.path else f"- {fault.message}"
    is_new = fault.suggestion and fault.suggestion not in line
    return f'{line} The source has "{fault.suggestion}".' if is_new else line


def _invalid(query: str | None, error: Exception) -> CoveEvaluation:
    reason = f"{type(error).__name__}: {error}"
    return CoveEvaluation(
        query=query,
        response="",
        passing=False,
        feedback=reason,
        invalid_result=True,
        invalid_reason=reason,
    )
