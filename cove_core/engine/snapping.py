"""Snap to source: replace nearly matching text with the source's own, with no call."""

import re
from typing import Any

from cove_core.engine.attempts import Attempts, Steps
from cove_core.report import Report
from cove_core.schemas.paths import Path, parse_path, value_at


def offer_with_snap(attempts: Attempts, report: Report) -> Steps[None]:
    """Offer an attempt and, if the policy allows, the same with near misses replaced."""
    attempts.offer(report)
    if attempts.case.policy.snap_to_source:
        patch = {
            parse_path(finding.path): finding.suggestion
            for finding in report.findings
            if finding.code == "near_miss" and finding.path and finding.suggestion
        }
        patch = {p: text for p, text in patch.items() if _same_digits(report.data, p, text)}
        if patch:
            attempts.offer((yield from attempts.patched(report, patch, "snap_to_source")))


def _same_digits(data: Any, path: Path, text: str) -> bool:
    """Code never decides between two numbers, not even inside an address."""
    value = value_at(data, path)
    return isinstance(value, str) and re.findall(r"\d+", value) == re.findall(r"\d+", text)
