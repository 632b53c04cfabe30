"""The messages of a repair. Each keeps the caller's system messages, whole and in their role."""

from cove_core.cases.case import Case
from cove_core.models.messages import (
    ATTACHMENTS,
    INSTRUCTING,
    Message,
    assistant,
    begun_reply,
    is_cache_marker,
    kind_of,
    sendable,
    text_of,
    user,
    with_open_turn,
    with_text,
)
from cove_core.repair.secrets import Secrets
from cove_core.report import Report

_ATTACHED = ("image_url", *ATTACHMENTS)


def about_a_part(
    first_request: list[Message], report: Report, text: str, case: Case
) -> list[Message]:
    """A request of its own, with the images and files that the model saw."""
    text = Secrets(report).concealed(text)
    # Only in a conversation does the prompt hold something that its source does not.
    is_conversation = case.source_is_prompt and any(map(_is_earlier_reply, first_request[:-1]))
    if is_conversation or any(map(is_cache_marker, _parts_in(first_request))):
        return continued(first_request, report.raw, text)
    request = user(sendable(text))
    if attachments := [part for part in _parts_in(first_request) if kind_of(part) in _ATTACHED]:
        request["content"] = [*attachments, {"type": "text", "text": request["content"]}]
    return [*(message for message in first_request if message["role"] in INSTRUCTING), request]


def continued(first_request: list[Message], reply: str, text: str) -> list[Message]:
    """The first request again, as a prefix that a provider's cache still holds, and one turn."""
    asked = first_request[:-1] if begun_reply(first_request) else first_request
    return [*asked, assistant(sendable(reply.strip()) or "(no reply)"), user(sendable(text))]


def with_note(first_request: list[Message], note: str) -> list[Message]:
    """The first request again, with more words in its last turn."""
    asked = first_request[:-1] if begun_reply(first_request) else first_request
    *history, last = with_open_turn(asked)
    return [*history, with_text(last, after=sendable(note))]


def _is_earlier_reply(message: Message) -> bool:
    return message["role"] == "assistant" and bool(text_of(message))


def _parts_in(messages: list[Message]) -> list[Message]:
    """The blocks of all but the system messages, which every repair has whole."""
    contents = [
        message.get("content") for message in messages if message["role"] not in INSTRUCTING
    ]
    return [part for content in contents if isinstance(content, list) for part in content]
