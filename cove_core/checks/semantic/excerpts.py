"""The part of a source that bears on one claim, short enough for the model to read."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import log
from operator import itemgetter

from cove_core.checks.semantic.terms import terms
from cove_core.text.folding import FoldedText, Place, fold, splits_word
from cove_core.text.sentences import find_sentences
from cove_core.text.source import Source

_LONGEST_SEGMENT = 240
_LONGEST_HEADER = 40
_MOST_HITS = 300  # a term in more segments than this says nothing about where to read
_SHORTLIST = 30
_VALUE_WEIGHT = 12.0
_WORTH_WHEN_COVERED = 0.35
_NEARNESS = {-1: 1.6, 1: 1.2, -2: 0.5, 2: 0.4}
_TITLE_WEIGHT = 1.0
_LINE = re.compile(r"\S[^\n]*")
_CHUNK = re.compile(r"\S+")
_NOT_IN_SOURCE = -1


@dataclass(slots=True)
class Excerpt:
    text: str = ""
    origins: list[int] = field(default_factory=list)
    """For each character, its offset in the source. Negative for one that was added."""

    def find(self, text: str) -> list[Place]:
        """Where the source's own words spell the text."""
        return [
            (start, end)
            for start, end in FoldedText(self.text).find(fold(text))
            if self.origins[start] >= 0
            and not (splits_word(self.text, start) or splits_word(self.text, end))
        ]

    def from_source(self, place: Place) -> Place | None:
        """None unless both ends of the place are in the excerpt."""
        if place[0] in self.origins and place[1] - 1 in self.origins:
            return self.origins.index(place[0]), self.origins.index(place[1] - 1) + 1
        return None

    def to_source(self, place: Place) -> Place | None:
        """None if the place takes in a header that was added, or text that was left out."""
        own = [origin for origin in self.origins[place[0] : place[1]] if origin >= 0]
        added = place[1] - place[0] - len(own)
        spaces = self.text.count(" ", *place)
        return (own[0], own[-1] + 1) if own and added <= spaces else None

    def add(self, text: str) -> None:
        self.text += text
        self.origins += [_NOT_IN_SOURCE] * len(text)

    def quote(self, source: str, start: int, end: int) -> None:
        """Each run of white space becomes one space."""
        for at, chunk in enumerate(_CHUNK.finditer(source, start, end)):
            self.text += " " * bool(at) + chunk[0]
            self.origins += [_NOT_IN_SOURCE] * bool(at) + [*range(*chunk.span())]


class Segments:
    """A source in lines and sentences, with an index of their terms."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._places = list(_segments(source))
        self._hits: dict[str, list[int]] = defaultdict(list)
        self._shown: dict[int, Excerpt] = {}
        for at, (start, end) in enumerate(self._places):
            for term in terms(source.text[start:end]):
                self._hits[term].append(at)

    def excerpt(self, sought: Mapping[str, float], places: Sequence[Place], size: int) -> Excerpt:
        """About `size` bytes that cover the sought terms and one of the places of a value."""
        wants = [
            (weight * log(1 + len(self._places) / len(hits)), hits)
            for term, weight in sought.items()
            if 0 < len(hits := self._hits.get(term, [])) <= _MOST_HITS
        ]
        homes = [self._covering(place) for place in places]
        wants.append((_VALUE_WEIGHT, sorted({home[0] for home in homes})))
        excerpt, last = Excerpt(), None
        for at in sorted(self._choose(wants, homes, size)):
            if last is not None:
                between = self._source.text[self._places[last][1] : self._places[at][0]]
                excerpt.add(" ... " if at > last + 1 else " | " if "\n" in between else " ")
            excerpt.text += self._show(at).text
            excerpt.origins += self._show(at).origins
            last = at
        return excerpt

    def _choose(
        self, wants: list[tuple[float, list[int]]], homes: list[range], size: int
    ) -> set[int]:
        """Greedily: each time, the segment that adds most. The value's best home comes first."""
        worth = [weight for weight, _ in wants]
        held: dict[int, list[int]] = defaultdict(list)
        for want, (_, hits) in enumerate(wants):
            for at in hits:
                held[at].append(want)
        bonus: dict[int, float] = defaultdict(float, {0: _TITLE_WEIGHT})

        def own(at: int) -> float:
            return sum(worth[want] for want in held.get(at, ()))

        def gain(at: int) -> float:
            # A label often stands on the line above its value.
            return own(at) + 0.3 * own(at - 1) + bonus.get(at, 0.0)

        totals = Counter({at: own(at) for at in held})
        waiting = {0, *(at for at, _ in totals.most_common(_SHORTLIST))}
        chosen: set[int] = set()
        first = list(max(homes, key=lambda home: gain(home[0]))) if homes else []
        while self._places and (first or waiting):
            at = first.pop(0) if first else max(sorted(waiting), key=gain)
            waiting.discard(at)
            cost = len(self._show(at).text.encode(errors="replace")) + 3
            if chosen and cost > size:
                continue
            chosen.add(at)
            size -= cost
            for step, weight in _NEARNESS.items():
                if 0 <= at + step < len(self._places) and at + step not in chosen:
                    waiting.add(at + step)
                    bonus[at + step] += weight * (1 + min(own(at), _VALUE_WEIGHT) / 6)
            for want in held.get(at, ()):
                worth[want] *= _WORTH_WHEN_COVERED if want < len(worth) - 1 else 0.1
        return chosen

    def _covering(self, place: Place) -> range:
        first, last = (
            max(bisect_right(self._places, offset, key=itemgetter(0)) - 1, 0)
            for offset in (place[0], max(place[1] - 1, place[0]))
        )
        return range(first, last + 1)

    def _show(self, at: int) -> Excerpt:
        """A table's cells are each shown after their column's header."""
        if at not in self._shown:
            shown = self._shown[at] = Excerpt()
            start, end = self._places[at]
            for cell_start, cell_end, header in _cells(self._source, start, end):
                shown.add("; " * bool(shown.text) + f"{header}: " * bool(header))
                shown.quote(self._source.text, cell_start, cell_end)
        return self._shown[at]


def _cells(source: Source, start: int, end: int) -> list[tuple[int, int, str]]:
    """The cells of a table's row with their headers, or else the segment as it is."""
    at = bisect_right(source.tables, start, key=lambda table: table.end)
    table = source.tables[at] if at < len(source.tables) else None
    if table and table.start < end and _are_headers(table.headers):
        starts = (chunk.start() for chunk in _CHUNK.finditer(source.text, start, end))
        first = next(filter(None, map(table.cell_at, starts)), None)
        if first and first.row >= 0:
            return [
                (max(cell.start, start), min(cell.end, end), cell.column_header[:_LONGEST_HEADER])
                for cell in table.row(first.row)
                if cell.text and cell.start < end and cell.end > start
            ]
    return [(start, end, "")]


def _are_headers(cells: list[str]) -> bool:
    """A form's labels and values line up like a table too, and its first line is no header."""
    return len(cells) > 2 and not any(":" in cell for cell in cells)


def _segments(source: Source) -> Iterator[Place]:
    for line in _LINE.finditer(source.text):
        start, text = line.start(), line[0].rstrip()
        if not any(map(str.isalnum, text)):
            continue
        size = len(" ".join(text.split()).encode(errors="replace"))
        if size <= _LONGEST_SEGMENT:
            yield start, start + len(text)
            continue
        for first, last in find_sentences(text):
            yield from _pieces(source.text, start + first, start + last)


def _pieces(text: str, start: int, end: int) -> Iterator[Place]:
    """Cuts a long sentence, at a comma or a space where it can."""
    while end - start > _LONGEST_SEGMENT:
        reach = start + _LONGEST_SEGMENT // 2, start + _LONGEST_SEGMENT
        cut = text.rfind(", ", *reach) + 1 or text.rfind(" ", *reach) + 1 or reach[1]
        yield start, cut
        start = cut
    yield start, end
