"""A fork, and the end of the program, wait for the checking in other threads.

That work imports modules and sets up libraries on first use. A child that is copied in the middle
of either would wait for ever on a lock that no thread of its own holds. And a daemon
thread that is inside the model's runtime when Python ends would abort the process.
"""

import atexit
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_WAIT = 5.0
_DOOR = threading.RLock()
_working: set[int] = set()
_forking: set[int] = set()


@contextmanager
def between_forks() -> Iterator[None]:
    thread = threading.get_ident()
    if is_outermost := thread not in _working:
        # After the end it stays shut, but an exit handler may be waiting for this thread.
        is_open = _DOOR.acquire(timeout=2 * _LONGEST_WAIT)
        _working.add(thread)
        if is_open:
            _DOOR.release()
    try:
        yield
    finally:
        if is_outermost:
            _working.discard(thread)


def hold_during_forks(lock: "threading.RLock") -> None:
    """A child then never starts with the lock held by a thread that it does not have."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


def wait_before_forks() -> None:
    """Call it after all other hooks are registered: it then runs before they take their locks."""
    atexit.register(_close)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_close, after_in_parent=_open, after_in_child=_open_in_child)


def _close() -> None:
    _forking.add(threading.get_ident())
    _DOOR.acquire()
    deadline = time.monotonic() + _LONGEST_WAIT
    while _working - _forking and time.monotonic() < deadline:
        time.sleep(0.005)


def _open() -> None:
    _forking.discard(threading.get_ident())
    _DOOR.release()


def _open_in_child() -> None:
    _working.intersection_update([threading.get_ident()])
    _forking.clear()
    _DOOR.release()
