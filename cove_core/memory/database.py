"""The SQL behind a store. SQLite and PostgreSQL run the same statements."""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

from sqlalchemy import (
    Connection,
    Engine,
    bindparam,
    inspect,
    text,
)
from sqlalchemy.exc import OperationalError

from cove_core.memory import pools
from cove_core.memory.counts import (
    CORRECTED,
    LABELS,
    REVIEWS,
    VOUCHED,
    Key,
    Page,
    Selector,
    digest,
    overflow,
)
from cove_core.memory.location import Location, StoreError

_ROWS_BETWEEN_PRUNINGS = 2_000

# Step n takes a store from format n to n + 1. Append steps; never edit one.
MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE cove_format (version INTEGER NOT NULL)",
        "INSERT INTO cove_format VALUES (0)",
        """CREATE TABLE cove_counts (
            namespace TEXT NOT NULL, topic TEXT NOT NULL, id TEXT NOT NULL, entry TEXT NOT NULL,
            amount BIGINT NOT NULL, touched BIGINT NOT NULL, PRIMARY KEY (namespace, topic, id))""",
    ],
]

_VERSION = text("SELECT version FROM cove_format")
_ALL = text("SELECT topic, entry, amount FROM cove_counts WHERE namespace = :namespace")
_SOME = text(f"{_ALL} AND topic IN :topics").bindparams(bindparam("topics", expanding=True))
_ADD = text(
    """INSERT INTO cove_counts (namespace, topic, id, entry, amount, touched)
    VALUES (:namespace, :topic, :id, :entry, :amount, :touched)
    ON CONFLICT (namespace, topic, id)
    DO UPDATE SET amount = cove_counts.amount + excluded.amount, touched = excluded.touched"""
)
_DELETE_TOPIC = text("DELETE FROM cove_counts WHERE namespace = :namespace AND topic = :topic")
_DELETE_ENTRY = text(f"{_DELETE_TOPIC} AND id = :id")
_DELETE_IF_SPENT = text(f"{_DELETE_ENTRY} AND amount <= 0")
_SIZES = text(
    """SELECT topic, COUNT(*), MAX(amount) FROM cove_counts
    WHERE namespace = :namespace AND topic NOT LIKE :reviews AND topic NOT LIKE :labels
    GROUP BY topic
    HAVING MAX(CASE WHEN entry LIKE :corrected OR entry = :vouched THEN 1 ELSE 0 END) = 0
    ORDER BY MAX(touched)"""
).bindparams(
    reviews=f'["{REVIEWS}",%',
    labels=f'["{LABELS}",%',
    corrected=f'["{CORRECTED}",%',
    vouched=json.dumps(VOUCHED),
)


class Database:
    """One namespace of a store. Reading creates neither a file nor a table."""

    def __init__(self, location: Location, namespace: str) -> None:
        self._location, self._namespace = location, namespace
        self._engine: Engine | None = None
        self._rows_until_pruning = 0

    def prepare(self) -> Engine:
        """It loads the driver, but does not connect."""
        self._engine = self._engine or pools.engine_for(self._location)
        return self._engine

    def read(self, topics: Iterable[Key] | None = None) -> dict[Key, Page]:
        if self._location.path and not os.path.exists(self._location.path):
            return {}
        wanted = {"namespace": self._namespace, "topics": [json.dumps(t) for t in topics or ()]}
        pages: dict[str, dict[Key, int]] = defaultdict(dict)
        with self.prepare().connect() as connection:
            if not self._open(connection, create=False):
                return {}
            with self._transaction(connection):
                _require_known(connection.execute(_VERSION).scalar_one())
                query = _ALL if topics is None else _SOME
                for topic, entry, amount in connection.execute(query, wanted):
                    pages[topic][tuple(json.loads(entry))] = int(amount)
        return {tuple(json.loads(topic)): page for topic, page in pages.items()}

    def add(self, amounts: Mapping[tuple[Key, Key], int], may_prune: bool = True) -> None:
        now = time.time_ns() // 1_000_000
        # Writers that lock rows in one order cannot deadlock.
        rows = [
            {**self._row(*key), "amount": amount, "touched": now}
            for key, amount in sorted(amounts.items())
        ]
        with self._writing() as connection:
            connection.execute(_ADD, rows)
            if min(amounts.values()) <= 0:
                connection.execute(_DELETE_IF_SPENT, rows)
            self._rows_until_pruning -= len(rows)
            if may_prune and self._rows_until_pruning < 0:
                self._prune(connection)

    def remove(self, selected: Selector) -> None:
        keys = [(topic, entry) for topic, page in self.read().items() for entry in page]
        if rows := [self._row(*key) for key in sorted(keys) if selected(*key)]:
            with self._writing() as connection:
                connection.execute(_DELETE_ENTRY, rows)

    def close(self) -> None:
        if self._engine:
            self._engine.dispose()

    def _row(self, topic: Key, entry: Key) -> dict[str, str]:
        return {"namespace": self._namespace, **_written(topic, entry)}

    def _prune(self, connection: Connection) -> None:
        self._rows_until_pruning = _ROWS_BETWEEN_PRUNINGS
        sizes = connection.execute(_SIZES, {"namespace": self._namespace})
        if unwanted := sorted(overflow([(topic, size, top) for topic, size, top in sizes])):
            rows = [{"namespace": self._namespace, "topic": topic} for topic in unwanted]
            connection.execute(_DELETE_TOPIC, rows)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self.prepare().connect() as connection:
            self._open(connection, create=True)
            with self._transaction(connection):
                yield connection
                # Another process may have upgraded the store since we opened it.
                _require_known(connection.execute(_VERSION).scalar_one())

    @contextmanager
    def _transaction(self, connection: Connection) -> Iterator[None]:
        with connection.begin():
            if self._location.url:
                limit = f"SET LOCAL statement_timeout = '{pools.TIMEOUT_SECONDS}s'"
                connection.exec_driver_sql(limit)
            yield

    def _open(self, connection: Connection, create: bool) -> bool:
        """Whether the store has its tables. A connection remembers that it does."""
        if connection.info.get("format") != len(MIGRATIONS):
            with self._transaction(connection):
                version = _version(connection)
            if not (version or create):
                return False
            if version < len(MIGRATIONS):
                self._migrate(connection)
            connection.info["format"] = len(MIGRATIONS)
        return True

    def _migrate(self, connection: Connection) -> None:
        if self._location.path:
            _prefer_write_ahead_log(connection)
        lock = "BEGIN IMMEDIATE" if self._location.path else "SELECT pg_advisory_xact_lock(2683)"
        with self._transaction(connection):
            connection.exec_driver_sql(lock)
            for step in MIGRATIONS[_version(connection) :]:
                for statement in step:
                    connection.exec_driver_sql(statement)
            connection.execute(text("UPDATE cove_format SET version = :n"), {"n": len(MIGRATIONS)})


@lru_cache(64)  # most runs add to the same few counts
def _written(topic: Key, entry: Key) -> dict[str, str]:
    written = json.dumps(entry)  # PostgreSQL cannot index a long entry, so it has an id
    return {"topic": json.dumps(topic), "id": digest(written), "entry": written}


def _version(connection: Connection) -> int:
    if not inspect(connection).has_table("cove_format"):
        return 0
    return _require_known(connection.execute(_VERSION).scalar_one())


def _require_known(version: int) -> int:
    if version > len(MIGRATIONS):
        raise StoreError(f"it has format {version}, from a newer version of COVE")
    return version


def _prefer_write_ahead_log(connection: Connection) -> None:
    """Let readers and a writer work at once, unless the file already belongs to someone."""
    deadline = time.monotonic() + pools.TIMEOUT_SECONDS
    while True:
        try:
            with connection.begin():
                if not inspect(connection).get_table_names():
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            return
        except OperationalError as error:  # this pragma does not wait for a lock by itself
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
