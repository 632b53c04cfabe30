"""A file as the source of an answer: text, the text of a PDF, or an image."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from cove_core.errors import UsageError, needs_extra
from cove_core.records import Finding
from cove_core.report import Report
from cove_core.text.source import Passage

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp"}
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff")


@dataclass
class Document:
    passages: list[Passage] = field(default_factory=list)
    images: list[bytes] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """The pages that have a picture and no text, such as "page 2 of invoice.pdf"."""

    @classmethod
    def join(cls, documents: Sequence["Document"]) -> "Document":
        return cls(
            [passage for document in documents for passage in document.passages],
            [image for document in documents for image in document.images],
            [page for document in documents for page in document.unread],
        )

    def mark_unread(self, report: Report) -> Report:
        """An answer that a page could not inform goes to review. No repair could mend that."""
        if self.unread and all(finding.code != "unread_source" for finding in report.findings):
            message = f"A scan was not read: {', '.join(self.unread)}. Pass it as an image."
            report.findings.append(Finding("unread_source", "", message))
            report.verdict = "review" if report.ok else report.verdict
        return report


def read_document(content: bytes, name: str) -> Document:
    """`name` is what messages and evidence call the file."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _IMAGE_SUFFIXES or content.startswith(_IMAGE_STARTS):
        return Document(images=[content])
    if suffix == ".pdf" or content.startswith(b"%PDF-"):
        return _read_pdf(content, name)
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


def _read_pdf(content: bytes, name: str) -> Document:
    with needs_extra("pdf"):
        import pypdf

    try:
        pages = pypdf.PdfReader(io.BytesIO(content)).pages
        texts = [page.extract_text() for page in pages]
        scans = [at + 1 for at, text in enumerate(texts) if not text.strip() and pages[at].images]
    except pypdf.errors.FileNotDecryptedError as error:
        raise UsageError(f"{name} is locked with a password. Save a copy without.") from error
    except Exception as error:  # pypdf raises built-in errors too on a damaged file
        raise UsageError(f"{name} cannot be read as a PDF: {error}") from error
    passages = [
        Passage(text, {"file": name, "page": number})
        for number, text in enumerate(texts, 1)
        if text.strip()
    ]
    if not passages:
        raise UsageError(f"{name} has no text: it is probably a scan. Pass its pages as images.")
    return Document(passages, unread=[f"page {number} of {name}" for number in scans])


def default_prompt(has_schema: bool) -> str:
    """What the model is asked about a document that comes without a prompt."""
    return "Extract the fields from the document." if has_schema else "Summarize the document."
