"""The numbers that a problem gives, each with what its wording says about it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from cove_core.checks.arithmetic.tokens import unit_of
from cove_core.locales import Locale
from cove_core.text.numbers import Number, find_numbers
from cove_core.text.units import Unit

_MULTIPLES = {"twice": 2, "doubl": 2, "thrice": 3, "tripl": 3, "quadrupl": 4}
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_WORDED = re.compile(
    rf"\b(?:(?P<multiple>{'|'.join(_MULTIPLES)})[a-z]{{0,3}}"
    rf"|(?P<count>{'|'.join(_COUNTS)})[ -](?P<part>{'|'.join(_PARTS)})s?"
    r"|(?P<half>half|halve[sd]?)|(?P<dozen>dozens?)|(?P<top>\d{1,4})/(?P<bottom>[1-9]\d{0,3})"
    r"|(?P<clock>\d{1,2}(?::\d\d| ?[ap]\.?m)))\b"
)
_WORD = re.compile(r"[^\W\d_]+|[%/]")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b")
_LABEL = re.compile(r"\b(?:grade|page|room|number|day|week|step|problem|question|level) $")
_PER = re.compile(r"(?:\b(?:per|an?|each|every)|/) (\w+)")
_CLAUSE_END = re.compile(r"[.?!;,]|\d|\band\b|\bbut\b")


@dataclass(slots=True, eq=False)
class Given:
    text: str
    start: int
    forms: tuple[float, ...]
    """Its value, then the other numbers that stand for it in a step: 0.2 and 0.8 for 20%."""
    role: str = "amount"
    """`amount`, `rate`, `factor`, `share`, `gap` (4 fewer than) or `label` (the 3rd day)."""
    unit: str = ""
    in_words: bool = False
    per: str = ""
    """For a rate, what it is counted by: `hour` for "$5 an hour"."""

    @property
    def is_needed(self) -> bool:
        """Whether a solution would be expected to use it."""
        return self.role != "label" and self.forms[0] != 1


def plain(value: Decimal | float) -> float:
    """A value in the form that lets equal numbers meet in a dict."""
    return round(abs(float(value)), 6)


def english_unit(word: str) -> Unit | None:
    return unit_of(word, Locale("en"))


def find_givens(problem: str, language: str) -> list[Given]:
    text = problem.lower()
    worded = list(_worded(text))
    covered = {at for given in worded for at in range(given.start, given.start + len(given.text))}
    found = find_numbers(text, words=True, locale=Locale(language))
    # "31 cents" is found in digits and then as a part of a dollar, and only the first is given.
    numbers = {n.start: n for n in reversed(list(found)) if n.start not in covered}.values()
    givens = [_given(text, n) for n in numbers]
    return sorted(worded + givens, key=lambda given: given.start)


def _worded(text: str) -> Iterator[Given]:
    for match in _WORDED.finditer(text):
        given = Given(match[0], match.start(), (), "share", in_words=not match["top"])
        if match["multiple"]:
            given.forms, given.role = (_MULTIPLES[match["multiple"]],), "factor"
        elif match["dozen"]:
            given.forms, given.role = (12,), "label"
        elif match["clock"]:
            given.forms, given.role = tuple(map(float, re.findall(r"\d+", match[0]))), "label"
        else:
            top = int(match["top"] or _COUNTS.get(match["count"], 1))
            bottom = int(match["bottom"] or _PARTS.get(match["part"], 2))
            share = top / bottom
            forms = (share, bottom, 1 - share, 1 + share, 100 * share, top)
            given.forms = tuple(plain(form) for form in forms if form != 1) or (1,)
            if match["count"] in ("a", "an") and not text.startswith((" of", " as"), match.end()):
                given.role = "label"  # a third friend
        yield given


def _given(text: str, number: Number) -> Given:
    start, end, values = number.start, number.end, number.values + number.unscaled
    before, after = text[max(0, start - 40) : start], text[end : end + 50]
    words = _WORD.findall(_CLAUSE_END.split(after, maxsplit=1)[0])
    lead = _WORD.findall(_CLAUSE_END.split(before)[-1])
    value = plain(values[0])
    given = Given(text[start:end], start, tuple(map(plain, values)), in_words=text[start].isalpha())
    given.unit = "$" if number.currencies and not number.unit else _unit_name(words)
    if words[:1] in (["%"], ["percent"]):
        share = value / 100
        others = (share, 1 - share, 1 + share, 100 - value, 100 + value)
        given.forms += tuple(map(plain, (*others, 1 / share if share else 0)))
        given.role, given.unit = "share", "%"
    elif _ORDINAL.match(after) or _LABEL.search(before) or _is_year(given, lead):
        given.role = "label"
    elif value <= 10 and lead[-1:] in (["the"], ["these"], ["all"], ["his"], ["her"], ["their"]):
        given.role = "label"  # "the three girls" counts what the problem has already listed
    elif words[:1] == ["times"] and not {"a", "per", "each"} & set(words[1:2]):
        given.role = "factor"
    elif {"more", "less", "fewer", "older", "younger", "than"} & set(words[:4]):
        given.role = "gap" if "than" in words else "amount"
    elif {"per", "each", "every", "/", "apiece"} & {*words[:4], *lead[-6:]} or (
        {"a", "an"} & set(words[:2])
    ):
        given.role = "rate"
    if per := _PER.search(" ".join(words[:8])):
        given.per = per[1]
    if unit := english_unit(given.unit):
        given.forms += tuple(plain(value * factor) for factor in _RESCALE.get(unit.dimension, ()))
    if words[:1] == ["dozen"]:
        given.forms += (value * 12,)
    return given


_RESCALE = {"money": (0.01, 100), "duration": (1 / 60, 60)}


def _unit_name(words: list[str]) -> str:
    named = [word for word in words[:2] if word not in ("more", "fewer", "less", "extra")]
    return named[0] if named else ""


def _is_year(given: Given, lead: list[str]) -> bool:
    return len(given.text) == 4 and 1900 <= given.forms[0] < 2100 and lead[-1:] == ["in"]
