"""Chat messages in OpenAI's form, which COVE uses for every model."""

from collections.abc import Mapping, Sequence
from typing import Any

from cove_core.errors import UsageError

Message = dict[str, Any]
Prompt = str | Sequence[Mapping[str, Any]]

ATTACHMENTS = (
    *("file", "input_file", "document", "document_url", "text-plain", "media"),
    *("image", "input_image", "audio", "input_audio", "audio_url", "video", "video_url"),
)
INSTRUCTING = ("system", "developer")
_AFTER_A_TOOL = "I have the result."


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
    return "\n".join(part["text"] for part in content if kind_of(part) in ("text", "input_text"))


def kind_of(part: Mapping[str, Any]) -> str:
    """Bedrock's blocks have no type, but one key that names it."""
    return str(part.get("type") or next(iter(part), ""))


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
    return any(kind_of(part) in ATTACHMENTS for parts in lists for part in parts)


def with_images(message: Message, urls: Sequence[str]) -> Message:
    if not urls:
        return message
    images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {**message, "content": _led_by(images, _parts(message.get("content")))}


def with_text(message: Message, before: str = "", after: str = "") -> Message:
    content = message.get("content") or ""
    if isinstance(content, str):
        return {**message, "content": "\n\n".join(filter(None, (before, content, after)))}
    return {**message, "content": [*_led_by(_parts(before), content), *_parts(after)]}


def with_open_turn(messages: Sequence[Message]) -> list[Message]:
    """The conversation with a user's turn at its end, for COVE to add its own words to.

    Many chat templates refuse two user turns in a row, or a user's turn after a tool's.
    """
    role = messages[-1]["role"] if messages else None
    if role == "user":
        return list(messages)
    return [*messages, *([assistant(_AFTER_A_TOOL)] if role == "tool" else []), user("")]


def is_cache_marker(part: Mapping[str, Any]) -> bool:
    return "cache_control" in part or "cachePoint" in part


def _led_by(new: list[Any], parts: list[Any]) -> list[Any]:
    """New parts go first, but after all that the caller has marked for the provider's cache."""
    cached = max((n for n, part in enumerate(parts, 1) if is_cache_marker(part)), default=0)
    return [*parts[:cached], *new, *parts[cached:]]


def _is_message(message: Mapping[str, Any]) -> bool:
    content = message.get("content")
    has_parts = isinstance(content, list) and all(isinstance(part, Mapping) for part in content)
    return "role" in message and (has_parts or isinstance(content, str | None))


def _parts(content: str | list[Any] | None) -> list[Any]:
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []
