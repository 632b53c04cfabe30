"""Fields with a few fixed values, booleans and nulls: what the source's words say of them."""

import re

from cove_core import locales
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.number_values import as_number
from cove_core.text.folding import Place, words

_MOST_CHOICES = 50
_CLAUSE_BEFORE = re.compile(r"[^.,;\n]{0,30}\Z")
_DENIED_AFTER = re.compile(r"[ \w-]{0,12}[:=?|]\W{0,3}(?:no|false)\b")


def choice_signals(document: Document, leaf: Leaf) -> dict[str, float]:
    """A choice is the model's own, but the source often names the right one."""
    choices = leaf.field.choices[:_MOST_CHOICES]
    if _is_named(document, leaf.value):
        rivals = any(_is_named(document, other) for other in choices if other != leaf.value)
        return {"field.choice_named_with_others": 0.3} if rivals else {"field.choice_named": 1.0}
    if any(_is_named(document, other) for other in choices if other != leaf.value):
        return {"field.other_choice_named": -0.2}
    return {}


def boolean_signals(document: Document, leaf: Leaf) -> dict[str, float]:
    mentions = _mentions(document, leaf)
    if not mentions:
        return {}
    denied = {_is_denied(document, place) for place in mentions}
    if denied == {leaf.value}:
        return {"field.boolean_contradicted": -0.7}
    return {"field.boolean_borne_out": 0.7} if len(denied) == 1 else {}


def null_signals(document: Document, leaf: Leaf) -> dict[str, float]:
    if leaf.field.in_list:
        return {}
    if not _mentions(document, leaf):
        return {"field.null_unmentioned": 0.5}
    return {"field.null_mentioned": -2.0 if document.is_short else -0.7}


def _is_named(document: Document, choice: object) -> bool:
    if number := as_number(choice):
        return number.values[0] in document.numbers
    return isinstance(choice, str) and len(choice) > 1 and bool(document.find(choice))


def _mentions(document: Document, leaf: Leaf) -> list[Place]:
    """Where the source has the telling words of the field's name."""
    dull = locales.listed("function_words") | known.VAGUE
    telling = [word for word in leaf.field.name.split() if word not in dull]
    return [place for word in telling or [leaf.field.name] for place in document.find(word)]


def _is_denied(document: Document, place: Place) -> bool:
    clause = _CLAUSE_BEFORE.search(document.lower, max(place[0] - 30, 0), place[0])
    before = words(clause[0].replace("n't", " not")) if clause else []
    is_negated = not locales.listed("negations").isdisjoint(before)
    return is_negated or bool(_DENIED_AFTER.match(document.lower, place[1]))
