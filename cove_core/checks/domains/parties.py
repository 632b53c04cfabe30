"""The parties to a sale, a lease, a lawsuit or a treatment, and the names of people.

It applies to a field whose name gives a party's role, or says that it holds a person.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from cove_core.checks.domains.letterheads import legal_form_in
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields import labels
from cove_core.checks.fields.completeness import left_out
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import form_of
from cove_core.checks.fields.key_words import word_set
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt
from cove_core.checks.fields.profiles import Field, singular
from cove_core.checks.protocol import Answer, Result
from cove_core.text.folding import Place, fold, words

# Who a value is when it stands after one of these labels.
_PARTIES = {
    "issuer": known.ISSUER | word_set("from sender"),
    "customer": word_set(
        "customer client buyer purchaser recipient to billto billedto soldto shipto"
    ),
    "staff": word_set("cashier server waiter operator salesperson staff clerk servedby promoter"),
    "plaintiff": word_set("plaintiff claimant petitioner"),
    "defendant": word_set("defendant respondent"),
    "landlord": word_set("landlord lessor"),
    "tenant": word_set("tenant lessee"),
    "patient": word_set("patient"),
    "doctor": word_set("doctor physician dr"),
}
_PAIRS = ("issuer customer", "plaintiff defendant", "landlord tenant", "patient doctor")
# The labels of those whom a party may be mistaken for.
_OPPOSITES = {
    party: _PARTIES[other] | (_PARTIES["staff"] if "issuer" in pair else frozenset())
    for pair in map(str.split, _PAIRS)
    for party, other in (pair, pair[::-1])
}
# A legal text names the role after the party: `Ann Lee ("the Tenant")`, `Ann Lee, Plaintiff,`.
_DEFINED_ROLE = re.compile(r"\.?\s?\(([^()\d]{3,24})\)|\.?, ([A-Z][a-z]{4,10})[,.;]")
_NAME_WORD = r"(?:[A-ZÀ-Þ][^\W\d_]{0,24}(?:['’-][^\W\d_]{1,24})?[a-zà-ÿ]\b|[A-Z]\.)"
_NAME_AFTER = re.compile(rf"(?: {_NAME_WORD}){{1,3}}(?!:)")
_NAME_BEFORE = re.compile(rf"\b(?:{_NAME_WORD} {{1,2}}){{1,4}}\Z")
_FULL_NAME = re.compile(rf"\s{{1,4}}({_NAME_WORD}(?: {{1,2}}{_NAME_WORD}){{1,3}})(?<!\.)")
_NICKNAME = re.compile(r"\s{0,4}\(\s?[“\"]")
_ROLES = known.PERSON.union(*_PARTIES.values()) - known.HONORIFICS
_WHAT_IT_IS = re.compile(
    r"\b(?:(?P<person>serve[ds]|director|officer|president|chair|member|ceo|cfo|resid|individual)"
    r"|(?:inc|corp\w*|ltd|llc|group|holdings|partners|bank|fund|l\.?p|is an? \w+ company)\b)"
)
_THEN_CORPORATE = re.compile(
    r"\s{0,4}(?:\([^()]{0,40}\)\s{0,4})?is\s{1,3}"
    r"(?:incorporated|an?\s{1,3}(?:\w{1,20}\s{1,3}){0,2}(?:corporation|company))"
)
_WANTS_PEOPLE = re.compile(r"\b(?:individuals?|people|persons?|humans?)\b", re.IGNORECASE)


def check_parties(answer: Answer) -> Iterator[Result]:
    form = form_of(answer)
    if not (form and (document := form.document)):
        return
    for leaf in form.leaves:
        party = party_of(leaf.field)
        if party and leaf.value == [] and len(leaf.field.words) == 1 and not leaf.field.in_list:
            yield from left_out(document, leaf.path, _others(document, party, []), "error")
        if not (leaf.places and isinstance(leaf.value, str) and leaf.outcome.status == "quoted"):
            continue
        outcome = check_role(document, leaf, party) if party else None
        if not outcome and leaf.field.kind == "person":
            outcome = _check_person(document, leaf) or _check_is_individual(document, leaf)
        if outcome:
            yield from form.revise(leaf, outcome)
    for rows in form.lists:
        cells = [row.cells[0] for row in rows.rows]
        is_clean = not any(cell.outcome.code in ("near_miss", "not_in_source") for cell in cells)
        if not rows.has_objects and is_clean and (party := party_of(cells[0].field)):
            missing = _others(document, party, [str(cell.value) for cell in cells])
            yield from left_out(document, rows.path, missing, "error")


@lru_cache(maxsize=4096)
def party_of(field: Field) -> str | None:
    for own in (list(map(singular, field.name.split())), field.parent):
        terms = {*own, "".join(own[:2])}
        if party := next((name for name, roles in _PARTIES.items() if roles & terms), None):
            return party
    return None


def check_role(document: Document, leaf: Leaf, party: str) -> Outcome | None:
    """A doubt if the source introduces the value as the other side: a buyer for a seller."""
    terms = _role_terms(document, leaf.places[0])
    if terms.isdisjoint(_OPPOSITES.get(party, ())):
        return None
    if any(_role_terms(document, place) & _PARTIES[party] for place in leaf.places):
        return None
    role = next(name for name, roles in _PARTIES.items() if terms & roles)
    better = labels.labelled_text(document, leaf)
    return doubt("wrong_label", f"is the {role} in the source", leaf.places[0], better)


def starts_other_party(line: str) -> bool:
    """Whether a line such as "Bill to:" ends the letterhead."""
    return fold(line.partition(":")[0]) in _PARTIES["customer"]


def _role_terms(document: Document, place: Place) -> set[str]:
    terms = set()
    if label := labels.label_before(document, place[0]):
        label = label[:-1] if label[-1] == "name" else label
        terms = {singular("".join(label[-1:])), singular("".join(label[-2:]))}
        if ":" not in document[max(place[0] - 4, 0), place[0]]:
            terms -= {"to", "from"}  # without a colon these are ordinary words
    if defined := _DEFINED_ROLE.match(document.text, place[1]):
        terms.update(words(defined[1] or defined[2])[-1:])
    return terms


def _check_person(document: Document, leaf: Leaf) -> Outcome | None:
    start, end = place = leaf.places[0]
    first, *rest = leaf.value.split()
    if rest and singular(fold(first)) in _ROLES:
        name = document.strip((min(start + len(first), end), end), ":")
        return doubt("extra_text", "has its label attached", place, name)
    if nickname := _NICKNAME.search(document.text, start, end):
        return doubt("extra_text", "has a short name attached", place, (start, nickname.start()))
    if not rest and (whole := _longer_name(document, place)):
        return doubt("partial_value", "is only part of the name in the source", place, whole)
    return None


def _check_is_individual(document: Document, leaf: Leaf) -> Outcome | None:
    """A doubt if the request is for people, and the value names an organisation."""
    if not _WANTS_PEOPLE.search(f"{leaf.field.name} {leaf.request[:200]}"):
        return None
    for start, end in leaf.places:
        form = legal_form_in(document, start, end + 16)
        if (form and form[0] < end + 3) or _THEN_CORPORATE.match(document.lower, end):
            return doubt("wrong_kind", "is an organisation, not a person", (start, end))
    return None


def _others(document: Document, title: str, names: list[str]) -> Iterator[Place]:
    """People whom the source gives a title, such as "Defendant", and who are not named."""
    listed = {term for name in names for term in words(name) if len(term) > 2}
    for match in re.finditer(rf"\b{title}(?=\s)", document.lower):
        if name := _FULL_NAME.match(document.text, match.end()):
            what = _WHAT_IT_IS.search(document.lower, name.start(), name.end() + 160)
            terms = [term for term in words(name[1]) if len(term) > 2]
            if what and what["person"] and terms and listed.isdisjoint(terms):
                listed.update(terms)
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
