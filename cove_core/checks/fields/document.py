"""A source as the field checks search it: with limits on their work, and by lines."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

from cove_core.cases.scans import Scan
from cove_core.records import Span
from cove_core.text.dates import Date, find_dates
from cove_core.text.folding import ComposedText, FoldedText, Place, composed, fold, splits_word
from cove_core.text.lazy import lazy
from cove_core.text.numbers import Number
from cove_core.text.source import Source
from cove_core.text.tables import Cell

MAX_PLACES = 24
"""How many occurrences of a value are weighed."""
_LINE_REACH = 240  # a longer line is prose or minified data, and only this much of it is near
_SHORT, _LONG = 400, 50_000
_FEW = 30
_LARGEST_PLAIN = 10**15
_DATE_REACH = 24
_SCAN_BUDGET = 50_000_000  # characters; past this, one pass for all values is cheaper
_SCANS_PER_PASS = 100  # that pass is in Python, and costs at least this many scans
_RESPELLING_BUDGET = 2_000_000_000  # after that pass, for other spellings of what it did not find
_FUZZY_BUDGET = 20_000_000

T = TypeVar("T")


class Document:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._composed = ComposedText(source.text)
        self.text = self._composed.text
        self.lower = self.text.replace("İ", "I").lower()  # the one letter that would grow
        self._unbroken = self.lower.replace("\n", " ")
        self.source = source
        """The analysis of `text`, whose accents are composed."""
        if self.text != source.text:
            self.source = Source([composed(passage.text) for passage in source.passages])
            self.source.locale = source.locale
        self.folded = self.source.folded
        self.is_from_images = isinstance(source, Scan)
        """The text came from OCR, so a slight difference may be the source's fault."""
        self.is_short = len(self.text) <= _SHORT
        """A message or a listing, most of whose words are there for the fields to take."""
        self.is_indexed = False
        """So many values are looked for that none may scan the text by itself."""
        self._few_are_sought = True
        self._places: dict[str, list[Place]] = {}
        self._respelling_budget = _RESPELLING_BUDGET
        self._fuzzy_budget = _FUZZY_BUDGET + 3 * len(self.text)
        self._indexes: dict[object, Any] = {}

    def index(self, build: Callable[["Document"], T]) -> T:
        """What `build` makes of this document, built on first use."""
        if build not in self._indexes:
            self._indexes[build] = build(self)
        built: T = self._indexes[build]
        return built

    def span(self, place: Place) -> Span:
        return self._source.span(*self._composed.original(place))

    def expect(self, count: int, texts: Iterable[str]) -> None:
        """Say what will be looked for, so that thousands of values cost one pass."""
        self._few_are_sought = count <= _FEW
        if count > _SCANS_PER_PASS and count * len(self.text) > _SCAN_BUDGET:
            self.is_indexed = True
            self.folded.index({fold(text) for text in texts})

    def find(self, text: str) -> list[Place]:
        """The first places that have the text as whole words, in any case or punctuation."""
        needle = fold(text)
        if needle not in self._places:
            if self.is_indexed and not self.folded.has_indexed(needle):
                self._respelling_budget -= len(self.text)
                if self._respelling_budget < 0:
                    return []
            places = self._only_place(text, needle) or self.folded.find(needle)
            self._places[needle] = list(islice(filter(self._is_whole, places), MAX_PLACES))
        return self._places[needle]

    def find_within(self, text: str, place: Place) -> Place | None:
        places = ((place[0] + a, place[0] + b) for a, b in FoldedText(self[place]).find(fold(text)))
        return next(filter(self._is_whole, places), None)

    def _only_place(self, text: str, needle: str) -> list[Place]:
        """Most values stand in the source once and as they are, so no offsets need mapping."""
        is_bare = text.isascii() and text[:1].isalnum() and text[-1:].isalnum()
        if self.is_indexed or not is_bare or self.folded.text.count(needle) != 1:
            return []
        start = self._unbroken.find(text.lower())
        return [(start, start + len(text))] if start >= 0 else []

    def _is_whole(self, place: Place) -> bool:
        return not (splits_word(self.text, place[0]) or splits_word(self.text, place[1]))

    def may_scan_for(self, needle: str) -> bool:
        """Fuzzy searches share a budget, so that many wrong values stay linear."""
        self._fuzzy_budget -= len(self.text) * (1 + len(needle) // 64)
        return self._fuzzy_budget >= 0

    def whole_words(self, place: Place) -> Place:
        start, end = place
        while splits_word(self.text, start) and start > place[0] - 40:
            start -= 1
        while splits_word(self.text, end) and end < place[1] + 40:
            end += 1
        return start, end

    def strip(self, place: Place, marks: str = "") -> Place:
        """The place without the white space and the given marks at its ends."""
        marks += " \t\r\n"
        text = self.text[place[0] : place[1]].lstrip(marks)
        start = place[1] - len(text)
        return start, start + len(text.rstrip(marks))

    def line_start(self, position: int) -> int:
        reach = position - _LINE_REACH if position > _LINE_REACH else 0
        return self.text.rfind("\n", reach, position) + 1 or reach

    def line_end(self, position: int) -> int:
        end = self.text.find("\n", position, position + _LINE_REACH)
        return end if end >= 0 else min(position + _LINE_REACH, len(self.text))

    def lines_after(self, position: int, limit: int) -> Iterator[Place]:
        """The lines below the one that holds the position."""
        end = self.line_end(position)
        for _ in range(limit):
            if self.text[end : end + 1] != "\n":
                return
            start, end = end + 1, self.line_end(end + 1)
            yield start, end

    def first_lines(self, limit: int) -> Iterator[Place]:
        yield 0, self.line_end(0)
        yield from self.lines_after(0, limit)

    def lines_before(self, position: int, limit: int) -> Iterator[Place]:
        """The lines above the one that holds the position, nearest first."""
        start = self.line_start(position)
        for _ in range(limit):
            if self.text[start - 1 : start] != "\n":
                return
            start, end = self.line_start(start - 1), start - 1
            yield start, end

    def __getitem__(self, place: Place) -> str:
        return self.text[place[0] : place[1]]

    @lazy
    def is_json(self) -> bool:
        """A prompt may have a request before it."""
        return bool(re.search(r'^ *[\[{]\s{0,99}["{]', self.text[:1000], re.MULTILINE))

    @lazy
    def has_escapes(self) -> bool:
        """JSON may write "é" as an escape."""
        return "\\u" in self.text

    @lazy
    def is_in_capitals(self) -> bool:
        head = self.text[:2000]
        return sum(map(str.isupper, head)) > sum(map(str.islower, head))

    @property
    def numbers(self) -> dict[Decimal, list[Number]]:
        return self.source.numbers_by_value

    def find_number(self, value: Decimal) -> list[Number]:
        """Its first places. If its plain digits stand somewhere, only those lines are read."""
        # A small or a round number is often written as a word too, or with a scale.
        is_plain = abs(value) < _LARGEST_PLAIN and (value % 1 or (abs(value) > 100 and value % 100))
        if self._few_are_sought and (is_plain or (len(self.text) > _LONG and abs(value) < 1000)):
            hits = islice(_digits_of(value).finditer(self.text), 4 * MAX_PLACES)
            near = (n for hit in hits for n in self.numbers_in(*hit.span()))
            if found := list(islice((n for n in near if value in n.values), MAX_PLACES)):
                return found
        return self.numbers.get(value, [])[:MAX_PLACES]

    def numbers_in(self, start: int, end: int) -> list[Number]:
        found = self.source.numbers_in(start, end)
        return [
            n
            for number in found
            for n in (number, *number.parts)
            if start < n.end and n.start < end
        ]

    def row_at(self, position: int) -> list[Cell]:
        """The cells of the table's row that holds a position."""
        table, cell = self.source.table_at(position), self.source.cell_at(position)
        return table.row(cell.row) if table and cell else []

    def dates_at(self, place: Place) -> list[Date]:
        """The dates that overlap a place. Most answers then need no search of the whole."""
        start, end = max(place[0] - _DATE_REACH, 0), place[1] + _DATE_REACH
        near = find_dates(self.text, start, end, locale=self.source.conventions)
        return [date for date in near if date.start < place[1] and place[0] < date.end]

    def is_in_date(self, place: Place) -> bool:
        """As the 3 is in "due 3 March 2025"."""
        return self[place].isdigit() and bool(self.dates_at(place))

    @lazy
    def dates(self) -> dict[tuple[int, int | None], list[Date]]:
        """The dates by month and day."""
        dates = defaultdict(list)
        seen: dict[str, int] = defaultdict(int)
        for date in self.source.dates:
            seen[written := self.text[date.start : date.end]] += 1
            if seen[written] <= MAX_PLACES:
                for key in {(day.month, day.day) for day in date.values}:
                    dates[key].append(date)
        return dict(dates)


@lru_cache(maxsize=256)
def _digits_of(value: Decimal) -> re.Pattern[str]:
    """Its digits, with any one mark between two of them."""
    digits = f"{abs(value).normalize():f}".replace(".", "").lstrip("0") or "0"
    return re.compile(r"[^\w\n]?".join(digits) + r"(?![1-9])")
