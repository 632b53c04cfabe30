"""Which of the values that the source lacks had to be in it."""

import re
from collections import Counter

from cove_core.cases.case import Case
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields import rewording
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import Form
from cove_core.checks.fields.intent import Intent, holds_a_document, intent_of, leaves_gaps_null
from cove_core.checks.fields.leaves import Leaf, derived, unchecked
from cove_core.checks.fields.measured_values import measures_of, unit_asked
from cove_core.checks.fields.number_values import as_number
from cove_core.checks.fields.profiles import singular
from cove_core.checks.fields.values import check_empty
from cove_core.schemas.paths import Path
from cove_core.text.folding import fold, words
from cove_core.text.numbers import find_numbers
from cove_core.text.units import unit_named

_PHRASE_WORDS = 8
_ABSENCES = ("not_in_source", "near_miss")
_CAPTIONS = frozenset({"title", "description", "subject"})
_REFERENCES = frozenset({"source", "target", "from", "to", "parent", "dependency", "depend"})
_VERSION_OR_HOST = re.compile(r"\d\.\d{1,9}\.\d")
_WORDS_OF_A_PAGE = 20
_FOREIGN = {"field.foreign": -1.2}


def excuse_absences(document: Document, form: Form, case: Case) -> bool:
    """Withdraw the faults of values that need not be quoted. False if there is no document."""
    leaves = form.leaves
    faulty = [leaf for leaf in leaves if leaf.outcome.code and not leaf.field.is_marked_quoted]
    if not faulty:
        return intent_of(case) != "invent"
    intent, wants_nulls = intent_of(case), leaves_gaps_null(case)
    found = sum(leaf.outcome.place is not None for leaf in leaves)
    absent = [leaf for leaf in faulty if leaf.outcome.place is None]
    missing = sum(
        x.field.role != "derived" and not rewording.is_own_wording(x.value) for x in absent
    )
    if intent == "invent" or not _is_a_document(document, case, found, missing):
        for leaf in faulty:
            if not _is_wrong_anyway(leaf, intent):
                leaf.outcome = unchecked("The request does not take it from a source.")
        return False
    columns = _quoted_columns(leaves)
    row_ids = {x.value for x in leaves if x.field.name == "id" and isinstance(x.value, int)}
    for leaf in faulty:
        if leaf.outcome.code not in _ABSENCES:
            continue
        if leaf.field.words & _REFERENCES and leaf.value in row_ids:
            leaf.outcome = unchecked("It refers to a row of the answer.")
        elif place := rewording.abbreviation_of(document, leaf):
            leaf.outcome = derived("It may spell out the source's abbreviation.", place)
        elif place := rewording.with_the_same_figure(document, leaf):
            leaf.outcome = derived("The source has it in a shorter or a longer form.", place)
        elif wants_nulls and _fills_a_gap(document, leaf):
            continue
        elif not _is_due(document, leaf, intent, found, _column(leaf) in columns):
            leaf.outcome = unchecked("It is not in the source, and need not be.")
            if intent == "extract" and is_foreign_to(document, leaf):
                leaf.signals |= _FOREIGN
    return True


def weigh_judgements(document: Document, form: Form, case: Case) -> None:
    """A rating or a type may be the model's own, but seldom is where gaps were to be null."""
    for leaf in form.leaves if leaves_gaps_null(case) else ():
        if leaf.field.role != "free" or leaf.outcome.place:
            continue
        if _fills_a_gap(document, leaf):
            leaf.signals |= _FOREIGN
        elif _may_be_a_gap(leaf) and leaf.is_empty and isinstance(leaf.value, str):
            leaf.outcome = check_empty(document, leaf)  # here "unknown" is no judgement


def _may_be_a_gap(leaf: Leaf) -> bool:
    return leaf.field.nullable and not (leaf.field.marked or leaf.field.choices)


def _fills_a_gap(document: Document, leaf: Leaf) -> bool:
    return (
        _may_be_a_gap(leaf)
        and not leaf.is_empty
        and is_foreign_to(document, leaf)
        and not rewording.is_translated(document, leaf.value)
    )


def is_foreign_to(document: Document, leaf: Leaf) -> bool:
    """An extracted text that has no word of its source."""
    is_text = leaf.field.role != "derived" and isinstance(leaf.value, str)
    return (
        is_text and leaf.value != leaf.field.default and not rewording.shares_a_stem(document, leaf)
    )


def _is_wrong_anyway(leaf: Leaf, intent: Intent) -> bool:
    """With no document: a type's name, or a miscopied code or link from the request."""
    if leaf.outcome.code == "placeholder":
        return fold(leaf.value) == "string"
    is_exact = leaf.field.kind in ("identifier", "phone", "link") and leaf.field.role != "derived"
    is_miscopied = leaf.outcome.code == "not_in_source" and leaf.outcome.better is not None
    is_long = len(str(leaf.value)) > 5  # a short one may be alike by chance
    return is_exact and is_miscopied and is_long and intent in ("extract", "unknown")


def _column(leaf: Leaf) -> Path:
    return tuple(step for step in leaf.path if isinstance(step, str))


def _quoted_columns(leaves: list[Leaf]) -> set[Path]:
    """The lists with an item from the source, and the columns that come mostly from it."""
    leads: Counter[Path] = Counter()
    for leaf in leaves:
        if leaf.field.in_list and leaf.outcome.place:
            leads[_column(leaf)] += 1
        elif leaf.field.in_list and leaf.siblings:
            leads[_column(leaf)] -= 2
    return set(+leads)


def _is_a_document(document: Document, case: Case, found: int, missing: int) -> bool:
    if case.source_is_prompt and not document.is_from_images:
        return holds_a_document(case, found, missing)
    # A photo with a sign in it has other things to tell than its words.
    return (
        not document.is_from_images
        or found >= missing
        or len(document.text.split()) >= _WORDS_OF_A_PAGE
    )


def _is_due(document: Document, leaf: Leaf, intent: Intent, found: int, among_quoted: bool) -> bool:
    value, field = leaf.value, leaf.field
    is_figure = bool(as_number(value))
    is_contradicted = is_figure and leaf.outcome.better is not None
    if value == field.default or (field.role == "derived" and field.marked):
        return False
    if is_figure and not is_contradicted and (unit := unit_asked(leaf)):
        measures = measures_of(document, unit)
        if len(measures) == 1 and measures[0].unit == unit:
            leaf.outcome.better = measures[0].start, measures[0].end
        return intent != "compose" and (bool(measures) or not document.numbers)
    if is_figure and not document.numbers and any(map(unit_named, field.name.split())):
        return intent != "compose"  # a measure cannot be worked out from no figure at all
    if field.role == "derived":
        is_stated = is_figure and intent != "compose" and _is_stated(document, leaf)
        return is_contradicted or is_stated or field.kind == "currency"
    if intent == "compose" and (field.role == "unsure" or not found):
        return is_contradicted
    if intent == "unknown" and not found and _may_be_a_judgement(document, leaf):
        return is_contradicted
    if isinstance(value, str) and not is_figure and _is_in_other_words(document, leaf):
        return False
    if field.role == "quoted":
        return field.kind not in ("date", "moment") or any(map(str.isdigit, str(value)))
    is_expected = among_quoted or (intent == "extract" and not rewording.is_own_wording(value))
    return is_figure or _is_phrase_due(document, leaf, is_expected, found)


def _is_in_other_words(document: Document, leaf: Leaf) -> bool:
    value, kind, outcome = leaf.value, leaf.field.kind, leaf.outcome
    if kind not in ("name", "person", "organisation", "address", "other"):
        return False
    if outcome.code == "near_miss" and outcome.better:
        return rewording.is_inflected(value, document[outcome.better])
    if kind == "name" and value.islower():
        return rewording.is_paraphrase(document, leaf)  # "rye bread" for "a loaf of rye"
    return rewording.is_translated(document, value)


def _is_stated(document: Document, leaf: Leaf) -> bool:
    """Whether the source gives such figures itself, so that none had to be worked out."""
    terms = leaf.field.name.split()
    if "year" in (terms[0], terms[-1]):
        return document.index(_states_its_years)
    things = [term for term in terms if term not in ("count", "num", "number", "of")]
    if len(things) != 1 or leaf.field.words & known.STATISTICS:
        return False
    thing = singular(things[0])
    counted, numbered = document.index(_words_beside_figures)
    if len(terms) == 1 or terms[-1] == "number":
        return thing in numbered  # "line 58"
    return counted[thing] == 1  # "412 reviews". Several counts may have been added up.


def _words_beside_figures(document: Document) -> tuple[Counter[str], set[str]]:
    after = re.findall(r"\d ([a-z]{3,20})\b", document.lower)
    before = re.findall(r"\b([a-z]{3,20}) \d", document.lower)
    return Counter(map(singular, after)), set(before)


def _may_be_a_judgement(document: Document, leaf: Leaf) -> bool:
    """With no request to go by: a score, or a name that is made of the source's words."""
    if number := as_number(leaf.value):
        return leaf.field.role == "unsure" and 0 <= number.values[0] <= 100
    is_plain_name = leaf.field.name == "name" and leaf.outcome.code == "not_in_source"
    return is_plain_name and rewording.is_paraphrase(document, leaf)


def _is_phrase_due(document: Document, leaf: Leaf, is_expected: bool, found: int) -> bool:
    """For a field whose name does not say whether it is quoted."""
    value, field, terms = leaf.value, leaf.field, words(leaf.value)
    if len(terms) > _PHRASE_WORDS or fold(value) in known.STOCK_ANSWERS:
        return False
    if field.kind == "link" or _VERSION_OR_HOST.search(value):
        return True
    if any(document.numbers.keys().isdisjoint(n.values + n.unscaled) for n in find_numbers(value)):
        return True
    if leaf.outcome.code == "near_miss" and leaf.outcome.better:
        if not field.in_list and rewording.is_shortened(document, value, leaf.outcome.better):
            return False
        return not document[leaf.outcome.better].islower()  # a name, not a word in another form
    if field.words <= _CAPTIONS and not field.in_list:
        is_expected = is_expected and (leaf.outcome.better is not None or field.name == "title")
    elif leaf.outcome.better or (found and len(terms) > 1 and value.istitle()):
        is_expected = True
    return is_expected and not rewording.is_paraphrase(document, leaf)


def _states_its_years(document: Document) -> bool:
    """Whether it has a year, and nothing that another year could be worked out from."""
    has_year = re.search(r"(?<!\d)[12]\d{3}(?!\d)", document.lower)
    return bool(has_year) and not re.search(r"\b(?:years?|aged?)\b", document.lower)
