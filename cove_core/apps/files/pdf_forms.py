"""What a person typed onto the page of a PDF: in its form fields, or in boxes of their own."""

from collections.abc import Iterator
from typing import Any

from cove_core.records import Box
from cove_core.text.reading_order import Word

_HIDDEN = 2
_MOST_PARENTS = 10


def typed_words(page: Any, printed: list[Word]) -> Iterator[Word]:
    """A value that has no printed label before it on its line gets its field's name."""
    from pdfminer.pdftypes import resolve1

    for annotation in map(resolve1, resolve1(page.page_obj.annots) or ()):
        if not isinstance(annotation, dict) or (resolve1(annotation.get("F")) or 0) & _HIDDEN:
            continue
        if value := _value(annotation):
            box = _box(page, list(map(resolve1, resolve1(annotation["Rect"]))))
            label = _inherited(annotation, "TU") or _inherited(annotation, "T")
            is_labelled = any(
                box[1] < w.box[3] and w.box[1] < box[3] and w.box[0] < box[0] for w in printed
            )
            is_named = label and not is_labelled and _inherited(annotation, "FT")
            yield Word(f"{label}: {value}" if is_named else value, box)


def _value(annotation: dict[str, Any]) -> str:
    kind = _inherited(annotation, "Subtype")
    if kind != "Widget":
        return _inherited(annotation, "Contents") if kind == "FreeText" else ""
    if _inherited(annotation, "FT") != "Btn":
        return _inherited(annotation, "V")
    state = _inherited(annotation, "AS") or _inherited(annotation, "V")
    return state and ("[ ]" if state == "Off" else "[x]")


def _inherited(field: Any, key: str) -> str:
    from pdfminer.pdftypes import resolve1

    for _ in range(_MOST_PARENTS):
        if not isinstance(field, dict):
            break
        if key in field:
            return _text(field[key])
        field = resolve1(field.get("Parent"))
    return ""


def _text(item: Any) -> str:
    from pdfminer.pdftypes import PDFStream, resolve1
    from pdfminer.utils import decode_text

    item = resolve1(item)
    if isinstance(item, list):
        return ", ".join(map(_text, item))
    item = item.get_data() if isinstance(item, PDFStream) else getattr(item, "name", item)
    text = decode_text(item) if isinstance(item, bytes) else item if isinstance(item, str) else ""
    return " ".join(text.split())


def _box(page: Any, rect: list[float]) -> Box:
    """On the page as it is shown, from its top left corner."""
    left, bottom, right, top = page.page_obj.mediabox
    corners = (
        {
            0: (x - left, top - y),
            90: (y - bottom, x - left),
            180: (right - x, y - bottom),
            270: (top - y, right - x),
        }[page.rotation]
        for x, y in (rect[:2], rect[2:])
    )
    xs, ys = zip(*((x + page.mediabox[0], y + page.mediabox[1]) for x, y in corners), strict=True)
    return min(xs), min(ys), max(xs), max(ys)
