"""The memory's one data structure: counters, filed by topic.

Everything that COVE learns is a count, so what many writers learn merges by addition.
"""

import threading
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from hashlib import blake2b
from typing import Any, TypeVar

from cove_core.errors import UsageError
from cove_core.forking import hold_during_forks

FORMAT_VERSION = 2
MAX_ENTRIES = 20_000
_OVERSHOOT = 1.1  # a database is pruned only now and then, so its export may be this much larger
MAX_ENTRIES_PER_TOPIC = 1_000

# What a person taught: a topic with a correction, a confirmed answer, labels or receipts.
# No limit counts such a topic, and it is never evicted.
CORRECTED, VOUCHED, REVIEWS, LABELS = "corrected", ("vouched",), "reviews", "labels"

Key = tuple[str, ...]
Page = Mapping[Key, int]
"""The counts of one topic. A page is replaced, never changed, so reading one needs no lock."""
Changes = dict[Key, Counter[Key]]
"""What to add, by topic and entry."""
Selector = Callable[[Key, Key], bool]
T = TypeVar("T")

# It is held for microseconds. With one lock for all memories, a fork cannot copy it while held.
LOCK = threading.RLock()
hold_during_forks(LOCK)


class Counts:
    """Counts that live in the process. `Store` puts a database behind them."""

    def __init__(self) -> None:
        self._pages: OrderedDict[Key, Page] = OrderedDict()
        self._sizes: dict[Key, int] = {}  # of the topics that may be evicted
        self._size = 0

    def page(self, topic: Key) -> Page:
        return self._pages.get(topic, {})

    def add(self, changes: Changes) -> Changes:
        """Apply changes, and return those that fitted: a full topic takes only feedback."""
        applied: Changes = {}
        with LOCK:
            for topic, amounts in changes.items():
                page, applied[topic] = dict(self.page(topic)), Counter()
                is_taught = has_feedback(topic, amounts)
                for entry, amount in amounts.items():
                    has_room = is_taught or len(page) < MAX_ENTRIES_PER_TOPIC
                    if entry in page or (amount > 0 and has_room):
                        applied[topic][entry] = amount
                        page[entry] = page.get(entry, 0) + amount
                        if page[entry] <= 0:
                            del page[entry]
                self._put(topic, page)
            self._evict()
        return applied

    def merge(self, theirs: Mapping[Key, Page]) -> None:
        """Make each count the larger of ours and theirs: all of them, or else none."""
        with LOCK:
            for topic, amounts in shortfall(self._pages, theirs).items():
                self._put(topic, dict(Counter(self.page(topic)) + amounts))

    def everything(self) -> dict[Key, Page]:
        with LOCK:
            return dict(self._pages)

    def remove(self, selected: Selector) -> None:
        with LOCK:
            for topic, page in self.everything().items():
                self._put(topic, {e: n for e, n in page.items() if not selected(topic, e)})

    def errand(self, topics: Iterable[Key] = ()) -> Future[None] | None:
        """Begin to write what was added, and to read these topics. None if there is no need."""
        return None

    def load(self, topics: Iterable[Key]) -> None:
        """Read topics now, or raise."""

    def flush(self) -> None:
        """Write what was added now, or raise."""

    def close(self) -> None:
        """Write what was added, and let go of the database."""

    def __getstate__(self) -> dict[str, Any]:
        with LOCK:
            return {"_pages": self._pages.copy(), "_sizes": self._sizes.copy(), "_size": self._size}

    def _put(self, topic: Key, page: Page) -> None:
        self._size -= self._sizes.pop(topic, 0)
        self._pages[topic] = page
        self._pages.move_to_end(topic)
        if not has_feedback(topic, page):
            self._sizes[topic] = len(page) or 1
            self._size += self._sizes[topic]

    def _evict(self) -> None:
        if self._size > MAX_ENTRIES:
            sizes = [
                (t, n, max(self._pages[t].values(), default=0)) for t, n in self._sizes.items()
            ]
            for unwanted in overflow(sizes):
                self._drop(unwanted)

    def _drop(self, topic: Key) -> None:
        del self._pages[topic]
        self._size -= self._sizes.pop(topic)


def has_feedback(topic: Key, entries: Iterable[Key]) -> bool:
    return topic[0] in (REVIEWS, LABELS) or any(e[0] == CORRECTED or e == VOUCHED for e in entries)


def shortfall(ours: Mapping[Key, Page], theirs: Mapping[Key, Page]) -> Changes:
    """What our counts lack of theirs. Refused if the memory could not hold the result."""
    changes = {t: Counter(page) - Counter(ours.get(t, {})) for t, page in theirs.items()}
    merged = {**ours, **{t: {**ours.get(t, {}), **amounts} for t, amounts in changes.items()}}
    before, after = (
        sum(len(page) for topic, page in pages.items() if not has_feedback(topic, page))
        for pages in (ours, merged)
    )
    if after > max(before, MAX_ENTRIES * _OVERSHOOT):
        raise UsageError(
            f"Nothing was imported: the memory would hold {after:,} counts, and a namespace keeps "
            f"about {MAX_ENTRIES:,}. Import into another namespace, or forget some first."
        )
    return {topic: amounts for topic, amounts in changes.items() if amounts}


def overflow(topics: list[tuple[T, int, int]]) -> list[T]:
    """Choose what to evict from (topic, size, highest count), listed from the oldest.

    Topics seen only once go first, so that a flood of one-off prompts cannot push out a lesson.
    """
    total = sum(size for _, size, _ in topics)
    excess = total - MAX_ENTRIES * 0.9 if total > MAX_ENTRIES else 0
    unwanted = []
    for topic, size, _ in sorted(topics, key=lambda row: row[2] > 1):
        if excess <= 0:
            break
        unwanted.append(topic)
        excess -= size
    return unwanted


def digest(text: str, size: int = 8) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()
