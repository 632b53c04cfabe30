"""DOCX and XLSX files, with the scans that were pasted into them."""

import re
from collections.abc import Iterator
from io import BytesIO
from itertools import zip_longest
from zipfile import ZipFile

from cove_core.apps.files.plain import of_text
from cove_core.apps.files.sheets import read_sheets
from cove_core.cases.images import Picture, read_pictures
from cove_core.cases.source_file import SourceFile, as_text
from cove_core.errors import UsageError, needs_extra
from cove_core.policy import Policy

_SHORTEST_PAGE = (250, 600)
"""Pixels on the shorter and the longer side. A smaller picture is taken for a logo."""
_PICTURE = re.compile(r"(?:word|xl)/media/.+\.(?:png|jpe?g|gif|bmp|tiff?|webp)", re.IGNORECASE)
_EMBEDDED = re.compile(r"(?:word|xl)/embeddings/.+|word/afchunk.*")
_ADDED_BY_THE_READER = re.compile(
    r'----(?:media/|Image alt text).*?(?:----(?!>)|<)|</?a(?: href="[^"]*")?>'
)


def read_office(content: bytes, name: str, policy: Policy) -> SourceFile:
    try:
        with ZipFile(BytesIO(content)) as archive:
            require_small(sum(part.file_size for part in archive.infolist()), name, policy)
            folders = {part.partition("/")[0] for part in archive.namelist()}
            if folders.isdisjoint(("word", "xl")):
                raise UsageError(
                    f"{name} is an archive, but no DOCX or XLSX file. Unpack it first."
                )
            read = _read_docx if "word" in folders else read_sheets
            return SourceFile.join([read(content, name), *_inserted(archive, name, policy)])
    except (UsageError, ModuleNotFoundError):
        raise
    except Exception as error:  # the libraries raise many kinds on a damaged file
        raise UsageError(f"{name} cannot be read as a DOCX or XLSX file: {error}") from error


def require_small(size: int, name: str, policy: Policy) -> None:
    if size > policy.max_unpacked_bytes:
        raise UsageError(
            f"{name} holds {size:,} bytes, past the limit of "
            f"{policy.max_unpacked_bytes:,} (Policy.max_unpacked_bytes)."
        )


def is_page_sized(picture: Picture) -> bool:
    return min(picture.size) >= _SHORTEST_PAGE[0] and max(picture.size) >= _SHORTEST_PAGE[1]


def _read_docx(content: bytes, name: str) -> SourceFile:
    with needs_extra("office"):
        from docx2python import docx2python

    with docx2python(BytesIO(content), duplicate_merged_cells=False) as document:
        rows = [row for table in document.document for row in table]
    lines = ("\t".join(cells) for row in rows for cells in zip_longest(*row, fillvalue=""))
    return of_text(_ADDED_BY_THE_READER.sub("", "\n".join(lines)), name)


def _inserted(archive: ZipFile, name: str, policy: Policy) -> Iterator[SourceFile]:
    for part in archive.namelist():
        own = f"{part.rpartition('/')[2]} in {name}"
        if _EMBEDDED.fullmatch(part):
            yield SourceFile(unread=[f"{own} (it is an embedded file)"])
        elif _PICTURE.fullmatch(part):
            pictures = read_pictures(BytesIO(archive.read(part)), own, policy)
            yield from (as_text(p, policy, own, file=name) for p in pictures if is_page_sized(p))
