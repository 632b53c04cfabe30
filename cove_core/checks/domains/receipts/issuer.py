"""Names of organisations: whether a value is the whole name, and the right one."""

import re
from itertools import pairwise

from cove_core.checks.fields import labels
from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.addresses import is_address
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.outcome import Leaf, Outcome, doubt, fault, quoted
from cove_core.checks.fields.patterns import (
    CONTACT,
    HOUSE_NUMBER,
    LEGAL_FORM,
    LEGAL_FORMS,
    STREET,
)
from cove_core.text.folding import Place, fold, words

_THEN_LEGAL_FORM = re.compile(
    rf"[\s.,)]{{0,4}}(?:co\.? ?)?(?:\(\w{{1,12}}\)\s?)?(?:{LEGAL_FORMS})\b\.?"
)
_DEFINED_TERM = re.compile(r"\((?:the )?[“\"]")
_AFTERTHOUGHT = re.compile(r"[\n(\d]")  # after the legal form: a branch, a registration number
_BRACKETED = re.compile(r"\([^()]{0,24}\)|^[^()]{0,24}\)")
_CODE = re.compile(r"[a-z-]{0,4}\d{5}[\w-]*")
_GREETING = re.compile(r"\b(?:thank|welcome|copy|duplicate|posted|returnable)\b")
_GENERIC = frozenset({"co", "company", "enterprise", "trading", "holdings", "group", "and"})
_LETTERHEAD_LINES = 7
_LONGEST_LINE = 64
_PARTIAL = "is only part of the name in the source"


def is_issuer(leaf: Leaf) -> bool:
    """Whether the field asks who wrote the document."""
    field = leaf.field
    is_plain = len(leaf.path) == 1 and field.words <= {"company", "business", "name"}
    return not field.in_list and (field.party == "issuer" or is_plain)


def check_organisation(document: Document, leaf: Leaf, places: list[Place]) -> Outcome:
    place, wants_issuer = places[0], is_issuer(leaf)
    if len(places) > 1:
        place = next((other for other in places[:4] if _fills_its_lines(document, other)), place)
    if wants_issuer and (outcome := _check_is_issuer(document, leaf, places)):
        return outcome
    core = _without_attachments(document, place)
    if core != place and fold(document[core]) not in ("", fold(document[place])):
        return fault("extra_text", "has text attached that is no part of the name", place, core)
    if outcome := _check_whole(document, place):
        return outcome
    if wants_issuer and not LEGAL_FORM.search(document.lower, *place):
        return _compare_with_letterhead(document, place)
    return quoted(place)


def letterhead(document: Document) -> Place | None:
    """The name at the head of a bill: the first with a legal form, or else the first line."""
    first = None
    for line in document.first_lines(_LETTERHEAD_LINES):
        text = document.lower[line[0] : line[1]]
        if labels.starts_other_party(text) or (first and is_address(text)):
            break
        if _may_be_a_name(document, line):
            if form := LEGAL_FORM.search(document.lower, *line):
                return _wrapped_start(document, line[0], form.start()), form.end()
            first = first or line
    return _without_attachments(document, first) if first and first[0] < 120 else None


def _check_is_issuer(document: Document, leaf: Leaf, places: list[Place]) -> Outcome | None:
    text = document.lower[places[0][0] : places[0][1]]
    first_line = text.partition("\n")[0]
    letters = fold(text).rstrip("0123456789")
    is_no_name = not letters or letters in known.DOCUMENT_TITLES or _CODE.fullmatch(text)
    if is_no_name or (STREET.search(first_line) and is_address(text[:200])):
        return fault("wrong_kind", "is not a name", places[0], letterhead(document))
    outcome = labels.check_party(document, leaf, places, "issuer")
    if outcome is None:
        return None
    outcome.better = outcome.better or letterhead(document)
    # A plain `company` may well be the customer, unless the document has a letterhead.
    return outcome if leaf.field.party or outcome.better else None


def _fills_its_lines(document: Document, place: Place) -> bool:
    start, end = place
    return not fold(
        document[document.line_start(start), start] + document[end, document.line_end(end)]
    )


def _may_be_a_name(document: Document, line: Place) -> bool:
    text = document[line].strip()
    if not 3 < len(text) < _LONGEST_LINE or ":" in text or _is_noise(text.lower()):
        return False
    terms = text.split()
    return sum(map(str.islower, terms)) < len(terms) / 2


def _is_noise(line: str) -> bool:
    """A title, a greeting, a number or a stray letter."""
    if fold(line).rstrip("0123456789") in known.DOCUMENT_TITLES or _GREETING.search(line):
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
    if "\n" in lower[start:end]:
        start, end = _own_lines(document, place)
    tail = CONTACT.search(lower, start + 3, end) or _DEFINED_TERM.search(lower, start, end)
    if tail:
        end = tail.start()
    if _AFTERTHOUGHT.search(lower, start, end):
        forms = list(LEGAL_FORM.finditer(lower, start + 1, end))
        if forms and _AFTERTHOUGHT.search(lower, forms[-1].end(), end):
            end = forms[-1].end()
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
        if form := LEGAL_FORM.search(text):
            start = a if _own_words(text[: form.start()]) > 1 else start
        elif HOUSE_NUMBER.match(text) or STREET.search(text) or CONTACT.search(text):
            return start, previous_end
    return start, end


def _check_whole(document: Document, place: Place) -> Outcome | None:
    """In a letterhead the name has its line to itself, so the rest of the line belongs to it."""
    start, end = place
    line = document.line_start(start), document.line_end(end)
    if form := _THEN_LEGAL_FORM.match(document.lower, end):
        verdict = doubt if fold(document[line[0], start]) or line[1] > form.end() + 24 else fault
        return verdict("partial_value", "leaves out the legal form", place, (start, form.end()))
    form = LEGAL_FORM.search(document.lower, *place) if start == line[0] else None
    if form and (first := _wrapped_start(document, start, form.start())) < start:
        return fault("partial_value", _PARTIAL, place, (first, end))
    if line == place or line[0] > 200 or not _may_be_a_name(document, line):
        return None
    whole = _without_attachments(document, line)
    is_longer = whole[0] <= start and len(fold(document[whole])) > len(fold(document[place]))
    if not is_longer or re.search(r"[,|@\t]| [-–] |  |\b[a-z]{2}", document[whole]):
        return None
    # One word is often the brand, as in "Walmart Supercenter", and a number is the branch.
    is_cut = whole[0] == start and " " in document[place] and not re.search(r"\d", document[whole])
    is_sure = is_cut or LEGAL_FORM.search(document.lower, *whole)
    return (fault if is_sure else doubt)("partial_value", _PARTIAL, place, whole)


def _compare_with_letterhead(document: Document, place: Place) -> Outcome:
    head = letterhead(document)
    if head is None or (head[0] < place[1] and place[0] < head[1]):
        return quoted(place)
    if not LEGAL_FORM.search(document.lower, *head):
        return quoted(place)
    # Next to the legal name it may be the trading name. Far below, it is someone else's.
    is_far_below = document.text.count("\n", head[1], place[0]) > _LETTERHEAD_LINES
    is_brand = set(words(document[place])) & set(words(document[head]))
    note = "is not the name at the head of the source"
    return (fault if is_far_below and not is_brand else doubt)("wrong_label", note, place, head)
