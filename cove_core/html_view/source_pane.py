"""What an answer was checked against, with the span of each row marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cove_core.html_view.answer_rows import Row
from cove_core.html_view.elements import Html, block, shortened, tag
from cove_core.html_view.highlights import Mark, highlighted
from cove_core.html_view.pictures import picture
from cove_core.records import Span
from cove_core.text.source import Passage

_ORIGIN_CHARS = 200


@dataclass(frozen=True)
class Material:
    passages: Sequence[Passage] = ()
    question: str = ""
    images: Sequence[bytes] = ()

    def holds(self, span: Span) -> bool:
        """A span is marked only where the text is still the same."""
        if not (span.text and 0 <= span.passage < len(self.passages)):
            return False
        return self.passages[span.passage].text[span.start : span.end] == span.text


def marked_source(material: Material, rows: list[Row], anchor: str, limit: int) -> Iterator[Html]:
    """The place where a span starts has the id `{anchor}-{passage}-{start}`."""
    marks, boxes = defaultdict(list), defaultdict(list)
    for row in rows:
        for span in filter(None, (one.span or one.nearest for one in row.evidence)):
            if material.holds(span):
                marks[span.passage].append(Mark(span.start, span.end, row.number, row.is_doubted))
            elif "box" in span.metadata:
                boxes[span.passage].append((row, span.metadata["box"]))
    for index, image in enumerate(material.images):
        yield picture(image, boxes[index])
    spare, left_out = limit, 0
    for index, passage in enumerate(material.passages):
        if not passage.text.strip():
            continue
        if spare <= 0 and not marks[index]:
            left_out += 1
            continue
        if len(material.passages) > 1:
            yield _origin(passage, index)
        yield block("passage", highlighted(passage.text, marks[index], f"{anchor}-{index}", spare))
        spare -= len(passage.text)
    if left_out:
        yield tag("p", "origin", f"{left_out:,} more passages, with no mark, are left out.")


def _origin(passage: Passage, index: int) -> Html:
    facts = [f"Passage {index + 1}", *(f"{key}: {it}" for key, it in passage.metadata.items())]
    return tag("p", "origin", shortened(" · ".join(facts), _ORIGIN_CHARS))
