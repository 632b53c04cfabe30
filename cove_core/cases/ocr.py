"""The `ocr` extra: RapidOCR, whose models come with the package."""

from functools import cache
from importlib.util import find_spec
from io import BytesIO
from math import atan2, degrees, dist
from typing import Any

from cove_core.cases.onnx_runtime import onnx_runtime
from cove_core.policy import Ocr, Policy
from cove_core.text.reading_order import Word

_SURE = 0.9


def ocr_of(policy: Policy) -> Ocr | None:
    if callable(policy.ocr):
        return policy.ocr
    return rapid_ocr if policy.ocr and find_spec("rapidocr") else None


def rapid_ocr(content: bytes) -> list[Word]:
    """A page that reads badly is tried on its sides and upside down too."""
    from PIL import Image

    image = Image.open(BytesIO(content)).convert("RGBA")
    page = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    best: tuple[float, list[Word]] = (-1, [])
    for turn in (0, 90, 270, 180):
        result = _engine()(page.rotate(turn, expand=True))
        if not getattr(result, "txts", None):
            break
        pieces = list(zip(result.txts, result.boxes.tolist(), result.scores, strict=True))
        # The engine turns a tall piece by itself, which would hide that the page lies on its side.
        merit = sum(
            len(text) * score for text, box, score in pieces if _is_wide(box) and score > 0.7
        )
        if merit > best[0]:
            words = [_word(t, box, turn, page.size) for t, box, score in pieces if score >= 0.5]
            best = merit, words
        if merit >= _SURE * sum(max(len(text), 3) for text in result.txts):
            break
    return best[1]


def _is_wide(corners: list[list[float]]) -> bool:
    return dist(corners[0], corners[1]) * 1.5 > dist(corners[1], corners[2])


def _word(text: str, corners: list[list[float]], turn: int, size: tuple[int, int]) -> Word:
    """With its box on the page as it was before the turn."""
    (x0, y0), (x1, y1) = corners[:2]
    width, height = size
    back = (
        {0: (x, y), 90: (width - y, x), 180: (width - x, height - y), 270: (y, height - x)}[turn]
        for x, y in corners
    )
    xs, ys = zip(*back, strict=True)
    angle = round(turn + degrees(atan2(y1 - y0, x1 - x0)), 2)
    return Word(text, (min(xs), min(ys), max(xs), max(ys)), angle)


@cache
def _engine() -> Any:
    onnx_runtime()
    from rapidocr import RapidOCR

    settings = {"log_level": "critical", "use_cls": False, "text_score": 0}
    return RapidOCR(params={f"Global.{name}": value for name, value in settings.items()})
