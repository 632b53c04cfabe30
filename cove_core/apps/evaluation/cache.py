"""Replies kept on disk, so that a run resumes and arms share equal calls."""

import hashlib
import json
import os
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from cove_core.cases.conversation import Citation
from cove_core.models.base import Model, Reply, Request


class CachedModel(Model):
    """`setup` tells apart the endpoints and settings that go by one name in one folder."""

    def __init__(self, model: Model, folder: Path, setup: str = "") -> None:
        self.name, self.setup, self._model, self._folder = model.name, setup, model, folder
        folder.mkdir(parents=True, exist_ok=True)

    def complete(self, request: Request) -> Reply:
        return self.timed(request)[0]

    def timed(self, request: Request, repeat: int = 0) -> tuple[Reply, float | None]:
        """The reply, and the seconds it first took. Each `repeat` has a reply of its own."""
        key: list[Any] = [self.name, request.messages, request.temperature, request.max_tokens]
        key += [self.setup, request.schema] if self.setup else []
        key += [repeat] if repeat else []
        path = self._folder / f"{digest(key)}.json"
        timing = path.with_suffix(".seconds")
        if not path.exists():
            started = time.perf_counter()
            reply = self._model.complete(request)
            _write_whole(timing, time.perf_counter() - started)
            _write_whole(path, asdict(reply))
        seconds = float(timing.read_text()) if timing.exists() else None
        saved = json.loads(path.read_text())
        saved["citations"] = tuple(Citation(**one) for one in saved.get("citations", ()))
        return Reply(**saved), seconds


class Meter(Model):
    """The model as one arm sees it for one row. It keeps the account of the calls."""

    def __init__(self, cache: CachedModel) -> None:
        self.name, self._cache = cache.name, cache
        self.replies: list[Reply] = []
        self._asked: Counter[str] = Counter()
        self._latencies: list[float | None] = []
        self._started = time.perf_counter()
        self._waited = 0.0

    def complete(self, request: Request) -> Reply:
        # An arm that asks the same thing again wants another sample.
        asked = digest([request.messages, request.temperature, request.max_tokens])
        started = time.perf_counter()
        reply, seconds = self._cache.timed(request, self._asked[asked])
        self._waited += time.perf_counter() - started
        self._asked[asked] += 1
        self.replies.append(reply)
        self._latencies.append(seconds)
        return reply

    def tokens(self) -> float | None:
        return _total([n for r in self.replies for n in (r.input_tokens, r.output_tokens)])

    def seconds(self) -> float | None:
        """The arm's own time so far, with each call at its original latency."""
        return _total([time.perf_counter() - self._started - self._waited, *self._latencies])


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, default=repr).encode()).hexdigest()


def _total(amounts: list[float | None]) -> float | None:
    return None if None in amounts else sum(filter(None, amounts))


def _write_whole(path: Path, data: Any) -> None:
    """Neither an interruption nor another process may meet half a file."""
    partial = path.with_suffix(f".{os.getpid()}.part")
    partial.write_text(json.dumps(data))
    partial.replace(path)
