"""Running an arm over the rows of one set, from where it last stopped."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cove_core.apps.evaluation.arms import Arm, Delivery
from cove_core.apps.evaluation.cache import CachedModel, Meter, digest
from cove_core.apps.evaluation.identity import state_of
from cove_core.apps.evaluation.questions import GoldRow, Question
from cove_core.apps.evaluation.scores import RowScore, append_score, file_name, read_scores
from cove_core.apps.evaluation.scoring import Grade, grade
from cove_core.apps.files import read_file
from cove_core.client import Cove
from cove_core.engine.verification import Options
from cove_core.errors import UsageError
from cove_core.memory import Memory
from cove_core.models.base import Reply
from cove_core.policy import Policy, Runner

_WARM_UP_ROWS = 10
_SMALLEST_SET_TO_SPARE_THEM = 50


@dataclass
class Experiment:
    """A set, split into the rows that are scored and the rows that warm the memory."""

    name: str
    scored: list[GoldRow]
    warm_up: list[GoldRow]
    runner: Runner | None

    @classmethod
    def of(
        cls,
        name: str,
        rows: list[GoldRow],
        limit: int | None,
        spared: int | None,
        runner: Runner | None,
    ) -> "Experiment":
        """The warm-up comes from the end, so that it stays the same when more rows are scored."""
        if spared is None:
            is_live = any(row.question.reply is None for row in rows)
            spared = _WARM_UP_ROWS if is_live and len(rows) >= _SMALLEST_SET_TO_SPARE_THEM else 0
        if not 0 <= spared < len(rows):
            raise UsageError(f"{name} has {len(rows)} rows: warm up on 0 to {len(rows) - 1}.")
        if limit is not None and limit < 1:
            raise UsageError(f"rows must be at least 1, not {limit}.")
        split = len(rows) - spared
        scored = rows[:split][:limit]
        if runner is None and any(row.gold.tests for row in scored):
            raise UsageError(
                f"Scoring {name} means running the model's code on this computer. "
                "To allow it, pass --run-code, or a runner in Python."
            )
        return cls(name, scored, rows[split:], runner)

    def run(
        self, arm: Arm, model: CachedModel, folder: Path, version: str = ""
    ) -> Iterator[RowScore]:
        """Yield each row's score: the saved one if it still applies, or else a new one.

        A saved score applies only while `version` is the same.
        """
        path = folder / file_name(self.name) / f"{file_name(arm.name)}.jsonl"
        saved, method = read_scores(path), arm.method
        lessons = self.warm_up[: arm.warm_up] if isinstance(method, Policy) else []
        settings = [model.name, model.setup, _changes(method), list(map(_content, lessons))]
        setup = digest([*settings, version] if version else settings)
        keys = {row.id: digest([setup, _content(row)])[:12] for row in self.scored}
        due = {id for id, key in keys.items() if saved.get(id, {}).get("key") != key}

        memory = Memory()
        for row in lessons if due else ():
            self._answer(arm, Meter(model), memory, row.question)
        memory.flush()
        memory.for_runs.is_learning = False  # so that no scored row can help another

        for row in self.scored:
            if row.id in due:
                score = {"id": row.id, "key": keys[row.id], **self._score(arm, model, memory, row)}
                saved[row.id] = score | {"warm_up": len(lessons)}
                append_score(path, saved[row.id])
            elif due and isinstance(method, Policy):
                # Each prompt moves on the turn at which a hint on trial is withheld.
                cove = Cove(model, memory=memory, policy=method)
                cove.prepare(row.question.text, **_options(row.question))
            yield saved[row.id]

    def _score(self, arm: Arm, model: CachedModel, memory: Memory, row: GoldRow) -> RowScore:
        meter = Meter(model)
        value, accepted, confidence, attempt = self._answer(arm, meter, memory, row.question)
        seconds = meter.seconds()
        numbers = {
            **(
                grade(attempt if value is None else value, row, self.runner)._asdict()
                if row.gold
                else dict.fromkeys(Grade._fields)
            ),
            "delivered": value is not None,
            "accepted": accepted,
            "confidence": confidence,
            "calls": len(meter.replies),
            "tokens": meter.tokens(),
            "seconds": seconds,
        }
        return {name: None if n is None else round(n, 4) for name, n in numbers.items()}

    def _answer(self, arm: Arm, meter: Meter, memory: Memory, question: Question) -> Delivery:
        if not isinstance(arm.method, Policy):
            return arm.method(meter, question)
        policy = replace(arm.method, runner=arm.method.runner or self.runner)
        cove = Cove(meter, memory=memory, policy=policy)
        if question.reply is None:
            report = cove.run(question.text, **_options(question))
        else:
            reply = Reply(question.reply, question.finish_reason)
            report = cove.observe(question.text, reply, **_options(question))
        attempt = report.raw if question.json_schema is None else None
        return Delivery(report.value, report.ok, report.confidence, attempt)


def _options(question: Question) -> Options:
    return Options(
        schema=question.json_schema,
        context=read_file(question.file) if question.file else question.context,
        task=question.task,
        images=[question.image] if question.image else [],
    )


def _content(row: GoldRow) -> list[Any]:
    """A file counts by its bytes, since the folder may move."""
    file = row.question.image or row.question.file
    image = file and digest(file.read_bytes())
    return [row.question.model_dump(exclude={"image", "file"}), image, row.gold.model_dump()]


def _changes(method: object) -> dict[str, Any]:
    """How a policy differs from the default, so that a new setting outdates no saved score."""
    if not isinstance(method, Policy):
        return {}
    return {
        name: value if isinstance(value, str | int | float | tuple | None) else state_of(value)
        for name, value in vars(method).items()
        if value != getattr(Policy, name)
    }
