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
    mentions = [place for word in _telling_words(leaf) for place in document.find(word)]
    if not mentions:
        return {}
    denied = {_is_denied(document, place) for place in mentions}
    if denied == {leaf.value}:
        return {"field.boolean_contradicted": -0.7}
    return {"field.boolean_borne_out": 0.7} if len(denied) == 1 else {}


def null_signals(document: Document, leaf: Leaf) -> dict[str, float]:
    if leaf.field.in_list:
        return {}
    mentions = [document.find(word) for word in _telling_words(leaf)]
    if not any(mentions):
        return {"field.null_unmentioned": 0.5}
    # "She has no e-mail address" bears a null out.
    if not all(mentions) or any(_is_denied(document, at) for own in mentions for at in own):
        return {}
    return {"field.null_mentioned": -1.5 if document.is_short else -0.7}


def _is_named(document: Document, choice: object) -> bool:
    if number := as_number(choice):
        return number.values[0] in document.numbers
    return isinstance(choice, str) and len(choice) > 1 and bool(document.find(choice))


def _telling_words(leaf: Leaf) -> list[str]:
    dull = locales.listed("function_words") | known.VAGUE
    return [word for word in leaf.field.name.split() if word not in dull] or [leaf.field.name]


def _is_denied(document: Document, place: Place) -> bool:
    clause = _CLAUSE_BEFORE.search(document.lower, max(place[0] - 30, 0), place[0])
    before = words(clause[0].replace("n't", " not")) if clause else []
    is_negated = not locales.listed("negations").isdisjoint(before)
    return is_negated or bool(_DENIED_AFTER.match(document.lower, place[1]))
