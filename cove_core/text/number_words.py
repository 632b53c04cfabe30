"""English numbers in words, and the commonest number words of other languages."""

import re
from collections.abc import Iterator
from decimal import Decimal

_SCALE_WORDS = {
    2: "hundred",
    3: "thousand tausend tsd mille ribu",
    5: "lakh lakhs",
    6: "million millions mn mln mio millionen millón millones milhão milhões milioni miljoen juta",
    7: "crore crores",
    9: "billion billions bn bln mrd milliarde milliarden milliard milliards miliardi miljard",
    12: "trillion trillions tn trn",
}
SCALES = {word: power for power, words in _SCALE_WORDS.items() for word in words.split()}
"""The power of ten that each word stands for."""

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: value for value, word in enumerate(_UNITS.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_ABROAD = (
    "ein eine einen un une uno una um uma 一",
    "zwei deux dos dois duas twee 二 两",
    "drei trois tres tre drie 三",
    "vier quatre cuatro quattro quatro 四",
    "funf cinq cinco cinque vijf 五",
    "sechs seis sei zes 六",
    "sieben sept siete sette sete zeven 七",
    "acht huit ocho otto oito 八",
    "neun neuf nueve nove negen 九",
    "zehn dix diez dieci dez tien 十",
)
WORDS_ABROAD = {Decimal(value): words.split() for value, words in enumerate(_ABROAD, 1)}
"""One to ten in other languages, folded. Too many are also English words to be read as numbers."""

_LARGE = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_MULTIPLIERS = {"dozen": 12, "hundred": 100}

_FACTOR = "|".join([*_MULTIPLIERS, *_LARGE])
_FIRST = re.compile(rf"\b(?:{'|'.join(_SMALL)}|a(?= (?:{_FACTOR})\b))\b", re.I | re.ASCII)
_NEXT = re.compile(rf"( and |[ -])({'|'.join(_SMALL)}|{_FACTOR})\b", re.I | re.ASCII)


def find_number_words(
    text: str, start: int, end: int
) -> Iterator[tuple[int, int, tuple[Decimal, ...]]]:
    """The start, end and readings of each number such as "two hundred and five"."""
    while first := _FIRST.search(text, start, end):
        value, start = _read_on(first, end)
        yield first.start(), start, (Decimal(value),)


def _read_on(first: re.Match[str], end: int) -> tuple[int, int]:
    """Take words for as long as they make one number: "one two" is two numbers."""
    total, group, position = 0, _SMALL.get(first[0].lower(), 1), first.end()
    while following := _NEXT.match(first.string, position, end):
        word, after_and = following[2].lower(), following[1].lower() == " and "
        if word in _SMALL and _has_room(total + group, _SMALL[word], after_and):
            group += _SMALL[word]
        elif word in _MULTIPLIERS and 0 < group < 100 and not after_and:
            group *= _MULTIPLIERS[word]
        elif word in _LARGE and group and not after_and:
            total, group = total + group * _LARGE[word], 0
        else:
            break
        position = following.end()
    return total + group, position


def _has_room(so_far: int, addend: int, after_and: bool) -> bool:
    if so_far >= 100 and so_far % 100 == 0:
        return True
    return not after_and and so_far % 100 >= 20 and so_far % 10 == 0 and 0 < addend < 10
