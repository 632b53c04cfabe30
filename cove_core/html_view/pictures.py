"""An image as a source: a small copy inside the page, with a box round each word that is quoted."""

from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO

from cove_core.html_view.answer_rows import Row
from cove_core.html_view.elements import Html, tag
from cove_core.records import Box

_LONGEST_SIDE = 1_400


def picture(content: bytes, boxes: Iterable[tuple[Row, Box]]) -> Html:
    from PIL import Image, ImageOps

    try:
        image = ImageOps.exif_transpose(Image.open(BytesIO(content))).convert("RGBA")
    except OSError as error:  # a run decodes only the header
        return tag("p", "origin", f"The image cannot be shown: {error}")
    width, height = image.size
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    opaque, copy = Image.new("RGB", image.size, "white"), BytesIO()
    opaque.paste(image, mask=image)
    opaque.save(copy, "JPEG", quality=70)
    url = f"data:image/jpeg;base64,{b64encode(copy.getvalue()).decode()}"
    return tag(
        "svg",
        "picture",
        tag("image", href=url, width=width, height=height),
        (_frame(row, box) for row, box in boxes),
        viewBox=f"0 0 {width} {height}",
        role="img",
        aria_label="The source image",
    )


def _frame(row: Row, box: Box) -> Html:
    left, top, right, bottom = box
    margin = (bottom - top) / 5  # so that the line does not cover the letters
    return tag(
        "rect",
        "doubted" if row.is_doubted else "",
        x=left - margin,
        y=top - margin,
        width=right - left + 2 * margin,
        height=bottom - top + 2 * margin,
        data_rows=row.number,
    )
