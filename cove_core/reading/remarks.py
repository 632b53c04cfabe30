"""What a model says round its answer: refusals, examples and pleasantries."""

import re

_CANNOT = (
    r"(?:I|we)(?: (?:really |simply |just |still )?(?:can['’]?t|cannot|can not|won['’]t|will not"
    r"|could(?:n['’]t| not))|(?: am| are|['’]m|['’]re| was) (?:unable|not able|not allowed"
    r"|not permitted|not going) to)"
)
_DECLINES = re.compile(
    rf"\b(?:{_CANNOT} (?:help(?! but| \w+ing)|assist|comply|fulfil|do th|support|engage|participate"
    r"|provide|create|generate|write|share|give|continue|discuss|answer|process|complete|offer)"
    r"|I (?:must|have to|will have to) (?:respectfully )?(?:decline|refuse)|I refuse to)",
    re.IGNORECASE,
)
_GIVES_UP = re.compile(  # in lower case, which is searched several times faster
    r"i (?<!\wi )(?:can['’]?t|can ?not|won['’]t|will not|could(?:n['’]t| not)|apologi[sz]e"
    r"|do(?:n['’]t| not) (?:have|see|know)|am (?:afraid|not able)|must decline)"
    r"|i['’]m (?:afraid|not able)|sorry|unfortunately|as an ai\b|unable to"
)
_PREAMBLE = re.compile(
    r"[\s*]*+(?:(?:I['’]m|I am|sorry|I apologi[sz]e|apologies|unfortunately|no\b|as an? "
    r"|I understand|I appreciate|thank)[^\n\"“]{0,160})?",
    re.IGNORECASE,
)
_LACKS_FACTS = re.compile(
    r"\b(?:passages?|sources?|context|documents?|text|article|excerpts?|image|data|table"
    r"|(?:given|provided|available|enough|sufficient|more) (?:information|details)"
    r"|information (?:given|provided|available)|without (?:knowing|additional|further))\b",
    re.IGNORECASE,
)
_ANSWERS_ANYWAY = re.compile(r"\b(?:but|however|that said|still)\b|\bhere(?:['’]s| is| are)", re.I)
_OFFERS_OTHER_HELP = re.compile(r"\bI(?: can|['’]d be| would be|['’]m happy| am happy)\b")
_EXAMPLE = re.compile(
    r"\b(?:example|for instance|e\.g\.|template|sample output|(?:this|following|the) format)",
    re.IGNORECASE,
)
_HYPOTHETICAL = re.compile(r"\b(?:would|might|could) (?:look|have)\b|\bif there\b|hypothetic", re.I)
_MADE_UP = ("made up", "made-up", "placeholder", "dummy", "hypothetical", "an example")
_SIGN_OFF = re.compile(
    r"\W*+(?:(?:please )?(?:let me know|feel free|note that)|(?:I )?hope (?:this|that|it)"
    r"|is there anything|(?:if|do|would) you (?:need|have|want|like)|thanks?\b|anything else)",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.!?] )[\s*(]*+(?:correction\**:|(?:oh,? |no,? )?wait[,.!]|actually,|oops|my mistake"
    r"|(?:sorry, )?I (?:made an? (?:mistake|error)|meant|misread))",
    re.IGNORECASE | re.MULTILINE,
)
_SAYS_OMITTED = re.compile(
    r"^\W{0,4}\s?(?:\.\.\.|…)|\b(?:more|other|remaining|additional|rest of the) (?:\w+ )?"
    r"(?:items|rows|entries|fields|records|results|here)\b|\b(?:omitted|truncated|and so on)\b"
    r"|\b\d+ more\b|^\W+etc\b",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 700


def is_sign_off(line: str) -> bool:
    return _SIGN_OFF.match(line) is not None


def says_omitted(comment: str) -> bool:
    return _SAYS_OMITTED.search(comment) is not None


def is_refusal(text: str) -> bool:
    """Whether a reply in prose declines the task. Saying that the source is silent is an answer."""
    if len(text) > _LONGEST_REFUSAL:
        return False
    match = _DECLINES.search(text, 0, 300)
    if not match or not _PREAMBLE.fullmatch(text, 0, match.start()) or _LACKS_FACTS.search(text):
        return False
    turn = _ANSWERS_ANYWAY.search(text, match.end())
    return not turn or _OFFERS_OTHER_HELP.search(text, turn.start()) is not None


def gives_up(text: str) -> int | None:
    """Where a reply that was asked for data says that it has none."""
    match = _GIVES_UP.search(text[:_LONGEST_REFUSAL].lower())
    return match.start() if match else None


def introduces_example(lead_in: str) -> bool:
    sentence = re.split(r"[.!?]\s+(?=[A-Z])|\n\s*\n(?=\w)", lead_in[-160:].rstrip())[-1]
    return _EXAMPLE.search(sentence) is not None or _HYPOTHETICAL.search(sentence) is not None


def disowns(lead_in: str) -> bool:
    """Whether the words before some data say that it is not the answer."""
    lead_in = lead_in[-_LONGEST_REFUSAL:]
    if gives_up(lead_in) is None:
        return "if there were" in lead_in.lower().rpartition(".")[2]
    declines = _DECLINES.search(lead_in)
    is_flat_no = declines is not None and not _ANSWERS_ANYWAY.search(lead_in, declines.end())
    return is_flat_no or introduces_example(lead_in)


def takes_back(closing_words: str) -> bool:
    """Whether the words after some data say that it was made up."""
    start = closing_words[:300].lower()
    return any(word in start for word in _MADE_UP) and gives_up(closing_words) is not None


def corrects_itself(closing_words: str) -> bool:
    """Whether the words after some data say that a part of it is wrong."""
    return _SECOND_THOUGHT.search(closing_words[:_LONGEST_REFUSAL]) is not None
