"""COVE's own suggestions. A model that takes one adds no evidence, so it earns no credit."""

import json
from collections import defaultdict
from dataclasses import replace
from functools import cache
from importlib.resources import files
from math import log

from cove_core.checks.protocol import Answer
from cove_core.decision.calibration import weights_of
from cove_core.decision.weights import MOST_SHARES, PRIOR
from cove_core.records import Evidence, Finding
from cove_core.report import Report
from cove_core.text.folding import fold

LOWEST_SHARE_RIGHT = 0.6
POINTER = "pointer"
# A domain's rules know more than the general ones, so its suggestions are measured apart.
_DOMAINS = ("receipt.",)


def kind_of(code: str, suggestion: str, domain: str = "") -> str:
    """Such as `wrong_label.number`: the finding that made a suggestion, and its form."""
    is_number = sum(map(str.isdigit, suggestion)) > sum(map(str.isalpha, suggestion))
    return f"{domain}{code}.{'number' if is_number else 'text'}"


def domain_of(report: Report) -> str:
    names = {*report.features, *(name for claim in report.evidence for name in claim.signals)}
    return next((d for d in _DOMAINS if any(name.startswith(d) for name in names)), "")


def is_worth_offering(kind: str) -> bool:
    return _share_right(kind) >= LOWEST_SHARE_RIGHT


def without_poor_guesses(faults: list[Finding], report: Report) -> list[Finding]:
    domain = domain_of(report)
    return [
        replace(fault, suggestion=None)
        if fault.suggestion and not is_worth_offering(kind_of(fault.code, fault.suggestion, domain))
        else fault
        for fault in faults
    ]


class Guesses:
    """What one run has put before the model, by field."""

    def __init__(self) -> None:
        self._offered: dict[str, dict[str, float]] = defaultdict(dict)

    def add(self, path: str, suggestion: str, kind: str) -> None:
        self._offered[path][fold(suggestion)] = _share_right(kind)

    def add_those_of(self, faults: list[Finding], report: Report) -> None:
        domain = domain_of(report)
        for fault in faults:
            if (text := fault.suggestion) and not fault.certain:
                self.add(fault.path, text, kind_of(fault.code, text, domain))

    def limit_credit(self, answer: Answer) -> None:
        """A check: a suggested value is at most as sure as such suggestions have proved to be."""
        if not self._offered:
            return
        weights = weights_of(answer.case.policy.calibration)
        unseen = weights.prior(answer.task) + log(min(len(answer.claims), MOST_SHARES) or 1)
        for claim in answer.claims:
            if shares := self._shares_of(claim):
                most = log(min(shares) / (1 - min(shares))) - unseen
                if weights.support(claim.signals) > most:
                    claim.signals = {"suggested": most}

    def _shares_of(self, claim: Evidence) -> list[float]:
        offered = self._offered.get(claim.path, {})
        texts = [fold(str(claim.value)), fold(claim.span.text if claim.span else "")]
        # The model may re-spell a suggestion, trim it or add to it.
        return [
            share
            for guess, share in offered.items()
            if any(text and (text in guess or guess in text) for text in texts)
        ]


def _share_right(kind: str) -> float:
    """A kind that was never measured keeps the prior."""
    return measured_shares().get(kind, PRIOR)


@cache
def measured_shares() -> dict[str, float]:
    """`benchmarks.suggestions` writes them."""
    return dict(json.loads(files(__package__).joinpath("suggestions.json").read_bytes()))
