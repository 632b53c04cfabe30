"""The model in a folder: `model.onnx`, `tokenizer.json` and `settings.json`."""

import json
import threading
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from cove_core.cases.onnx_runtime import onnx_runtime
from cove_core.checks.semantic.encoding import Encoded, batch, encode
from cove_core.checks.semantic.opinions import Opinion, opinion_of
from cove_core.checks.semantic.questions import Kind, Question
from cove_core.checks.semantic.tokens import Vocabulary
from cove_core.forking import hold_during_forks

FORMAT = 1
"""Raise it with any change to the inputs that weights have been trained on."""

_TOKENS_AT_ONCE = 1024
_LOADING = threading.RLock()
hold_during_forks(_LOADING)


class Model:
    """It never changes once loaded, so threads and forked processes may share it."""

    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / "settings.json").read_text(encoding="utf-8"))
        if settings.get("format") != FORMAT:
            raise ValueError(f"its format is {settings.get('format')}, and COVE reads {FORMAT}")
        self.languages: list[str] = settings["languages"]
        self.excerpt_bytes: int = settings["excerpt_bytes"]
        self._mixes: dict[str, list[float]] = settings["mixes"]
        self._vocabulary = Vocabulary(folder / "tokenizer.json")
        onnxruntime = onnx_runtime()
        options = onnxruntime.SessionOptions()
        # A pool of threads would not survive a fork, and an arena would keep its lock and memory.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )

    def opinions(self, questions: Sequence[Question]) -> list[Opinion]:
        rows = [encode(question, self._vocabulary) for question in questions]
        found = {}
        for group in by_length(rows, _TOKENS_AT_ONCE):
            (logits,) = self._session.run(None, batch([rows[at] for at in group]))
            for at, own in zip(group, logits, strict=True):
                found[at] = opinion_of(questions[at], rows[at], own)
        return [found[at] for at in range(len(rows))]

    def support(self, kind: Kind, opinion: Opinion) -> float:
        """How far an opinion moves the log-odds that its claim is right."""
        *weights, bias = self._mixes[kind]
        return bias + sum(w * x for w, x in zip(weights, opinion.measures, strict=True))


def load(folder: Path) -> Model:
    """Threads that start together wait for one copy."""
    with _LOADING:
        return _loaded(folder)


_loaded = lru_cache(maxsize=4)(Model)


def by_length(rows: Sequence[Encoded], tokens: int) -> Iterator[list[int]]:
    """The indexes of the rows, in batches of about so many tokens that need little padding."""
    group: list[int] = []
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at].columns)):
        length = len(rows[at].columns)
        if group and (
            length * (len(group) + 1) > tokens or length > 1.2 * len(rows[group[0]].columns) + 8
        ):
            yield group
            group = []
        group.append(at)
    if group:
        yield group
