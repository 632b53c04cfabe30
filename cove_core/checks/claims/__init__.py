"""Check an answer in prose against its source, claim by claim."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from statistics import fmean

from cove_core.cases.case import Case
from cove_core.checks.claims.citations import miscited
from cove_core.checks.claims.material import changes_subject, question_in
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim, split_claims
from cove_core.checks.claims.terms import DISCOURSE, GENERAL, stems
from cove_core.checks.claims.weighing import Support, Weigher
from cove_core.checks.fields.form import form_of
from cove_core.checks.fields.leaves import derived, doubt
from cove_core.checks.fields.prose_fields import prose_fields
from cove_core.checks.protocol import Answer, Result, Score
from cove_core.locales import Locale
from cove_core.records import Evidence, Finding, Span
from cove_core.text.language import guess_language
from cove_core.text.source import Source

CHECKED = "prose.checked"

_MUCH_THAT_IS_NEW = 0.3
# How far one unit of each measure of a claim speaks for it, in log-odds.
_BEARING = {
    "checked": 1.0,
    "length": 0.5,
    "record": 0.5,
    "new_share": -4.0,
    "outside_closest": -1.0,
    "outside_cited": -4.0,
}
_MOST_BRIEF_CLAIMS, _MOST_BRIEF_TERMS = 3, 20
_LONGEST_QUESTION = 1000
_MAIN_TERMS = 10
_NEXT_QUESTION = re.compile(r"\?|\band (?=wh|how)")
_ONLY_A_REMARK = re.compile(
    r"[^.!?\d]{0,80}\b(?:my|the) (?:previous|earlier|original|last|above) "
    r"(?:answer|response|reply)\b[^.!?:\d]{0,60}[.!]?\s*"
    r"|I called \w+\(.*\)\.?\s*",  # as a repair's prompt writes an earlier call
    re.I,
)
_ENTITY_CODES = ("unsupported_name", "unsupported_number", "unsupported_date")


def check_prose(answer: Answer) -> Iterator[Result]:
    if answer.is_taken or answer.task not in ("qa", "summary", "document"):
        return
    if not isinstance(answer.data, str):
        yield from _check_fields(answer)
        return
    case = answer.case
    if _ONLY_A_REMARK.fullmatch(answer.data):
        yield Finding("no_answer", "", "The answer only remarks on an earlier one.", certain=False)
    supports = weigh_claims(answer.data, case)
    checked = [support for support in supports if support.signals]
    answer.analyses[Claim] = {support.claim.position: support.claim for support in checked}
    for support in supports:
        yield from _results(support, case.source)
    if checked:
        yield from _scores(checked, answer)


def _check_fields(answer: Answer) -> Iterator[Result]:
    form, texts = form_of(answer), prose_fields(answer.data)
    for leaf in form.leaves if form else ():
        if form and len(leaf.path) == 1 and leaf.path[0] in texts and not leaf.field.marked:
            supports = [s for s in weigh_claims(leaf.value, answer.case) if s.signals]
            if first := next((one for support in supports for one in support.doubts), None):
                yield from form.revise(
                    leaf, doubt(first.code, f"is not borne out. {first.message[:-1]}")
                )
            elif supports and leaf.outcome.status != "quoted":
                yield from form.revise(leaf, derived("The source bears its sentences out."))


def score_prose(answer: Answer) -> Iterator[Score]:
    """It runs after the domains' checks, so that their doubts count too."""
    doubted = {f.position for f in answer.findings if f.severity == "error" and not f.certain}
    if held := [c.position not in doubted for c in answer.claims if CHECKED in c.signals]:
        yield Score("factual_accuracy", fmean(held))


def weigh_claims(text: str, case: Case) -> list[Support]:
    """What the source says about each claim. Empty if there is nothing to check against."""
    question = _question(case, text)
    if not case.source or question is None:
        return []
    language = guess_language(text)
    # The source's way to write a number holds for the answer only in the source's language.
    is_local = language == case.source.language
    locale = case.source.conventions if is_local else Locale(language or case.source.language)
    if language == "en" and not locale.decimal_mark:
        locale = locale._replace(decimal_mark=".")
    claims = split_claims(text, locale)
    weigher = Weigher(case.source, question, text, brief=_is_brief(claims))
    supports = [weigher.weigh(claim) for claim in claims]
    for support, wrong in zip(supports, miscited(claims, text, case), strict=True):
        support.doubts += wrong
        support.signals = support.signals or ({"checked": 1.0} if wrong else {})
    return supports


def _question(case: Case, text: str) -> str | None:
    if not case.source_is_prompt and changes_subject(case, text):
        return None
    question = question_in(case, text) if case.source_is_prompt else case.question
    return question and question[-_LONGEST_QUESTION:]


def _is_brief(claims: list[Claim]) -> bool:
    terms = sum(len(claim.stems) for claim in claims)
    return (
        sum(bool(claim.stems) for claim in claims) <= _MOST_BRIEF_CLAIMS
        and terms <= _MOST_BRIEF_TERMS
    )


def _results(support: Support, source: Source) -> Iterator[Result]:
    claim = support.claim
    span = None if claim.is_masked else _closest_span(support, source)
    evidence = Evidence("", claim.text, "unchecked", position=claim.position)
    if support.doubts:
        evidence.status, evidence.nearest = "unsupported", span
        message = " ".join(list(dict.fromkeys(doubt.message for doubt in support.doubts))[:3])
        yield support.doubts[0]._replace(message=message).about(claim)
    elif support.steps:
        evidence.status, evidence.span, evidence.note = "derived", span, "; ".join(support.steps)
    elif support.signals and span:
        evidence.status, evidence.span = "quoted", span
    elif support.entities:
        evidence.status, evidence.note = "derived", "It rewords or rounds what the source gives."
    if support.signals:
        evidence.signals = {
            f"prose.{name}": _BEARING[name] * value
            for name, value in support.signals.items()
            if value
        }
    yield evidence
    if not support.doubts and support.signals.get("new_share", 0) >= _MUCH_THAT_IS_NEW:
        yield support.unsupported_words().about(claim, "warning")


def _closest_span(support: Support, source: Source) -> Span | None:
    if support.closest is None:
        return None
    start, end = source.index(Index).bounds[support.closest]
    text = source.text[start:end]
    return source.span(end - len(text.lstrip()), start + len(text.rstrip()))


def _scores(checked: list[Support], answer: Answer) -> Iterator[Score]:
    if entities := sum(support.entities for support in checked):
        missing = sum(f.code in _ENTITY_CODES for support in checked for f in support.doubts)
        yield Score("entity_match", max(0.0, 1 - missing / entities))
    if covered := _coverage(checked, answer):
        yield Score("completeness", fmean(covered))


def _coverage(checked: list[Support], answer: Answer) -> list[bool]:
    """Whether the answer takes up each of the source's main terms, or each part of the question."""
    index = answer.case.source.index(Index)
    used = {term for support in checked for term in support.claim.stems}
    if answer.task == "summary":
        counts = Counter(chain.from_iterable(index.terms))
        common = sorted(counts, key=counts.__getitem__, reverse=True)[:100]
        main = [term for term in common if term not in GENERAL and term not in DISCOURSE]
        return [term in used for term in main[:_MAIN_TERMS]]
    # A short answer takes up a question through the sentences that it draws on.
    used.update(*(index.terms[s.closest] for s in checked if s.closest is not None))
    parts = list(
        filter(None, map(stems, _NEXT_QUESTION.split(answer.question[-_LONGEST_QUESTION:])))
    )
    return [len(parts) == 1 or not used.isdisjoint(part) for part in parts]
