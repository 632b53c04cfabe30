"""The semantic check: ask the model about the riskiest claims, and report what it says."""

from collections.abc import Iterator
from pathlib import Path

from cove_core.checks.protocol import Answer, Result, Signal
from cove_core.checks.semantic.languages import is_in
from cove_core.checks.semantic.subjects import subjects_of
from cove_core.checks.semantic.swaps import swapped
from cove_core.records import Finding

SHIPPED = Path(__file__).with_name("weights")

_DOUBTFUL = -1.5
_OF_A_SWAP = -2.0
_MOST_CREDIT, _MOST_BLAME = 3.0, -5.0
_MOST_BLAME_IF_BARE = -0.4
"""A question may take steps of reasoning that the model cannot follow."""
_WORTH_IF_UNMEASURED = _WORTH_IF_REWORDED = 0.5
_UNMEASURED = (
    "The semantic check was not measured in this language, so it gave no credit, "
    "and the confidence rests on weaker evidence."
)


def check_meaning(answer: Answer) -> Iterator[Result]:
    policy = answer.case.policy
    if not (policy.semantic and (subjects := subjects_of(answer, policy.max_semantic_claims))):
        return
    try:
        # The runtime is slow to import, and many programs never need it.
        from cove_core.checks.semantic.model import load

        model = load(SHIPPED if policy.semantic is True else Path(policy.semantic).resolve())
    except Exception as error:  # onnxruntime and tokenizers raise no narrower class
        message = f"The model of Policy.semantic could not be loaded: {str(error).rstrip('.')}."
        yield Finding("check_error", "", message)
        return
    is_measured = is_in(model.languages, subjects[0].source)
    if not is_measured:
        yield Finding("unmeasured_language", "", _UNMEASURED, "warning")
    doubted = {(f.path, f.position) for f in answer.findings if f.severity != "warning"}
    questions = [subject.ask(model.excerpt_bytes) for subject in subjects]
    asked = list(zip(subjects, questions, model.opinions(questions), strict=True))
    swaps = set(map(id, swapped(asked))) if is_measured else set()
    for subject, question, opinion in asked:
        support = min(max(model.support(question.kind, opinion), _MOST_BLAME), _MOST_CREDIT)
        if support < 0 and subject.claim.status == "derived":
            support *= _WORTH_IF_REWORDED
        if not is_measured:
            support = min(support, 0) * _WORTH_IF_UNMEASURED
        path, position = subject.claim.path, subject.claim.position
        counted = max(support, _MOST_BLAME_IF_BARE) if subject.is_bare else support
        yield Signal(f"semantic.{question.kind}", round(counted, 3), path, position)
        if id(subject) in swaps:
            support += _OF_A_SWAP
            yield Signal("semantic.swapped", _OF_A_SWAP, path, position)
        if support < _DOUBTFUL and (path, position) not in doubted:
            yield from subject.doubt(question, opinion.rival_place, opinion.rival_answer)
