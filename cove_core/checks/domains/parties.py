"""Names of people: whether a value is the whole name and no more, and who else is named."""

import re
from collections.abc import Iterator

from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.fields import singular
from cove_core.checks.fields.outcome import Leaf, Outcome, fault, quoted
from cove_core.checks.fields.patterns import LEGAL_FORM, LEGAL_FORMS
from cove_core.text.folding import Place, fold

_NAME_WORD = r"(?:[A-ZÀ-Þ][^\W\d_]{0,24}(?:['’-][^\W\d_]{1,24})?[a-zà-ÿ]\b|[A-Z]\.)"
_NAME_AFTER = re.compile(rf"(?: {_NAME_WORD}){{1,3}}(?!:)")
_NAME_BEFORE = re.compile(rf"\b(?:{_NAME_WORD} {{1,2}}){{1,4}}\Z")
_FULL_NAME = re.compile(rf"\s{{1,4}}({_NAME_WORD}(?: {{1,2}}{_NAME_WORD}){{1,3}})(?<!\.)")
_NICKNAME = re.compile(r"\s{0,4}\(\s?[“\"]")
_ROLES = known.PERSON.union(*known.PARTIES.values()) - known.HONORIFICS
_WHAT_IT_IS = re.compile(
    r"\b(?:(?P<person>serve[ds]|director|officer|president|chair|member|ceo|cfo|resid|individual)"
    rf"|(?:{LEGAL_FORMS}|group|holdings|partners|bank|fund|l\.?p|provides|is an? \w+ company)\b)"
)
_THEN_CORPORATE = re.compile(
    rf"[ ,]{{1,3}}(?:{LEGAL_FORMS})\b"
    r"|\s{0,4}(?:\([^()]{0,40}\)\s{0,4})?is\s{1,3}"
    r"(?:incorporated|an?\s{1,3}(?:\w{1,20}\s{1,3}){0,2}(?:corporation|company))"
)
_WANTS_PEOPLE = re.compile(r"\b(?:individuals?|people|persons?|humans?)\b", re.IGNORECASE)


def check_person(document: Document, leaf: Leaf, places: list[Place]) -> Outcome:
    start, end = place = places[0]
    first, *rest = leaf.value.split()
    if rest and singular(fold(first)) in _ROLES:
        name = document.strip((min(start + len(first), end), end), ":")
        return fault("extra_text", "has its label attached", place, name)
    if nickname := _NICKNAME.search(document.text, start, end):
        return fault("extra_text", "has a short name attached", place, (start, nickname.start()))
    if not rest and (whole := _longer_name(document, place)):
        return fault("partial_value", "is only part of the name in the source", place, whole)
    return quoted(place)


def check_is_individual(document: Document, leaf: Leaf, request: str) -> Outcome | None:
    """A fault if the request is for people, and the value names an organisation."""
    place, name = leaf.outcome.place, str(leaf.value)
    if place is None or not _WANTS_PEOPLE.search(f"{leaf.field.name} {request[:200]}"):
        return None
    is_described = any(_THEN_CORPORATE.match(document.lower, end) for _, end in document.find(name))
    if is_described or LEGAL_FORM.search(name.lower()):
        return fault("wrong_kind", "is an organisation, not a person", place)
    return None


def people_called(document: Document, title: str) -> Iterator[Place]:
    """The full names after a title such as "Defendant" that the text describes as people."""
    for match in re.finditer(rf"\b{title}(?=\s)", document.lower):
        if name := _FULL_NAME.match(document.text, match.end()):
            what = _WHAT_IT_IS.search(document.lower, name.start(), name.end() + 160)
            if what and what["person"]:
                yield name.span(1)


def _longer_name(document: Document, place: Place) -> Place | None:
    start, end = place
    if after := _NAME_AFTER.match(document.text, end):
        end = after.end()
    if before := _NAME_BEFORE.search(document.text, max(start - 60, 0), start):
        for word in reversed(list(re.finditer(r"\S+", before[0]))):
            position = before.start() + word.start()
            opens_sentence = not re.search(r"[\w,:] +\Z", document[max(position - 4, 0), position])
            if opens_sentence or singular(fold(word[0])) in _ROLES | known.HONORIFICS:
                break
            start = position
    return (start, end) if (start, end) != place else None
