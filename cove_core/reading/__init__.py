"""The reader (repair level L1): from a reply to a value, without inventing or losing anything."""

import re
from typing import Any

import jiter

from cove_core.finish_reasons import Ending, ending_of, word_of
from cove_core.policy import Policy
from cove_core.reading import reasoning, remarks
from cove_core.reading.loose_json import NOT_JSON, parse_whole, strict_json
from cove_core.reading.parsed import SNIPPET_CHARS, Reading, Unreadable, cut_off, plain, too_deep
from cove_core.reading.respelling import fit
from cove_core.reading.structured import read_structured, unfenced
from cove_core.records import Edit, Finding
from cove_core.schemas import Schema
from cove_core.schemas.paths import parse_path, value_at

__all__ = ["Reading", "embedded_data", "preview", "read", "read_data"]

_DATA_START = re.compile(r"""\{\s*+(?:"|\Z)|\[\s*+(?:[{"]|\Z)|(?:\A|(?<=\n))\[""")
_FENCED_AFTER_LEAD_IN = re.compile(r"[^`{\[]{0,200}+```(?:json)?\s*+(?=[{\[])", re.IGNORECASE)
_STARTS_AS_JSON = re.compile(r'\s*+(?:```(?:json)?\s*+)?(?:\{\s*+"|\[\s*+[{"]|\[{3}|\{{3})', re.I)
_LOCATED_FINDINGS = 50


def read(reply: str, schema: Schema | None, finish_reason: str | None, policy: Policy) -> Reading:
    """Read a reply. Whatever its text, a fault gives a fatal finding and never an exception."""
    reason, ending = word_of(finish_reason), ending_of(finish_reason)
    try:
        reading = _read(reply, schema, reason, ending, policy)
    except RecursionError:
        return Reading(findings=[too_deep(policy.max_depth).finding(reply)])
    except Unreadable as error:
        if error.code in ("truncated", "unreadable") and _unclosed(reply) > policy.max_depth:
            return Reading(findings=[too_deep(policy.max_depth).finding(reply)])
        if ending == "limit" and error.code in ("empty", "unreadable"):
            return Reading(findings=[cut_off(reply).finding(reply)])
        return Reading(findings=[error.finding(reply)])
    for finding in reading.findings[:_LOCATED_FINDINGS]:
        _locate(finding, reply, reading.data)
    if ending == "unknown":
        message = f"The reply may be incomplete: the provider ended it with {reason!r:.60}."
        reading.findings.append(Finding("unknown_finish", "", message))
    return reading


def read_data(data: Any, schema: Schema, policy: Policy) -> Reading:
    """Re-spell and validate data that is already parsed."""
    try:
        return fit(data, schema, policy)
    except RecursionError:
        return Reading(findings=[too_deep(policy.max_depth).finding("")])
    except Unreadable as error:
        return Reading(findings=[error.finding("")])


def embedded_data(text: str) -> Any:
    """The JSON object or array that makes up a reply, bare or fenced. None for anything else."""
    if fence := _FENCED_AFTER_LEAD_IN.match(text):
        body, _, after = text[fence.end() :].rpartition("```")
        body = text[fence.end() :] if not body else "" if len(after) > 200 else body
    elif text[:200].lstrip(" \t\r\n\ufeff").startswith(("{", "[", "~~~")):
        body = unfenced(text)
    else:
        return None
    try:
        parsed = strict_json(body)
        if not isinstance(parsed, dict | list) and body.startswith("{"):
            parsed = parse_whole(body, Policy.max_depth)
        return plain(parsed) if isinstance(parsed, dict | list) else None
    except Unreadable:
        return None


def preview(partial_reply: str) -> Any:
    """The data so far in a reply that is still arriving, or None. For display only."""
    try:
        partial_reply = partial_reply[slice(*reasoning.answer_channel(partial_reply) or [None])]
        start = _DATA_START.search(partial_reply, reasoning.leading_reasoning(partial_reply, None))
        if start is None:
            return None
        data = partial_reply[start.start() :].encode(errors="replace")
        return jiter.from_json(data, partial_mode="trailing-strings", allow_inf_nan=False)
    except (Unreadable, ValueError):
        return None


def _read(
    reply: str, schema: Schema | None, reason: str | None, ending: Ending, policy: Policy
) -> Reading:
    if len(reply) > policy.max_reply_chars:
        message = (
            f"The reply has {len(reply):,} characters, past the limit of "
            f"{policy.max_reply_chars:,} (Policy.max_reply_chars)."
        )
        raise Unreadable("limit_exceeded", message, policy.max_reply_chars)
    if ending == "refused":
        raise Unreadable("refusal", f"The provider stopped the reply ({reason}).")
    if ending == "broken":
        raise cut_off(reply, f"by the provider ({reason})")
    if not (channel := reasoning.answer_channel(reply, ending == "limit")):
        return _read_answer(reply, schema, ending == "limit", policy)
    start, end = channel
    reading = _read_answer(reply[start:end].strip(), schema, ending == "limit", policy)
    reading.edits.insert(0, reasoning.reasoning_edit(reply[:start] + reply[end:]))
    return reading


def _read_answer(reply: str, schema: Schema | None, may_be_cut: bool, policy: Policy) -> Reading:
    if schema is None:
        return _read_prose(reply, may_be_cut, policy.max_depth)
    if schema.root.types - {"null"} == {"string"} and schema.root.takes_any_text:
        return _read_string(_read_prose(reply, may_be_cut, policy.max_depth), schema, policy)
    return read_structured(reply, schema, policy, may_be_cut=may_be_cut)


def _read_prose(reply: str, may_be_cut: bool, max_depth: int) -> Reading:
    end = reasoning.leading_reasoning(reply, None)
    text = reply[end:].lstrip() if end else reply
    if may_be_cut:
        raise cut_off(reply, "by the limit on its length")
    if len(text.strip()) < 40 and not unfenced(text):
        raise Unreadable("empty", "The reply is empty.")
    if _STARTS_AS_JSON.match(text):
        _require_closed_json(text, max_depth)
    if remarks.is_refusal(text):
        raise Unreadable("refusal", "The model declined to answer.", len(reply) - len(text))
    return Reading(text, text, edits=[reasoning.reasoning_edit(reply[:end])] if end else [])


def _read_string(prose: Reading, schema: Schema, policy: Policy) -> Reading:
    """For `schema=str` the reply is the value, unless it is written as a JSON string."""
    text = prose.data
    parsed = strict_json(unfenced(text))
    if isinstance(parsed, str) or (parsed is None and "null" in schema.root.types):
        prose.edits.append(Edit("decoded", "", "Read the reply as a JSON value.", text, parsed))
        text = parsed
    reading = read_data(text, schema, policy)
    if reading.failed and text and text != text.strip():
        prose.edits.append(Edit("left_out", "", "Left out the space round the text.", text))
        reading = read_data(text.strip(), schema, policy)
    reading.edits[:0] = prose.edits
    return reading


def _unclosed(text: str) -> int:
    return text.count("{") + text.count("[") - text.count("}") - text.count("]")


def _require_closed_json(text: str, max_depth: int) -> None:
    """Even with no schema, a reply that is JSON must not stop half way."""
    body = unfenced(text)
    if "```" not in body and strict_json(body) is NOT_JSON:
        try:
            parse_whole(body, max_depth)
        except Unreadable as error:
            if error.code == "truncated":
                raise cut_off(text) from error
            if error.code == "limit_exceeded":
                raise


def _locate(finding: Finding, reply: str, data: Any) -> None:
    """Point a field's finding at its text, or else at its key."""
    if finding.code == "missing_field":
        return
    path = parse_path(finding.path)
    keys = [step for step in path if isinstance(step, str)]
    value = value_at(data, path)
    text = finding.snippet or ("" if isinstance(value, dict | list) else str(value)[:SNIPPET_CHARS])
    at_key = max(reply.find(keys[-1]) if keys else 0, 0)
    at_text = reply.find(text, at_key)
    finding.position = at_text if at_text >= 0 else at_key
    finding.snippet = text if text and at_text >= 0 else reply[at_key : at_key + SNIPPET_CHARS]
