"""Counts with a database behind them: cached reads, and writes that outlast a fault.

A thread goes to the database for all the runs that are waiting, and each waits only so long.
"""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing.util import Finalize
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from cove_core.memory.counts import (
    LABELS,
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
LONGEST_WAIT = 2.0
_ENTRIES_PER_CACHE_SECOND = 200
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

    def errand(self, topics: Iterable[Key] = ()) -> Future[None] | None:
        link = self._link
        with LOCK:
            stale = self._stale(topics)
            if not (stale or self._is_unsaved()):
                return None
            link.wanted.update(stale)
            if link.next_errand is None:
                link.next_errand = Future()
                link.next_errand.set_running_or_notify_cancel()  # no one run may cancel it
            if link.away_since is None:
                link.away_since = time.monotonic()
                link.courier = threading.Thread(target=self._run_errands, daemon=True)
                link.courier.start()
            is_overdue = time.monotonic() - link.away_since > LONGEST_WAIT
            return None if is_overdue else link.next_errand

    def load(self, topics: Iterable[Key]) -> None:
        wanted = [t for t in topics if t[0] != LABELS or not self._is_fresh(t)]
        with self._database() as database:
            self._cache(wanted, database.read(wanted))

    def flush(self) -> None:
        with self._database() as database:
            self._announce(self._link.write(database))
        self._reading_rest.end()
        self._writing_rest.end()

    def close(self) -> None:
        self._link.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._link.location, self._link.namespace)

    def _run_errands(self) -> None:
        link = self._link
        while True:
            with LOCK:
                errand, link.next_errand = link.next_errand, None
                wanted, link.wanted = link.wanted, set()
                link.away_since = time.monotonic() if errand else None
            if errand is None:
                return
            if stale := self._stale(wanted):
                with self._resting_after_fault(self._reading_rest):
                    self.load(stale)
            if self._is_unsaved():
                with self._resting_after_fault(self._writing_rest), self._database() as database:
                    self._announce(link.write(database))
            errand.set_result(None)

    def _stale(self, topics: Iterable[Key]) -> list[Key]:
        return [] if self._reading_rest else [t for t in topics if not self._is_fresh(t)]

    def _is_fresh(self, topic: Key) -> bool:
        """A large topic is read less often."""
        seconds = CACHE_SECONDS * max(len(self.page(topic)) / _ENTRIES_PER_CACHE_SECOND, 1)
        return topic in self._read_at and time.monotonic() - self._read_at[topic] < seconds

    def _is_unsaved(self) -> bool:
        resting = self._writing_rest or self._reading_rest
        return bool(self._link.pending or self._link.writing) and not resting

    @contextmanager
    def _database(self) -> Iterator[Database]:
        if not self._link.closes_at_exit:
            # Unlike atexit, this also runs when a multiprocessing worker ends.
            Finalize(self, self._link.save, exitpriority=0)
            self._link.closes_at_exit = True
        with self._link.database() as database:
            yield database

    @contextmanager
    def _resting_after_fault(self, rest: Rest) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            rest.begin()
            logger.warning("%s. COVE carries on, and will try it again later.", error)
        else:
            rest.end()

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
