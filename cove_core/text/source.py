"""The text that an answer is checked against."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

from cove_core.errors import UsageError
from cove_core.records import Span

SEPARATOR = "\n\n"

T = TypeVar("T")


@dataclass(frozen=True)
class Passage:
    """A text of the source, with metadata that shows in the evidence."""

    text: str
    metadata: dict[str, Any] = field(default_factory=dict)


Context = str | Passage | Sequence[str | Passage]


class Source:
    """All passages as one text. It lives for a whole run, so its indexes are built once."""

    def __init__(self, context: Context | None) -> None:
        if isinstance(context, (list, tuple)):
            self.passages = [_as_passage(item) for item in context]
            self.text = SEPARATOR.join(passage.text for passage in self.passages)
            self._starts = [0, *accumulate(len(p.text) + len(SEPARATOR) for p in self.passages)]
        else:
            self.passages = [_as_passage(context or "")]
            self.text, self._starts = self.passages[0].text, [0]
        self._indexes: dict[object, Any] = {}

    def index(self, build: Callable[["Source"], T]) -> T:
        """What `build` makes of this source, built on first use."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        built: T = self._indexes[build]
        return built

    def __bool__(self) -> bool:
        return bool(self.text) and not self.text.isspace()

    def span(self, start: int, end: int) -> Span:
        """Turn offsets in `text` into a span of the passage where it starts."""
        index = bisect_right(self._starts, start) - 1
        passage, offset = self.passages[index], self._starts[index]
        start = start - offset
        text = passage.text[start : end - offset]
        return Span(start, start + len(text), text, index, passage.metadata)


def _as_passage(item: object) -> Passage:
    passage = Passage(item) if isinstance(item, str) else item
    if not (isinstance(passage, Passage) and isinstance(passage.text, str)):
        raise UsageError(f"context must be text or a list of texts, not {type(item).__name__}.")
    return passage
