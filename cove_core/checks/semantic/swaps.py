"""Two fields that have changed places, which the model's opinion of either alone may miss."""

from collections.abc import Iterator, Sequence

from cove_core.checks.semantic.opinions import Opinion
from cove_core.checks.semantic.questions import Question
from cove_core.checks.semantic.subjects import FieldSubject, Subject
from cove_core.text.folding import overlaps


def swapped(asked: Sequence[tuple[Subject, Question, Opinion]]) -> Iterator[Subject]:
    """The model points at another field's value for these, and away from it for that field."""
    misplaced = [
        (subject, question, opinion)
        for subject, question, opinion in asked
        if isinstance(subject, FieldSubject) and question.kind == "field" and opinion.is_elsewhere
    ]
    for subject, question, opinion in misplaced:
        if rival := opinion.rival_place and question.excerpt.to_source(opinion.rival_place):
            leaf = subject.leaf
            others = (x.leaf for x, _, _ in misplaced if x.leaf.value != leaf.value)
            places = (place for x in others if x.path[:-1] == leaf.path[:-1] for place in x.places)
            if overlaps(places, rival):
                yield subject
