"""Whether a new attempt may take the place of the one before. In doubt, it may not."""

from collections.abc import Iterable
from typing import Any

from cove_core.decision.verdict import USUAL_FLOOR
from cove_core.records import Evidence, Finding
from cove_core.repair.secrets import Secrets
from cove_core.report import Report
from cove_core.schemas.paths import Path, leaves, overlap, parse_path, value_at

_CLEAR_GAIN = 0.2


def is_better(new: Report, old: Report) -> bool:
    return _rank(new) > _rank(old) and does_no_harm(new, old)


def does_no_harm(new: Report, old: Report) -> bool:
    """It unmasks nothing, and escapes no doubt by saying less."""
    return Secrets(old).are_kept_by(new) and not _evades(new, old)


def may_replace_whole(new: Report, old: Report) -> bool:
    """A whole new answer must keep what the source supported, and clearly beat a doubted one."""
    if "fail" in (old.verdict, new.verdict):
        return True
    if isinstance(old.data, str) and isinstance(new.data, dict | list):
        return False
    quoted = {parse_path(e.path)[:1] for e in old.evidence if e.status == "quoted"}
    if isinstance(old.data, dict) and any(value_at(new.data, p) in (None, []) for p in quoted):
        return False
    is_only_doubted = not any(fault.certain for fault in old.faults)
    return not is_only_doubted or new.confidence >= old.confidence + _CLEAR_GAIN


def mends_field(new: Report, old: Report, path: Path) -> bool:
    """Whether a field's certain fault is gone, or its new value is clearly surer than the old."""
    before, after = _faults_at(old, path), _faults_at(new, path)
    if any(fault.severity == "fatal" for fault in before):
        return all(fault.severity != "fatal" for fault in after)
    if after or not _real_doubts(before):
        return not after
    return _is_clearly_surer(_claims_at(new, path), _claims_at(old, path))


def mends_claim(new: Report, old: Report, start: int, rewrite: str) -> bool:
    """The same for the sentence at an offset. The model may also withdraw a sentence."""
    earlier = (claim for claim in old.evidence if (claim.position or 0) < start)
    if not rewrite and old.task == "qa" and not _was_checked(earlier):
        return False  # the first claim holds the answer, and the rest only remark on it
    if any(fault.snippet and fault.snippet in rewrite for fault in new.faults):
        return False
    claims = [claim for claim in new.evidence if str(claim.value) in rewrite]
    return _is_clearly_surer(claims, [claim for claim in old.evidence if claim.position == start])


def gives_up(new: Any, old: Report, path: Path) -> bool:
    """Whether the new value of a doubted field is a null, or lacks a row or a key of the old."""
    is_doubted = bool(_real_doubts(_faults_at(old, path)))
    return is_doubted and _values_in(new) < _values_in(value_at(old.data, path))


def _evades(new: Report, old: Report) -> bool:
    doubts = _real_doubts(old.faults)
    if not doubts or new.verdict == "fail":
        return False
    if isinstance(old.data, str):  # as "I don't know" does
        return _was_checked(old.evidence) and not _was_checked(new.evidence)
    # A withdrawn row moves those after it, so each field is counted over its whole list.
    for path in {_column(parse_path(doubt.path)) for doubt in doubts}:
        if _values_under(new.data, path) < _values_under(old.data, path):
            return True
    return False


def _real_doubts(faults: list[Finding]) -> list[Finding]:
    """Those about a value that may be right. A placeholder such as "N/A" holds nothing to lose."""
    return [fault for fault in faults if not fault.certain and fault.code != "placeholder"]


def _is_clearly_surer(new: list[Evidence], old: list[Evidence]) -> bool:
    if new and _was_checked(old) and not _was_checked(new):
        return False
    # The old value's doubt was likely to be real, so it stood below the floor.
    before = min([USUAL_FLOOR, *(claim.confidence or 0.0 for claim in old)])
    return all((claim.confidence or 0.0) >= before + _CLEAR_GAIN for claim in new)


def _was_checked(claims: Iterable[Evidence]) -> bool:
    return any(claim.status != "unchecked" for claim in claims)


def _faults_at(report: Report, path: Path) -> list[Finding]:
    return [fault for fault in report.faults if overlap(fault.path, path)]


def _claims_at(report: Report, path: Path) -> list[Evidence]:
    return [claim for claim in report.evidence if overlap(claim.path, path)]


def _column(path: Path) -> Path:
    return tuple(0 if isinstance(step, int) else step for step in path)


def _values_in(data: Any) -> int:
    return _values_under(data, ())


def _values_under(data: Any, column: Path) -> int:
    return sum(
        value not in (None, "", [], {}) and _column(path[: len(column)]) == column
        for path, value in leaves(data)
    )


def _rank(report: Report) -> tuple[bool, bool, bool, int, float]:
    usable, readable = report.verdict != "fail", report.data is not None
    named = sum(fault.code not in ("low_confidence", "check_error") for fault in report.faults)
    return report.ok, usable, readable, -named, report.confidence
