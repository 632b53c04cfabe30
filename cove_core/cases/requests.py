"""The sentence of a message that makes its request, as against a document that it holds."""

import re

from cove_core.text.sentences import find_sentences

INSTRUCTION = re.compile(
    r"""\W*(?:(?:question|q|task|instructions?|user|system):\s*)?(?:(?:please|now|briefly),?\ )?
        (?:you|your|i|answer|respond|reply|use|using|be|do|don['’]t|keep|if|give|tell|explain|list
          |name|describe|say|(?:re)?write|provide|return|include|make|never|always|act|think|read
          |summari[sz]e|tl;?dr|extract|translate|classify|compose|draft|suggest|recommend|advise
          |brainstorm|invent|imagine|critique|implement|create|generate|fix|refactor|debug)\b""",
    re.I | re.X,
)
POINTS_AT_MATERIAL = re.compile(
    r"""\bsummar(?:y|i[sz]e)\b|\btl;?dr\b|^\W*(?:context|passage|document|article|source|text)\W*[:>]
      |\b(?:the|this|these)\ (?:following\ (?:\w+\ ){0,3}|given\ |provided\ |above\ |retrieved\ )?
       (?:context|passages?|documents?|article|sources?|text|table|notes|excerpt|information)\b""",
    re.I | re.X | re.M,
)
_LABEL = re.compile(r"(?:question|query|q|user|human|task): *", re.I)
_ASKS_FOR_ANSWER = re.compile(r"\b(?:answer|question|context)", re.I)
_ENDS = 2000


def request_in(message: str) -> str:
    """A request stands first or last. Empty if no sentence there reads as one."""
    first, last = _sentences(message[:_ENDS])[:2], _sentences(message[-_ENDS:])[:-4:-1]
    opening, colon, _ = first[0].partition(":") if first else ("", "", "")
    # All that follows "Summarise this:" is the document, unless a question is still to come.
    introduces = INSTRUCTION.match(opening) and (colon or POINTS_AT_MATERIAL.search(opening))
    if introduces and not _ASKS_FOR_ANSWER.search(opening):
        return opening
    for sentence in last:
        if label := _LABEL.match(sentence):
            return sentence[label.end() :]
        if sentence.endswith(("?", "？")):
            return sentence
    orders = [s for s in (*last[:1], *first) if INSTRUCTION.match(s) or s.endswith(("?", "？"))]
    return " ".join(dict.fromkeys(orders))


def _sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in find_sentences(text)]
