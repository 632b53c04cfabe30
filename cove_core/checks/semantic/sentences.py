"""A sentence as the model should read it: it knows no markup, and no spelling of a figure."""

from cove_core.checks.claims.figures import Figure
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.protocol import Answer


def plain_sentences(answer: Answer) -> dict[int | None, Claim]:
    """The claims that the prose check compared with the source, by their positions."""
    claims = answer.analyses.get(Claim)
    return claims if isinstance(claims, dict) else {}


def in_the_sources_spelling(claim: Claim, index: Index) -> str:
    """What a claim asserts, with "03/04/2024" for "4 March 2024" if the source writes it so."""
    pieces, at = [], 0
    for figure in sorted(claim.figures, key=lambda figure: figure.start):
        if figure.start >= at:
            pieces += claim.asserted[at : figure.start], _spelling(figure, index)
            at = figure.end
    return " ".join("".join([*pieces, claim.asserted[at:]]).split())


def _spelling(figure: Figure, index: Index) -> str:
    places = index.figures_by_key.get(figure.keys[0], [])[:MOST_LOOKED_AT] if figure.keys else []
    spellings = [
        other.text for _, other in places if other.counts == figure.counts or other.kind != "number"
    ]
    return spellings[0] if spellings and figure.text not in spellings else figure.text
