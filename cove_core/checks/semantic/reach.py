"""What the model can judge. It reads words: it knows no markup, arithmetic or conversions."""

from cove_core.checks.claims.figures import Figure
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.expectations import is_foreign_to
from cove_core.checks.fields.intent import Intent
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.semantic.questions import can_be_asked, rival_options
from cove_core.text.folding import words
from cove_core.text.names import split_legal_form

_LARGEST_CHANCE_COUNT = 12
_LONGEST_LEGAL_FORM = 24
_FEWEST_WORDS = 3


def is_in_reach(document: Document, leaf: Leaf, intent: Intent) -> bool:
    """Not a value that may rightly be worked out, made up or coded, which it would hold wrong."""
    if not can_be_asked(document, leaf):
        return False
    field, place = leaf.field, leaf.outcome.place
    if leaf.is_empty or leaf.outcome.code or rival_options(leaf):
        return True
    if not place:
        is_in_words = not any(map(str.isdigit, str(leaf.value)))
        is_taken = intent in ("extract", "unknown") and leaf.outcome.status == "unchecked"
        return is_taken and is_in_words and is_foreign_to(document, leaf)
    if field.role == "derived" and leaf.value in range(_LARGEST_CHANCE_COUNT + 1):
        return False
    is_part = field.asks_for_a_part and ("name" in field.words or document.dates_at(place))
    return not is_part and field.kind != "currency"


def may_be_shortened(document: Document, leaf: Leaf) -> bool:
    """A company is the same without its legal form."""
    if not (isinstance(leaf.value, str) and (place := leaf.outcome.place)):
        return False
    after = document[place[1], place[1] + _LONGEST_LEGAL_FORM].split()[:1]
    return bool(after and split_legal_form(f"x {after[0]}")[1])


def can_be_read(claim: Claim, index: Index) -> bool:
    """A sentence of its own, with no figure that was worked out or rounded."""
    figures = [figure for figure in claim.figures if any(map(str.isdigit, figure.text))]
    if not all(_stated(figure, index) for figure in figures):
        return False
    length = len(words(claim.asserted))
    in_figures = sum(len(words(figure.text)) for figure in figures)
    return length - in_figures >= _FEWEST_WORDS or (claim.is_entry and length > 1)


def in_the_sources_spelling(claim: Claim, index: Index) -> str:
    """What a claim asserts, with "03/04/2024" for "4 March 2024" if the source writes it so."""
    pieces: list[str] = []
    at = 0
    for figure in sorted(claim.figures, key=lambda figure: figure.start):
        if figure.start >= at:
            spellings = [x.text for x in _stated(figure, index) if x.counts == figure.counts]
            spelling = spellings[0] if spellings and figure.text not in spellings else figure.text
            pieces += claim.asserted[at : figure.start], spelling
            at = figure.end
    return " ".join("".join([*pieces, claim.asserted[at:]]).split())


def _stated(figure: Figure, index: Index) -> list[Figure]:
    places = (index.figures_by_key.get(key, [])[:MOST_LOOKED_AT] for key in figure.keys)
    if found := [other for own in places for _, other in own]:
        return found
    # A year may stand inside a date, and a day may lack its year.
    is_year = figure.is_year and figure.text in index.postings
    return [figure] if is_year or figure.kind != "number" else []
