"""How a right value may differ from the source's words: spelt out, inflected or translated."""

import re
from collections import defaultdict
from itertools import islice, pairwise

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf
from cove_core.text.folding import Place, abbreviates, words

_STEM = 4
_NEARBY_CHARS = 40
_NEXT_NAME = re.compile(r" [A-Z]")
_CAPITALS = re.compile(r"\b[A-Z]\d?[A-Z]{1,4}\b")
_WORD_AND_FIGURE = re.compile(r"(?P<word>[^\W\d_]{2,20}) ?(?P<figure>\d[\d.]{0,8})")
_WORD_BEFORE = re.compile(r"\b([^\W\d_]+) ?\Z")
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_MAX_ABBREVIATIONS = 2000


def abbreviation_of(document: Document, leaf: Leaf) -> Place | None:
    """Where the source has "CEO" for "Chief Executive Officer", or "HTN" for "Hypertension"."""
    if not isinstance(leaf.value, str) or leaf.field.kind not in ("other", "name", "organisation"):
        return None
    terms = words(leaf.value[:200]) or [""]
    initials = "".join(term[:1] for term in terms)
    for short, place in document.index(_abbreviations).get(initials[:1], {}).items():
        is_acronym = initials == short or (
            len(short) > 2 and (initials[:-1] == short or short[:-1] == initials)
        )
        is_telling = len(short) > 2 or leaf.field.kind == "other"  # "PT" is not the city of Porto
        if is_acronym or (is_telling and len(terms) == 1 and abbreviates(short, terms[0])):
            return None if leaf.outcome.code == "near_miss" else place
    return None


def with_the_same_figure(document: Document, leaf: Leaf) -> Place | None:
    """Where the source has "Fiscal 2019" for "FY2019", or "win 11" for "Windows 11"."""
    parts = _WORD_AND_FIGURE.fullmatch(leaf.value) if isinstance(leaf.value, str) else None
    if not parts or leaf.field.kind == "identifier":
        return None
    own = parts["word"].lower()
    for start, end in document.find(parts["figure"]):
        if before := _WORD_BEFORE.search(document.text, max(start - _NEARBY_CHARS, 0), start):
            theirs = before[1].lower()
            is_initials = (
                parts["word"].isupper() and own[0] == theirs[0] and len(own) < 4 < len(theirs)
            )
            if is_initials or (len(theirs) > 2 and own.startswith(theirs)):
                return before.start(), end
    return None


def shares_a_stem(document: Document, leaf: Leaf) -> bool:
    stems = document.index(_stems)
    return any(term[:_STEM] in stems for term in words(leaf.value[:200]))


def is_own_wording(value: object) -> bool:
    """A remark in lower case or an abbreviation, where a name would have to be quoted."""
    if not isinstance(value, str):
        return False
    is_sentence = value[1:].islower() and value.count(" ") >= 3
    return value.islower() or is_sentence or (value.isupper() and len(value) <= 4)


def is_shortened(document: Document, value: str, near: Place) -> bool:
    """Each word is in the source, or short for one near the place: "Travis County, TX"."""
    nearby = words(document[max(near[0] - _NEARBY_CHARS, 0), near[1] + _NEARBY_CHARS])
    nearby += [first[:1] + second[:1] for first, second in pairwise(nearby)]  # "US"
    terms = words(value.replace(".", ""))
    shortened = [term for term in terms if term not in nearby and not document.find(term)]
    return all(len(term) <= 3 and any(abbreviates(term, w) for w in nearby) for term in shortened)


def is_paraphrase(document: Document, leaf: Leaf) -> bool:
    """Most of its words have their stem in the source: "teacher" for "she teaches"."""
    stems = document.index(_stems)
    content = [term for term in words(leaf.value) if len(term) > 2]
    shared = [term for term in content if term[:_STEM] in stems]
    if not shared or 2 * len(shared) != len(content):
        is_lettered = re.search(r" [A-Z]$", leaf.value)  # "Room C" is not "Room B"
        return 2 * len(shared) > len(content) and not is_lettered
    # "Apache Spark" completes "Spark", but "Hotel Rex" is not "Hotel Aurora".
    places = document.find(shared[0])
    return bool(places) and not _NEXT_NAME.match(document.text, places[0][1])


def is_inflected(value: str, written: str) -> bool:
    """Whether only the endings differ, as the plural's do in "pizzas" and the cases' in Russian."""
    own, theirs = words(value), words(written)
    if _CYRILLIC.search(written) and len(own) == len(theirs):
        return all(b.startswith(a[:-1]) for a, b in zip(own, theirs, strict=True))
    return written.islower() and [w.rstrip("s") for w in own] == [w.rstrip("s") for w in theirs]


def is_translated(document: Document, value: str) -> bool:
    """Whether the value is in Latin letters, and much of the source in others."""
    letters = [char for char in document.text[:500] if char.isalpha()]
    is_foreign = 4 * sum(letter > "\u036f" for letter in letters) > len(letters)
    return is_foreign and value.isascii() and not any(map(str.isdigit, value))


def _abbreviations(document: Document) -> dict[str, dict[str, Place]]:
    """By first letter. A text that is mostly in capitals does not show which they are."""
    found: dict[str, dict[str, Place]] = defaultdict(dict)
    if not document.is_in_capitals:
        for match in islice(_CAPITALS.finditer(document.text), _MAX_ABBREVIATIONS):
            found[match[0][0].lower()].setdefault(match[0].lower(), match.span())
    return found


def _stems(document: Document) -> set[str]:
    return {word.text[:_STEM] for word in document.source.words}
