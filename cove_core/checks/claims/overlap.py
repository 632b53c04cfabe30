"""How far a claim's words stray from the source."""

import re
from math import log1p

from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import GENERAL, stem

_SUMS_UP = re.compile(
    r"\W*(?:therefore|overall|so|in summary|in conclusion|in short|thus|ultimately|hence)\b",
    re.I,
)
_SMOOTHING = 3  # one new word in two says less than five in ten


def novelty(claim: Claim, words: set[str], new_words: list[str]) -> dict[str, float]:
    """The words that the source lacks."""
    share = len(set(map(stem, new_words)) - GENERAL) / (len(words) + _SMOOTHING)
    # A lead-in or a closing sentence is in the model's own words even if it is faithful.
    is_frame = claim.text.rstrip("*").endswith(":") or _SUMS_UP.match(claim.text)
    return {"length": log1p(len(words)), "new_share": share / 2 if is_frame else share}


def scatter(
    claim: Claim, words: set[str], closest: int | None, asked: set[str], index: Index
) -> dict[str, float]:
    """The words that stand neither around the closest sentence nor in the cited passages."""
    size = len(words) + _SMOOTHING
    around = [] if closest is None else index.terms[max(closest - 1, 0) : closest + 2]
    cited = [terms for n in set(claim.cited) if (terms := index.terms_by_passage.get(n))]
    elsewhere = [
        w for w in words if cited and w in index.postings and all(w not in c for c in cited)
    ]
    return {
        "outside_closest": len(words.difference(asked, *around)) / size,
        "outside_cited": len(elsewhere) / size,
    }
