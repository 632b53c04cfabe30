"""Wrong values for a field, of the kinds that real models give."""

import re
from random import Random
from typing import Any

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.text.folding import UNSPACED, Place, fold

_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+")
_DIGIT = re.compile(r"\d")
_LONGEST_RIVAL = 60


def wrong_values(
    document: Document, leaf: Leaf, leaves: list[Leaf], within: set[int] | None, random: Random
) -> list[Any]:
    """One of each kind that applies, shuffled. `within` limits the offsets that they come from."""

    def is_shown(place: Place | None) -> bool:
        return bool(place) and (within is None or {place[0], place[1] - 1} <= within)

    if isinstance(leaf.value, bool):
        return [not leaf.value]
    if leaf.field.choices:
        others = [x for x in leaf.field.choices if x != leaf.value]
        return random.sample(others, len(others))
    filled = [x for x in leaves if is_shown(x.outcome.place) and not x.is_empty]
    kinds = [
        [x.value for x in filled],
        [x.value for x in filled if _is_alike(x, leaf)],
        [x.value for x in filled if x.field is leaf.field],
        [document[place] for place in _lookalikes(document, leaf) if is_shown(place)],
    ]
    if not leaf.is_empty:
        kinds.append([None] if leaf.siblings and random.random() < 0.7 else [])
        kinds.append(_cut_or_stretched(document, leaf, random))
        kinds.append(_miscounted(leaf, random))
    is_plain_item = leaf.field.in_list and not leaf.siblings
    right = [x.value for x in leaves if x.path[:-1] == leaf.path[:-1]] if is_plain_item else []
    taken = {_gist(value) for value in (leaf.value, *right)}
    wrong = []
    for values in kinds:
        if new := [value for value in values if _gist(value) not in taken]:
            wrong.append(random.choice(new))
            taken.add(_gist(wrong[-1]))
    random.shuffle(wrong)
    return wrong


def real_mistakes(gold: dict[str, Any], reply: dict[str, Any]) -> dict[str, Any]:
    """Only the clear ones: a value that holds the right one, or is part of it, may be as good."""

    def differs(right: Any, given: Any) -> bool:
        if isinstance(right, list | dict) or isinstance(given, list | dict):
            return False
        own, other = _gist(right), _gist(given)
        return bool(own) != bool(other) or not (own in other or other in own)

    return {key: reply[key] for key in gold if key in reply and differs(gold[key], reply[key])}


def _gist(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else fold(str(value))


def _is_alike(one: Leaf, other: Leaf) -> bool:
    if other.is_empty:
        return one.field.kind == other.field.kind
    return _shape(one.value) == _shape(other.value)


def _shape(value: object) -> tuple[bool, bool, bool]:
    text = str(value)
    return isinstance(value, str), bool(_DIGIT.search(text)), text[:1].isupper()


def _lookalikes(document: Document, leaf: Leaf) -> list[Place]:
    """The source's other dates for a date, its other numbers for a number, and so on."""
    source, own = document.source, leaf.outcome.place
    if own and (cell := source.cell_at(own[0])) and cell.row >= 0:
        table = next(table for table in source.tables if table.start <= own[0] < table.end)
        rows = range(max(cell.row - 1, 0), min(cell.row + 2, len(table)))
        cells = (other for row in rows for other in table.row(row))
        found = [x for x in cells if x.column == cell.column or x.row == cell.row]
    elif not own:
        found = [*source.dates, *source.numbers, *source.names]
    elif document.dates_at(own):
        found = source.dates
    else:
        found = source.numbers if _DIGIT.search(document[own]) else source.names
    places = [(x.start, x.end) for x in found if 0 < x.end - x.start <= _LONGEST_RIVAL]
    return [x for x in places if not own or x[1] <= own[0] or x[0] >= own[1]]


def _cut_or_stretched(document: Document, leaf: Leaf, random: Random) -> list[str]:
    """A part of the value, or the value with the words that follow it."""
    if not (isinstance(leaf.value, str) and (place := leaf.outcome.place)):
        return []
    text = document[place]
    words = list(_WORD.finditer(text))
    if len(words) > 1 and random.random() < 0.8:
        cut = random.randrange(1, len(words))
        parts = text[: words[cut - 1].end()], text[words[cut].start() :]
        # To lose an article is no mistake.
        return [part for part in parts if len(text) - len(part) > 4 or not text.isascii()]
    after = list(_WORD.finditer(document.text, place[1], document.line_end(place[1])))[1:4]
    return [document.text[place[0] : word.end()] for word in after]


def _miscounted(leaf: Leaf, random: Random) -> list[float]:
    """The rules catch a changed number that was copied, but not one that was worked out."""
    if isinstance(leaf.value, int | float) and (not leaf.outcome.place or random.random() < 0.1):
        return [leaf.value + 1, leaf.value - 1, leaf.value * 10]
    return []
