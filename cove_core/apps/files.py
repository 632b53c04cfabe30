"""A file as the source of an answer: text, the text of a PDF, or an image."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from cove_core.errors import UsageError, needs_extra
from cove_core.text.source import Passage

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff")


@dataclass
class Document:
    passages: list[Passage] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)

    @classmethod
    def join(cls, documents: Sequence["Document"]) -> "Document":
        return cls(
            [passage for document in documents for passage in document.passages],
            [image for document in documents for image in document.images],
        )


def read_document(content: bytes, name: str) -> Document:
    """`name` is what messages and evidence call the file."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _IMAGE_SUFFIXES or content.startswith(_IMAGE_STARTS):
        return Document(images=[content])
    if suffix == ".pdf" or content.startswith(b"%PDF-"):
        return Document(_pdf_pages(content, name))
    text = decode(content, name)
    if not text.strip():
        raise UsageError(f"{name} is empty.")
    return Document([Passage(text, {"file": name})])


def decode(content: bytes, name: str) -> str:
    """UTF-8, with or without a byte-order mark, and with every line ending as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise not_utf8(name) from error


def not_utf8(name: str) -> UsageError:
    return UsageError(f"{name} is not UTF-8 text. Save it as plain text in UTF-8.")


def _pdf_pages(content: bytes, name: str) -> list[Passage]:
    with needs_extra("pdf"):
        import pypdf

    try:
        texts = [page.extract_text() for page in pypdf.PdfReader(io.BytesIO(content)).pages]
    except pypdf.errors.FileNotDecryptedError as error:
        raise UsageError(f"{name} is locked with a password. Save a copy without.") from error
    except Exception as error:  # pypdf raises built-in errors too on a damaged file
        raise UsageError(f"{name} cannot be read as a PDF: {error}") from error
    pages = [
        Passage(text, {"file": name, "page": number})
        for number, text in enumerate(texts, 1)
        if text.strip()
    ]
    if not pages:
        raise UsageError(f"{name} has no text: it is probably a scan. Pass its pages as images.")
    return pages


def default_prompt(has_schema: bool) -> str:
    """What the model is asked about a document that comes without a prompt."""
    return "Extract the fields from the document." if has_schema else "Summarize the document."
