"""The label that a value stands beside, and the value that stands beside a field's label."""

import re
from collections.abc import Iterator
from itertools import islice

from cove_core import locales
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt
from cove_core.checks.fields.profiles import singular, split_key
from cove_core.text.folding import Place, find_words, fold, words

# A label starts its line or cell. It is read backwards, from the value.
_LABEL_BACKWARDS = re.compile(r"[\W_]{0,40}((?:[^\W\d]|[ .'/-](?! )){2,40})")
_LEAD_IN = re.compile(r"""[ \t"'*.#)]{0,40}(?:[:=：|\t][ \t"'*#|]{0,40}(?:\r?\n[ \t]{0,40})?)?""")
_CELL_END = re.compile(r'\s{2}|[\t\n|;"]|\.\s|$')
_STARTS_CELL = re.compile(r"""(?:^|[\n|;,{\t]|\s\s|\.\s)[\s"'*#-]*\Z""")
_OWN_LABEL = re.compile(r"[a-z]{3}[a-z .]{0,24}[:#. ][:# ]{0,3}(?<=[ #])(?=[a-z(+-]{0,5}\d)")
_LINK = re.compile(r"(?: (?:is|was|were|are|of)| ?[:=]) (?=\D{0,4}\d)")
_NAMED_FIGURE = re.compile(
    r"""(?<!\w)([^\W\d]{1,40}+)(?: (?:number|no|nr|id)\b)?[ \t"':=#.]{1,4}+[$€£]?"""
    r"((?:[a-z]{1,8}[-/_]?)?-?\d(?:[\w/-]|[.,]\d){0,40})"
)
_LINKS = frozenset({"is", "was", "were", "are", "of"})
_SENTENCE_END = re.compile(r"(?<=\w{3})\. [A-Z]")
_COLON = re.compile("[:：]")
_SHORT_FORMS = {"number": ("no", "nr", ""), "id": ("no", "number", "")}
_PRECISE_KINDS = ("identifier", "phone", "link", "date", "moment")
_MAX_SIBLINGS = 60


def label_before(document: Document, start: int) -> list[str]:
    """The words before a value on its line, or on the line above if it has the line to itself."""
    before = document.text[start - 80 if start > 80 else 0 : start]
    match = _LABEL_BACKWARDS.match(before[::-1])
    return split_key(match[1][::-1]) if match else []


def label_spellings(leaf: Leaf) -> Iterator[str]:
    """The key, and the ways to shorten it: "invoice number", "invoice no" and "invoice #"."""
    if label := leaf.field.label:
        yield label
        head = leaf.field.name.rpartition(" ")[2]
        for short in _SHORT_FORMS.get(head, ()):
            yield label.removesuffix(head) + short
        if label == "dateofbirth":
            yield "dob"


def labelled_cells(document: Document, leaf: Leaf) -> list[Place]:
    """What follows the field's own name, wherever that name starts a line or a cell."""
    cells = []
    for label in label_spellings(leaf):
        for start, end in document.find(label):
            lead_in = _LEAD_IN.match(document.text, end)
            if lead_in and _STARTS_CELL.search(document.text[max(start - 12, 0) : start]):
                cells.append((lead_in.end(), document.line_end(lead_in.end())))
        if cells:
            break
    return cells


def stated_after(document: Document, leaf: Leaf) -> list[Place]:
    """What follows the field's name in a sentence: "the rent is ..." for `monthly_rent`."""
    for label in (leaf.field.label, _own_word(leaf)):
        links = (_LINK.match(document.lower, end) for _, end in document.find(label))
        if found := [(link.end(), document.line_end(link.end())) for link in links if link]:
            return found
    return []


def figure_after(document: Document, word: str, stretch: Place) -> Place | None:
    """The figure or the code that a word introduces: "line 58", "policy no. HO-8821"."""
    matches = _NAMED_FIGURE.finditer(document.lower, *stretch)
    return next((match.span(2) for match in matches if match[1] == word), None)


def labelled_code(document: Document, leaf: Leaf) -> Place | None:
    """An identifier needs no colon after its label."""
    if leaf.field.kind != "identifier" or leaf.field.in_list or len(leaf.path) > 1:
        return None
    word = _own_word(leaf)
    codes = (
        figure_after(document, word, (a, document.line_end(b))) for a, b in document.find(word)
    )
    return next(filter(None, codes), None)


def _own_word(leaf: Leaf) -> str:
    """The word that tells a field from those beside it: "policy" for `policy_number`."""
    own = [word for word in leaf.field.name.split() if word not in known.VAGUE][-1:]
    others = (key for key in islice(leaf.siblings, _MAX_SIBLINGS) if key != leaf.path[-1])
    return "" if not own or any(split_key(key)[-1:] == own for key in others) else own[0]


def before_next_label(document: Document, leaf: Leaf, start: int, end: int) -> int:
    """Where a stretch ends if it stops at the end of its sentence or at another field's name."""
    keys = {fold(key) for key in islice(leaf.siblings, _MAX_SIBLINGS)} - {leaf.field.label}
    end = stop.start() if (stop := _SENTENCE_END.search(document.text, start, end)) else end
    named = (word for word in find_words(document.lower, start, end) if word[0] in keys)
    return next((word.start() for word in named), end)


def labelled_text(document: Document, leaf: Leaf) -> Place | None:
    """The text after the field's name and a colon, if the source has just one such."""
    cells = [
        c
        for c in labelled_cells(document, leaf)
        if _COLON.search(document.text, max(c[0] - 4, 0), c[0])
    ]
    if len(cells) != 1 or leaf.field.in_list:
        return None
    start, end = cells[0]
    stop = _CELL_END.search(document.text, start, end)
    cell = start, stop.start() if stop else end
    text = fold(document[cell])
    return cell if text and text not in known.ABSENT and ":" not in document[cell] else None


def attached_label(document: Document, leaf: Leaf, place: Place) -> Place | None:
    """For a value such as "Invoice No: 17" or "Tel: 555 0100", the place of the rest."""
    label = _OWN_LABEL.match(document.lower, *place)
    if label and (":" in label[0] or "#" in label[0] or leaf.field.words & set(words(label[0]))):
        return label.end(), place[1]
    return None


def check_label(
    document: Document, leaf: Leaf, places: list[Place], labelled: list[Place]
) -> Outcome | None:
    """A doubt if the field's label has other values, and this one only has other labels."""
    if mistaken := _in_another_column(document, leaf, places):
        return mistaken
    if not labelled or any(a < end and start < b for a, b in labelled for start, end in places):
        return None
    labels = [label_before(document, start) for start, _ in places]
    if all(_names_another_field(leaf, label) for label in labels):
        return wrong_label(labels[0], places[0], labelled[0])
    return None


def _in_another_column(document: Document, leaf: Leaf, places: list[Place]) -> Outcome | None:
    """The field's name has the heading of one column, and the value stands only in others."""
    if leaf.field.in_list or len(leaf.field.words) + len(leaf.field.parent) < 2:
        return None
    cells = [document.source.cell_at(start) for start, _ in places]
    if not cells or not cells[0] or not all(cell and cell.column_header for cell in cells):
        return None
    own = leaf.field.words.union(leaf.field.parent)

    def is_asked_for(heading: str) -> bool:
        terms = set(map(singular, split_key(heading)))
        return bool(terms) and terms <= own

    if any(cell and is_asked_for(cell.column_header) for cell in cells):
        return None
    row = document.row_at(places[0][0])
    asked = [cell for cell in row[1:] if is_asked_for(cell.column_header) and cell.text]
    better = (asked[0].start, asked[0].end) if len(asked) == 1 else None
    return better and wrong_label([cells[0].column_header], places[0], better)


def wrong_label(label: list[str], place: Place, better: Place | None) -> Outcome:
    return doubt("wrong_label", f'is what the source gives for "{" ".join(label)}"', place, better)


def _names_another_field(leaf: Leaf, label: list[str]) -> bool:
    if not label or leaf.field.label in "".join(label):
        return False
    named = label[:-1] if label[-1] in _LINKS else label
    siblings = list(islice(leaf.siblings, _MAX_SIBLINGS))
    keys = {fold(key) for key in siblings}
    if any("".join(named[start:]) in keys for start in range(len(named))):
        return True
    theirs = {word for key in siblings for word in split_key(key)} - known.VAGUE
    if theirs.intersection(named[-1:]) and leaf.field.words.isdisjoint(map(singular, named)):
        return True
    # In a nested object, the field's own label may be that of another object.
    is_precise = leaf.field.kind in _PRECISE_KINDS or str(leaf.value).lstrip("-")[:1].isdigit()
    return (
        is_precise
        and named == label
        and len(leaf.path) == 1
        and len(label) <= 3
        and label[-1] not in locales.listed("function_words")
        and not leaf.field.words <= set(label)
    )
