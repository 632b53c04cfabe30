"""Which questions gain from being asked for a short answer.

A model works an answer out as it writes. Told to be brief, it gets fewer right, unless the answer
is a yes or no, or one name, date or figure to look up. docs/prevention.md has the figures.
"""

import re

from cove_core.cases.case import Case

_LONGEST_QUESTION = 400
_MOST_WORDS_IN_A_LOOKUP = 14

_YES_OR_NO = re.compile(
    r"(?:is|are|was|were|does|did|has|should|must|(?:can|could|will|would)(?! you| we)"
    r"|(?:do|have|had)(?=.*\?$)(?! you))\b"
)
_ASKS_FOR_ONE_FACT = re.compile(
    r"\b(?:who|whom|whose|when|where|(?:what|which) (?:year|date|day|month|time)"
    r"|how (?:many|much|long|old|far|often|large|big|tall|high))\b"
)
_ASKS = re.compile(r"\b(?:who|whom|whose|when|where|what|which|how|why|that)\b")
_OPEN_ENDED = re.compile(r"\b(?:(?:can|could|would|will) you|tell me|opinion|advice|main|key)\b")
_WORKED_OUT = re.compile(
    r"n['’]t\b|\b(?:not|than|compared|between|after|before|apart|more|fewer|less|most|least"
    r"|(?:long|short|old|young|earli|lat|larg|small|bigg|high|low)(?:er|est)|or"
    r"|differ\w+|chang\w+|increase\w*|decrease\w*|average|combined|total|sum|ratio"
    r"|altogether|together|in all|left|remain\w*)\b|\bby\W*$"
)


def for_question(case: Case) -> list[str]:
    # Only a lone question over a given source is known to want a short answer. A system
    # message sets the style of its answers, in words that no list could cover.
    question = case.question.strip().lower()
    if case.source_is_prompt or len(question) > _LONGEST_QUESTION:
        return []
    if case.system or "\n" in question or ": " in question or "?" in question[:-1]:
        return []
    if _YES_OR_NO.match(question) and " or " not in question:
        return ["Answer Yes or No."]
    if _is_lookup(question) and not case.images:
        return ["Answer in one short sentence, in the source's words."]
    return []


def _is_lookup(question: str) -> bool:
    asked = _ASKS_FOR_ONE_FACT.search(question)
    if not asked or not (question.endswith("?") or (asked.start() == 0 and "," not in question)):
        return False
    # A second clause, as in "the man who built it", takes a second step.
    is_one_step = len(_ASKS.findall(question)) == 1
    is_brief = len(question.split()) <= _MOST_WORDS_IN_A_LOOKUP
    return (
        is_one_step
        and is_brief
        and not (_OPEN_ENDED.search(question) or _WORKED_OUT.search(question))
    )
