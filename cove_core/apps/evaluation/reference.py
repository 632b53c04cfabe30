"""A check that holds an answer against the right one."""

from collections.abc import Iterator
from typing import Any

from cove_core.apps.evaluation.questions import Gold, GoldRow, Question
from cove_core.apps.evaluation.scoring import fields_right, grade
from cove_core.checks.protocol import Answer, Check, Result, Score
from cove_core.engine.verification import verify
from cove_core.reading import embedded_data
from cove_core.records import Finding

_WORDS_OF_A_SHORT_ANSWER = 4


def agrees_with(reference: str) -> Check:
    """For `checks=`. Fields and a short answer must match, and a longer one must be borne out."""

    def check_reference(answer: Answer) -> Iterator[Result]:
        faults = list(_differences(reference, answer.data, answer))
        yield from faults
        yield Score("reference_match", not faults)

    return check_reference


def _differences(reference: str, data: Any, answer: Answer) -> Iterator[Finding]:
    text = data if isinstance(data, str) else str(data)
    if isinstance(gold := embedded_data(reference), dict):
        paths = [key for key, is_right in fields_right(data, gold).items() if not is_right]
    elif len(reference.split()) <= _WORDS_OF_A_SHORT_ANSWER:
        row = GoldRow(
            "",
            Question.model_validate({"question": ""}),
            Gold.model_validate({"answers": reference.rstrip(".")}),
        )
        paths = [] if grade(text, row).lenient else [""]
    else:
        turned = verify(
            reference, context=text, question=answer.question, task="qa", policy=answer.case.policy
        )
        paths = [] if turned.ok else [""]
    for path in paths:
        yield Finding("not_the_reference", path, f"The reference says otherwise: {reference:.300}")
