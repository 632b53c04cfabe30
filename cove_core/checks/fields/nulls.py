"""Whether the source mentions a field that the answer leaves empty."""

import re

from cove_core import locales
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.text.folding import Place, words

_CLAUSE_BEFORE = re.compile(r"[^.,;\n]{0,30}\Z")
_DENIED_AFTER = re.compile(r"[ \w-]{0,12}[:=?|]\W{0,3}(?:no|false)\b")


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


def _telling_words(leaf: Leaf) -> list[str]:
    dull = locales.listed("function_words") | known.VAGUE
    return [word for word in leaf.field.name.split() if word not in dull] or [leaf.field.name]


def _is_denied(document: Document, place: Place) -> bool:
    clause = _CLAUSE_BEFORE.search(document.lower, max(place[0] - 30, 0), place[0])
    before = words(clause[0].replace("n't", " not")) if clause else []
    is_negated = not locales.listed("negations").isdisjoint(before)
    return is_negated or bool(_DENIED_AFTER.match(document.lower, place[1]))
