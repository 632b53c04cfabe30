"""One pool of connections for each store, whatever the number of memories on it."""

import atexit
import os
from typing import Any
from urllib.parse import quote
from weakref import WeakValueDictionary

from sqlalchemy import URL, Engine, Pool, create_engine, event, make_url
from sqlalchemy.exc import DisconnectionError

from cove_core.errors import needs_extra
from cove_core.memory.location import Location, StoreError

TIMEOUT_SECONDS = 2
_POOL = {"pool_size": 2, "max_overflow": 3, "pool_timeout": 10}
_SMALLEST_SQLITE_FILE = 512

_engines: WeakValueDictionary[Location, Engine] = WeakValueDictionary()
# Never used or collected, since closing a connection would end it for the parent too.
_inherited: list[Pool] = []


def engine_for(location: Location) -> Engine:
    if (engine := _engines.get(location)) is None:
        engine = _sqlite(location.path) if location.path else _postgres(location.url)
        _engines[location] = engine
    return engine


def _postgres(address: str) -> Engine:
    url = make_url(address)
    limits = {"connect_timeout": TIMEOUT_SECONDS, "tcp_user_timeout": 5_000, "keepalives_idle": 5}
    arguments = {name: value for name, value in limits.items() if name not in url.query}
    with needs_extra("postgres"):
        return create_engine(url, connect_args=arguments, pool_pre_ping=True, **_POOL)


def _sqlite(path: str) -> Engine:
    engine = create_engine(URL.create("sqlite", database=path), **_POOL)

    @event.listens_for(engine, "do_connect")
    def choose_mode(dialect: Any, record: Any, address: list[str], options: dict[str, Any]) -> None:
        # SQLite would take a one-byte file for an empty database, and write over it.
        if os.path.isfile(path) and 0 < os.path.getsize(path) < _SMALLEST_SQLITE_FILE:
            raise StoreError("file is not a database")
        # A reader makes files beside the store, unless it is told that nothing will change.
        is_sealed = os.path.exists(path) and not os.access(os.path.dirname(path), os.W_OK)
        is_still = is_sealed and not os.path.exists(f"{path}-wal")
        address[0] = f"file:{quote(path)}{'?immutable=1' * is_still}"
        options.update(uri=True, timeout=TIMEOUT_SECONDS)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, record: Any) -> None:
        if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise StoreError("the database is corrupt")
        # A commit then survives the death of the process without waiting for the disk.
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA secure_delete = ON")
        record.info["file"] = _inode(path)

    @event.listens_for(engine, "checkout")
    def require_same_file(connection: Any, record: Any, proxy: Any) -> None:
        if record.info["file"] != _inode(path):
            raise DisconnectionError("The file has been replaced.")

    return engine


def _inode(path: str) -> int | None:
    return os.stat(path).st_ino if os.path.exists(path) else None


@atexit.register
def _close_all() -> None:
    for engine in list(_engines.values()):
        engine.dispose()


def _leave_to_parent() -> None:
    for engine in _engines.values():
        _inherited.append(engine.pool)
        engine.dispose(close=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
