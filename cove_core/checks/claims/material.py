"""Tell a prompt that holds material to answer from, from one that only asks."""

import re

from cove_core.checks.claims.terms import DISCOURSE, stems
from cove_core.text.sentences import find_sentences

_INSTRUCTION = re.compile(
    r"""\W*(?:(?:question|q|task|instructions?|user|system):\s*)?(?:please\ )?
        (?:you|your|i|answer|respond|reply|use|using|be|do|don['’]t|keep|if|give|tell|explain|list
          |name|describe|say|write|provide|return|include|make|never|always|act|think|read)\b""",
    re.I | re.X,
)
_OPEN_ENDED = re.compile(
    r"""\b(?:poem|story|haiku|song|joke|essay|slogan|brainstorm|invent|imagine|translate|draft|compose
      |rewrite|suggest|recommend|advice|advise|ideas|critique|classify|sentiment
      |should\ (?:i|we))\b""",
    re.I | re.X,
)
_ASKS_FOR_HELP = re.compile(r"\b(?:how|what) (?:do|can|could) (?:i|we)\b", re.I)
_QUESTION_LABEL = re.compile(r"^(?:question|query|q|user|human): *", re.I)
_POINTS_AT_MATERIAL = re.compile(
    r"""\bsummar(?:y|i[sz]e)\b|\btl;?dr\b|^\W*(?:context|passage|document|article|source|text)\W*[:>]
      |\b(?:the|this|these)\ (?:following\ |given\ |provided\ |above\ )?
       (?:context|passages?|documents?|article|sources?|text|table|notes|excerpt|information)\b""",
    re.I | re.X | re.M,
)
_LEAST_TERMS = 5
_ENDS = 2000


def question_in(prompt: str) -> str | None:
    """What a prompt asks about its own material, which may be empty. None if it holds none."""
    # A request stands at the start or the end of a long prompt.
    ends = prompt if len(prompt) <= 2 * _ENDS else f"{prompt[:_ENDS]}\n{prompt[-_ENDS:]}"
    lines = [ends[start:end].strip() for start, end in find_sentences(ends)]
    questions = [line for line in lines if line.endswith(("?", "？"))]
    statements = [line for line in lines if line not in questions and not _INSTRUCTION.match(line)]
    requests = {lines[0], lines[-1], *questions[-1:]} if lines else set()
    material = set(stems(" ".join(statements))) - DISCOURSE
    if len(material) < _LEAST_TERMS or any(map(_OPEN_ENDED.search, requests)):
        return None
    question = questions[-1] if questions and questions[-1] in lines[:2] + lines[-3:] else ""
    question = _QUESTION_LABEL.sub("", question)
    if _POINTS_AT_MATERIAL.search(ends) and len(material) >= (_LEAST_TERMS if question else 12):
        return question
    if any(map(_ASKS_FOR_HELP.search, requests)):
        return None
    asked = set(stems(question)) - DISCOURSE
    return question if asked and len(asked & material) > 0.6 * len(asked) else None
