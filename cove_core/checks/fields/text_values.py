"""Text values: whether the source has them, whole, and what is nearest when it does not."""

import html
import json
import re

from cove_core.checks.fields import key_words as known
from cove_core.checks.fields import labels
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome, derived, doubt, not_in_source, quoted
from cove_core.checks.fields.likeness import Likeness, most_alike, reworded
from cove_core.text.countries import country_named
from cove_core.text.folding import Place, fold, normalized
from cove_core.text.units import unit_named

_NEAR = 80
_NEAR_FOR_A_CODE = 70
_NEAR_ENOUGH_FOR_OCR = 85
_EXACT_KINDS = ("identifier", "phone", "link", "date", "moment", "amount")
_MEANINGFUL_MARKS = re.compile(r"\d[.,]\d\d?(?!\d)")
_FIGURE = re.compile(r"\d+")
_FOOTNOTE_MARKS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_CONTACT_LINE = re.compile(r"\s(?:[\w.+-]{1,60}@|[a-z -]{2,20}:|\+\d\d)")
_TEMPLATE = re.compile(r"<[^<>]*>|\[[A-Za-z _]+\]|\{\{?[\w ]+\}?\}|\.{3}|…|.*\bexample\.com\b.*")
_CODE_ENDS = (
    re.compile(r"\b(?:[A-Z\d]{1,12}[-/]){1,4}\Z|\b(?!NO|NR|ID)[A-Z]{1,4}\Z"),
    re.compile(r"(?:[-/][A-Z\d]{1,12}){1,4}\b|[A-Z\d]{1,12}\b"),
)
_EMAIL_ENDS = re.compile(r"[\w.+-]{0,60}\w[.+_-]\Z"), re.compile(r"(?:[.-][a-z\d]{1,40}){1,6}")


def check_text(document: Document, leaf: Leaf) -> Outcome:
    places = _places(document, leaf)
    if not places:
        return _absent(document, leaf)
    leaf.places = [_with_punctuation(document, leaf.value, place) for place in places]
    outcome = _check_found(document, leaf, places)
    return outcome if outcome.code else quoted(leaf.places[0])


def is_placeholder(leaf: Leaf) -> bool:
    folded = fold(leaf.value)
    if folded in known.PLACEHOLDERS or folded == leaf.field.name.replace(" ", ""):
        return True
    return leaf.value in leaf.field.examples or bool(_TEMPLATE.fullmatch(leaf.value[:200]))


def _places(document: Document, leaf: Leaf) -> list[Place]:
    value, kind = leaf.value, leaf.field.kind
    places = document.find(value)
    if not places and not value.isascii() and document.has_escapes:
        decomposed = normalized("NFD", value)
        return document.find(json.dumps(value)) or document.find(json.dumps(decomposed))
    if not places and "&" in value:
        return document.find(html.escape(value))
    if kind in ("link", "other", "amount"):
        return [place for place in places if _marks_agree(kind, value, document, place)]
    return places


def _marks_agree(kind: str, value: str, document: Document, place: Place) -> bool:
    """Punctuation matters in a link, as a decimal point, and in "C++" or "C#"."""
    found = document[place]
    if kind == "link" and " " not in value:
        return "".join(found.lower().split()) in value.lower()
    if value.endswith(("+", "#")) and document[place[1], place[1] + 1] != value[-1]:
        return False
    return len(_MEANINGFUL_MARKS.findall(value)) == len(_MEANINGFUL_MARKS.findall(found))


def _check_found(document: Document, leaf: Leaf, places: list[Place]) -> Outcome:
    outcome = _check_extent(document, leaf, places)
    if outcome.code:
        return outcome
    own = labels.labelled_text(document, leaf) or labels.labelled_code(document, leaf)
    return labels.check_label(document, leaf, places, [own] if own else []) or outcome


def _check_extent(document: Document, leaf: Leaf, places: list[Place]) -> Outcome:
    kind = leaf.field.kind
    is_code = kind == "identifier" and leaf.field.words.isdisjoint(("zip", "postal"))
    if is_code or (kind == "link" and "@" in leaf.value):
        ends = _CODE_ENDS if is_code else _EMAIL_ENDS
        wholes = [_whole_token(document, place, *ends) for place in places]
        if set(wholes).isdisjoint(places):
            return doubt("partial_value", "is only part of a longer one", places[0], wholes[0])
    if kind in ("identifier", "phone") and (
        label := labels.attached_label(document, leaf, places[0])
    ):
        return doubt("extra_text", "has its label attached", places[0], label)
    if kind in ("name", "person") and (name := _before_contact(document, places[0])):
        return doubt("extra_text", "has text attached that is no part of it", places[0], name)
    return quoted(places[0])


def _before_contact(document: Document, place: Place) -> Place | None:
    """The name alone, if it runs on into a line of contact details."""
    line_end = document.line_end(place[0])
    is_whole_line = (
        document.line_start(place[0]) == place[0] or ":" in document[place[0] - 2, place[0]]
    )
    if is_whole_line and line_end < place[1] and _CONTACT_LINE.match(document.lower, line_end):
        return document.strip((place[0], line_end))
    return None


def _whole_token(
    document: Document, place: Place, before: re.Pattern[str], after: re.Pattern[str]
) -> Place:
    head = before.search(document.text, max(place[0] - 64, 0), place[0])
    tail = after.match(document.text, place[1])
    return head.start() if head else place[0], tail.end() if tail else place[1]


def _with_punctuation(document: Document, value: str, place: Place) -> Place:
    """Widen a place to the marks that the value starts or ends with."""
    if value[0].isalnum() and value[-1].isalnum():
        return place
    exact = document.text.find(value, max(place[0] - 4, 0), place[1] + 4)
    return (exact, exact + len(value)) if exact >= 0 else place


def _absent(document: Document, leaf: Leaf) -> Outcome:
    kind = leaf.field.kind
    if is_placeholder(leaf):
        return doubt("placeholder", "is a placeholder", None, labels.labelled_text(document, leaf))
    if kind in ("phone", "link") and (place := _respelt_contact(document, leaf)):
        return derived("The source has it with another prefix.", place)
    if kind not in _EXACT_KINDS and (outcome := _without_country(document, leaf)):
        return outcome
    alike = most_alike(document, leaf.value)
    is_strict = kind in _EXACT_KINDS or kind == "quotation" or leaf.field.marked
    if alike is None:
        # With its halves swapped, as in "NGUYEN/THI MAI", a name is not much like itself.
        parts = leaf.value.split()
        near = [] if is_strict or len(parts) == 1 else document.find(max(parts, key=len))
        turned = _reworded(document, leaf, near[0]) if near else None
        return turned or not_in_source(labels.labelled_text(document, leaf))
    written = document[alike.place].lower().translate(_UMLAUTS).strip(_FOOTNOTE_MARKS)
    if alike.score < 100 and fold(written) == fold(leaf.value):
        return quoted(alike.place)
    if document.source.is_scanned and _is_misread(leaf.value, document[alike.place], alike.score):
        return quoted(alike.place, "OCR read it slightly differently.")
    same = None if is_strict else _reworded(document, leaf, alike.place)
    return same or _miss(document, leaf, alike)


def _miss(document: Document, leaf: Leaf, alike: Likeness) -> Outcome:
    kind, place = leaf.field.kind, alike.place
    if alike.score < (_NEAR_FOR_A_CODE if kind in _EXACT_KINDS else _NEAR):
        return not_in_source(labels.labelled_text(document, leaf))
    if kind in ("identifier", "link"):
        place = _whole_token(document, place, *(_EMAIL_ENDS if kind == "link" else _CODE_ENDS))
    # With other digits it may be another thing altogether, such as the next model of a product.
    is_another = kind != "address" and _FIGURE.findall(leaf.value) != _FIGURE.findall(
        document[place]
    )
    if kind in _EXACT_KINDS or is_another or not alike.is_unique:
        return not_in_source(place)
    return doubt("near_miss", "differs from the source's spelling", None, place)


def _reworded(document: Document, leaf: Leaf, near: Place) -> Outcome | None:
    found = reworded(document, leaf.value, near)
    if found is None:
        return None
    # A strength or a size may be left out: "triamcinolone cream" for "triamcinolone 0.1% cream".
    skipped = [word for word in found.skipped if not (word.isdigit() or unit_named(word))]
    if leaf.field.kind == "address" and found.skipped:
        return doubt("partial_value", "is not the address as the source has it", None, found.place)
    if skipped and leaf.field.kind != "other":
        # A middle name may be left out, but "Ann Lee and Bo Ray" has no "Ann Ray".
        is_one_name = not re.search(r"[,;\n]| and ", document[found.place])
        if len(skipped) > 1 or not is_one_name:
            return None
    return derived("The source has these words in another form.", found.place)


def _without_country(document: Document, leaf: Leaf) -> Outcome | None:
    """A town or a whole address may gain the country that the source leaves unsaid."""
    address, _, last = leaf.value.rpartition(",")
    places = document.find(address) if address and country_named(last) else []
    return derived("The source has it without the country.", places[0]) if places else None


def _is_misread(value: str, read: str, score: float) -> bool:
    """OCR confuses like shapes and drops letters. It seldom turns one digit into another."""
    stated, seen = _digits(value), _digits(read)
    return score >= _NEAR_ENOUGH_FOR_OCR and (stated == seen or len(stated) != len(seen))


def _respelt_contact(document: Document, leaf: Leaf) -> Place | None:
    """A phone number may gain its country code, and a link its scheme."""
    if leaf.field.kind == "link":
        bare = re.sub(r"^(?:https?://|mailto:|[ab.]/)?(?:www\.)?", "", leaf.value.lower())
        places = (p for p in document.find(bare) if _marks_agree("link", bare, document, p))
        return next(places, None)
    digits = fold(leaf.value)
    if not leaf.value.startswith(("+", "0")) or len(digits) < 9:
        return None
    national = [digits[size:] for size in (1, 2, 3)] if leaf.value[0] == "+" else [digits[1:]]
    return next((p for n in national for form in (n, "0" + n) for p in document.find(form)), None)


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
