"""Images: loading them for a vision model, and the words that OCR finds in them."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import find_spec
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cove_core.cases.onnx_runtime import onnx_runtime
from cove_core.errors import UsageError
from cove_core.policy import Ocr, Policy
from cove_core.records import Box

_MEDIA_TYPES = {
    "PNG": "image/png",
    "JPEG": "image/jpeg",
    "WEBP": "image/webp",
    "GIF": "image/gif",
    "BMP": "image/bmp",
    "TIFF": "image/tiff",
}
_MAX_BYTES_PER_PIXEL = 4


class Word(NamedTuple):
    """A word, or a few words that OCR read as one piece."""

    text: str
    box: Box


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
            ocr = _ocr(policy) if self.content else None
            self._words = [Word(*word) for word in ocr(self.content)] if ocr else []
        return self._words


Image = str | bytes | PathLike[str] | Picture
"""A path, the bytes of a file, a `data:` URL or an http(s) URL."""


def load_images(images: Sequence[Image], policy: Policy) -> list[Picture]:
    """Read each image once. Raises `UsageError` for one that no model could take."""
    return [_load(image, policy) for image in images]


def image_url(image: Image, policy: Policy) -> str:
    """The image as a URL that a vision model takes."""
    picture = _load(image, policy)
    return picture.link or f"data:{picture.media_type};base64,{b64encode(picture.content).decode()}"


def _load(image: Image, policy: Policy) -> Picture:
    if isinstance(image, Picture):
        return image
    if isinstance(image, bytes):
        return _read(BytesIO(image), "The image", policy)
    if not isinstance(image, str | PathLike):
        raise UsageError(f"An image must be a path, bytes or a URL, not {type(image).__name__}.")
    if isinstance(image, str) and image[:8].lower().startswith(("http://", "https://")):
        return Picture(link=image)
    if isinstance(image, str) and image.startswith("data:"):
        return _read(BytesIO(_decode(image)), "The image in the data: URL", policy)
    name = f"The image {str(image)[:200]!r}"
    try:
        file = Path(image).open("rb")  # noqa: SIM115
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"{name} cannot be opened: {cause}.") from error
    with file:
        return _read(file, name, policy)


def _decode(url: str) -> bytes:
    try:
        return b64decode(url.partition(";base64,")[2])
    except ValueError as error:
        raise UsageError(f"The image's data: URL is not valid base64: {error}.") from error


def _read(file: BinaryIO, name: str, policy: Policy) -> Picture:
    """Only the header is decoded, so an oversized image is refused at once."""
    from PIL import Image as Pillow

    limit = f"past the limit of {policy.max_image_pixels:,} pixels (Policy.max_image_pixels)"
    try:
        header = Pillow.open(file, formats=list(_MEDIA_TYPES))
    except Pillow.DecompressionBombError as error:
        raise UsageError(f"{name} is too large to decode, or {limit}.") from error
    except (OSError, ValueError) as error:
        raise UsageError(f"{name} is not a readable {', '.join(_MEDIA_TYPES)} file.") from error
    if header.width * header.height > policy.max_image_pixels:
        raise UsageError(f"{name} has {header.width:,} × {header.height:,} pixels, {limit}.")
    if file.seek(0, 2) > _MAX_BYTES_PER_PIXEL * policy.max_image_pixels:
        raise UsageError(f"{name} has {file.tell():,} bytes, which is {limit}.")
    file.seek(0)
    # Pillow calls a camera's JPEG with a second frame "MPO".
    return Picture(file.read(), _MEDIA_TYPES.get(header.format or "", "image/jpeg"), header.size)


def _ocr(policy: Policy) -> Ocr | None:
    if callable(policy.ocr):
        return policy.ocr
    return rapid_ocr if policy.ocr and find_spec("rapidocr") else None


def rapid_ocr(content: bytes) -> list[Word]:
    """The `ocr` extra: RapidOCR, whose models come with the package."""
    result = _rapid_engine()(content)
    if not getattr(result, "txts", None):
        return []
    return [
        Word(text, (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()))
        for text, corners in zip(result.txts, result.boxes, strict=True)
    ]


@cache
def _rapid_engine() -> Any:
    onnx_runtime()
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "critical"})
