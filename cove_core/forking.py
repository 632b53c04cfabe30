"""COVE imports much on first use, and a fork amid an import would hang its child for ever."""

import importlib._bootstrap
import os
import threading
import time

_LONGEST_WAIT = 20.0


def _wait_for_imports() -> None:
    """Python has no public way to tell that another thread holds a module's lock."""
    locks = getattr(importlib._bootstrap, "_module_locks", {})
    harmless, deadline = (None, threading.get_ident()), time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline and any(
        getattr(lock(), "owner", None) not in harmless for lock in list(locks.values())
    ):
        time.sleep(0.01)


def hold_during_forks(lock: "threading.RLock") -> None:
    """A child then never starts with the lock held by a thread that it does not have."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_wait_for_imports)
