"""Postal addresses: where one starts and ends, and whether a value is all of it and no more.

It applies to a field whose name says that it holds an address.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from cove_core.checks.domains.letterheads import (
    CONTACT,
    HOUSE_NUMBER,
    POSTCODE,
    building_pattern,
    is_title,
    legal_form_in,
    legal_forms_in,
    street_pattern,
)
from cove_core.checks.domains.parties import party_of
from cove_core.checks.fields import labels
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import Form, form_of
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt, quoted, slight_doubt
from cove_core.checks.fields.profiles import split_key
from cove_core.checks.protocol import Answer, Result
from cove_core.text.countries import country_named
from cove_core.text.folding import Place, fold
from cove_core.text.masks import is_masked

_AMOUNT = re.compile(r"\D{0,3}\d+(?:[.,]\d{3})?[.,]\d\d")
_LABEL = re.compile(r"(?!no\b|lot\b)[^\d:,]{2,30}:")
_CAPITALISED_RUN = re.compile(r"(?:[ ,&/()'-]{0,4}(?:[A-ZÀ-Þ\d][\w'/-]*+|\.(?! [A-Z][a-z])))*+")
_FEW_WORDS = re.compile(r"[^\W\d]++(?:(?:, ?| )[^\W\d]++){0,4}[.,\s]*")
_PARTS = frozenset(
    {
        "city",
        "town",
        "zip",
        "zipcode",
        "postcode",
        "postal",
        "suburb",
        "plz",
        "ort",
        "ville",
        "ciudad",
    }
)
_MAX_LINES = 5
_MAX_SIBLINGS = 60
_MAX_CHARS = 400


def check_addresses(answer: Answer) -> Iterator[Result]:
    form = form_of(answer)
    if not (form and (document := form.document)):
        return
    for leaf in form.leaves:
        outcome = leaf.outcome
        if leaf.field.kind != "address" or not isinstance(leaf.value, str) or is_masked(leaf.value):
            continue
        if " " not in leaf.value.strip() and not leaf.value.isalpha():
            yield from _check_one_word(form, document, leaf)
            continue
        if outcome.place and not outcome.code:
            checked = _check_extent(document, leaf, outcome.place)
            if checked.code:
                yield from form.revise(leaf, checked)
            elif is_address(document.lower[outcome.place[0] : outcome.place[1]]):
                labelled = {k: v for k, v in leaf.signals.items() if "label" in k or "crossed" in k}
                yield from form.revise(leaf, outcome, **labelled, **{"address.whole": 2.0})
        elif outcome.code and outcome.code != "wrong_label":
            near = outcome.better
            better = _whole(document, leaf, near) if near else _first_address(document, leaf)
            yield from form.revise(leaf, replace(outcome, better=better or near))


def _check_one_word(form: Form, document: Document, leaf: Leaf) -> Iterator[Result]:
    """It may be a network's or a wallet's address, but an amount or a date is none."""
    place = leaf.outcome.place
    if not place or leaf.outcome.code:
        return
    is_date = any((date.start, date.end) == place for date in document.dates_at(place))
    if (is_date or _AMOUNT.fullmatch(leaf.value)) and (better := _first_address(document, leaf)):
        yield from form.revise(leaf, doubt("wrong_kind", "is not an address", place, better))


def likeliest_address(document: Document, leaf: Leaf) -> Place | None:
    labelled = labels.labelled_text(document, leaf)
    return _whole(document, leaf, labelled) if labelled else _first_address(document, leaf)


def _check_extent(document: Document, leaf: Leaf, place: Place) -> Outcome:
    if place[1] - place[0] > _MAX_CHARS:
        return doubt(
            "extra_text", "is too long for an address", place, _first_address(document, leaf)
        )
    core = _without_neighbours(document, leaf, place)
    if core is None or not _looks_like_address(document.lower[core[0] : core[1]]):
        better = _first_address(document, leaf)
        if better and not better[0] <= place[0] < better[1]:
            return doubt("wrong_kind", "is not an address", place, better)
    if core is None:
        return quoted(place)
    least, most = _extend(document, core)
    if _has_more(document, place, core):
        return doubt("extra_text", "has text attached that is no part of it", place, most)
    is_postal = _looks_like_address(document.lower[most[0] : most[1]])
    if not (is_postal and _has_more(document, most, core)) or _has_fields_for_parts(leaf):
        return quoted(place)
    if _has_more(document, least, core):
        return doubt("partial_value", "is only part of the address in the source", place, most)
    return slight_doubt("partial_value", "may go on in the source", place, most)


def _whole(document: Document, leaf: Leaf, place: Place) -> Place | None:
    core = _without_neighbours(document, leaf, place)
    if core is None or _has_fields_for_parts(leaf):
        return core
    return _extend(document, core)[1]


def _first_address(document: Document, leaf: Leaf) -> Place | None:
    """The address in the letterhead, for a field that does not ask for someone else's."""
    if leaf.field.in_list or party_of(leaf.field) not in (None, "issuer"):
        return None
    for line in document.first_lines(16):
        if line[1] - line[0] < 100 and _is_address_line(document, line):
            whole = _whole(document, leaf, line)
            if whole and is_address(document.lower[whole[0] : whole[1]]):
                return whole
    return None


def is_address(text: str) -> bool:
    """Whether lower-case text is plainly a street address."""
    has_street, has_number = street_pattern().search(text), HOUSE_NUMBER.match(text)
    is_numbered = has_number or building_pattern().match(text) or POSTCODE.search(text)
    return bool((has_street and is_numbered) or (has_number and POSTCODE.search(text)))


def _has_fields_for_parts(leaf: Leaf) -> bool:
    keys = islice(leaf.siblings, _MAX_SIBLINGS)
    return any(_PARTS.intersection(split_key(key)) for key in keys)


def _without_neighbours(document: Document, leaf: Leaf, place: Place) -> Place | None:
    """Cut the name from the front, and the contact details from the end."""
    start, end = place
    lower = document.lower
    form = legal_form_in(document, start, end)  # a name may have a street's word in it
    street = street_pattern().search(lower, form[1], end) if form else None
    street = (
        street or street_pattern().search(lower, start, end) or POSTCODE.search(lower, start, end)
    )
    landmark = street.start() if street else end
    forms = list(legal_forms_in(document, start, landmark)) if form else []
    for _, after in (*forms, *(match.span() for match in CONTACT.finditer(lower, start, landmark))):
        line_end = document.line_end(after)
        start = max(start, line_end if line_end <= landmark or not street else after)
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
        if _is_foreign(document, line) or not any(map(str.isalpha, text)):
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
        if (
            is_led_to
            or POSTCODE.search(text)
            or street_pattern().search(text)
            or re.match(r"\d{4} \w", text)
        ):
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
            re.search(r"\d|\bno\b", before) or street_pattern().search(before)
        )
        if not is_run or _is_foreign(document, (run_start, start)):
            return start
        if not (continues or (above and not label and _is_address_line(document, above))):
            return start
        start = run_start
    return start if label else _first_line(document, start)


def _first_line(document: Document, start: int) -> int:
    for line in document.lines_before(start, _MAX_LINES):
        text = document.lower[line[0] : line[1]]
        if len(text) > 80 or _is_foreign(document, line):
            break
        if not (_is_numbered(text) or street_pattern().search(text)):
            continue
        # Only a unit or an unfinished line comes before the house number.
        is_at_number = HOUSE_NUMBER.match(document.lower, start, start + 20) and (
            street_pattern().search(document.lower, start, document.line_end(start))
        )
        if not is_at_number or building_pattern().search(text) or text.rstrip().endswith(","):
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
    return bool(_is_numbered(text) or street_pattern().search(text)) and not _is_foreign(
        document, line
    )


def _is_numbered(line: str) -> bool:
    return bool(HOUSE_NUMBER.match(line) and re.search(r"[a-z]{3}", line))


def _is_region(document: Document, line: Place) -> bool:
    """A town or a country on a line of its own, with the contact details or nothing below."""
    text = document.lower[line[0] : line[1]]
    below = next(document.lines_after(line[1], 1), (0, 0))
    is_last = " " not in text or _is_foreign(document, below)
    labels_a_date = any(
        d.end - d.start >= len(document[below].strip()) for d in document.dates_at(below)
    )
    if labels_a_date and not country_named(text):
        return False
    return bool(_FEW_WORDS.fullmatch(text)) and is_last and "thank" not in text


def _is_foreign(document: Document, place: Place) -> bool:
    line = document.lower[place[0] : place[1]]
    if not line.strip() or _LABEL.match(line) or is_title(line) or CONTACT.search(line):
        return True
    return bool(legal_form_in(document, *place) or document.dates_at(place))


def _looks_like_address(text: str) -> bool:
    return bool("," in text or re.search(r"\d", text) or street_pattern().search(text))


def _trim(document: Document, start: int, end: int) -> Place:
    text = document.text[start:end].lstrip(" \t\r\n,.:)")
    return end - len(text), end - len(text) + len(text.rstrip(" \t\r\n,(-"))


def _has_more(document: Document, outer: Place, inner: Place) -> bool:
    return outer != inner and len(fold(document[outer])) > len(fold(document[inner]))
