"""Chat messages in OpenAI's form, which COVE uses for every model."""

from collections.abc import Mapping, Sequence
from typing import Any

from cove_core.errors import UsageError

Message = dict[str, Any]
Prompt = str | Sequence[Mapping[str, Any]]

ATTACHMENTS = ("file", "document", "audio", "input_audio", "video", "media", "text-plain", "image")


def as_messages(prompt: Prompt) -> list[Message]:
    """A copy of the prompt as messages, so that the caller's list is never changed."""
    if isinstance(prompt, str):
        return [user(prompt)]
    if isinstance(prompt, Sequence) and prompt:
        messages = [dict(m) for m in prompt if isinstance(m, Mapping) and _is_message(m)]
        if len(messages) == len(prompt):
            return messages
    raise UsageError('The prompt must be text, or a list of {"role", "content"} messages.')


def user(text: str, image_urls: Sequence[str] = ()) -> Message:
    return with_images({"role": "user", "content": text}, image_urls)


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part.get("type") == "text")


def all_text(messages: Sequence[Message]) -> str:
    return "\n\n".join(map(text_of, messages))


def begun_reply(messages: Sequence[Message]) -> str:
    """The start of the reply, if the caller has written it."""
    return text_of(messages[-1]) if messages and messages[-1]["role"] == "assistant" else ""


def sendable(text: str) -> str:
    """A reply that is echoed may hold half a surrogate pair, which no request can carry."""
    return text.encode(errors="replace").decode()


def image_urls_in(messages: Sequence[Message]) -> list[str]:
    return [
        image if isinstance(image := part["image_url"], str) else image["url"]
        for message in messages
        if isinstance(message.get("content"), list)
        for part in message["content"]
        if part.get("type") == "image_url"
    ]


def has_attachments(messages: Sequence[Message]) -> bool:
    """Whether a message holds what a model can read and COVE cannot, such as a PDF."""
    lists = [content for m in messages if isinstance(content := m.get("content"), list)]
    return any(part.get("type") in ATTACHMENTS for parts in lists for part in parts)


def with_images(message: Message, urls: Sequence[str]) -> Message:
    if not urls:
        return message
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {**message, "content": [*images, *_parts(message.get("content"))]}


def with_text(message: Message, before: str = "", after: str = "") -> Message:
    content = message.get("content") or ""
    if isinstance(content, str):
        return {**message, "content": "\n\n".join(filter(None, (before, content, after)))}
    return {**message, "content": [*_parts(before), *content, *_parts(after)]}


def _is_message(message: Mapping[str, Any]) -> bool:
    content = message.get("content")
    has_parts = isinstance(content, list) and all(isinstance(part, Mapping) for part in content)
    return "role" in message and (has_parts or isinstance(content, str | None))


def _parts(content: str | list[Any] | None) -> list[Any]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []
