"""The repair cascade: the cheapest call that can mend the named faults, until they are gone."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from cove_core.engine.attempts import Attempts, Parsed, Steps
from cove_core.engine.snapping import offer_with_snap
from cove_core.models.base import Model, Reply
from cove_core.records import Finding
from cove_core.repair.claim_rewrites import (
    Claims,
    claim_request,
    claims_of,
    merge_claims,
    read_rewrites,
)
from cove_core.repair.field_requests import Targets, as_json, field_request, targets_of, usable
from cove_core.repair.patches import REMOVED, Patch, read_patch
from cove_core.repair.regeneration import regeneration
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, overlap, parse_path, value_at

# These say that something may be wrong, but not what: there is nothing to tell the model.
_UNNAMED = frozenset(
    ("low_confidence", "low_score", "check_error", "no_source", "fingerprint_drift")
)


class Cascade:
    """Each kind of try returns what the model gave, or None if that changed nothing."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts, self._case = attempts, attempts.case
        self._outcomes: list[Any] = []
        self._rejected: dict[Path, list[Any]] = defaultdict(list)
        self._reply_tokens = attempts.case.policy.reply_tokens
        self._follows_part_requests = True

    def run(self) -> Steps[None]:
        attempts, stuck = self._attempts, False
        while (best := attempts.best) and not attempts.spent and (faults := self._faults(best)):
            stuck = stuck or _is_refusal(faults)
            if attempts.fallback and (stuck or attempts.budget.calls_left == 1):
                yield from self._try(best, faults, attempts.fallback)
                return
            if stuck:
                return
            outcome = yield from self._try(best, faults, attempts.model)
            stuck = outcome is None or outcome in self._outcomes
            self._outcomes.append(outcome)

    def _faults(self, report: Report) -> list[Finding]:
        if any(f.code == "check_error" and f.severity == "fatal" for f in report.findings):
            return []  # The schema's own code crashed, so no reply could pass.
        faults = [fault for fault in report.faults if fault.code not in _UNNAMED]
        if not faults and any(fault.code == "low_confidence" for fault in report.faults):
            faults = _doubted_choices(report)
        lost = any(fault.code in ("truncated", "empty") for fault in faults)
        # With neither the prompt nor a source, the model could only invent what was lost.
        blind = not (self._case.question or self._case.source or self._case.images)
        return [] if report.ok or (lost and blind) else faults

    def _try(self, best: Report, faults: list[Finding], model: Model) -> Steps[Any]:
        targets = targets_of(best, faults, self._case)
        if targets and (doubts := _doubted_choices(best)):
            targets = targets_of(best, faults + doubts, self._case) or targets
        if self._follows_part_requests and targets:
            return (yield from self._repair_fields(best, targets, model))
        if self._follows_part_requests and (claims := claims_of(best, faults)):
            return (yield from self._repair_claims(best, claims, model))
        return (yield from self._regenerate(best, faults, targets, model))

    def _repair_fields(self, best: Report, targets: Targets, model: Model) -> Steps[Any]:
        attempts = self._attempts
        for path, target in targets.items():
            target.reasons += [f"{as_json(value)} is wrong too." for value in self._rejected[path]]
        request = attempts.part_request("field_repair", field_request(best, targets, self._case))
        if not (reply := (yield from attempts.ask(request, model))):
            return None
        patch = read_patch(reply, best.data, targets, self._case)
        if not any(value is not REMOVED or targets[p].removable for p, value in patch.items()):
            return self._not_followed(reply)
        return (yield from self._keep_what_mends(best, usable(patch, targets)))

    def _keep_what_mends(self, best: Report, patch: Patch) -> Steps[Any]:
        attempts = self._attempts
        values = {path: value for path, value in patch.items() if value is not REMOVED}
        candidate = yield from attempts.patched(best, values, "field_repair")
        mended = {
            path: value
            for path, value in patch.items()
            if value is REMOVED or _gravity(candidate, path) < max(1, _gravity(best, path))
        }
        if mended:
            if mended.keys() != values.keys():
                candidate = yield from attempts.patched(best, mended, "field_repair")
            attempts.offer(candidate)
        changed = {p: v for p, v in patch.items() if v != value_at(best.data, p, MISSING)}
        for path in changed.keys() - mended.keys():
            self._rejected[path].append(patch[path])
        return changed or (None if attempts.best is best else patch)

    def _repair_claims(self, best: Report, claims: Claims, model: Model) -> Steps[Any]:
        attempts = self._attempts
        request = attempts.part_request("claim_repair", claim_request(best, claims, self._case))
        if not (reply := (yield from attempts.ask(request, model))):
            return None
        reading = attempts.read(reply)
        rewrites = read_rewrites(reading.value, best.data, claims) if reading.value else {}
        if not rewrites:
            return self._not_followed(reply)
        text, edits = merge_claims(best.data, rewrites)
        if edits:
            attempts.offer((yield from attempts.edited(best, text, edits)))
        return text if edits else None

    def _not_followed(self, reply: Reply) -> Any:
        self._follows_part_requests = False
        return None if _is_refusal(self._attempts.read(reply).findings) else [reply.text]

    def _regenerate(
        self, best: Report, faults: list[Finding], targets: Targets, model: Model
    ) -> Steps[Any]:
        attempts = self._attempts
        if self._reply_tokens and any(fault.code == "truncated" for fault in faults):
            self._reply_tokens *= 2
        messages = None
        if not _is_refusal(faults):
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
        if reading.value is not None:
            yield Parsed(reading.value, reading.data)
        report = yield from attempts.judge(reading, reply.text)
        if not _loses_evidence(best, report):
            yield from offer_with_snap(attempts, report)
        same = reply.text == best.raw or (report.data is not None and report.data == best.data)
        return None if same or _is_refusal(report.findings) else [reply.text]


def _doubted_choices(report: Report) -> list[Finding]:
    """Where the source has a likelier value. These join a call, and earn one only in `review`."""
    doubts = (f for f in report.findings if f.severity == "warning" and f.code == "wrong_label")
    return [doubt for doubt in doubts if doubt.path and doubt.suggestion]


def _is_refusal(findings: list[Finding]) -> bool:
    return any(finding.code == "refusal" for finding in findings)


def _gravity(report: Report, path: Path) -> int:
    """2 for an invalid field, 1 for a doubted one, else 0."""
    faults = [fault for fault in report.faults if overlap(fault.path, path)]
    return max((2 if fault.severity == "fatal" else 1 for fault in faults), default=0)


def _loses_evidence(old: Report, new: Report) -> bool:
    """Whether a new answer escapes its faults by leaving out what the source supported."""
    if old.verdict == "fail" or new.verdict == "fail":
        return False
    if isinstance(old.data, str) and isinstance(new.data, dict | list):
        return True
    quoted = {parse_path(e.path)[:1] for e in old.evidence if e.status == "quoted"}
    return isinstance(old.data, dict) and any(value_at(new.data, p) in (None, []) for p in quoted)
