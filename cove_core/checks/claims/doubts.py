"""A doubt about a claim. Each rests on wording, so none is certain."""

from typing import NamedTuple

from cove_core.checks.claims.splitting import Claim
from cove_core.records import Finding, Severity


class Doubt(NamedTuple):
    code: str
    message: str
    suggestion: str | None = None

    def about(self, claim: Claim, severity: Severity = "error") -> Finding:
        code, message, suggestion = self
        if claim.is_masked and suggestion:
            message, suggestion = "The source says otherwise.", None
        return Finding(code, "", message, severity, claim.position, claim.text, suggestion, False)


def quoted(texts: list[str]) -> str:
    return ", ".join(f'"{text}"' for text in list(dict.fromkeys(texts))[:6])


def opposite_of(sentence: str) -> Doubt:
    return Doubt("negation_flipped", f'The source says the opposite: "{sentence}"', sentence)
