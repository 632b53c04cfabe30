"""The `Reply` in what a LangChain model returned, or in the error that it raised instead."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, Generation, LLMResult
from pydantic import ValidationError

from cove_core import WITHHELD, Reply, UsageError

_FINISH_KEYS = (
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
    "normalized_finish_reason",
)
# These end each stream with a finish reason. Another integration may never give one.
_CLOSING_PROVIDERS = (
    *("openai", "azure", "anthropic", "google_genai", "google_vertexai", "ollama"),
    *("amazon_bedrock", "bedrock_converse", "mistral", "mistralai"),
)
_CACHE_WRITES = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
# Chunks are joined by adding their texts, and some servers send the finish reason twice.
_REPEATED = re.compile(r"\A(\w{3,40}?)\1+\Z")


def reply_of(output: object) -> Reply:
    """A refusal if there is one, else the arguments of its tool calls, else its text."""
    if isinstance(output, str):
        return Reply(str(output))
    if not isinstance(output, BaseMessage):
        raise UsageError(
            f"Expected a model's message or text, not {type(output).__name__}. "
            "Give COVE the model without a parser or with_structured_output, and pass schema=."
        )
    metadata, usage = output.response_metadata, getattr(output, "usage_metadata", None) or {}
    read = usage.get("input_token_details", {})
    is_stream = isinstance(output, AIMessageChunk)
    calls = [text for _, text in tool_calls_of(output)]
    return Reply.of_message(
        # What an inner CoveMiddleware has withheld is no answer.
        "" if output.text == WITHHELD else output.content,
        f"[{', '.join(calls)}]" if len(calls) > 1 else "".join(calls),
        _refusal(output),
        is_several=len(calls) > 1,
        finish_reason=_finish_reason(metadata)
        or (unclosed(metadata.get("model_provider")) if is_stream else None),
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cached_tokens=read.get("cache_read"),
        cache_write_tokens=sum(read.get(key) or 0 for key in _CACHE_WRITES)
        or read.get("cache_creation"),
        reasoning_tokens=usage.get("output_token_details", {}).get("reasoning"),
        mean_logprob=_mean_logprob(metadata),
        served_model=_once(metadata.get("model_name")),
    )


def unclosed(provider: str | None) -> str | None:
    """The finish reason of a stream that gave none."""
    return "dropped" if provider in _CLOSING_PROVIDERS else None


def reply_of_generation(generation: Generation) -> Reply:
    if isinstance(generation, ChatGeneration):
        return reply_of(generation.message)
    return Reply(generation.text, _finish_reason(generation.generation_info or {}))


def reply_of_result(result: LLMResult) -> Reply:
    """For a plain LLM, only the result that callbacks get has the finish reason and the usage."""
    reply = reply_of_generation(result.generations[0][0])
    usage = (result.llm_output or {}).get("token_usage")
    if reply.input_tokens is None and isinstance(usage, dict):
        reply.input_tokens = usage.get("prompt_tokens")
        reply.output_tokens = usage.get("completion_tokens")
    return reply


def reply_in_error(error: BaseException) -> Reply | None:
    """Models raise on some bad answers. None if the error is the provider's."""
    # Told by name, since an installation need not have them all.
    names = {kind.__name__ for kind in type(error).__mro__}
    if "ContentFilterFinishReasonError" in names or "content filter being triggered" in str(error):
        return Reply("", "content_filter")
    if "IncompleteStreamError" in names or "missing messageStop event" in str(error):
        return replace(reply_of(vars(error).get("raw_message") or ""), finish_reason="dropped")
    if "LengthFinishReasonError" in names:
        return _reply_of_completion(vars(error)["completion"].model_dump(warnings=False))
    if isinstance(error, ValidationError) and (response := getattr(error, "response", None)):
        body = response.json()
        return _reply_of_completion(body) if body.get("choices") else None
    return None


def tool_calls_of(message: BaseMessage) -> list[tuple[Mapping[str, Any], str]]:
    """Each tool call, valid or not, with its arguments as text."""
    if not isinstance(message, AIMessage):
        return []
    # A chunk's `tool_calls` have been closed by a partial parser, which hides a cut.
    if isinstance(message, AIMessageChunk) and message.tool_call_chunks:
        return [(call, call["args"] or "{}") for call in message.tool_call_chunks]
    return [
        *((c, json.dumps(c["args"], ensure_ascii=False, default=str)) for c in message.tool_calls),
        *((c, c["args"] or "") for c in message.invalid_tool_calls),
    ]


def _reply_of_completion(completion: dict[str, Any]) -> Reply:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    calls = choice["message"].get("tool_calls") or ()
    text = "\n".join(call["function"]["arguments"] for call in calls)
    return Reply(
        text or choice["message"].get("content") or "",
        choice.get("finish_reason"),
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
    )


def _refusal(message: BaseMessage) -> str:
    blocks = [block for block in message.content if isinstance(block, dict)]
    for block in blocks:
        if block.get("type") == "refusal":
            return str(block.get("refusal") or block.get("text") or "(refused)")
    return str(message.additional_kwargs.get("refusal") or "")


def _finish_reason(metadata: Mapping[str, Any]) -> str | None:
    reasons = [
        (metadata.get("incomplete_details") or {}).get("reason"),
        "content_filter" if (metadata.get("prompt_feedback") or {}).get("block_reason") else None,
        *map(metadata.get, _FINISH_KEYS),
        metadata.get("status") if metadata.get("object") == "response" else None,
    ]
    return _once(next(filter(None, reasons), None))


def _once(word: str | None) -> str | None:
    return _REPEATED.sub(r"\1", word) if isinstance(word, str) else word


def _mean_logprob(metadata: Mapping[str, Any]) -> float | None:
    logprobs = metadata.get("logprobs")
    tokens = logprobs.get("content") if isinstance(logprobs, dict) else None
    return fmean(token["logprob"] for token in tokens) if tokens else None
