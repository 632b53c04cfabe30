"""Keeps the semantic model's opinions on disk, since it takes an hour to read every set."""

import os
import pickle
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

from benchmarks.examples import Example
from cove_core import Policy, Report
from cove_core.checks.semantic.check import SHIPPED
from cove_core.checks.semantic.model import Model
from cove_core.checks.semantic.opinions import Opinion
from cove_core.checks.semantic.questions import Question

CACHE = Path(__file__).parent.parent / ".cache"


@contextmanager
def remembered(folder: Path = SHIPPED) -> Iterator[None]:
    """A question is then put to the model in `folder` only once."""
    CACHE.mkdir(exist_ok=True)
    path = CACHE / f"opinions-{sha256((folder / 'model.onnx').read_bytes()).hexdigest()[:12]}.db"
    ask, lock = Model.opinions, threading.Lock()

    def opinions(model: Model, questions: Sequence[Question]) -> list[Opinion]:
        keys = [sha256(ascii(question).encode()).digest() for question in questions]
        new = {key: one for key, one in zip(keys, questions, strict=True) if key not in known}
        if new:
            found = dict(zip(new, map(pickle.dumps, ask(model, [*new.values()])), strict=True))
            with lock, store:
                store.executemany("insert or ignore into opinions values (?, ?)", found.items())
            known.update(found)
        return [pickle.loads(known[key]) for key in keys]

    with closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as store:
        store.execute("create table if not exists opinions (question primary key, opinion)")
        known = dict(store.execute("select * from opinions"))
        with patch.object(Model, "opinions", opinions):
            yield


def reports_on(examples: Sequence[Example], policy: Policy) -> list[tuple[Example, Report]]:
    """The model runs outside Python's lock, so threads use every core."""
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(zip(examples, threads.map(lambda e: e.verify(policy), examples), strict=True))
