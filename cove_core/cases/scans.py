"""The words of images, laid out in lines so that they can serve as a source."""

from collections.abc import Sequence

from cove_core.cases.images import Image, Word, load_images
from cove_core.policy import Policy
from cove_core.records import Box, Span
from cove_core.text.source import Passage, Source

_MIN_WORDS = 3


class Scan(Source):
    """One passage for each image. A span's metadata has the image's index and the box."""

    def __init__(self, images: Sequence[Image], policy: Policy) -> None:
        self.pictures = load_images(images, policy)
        pages = [_lay_out(picture.words(policy)) for picture in self.pictures]
        super().__init__([Passage(text) for text, _ in pages], policy.locale)
        self._boxes = [boxes for _, boxes in pages]

    def __bool__(self) -> bool:
        """A photo with a stray word or two is no document."""
        return len(self.text.split(maxsplit=_MIN_WORDS)) >= _MIN_WORDS

    def span(self, start: int, end: int) -> Span:
        span = super().span(start, end)
        boxes = [box for a, b, box in self._boxes[span.passage] if a < span.end and span.start < b]
        span.metadata = {"image": span.passage}
        if boxes:
            lefts, tops, rights, bottoms = zip(*boxes, strict=True)
            span.metadata["box"] = [min(lefts), min(tops), max(rights), max(bottoms)]
        return span


def _lay_out(words: list[Word]) -> tuple[str, list[tuple[int, int, Box]]]:
    """The text, with a tab for a wide gap, and the stretch of it that each box holds."""
    pieces: list[str] = []
    boxes, length = [], 0
    for line in _lines(words):
        right = None
        for word in line:
            left, top, _, bottom = word.box
            gap = "\n" if right is None else " " if left - right < bottom - top else "\t"
            pieces.append(gap + word.text if pieces else word.text)
            length += len(pieces[-1])
            boxes.append((length - len(word.text), length, word.box))
            right = word.box[2]
    return "".join(pieces), boxes


def _lines(words: list[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    for word in sorted(words, key=_middle):
        if lines and _continues(lines[-1], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.box[0]) for line in lines]


def _continues(line: list[Word], word: Word) -> bool:
    """At the line's height, and not under one of its words."""
    left, top, right, bottom = word.box
    if _middle(word) - _middle(line[-1]) > (bottom - top) / 2:
        return False
    overlaps = (min(right, other.box[2]) - max(left, other.box[0]) for other in line)
    return max(overlaps) < (right - left) / 2


def _middle(word: Word) -> float:
    return (word.box[1] + word.box[3]) / 2
