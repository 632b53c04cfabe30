"""Send each value to the check for its kind."""

import re
from dataclasses import replace

from cove_core.checks.fields import amounts, dates, labels, texts
from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.currencies import check_currency
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.ledger import PLAIN, Ledger
from cove_core.checks.fields.outcome import Leaf, Outcome, fault, unchecked
from cove_core.text.folding import Place, fold

_DIGIT = re.compile(r"\d")
_LINK = re.compile(r"https?://\S+|[\w.+-]+@[\w-]+\.[\w.-]+")
_CODES = ("identifier", "phone", "address")
_LONGEST_FIGURE = 60
_LEFTOVERS = ("string", "loremipsum")


def check_value(document: Document, leaf: Leaf) -> Outcome:
    value, field = leaf.value, leaf.field
    if isinstance(value, bool) or (
        field.role == "free" and (field.marked or not _is_leftover(value))
    ):
        return unchecked("It is the model's own judgement.")
    if is_empty(value):
        return _check_empty(document, leaf)
    if isinstance(value, str):
        return _check_string(document, leaf)
    if readings := amounts.as_numbers(value):
        return amounts.check_number(document, leaf, readings)
    return unchecked("The number is too large to compare.")


def likeliest_place(document: Document, leaf: Leaf) -> Place | None:
    """Where the source has the field, judged by its name and schema alone."""
    if leaf.field.role not in ("quoted", "unsure"):
        return None
    if leaf.field.kind in ("date", "amount"):
        return _likeliest_figure(document, leaf)
    return texts.likeliest_text(document, leaf)


def is_empty(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip() or (len(value) < 20 and fold(value) in known.ABSENT)
    return value is None or value == [] or value == {}


def _is_leftover(value: object) -> bool:
    return isinstance(value, str) and len(value) < 20 and fold(value) in _LEFTOVERS


def _check_string(document: Document, leaf: Leaf) -> Outcome:
    value, kind = leaf.value, leaf.field.kind
    if kind == "other" and _LINK.fullmatch(value):
        leaf.field = replace(leaf.field, kind="link")
        return texts.check_text(document, leaf)
    if kind == "currency":
        return check_currency(document, value)
    if not (value[0].isalnum() or fold(value) or texts.is_placeholder(leaf)):
        return unchecked("It has no letters or digits to look for.")
    may_be_figure = kind not in _CODES and len(value) <= _LONGEST_FIGURE and _DIGIT.search(value)
    if may_be_figure and (outcome := _check_figure(document, leaf)):
        return outcome
    outcome = texts.check_text(document, leaf)
    if kind == "date" and outcome.status == "quoted":
        return dates.check_words_as_date(document, leaf) or outcome
    if outcome.is_error and (kind == "date" or leaf.field.concept):
        outcome.better = _likeliest_figure(document, leaf) or outcome.better
    return outcome


def _check_figure(document: Document, leaf: Leaf) -> Outcome | None:
    """None if the text is neither a number nor a date."""
    readings = () if leaf.field.kind == "date" else amounts.as_numbers(leaf.value)
    if not readings:
        return dates.check_date(document, leaf)
    if leaf.field.kind != "amount" and leaf.value.isdigit() and document.find(leaf.value):
        return None  # digits that the source groups, as in a card number
    return amounts.check_number(document, leaf, readings)


def _check_empty(document: Document, leaf: Leaf) -> Outcome:
    field, better = leaf.field, None
    if field.role != "derived" and not (field.in_list or leaf.value in ([], {})):
        if field.concept:
            best = document.index(Ledger).best(field.concept)
            better = best.place if best and best.amount and best.rank >= PLAIN else None
        elif field.kind == "date":
            better = next(iter(dates.labelled_dates(document, leaf)), None)
        else:
            better = labels.labelled_text(document, leaf)
    if better:
        return fault("missing_value", "is empty, but the source gives it", None, better)
    return unchecked("It is empty.")


def _likeliest_figure(document: Document, leaf: Leaf) -> Place | None:
    if leaf.field.kind == "date":
        return dates.likeliest_date(document, leaf)
    return next(iter(amounts.labelled_numbers(document, leaf)), None)
