"""The messages of a repair. Each keeps the caller's system messages, whole and in their role."""

from cove_core.cases.case import Case
from cove_core.models.messages import (
    ATTACHMENTS,
    Message,
    assistant,
    begun_reply,
    sendable,
    text_of,
    user,
)
from cove_core.repair.secrets import Secrets
from cove_core.report import Report

_INSTRUCTING = ("system", "developer")


def about_a_part(
    first_request: list[Message], report: Report, text: str, case: Case
) -> list[Message]:
    """A request of its own, with the images and files that the model saw."""
    text = Secrets(report).concealed(text)
    # Only in a conversation does the prompt hold something that its source does not.
    if case.source_is_prompt and any(map(_is_earlier_reply, first_request[:-1])):
        return continued(first_request, report.raw, text)
    request = user(sendable(text))
    if attachments := [part for message in first_request for part in _attachments(message)]:
        request["content"] = [*attachments, {"type": "text", "text": request["content"]}]
    return [*(message for message in first_request if message["role"] in _INSTRUCTING), request]


def continued(first_request: list[Message], reply: str, text: str) -> list[Message]:
    """The first request again, as a prefix that a provider's cache still holds, and one turn."""
    asked = first_request[:-1] if begun_reply(first_request) else first_request
    return [*asked, assistant(sendable(reply.strip()) or "(no reply)"), user(sendable(text))]


def _is_earlier_reply(message: Message) -> bool:
    return message["role"] == "assistant" and bool(text_of(message))


def _attachments(message: Message) -> list[Message]:
    content = message.get("content")
    parts = content if isinstance(content, list) and message["role"] not in _INSTRUCTING else []
    return [part for part in parts if part.get("type") in ("image_url", *ATTACHMENTS)]
