"""The repair cascade: the cheapest call that can mend the named faults, until they are gone."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from cove_core.engine.attempts import Attempts, Parsed, Steps
from cove_core.engine.snapping import offer_with_snap
from cove_core.models.base import Model, Reply
from cove_core.records import Finding
from cove_core.repair.acceptance import gives_up, may_replace_whole, mends_claim, mends_field
from cove_core.repair.claim_rewrites import (
    Claims,
    claim_request,
    claims_of,
    merge_claims,
    read_rewrites,
)
from cove_core.repair.field_requests import Targets, as_json, field_request, targets_of, usable
from cove_core.repair.guesses import without_poor_guesses
from cove_core.repair.patches import REMOVED, Patch, read_patch
from cove_core.repair.regeneration import regeneration
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, parse_path, value_at
from cove_core.text.folding import Place
from cove_core.text.masks import is_masked

# These say that something may be wrong, but not what: there is nothing to tell the model.
_UNNAMED = frozenset(("low_confidence", "low_score", "fingerprint_drift", "parts_disagree"))
# These are not the model's doing, and no answer can pass while one stands.
_BEYOND_THE_MODEL = frozenset(
    (
        "check_error",
        "no_source",
        "unread_source",
        "source_is_error",
        "tests_not_run",
        "unknown_finish",
    )
)


class Cascade:
    """Each kind of try returns what the model gave, or None if that changed nothing."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts, self._case = attempts, attempts.case
        self._outcomes: list[Any] = []
        self._rejected: dict[Path, list[Any]] = defaultdict(list)
        self._given_up: set[Path] = set()
        self._stood_by: set[Path] = set()
        self._reply_tokens = attempts.case.policy.reply_tokens
        self._follows_part_requests = True
        self._broke_a_check = False

    def run(self) -> Steps[None]:
        attempts, stuck = self._attempts, False
        while (best := attempts.best) and not attempts.spent and (faults := self._faults(best)):
            stuck = stuck or _is_refusal(faults) or all(map(self._was_stood_by, faults))
            if attempts.fallback and (stuck or attempts.budget.calls_left == 1):
                yield from self._try(best, faults, attempts.fallback)
                return
            if stuck:
                return
            outcome = yield from self._try(best, faults, attempts.model)
            stuck = outcome is None or outcome in self._outcomes
            self._outcomes.append(outcome)

    def _faults(self, report: Report) -> list[Finding]:
        """Those that are worth a call: certain faults, and doubts that are likely to be real."""
        if report.ok or self._broke_a_check or _is_beyond_the_model(report):
            return []
        faults = [fault for fault in report.faults if self._can_be_asked_about(fault, report)]
        lost = any(fault.code in ("truncated", "empty") for fault in faults)
        # With neither the prompt nor a source, the model could only invent what was lost.
        blind = not (self._case.question or self._case.source or self._case.images)
        return [] if lost and blind else without_poor_guesses(faults, report)

    def _can_be_asked_about(self, fault: Finding, report: Report) -> bool:
        path = parse_path(fault.path)
        if path and (path in self._given_up or is_masked(value_at(report.data, path))):
            return False
        return fault.code not in _UNNAMED

    def _was_stood_by(self, fault: Finding) -> bool:
        """A model that was told of a doubt, and gave the value again, would only repeat it."""
        return not fault.certain and parse_path(fault.path) in self._stood_by

    def _try(self, best: Report, faults: list[Finding], model: Model) -> Steps[Any]:
        targets = targets_of(best, faults, self._case)
        if self._follows_part_requests and targets:
            self._attempts.guesses.add_those_of(faults, best)
            return (yield from self._repair_fields(best, targets, model))
        if self._follows_part_requests and (claims := claims_of(best, faults)):
            return (yield from self._repair_claims(best, claims, model))
        if self._attempts.is_in_parts:
            return None
        return (yield from self._regenerate(best, faults, targets, model))

    def _repair_fields(self, best: Report, targets: Targets, model: Model) -> Steps[Any]:
        attempts = self._attempts
        for path, target in targets.items():
            target.reasons += [f"{as_json(value)} is wrong too." for value in self._rejected[path]]
        text = field_request(best, targets, self._case)
        if attempts.is_in_parts and self._case.source.text in text:
            return None
        reply = yield from attempts.ask(attempts.part_request("field_repair", best, text), model)
        if not reply:
            return None
        patch = read_patch(reply, best.data, targets, self._case)
        if not any(value is not REMOVED or targets[p].removable for p, value in patch.items()):
            return self._not_followed(reply)
        return (yield from self._keep_what_mends(best, usable(patch, targets)))

    def _keep_what_mends(self, best: Report, patch: Patch) -> Steps[Any]:
        attempts = self._attempts
        # A model that has no value for a field could only invent one if it were asked again.
        self._given_up |= {
            path
            for path, value in patch.items()
            if gives_up(None if value is REMOVED else value, best, path)
        }
        patch = {path: value for path, value in patch.items() if path not in self._given_up}
        values = {path: value for path, value in patch.items() if value is not REMOVED}
        candidate = self._watched((yield from attempts.patched(best, values, "field_repair")))
        mended = {
            path: value
            for path, value in patch.items()
            if value is REMOVED or mends_field(candidate, best, path)
        }
        if mended:
            if mended.keys() != values.keys():
                candidate = yield from attempts.patched(best, mended, "field_repair")
            attempts.offer(candidate)
        changed = {p: v for p, v in patch.items() if v != value_at(best.data, p, MISSING)}
        self._stood_by |= patch.keys() - changed.keys()
        for path in changed.keys() - mended.keys():
            self._rejected[path].append(patch[path])
        return changed or (None if attempts.best is best else patch)

    def _repair_claims(self, best: Report, claims: Claims, model: Model) -> Steps[Any]:
        attempts = self._attempts
        text = claim_request(best, claims, self._case)
        reply = yield from attempts.ask(attempts.part_request("claim_repair", best, text), model)
        if not reply:
            return None
        reading = attempts.read(reply)
        rewrites = read_rewrites(reading.value, best.data, claims) if reading.value else {}
        if not rewrites:
            return self._not_followed(reply)
        return (yield from self._keep_rewrites_that_mend(best, rewrites))

    def _keep_rewrites_that_mend(self, best: Report, rewrites: dict[Place, str]) -> Steps[Any]:
        attempts = self._attempts
        text, edits = merge_claims(best.data, rewrites)
        if not edits:
            return None
        candidate = self._watched((yield from attempts.edited(best, text, edits)))
        mended = {
            at: new for at, new in rewrites.items() if mends_claim(candidate, best, at[0], new)
        }
        if mended:
            if mended != rewrites:
                candidate = yield from attempts.edited(best, *merge_claims(best.data, mended))
            attempts.offer(candidate)
        return None if attempts.best is best else text  # or else the same request would go again

    def _not_followed(self, reply: Reply) -> Any:
        self._follows_part_requests = False
        return None if _is_refusal(self._attempts.read(reply).findings) else [reply.text]

    def _regenerate(
        self, best: Report, faults: list[Finding], targets: Targets, model: Model
    ) -> Steps[Any]:
        attempts = self._attempts
        messages = None
        if not (_is_refusal(faults) or attempts.budget.broke_off(best.raw)):
            if self._reply_tokens and any(fault.code == "truncated" for fault in faults):
                self._reply_tokens *= 2
            messages = regeneration(attempts.messages, best, faults, self._case)
        request = attempts.whole_request("regenerate", messages)
        request = replace(request, max_tokens=self._reply_tokens)
        if not (reply := (yield from attempts.ask(request, model))):
            return None
        # Where the faults are in known fields, even a whole new answer may change only those.
        if targets and (
            patch := usable(read_patch(reply, best.data, targets, self._case), targets)
        ):
            return (yield from self._keep_what_mends(best, patch))
        reading = attempts.read(reply)
        # The same holds for sentences. One that the new answer lacks has been withdrawn.
        if isinstance(reading.value, str) and (claims := claims_of(best, faults)):
            rewrites = dict.fromkeys(claims, "") | read_rewrites(reading.value, best.data, claims)
            return (yield from self._keep_rewrites_that_mend(best, rewrites))
        if reading.value is not None:
            yield Parsed(reading.value, reading.data)
        report = self._watched((yield from attempts.judge(reading, reply.text)))
        if may_replace_whole(report, best):
            yield from offer_with_snap(attempts, report)
        same = reply.text == best.raw or (report.data is not None and report.data == best.data)
        is_futile = attempts.best is best and not any(fault.certain for fault in faults)
        return None if same or is_futile or _is_refusal(report.findings) else [reply.text]

    def _watched(self, candidate: Report) -> Report:
        self._broke_a_check |= _is_beyond_the_model(candidate)
        return candidate


def _is_beyond_the_model(report: Report) -> bool:
    return any(fault.code in _BEYOND_THE_MODEL for fault in report.faults)


def _is_refusal(findings: list[Finding]) -> bool:
    return any(finding.code == "refusal" for finding in findings)
