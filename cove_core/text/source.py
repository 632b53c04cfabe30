"""The text that an answer is checked against."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import Any, Literal, TypeVar, get_args

from cove_core.errors import UsageError
from cove_core.locales import Locale, parse_locale
from cove_core.records import Span
from cove_core.text.countries import Country, find_countries
from cove_core.text.currencies import Currency
from cove_core.text.dates import Date, find_dates
from cove_core.text.folding import FoldedText, Place, Word, find_words, fold, splits_word
from cove_core.text.language import guess_language
from cove_core.text.layout import Layout
from cove_core.text.lazy import lazy
from cove_core.text.names import Name, find_names
from cove_core.text.numbers import Number, find_currencies, find_numbers
from cove_core.text.scales import find_scale_notes
from cove_core.text.sentences import find_sentences
from cove_core.text.tables import Cell, Table, find_tables, parted_by
from cove_core.text.times import Time, find_times

SEPARATOR = "\n\n"
_LINE_REACH = 240  # a longer line is prose or minified data, and only this much of it is near

Role = Literal["document", "tool", "system", "user"]
_ROLES = get_args(Role)
T = TypeVar("T")
Found = TypeVar("Found", bound=tuple[Any, ...])


@dataclass(frozen=True)
class Passage:
    """A text of the source, with metadata that shows in the evidence."""

    text: str
    metadata: dict[str, Any] = field(default_factory=dict)
    role: Role = "document"
    """Whose words it holds."""
    layout: Layout | None = field(default=None, repr=False, compare=False)
    """Where its words stand in a file. `read_file` sets it."""

    def __post_init__(self) -> None:
        if self.role not in _ROLES:
            raise UsageError(f"role must be one of {', '.join(_ROLES)}, not {self.role!r}.")


Context = str | Passage | Sequence[str | Passage]


class Source:
    """All passages as one text. It lives for a whole run, so each analysis is made once."""

    def __init__(self, context: Context | None, locale: str | None = None) -> None:
        self.locale = parse_locale(locale)
        if isinstance(context, (list, tuple)):
            self.passages = [_as_passage(item) for item in context]
            self.text = SEPARATOR.join(passage.text for passage in self.passages)
            self._starts = [0, *accumulate(len(p.text) + len(SEPARATOR) for p in self.passages)]
        else:
            self.passages = [_as_passage(context or "")]
            self.text, self._starts = self.passages[0].text, [0]
        self._numbers_by_lines: dict[Place, list[Number]] = {}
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
        end, metadata = start + len(text), passage.metadata
        if passage.layout:
            metadata = metadata | passage.layout.locate(start, end)
        return Span(start, end, text, index, metadata)

    def passage_at(self, offset: int) -> Passage:
        return self.passages[bisect_right(self._starts, offset) - 1]

    def find(self, text: str) -> Iterator[Place]:
        """The places that have a text as whole words, in any case, spacing or punctuation."""
        for start, end in self.folded.find(fold(text)):
            if not (splits_word(self.text, start) or splits_word(self.text, end)):
                yield start, end

    def line_at(self, offset: int) -> Place:
        first, last = max(offset - _LINE_REACH, 0), min(offset + _LINE_REACH, len(self.text))
        end = self.text.find("\n", offset, last)
        return self.text.rfind("\n", first, offset) + 1 or first, end if end >= 0 else last

    def sentence_at(self, offset: int) -> Place:
        found = within(self.sentences, offset, offset + 1)
        return found[0] if found else (offset, offset)

    def numbers_in(self, start: int, end: int) -> list[Number]:
        """Those that overlap a place. Only its lines are read, so no note above scales them."""
        lines = self.line_at(start)[0], self.line_at(max(start, end - 1))[1]
        if lines not in self._numbers_by_lines:
            found = find_numbers(self.text, *lines, words=True, locale=self.conventions)
            self._numbers_by_lines[lines] = list(found)
        return within(self._numbers_by_lines[lines], start, end)

    def table_at(self, offset: int) -> Table | None:
        """None, with no search for tables, where the line cannot be a row of one."""
        start, end = self.line_at(offset)
        if end - start < _LINE_REACH and not parted_by(self.text[start:end]):
            return None
        at = bisect_right(self.tables, offset, key=attrgetter("start"))
        return self.tables[at - 1] if at and offset < self.tables[at - 1].end else None

    def cell_at(self, offset: int) -> Cell | None:
        table = self.table_at(offset)
        return table.cell_at(offset) if table else None

    @lazy
    def is_scanned(self) -> bool:
        """Whether OCR read any of it, and so may have misread a letter."""
        return any(passage.layout and passage.layout.is_scanned for passage in self.passages)

    @lazy
    def language(self) -> str:
        """The locale's, or else a guess. Empty if the text gives too little to go by."""
        return self.locale.language or guess_language(self.text)

    @lazy
    def conventions(self) -> Locale:
        """The locale with the guessed language: what the finders of `cove_core.text` take."""
        return self.locale._replace(language=self.language)

    @lazy
    def folded(self) -> FoldedText:
        return FoldedText(self.text)

    @lazy
    def words(self) -> list[Word]:
        return [Word(*word.span(), fold(word[0])) for word in find_words(self.text)]

    @lazy
    def sentences(self) -> list[Place]:
        return list(find_sentences(self.text))

    @lazy
    def numbers(self) -> list[Number]:
        """Below a note such as "(in thousands)", a number has the scaled readings too."""
        numbers = list(find_numbers(self.text, words=True, locale=self.conventions))
        notes = find_scale_notes(self.text, self.conventions)
        for at, note in enumerate(notes, 1):
            passage = bisect_right(self._starts, note.start)
            ends = [*self._starts[passage : passage + 1], len(self.text)]
            end = min(ends + [later.start for later in notes[at : at + 1]])
            first, last = (bisect_left(numbers, x, key=itemgetter(0)) for x in (note.end, end))
            numbers[first:last] = [n.under_scale(note.powers[0]) for n in numbers[first:last]]
        return numbers

    @lazy
    def numbers_by_value(self) -> dict[Decimal, list[Number]]:
        """By each reading, with and without its scale word."""
        found = defaultdict(list)
        for number in self.numbers:
            for reading in (number, *number.parts):
                for value in {*reading.values, *reading.unscaled}:
                    found[value].append(reading)
        return dict(found)

    @lazy
    def currencies(self) -> list[Currency]:
        return list(find_currencies(self.text, locale=self.conventions, numbers=self.numbers))

    @lazy
    def dates(self) -> list[Date]:
        return list(find_dates(self.text, locale=self.conventions, weak=True))

    @lazy
    def times(self) -> list[Time]:
        return list(find_times(self.text))

    @lazy
    def names(self) -> list[Name]:
        return list(find_names(self.text))

    @lazy
    def countries(self) -> list[Country]:
        return list(find_countries(self.text, locale=self.conventions))

    @lazy
    def tables(self) -> list[Table]:
        return list(find_tables(self.text))


def within(found: list[Found], start: int, end: int) -> list[Found]:
    """Those of a source's numbers, dates or other finds that overlap a place."""
    first = bisect_left(found, start, key=itemgetter(0))
    last = bisect_left(found, end, first, key=itemgetter(0))
    # "1 1/2" starts before the numbers inside it.
    return [item for item in found[max(first - 4, 0) : last] if item[1] > start]


def _as_passage(item: object) -> Passage:
    passage = Passage(item) if isinstance(item, str) else item
    if not (isinstance(passage, Passage) and isinstance(passage.text, str)):
        raise UsageError(f"context must be text or a list of texts, not {type(item).__name__}.")
    return passage
