"""Whether a brief answer answers its question."""

import re

from cove_core.checks.claims.name_lookup import is_name
from cove_core.checks.claims.polarity import NEGATION
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import DISCOURSE, GENERAL, stems
from cove_core.text.dates import months_named
from cove_core.text.names import name_at

ASKS_FOR_NAME = re.compile(r"\b(?:who|whom|whose|where|which|name)\b", re.I)
ASKS_WHO_ABROAD = re.compile(r"\W*(?:wer|qui|quién|chi|quem|kto|vem|hvem)\b", re.I)
_ASKS_FOR_THING = re.compile(r"\b(?:who|whom|whose|where|which|what|when)\b", re.I)
_ASKS_FOR_FACT = re.compile(r"\b(?:who|where|which|what|when|how (?:much|many|long|old))\b", re.I)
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
_ASKS_FOR_TIME = re.compile(r"when (?:is|are|was|were|did|does|do|will)\b[^,]*$", re.I)
_ASKS_FOR_AMOUNT = re.compile(r"how (?:much|many|old|far)\b(?!.* or )", re.I)
_ASKS_FOR_PERSON_OR_PLACE = re.compile(r"(?:who|where)\b", re.I)
_TIME_WORD = re.compile(
    r"day|week|month|year|centur|decade|hour|minute|second|morning|noon|evening|night|tomorrow"
    r"|spring|summer|autumn|fall|winter|quarter|season|\b(?:now|never|soon|age|era|bce?|ad|ce)\b",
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


def kind_lacked(claim: Claim, question: str) -> str | None:
    """What a question asks for, if the answer is a lone name or figure of another kind."""
    text = claim.asserted.strip(" .")
    is_lone_name = not claim.figures and name_at(text) == text and is_name(text)
    numbers = [figure for figure in claim.figures if figure.kind == "number"]
    is_number = numbers and text.startswith(numbers[0].text) and len(text.split()) <= 2
    if _ASKS_FOR_TIME.match(question) and not _TIME_WORD.search(text):
        may_be_time = is_number and (numbers[0].is_year or (text.isdigit() and len(text) < 4))
        is_other = (is_lone_name and not months_named(text)) or (is_number and not may_be_time)
        return "a time" if is_other else None
    if _ASKS_FOR_AMOUNT.match(question) and is_lone_name:
        return "an amount"
    if _ASKS_FOR_PERSON_OR_PLACE.match(question) and is_number and text == numbers[0].text:
        return "a name"
    return None


def new_items(claim: Claim, new: set[str]) -> list[str]:
    """The items of a list that are wholly new, as the last in "tea, coffee and craft beer"."""
    parts = _ITEM_BORDER.split(claim.asserted)
    items = ((part, set(stems(part)) - DISCOURSE - GENERAL) for part in parts if len(part) < 25)
    return [part.strip(" .") for part, terms in items if terms and terms <= new]


def likelier_sentence(claim: Claim, question: str, index: Index) -> int | None:
    """The sentence that takes up the question, if the claim comes from one that does far less."""
    asked = set(stems(question)) - DISCOURSE
    told = set(claim.stems) - DISCOURSE - asked
    best = index.closest(asked, 1)
    if not best or not told <= index.postings.keys() or not _ASKS_FOR_FACT.search(question):
        return None
    rarest = min((index.postings[term] for term in told), key=len, default=[])
    homes = [at for at in rarest[:MOST_LOOKED_AT] if told.issubset(index.terms[at])]
    if not homes or len(rarest) > MOST_LOOKED_AT or not told.isdisjoint(index.terms[best[0]]):
        return None

    if any(len(asked.intersection(index.terms[at])) > 1 for at in homes):
        return None

    def fit(at: int) -> float:
        return sum(1 / len(index.postings[term]) for term in asked.intersection(index.terms[at]))

    return best[0] if max(map(fit, homes)) <= fit(best[0]) / 2 else None
