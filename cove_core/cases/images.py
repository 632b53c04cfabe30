"""Images: loading them for a vision model, and the words that OCR finds in them."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

from cove_core.cases.ocr import ocr_of
from cove_core.errors import UsageError
from cove_core.policy import Policy
from cove_core.text.layout import Layout
from cove_core.text.reading_order import Word, lay_out
from cove_core.text.source import Passage

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")
# Those that providers take. Pillow calls a camera's JPEG with a second frame "MPO".
_MEDIA_TYPES = {name: f"image/{name.lower()}" for name in _FORMATS[:4]} | {"MPO": "image/jpeg"}
_MAX_BYTES_PER_PIXEL = 4
_ORIENTATION = 0x0112


@dataclass(slots=True)
class Picture:
    """A loaded image. It lives for a whole run, so OCR reads it once."""

    content: bytes = field(default=b"", repr=False)
    media_type: str = ""
    size: tuple[int, int] = (0, 0)
    link: str = ""
    """An http(s) URL, which only the model's provider fetches. Then there is no content."""
    _words: list[Word] | None = field(default=None, repr=False)

    def words(self, policy: Policy) -> list[Word]:
        """Empty if OCR is off or not installed, or if the image is a link."""
        if self._words is None:
            ocr = ocr_of(policy) if self.content else None
            self._words = [Word(*word) for word in ocr(self.content)] if ocr else []
        return self._words

    def passage(self, policy: Policy, **metadata: Any) -> Passage:
        text, boxes = lay_out(self.words(policy))
        return Passage(text, metadata, layout=Layout(boxes, [], True, self.size, self.draw))

    def draw(self) -> Any:
        from PIL import Image as Pillow

        return Pillow.open(BytesIO(self.content))


Image = str | bytes | PathLike[str] | Picture
"""A path, the bytes of a file, a `data:` URL or an http(s) URL."""


def load_images(images: Sequence[Image], policy: Policy) -> list[Picture]:
    """One for each page. Raises `UsageError` for an image that no model could take."""
    return [picture for image in images for picture in _load(image, policy)]


def image_urls(images: Sequence[Image], policy: Policy) -> list[str]:
    """As a vision model takes them."""
    return [
        one.link or f"data:{one.media_type};base64,{b64encode(one.content).decode()}"
        for one in load_images(images, policy)
    ]


def _load(image: Image, policy: Policy) -> list[Picture]:
    if isinstance(image, Picture):
        return [image]
    if isinstance(image, bytes):
        return read_pictures(BytesIO(image), "The image", policy)
    if not isinstance(image, str | PathLike):
        raise UsageError(f"An image must be a path, bytes or a URL, not {type(image).__name__}.")
    if isinstance(image, str) and image[:8].lower().startswith(("http://", "https://")):
        return [Picture(link=image)]
    if isinstance(image, str) and image.startswith("data:"):
        return read_pictures(BytesIO(_decode(image)), "The image in the data: URL", policy)
    name = f"The image {str(image)[:200]!r}"
    try:
        file = Path(image).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"{name} cannot be opened: {cause}.") from error
    with file:
        return read_pictures(file, name, policy)


def _decode(url: str) -> bytes:
    try:
        return b64decode(url.partition(";base64,")[2])
    except ValueError as error:
        raise UsageError(f"The image's data: URL is not valid base64: {error}.") from error


def read_pictures(file: BinaryIO, name: str, policy: Policy) -> list[Picture]:
    """Upright, and in a format that providers take. The limits are checked on the headers."""
    from PIL import Image as Pillow
    from PIL import ImageSequence

    limit = f"past the limit of {policy.max_image_pixels:,} pixels (Policy.max_image_pixels)"
    if (size := file.seek(0, 2)) > _MAX_BYTES_PER_PIXEL * policy.max_image_pixels:
        raise UsageError(f"{name} has {size:,} bytes, which is {limit}.")
    try:
        image = Pillow.open(file, formats=_FORMATS)
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        require_few_pages(pages, name, policy)
        for page in islice(ImageSequence.Iterator(image), pages):
            if page.width * page.height > policy.max_image_pixels:
                raise UsageError(f"{name} has {page.width:,} × {page.height:,} pixels, {limit}.")
        is_upright = "exif" not in image.info or image.getexif().get(_ORIENTATION, 1) == 1
        if is_upright and image.format in _MEDIA_TYPES:
            file.seek(0)
            return [Picture(file.read(), _MEDIA_TYPES[image.format], image.size)]
        return list(map(picture_of, islice(ImageSequence.Iterator(image), pages)))
    except UsageError:
        raise
    except Pillow.DecompressionBombError as error:
        raise UsageError(f"{name} is too large to decode, or {limit}.") from error
    except (OSError, ValueError, TypeError, SyntaxError) as error:  # Pillow raises all four
        raise UsageError(f"{name} is not a readable {', '.join(_FORMATS)} file.") from error


def picture_of(image: Any) -> Picture:
    """From a Pillow image."""
    from PIL import ImageOps

    kind, file = "JPEG" if image.format in ("JPEG", "MPO") else "PNG", BytesIO()
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # a plain conversion would turn all but black to white
        image = image.convert("I").point(lambda level: level / 256).convert("L")
    image = image if image.mode in ("1", "L", "RGB", "RGBA") else image.convert("RGB")
    image.save(file, kind, quality=92)
    return Picture(file.getvalue(), _MEDIA_TYPES[kind], image.size)


def require_few_pages(pages: int, name: str, policy: Policy) -> None:
    if pages > policy.max_pages:
        raise UsageError(
            f"{name} has {pages:,} pages, past the limit of {policy.max_pages:,} "
            "(Policy.max_pages)."
        )
