"""What an answer was checked against, with the span of each row marked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cove_core.html_view.answer_rows import Row
from cove_core.html_view.elements import Html, block, shortened, tag
from cove_core.html_view.highlights import Mark, highlighted
from cove_core.html_view.pictures import picture
from cove_core.records import Span
from cove_core.text.source import Passage

_ORIGIN_CHARS = 200
_MOST_PAGES = 30


@dataclass(frozen=True)
class Material:
    passages: Sequence[Passage] = ()
    question: str = ""
    shows_pages: bool = False
    """Whether a passage that was read from a page is shown as that page."""

    def holds(self, span: Span) -> bool:
        """A span is marked only where the text is still the same."""
        if not (span.text and 0 <= span.passage < len(self.passages)):
            return False
        return self.passages[span.passage].text[span.start : span.end] == span.text


def marked_source(material: Material, rows: list[Row], anchor: str, limit: int) -> Iterator[Html]:
    """The place where a span starts has the id `{anchor}-{passage}-{start}`."""
    marks, boxes = defaultdict(list), defaultdict(list)
    images = {p.metadata["image"]: at for at, p in enumerate(material.passages) if _is_image(p)}
    for row in rows:
        for span in filter(None, (one.span or one.nearest for one in row.evidence)):
            if material.holds(span):
                marks[span.passage].append(Mark(span.start, span.end, row.number, row.is_doubted))
            if "box" in span.metadata:
                at = images.get(span.metadata.get("image"), span.passage)
                boxes[at].append((row, span.metadata["box"]))
    spare, left_out, drawn = limit, 0, _pages_to_draw(material, boxes)
    for index, passage in enumerate(material.passages):
        if index not in drawn and not passage.text.strip():
            continue
        if spare <= 0 and not (marks[index] or index in drawn):
            left_out += 1
            continue
        if len(material.passages) > 1:
            yield _origin(passage, index)
        if index in drawn and passage.layout:
            yield picture(passage.text, passage.layout, boxes[index])
        else:
            yield block(
                "passage", highlighted(passage.text, marks[index], f"{anchor}-{index}", spare)
            )
            spare -= len(passage.text)
    if left_out:
        yield tag("p", "origin", f"{left_out:,} more passages, with no mark, are left out.")


def _is_image(passage: Passage) -> bool:
    return passage.layout is not None and "image" in passage.metadata


def _pages_to_draw(material: Material, boxes: dict[int, list[tuple[Row, Any]]]) -> set[int]:
    """Those with a doubted value come first."""
    pages = [at for at, one in enumerate(material.passages) if one.layout and one.layout.draw]
    pages.sort(key=lambda at: not any(row.is_doubted for row, _ in boxes.get(at, ())))
    return set(pages[:_MOST_PAGES] if material.shows_pages else ())


def _origin(passage: Passage, index: int) -> Html:
    facts = [f"Passage {index + 1}", *(f"{key}: {it}" for key, it in passage.metadata.items())]
    return tag("p", "origin", shortened(" · ".join(facts), _ORIGIN_CHARS))
