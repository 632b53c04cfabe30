"""Reasons why something that reads as a false equation may not be one."""

import re

from cove_core.checks.arithmetic.agreement import Side, numbers
from cove_core.checks.arithmetic.evaluation import OPERATORS
from cove_core.checks.arithmetic.tokens import EQUALS, MONEY_SCALES, Token, unit_of

_CHANGES_NEXT = re.compile(
    r"\b(?:than|twice|half|double|triple|times|from|step|day|week|month|year|case|option|part|log"
    r"|ln|sin|cos|tan|negative|(?<!['’])[b-hj-z]|(?:half|third|quarter|\w{3,6}th|percent|root|square"
    r"|cube|average|mean|\d+ \w+)s? of)[ $€£]{0,3}$",
    re.IGNORECASE,
)
_FRACTION_WORD = re.compile(r"halves|thirds?|quarters?|fourths?|fifths?|tenths?")
_COMPARATIVES = ("more", "less", "fewer", "short")
_GROUPED_BY_SPACE = re.compile(r"\d \d{3}")
NOT_ASSERTED = re.compile(
    r"\b(?:mod|modulo|binary|hex|hexadecimal|octal|base[ -]\d+|false|incorrect|wrong|not true"
    r"|contradiction|impossible)\b|\\[pb]mod",
    re.IGNORECASE,
)


def starts_earlier(text: str, before: Token, first: Token) -> bool:
    """Whether the left side may be only the end of something longer: `half of 10 + 2`."""
    if before.kind == "word" or before.words:
        lead_in = _CHANGES_NEXT.search(text, max(0, first.start - 30), first.start)
        return before.end == first.start or bool(lead_in)
    if before.text == ":":
        return before.end == first.start
    return before.kind not in ("stop", "open", *EQUALS)


def ends_later(last: Token, after: Token) -> bool:
    """Whether the right side may be only the start of something longer: `= 2 + x`."""
    if last.words:
        compares = last.words[0] in _COMPARATIVES and len(last.words) < 3 and after.kind == "number"
        return compares or bool(_FRACTION_WORD.fullmatch(last.words[0]))
    if after.text == ":":
        return after.start == last.end
    return after.kind in OPERATORS or after.kind in ("number", "other", "unknown", "frac", "root")


def is_other_notation(left: Side, sign: Token, right: Side) -> bool:
    return (
        _has_variable(left + right)
        or (sign.kind == "is" and _is_plain_sentence(left))
        or _is_share_or_range(left, right)
        or _has_unlike_terms(left, numbers(right)[0])
    )


def _has_variable(tokens: Side) -> bool:
    for token in tokens:
        word = token.words[0].rstrip("^23²³") if token.words else ""
        if (word in ("a", "k") and len(token.words) > 1) or (
            token.money and word in ("a", *MONEY_SCALES)
        ):
            continue  # $5 a day, $5k
        if (len(word) == 1 and not unit_of(word)) or word in ("pi", "xy", "ab"):
            return True
        if token.words[:2] in (["per", "x"], ["per", "n"]):
            return True
    # `2m + 3 = 7` is algebra, while `2 m + 3 m = 5 m` is a length.
    has_letter = any(
        len(token.words[0]) == 1
        for token in tokens
        if token.words and token.unit and not token.money
    )
    return has_letter and not numbers(tokens)[-1].words


def _is_plain_sentence(left: Side) -> bool:
    """`3 times 4 is 12` is a sum, but `the 2019-2020 season is 5 games short` is not."""
    spoken = [
        t.text for t in left if t.kind in OPERATORS and len(t.text) > 1 and t.text[0].isalpha()
    ]
    return not spoken or ("of" in spoken and bool(left[-1].words))


def _is_share_or_range(left: Side, right: Side) -> bool:
    """`1/4 = 20 students` and `90-100 = 4 points` define something, and compute nothing."""
    if left[-1].words[:1] == ["of"]:
        return True
    if len(left) != 3 or len(numbers(left)) != 2 or left[0].values >= left[2].values:
        return False
    low, between, high = left
    result = numbers(right)[0]
    if between.kind == "over":
        is_count = result.values[0] >= 1 and "." not in result.text and not result.percent
        return is_count or bool(high.words) or (result.money and result.values[0] >= 1)
    is_range = between.kind == "minus" and low.end == between.start and right[0].kind != "minus"
    return is_range and result.values[0] != high.values[0] - low.values[0]


def _has_unlike_terms(left: Side, result: Token) -> bool:
    operands = numbers(left)
    everything = [*operands, result]
    if any(number.clock for number in everything):  # a ratio, such as 3:20
        return not all(number.unit and number.unit.dimension == "duration" for number in everything)
    spaced = [bool(_GROUPED_BY_SPACE.search(number.text)) for number in everything]
    if spaced[0] and sum(spaced) == 1:  # two numbers side by side
        return True
    if result.percent or not {token.kind for token in left} & OPERATORS <= {"plus", "minus"}:
        return False
    # `20% + 30% = 15 students`, `2 adults + 3 children = $50`
    is_price_list = result.money and all(number.words and not number.unit for number in operands)
    return is_price_list or all(number.percent for number in operands)
