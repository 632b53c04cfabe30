"""One process's connection to a store, and what becomes of it when the process forks."""

from __future__ import annotations

import logging
import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from weakref import WeakSet

from cove_core.memory.counts import LOCK, Key
from cove_core.memory.location import Location, StoreError

if TYPE_CHECKING:
    from cove_core.memory.database import Database

logger = logging.getLogger("cove_core.memory")

_TURN_SECONDS = 10.0  # the longest wait for another thread's turn on the connection

# Held while a database's libraries load, so that a fork cannot copy a half-imported one.
_LOADING = threading.RLock()


class Link:
    """The connection, and the counts that have yet to be written through it."""

    def __init__(self, location: Location, namespace: str) -> None:
        self.location, self.namespace = location, namespace
        self.pending: Counter[tuple[Key, Key]] = Counter()
        self.turn = threading.RLock()
        self.writing = self.closes_at_exit = False
        self._database: Database | None = None
        with LOCK:
            _links.add(self)

    @contextmanager
    def database(self) -> Iterator[Database]:
        """Take a turn on the connection. Any fault becomes a `StoreError` with no password."""
        try:
            database = self._database or self._load()
        except Exception as error:
            raise self.error(str(error)) from None
        if not self.turn.acquire(timeout=_TURN_SECONDS):
            raise self.error("it does not answer")
        try:
            yield database
        except Exception as error:
            self.disconnect()
            raise self.error(str(getattr(error, "orig", error))) from None
        finally:
            self.turn.release()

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
        if self._database:
            with suppress(Exception):  # it may be broken already
                self._database.close()

    def close(self) -> None:
        try:
            if self.pending or self._database:
                with self.database() as database:
                    self.write(database)
                    database.close()
        except StoreError as error:
            logger.warning("%s. Its latest counts were not saved.", error)

    def start_afresh(self) -> None:
        """In a forked child. What is pending is the parent's to write."""
        _inherited.append(self._database)
        self.pending, self.turn, self.writing = Counter(), threading.RLock(), False
        self._database = None
        self.closes_at_exit = False

    def _load(self) -> Database:
        with _LOADING:
            from cove_core.memory.database import Database  # SQLAlchemy is slow to import

            self._database = self._database or Database(self.location, self.namespace)
            return self._database


_links: WeakSet[Link] = WeakSet()
_paused: list[Link] = []
# Never used or collected, since closing a connection would end it for the parent too.
_inherited: list[Database | None] = []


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
