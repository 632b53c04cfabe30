"""One memory's way to its store, and what becomes of it when the process forks."""

from __future__ import annotations

import logging
import os
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING
from weakref import WeakSet

from cove_core.memory.counts import LOCK, Key
from cove_core.memory.location import Location, StoreError

if TYPE_CHECKING:
    from cove_core.memory.database import Database

logger = logging.getLogger("cove_core.memory")

_TURN_SECONDS = 10.0  # the longest wait for another thread's turn

# Held while a database's libraries load, so that a fork cannot copy a half-imported one.
_LOADING = threading.RLock()


class Link:
    """The database, and what has yet to be written to it or read from it."""

    pending: Counter[tuple[Key, Key]]

    def __init__(self, location: Location, namespace: str) -> None:
        self.location, self.namespace = location, namespace
        with _LOADING:
            from cove_core.memory.database import Database  # SQLAlchemy is slow to import
        self._database = Database(location, namespace)
        self._is_prepared = False
        self.start_afresh()
        with LOCK:
            _links.add(self)

    @contextmanager
    def database(self) -> Iterator[Database]:
        """Take a turn. Any fault becomes a `StoreError` with no password."""
        with ExitStack() as held:
            try:
                # A fork takes this lock and then the turn, so the order must be the same here.
                if not self._is_prepared:
                    with _LOADING:
                        self._database.prepare()
                    self._is_prepared = True
                if not self.turn.acquire(timeout=_TURN_SECONDS):
                    raise StoreError("it does not answer")
                held.callback(self.turn.release)
                yield self._database
            except Exception as error:
                raise self.error(str(getattr(error, "orig", error))) from None

    def error(self, cause: str) -> StoreError:
        cause = self.location.scrub(" ".join(cause.split()))
        return StoreError(f"The memory at {self.location} cannot be used: {cause}")

    def write(self, database: Database) -> set[Key]:
        """Commit what is pending, and return the topics that changed."""
        with LOCK:
            self.writing = True
            batch, self.pending = self.pending, Counter()
        try:
            if batch:
                database.add(batch)
        except Exception:
            with LOCK:
                self.pending.update(batch)
            raise
        finally:
            self.writing = False
        return {topic for topic, _ in batch}

    def disconnect(self) -> None:
        with suppress(Exception):  # it may be broken already
            self._database.close()

    def save(self) -> None:
        try:
            if self.pending or self.writing:
                with self.database() as database:
                    self.write(database)
        except StoreError as error:
            # A log record that kept the error would keep its frames, and their open cursors.
            logger.warning("%s. Its latest counts were not saved.", str(error))

    def close(self) -> None:
        if self.courier:
            self.courier.join(_TURN_SECONDS)
        self.save()
        self.disconnect()

    def start_afresh(self) -> None:
        """In a forked child too, where what is pending is the parent's to write."""
        self.pending = Counter()
        self.turn = threading.RLock()
        self.writing = self.closes_at_exit = False
        self.wanted: set[Key] = set()
        self.next_errand: Future[None] | None = None
        self.courier: threading.Thread | None = None
        self.away_since: float | None = None


_links: WeakSet[Link] = WeakSet()
_paused: list[Link] = []


def _before_fork() -> None:
    _LOADING.acquire()
    # An SQLite connection must not cross a fork: its file locks stay behind with the parent.
    # A server's can, so a slow server delays no fork.
    with LOCK:
        links = [link for link in _links if link.location.path]
    _paused[:] = [link for link in links if link.turn.acquire(timeout=_TURN_SECONDS)]
    for link in _paused:
        link.disconnect()


def _after_fork_in_parent() -> None:
    while _paused:
        _paused.pop().turn.release()
    _LOADING.release()


def _after_fork_in_child() -> None:
    _paused.clear()
    for link in _links:
        link.start_afresh()
    _LOADING.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
