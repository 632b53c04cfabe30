"""The claims of an answer that the model is asked about."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar

from cove_core.cases.requests import request_in
from cove_core.checks.claims import CHECKED
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import form_of
from cove_core.checks.fields.intent import intent_of
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.protocol import Answer, Result
from cove_core.checks.semantic import questions, reach
from cove_core.checks.semantic.questions import Question
from cove_core.records import Evidence, Finding, doubt_signal
from cove_core.text.folding import Place, words
from cove_core.text.source import Source

_LONGEST_BARE_ANSWER = 6


@dataclass(slots=True)
class FieldSubject:
    claim: Evidence
    request: str
    document: Document
    leaf: Leaf
    leaves: list[Leaf]
    is_bare: ClassVar[bool] = False

    @property
    def source(self) -> Source:
        return self.document.source

    def ask(self, size: int) -> Question:
        fellows = questions.fellows_of(self.leaf, self.leaves)
        question = questions.field_question(self.document, self.leaf, self.request, fellows, size)
        is_short = question.kind == "field" and reach.may_be_shortened(self.document, self.leaf)
        return replace(question, kind="place") if is_short else question

    def doubt(
        self, question: Question, place: Place | None, answer: int | None
    ) -> Iterator[Result]:
        """The rival that the model prefers, a place or an answer, is the suggestion."""
        leaf, document = self.leaf, self.document
        option = questions.rival_options(leaf)[answer - 1] if answer else None
        suggestion = option if isinstance(option, str) else None
        if place and (place := question.excerpt.to_source(place)):
            nearest = document.span(document.strip(document.whole_words(place)))
            suggestion = " ".join(nearest.text.split())
            yield replace(self.claim, nearest=nearest)
        if leaf.is_empty:
            snippet, message = (
                None,
                f"The {leaf.field.name} is empty, but the source seems to give it.",
            )
        else:
            snippet = str(leaf.written)
            message = f'The source does not seem to give "{snippet}" as the {leaf.field.name}.'
        yield _doubt(self.claim, message, snippet, suggestion)


@dataclass(slots=True)
class SentenceSubject:
    claim: Evidence
    request: str
    source: Source
    text: str
    is_bare: bool
    """It is the whole answer to a question, and only a few words of the source."""

    def ask(self, size: int) -> Question:
        if self.is_bare:
            return questions.answer_question(self.source, self.text, self.request, size)
        return questions.sentence_question(self.source, self.text, self.request, size)

    def doubt(self, question: Question, place: Place | None, _: int | None) -> Iterator[Result]:
        place = place and question.excerpt.to_source(place)
        rival = self.source.text[slice(*place)].strip() if place else None
        yield _doubt(self.claim, "The source does not seem to say this.", self.claim.value, rival)


Subject = FieldSubject | SentenceSubject


def subjects_of(answer: Answer, most: int) -> list[Subject]:
    """Those with least to speak for them come first."""
    doubts = {(f.path, f.position): doubt_signal(f)[1] for f in answer.findings if not f.certain}
    claims = sorted(
        (claim for claim in answer.claims if (claim.path, claim.position) not in answer.settled),
        key=lambda claim: sum(claim.signals.values(), doubts.get((claim.path, claim.position), 0)),
    )
    form, case = form_of(answer), answer.case
    if not (form and (document := form.document)):
        return list(islice(_sentences(answer, claims), most))
    request = "" if case.source_is_prompt else case.question
    intent = intent_of(case)
    leaves = {(leaf.address, leaf.position): leaf for leaf in form.leaves}
    subjects = (
        FieldSubject(claim, request, document, leaf, form.leaves)
        for claim in claims
        if (leaf := leaves.get((claim.path, claim.position)))
        and reach.is_in_reach(document, leaf, intent)
    )
    return list(islice(subjects, most))


def _sentences(answer: Answer, claims: list[Evidence]) -> Iterator[SentenceSubject]:
    case, checked = answer.case, answer.analyses.get(Claim)
    if not (checked and isinstance(checked, dict)):
        return
    source, index = case.source, case.source.index(Index)
    request = request_in(case.question) if case.source_is_prompt else case.question
    for claim in claims:
        if CHECKED in claim.signals and (sentence := checked.get(claim.position)):
            text = reach.in_the_sources_spelling(sentence, index)
            is_short = len(checked) == 1 and len(words(text)) <= _LONGEST_BARE_ANSWER
            is_quoted = is_short and claim.status != "derived" and next(source.find(text), None)
            is_bare = bool(is_quoted and request)
            if is_bare or reach.can_be_read(sentence, index):
                yield SentenceSubject(claim, request, source, text, is_bare)


def _doubt(claim: Evidence, message: str, snippet: str | None, suggestion: str | None) -> Finding:
    """It is slight, since the model's signal carries the weight. The decider grades it."""
    where = claim.position
    return Finding(
        "meaning_differs", claim.path, message, "warning", where, snippet, suggestion, False
    )
