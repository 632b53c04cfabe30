"""Postal addresses: where one starts and ends, and whether a value is all of it and no more."""

import re
from itertools import islice

from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.fields import key_words
from cove_core.checks.fields.outcome import Leaf, Outcome, doubt, fault, quoted
from cove_core.checks.fields.patterns import (
    CONTACT,
    HOUSE_NUMBER,
    LEGAL_FORM,
    POSTCODE,
    STREET,
    UNIT,
)
from cove_core.text.folding import Place, fold

_LABEL = re.compile(r"(?!no\b|lot\b)[^\d:,]{2,30}:")
_CAPITALISED_RUN = re.compile(r"(?:[ ,&/()'-]{0,4}(?:[A-ZÀ-Þ\d][\w'/-]*+|\.(?! [A-Z][a-z])))*+")
_FEW_WORDS = re.compile(r"[^\W\d]++(?:(?:, ?| )[^\W\d]++){0,4}[.,\s]*")
_MAX_LINES = 5
_MAX_SIBLINGS = 60
_MAX_CHARS = 400


def check_address(document: Document, leaf: Leaf, place: Place) -> Outcome:
    if place[1] - place[0] > _MAX_CHARS:
        return fault(
            "extra_text", "is too long for an address", place, first_address(document, leaf)
        )
    core = _without_neighbours(document, leaf, place)
    if core is None or not _looks_like_address(document.lower[core[0] : core[1]]):
        better = first_address(document, leaf)
        if better and not better[0] <= place[0] < better[1]:
            return fault("wrong_kind", "is not an address", place, better)
    if core is None:
        return quoted(place)
    least, most = _extend(document, core)
    if _has_more(document, place, core):
        return fault("extra_text", "has text attached that is no part of it", place, most)
    if not _has_more(document, most, core) or _has_fields_for_parts(leaf):
        return quoted(place)
    if _has_more(document, least, core):
        return fault("partial_value", "is only part of the address in the source", place, most)
    return doubt("partial_value", "may go on in the source", place, most)


def whole_address(document: Document, leaf: Leaf, place: Place) -> Place | None:
    core = _without_neighbours(document, leaf, place)
    if core is None or _has_fields_for_parts(leaf):
        return core
    return _extend(document, core)[1]


def first_address(document: Document, leaf: Leaf) -> Place | None:
    """The address in the letterhead, for a field that does not ask for someone else's."""
    if leaf.field.in_list or leaf.field.party not in (None, "issuer"):
        return None
    for line in document.first_lines(16):
        if line[1] - line[0] < 100 and _is_address_line(document, line):
            whole = whole_address(document, leaf, line)
            if whole and is_address(document.lower[whole[0] : whole[1]]):
                return whole
    return None


def is_address(text: str) -> bool:
    """Whether lower-case text is plainly a street address."""
    has_street, has_number = STREET.search(text), HOUSE_NUMBER.match(text)
    is_numbered = has_number or UNIT.match(text) or POSTCODE.search(text)
    return bool((has_street and is_numbered) or (has_number and POSTCODE.search(text)))


def _has_fields_for_parts(leaf: Leaf) -> bool:
    keys = islice(leaf.siblings, _MAX_SIBLINGS)
    return any(known.ADDRESS_PARTS.intersection(key_words(key)) for key in keys)


def _without_neighbours(document: Document, leaf: Leaf, place: Place) -> Place | None:
    """Cut the name from the front, and the contact details from the end."""
    start, end = place
    lower = document.lower
    form = LEGAL_FORM.search(lower, start, end)  # a name may have a street's word in it
    street = form and STREET.search(lower, form.end(), end)
    street = street or STREET.search(lower, start, end) or POSTCODE.search(lower, start, end)
    landmark = street.start() if street else end
    for pattern in (LEGAL_FORM, CONTACT) if form else (CONTACT,):
        for match in pattern.finditer(lower, start, landmark):
            line_end = document.line_end(match.end())
            start = max(start, line_end if line_end <= landmark or not street else match.end())
    first_line_end = document.line_end(start)
    if first_line_end <= landmark and _is_a_sibling(document[start, first_line_end], leaf):
        start = first_line_end
    if tail := CONTACT.search(lower, max(start, landmark), end):
        end = tail.start()
    return _trim(document, start, end) if start < end and fold(lower[start:end]) else None


def _is_a_sibling(line: str, leaf: Leaf) -> bool:
    """Whether the line is the value of another field, such as the name above the address."""
    others = (v for key, v in islice(leaf.siblings.items(), _MAX_SIBLINGS) if key != leaf.path[-1])
    folded = fold(line)
    return any(isinstance(value, str) and fold(value) == folded for value in others)


def _extend(document: Document, place: Place) -> tuple[Place, Place]:
    """How far the address surely goes, and how far it probably goes."""
    start = _extend_up(document, place[0])
    sure_end = end = _end_on_line(document, place[1])
    if not fold(document[end, document.line_end(end)]):
        sure_end, end = _extend_down(document, start, end)
    most = _trim(document, start, end)
    return most if sure_end == end else _trim(document, start, sure_end), most


def _extend_down(document: Document, start: int, end: int) -> tuple[int, int]:
    """An address runs to its postcode, and then perhaps to a town or a country."""
    sure_end = end
    for line in document.lines_after(end, _MAX_LINES):
        text, so_far = document.lower[line[0] : line[1]], document.lower[start:end].rstrip()
        if _is_foreign(text) or not any(map(str.isalpha, text)):
            return sure_end, end
        if postcode := POSTCODE.search(so_far):
            is_bare = postcode.end() == len(so_far) and so_far[: postcode.start()].endswith(", ")
            if _FEW_WORDS.fullmatch(text) and (is_bare or so_far.endswith(",")):
                sure_end = end = line[1]
                continue
            is_open = "," not in so_far[postcode.end() + 1 :] and _is_region(document, line)
            return sure_end, line[1] if is_open else end
        end = line[1]
        is_led_to = so_far.endswith(",") and _FEW_WORDS.fullmatch(text)
        if is_led_to or POSTCODE.search(text) or STREET.search(text) or re.match(r"\d{4} \w", text):
            sure_end = end
    return sure_end, sure_end


def _extend_up(document: Document, start: int) -> int:
    line_start = document.line_start(start)
    if line_start == start:
        return _first_line(document, start)
    label = _LABEL.match(document.lower, line_start, start)
    run_start = label.end() if label else line_start
    if fold(before := document.lower[run_start:start]):
        is_run = _CAPITALISED_RUN.fullmatch(document[run_start, start].strip(" ,:&/(-"))
        above = next(document.lines_before(start, 1), None)
        continues = _is_address_line(document, (run_start, document.line_end(start))) and (
            re.search(r"\d|\bno\b", before) or STREET.search(before)
        )
        if not is_run or _is_foreign(before):
            return start
        if not (continues or (above and not label and _is_address_line(document, above))):
            return start
        start = run_start
    return start if label else _first_line(document, start)


def _first_line(document: Document, start: int) -> int:
    for line in document.lines_before(start, _MAX_LINES):
        text = document.lower[line[0] : line[1]]
        if len(text) > 80 or _is_foreign(text):
            break
        if not (_is_numbered(text) or STREET.search(text)):
            continue
        # Only a unit or an unfinished line comes before the house number.
        is_at_number = HOUSE_NUMBER.match(document.lower, start, start + 20) and (
            STREET.search(document.lower, start, document.line_end(start))
        )
        if not is_at_number or UNIT.search(text) or text.rstrip().endswith(","):
            start = line[0]
    return start


def _end_on_line(document: Document, end: int) -> int:
    line_end = document.line_end(end)
    if end == line_end:
        return end
    if tail := CONTACT.search(document.lower, end, line_end):
        line_end = tail.start()
    run = _CAPITALISED_RUN.match(document.text, end, line_end)
    return run.end() if run else end


def _is_address_line(document: Document, line: Place) -> bool:
    text = document.lower[line[0] : line[1]]
    return bool(_is_numbered(text) or STREET.search(text)) and not _is_foreign(text)


def _is_numbered(line: str) -> bool:
    return bool(HOUSE_NUMBER.match(line) and re.search(r"[a-z]{3}", line))


def _is_region(document: Document, line: Place) -> bool:
    """A town or a country on a line of its own, with the contact details or nothing below."""
    text = document.lower[line[0] : line[1]]
    below = next(document.lines_after(line[1], 1), (0, 0))
    is_last = " " not in text or _is_foreign(document.lower[below[0] : below[1]])
    return bool(_FEW_WORDS.fullmatch(text)) and is_last and "thank" not in text


def _is_foreign(line: str) -> bool:
    if not line.strip() or _LABEL.match(line) or fold(line) in known.DOCUMENT_TITLES:
        return True
    return bool(LEGAL_FORM.search(line) or CONTACT.search(line))


def _looks_like_address(text: str) -> bool:
    return bool("," in text or re.search(r"\d", text) or STREET.search(text))


def _trim(document: Document, start: int, end: int) -> Place:
    text = document.text[start:end].lstrip(" \t\r\n,.:)")
    return end - len(text), end - len(text) + len(text.rstrip(" \t\r\n,(-"))


def _has_more(document: Document, outer: Place, inner: Place) -> bool:
    return outer != inner and len(fold(document[outer])) > len(fold(document[inner]))
