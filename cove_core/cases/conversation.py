"""A conversation as a record of who said what, and of what the tools did."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from cove_core.errors import UsageError
from cove_core.text.source import Role

Outcome = Literal["ok", "error", "rejected"]

_ROLES: dict[str, Role | Literal["assistant"]] = {
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
    "assistant": "assistant",
}
_OUTCOMES: dict[object, Outcome] = {
    None: "ok",
    "ok": "ok",
    "success": "ok",
    "error": "error",
    "rejected": "rejected",
}


@dataclass(frozen=True, slots=True)
class Citation:
    """A citation that a provider gave beside the text of a reply, and not in it."""

    claim: str
    """The part of the reply that it is attached to."""
    quote: str = ""
    """The source's words that it gives."""
    passage: int | None = None
    """The index of the passage of `context` that it names."""
    source: str = ""
    """The title, file name, id or URL that it names."""
    page: int | None = None


def citations_in(block: Mapping[str, Any]) -> list[Citation]:
    """Those of a block of text, in Anthropic's form, OpenAI's or LangChain's."""
    text, found = block.get("text") or "", []
    for given in (*(block.get("citations") or ()), *(block.get("annotations") or ())):
        one = {**(given.get("extras") or {}), **given}
        end = one.get("end_index")
        claim = text[:end].rstrip(" .").rpartition(". ")[2] if end else text
        source = (
            one.get("url") or one.get("filename") or one.get("document_title") or one.get("title")
        )
        place = one.get("document_index"), source or "", one.get("start_page_number")
        found.append(Citation(claim, one.get("cited_text") or "", *place))
    return [citation for citation in found if citation.claim.strip()]


@dataclass(slots=True)
class ToolUse:
    """A call of a tool, and what came of it."""

    name: str
    asked: dict[str, Any] = field(default_factory=dict)
    """The arguments that the model wrote."""
    ran_with: dict[str, Any] | None = None
    """Those that a person put in their place."""
    outcome: Outcome = "ok"
    id: str = ""


class Turn(NamedTuple):
    role: Role | Literal["assistant"]
    text: str
    use: ToolUse | None = None
    """For a tool's result, the call that it answers."""


def read_turns(messages: Sequence[Mapping[str, Any]], texts: Sequence[str]) -> list[Turn]:
    """One turn for each message in OpenAI's form. `texts` holds the text of each."""
    calls: dict[object, Mapping[str, Any]] = {}
    turns = []
    for message, text in zip(messages, texts, strict=True):
        role = _ROLES.get(message["role"], "user")
        calls |= {c.get("id"): c.get("function", c) for c in _calls_in(message)}
        call = calls.get(message.get("tool_call_id"), {})
        turns.append(Turn(role, text, _use(message, call) if role == "tool" else None))
    return turns


def _calls_in(message: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The `openai` client gives its calls as Pydantic models."""
    calls = message.get("tool_calls") or ()
    return [call.model_dump() if hasattr(call, "model_dump") else call for call in calls]


def _use(result: Mapping[str, Any], call: Mapping[str, Any]) -> ToolUse:
    if (status := result.get("status")) not in _OUTCOMES:
        raise UsageError(f"A tool's status must be ok, error or rejected, not {status!r}.")
    return ToolUse(
        name=call.get("name") or result.get("name") or "",
        asked=_arguments(call.get("arguments")),
        ran_with=_arguments(result["arguments"]) if "arguments" in result else None,
        outcome=_OUTCOMES[status],
        id=result.get("tool_call_id") or "",
    )


def _arguments(given: object) -> dict[str, Any]:
    if isinstance(given, str):
        try:
            given = json.loads(given)
        except ValueError:  # the model wrote them, and the tool will have said so
            return {}
    return dict(given) if isinstance(given, Mapping) else {}
