"""Blank out what asserts nothing: citations, courtesies and "the source does not say"."""

import re

from cove_core import locales
from cove_core.checks.claims.terms import WORD
from cove_core.text.folding import ascii_words

_SOURCE = (
    r"(?:passages?|sources?|documents?|articles?|texts?|context|data|information|excerpts?"
    r"|paragraphs?|tables?|records?|reports?|statements?)"
)
_TELL = (
    r"(?:say|state[sd]?|mention|specif|provid|contain|includ|giv|indicat|explain|address|discuss"
    r"|describ|nam|list|answer|offer|cover|show|tell|detail|disclos|found|availab)"
)
_NOT = r"(?:not|\w+n['’]t)"
_ABSTENTION = re.compile(
    rf"""\b(?:
        {_SOURCE}(?:\ [\w,]+){{0,4}}\ (?:{_NOT}|never)\ (?:\w+ly\ )?{_TELL}
      | information\ (?:on|about|regarding)\ [^.;]{{1,120}}\ {_NOT}\ (?:{_TELL}|given)
      | (?:none|neither)\ of\ the\ (?:\w+\ )?{_SOURCE}
      | {_SOURCE}\ (?:\w+\ )?(?:silent|nothing) | no\ {_SOURCE}\ {_TELL}
      | (?:no|not\ enough|insufficient|{_NOT}\ (?:have|provided?))\ (?:\w+\ ){{0,3}}
        (?:information|mention|details?|data|indication)\b
      | {_NOT}\ (?:\w+ly\ )?(?:mention(?:ed)?|specif(?:y|ied)|stated?|say|disclosed)\b
      | {_NOT}\ (?:\w+\ ){{0,2}}(?:in|from|by)\ the\ (?:\w+\ )?{_SOURCE}
      | (?:unable\ to|cannot|can['’]t|could\ ?n[o'’]t|(?:not\ |im)possible\ to)
        \ (?:\w+\ ){{0,3}}(?:answer|determine|say|tell|confirm|calculate)
      | I\ (?:do\ ?n[o'’]t|cannot|can['’]t|could\ ?n[o'’]t|am\ not|am\ unable) | I['’]m\ not
      | I\ (?:was\ ?n[o'’]t\ able|have\ ?n[o'’]t|was\ unable|won['’]t)
      | (?:is|are|remains?)\ (?:unknown|unclear|unspecified|not\ clear|not\ known)
      | ^(?:unknown|unanswerable|n/a|no\ answer|not\ (?:found|given|provided|known))\W*$
    )""",
    re.I | re.X,
)
# Looking for these first is far quicker than the pattern.
_ABSTENTION_HINTS = (
    *("not", "n't", "n’t", "no ", "none", "never", "neither", "silent", "n/a", "unable", "unans"),
    *("unknown", "unclear", "unspec", "insuff", "imposs"),
)
_COURTESY = re.compile(
    r"""\b(?:hope\ th(?:is|at)\ helps | happy\ to\ help | (?:good|great|excellent)\ question
      | apologi[sz]e(?=,|\ for\ (?:any|the\ (?:conf|incon))) | sorry\ (?:for|to\ hear)
      | ^thanks?\b | (?:as|am)\ an\ ai\b | \bsorry\b | \bapolog | \bglad\ to | \bI\ misspoke
      | ^I\ (?:understand|know\ (?:that['’]s|this|how)|can\ help|checked|looked)\b
      | I['’]m\ afraid(?:\ not)?$
      | ^(?:hi|hello|hey|sure|certainly|absolutely|of\ course|understood|no\ problem|good\ news)\b
      | ^as\ I\ (?:said|mentioned) | (?:just|please)\ (?:tell\ me|ask\b)
    )""",
    re.I | re.X,
)
_REFERRAL = re.compile(
    r"""\b(?:let\ me\ know | feel\ free\ to
      | (?:please|always|should|to|recommend|suggest|^)\ ?
        (?:consult(?:ing)?|check(?:ing)?\ with|seek(?:ing)?\ (?:\w+\ )?(?:advice|guidance))\b
      | i(?:['’]d|\ would)?\ (?:recommend|suggest)\ (?:contact|ask|reach|check|speak)
    )""",
    re.I | re.X,
)
_REFERRAL_HINTS = (
    "let me",
    "feel free",
    "consult",
    "check",
    "seek",
    "i recommend",
    "d recommend",
    "suggest ",
)
# "Happy coding!", but not "It is red!"
_CHEER = re.compile(r"(?!.*(?:\b(?:is|are|was|were|has)|['’]s)\b)[A-Z][a-z]+(?:,? [a-z]+){1,4}!")
# A lead-in with no figure, a short cry in any language, or a footnote's text.
_FRAME = re.compile(
    r"[Hh]ere(?:['’]s| is| are)\b[^\d:]{0,60}:|¡?[^\W\d]{1,12}[!！]|\[\^\w{1,9}\]:.*"
)
_TURN = re.compile(r";|\b(?:but|however|although|though)\b", re.I)
_PAUSE = re.compile(r"[,;:–—]")
_DIGIT = re.compile(r"\d")
_NUMBERED = re.compile(
    r"""\[\^?(?:[a-z]{1,10}[ _:#-]{0,2})?\d{1,3}(?:[,-]\ ?\d{1,3}){0,9}\] | 【[^】]{1,60}】
      | \b(?:passage|source|document|doc|chunk|paragraph|excerpt|step|option|method|response)s?
        \ \#?\d{1,2}\b(?:(?:,|,?\ and|\ &|\ or)\ \d{1,2}\b){0,9}
      | ^\W{0,2}(?:answer|result|context)\ \d{1,2}(?=\W{0,2}:)
      | (?<=[(\[,]\ |.[(\[])(?:pp?\.|pages?)\ ?\d{1,4}(?:[-–]\d{1,4})?(?=[)\]])
      | \b\d{1,4}[-\ ](?:words?|sentences?)\b | \bword\ count:?\ \d+
      | (?<!\S)\(?\d\)""",
    re.I | re.X,
)
_CITATION = re.compile(
    r"(?:\[|(?:assage|ource|ocument|hunk)s? )(\d{1,2}(?:(?:,|,? and| &) ?\d{1,2}){0,9})\b"
)
_REFERENCE = re.compile(
    r"""\[[^\[\]]{1,100}\]\(https?://[^\s)]{1,300}\)
      | (?:[(\[]|^\W{0,2}Sources?:)[^()\[\]]{1,80}\.(?:pdf|docx?|txt|md|html|csv)\b
        [^()\[\]]{0,40}""",
    re.X,
)


def without_asides(sentence: str, *, is_alone: bool) -> str:
    """The sentence with spaces in place of its asides, so that offsets hold."""
    if sentence.endswith(("?", "？")):
        return ""
    if not is_alone and (_CHEER.fullmatch(sentence.strip()) or _FRAME.fullmatch(sentence.strip())):
        return ""
    text = _NUMBERED.sub(blank, sentence) if _DIGIT.search(sentence) else sentence
    if "(" in text or "[" in text or "Source" in text:
        text = _REFERENCE.sub(blank, text)
    lower = text.lower()
    if any(map(lower.__contains__, _ABSTENTION_HINTS)):
        text = _without(_ABSTENTION, text, _TURN)
    if not _DIGIT.search(text) and _abstains_abroad(lower):
        return ""
    for _ in range(2):  # "Hello, and sorry for the wait"
        text = _without(_COURTESY, text, _PAUSE, spares_figures=True)
    if any(map(lower.__contains__, _REFERRAL_HINTS)) and not _DIGIT.search(text):
        text = _without(_REFERRAL, text, _TURN)
    return text


def citations(sentence: str) -> list[int]:
    """The numbers of the passages that a sentence cites."""
    cited = _CITATION.findall(sentence) if _DIGIT.search(sentence) else ()
    return [int(number) for numbers in cited for number in re.findall(r"\d+", numbers)]


def blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _abstains_abroad(lower: str) -> bool:
    """In other languages, a negation with a word such as "mentioned" makes an abstention."""
    said = set(ascii_words(lower) if lower.isascii() else WORD.findall(lower))

    def has(key: str, language: str) -> bool:
        listed = locales.listed(key, language)
        return any(word in (said if WORD.fullmatch(word) else lower) for word in listed)

    if lower.isascii() and locales.listed("mention_words").isdisjoint(said):
        return False
    return any(
        has("mention_words", code) and has("negations", code) for code in locales.languages()
    )


def _without(
    pattern: re.Pattern[str], text: str, border: re.Pattern[str], spares_figures: bool = False
) -> str:
    """Blank an aside as far as the borders around it: what follows a "but" is still a claim."""
    if not (aside := pattern.search(text)):
        return text
    before = [turn.start() for turn in border.finditer(text, 0, aside.start())]
    after = border.search(text, aside.end())
    start, end = before[-1] if before else 0, after.end() if after else len(text)
    if spares_figures and _DIGIT.search(text, start, end):
        start, end = aside.span()
    return text[:start] + " " * (end - start) + text[end:]
