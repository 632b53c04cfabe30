"""Check an answer in prose against the words and boxes that OCR finds in the images."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from statistics import fmean
from typing import NamedTuple

from cove_core.cases.scans import Scan
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.likeness import most_alike
from cove_core.checks.protocol import Answer, Result, Score, Signal
from cove_core.checks.single_field import check_as_field
from cove_core.records import Evidence, Finding, Span
from cove_core.text.dates import Day, find_dates
from cove_core.text.folding import Place, words
from cove_core.text.markdown import without_emphasis
from cove_core.text.names import find_names
from cove_core.text.numbers import find_numbers
from cove_core.text.sentences import find_sentences
from cove_core.text.source import within

_QUOTATION = re.compile(r'["“]([^"“”\n]{2,80})["”]')
_INSIDE_A_SENTENCE = re.compile(r"(?<=[^\W\d_A-Z] )|(?<=[,:] )")
_BARE_PHRASE = re.compile(r"(?!(?:yes|no)$)(?=.*?[a-z]{2})[^_]{2,200}", re.IGNORECASE)
_FIELD = re.compile(r"\b(sub-?total|total|tax|vat|change|date|address|company|vendor|merchant)\b")
_READS_TEXT = re.compile(
    r"\b(?:says?|reads?|written|printed|text|title|label|sign|number|name|price|cost|amount|code"
    r"|receipt|invoice|document)\b"
)
_WORKS_OUT = re.compile(
    r"\b(?:how many|count|differen|sum\b|average|mean|median|ratio|minus|plus|times|more|less"
    r"|combined|together|per\b|each|estimat|approx|about|around|roughly|chart|graph)"
)
_DIRECTION = re.compile(r"\b(?:at|in|on|near) the (top|bottom|upper|lower)?[ -]?(left|right)?\b")
_MAX_ENTITIES = 200
_ANSWER_CHARS = 20_000
_QUESTION_CHARS = 500
_MAX_OPERANDS = 40
_NEAR_ENOUGH = 80


class Entity(NamedTuple):
    """A number, a date, a name or a quotation in the answer."""

    position: int
    text: str
    place: Place | None
    is_derived: bool = False


def check_images(answer: Answer) -> Iterator[Result]:
    case = answer.case
    if not (case.images and isinstance(answer.data, str)) or answer.task in ("math", "code"):
        return
    text, question = answer.data, case.question[-_QUESTION_CHARS:].lower()
    scan = Scan(case.images, case.policy)
    entities = list(_entities(scan, text, question)) if scan else []
    if not entities:
        note = (
            "It names nothing that OCR could find." if scan else "No text was read from the images."
        )
        yield Evidence("", text, "unchecked", note=note)
        return
    is_only_source = case.source_is_prompt or not case.source
    must_be_printed = is_only_source and _asks_to_read(question)
    yield from (_evidence(scan, entity, must_be_printed) for entity in entities)
    faults = _faults(scan.index(Document), entities, question) if must_be_printed else []
    placements = list(_placements(scan, text, entities))
    yield from filter(None, faults + placements)
    if checked := [e for e in entities if e.place or e.is_derived or must_be_printed]:
        yield from _scores(question, checked, faults, placements)


def _asks_to_read(question: str) -> bool:
    """A chart's values, a count or a colour need not be printed anywhere."""
    is_about_text = _READS_TEXT.search(question) or _FIELD.search(question)
    return bool(is_about_text) and not _WORKS_OUT.search(question)


def _evidence(scan: Scan, entity: Entity, must_be_printed: bool) -> Evidence:
    evidence = Evidence("", entity.text, "unsupported", position=entity.position)
    if entity.place:
        evidence.status, evidence.span = "quoted", scan.span(*entity.place)
    elif entity.is_derived:
        evidence.status, evidence.note = "derived", "It follows from two printed numbers."
    elif not must_be_printed:
        evidence.status, evidence.note = "unchecked", "It need not be printed in the image."
    return evidence


def _entities(scan: Scan, text: str, question: str) -> Iterator[Entity]:
    """What the answer states, leaving out what it repeats from the question."""
    text = without_emphasis(text[:_ANSWER_CHARS])
    for date in list(find_dates(text))[:_MAX_ENTITIES]:
        days = ((d, day) for d in scan.dates if not d.is_weak for day in d.values)
        same = (d for d, day in days if any(_is_same_day(day, ours) for ours in date.values))
        written = text[date.start : date.end]
        yield Entity(date.start, written, next((d[:2] for d in same), None) or _find(scan, written))
        text = text[: date.start] + "_" * len(written) + text[date.end :]
    names = _names(text)
    for start, end in names[:_MAX_ENTITIES]:
        if text[start:end].lower() not in question:
            yield Entity(start, text[start:end], _find(scan, text[start:end]))
    whole = text.strip(" .\n")
    if not names and _BARE_PHRASE.fullmatch(whole):
        if place := _find(scan, whole):
            yield Entity(0, whole, place)
            return
        if whole.isupper() or (whole.istitle() and " " in whole):
            yield Entity(0, whole, None)
    yield from _numbers(scan, text, question)


def _is_same_day(one: Day, other: Day) -> bool:
    return one.day == other.day and one.agrees_with(other)


def _names(text: str) -> list[Place]:
    """Quotations, and the names outside them. A capital at a sentence's start marks none."""
    places = [quotation.span(1) for quotation in _QUOTATION.finditer(text)]
    for name in find_names(_QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), text)):
        if name.end - name.start > 1 and _INSIDE_A_SENTENCE.match(text, name.start):
            places.append((name.start, name.end))
    return sorted(places)


def _numbers(scan: Scan, text: str, question: str) -> Iterator[Entity]:
    given = {value for number in find_numbers(question) for value in number.values}
    for number in list(find_numbers(text))[:_MAX_ENTITIES]:
        values = number.values + number.unscaled
        if given.isdisjoint(values):
            printed = (n[:2] for value in values for n in scan.numbers_by_value.get(value, ()))
            place = next(printed, None)
            is_derived = not place and _follows(scan, values[0], question)
            yield Entity(number.start, text[number.start : number.end], place, is_derived)


def _find(scan: Scan, text: str) -> Place | None:
    if place := next(scan.find(text), None):
        return place
    if len(text) <= 20 and any(map(str.isdigit, text)):
        return None  # a code that is nearly there is another code
    alike = most_alike(scan.index(Document), text)
    return alike.place if alike and alike.score >= _NEAR_ENOUGH else None


def _follows(scan: Scan, value: Decimal, question: str) -> bool:
    """Whether it is the sum or the difference of two printed numbers, when one is asked for."""
    if not _WORKS_OUT.search(question) or value.adjusted() > 30 or (value < 20 and not value % 1):
        return False  # some pair explains any small whole number
    printed = scan.numbers_by_value
    operands = [n for n in list(printed)[:_MAX_OPERANDS] if n.adjusted() < 30]
    return any(n + value in printed or value - n in printed for n in operands)


def _faults(document: Document, entities: list[Entity], question: str) -> list[Finding]:
    """The answer to "What is the total?" is checked like a field named `total`."""
    asked = set(_FIELD.findall(question))
    if len(asked) == len(entities) == 1:
        finding = check_as_field(document, asked.pop().replace("-", ""), entities[0].text)
        if finding:
            return [replace(finding, path="", position=entities[0].position)]
    unread = "is not among the words read from the image."
    return [
        _doubt("not_in_image", f'"{entity.text}" {unread}', entity.position, entity.text)
        for entity in entities
        if not entity.place
    ]


def _doubt(code: str, message: str, position: int, snippet: str) -> Finding:
    """OCR can miss or misread a word, so nothing here is certain."""
    return Finding(code, "", message, "error", position, snippet, certain=False)


def _placements(scan: Scan, text: str, entities: list[Entity]) -> Iterator[Finding | None]:
    """For each sentence that says where one word stands: a finding, or None if it is right."""
    located = [entity for entity in entities if entity.place]
    sentences = list(find_sentences(text[:_ANSWER_CHARS]))
    for direction in _DIRECTION.finditer(text, 0, _ANSWER_CHARS):
        start, end = within(sentences, *direction.span())[0]
        named = [entity for entity in located if start <= entity.position < end]
        if any(direction.groups()) and len(named) == 1 and (place := named[0].place):
            if _stands(scan, scan.span(*place), direction.groups()):
                yield None
            else:
                message = f'"{named[0].text}" does not stand {direction[0].strip()} of the image.'
                yield _doubt("wrong_position", message, named[0].position, named[0].text)


def _stands(scan: Scan, span: Span, sides: tuple[str | None, ...]) -> bool:
    """Whether some part of the box reaches into each named half of the image."""
    left, top, right, bottom = span.metadata["box"]
    width, height = scan.pictures[span.passage].size
    reaches = {
        "top": top < height / 2,
        "upper": top < height / 2,
        "bottom": bottom > height / 2,
        "lower": bottom > height / 2,
        "left": left < width / 2,
        "right": right > width / 2,
    }
    return all(reaches[side] for side in sides if side)


def _scores(
    question: str,
    entities: list[Entity],
    findings: list[Finding],
    placements: list[Finding | None],
) -> Iterator[Result]:
    found = [bool(entity.place or entity.is_derived) for entity in entities]
    sizes = [len(words(entity.text)) or 1 for entity in entities]
    yield Score("entity_recognition", fmean(found))
    yield Score("visual_text_alignment", fmean(found, sizes))
    spatial = [finding is None for finding in placements]
    if _FIELD.search(question) and len(entities) == 1 and entities[0].place:
        spatial.append(all(finding.code != "wrong_label" for finding in findings))
    if spatial:
        yield Score("spatial_accuracy", fmean(spatial))
    yield Signal("images.read_share", fmean(found))
