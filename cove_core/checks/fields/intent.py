"""What the request asks for, which decides whether a value has to stand in the source.

Only the request's own words count, never those of a document that it holds.
"""

import re
from typing import Literal

from cove_core.cases.case import Case

Intent = Literal["extract", "compose", "invent", "unknown"]

_ORDER = r"(?:^|[.!?:\n]\s{0,4}|\b(?:please|and|then|you|to) )"
_EXTRACT = re.compile(
    r"extra[ciehíy]|\bpars(?:e|ing)\b|\bpull (?:out|the)|\btranscribe|\bfill (?:in|out)|estrai"
    r"|\b(?:from|in|of|on) (?:this|these|the following|the (?:text|document|passage|e-?mail))\b"
    r"|\b(?:text|document|receipt|invoice|e-?mail|table|contract) (?:below|above)|提取|抽出"
)
_INVENT = re.compile(
    rf"{_ORDER}(?:(?:invent|imagine|make up|brainstorm|come up with|translate|erfinde|übersetze"
    r"|inventa|traduce|inventez?|tradui[st])\b"
    r"|(?:generate|create|make|write|produce|give|return|need)\b[^.\n]{0,30}\b(?:fictional|fake"
    r"|fictitious|imaginary|made-up|dummy|mock|synthetic|random)\b"
    r"|(?:generate|create)\b[^.\n]{0,30}\b(?:test|sample|example|new|similar|more)\b)"
)
_COMPOSE = re.compile(
    rf"{_ORDER}(?:classify|categori[sz]e|rate|review|assess|evaluate|grade|judge|summari[sz]e"
    r"|suggest|recommend|propose|plan|draft|write|rewrite|generate|create|design|estimate|predict"
    r"|calculate|convert|compute|triage|route|decide|analy[sz]e|answer|explain"
    r"|how (?:many|much|long))\b"
    r"(?! (?:\w+ ){0,2}json\b)|^(?:is|are|does|should) "
)
_ASKS = re.compile(rf"\?|{_ORDER}(?:give|list|name|tell|describe|provide|return|what|who|which)\b")
# The clause that names what is wanted, up to its end: "Reply with JSON" selects nothing.
_SELECTS = re.compile(
    r"(?:^|[.!?] )(?!reply|respond|answer|use\b|format)[^.!?]*?\b(?:only(?! json)|that|which|who"
    r"|whose|where|with(?! (?:their|its|the|a|an|json)\b)|without|over|under|above|than|top|first"
    r"|last|most|least|except|excluding|(?:larg|small|high|low|lat|earli|cheap|bigg|old|new)est)\b"
)
_NULL = re.compile(r"(?<![a-z])null(?![a-z])")
_DIGITS_OF_A_RECORD = 6


def intent_of(case: Case) -> Intent:
    """An order to extract outweighs the others, which may be a document's first or last line."""
    intents = set(map(_intent_in, _instructions(case)))
    order: tuple[Intent, ...] = ("extract", "invent", "compose")
    return next((intent for intent in order if intent in intents), "unknown")


def _intent_in(instruction: str) -> Intent:
    extracts, composes = _EXTRACT.search(instruction), _COMPOSE.search(instruction)
    if _INVENT.search(instruction) and not (extracts and extracts.start() == 0):
        return "invent"
    if extracts and not (composes and composes.start() < extracts.start()):
        return "extract"
    return "compose" if composes else "unknown"


def holds_a_document(case: Case, found: int, missing: int) -> bool:
    """Whether a prompt has the facts in it, given how many of the answer's values it has."""
    prompt, instruction = case.source.text, "\n".join(_instructions(case))
    lines = prompt[:2000].strip().splitlines()
    figures = [sum(map(str.isdigit, line)) for line in lines]
    has_body = len(prompt) > 300 or len(lines) > 3 or sum(figures[1:]) >= _DIGITS_OF_A_RECORD
    if _EXTRACT.search(instruction):
        return found > 0 or has_body or bool(re.search(r"[:\n]\s*\S", prompt.strip()))
    is_request = _ASKS.search(instruction) or _COMPOSE.search(instruction)
    if has_body:
        # An answer that has nothing of a page of figures was copied from elsewhere.
        is_page = sum(figures) > 24 or sum(map(bool, figures)) >= 3
        return found >= max(missing, 1) or (not found and is_page)
    return not is_request and found >= max(missing, 1) and any(figures)


def selects_rows(case: Case) -> bool:
    """Whether the request may want only some of the rows."""
    return any(map(_SELECTS.search, _instructions(case)))


def leaves_gaps_null(case: Case) -> bool:
    """Whether it extracts, and says what null is for. That word is the same in any language."""
    return any(map(_NULL.search, _instructions(case))) and intent_of(case) == "extract"


def _instructions(case: Case) -> list[str]:
    return [text.lower() for text in case.instructions]
