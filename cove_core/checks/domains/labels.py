"""A label, a rating or a route need not stand in the source, but must be one that is offered."""

import re
from collections.abc import Iterator
from decimal import Decimal

from cove_core.cases.case import Case
from cove_core.checks.protocol import Answer, Result, Signal
from cove_core.records import Evidence, Finding
from cove_core.text.folding import fold, words
from cove_core.text.numbers import find_numbers

_ORDER = r"(?:^|[.!?:\n]\s{0,4}|\b(?:please|and|then|you|to|task is to),? )"
_CLASSIFIES = re.compile(
    rf"{_ORDER}(?:classify|categori[sz]e|label|tag|triage|route|assign)\b"
    r"|\b(?:which|what) (?:\w+ ){1,2}should (?:handle|get|receive|take|answer)\b"
    r"|\b(?:answer|reply|respond) (?:only )?with (?:exactly )?one of\b",
    re.I,
)
_RATES = re.compile(
    rf"{_ORDER}(?:rate|score|grade)\b|\bon a scale\b|\bgive [\w ]{{1,20}} (?:score|rating)\b", re.I
)
_SCALE = re.compile(
    r"(-?\d{1,3})(?: \([\w ]+\))?(?: to | and | ?[-–] ?)(\d{1,3})\b|\bout of (\d{1,3})\b"
)
_OPTIONS = re.compile(
    r"\b(?:as|into|to|of|either|between|labels?|categor(?:y|ies)|class(?:es)?|options)\b"
    r"(?: (?:are|is|one of|either))?"
    r"(?:(?: [a-z]+){0,3}: ?| (?=[(\[]))? ?[(\[]?(?P<list>[^.:?!\n()\[\]]{1,400})",
    re.I,
)
_BETWEEN = re.compile(r",? +(?:or|and) +|\s*[,/|;]\s*")
_BULLET = re.compile(r"^\s*[-*•] +\W*([^\W\d][\w &/-]{0,40}?)\W*(?::| [-–(]|$)", re.M)
_MOST_WORDS = 4
LABEL_WORDS = {
    "category",
    "label",
    "class",
    "classification",
    "route",
    "intent",
    "sentiment",
    "agent",
    "team",
}
RATING_WORDS = {"rating", "score", "grade"}


def check_label(answer: Answer) -> Iterator[Result]:
    """For an answer in words. `check_items` has the fields of a structured one."""
    text, case = answer.data, answer.case
    if (
        answer.is_taken
        or not isinstance(text, str)
        or answer.task in ("code", "summary")
        or case.images
    ):
        return
    scale, options = scale_of(case), options_of(case)
    if scale or options is not None:
        answer.is_taken = True
        yield Evidence("", text, "unchecked", note="It is the model's own judgement.")
        if fault := (off_scale(text, scale) if scale else not_offered(text, options or [])):
            yield fault
        elif scale or options:
            yield Evidence("", text, "derived", note="It is one that the request offers.")
            yield Signal("label.offered", 0.2)


def _requests(case: Case) -> list[str]:
    """With their lists of options, which a prompt's document may follow."""
    return [text[:2000] for text in (case.question, case.system) if text]


def scale_of(case: Case) -> tuple[Decimal, Decimal] | None:
    asked = next(filter(_RATES.search, case.instructions or _requests(case)), None)
    asked = asked or next((text for text in _requests(case) if _RATES.match(text)), None)
    scale = _SCALE.search(asked or "")
    return (Decimal(scale[1] or 0), Decimal(scale[2] or scale[3])) if scale else None


def options_of(case: Case) -> list[str] | None:
    """None if no label is asked for, and empty if the request lists none."""
    if not (
        any(map(_CLASSIFIES.search, case.instructions))
        or any(map(_CLASSIFIES.match, _requests(case)))
    ):
        return None
    for request in _requests(case):
        lead, _, rest = request.partition(":\n")
        bullets = _BULLET.findall(rest.partition("\n\n")[0])
        if (
            len(bullets) > 1
            and re.search(r"(?:\bof|these|following|s|into)$", lead)
            and "each" not in lead.lower()
        ):
            return bullets
        head = request.partition("\n\n")[0]
        for start in (word.start() for word in re.finditer(r"\b\w", head[:600])):
            if (found := _OPTIONS.match(head, start)) and (options := _listed(found["list"])):
                return options
    return []


def _listed(text: str) -> list[str]:
    items = [item.strip(" \"'`*") for item in _BETWEEN.split(text)]
    is_list = len(items) > 2 or (
        len(items) == 2 and bool(re.search(r" or |[/|]|^\W*\w+\W*, \W*\w+\W*$", text))
    )
    return items if is_list and all(0 < len(item.split()) <= _MOST_WORDS for item in items) else []


def not_offered(text: str, options: list[str], path: str = "") -> Finding | None:
    said = f" {' '.join(words(text))} "
    names = [{" ".join(own), own[0], own[-1]} for own in filter(None, map(words, options))]
    if (
        not options
        or fold(text) in map(fold, options)
        or any(f" {name} " in said for own in names for name in own)
    ):
        return None
    message = f"The request offers only {', '.join(options)}."
    return Finding("not_offered", path, message, snippet=text[:200], certain=False)


def off_scale(text: str, scale: tuple[Decimal, Decimal], path: str = "") -> Finding | None:
    number = next(find_numbers(text, words=True), None)
    if number and any(scale[0] <= value <= scale[1] for value in number.values):
        return None
    message = f"The request asks for a rating from {scale[0]} to {scale[1]}."
    return Finding("not_offered", path, message, snippet=text[:200], certain=False)
