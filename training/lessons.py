"""Questions with their right answers. The questions come from the check's own code."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from cove_core import Policy
from cove_core.cases.case import Case
from cove_core.checks.fields.check import check_fields
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import form_of
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.values import check_value
from cove_core.checks.protocol import Answer
from cove_core.checks.semantic import questions
from cove_core.checks.semantic.questions import Question
from cove_core.checks.semantic.terms import terms
from cove_core.schemas import compile_schema
from cove_core.text.folding import Place, fold
from cove_core.text.source import Source
from training.corpus import Corpus
from training.distortions import distorted
from training.mistakes import wrong_values
from training.rows import Record, Statement, Statements

_MOST_RIVALS = 3
_SHARE_OF_NULLS = 0.25
_SHARE_AS_PROSE = 0.2
_LEAST_COVERED = 0.7


@dataclass
class Lesson:
    question: Question
    verdicts: list[Statement]
    """One for each of the question's answers."""
    target: list[Place] | None = None
    """Where the excerpt has the right value. Empty if nowhere, and None if that has no meaning."""
    set_name: str = ""


def lessons(corpus: Corpus, seed: str, sizes: tuple[int, int]) -> Iterator[Lesson]:
    """Without end. `sizes` bounds the bytes of an excerpt."""
    random, stranger = Random(seed), ""
    while True:
        name, material = corpus.draw(random)
        size = random.randint(*sizes)
        if name.startswith("qa_") and random.random() < _SHARE_AS_PROSE:
            material = _as_short_answers(material, random)
        if isinstance(material, Record):
            lesson = field_lesson(material, size, random)
        elif material.statements:
            lesson = sentence_lesson(material, stranger, size, random)
            stranger = material.statements[0].text
        else:
            continue
        if lesson:
            yield replace(lesson, set_name=name)


def field_lesson(record: Record, size: int, random: Random) -> Lesson | None:
    """Half are about a wrong value, so that the choice of the excerpt gives nothing away."""
    document, leaves = _read(record)
    fit = [x for x in leaves if questions.can_be_asked(document, x) and _is_sound(x)]
    real = {(key,): value for key, value in (record.wrong or {}).items()}
    fit = [leaf for leaf in fit if leaf.path in real] or fit
    wants_null = random.random() < _SHARE_OF_NULLS
    if not fit:
        return None
    gold = random.choice([leaf for leaf in fit if leaf.is_empty == wants_null] or fit)

    def planted(within: set[int] | None) -> list[Leaf]:
        values = wrong_values(document, gold, leaves, within, random)
        values = [real[gold.path], *values] if gold.path in real else values
        wrong = [_with_value(document, gold, value) for value in values]
        right = fold(questions.answer_of(document, gold))
        return [
            leaf
            for leaf in wrong
            if questions.can_be_asked(document, leaf)
            and fold(questions.answer_of(document, leaf)) != right
        ]

    claim = next(iter(planted(None)), gold) if random.random() < 0.5 else gold
    if claim is not gold and random.random() < 0.5:  # as if two cells of the row were swapped
        cells = gold.siblings.items()
        claim.siblings = {key: gold.value if x == claim.value else x for key, x in cells}
    fellows = [x for x in questions.fellows_of(gold, leaves) if x is not gold]
    question = questions.field_question(document, claim, record.request, fellows, size)
    target = questions.places_in(question.excerpt, document, gold)
    is_choice = bool(gold.field.choices) or isinstance(gold.value, bool)
    is_hidden = not (target or is_choice) and bool(questions.places_of(document, gold))
    if is_hidden and claim.is_empty:
        return None
    rivals = [gold, *planted(set(question.excerpt.origins))[:_MOST_RIVALS]]
    # Where the excerpt lacks the value, neither it nor a null can be judged.
    rivals = [leaf for leaf in rivals if not (is_hidden and (leaf is gold or leaf.is_empty))]
    texts = [*question.answers, *(questions.answer_of(document, leaf) for leaf in rivals)]
    question.answers = list(dict.fromkeys(texts))
    right = questions.answer_of(document, gold)
    verdicts = [Statement(text, text == right) for text in question.answers]
    has_target = gold.is_empty or (not is_choice and (target or is_hidden))
    return Lesson(question, verdicts, target if has_target else None)


def sentence_lesson(
    material: Statements, stranger: str, size: int, random: Random
) -> Lesson | None:
    source, claim = Source(material.context), random.choice(material.statements)
    request = material.request
    if not request and random.random() < 0.1:  # a request's own words are no support
        request = f"Is this so? {claim.text}"
    question = questions.sentence_question(source, claim.text, request, size)
    in_source, in_excerpt = set(terms(source.text)), set(terms(question.excerpt.text))

    def is_covered(statement: Statement) -> bool:
        found = in_source.intersection(terms(statement.text))
        return len(found & in_excerpt) >= _LEAST_COVERED * len(found)

    if claim.is_right and not is_covered(claim):
        return None
    others = [x for x in material.statements if x.text != claim.text and is_covered(x)]
    verdicts = [claim, *random.sample(others, min(len(others), 2))]
    right = [statement for statement in verdicts if statement.is_right]
    if right and 2 * len(right) > len(verdicts):
        twin = distorted(right[0].text, question.excerpt.text, stranger, random)
        verdicts += [twin] if twin else []
        if twin and len(verdicts) == 2 and random.random() < 0.3:
            verdicts.reverse()
            question = questions.sentence_question(source, twin.text, request, size)
    question.answers = [statement.text for statement in verdicts]
    return Lesson(question, verdicts)


def _read(record: Record) -> tuple[Document, list[Leaf]]:
    schema = compile_schema(record.schema) if record.schema else None
    source = Source(record.context)
    case = Case(policy=Policy(), schema=schema, source=source, question=record.request)
    answer = Answer(value=record.gold, data=record.gold, task="document", case=case)
    list(check_fields(answer))
    form = form_of(answer)
    return source.index(Document), form.leaves if form and form.document else []


def _is_sound(leaf: Leaf) -> bool:
    """A right value that the source seems to lack is often a fault of the data."""
    return leaf.is_empty or not leaf.outcome.is_strong_doubt


def _with_value(document: Document, leaf: Leaf, value: Any) -> Leaf:
    changed = replace(leaf, written=value, places=[], signals={})
    changed.outcome = check_value(document, changed)
    return changed


def _as_short_answers(record: Record, random: Random) -> Statements:
    """The answer to one of a record's questions, and another question's answer in its place."""
    answers = {key: value for key, value in record.gold.items() if isinstance(value, str)}
    if not answers:
        return Statements(record.context, "", [])
    key = random.choice(list(answers))
    source = Source(record.context)
    found = [source.text[x.start : x.end] for x in (*source.names, *source.numbers)]
    right = fold(answers[key])
    wrong = [
        x for x in (*answers.values(), *found) if fold(x) not in right and right not in fold(x)
    ]
    statements = [Statement(answers[key], True)]
    statements += [Statement(text, False) for text in random.sample(wrong, min(len(wrong), 1))]
    return Statements(record.context, record.schema["properties"][key]["description"], statements)
