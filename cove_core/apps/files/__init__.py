"""A file as the source of an answer."""

from io import BytesIO
from os import PathLike
from pathlib import Path, PurePath

from cove_core.apps.files import office
from cove_core.apps.files.mail import read_mail
from cove_core.apps.files.pdf import read_pdf
from cove_core.apps.files.plain import read_html, read_text
from cove_core.cases.images import read_pictures
from cove_core.cases.source_file import SourceFile
from cove_core.errors import UsageError
from cove_core.policy import Policy

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"}
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_HTML_STARTS = (b"<!doctype html", b"<html")
_DEEPEST_ATTACHMENT = 5


def read_file(
    file: str | PathLike[str] | bytes, name: str | None = None, *, policy: Policy | None = None
) -> SourceFile:
    """Read a PDF, DOCX, XLSX, HTML, EML, image or text file, to pass as `context`.

    Args:
        file: A path, or the file's bytes.
        name: What the evidence calls the file. Left out, it is the path's last part.
        policy: Its `ocr` and its limits apply.
    """
    policy = policy or Policy()
    if isinstance(file, bytes):
        name = name or "the file"
    else:
        name = name or Path(file).name
        office.require_small(Path(file).stat().st_size, name, policy)
        file = Path(file).read_bytes()
    read = _read(file, name, policy, 0)
    if not (read.passages or read.images):
        causes = "; ".join(read.unread[:3])
        raise UsageError(
            f"{name} has no text that can be read: {causes}." if causes else f"{name} is empty."
        )
    return read


def _read(content: bytes, name: str, policy: Policy, depth: int) -> SourceFile:
    office.require_small(len(content), name, policy)
    suffix = PurePath(name).suffix.lower()
    if content.startswith(_OLD_OFFICE):
        raise UsageError(
            f"{name} has a password, or an old format of Office. Save it as DOCX, XLSX, EML or PDF."
        )
    if content.startswith(b"%PDF-") or (suffix == ".pdf" and not content.startswith(_IMAGE_STARTS)):
        return read_pdf(content, name, policy)
    if suffix in _IMAGE_SUFFIXES or content.startswith(_IMAGE_STARTS):
        return SourceFile(images=read_pictures(BytesIO(content), name, policy))
    if suffix in (".docx", ".xlsx") or content.startswith(b"PK\3\4"):
        return office.read_office(content, name, policy)
    if suffix == ".eml":
        if depth >= _DEEPEST_ATTACHMENT:
            raise UsageError(f"{name} is attached more than {_DEEPEST_ATTACHMENT} messages deep.")
        return read_mail(content, name, lambda part, own: _read(part, own, policy, depth + 1))
    if suffix in (".html", ".htm", ".xhtml") or content[:99].lstrip().lower().startswith(
        _HTML_STARTS
    ):
        return read_html(content, name)
    return read_text(content, name)


def default_prompt(has_schema: bool) -> str:
    """What the model is asked about a document that comes without a prompt."""
    return "Extract the fields from the document." if has_schema else "Summarize the document."
