"""Send each value to the check for its kind."""

import re
from dataclasses import replace

from cove_core.checks.fields import coded_values, date_values, labels, number_values, text_values
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome, derived, doubt, quoted, unchecked
from cove_core.checks.fields.measured_values import check_measures_in_text
from cove_core.text.folding import Place, fold
from cove_core.text.masks import is_masked

_DIGIT = re.compile(r"\d")
_LINK = re.compile(r"https?://\S+|[\w.+-]+@[\w-]+\.[\w.-]+")
_CODES = ("identifier", "phone", "address")
_LONGEST_FIGURE = 60
_LONGEST_TERM = 30
_OWN_JUDGEMENT = unchecked("It is the model's own judgement.")
_LEFTOVERS = ("string", "loremipsum", "null")


def check_value(document: Document, leaf: Leaf) -> Outcome:
    value, field = leaf.value, leaf.field
    if isinstance(value, bool) or (field.role == "free" and field.marked):
        return _OWN_JUDGEMENT
    if field.role == "free" and not _is_leftover(value):
        return _check_judgement(document, leaf)
    if leaf.is_empty:
        return check_empty(document, leaf)
    if isinstance(value, str):
        outcome = _check_string(document, leaf)
        # The clear value must never be offered for a masked one.
        return _check_masked(document, value) if outcome.code and is_masked(value) else outcome
    if number := number_values.as_number(value):
        return number_values.check_number(document, leaf, number)
    return unchecked("The number is too large to compare.")


def likeliest_place(document: Document, leaf: Leaf) -> Place | None:
    """What stands beside the field's label in the source."""
    if leaf.field.kind == "date":
        return date_values.likeliest_date(document, leaf)
    if leaf.field.kind == "amount":
        return next(iter(number_values.labelled_numbers(document, leaf)), None)
    return labels.labelled_text(document, leaf)


def _check_judgement(document: Document, leaf: Leaf) -> Outcome:
    """A status or a type need not stand in the source, but one that does can be weighed."""
    value = leaf.value
    if not isinstance(value, str) or leaf.field.choices or not value.strip():
        return _OWN_JUDGEMENT
    if len(value) <= _LONGEST_TERM and (places := document.find(value)):
        leaf.places = list(places)
        return quoted(places[0])
    measured = check_measures_in_text(document, leaf) if _DIGIT.search(value) else None
    return measured if measured and measured.code else _OWN_JUDGEMENT


def _is_leftover(value: object) -> bool:
    return isinstance(value, str) and len(value) < 20 and fold(value) in _LEFTOVERS


def _check_masked(document: Document, value: str) -> Outcome:
    if all(fold(piece) in document.folded.text for piece in re.findall(r"\d{3,}", value)):
        return derived("It is masked, so only its readable part was checked.")
    return doubt("not_in_source", "shows digits that are not in the source")


def _check_string(document: Document, leaf: Leaf) -> Outcome:
    value, kind = leaf.value, leaf.field.kind
    if kind == "other" and _LINK.fullmatch(value):
        leaf.field = replace(leaf.field, kind="link")
        return text_values.check_text(document, leaf)
    if outcome := coded_values.check_code(document, leaf):
        return outcome
    if not (value[0].isalnum() or fold(value) or text_values.is_placeholder(leaf)):
        return unchecked("It has no letters or digits to look for.")
    may_be_figure = kind not in _CODES and len(value) <= _LONGEST_FIGURE and _DIGIT.search(value)
    if may_be_figure and (outcome := _check_figure(document, leaf)):
        return outcome
    outcome = text_values.check_text(document, leaf)
    if kind == "date" and outcome.status == "quoted":
        return date_values.check_words_as_date(document, leaf) or outcome
    if not leaf.places and kind not in _CODES:
        outcome = check_measures_in_text(document, leaf) or outcome
    if outcome.is_strong_doubt and kind in ("date", "amount"):
        outcome.better = likeliest_place(document, leaf) or outcome.better
    return outcome


def _check_figure(document: Document, leaf: Leaf) -> Outcome | None:
    """None if the text is neither a number nor a date."""
    number = None if leaf.field.kind == "date" else number_values.as_number(leaf.value)
    if not number:
        return date_values.check_date(document, leaf)
    if leaf.field.kind != "amount" and leaf.value.isdigit() and document.find(leaf.value):
        return None  # digits that the source groups, as in a card number
    return number_values.check_number(document, leaf, number)


def check_empty(document: Document, leaf: Leaf) -> Outcome:
    field, better = leaf.field, None
    if field.role != "derived" and not (field.in_list or leaf.value == {}):
        if field.kind == "date":
            better = next(iter(date_values.labelled_dates(document, leaf)), None)
        else:
            better = labels.labelled_text(document, leaf)
    if better:
        return doubt("missing_value", "is empty, but the source gives it", None, better)
    if field.nullable and isinstance(leaf.value, str) and fold(leaf.value):
        if places := document.find(leaf.value):
            return quoted(places[0])
        return doubt("placeholder", "is text that stands for no value, where the field takes null")
    return unchecked("It is empty.")
