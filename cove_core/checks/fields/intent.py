"""What the request asks for, which decides whether a value has to stand in the source."""

import re
from typing import Literal

Intent = Literal["extract", "compose", "invent", "unknown"]

_ORDER = r"(?:^|[.!?:\n]\s{0,4}|\b(?:please|and|then|you|to) )"
_EXTRACT = re.compile(
    r"extra[ciehíy]|\bpars(?:e|ing)\b|\bpull (?:out|the)|\btranscribe|\bfill (?:in|out)|estrai"
    r"|\b(?:from|in|of|on) (?:this|these|the following|the (?:text|document|passage|e-?mail))\b"
    r"|\b(?:text|document|receipt|invoice|e-?mail|table|contract) (?:below|above)|提取|抽出"
)
_INVENT = re.compile(
    rf"{_ORDER}(?:invent|imagine|make up|brainstorm|come up with|translate|erfinde|übersetze"
    r"|inventa|traduce|inventez?|tradui[st])\b"
    r"|\b(?:fictional|fictitious|imaginary|made-up|fake|dummy|mock|synthetic|random)\b"
    r"|\b(?:generate|create)\b[^.\n]{0,30}\b(?:test|sample|example|new|similar|more)\b"
)
_COMPOSE = re.compile(
    rf"{_ORDER}(?:classify|categori[sz]e|rate|review|assess|evaluate|grade|judge|summari[sz]e"
    r"|suggest|recommend|propose|plan|draft|write|rewrite|generate|create|design|estimate|predict"
    r"|calculate|convert|compute|triage|route|decide|analy[sz]e|answer|explain"
    r"|how (?:many|much|long))\b"
    r"(?! (?:\w+ ){0,2}json\b)|^(?:is|are|does|should) "
)
_ASKS = re.compile(rf"\?|{_ORDER}(?:give|list|name|tell|describe|provide|return|what|who|which)\b")
_SELECTS = re.compile(
    r"\b(?:only|that|which|who|whose|where|with|without|over|under|above|than|top|first|last"
    r"|most|least|except|excluding|\w{3,}est)\b"
)
_DIGITS_OF_A_RECORD = 6


def intent_of(request: str) -> Intent:
    instruction = _instruction(request)
    extracts = _EXTRACT.search(instruction)
    if extracts and extracts.start() == 0:
        return "extract"
    if _INVENT.search(instruction):
        return "invent"
    composes = _COMPOSE.search(instruction)
    if extracts and not (composes and composes.start() < extracts.start()):
        return "extract"
    return "compose" if composes else "unknown"


def holds_a_document(prompt: str, found: int, missing: int) -> bool:
    """Whether a prompt has the facts in it, given how many of the answer's values it has."""
    instruction = _instruction(prompt)
    lines = prompt[:2000].strip().splitlines()
    figures = [sum(map(str.isdigit, line)) for line in lines]
    has_body = len(prompt) > 300 or len(lines) > 3 or sum(figures[1:]) >= _DIGITS_OF_A_RECORD
    if _EXTRACT.search(instruction):
        return found > 0 or has_body or bool(re.search(r"[:\n]\s*\S", prompt.strip()))
    is_request = _ASKS.search(instruction) or _COMPOSE.search(instruction)
    if has_body:
        # An answer that has nothing of a page of figures was copied from elsewhere.
        is_page = sum(figures) > 24 or (not is_request and sum(map(bool, figures)) >= 3)
        return found >= max(missing, 1) or (not found and is_page)
    return not is_request and found >= max(missing, 1) and any(figures)


def selects_rows(request: str) -> bool:
    """Whether the request may want only some of the rows."""
    return bool(_SELECTS.search(request[:300].lower().partition("\n")[0]))


def _instruction(request: str) -> str:
    """A prompt with a document in it gives its orders first or last."""
    if len(request) > 400:
        request = request[:250] + "\n" + request[-150:]
    return request.lower().strip()
