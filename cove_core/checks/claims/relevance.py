"""Whether a brief answer answers its question."""

import re

from cove_core.checks.claims.polarity import NEGATION
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import DISCOURSE, GENERAL, stems
from cove_core.text.names import name_at

ASKS_FOR_NAME = re.compile(r"\b(?:who|whom|whose|where|which|name)\b", re.I)
ASKS_WHO_ABROAD = re.compile(r"\W*(?:wer|qui|quién|chi|quem|kto|vem|hvem)\b", re.I)
_ASKS_FOR_THING = re.compile(r"\b(?:who|whom|whose|where|which|what|when)\b", re.I)
# A question that offers a choice holds its own answer.
_ASKS_FOR_NEWS = re.compile(
    r"(?:how (?:much|many|long|old|far)|when|who|where|why)\b(?!.*(?: or |,| and ))",
    re.I,
)
_ASKS_FOR_JUDGEMENT = re.compile(
    r"\b(?:sentiment|tone|topic|theme|language|categor|class|mean|about\W*$|main|opinion|feel|kind"
    r"|type|genre|title|recommend|think|happen)",
    re.I,
)
_ITEM_BORDER = re.compile(r",| (?:and|or) ")


def only_repeats(claim: Claim, question: str) -> bool:
    if not _ASKS_FOR_NEWS.match(question) or NEGATION.search(claim.text):
        return False
    # "Who founded Ford Motor Company?" may be answered with "Ford".
    is_lone_name = name_at(claim.text) == claim.text.rstrip(".")
    return not is_lone_name and set(claim.stems) - DISCOURSE <= set(stems(question))


def is_made_up(claim: Claim, told: set[str], question: str, index: Index) -> bool:
    """Whether `told`, all that a claim adds to the question, is foreign to the source."""
    if claim.figures or not told - GENERAL or any(map(index.has_relative, told)):
        return False
    if NEGATION.search(claim.asserted) or _ASKS_FOR_JUDGEMENT.search(question):
        return False
    return bool(_ASKS_FOR_THING.search(question))


def new_items(claim: Claim, new: set[str]) -> list[str]:
    """The items of a list that are wholly new, as the last in "tea, coffee and craft beer"."""
    parts = _ITEM_BORDER.split(claim.asserted)
    items = ((part, set(stems(part)) - DISCOURSE - GENERAL) for part in parts if len(part) < 25)
    return [part.strip(" .") for part, terms in items if terms and terms <= new]
