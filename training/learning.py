"""The training loop. It can be stopped at any time, and goes on from its last checkpoint."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn.functional import softplus

from cove_core.checks.semantic.encoding import Encoded, batch, encode
from cove_core.checks.semantic.model import by_length
from cove_core.checks.semantic.opinions import NOWHERE
from cove_core.checks.semantic.tokens import Vocabulary
from training.corpus import Corpus
from training.lessons import Lesson, lessons
from training.network import Network
from training.recipe import Recipe

Batch = list[tuple[Lesson, Encoded]]

_ROUND = 256
"""Lessons that are made, sorted by length and learnt between two checkpoints."""
_BATCHES_IN_A_STEP = 2  # a batch's lessons are alike in length, and so often in kind
_WARM_UP_STEPS = 30
_POINTER_WEIGHT = 0.5
_HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
"""It halves the time where the processor has it, and is far slower elsewhere."""


@dataclass
class Progress:
    rounds: int = 0
    steps: int = 0
    seconds: float = 0.0
    seen: dict[str, int] = field(default_factory=dict)
    """Lessons by set."""

    @property
    def lessons(self) -> int:
        return sum(self.seen.values())


@dataclass(frozen=True)
class Budget:
    """Training ends with the first to run out. The learning rate falls to zero on the way."""

    seconds: float
    lessons: float

    def spent(self, progress: Progress) -> float:
        return max(progress.seconds / self.seconds, progress.lessons / self.lessons)


def learn(
    network: Network,
    vocabulary: Vocabulary,
    corpus: Corpus,
    recipe: Recipe,
    budget: Budget,
    checkpoint: Path,
) -> Progress:
    weights = {name: x for name, x in network.named_parameters() if x.requires_grad}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), fused=True)
    progress = Progress()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        progress = Progress(**saved["progress"])
    while budget.spent(progress) < 1:
        losses, started = [], time.monotonic() - progress.seconds
        for step in _steps(corpus, vocabulary, recipe, progress.rounds):
            if (spent := budget.spent(progress)) >= 1:
                break
            warmth = min((progress.steps + 1) / _WARM_UP_STEPS, 1)
            optimizer.param_groups[0]["lr"] = recipe.rate * warmth * min(1.5 * (1 - spent), 1)
            losses.append(_learn_from(step, network, optimizer))
            names = Counter(lesson.set_name for rows in step for lesson, _ in rows)
            progress.seen = dict(names + Counter(progress.seen))
            progress.steps, progress.seconds = progress.steps + 1, time.monotonic() - started
        progress.rounds += 1
        state = {"weights": weights, "optimizer": optimizer.state_dict()}
        torch.save(state | {"progress": asdict(progress)}, draft := checkpoint.with_suffix(".new"))
        draft.replace(checkpoint)
        print(
            f"{budget.spent(progress):4.0%}  {progress.seconds / 60:.1f} min  "
            f"{progress.lessons:,} lessons  loss {sum(losses) / len(losses):.3f}",
            flush=True,
        )
    return progress


def _steps(
    corpus: Corpus, vocabulary: Vocabulary, recipe: Recipe, number: int
) -> Iterator[list[Batch]]:
    seed = f"{recipe.seed}/{number}"
    made = list(islice(lessons(corpus, seed, (recipe.shortest, recipe.longest)), _ROUND))
    rows = [encode(lesson.question, vocabulary) for lesson in made]
    groups = list(by_length(rows, recipe.step_tokens // _BATCHES_IN_A_STEP))
    Random(seed).shuffle(groups)
    batches = ([(made[at], rows[at]) for at in group] for group in groups)
    while step := list(islice(batches, _BATCHES_IN_A_STEP)):
        yield step


def _learn_from(step: list[Batch], network: Network, optimizer: torch.optim.Optimizer) -> float:
    total, size = 0.0, sum(map(len, step))
    for pairs in step:
        inputs = batch([row for _, row in pairs])
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits = network(**{name: torch.from_numpy(x) for name, x in inputs.items()}).float()
        loss = sum(_loss(*pair, own) for pair, own in zip(pairs, logits, strict=True)) / size
        loss.backward()
        total += loss.item()
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return total


def _loss(lesson: Lesson, row: Encoded, logits: Tensor) -> Tensor:
    right, wrong = [], []
    for verdict, part in zip(lesson.verdicts, row.answers, strict=True):
        own = logits[part.tokens(verdict.mistake) or part.tokens(), 2]
        soft_minimum = torch.tensor(len(own)).log() - (-own).logsumexp(0)
        (right if verdict.is_right else wrong).append(soft_minimum)
    # Right and wrong answers count the same, however many there are of each.
    loss = sum(
        softplus(sign * torch.stack(verdicts)).mean()
        for sign, verdicts in ((-1, right), (1, wrong))
        if verdicts
    )
    if right and wrong:
        loss = loss + 0.5 * softplus(torch.stack(wrong)[:, None] - torch.stack(right)).mean()
    if lesson.target is not None:
        loss = loss + _POINTER_WEIGHT * _pointer_loss(lesson, row, logits)
    return loss


def _pointer_loss(lesson: Lesson, row: Encoded, logits: Tensor) -> Tensor:
    """Any place that has the right value will do."""
    spans = [x for place in lesson.target if (x := row.excerpt.tokens(place))] or [[NOWHERE]]
    fellows = {token for place in lesson.question.fellows for token in row.excerpt.tokens(place)}
    inside = {token for span in spans for token in span}
    allowed = sorted({NOWHERE, *row.excerpt.tokens()} - fellows | inside)
    return sum(
        logits[allowed, side].logsumexp(0) - logits[sorted(ends), side].logsumexp(0)
        for side, ends in enumerate(({x[0] for x in spans}, {x[-1] for x in spans}))
    )
