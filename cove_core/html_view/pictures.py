"""A page as it looks: a copy inside the HTML, with its words over it and a box round each quote."""

from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO

from cove_core.html_view.answer_rows import Row
from cove_core.html_view.elements import Html, tag
from cove_core.records import Box
from cove_core.text.layout import Layout

_LONGEST_SIDE = 2_000


def picture(text: str, layout: Layout, boxes: Iterable[tuple[Row, Box]]) -> Html:
    from PIL import Image

    assert layout.draw
    try:
        image = layout.draw().convert("RGBA")
    except OSError as error:  # a run decodes only the header
        return tag("p", "origin", f"The image cannot be shown: {error}")
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    opaque, copy = Image.new("RGB", image.size, "white"), BytesIO()
    opaque.paste(image, mask=image)
    opaque.save(copy, "WEBP", quality=50, method=0)
    url = f"data:image/webp;base64,{b64encode(copy.getvalue()).decode()}"
    width, height = layout.size
    return tag(
        "svg",
        "picture",
        tag("image", href=url, width=width, height=height),
        (_frame(row, box) for row, box in boxes),
        (_word(text[start:end], box) for start, end, box in layout.boxes),
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label="The source's page",
    )


def _word(text: str, box: Box) -> Html:
    """It is invisible, and there to be selected."""
    left, top, right, bottom = box
    sizes = {"x": left, "y": 0.2 * top + 0.8 * bottom, "textLength": right - left}
    sizes["font_size"] = bottom - top
    rounded = {name: round(size, 1) for name, size in sizes.items()}
    return tag("text", "", text, lengthAdjust="spacingAndGlyphs", **rounded)


def _frame(row: Row, box: Box) -> Html:
    left, top, right, bottom = box
    margin = min(bottom - top, right - left) / 5  # so that the line does not cover the letters
    return tag(
        "rect",
        "doubted" if row.is_doubted else "",
        x=left - margin,
        y=top - margin,
        width=right - left + 2 * margin,
        height=bottom - top + 2 * margin,
        data_rows=row.number,
    )
