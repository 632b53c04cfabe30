"""Gathers what the checks yield onto the claims that it is about."""

from dataclasses import replace
from math import isfinite

from cove_core.checks.protocol import Answer, Clear, Score, Signal
from cove_core.records import Evidence, Finding, doubt_signal


class Observations:
    """Fills an `Answer`, so that each check sees the work of those before it."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.scores: dict[str, float] = {}
        self._indexes: dict[tuple[str, int | None], int] = {}
        self._cleared: set[int] = set()

    def add(self, result: object, *, is_users: bool = False) -> None:
        if isinstance(result, Evidence):
            self._add_claim(
                replace(result, signals=_finite(result.signals)) if is_users else result
            )
        elif isinstance(result, Finding):
            # The decider sets a doubt's severity, and a user may yield one object every time.
            self.answer.findings.append(replace(result) if is_users else result)
        elif isinstance(result, Signal):
            self._signals_at(result.path, result.position).update(
                _finite({result.name: result.value})
            )
        elif isinstance(result, Score):
            self.scores |= _finite({result.name: result.value})
            if is_users:  # it has no weight until a calibration gives it one
                self.answer.overall[f"score.{result.name}"] = 2 * self.scores[result.name] - 1
        elif isinstance(result, Clear):
            self._clear(result.finding)
        else:
            raise Misreported(f"yielded a {type(result).__name__}, which COVE does not understand")

    def end_of_check(self) -> None:
        if self._cleared:
            findings = self.answer.findings
            findings[:] = [finding for finding in findings if id(finding) not in self._cleared]
            self._cleared.clear()

    def close(self) -> None:
        """Turn each doubt that still stands into a signal."""
        doubts = [finding for finding in self.answer.findings if not finding.certain]
        for doubt in doubts:
            if doubt.severity != "warning":
                self._dispute(doubt)
        for doubt in doubts:
            name, value = doubt_signal(doubt)
            self._signals_at(doubt.path, doubt.position)[name] = value

    def _dispute(self, doubt: Finding) -> None:
        """A strong doubt cancels what spoke for its claim, or for all if it is about the whole."""
        claim = self._claim_at(doubt.path, doubt.position)
        if claim is None and doubt.path:  # such as a list, which claims to be complete
            self._add_claim(Evidence(doubt.path, doubt.snippet, "unsupported", note=doubt.message))
            return
        for disputed in [claim] if claim else self.answer.claims:
            disputed.signals = {
                name: value for name, value in disputed.signals.items() if value < 0
            }

    def _add_claim(self, claim: Evidence) -> None:
        claims = self.answer.claims
        index = self._indexes.setdefault((claim.path, claim.position), len(claims))
        if index < len(claims) and claims[index].value == claim.value:
            claim.signals = claim.signals or claims[index].signals
            claims[index] = claim
        else:
            claims.append(claim)

    def _signals_at(self, path: str, position: int | None) -> dict[str, float]:
        claim = self._claim_at(path, position)
        return self.answer.overall if claim is None else claim.signals

    def _claim_at(self, path: str, position: int | None) -> Evidence | None:
        index = self._indexes.get((path, position), self._indexes.get((path, None)))
        return None if index is None else self.answer.claims[index]

    def _clear(self, finding: Finding) -> None:
        if finding.certain:
            raise Misreported(f"tried to clear {finding.code}, which is a certain fault")
        self._cleared.add(id(finding))
        if claim := self._claim_at(finding.path, finding.position):
            claim.signals = {name: value for name, value in claim.signals.items() if value > 0}
            if claim.status == "unsupported":
                claim.status = "quoted" if claim.span else "derived"
                claim.nearest, claim.note = None, "A later check cleared the doubt about it."


class Misreported(Exception):
    """A check or a rule gave something that has no meaning. The message ends a sentence."""


def _finite(values: dict[str, float]) -> dict[str, float]:
    if not all(map(isfinite, values.values())):
        raise Misreported("gave a value that is not a finite number")
    return {name: float(value) for name, value in values.items()}
