"""The history of metric scores, and the isolation forests that CMAD fits on it."""

import logging
import threading
from collections import Counter
from collections.abc import Mapping
from typing import Any

from cove_core.cases.tasks import PRIMARY_METRICS, SECONDARY_METRICS
from cove_core.memory.counts import LOCK, Key, Page
from cove_core.memory.forest import MIN_OBSERVATIONS, SCORE_STEP, Forest, Point
from cove_core.report import Report

logger = logging.getLogger("cove_core.memory")

_MAX_HISTORIES = 32


def observation(report: Report) -> Counter[Key]:
    """The history is a histogram: (the metrics' names, each rounded score) → how often."""
    names = sorted(PRIMARY_METRICS[report.task] + SECONDARY_METRICS[report.task])
    scores = {name: report.scores[name] for name in names if name in report.scores}
    if not scores or not all(0 <= score <= 1 for score in scores.values()):
        return Counter()
    rounded = (f"{round(score / SCORE_STEP) * SCORE_STEP:.2f}" for score in scores.values())
    return Counter([(" ".join(scores), *rounded)])


class Forests:
    """Fitted in a background thread, and again each time that a history has doubled."""

    def __init__(self) -> None:
        self._forests: dict[Key, Forest] = {}
        self._fitted_on: dict[Key, int] = {}
        self._due: dict[Key, Page] = {}
        self._observed = 0
        self._fitter: threading.Thread | None = None

    def get(self, topic: Key, scores: Mapping[str, float]) -> Forest | None:
        return self._forests.get((*topic, " ".join(sorted(scores))))

    def observe(self, topic: Key, page: Page) -> None:
        total = sum(page.values())
        with LOCK:
            self._observed += 1
            has_room = topic in self._fitted_on or len(self._fitted_on) < _MAX_HISTORIES
            if has_room and total >= max(MIN_OBSERVATIONS, 2 * self._fitted_on.get(topic, 0)):
                self._fitted_on[topic], self._due[topic] = total, page
            # A process that makes only a few runs would fit a forest and never use it.
            is_due = bool(self._due) and self._observed >= MIN_OBSERVATIONS
            if not is_due or (self._fitter and self._fitter.is_alive()):
                return
            fitter = self._fitter = threading.Thread(target=self.fit, name="cove-forest")
        fitter.start()

    def fit(self) -> None:
        """Fit the forests that are due. It holds no lock meanwhile, so no fork has to wait."""
        for topic, page in self._due.copy().items():
            try:
                self._fit_history(topic, page)
            except Exception:
                logger.warning("The isolation forest could not be fitted.", exc_info=True)
            with LOCK:
                if self._due.get(topic) is page:
                    del self._due[topic]

    def __reduce__(self) -> tuple[Any, ...]:
        return Forests, ()

    def _fit_history(self, topic: Key, page: Page) -> None:
        by_metrics: dict[str, dict[Point, int]] = {}
        for (names, *scores), count in page.items():
            by_metrics.setdefault(names, {})[tuple(map(float, scores))] = count
        for names, rows in by_metrics.items():
            if sum(rows.values()) >= MIN_OBSERVATIONS:
                self._forests[*topic, names] = Forest(rows)
