"""The parts of a source that a repair needs."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from cove_core.locales import listed
from cove_core.records import Span
from cove_core.text.folding import words
from cove_core.text.source import SEPARATOR, Source

_WHOLE_SOURCE = 1200
_MARGIN = 100
_MAX_TOPICS = 12
_HITS_COUNTED = 20
_WORDS_SOUGHT = 12


class Topic(NamedTuple):
    spans: list[Span]
    words: str
    may_be_anywhere: bool = False


def excerpt(source: Source, topics: list[Topic], most_topics: int = _MAX_TOPICS) -> str:
    """The source if it is short; else the lines around each topic's spans and rarest words."""
    text = source.text
    if len(text) <= _WHOLE_SOURCE or len(topics) > most_topics:
        return text
    places: list[tuple[int, int]] = []
    for topic in topics:
        found = [*(_offsets(source, span) for span in topic.spans), *_mentions(source, topic.words)]
        if not found and topic.may_be_anywhere:
            return text
        # With no lead, a quoted value is most often in a document's head or foot.
        places += found[:4] or [(0, 2 * _MARGIN), (len(text) - _MARGIN, len(text))]
    windows: list[list[int]] = []
    for start, end in sorted(_widen(text, *place) for place in places):
        if windows and start <= windows[-1][1] + 1:
            windows[-1][1] = max(end, windows[-1][1])
        else:
            windows.append([start, end])
    return "\n[...]\n".join(text[start:end].strip() for start, end in windows)


def telling_words(text: str, language: str) -> list[str]:
    """The distinct words of a text, without those that any sentence might hold."""
    common = listed("function_words", language)
    return [word for word in dict.fromkeys(words(text)) if word not in common]


def _offsets(source: Source, span: Span) -> tuple[int, int]:
    offset = sum(len(p.text) + len(SEPARATOR) for p in source.passages[: span.passage])
    return offset + span.start, offset + span.end


def _mentions(source: Source, text: str) -> Iterator[tuple[int, int]]:
    sought = telling_words(text, source.language)[:_WORDS_SOUGHT]
    hits = [list(islice(source.find(word), _HITS_COUNTED)) for word in sought]
    for spans in sorted(filter(None, hits), key=len)[:2]:
        # A label that repeats, such as "total", counts most at its first and last use.
        yield from dict.fromkeys((spans[0], spans[-1]))


def _widen(text: str, start: int, end: int) -> tuple[int, int]:
    """Add a margin, and move each edge out to a line's end, or at least to a word's."""
    start, end = max(0, start - _MARGIN), end + _MARGIN
    low, high = max(0, start - _MARGIN), end + _MARGIN
    starts = [cut + 1 for gap in "\n " if (cut := text.rfind(gap, low, start)) >= 0]
    ends = [cut for gap in "\n " if (cut := text.find(gap, end, high)) >= 0]
    return [*starts, start][0] if low else 0, [*ends, end][0] if high < len(text) else len(text)
