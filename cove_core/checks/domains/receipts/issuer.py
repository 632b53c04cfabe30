"""Who issued a bill: whether a value is the name at its head, whole and with nothing attached."""

import re
from dataclasses import replace
from itertools import pairwise

from cove_core.checks.domains.addresses import is_address
from cove_core.checks.domains.letterheads import (
    CONTACT,
    HOUSE_NUMBER,
    is_title,
    legal_form_in,
    legal_forms_in,
    street_pattern,
)
from cove_core.checks.domains.parties import check_role, party_of, starts_other_party
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt, not_in_source, quoted, slight_doubt
from cove_core.text.folding import Place, fold, words

_BEFORE_LEGAL_FORM = re.compile(r"[\s.,)]{0,4}(?:co\.? ?)?(?:\(\w{1,12}\)\s?)?")
_DEFINED_TERM = re.compile(r"\((?:the )?[“\"]")
_AFTERTHOUGHT = re.compile(r"[\n(\d]")  # after the legal form: a branch, a registration number
_BRACKETED = re.compile(r"\([^()]{0,24}\)|^[^()]{0,24}\)")
_CODE = re.compile(r"[a-z-]{0,4}\d{5}[\w-]*")
_GREETING = re.compile(r"\b(?:thank|welcome|copy|duplicate)\b")
_GENERIC = frozenset({"co", "company", "enterprise", "trading", "holdings", "group", "and"})
_LETTERHEAD_LINES = 7
_LONGEST_LINE = 64
_PARTIAL = "is only part of the name in the source"


def is_issuer(leaf: Leaf) -> bool:
    """Whether the field asks who wrote the document."""
    field = leaf.field
    is_plain = len(leaf.path) == 1 and field.words <= {"company", "business", "name"}
    is_one = field.kind == "organisation" and not field.in_list
    return is_one and (party_of(field) == "issuer" or is_plain)


def check_issuer(document: Document, leaf: Leaf) -> Outcome:
    outcome = leaf.outcome
    if leaf.places:
        return _check_found(document, leaf)
    if outcome.code == "near_miss" and outcome.better:
        respelt = _check_found(document, replace(leaf, places=[outcome.better]))
        if respelt.code == "wrong_label" and respelt.better:  # it would still be someone else
            return not_in_source(respelt.better)
    if outcome.code and not outcome.better:
        return replace(outcome, better=letterhead(document))
    return outcome


def _check_found(document: Document, leaf: Leaf) -> Outcome:
    places = leaf.places
    place = next((other for other in places[:4] if _fills_its_lines(document, other)), places[0])
    if outcome := _check_is_issuer(document, leaf, places):
        return outcome
    core = _without_attachments(document, place)
    if core != place and fold(document[core]) not in ("", fold(document[place])):
        return doubt("extra_text", "has text attached that is no part of the name", place, core)
    if outcome := _check_whole(document, place):
        return outcome
    if not legal_form_in(document, *place):
        return _compare_with_letterhead(document, place)
    return quoted(place)


def letterhead(document: Document) -> Place | None:
    """The name at the head of a bill: the first with a legal form, or else the first line."""
    first = None
    for line in document.first_lines(_LETTERHEAD_LINES):
        text = document.lower[line[0] : line[1]]
        if starts_other_party(text) or (first and is_address(text)):
            break
        if _may_be_a_name(document, line):
            if form := legal_form_in(document, *line):
                return _wrapped_start(document, line[0], form[0]), form[1]
            first = first or line
    return _without_attachments(document, first) if first and first[0] < 120 else None


def _check_is_issuer(document: Document, leaf: Leaf, places: list[Place]) -> Outcome | None:
    text = document.lower[places[0][0] : places[0][1]]
    first_line = text.partition("\n")[0]
    letters = fold(text).rstrip("0123456789")
    is_no_name = not letters or is_title(text) or _CODE.fullmatch(text)
    if is_no_name or (street_pattern().search(first_line) and is_address(text[:200])):
        return doubt("wrong_kind", "is not a name", places[0], letterhead(document))
    outcome = check_role(document, leaf, "issuer")
    if outcome is None:
        return None
    outcome.better = outcome.better or letterhead(document)
    # A plain `company` may well be the customer, unless the document has a letterhead.
    return outcome if party_of(leaf.field) or outcome.better else None


def _fills_its_lines(document: Document, place: Place) -> bool:
    start, end = place
    return not fold(
        document[document.line_start(start), start] + document[end, document.line_end(end)]
    )


def _may_be_a_name(document: Document, line: Place) -> bool:
    text = document[line].strip()
    if not 3 < len(text) < _LONGEST_LINE or re.search("[:：]", text) or _is_noise(text.lower()):
        return False
    terms = text.split()
    return sum(map(str.islower, terms)) < len(terms) / 2


def _is_noise(line: str) -> bool:
    """A title, a greeting, a number or a stray letter."""
    if is_title(line) or _GREETING.search(line):
        return True
    return sum(map(str.isalpha, line)) < max(len(line) / 3, 2)


def _wrapped_start(document: Document, line_start: int, form_start: int) -> int:
    """A line such as "CO. (M) SDN BHD" ends a name that began on the line above."""
    for above in document.lines_before(line_start, 2):
        if _own_words(document.lower[line_start:form_start]) or not _may_be_a_name(document, above):
            break
        line_start = above[0]
    return line_start


def _own_words(text: str) -> int:
    return len(set(words(_BRACKETED.sub("", text))) - _GENERIC)


def _without_attachments(document: Document, place: Place) -> Place:
    start, end = place
    lower = document.lower
    follows_a_label = lower[max(start - 4, 0) : start].rstrip().endswith(":")
    if "\n" in lower[start:end] and not follows_a_label:
        start, end = _own_lines(document, place)
    tail = CONTACT.search(lower, start + 3, end) or _DEFINED_TERM.search(lower, start, end)
    if tail:
        end = tail.start()
    if _AFTERTHOUGHT.search(lower, start, end):
        forms = [form for form in legal_forms_in(document, start, end) if form[0] > start]
        if forms and _AFTERTHOUGHT.search(lower, forms[-1][1], end):
            end = forms[-1][1]
    return place if (start, end) == place else document.strip((start, end), ",(-")


def _own_lines(document: Document, place: Place) -> Place:
    """Of a value that runs over several lines, those that hold the name."""
    start, end = place
    lower = document.lower
    lines = [(start, document.line_end(start)), *document.lines_after(start, _LETTERHEAD_LINES)]
    lines = [(a, min(b, end)) for a, b in lines if a < end]
    if fold(lower[document.line_start(start) : start]) or lines[0][1] - start > _LONGEST_LINE:
        return place  # prose, where a line may break anywhere
    while len(lines) > 1 and _is_noise(lower[lines[0][0] : lines[0][1]]):
        del lines[0]
    start = lines[0][0]
    for (_, previous_end), (a, b) in pairwise(lines):
        text = lower[a:b]
        if form := legal_form_in(document, a, b):
            start = a if _own_words(lower[a : form[0]]) > 1 else start
        elif HOUSE_NUMBER.match(text) or street_pattern().search(text) or CONTACT.search(text):
            return start, previous_end
    return start, end


def _check_whole(document: Document, place: Place) -> Outcome | None:
    """In a letterhead the name has its line to itself, so the rest of the line belongs to it."""
    start, end = place
    line = document.line_start(start), document.line_end(end)
    form = legal_form_in(document, end, end + _LONGEST_LINE // 2)
    if form and _BEFORE_LEGAL_FORM.fullmatch(document.lower, end, form[0]):
        if fold(document[line[0], start]) or line[1] > form[1] + 24:
            return quoted(place)  # in a sentence, "Apple" is name enough
        return doubt("partial_value", "leaves out the legal form", place, (start, form[1]))
    form = legal_form_in(document, *place) if start == line[0] else None
    if form and (first := _wrapped_start(document, start, form[0])) < start:
        return doubt("partial_value", _PARTIAL, place, (first, end))
    if line == place or line[0] > 200 or not _may_be_a_name(document, line):
        return None
    whole = _without_attachments(document, line)
    is_longer = whole[0] <= start and len(fold(document[whole])) > len(fold(document[place]))
    if not is_longer or re.search(r"[,|@\t]| [-–] |  |\b[a-z]{2}", document[whole]):
        return None
    # One word is often the brand, as in "Walmart Supercenter", and a number is the branch.
    is_cut = whole[0] == start and " " in document[place] and not re.search(r"\d", document[whole])
    is_sure = is_cut or legal_form_in(document, *whole)
    return (doubt if is_sure else slight_doubt)("partial_value", _PARTIAL, place, whole)


def _compare_with_letterhead(document: Document, place: Place) -> Outcome:
    head = letterhead(document)
    if head is None or (head[0] < place[1] and place[0] < head[1]):
        return quoted(place)
    if not legal_form_in(document, *head):
        return quoted(place)
    # Next to the legal name it may be the trading name. Far below, it is someone else's.
    is_far_below = document.text.count("\n", head[1], place[0]) > _LETTERHEAD_LINES
    is_brand = set(words(document[place])) & set(words(document[head]))
    note = "is not the name at the head of the source"
    return (doubt if is_far_below and not is_brand else slight_doubt)(
        "wrong_label", note, place, head
    )
