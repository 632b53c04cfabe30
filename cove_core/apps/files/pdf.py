"""The pages of a PDF: their text, their filled form fields, and what OCR reads in their scans."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from io import BytesIO
from math import atan2, degrees
from typing import Any

from cove_core.apps.files.pdf_forms import typed_words
from cove_core.cases.images import picture_of, require_few_pages
from cove_core.cases.ocr import ocr_of
from cove_core.cases.source_file import SourceFile, unread_picture
from cove_core.errors import UsageError, needs_extra
from cove_core.policy import Policy
from cove_core.records import Box
from cove_core.text.layout import Layout
from cove_core.text.reading_order import Word, lay_out
from cove_core.text.source import Passage

_LONGEST_SIDE = 2000
_SHARE_OF_A_SCAN = 0.12
_WORDS_OF_A_STAMP = 25
_CURVES_OF_DRAWN_TEXT = 50
_WHITE = 200
# For each turn of the text: which way its letters run, and which way its lines.
_DIRECTIONS = {0: ("ltr", "ttb"), 90: ("ttb", "rtl"), 180: ("rtl", "btt"), 270: ("btt", "ltr")}
_PDFIUM = threading.Lock()  # it is not safe across threads, even on different files


def read_pdf(content: bytes, name: str, policy: Policy) -> SourceFile:
    with needs_extra("pdf"):
        import pdfplumber
        import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
            count, is_dynamic = (
                len(document),
                document.get_formtype() == pypdfium2.raw.FORMTYPE_XFA_FULL,
            )
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise UsageError(f"{name} is locked with a password. Save a copy without.") from error
        raise UsageError(f"{name} cannot be read as a PDF: {error}") from error
    require_few_pages(count, name, policy)
    if is_dynamic:
        raise UsageError(
            f"{name} is a form that only Adobe Reader can show. Print it to a new PDF."
        )
    pages = enumerate(_pages(pdfplumber, content, name))
    return SourceFile.join(_passage(content, name, at, *page, policy) for at, page in pages)


def _pages(pdfplumber: Any, content: bytes, name: str) -> Iterator[tuple[list[Word], Box, bool]]:
    """The words and the box of each page, and whether it needs OCR."""
    try:
        with pdfplumber.open(BytesIO(content)) as pdf:
            for page in pdf.pages:
                words = list(_printed_words(page))
                readable = [word for word in words if "(cid:" not in word.text]
                is_scan = 4 * len(readable) < 3 * len(words) or _is_scan(page, words)
                words = readable if is_scan else words
                yield [*words, *typed_words(page, words)], page.mediabox, is_scan
                page.close()
    except Exception as error:  # pdfminer raises built-in errors too on a damaged file
        raise UsageError(f"{name} cannot be read as a PDF: {error}") from error


def _printed_words(page: Any) -> Iterator[Word]:
    from pdfplumber.utils.text import extract_words

    # Bold type is sometimes faked by printing each letter twice.
    chars = {(c["text"], round(c["x0"]), round(c["top"])): c for c in page.chars}.values()
    turns = [round(-degrees(atan2(c["matrix"][1], c["matrix"][0])) / 90) % 4 * 90 for c in chars]
    for turn in Counter(turns):
        own = [
            c | {"upright": turn in (0, 180)}
            for c, t in zip(chars, turns, strict=True)
            if t == turn
        ]
        letters, lines = _DIRECTIONS[turn]
        ways: dict[str, Any] = {"char_dir": letters, "line_dir": lines}
        ways |= {f"{key}_rotated": way for key, way in ways.items()}
        for word in extract_words(own, x_tolerance=1.5, **ways):
            box = (word["x0"], word["top"], word["x1"], word["bottom"])
            yield Word(word["text"], box, turn)


def _is_scan(page: Any, words: list[Word]) -> bool:
    """Pictures fill much of the page, and no layer of text lies over them."""
    if not words:
        return bool(page.images) or len(page.curves) > _CURVES_OF_DRAWN_TEXT
    area = 0.0
    for image in page.images:
        box = (image["x0"], image["top"], image["x1"], image["bottom"])
        if sum(_holds(box, word.box) for word in words) < _WORDS_OF_A_STAMP:
            area += image["width"] * image["height"]
    return bool(area >= _SHARE_OF_A_SCAN * page.width * page.height)


def _passage(
    content: bytes, name: str, at: int, words: list[Word], page: Box, is_scan: bool, policy: Policy
) -> SourceFile:
    left, top, right, bottom = page
    words = [word._replace(box=_moved(word.box, -left, -top, 1)) for word in words]
    draw, read, seen = partial(_draw, content, at), SourceFile(), []
    if is_scan and not _is_blank(image := draw()):
        found = picture_of(image).words(policy) if ocr_of(policy) else []
        found = [w._replace(box=_moved(w.box, 0, 0, (right - left) / image.width)) for w in found]
        seen = [new for new in found if not any(_holds(new.box, old.box) for old in words)]
        if not found:
            read = unread_picture(f"page {at + 1} of {name}", policy)
    text, boxes = lay_out([*words, *seen])
    if text:
        layout = Layout(boxes, [], bool(seen), (right - left, bottom - top), draw)
        read.passages.append(Passage(text, {"file": name, "page": at + 1}, layout=layout))
    return read


def _draw(content: bytes, at: int) -> Any:
    import pypdfium2

    with _PDFIUM, closing(pypdfium2.PdfDocument(content)) as document:
        document.init_forms()
        page = document[at]
        page.set_cropbox(*page.get_mediabox())
        page = document[at]  # its size is worked out as it loads
        with closing(page.render(scale=_LONGEST_SIDE / max(page.get_size()))) as bitmap:
            return bitmap.to_pil().copy()


def _is_blank(image: Any) -> bool:
    """Such as the back of a sheet."""
    return bool(image.convert("L").reduce(3).getextrema()[0] > _WHITE)


def _moved(box: Box, across: float, down: float, scale: float) -> Box:
    moved = (box[0] + across, box[1] + down, box[2] + across, box[3] + down)
    left, top, right, bottom = (round(edge * scale, 1) for edge in moved)
    return left, top, right, bottom


def _holds(outer: Box, inner: Box) -> bool:
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] <= x <= outer[2] and outer[1] <= y <= outer[3]
