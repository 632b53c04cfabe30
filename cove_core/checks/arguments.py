"""A tool's arguments are the model's to choose, but none may contradict the conversation."""

import re
from collections.abc import Iterator
from decimal import Decimal

from cove_core.checks.claims.identifiers import codes_in
from cove_core.checks.fields.leaves import Leaf, leaves_of, unchecked
from cove_core.checks.fields.profiles import singular
from cove_core.checks.protocol import Answer, Result
from cove_core.records import Evidence, Finding
from cove_core.text.folding import words
from cove_core.text.numbers import Number
from cove_core.text.source import Source

_CHOSEN = set(words("query title subject keyword term body message text filename path"))
_PEOPLE = set(words("passenger recipient customer guest patient payee traveler traveller"))
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]{1,200}\w")
_SCALES = (1, 100, 1000, Decimal("0.01"))


def check_arguments(answer: Answer) -> Iterator[Result]:
    """A value that the conversation lacks, where it has an unused one of that kind."""
    source = answer.case.for_prose().source
    leaves = leaves_of(answer.data, answer.case.schema, unchecked(""))
    # An objection to an earlier call repeats its value, which is still the model's own.
    passages = [p for p in source.passages if not p.text.startswith("The tool was not run")]
    asked = [turn.text for turn in answer.case.turns if turn.role == "user"]
    said, used = Source([answer.question, *asked, *passages]), set(words(str(answer.data)))
    for leaf in leaves:
        field = leaf.field
        if field.marked or field.choices or field.words & _CHOSEN or leaf.value == field.default:
            continue
        rivals = _texts(leaf, said) if isinstance(leaf.value, str) else _numbers(leaf, said, asked)
        if rival := next((text for text in rivals if not used.issuperset(words(text))), None):
            message = f'The conversation gives "{rival}", and not "{leaf.value}".'
            yield Evidence(leaf.address, leaf.written, "unsupported", note=message)
            yield Finding(
                "contradicts_request",
                leaf.address,
                message,
                snippet=str(leaf.value),
                suggestion=rival,
                certain=False,
            )


def _texts(leaf: Leaf, said: Source) -> list[str]:
    text = leaf.value
    if not text.strip() or len(text) > 200 or next(said.find(text), None):
        return []
    if _ADDRESS.fullmatch(text):
        return _ADDRESS.findall(said.text)
    if codes_in(text) == [text] or (text.isdecimal() and len(text) > 4):
        others = [*codes_in(said.text), *re.findall(r"(?<![\d.-])\d{5,}(?![\d-])", said.text)]
        return [other for other in others if _shape(other) == _shape(text)]
    is_person = leaf.field.kind == "person" or leaf.field.words & _PEOPLE
    if not (is_person and text.istitle()) or any(
        next(said.find(word), None) for word in text.split()
    ):
        return []
    names = (said.text[name.start : name.end] for name in said.names)
    return [name for name in names if " " in name]


def _shape(code: str) -> str:
    return re.sub(r"[A-Za-z]", "A", re.sub(r"\d", "9", code))


def _numbers(leaf: Leaf, said: Source, asked: list[str]) -> list[str]:
    if type(leaf.value) not in (int, float) or leaf.field.in_list:
        return []
    value = abs(Decimal(str(leaf.value)))
    if any(
        value * scale in said.numbers_by_value
        for scale in _SCALES
        if scale == 1 or leaf.field.kind == "amount"
    ):
        return []
    rivals = [number for number in said.numbers if _counts_the_same(number, leaf, said)]
    # With several, or with a percentage, the value may have been worked out from them.
    is_plain = len({number.values for number in rivals}) == 1 and "%" not in said.text
    factors = (number.values[0] for number in Source(asked or [said.text]).numbers)
    is_multiple = is_plain and any(rivals[0].values[0] * factor == value for factor in factors)
    return [said.text[rivals[0].start : rivals[0].end]] if is_plain and not is_multiple else []


def _counts_the_same(number: Number, leaf: Leaf, said: Source) -> bool:
    if number.currencies:
        return "amount" in leaf.field.words
    following = words(said.text[number.end : number.end + 30])[:1]
    return not number.unit and any(singular(word) in leaf.field.words for word in following)
