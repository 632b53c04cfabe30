"""An e-mail, with its attachments."""

from collections.abc import Callable, Iterator
from email import message_from_bytes
from email.message import EmailMessage
from email.policy import default
from mimetypes import guess_extension
from pathlib import PurePath
from typing import Any

from cove_core.apps.files.office import is_page_sized
from cove_core.apps.files.plain import of_text, read_html
from cove_core.cases.source_file import SourceFile
from cove_core.errors import UsageError

Reader = Callable[[bytes, str], SourceFile]

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read_mail(content: bytes, name: str, read: Reader) -> SourceFile:
    message = message_from_bytes(content, policy=default)
    head = "\n".join(f"{header}: {message[header]}" for header in _HEADERS if message[header])
    parts = [of_text(head, name)]
    for number, part in enumerate(_parts(message), 1):
        own = _name(part, number)
        try:
            parts.append(_read_part(part, name, own, read))
        except (UsageError, ModuleNotFoundError, LookupError) as error:  # the last is a charset
            parts.append(SourceFile(unread=[f"{own} in {name} ({str(error).rstrip('.')})"]))
    return SourceFile.join(parts)


def _parts(message: Any) -> Iterator[EmailMessage]:
    """Of a text that is sent in several forms, only the richest, which has its tables."""
    if message.get_content_maintype() == "multipart":
        parts = list(message.iter_parts())
        if message.get_content_subtype() == "alternative":
            parts = [part for part in parts if part.get_content_subtype() != "calendar"][-1:]
        for part in parts:
            yield from _parts(part)
    elif not message.get_content_subtype().endswith("-signature"):
        yield message


def _read_part(part: EmailMessage, name: str, own: str, read: Reader) -> SourceFile:
    content = part.get_content()
    if isinstance(content, str):
        file = f"{name}/{own}" if part.get_filename() else name
        is_html = part.get_content_subtype() == "html"
        return read_html(content, file) if is_html else of_text(content.replace("\r\n", "\n"), file)
    found = read(bytes(content), f"{name}/{own}")
    if not part.is_attachment():  # a logo under a signature is no document
        found.images = [picture for picture in found.images if is_page_sized(picture)]
    return found


def _name(part: EmailMessage, number: int) -> str:
    name = part.get_filename() or f"part {number}"
    suffix = ".eml" if part.is_multipart() else guess_extension(part.get_content_type()) or ""
    return name if PurePath(name).suffix else name + suffix
