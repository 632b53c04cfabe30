"""An untuned entailment model in the place of the semantic check. It needs `transformers`."""

import time
from collections.abc import Iterator, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cove_core import Answer, Signal
from cove_core.checks.semantic.model import Model
from cove_core.checks.semantic.questions import Question
from cove_core.checks.semantic.subjects import subjects_of

NAME = "cross-encoder/nli-deberta-v3-small"


class Entailment:
    """It reads the same excerpts as `model`, and times both on them, with one thread."""

    def __init__(self, model: Model) -> None:
        torch.set_num_threads(1)
        self._model = model
        self._tokenizer = AutoTokenizer.from_pretrained(NAME)
        self._network = AutoModelForSequenceClassification.from_pretrained(NAME).eval()
        self.seconds: list[tuple[float, float]] = []
        """For each answer: its own, and those of `model`."""

    def __call__(self, answer: Answer) -> Iterator[Signal]:
        subjects = subjects_of(answer, answer.case.policy.max_semantic_claims)
        questions = [subject.ask(self._model.excerpt_bytes) for subject in subjects]
        start = time.process_time()
        supports = list(self._supports(questions))
        middle = time.process_time()
        self._model.opinions(questions)
        self.seconds.append((middle - start, time.process_time() - middle))
        for subject, question, support in zip(subjects, questions, supports, strict=True):
            claim = subject.claim
            yield Signal(f"semantic.{question.kind}", support, claim.path, claim.position)

    def _supports(self, questions: Sequence[Question]) -> Iterator[float]:
        entailed = self._network.config.label2id["entailment"]
        for question in questions:
            inputs = self._tokenizer(
                question.excerpt.text, _statement(question), truncation=True, return_tensors="pt"
            )
            with torch.inference_mode():
                chance = self._network(**inputs).logits[0].softmax(0)[entailed]
            yield chance.logit().clamp(-6, 6).item() / 2


def _statement(question: Question) -> str:
    if question.kind == "sentence":
        return question.answers[0]
    return f"The {question.topic} is {question.answers[0]}."
