"""Masks: text that hides a value on purpose, such as `**** 4242`, `j***@x.com` or `[REDACTED]`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HIDDEN = "redacted|masked|hidden|withheld|removed|censored|confidential|hash"
_PERSONAL = "EMAIL|PHONE|CARD|SSN|PERSON|IBAN|IP|ACCOUNT|PASSWORD|SECRET|TOKEN|API_KEY|PII|DOB"
_LABEL = re.compile(
    rf"[\[<({{](?i:(?:[a-z]{{1,20}}[ _]){{0,3}}(?:{_HIDDEN})(?:[ _:][\w :-]{{0,40}})?)[\]>)}}]"
    rf"|[\[<{{](?:[A-Z]{{1,20}}[ _]){{0,2}}(?:{_PERSONAL})(?:[ _][A-Z\d]{{1,20}}){{0,2}}[\]>}}]"
    r"|\bREDACTED\b|(?im:^redacted$)"
)
_BLOT = re.compile(
    r"[*＊•●∗█■]{3,}+|[＊•●█]{2}|[*Xx]{2,64}+(?=@)|(?<=[\u2e80-\ud7ff])\*\*"
    r"|(?<![A-Za-z])(?:X{4,}+|x{4,}+|[Xx]{3}(?=[ -]?[Xx\d]{2}))(?![A-Za-z])"
    r"|(?<![\w.…])(?:\.\.\.|…)(?=\d{4}\b)"
)
_GAP = re.compile(rf"(?:(?:{_BLOT.pattern}|[*Xx]{{2}}(?![A-Za-z]))[ ./-]?)++")
_SHOWN_BEFORE = re.compile(r"(?:\b\d{3,6} |[A-Za-z\d@._+-])*\Z")
# The digits after "**** " belong to the mask, and a word there does not.
_SHOWN_AFTER = re.compile(rf"(?:{_GAP.pattern}|(?<! )[A-Za-z@._+-]|\d){{1,80}}+")
_LONGEST_START = 40
_EMPHASIS = re.compile(r"(?<![A-Za-z\d*])(\*{1,3})(?=\w)([^*\n]{1,300})(?<=\S)\1(?![A-Za-z\d*])")


class Mask(NamedTuple):
    start: int
    end: int
    shown: tuple[str, ...]
    """The pieces that it leaves readable, with "" for an end that it hides. () if it hides all."""


def is_masked(value: object) -> bool:
    """Whether a value is text that holds a mask."""
    return isinstance(value, str) and next(find_masks(value), None) is not None


def find_masks(text: str) -> Iterator[Mask]:
    """First those that name what they hide, and then those that blot out characters."""
    yield from (Mask(*label.span(), ()) for label in _LABEL.finditer(text))
    if "*" in text:  # Markdown's stars hide nothing
        text = _EMPHASIS.sub(lambda bold: bold[2].center(len(bold[0])), text)
        text = text.replace("\n***\n", "\n   \n")
    end = 0
    while blot := _BLOT.search(text, end):
        before = _SHOWN_BEFORE.search(text, max(end, blot.start() - _LONGEST_START), blot.start())
        after = _SHOWN_AFTER.match(text, blot.start())
        assert before and after, "the first may be empty, and the second starts with the blot"
        start, end = before.start(), max(blot.end(), blot.start() + len(after[0].rstrip(" .-")))
        pieces = tuple(piece.strip(" .-") for piece in _GAP.split(text[start:end]))
        yield Mask(start, end, pieces if len(pieces) > 1 and any(pieces) else ())
