"""Snap to source: replace nearly matching text with the source's own, with no call."""

import re

from cove_core.engine.attempts import Attempts, Steps
from cove_core.records import Finding
from cove_core.repair.acceptance import mends_field
from cove_core.repair.guesses import without_poor_guesses
from cove_core.report import Report
from cove_core.schemas.paths import parse_path, value_at
from cove_core.text.masks import is_masked


def offer_with_snap(attempts: Attempts, report: Report) -> Steps[None]:
    """Offer an attempt and, if the policy allows, the same with near misses replaced."""
    attempts.offer(report)
    if not attempts.case.policy.snap_to_source:
        return
    faults = [fault for fault in report.faults if _may_snap(fault, report)]
    faults = without_poor_guesses(faults, report)
    attempts.guesses.add_those_of(faults, report)
    patch = {parse_path(fault.path): fault.suggestion for fault in faults if fault.suggestion}
    while patch:
        snapped = yield from attempts.patched(report, patch, "snap_to_source")
        mended = {path: text for path, text in patch.items() if mends_field(snapped, report, path)}
        if mended == patch:
            return attempts.offer(snapped)
        patch = mended


def _may_snap(fault: Finding, report: Report) -> bool:
    """Code never decides between two numbers, not even inside an address."""
    value = value_at(report.data, parse_path(fault.path))
    if fault.code != "near_miss" or not fault.path or not isinstance(value, str):
        return False
    same_digits = re.findall(r"\d+", value) == re.findall(r"\d+", fault.suggestion or "")
    return same_digits and not is_masked(value)
