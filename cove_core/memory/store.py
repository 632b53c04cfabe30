"""Counts with a database behind them: cached reads, and writes that outlast a fault.

A run commits its counts before it returns, so there is no writer thread to outlive or to kill.
Runs that end together share one transaction.
"""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.util import Finalize
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from cove_core.memory.counts import (
    LOCK,
    MAX_ENTRIES,
    Changes,
    Counts,
    Key,
    Page,
    Selector,
    has_feedback,
    shortfall,
)
from cove_core.memory.link import Link
from cove_core.memory.location import Location, StoreError

if TYPE_CHECKING:
    from cove_core.memory.database import Database

logger = logging.getLogger("cove_core.memory")

CACHE_SECONDS = 1.0
_FIRST_REST_SECONDS, _LONGEST_REST_SECONDS = 5.0, 60.0


class Rest:
    """After a fault the store is left alone for a while, so that few runs wait for it."""

    def __init__(self) -> None:
        self._seconds = self._until = 0.0

    def __bool__(self) -> bool:
        return time.monotonic() < self._until

    def begin(self) -> None:
        self._seconds = min(self._seconds * 2 or _FIRST_REST_SECONDS, _LONGEST_REST_SECONDS)
        self._until = time.monotonic() + self._seconds

    def end(self) -> None:
        self._seconds = self._until = 0.0


class Store(Counts):
    def __init__(self, location: Location, namespace: str) -> None:
        super().__init__()
        self._link = Link(location, namespace)
        self._read_at: dict[Key, float] = {}
        self._reading_rest, self._writing_rest = Rest(), Rest()
        with LOCK:
            _stores.add(self)

    def add(self, changes: Changes) -> Changes:
        with LOCK:
            applied, pending = super().add(changes), self._link.pending
            for topic, amounts in applied.items():
                is_taught = has_feedback(topic, amounts)
                for entry, amount in amounts.items():
                    if is_taught or (topic, entry) in pending or len(pending) < MAX_ENTRIES:
                        pending[topic, entry] += amount
        return applied

    def merge(self, theirs: Mapping[Key, Page]) -> None:
        changes = shortfall(self.everything(), theirs)
        amounts = {(t, entry): n for t, page in changes.items() for entry, n in page.items()}
        if amounts:
            with self._database() as database:
                database.add(amounts, may_prune=False)
        self._expire()

    def everything(self) -> dict[Key, Page]:
        self.flush()
        with self._database() as database:
            return database.read()

    def remove(self, selected: Selector) -> None:
        self.flush()
        with self._database() as database:
            database.remove(selected)
        self._expire()

    def stale(self, topics: Iterable[Key]) -> list[Key]:
        if self._reading_rest:
            return []
        oldest = time.monotonic() - CACHE_SECONDS
        return [topic for topic in topics if self._read_at.get(topic, oldest) <= oldest]

    def load(self, topics: Iterable[Key]) -> None:
        if not self.stale(topics):
            return
        try:
            with self._database() as database:
                if stale := self.stale(topics):  # the thread before us may have read them
                    with self._resting_after_fault(self._reading_rest):
                        self._cache(stale, database.read(stale))
        except StoreError as error:
            self._carry_on(error, self._reading_rest)

    def unsaved(self) -> bool:
        resting = self._writing_rest or self._reading_rest
        return bool(self._link.pending or self._link.writing) and not resting

    def save(self) -> None:
        if not self.unsaved():
            return
        try:
            with self._database() as database:
                if self.unsaved():
                    with self._resting_after_fault(self._writing_rest):
                        self._announce(self._link.write(database))
        except StoreError as error:
            self._carry_on(error, self._writing_rest)

    def flush(self) -> None:
        with self._database() as database:
            self._announce(self._link.write(database))
        self._reading_rest.end()
        self._writing_rest.end()

    def close(self) -> None:
        self._link.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._link.location, self._link.namespace)

    @contextmanager
    def _database(self) -> Iterator[Database]:
        if not self._link.closes_at_exit:
            # Unlike atexit, this also runs when a multiprocessing worker ends.
            Finalize(self, self._link.close, exitpriority=0)
            self._link.closes_at_exit = True
        with self._link.database() as database:
            yield database

    @contextmanager
    def _resting_after_fault(self, rest: Rest) -> Iterator[None]:
        # The rest begins during our turn, so that waiting threads do not each meet the fault.
        try:
            yield
        except Exception:
            rest.begin()
            raise
        rest.end()

    def _carry_on(self, error: StoreError, rest: Rest) -> None:
        if not rest:
            rest.begin()
        logger.warning("%s. COVE carries on, and will try it again later.", error)

    def _cache(self, topics: list[Key], saved: dict[Key, Page]) -> None:
        with LOCK:
            pages = {topic: Counter(saved.get(topic, {})) for topic in topics}
            for (topic, entry), amount in self._link.pending.items():
                if topic in pages:
                    pages[topic][entry] += amount
            for topic, page in pages.items():
                self._read_at[topic] = time.monotonic()
                self._put(topic, dict(+page))
            self._evict()

    def _drop(self, topic: Key) -> None:
        super()._drop(topic)
        self._read_at.pop(topic, None)

    def _expire(self) -> None:
        for store in (self, *self._peers()):
            store._read_at.clear()

    def _announce(self, topics: set[Key]) -> None:
        """Other memories on this store in this process see a write at once."""
        for peer in self._peers():
            for topic in topics:
                peer._read_at.pop(topic, None)

    def _peers(self) -> list[Store]:
        with LOCK:
            return [s for s in _stores if s is not self and s._link.location == self._link.location]


_stores: WeakSet[Store] = WeakSet()
