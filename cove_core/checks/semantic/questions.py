"""What the model is asked about a claim. Training builds its inputs with this code too."""

import json
import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.semantic.excerpts import Excerpt, Segments
from cove_core.checks.semantic.terms import terms
from cove_core.text.folding import Place, fold
from cove_core.text.masks import is_masked
from cove_core.text.source import Source

Kind = Literal["field", "null", "label", "derived", "sentence", "place"]
"""Of a "place", only where it stands is judged, and not where it starts and ends."""

NOTHING = "not given"
_MOST_OPTIONS = 8
_MOST_CELLS = 3
_MOST_PLACES = 8
_LONGEST_CELL = 50
_LONGEST_NAME = 120
_LONGEST_DESCRIPTION = 140
_LONGEST_REQUEST = 200
_LONGEST_VALUE = 200
_LONGEST_SENTENCE = 600
_KEY_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_\s]+")


@dataclass(slots=True)
class Question:
    """The model reads the excerpt once, points at the topic's value, and judges each answer."""

    kind: Kind
    topic: str
    """The field's name and description. Empty for a sentence."""
    setting: str
    """The row's other cells, and the request."""
    excerpt: Excerpt
    answers: list[str]
    """The claim first, and then its rivals."""
    places: list[Place] = field(default_factory=list)
    """Where the excerpt has the claimed value."""
    fellows: list[Place] = field(default_factory=list)
    """Where it has the other items of the same list, which are no rivals."""


def can_be_asked(document: Document, leaf: Leaf) -> bool:
    """Not a dictionary's key, a masked value, or text that the model was to make up."""
    if leaf.position is not None or (leaf.field.marked and leaf.field.role == "free"):
        return False
    if leaf.is_empty or rival_options(leaf):
        return True
    text = str(leaf.value)
    if len(text) > _LONGEST_VALUE or is_masked(text) or not fold(text):
        return False
    return leaf.field.role != "free" or bool(places_of(document, leaf))


def field_question(
    document: Document, leaf: Leaf, request: str, fellows: list[Leaf], size: int
) -> Question:
    name, cells, request = _name(leaf), _other_cells(leaf), _shortened(request)
    description = leaf.field.description[:_LONGEST_DESCRIPTION]
    own, places = answer_of(document, leaf), places_of(document, leaf)
    rivals = [_in_words(option) for option in rival_options(leaf)]
    weighted = {request: 0.4, " ".join(rivals): 0.4, description: 0.5, own: 0.7, name: 1, cells: 1}
    if better := leaf.outcome.better:
        weighted[document[better][:_LONGEST_VALUE]] = 1
    sought = {term: weight for text, weight in weighted.items() for term in terms(text)}
    excerpt = document.source.index(Segments).excerpt(sought, places, size)
    found = places_in(excerpt, document, leaf)
    is_repeat = set(terms(description)) <= {*terms(name), "the"}
    return Question(
        "null" if leaf.is_empty else "label" if rivals else "field" if found else "derived",
        name if is_repeat else f"{name} ({description})",
        ". ".join(filter(None, (cells, request))),
        excerpt,
        [own, *rivals],
        found,
        [place for other in fellows for place in places_in(excerpt, document, other)],
    )


def sentence_question(source: Source, sentence: str, request: str, size: int) -> Question:
    sentence, request = sentence[:_LONGEST_SENTENCE], _shortened(request)
    sought = dict.fromkeys(terms(request), 0.3) | dict.fromkeys(terms(sentence), 1.0)
    excerpt = source.index(Segments).excerpt(sought, [], size)
    return Question("sentence", "", request, excerpt, [sentence])


def answer_question(source: Source, answer: str, request: str, size: int) -> Question:
    """A few words that answer a question are asked about like a field that it describes."""
    request = _shortened(request)
    sought = dict.fromkeys(terms(answer), 0.7) | dict.fromkeys(terms(request), 1.0)
    places = list(islice(source.find(answer), _MOST_PLACES))
    excerpt = source.index(Segments).excerpt(sought, places, size)
    return Question("place", f"answer ({request})", "", excerpt, [answer], excerpt.find(answer))


def fellows_of(leaf: Leaf, leaves: list[Leaf]) -> list[Leaf]:
    """The other items of a list of plain values."""
    if leaf.siblings or not leaf.field.in_list:
        return []
    return [x for x in leaves if x.path[:-1] == leaf.path[:-1] and x.value != leaf.value][:30]


def answer_of(document: Document, leaf: Leaf) -> str:
    """The value in the source's own words, where the rules have found it there."""
    if leaf.is_empty:
        return NOTHING
    is_found = leaf.outcome.place and not (leaf.outcome.code or rival_options(leaf))
    if is_found and leaf.outcome.place and len(document[leaf.outcome.place]) <= _LONGEST_VALUE:
        return " ".join(document[leaf.outcome.place].split())
    return _in_words(leaf.value)


def places_of(document: Document, leaf: Leaf) -> list[Place]:
    if leaf.is_empty or isinstance(leaf.value, bool):
        return []
    own = [leaf.outcome.place] if leaf.outcome.place else []
    return list(dict.fromkeys([*own, *leaf.places, *document.find(answer_of(document, leaf))]))


def places_in(excerpt: Excerpt, document: Document, leaf: Leaf) -> list[Place]:
    known = places_of(document, leaf)
    spelt = excerpt.find(answer_of(document, leaf)) if known else []
    return sorted({*filter(None, map(excerpt.from_source, known)), *spelt})


def rival_options(leaf: Leaf) -> list[object]:
    """The other values of a boolean or an enum."""
    options = (True, False) if isinstance(leaf.value, bool) else leaf.field.choices
    return [x for x in options if x is not None and x != leaf.value][:_MOST_OPTIONS]


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_LONGEST_VALUE].replace("_", " ")


def _name(leaf: Leaf) -> str:
    keys = [step[:_LONGEST_NAME] for step in leaf.path if isinstance(step, str)]
    return " > ".join(map(_key_in_words, keys[-3:]))[-_LONGEST_NAME:] or "value"


def _key_in_words(key: str) -> str:
    return _KEY_BREAK.sub(" ", key).strip().lower()


def _other_cells(leaf: Leaf) -> str:
    """What tells a row from the other rows of its list."""
    cells = (
        f"{_key_in_words(key[:_LONGEST_CELL])}: {str(value)[:_LONGEST_CELL]}"
        for key, value in (leaf.siblings if leaf.field.in_list else {}).items()
        if key != leaf.path[-1] and type(value) in (str, int, float) and value != ""
    )
    return "; ".join(cell for cell, _ in zip(cells, range(_MOST_CELLS), strict=False))


def _shortened(request: str) -> str:
    """A long request tends to start with the task and to end with its subject."""
    if len(request) > _LONGEST_REQUEST:
        request = f"{request[: _LONGEST_REQUEST // 4]} ... {request[-3 * _LONGEST_REQUEST // 4 :]}"
    return " ".join(request.split())
