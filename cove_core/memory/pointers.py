"""Pointers: a repair that keeps ending in the same place is offered before the call instead.

The memory holds only two counts for a field. The text comes from the run's own source.
"""

import json
from collections import Counter
from collections.abc import Container

from cove_core.cases.case import Case
from cove_core.checks.fields import likeliest_value
from cove_core.memory.counts import Key, Page
from cove_core.memory.hints import CORRECTED, Trial
from cove_core.report import Report
from cove_core.schemas.paths import overlap, parse_path
from cove_core.text.folding import fold

_CONFIRMED, _CONTRADICTED = "pointer_confirmed", "pointer_contradicted"
_FEWEST_CONFIRMED = 2
_COST_OF_A_CONTRADICTION = 5  # a right pointer saves a call, but a wrong one may be copied


def pointers(trial: Trial, page: Page, case: Case) -> list[str]:
    """A pointer goes with its field's hints, so that their trial measures it too."""
    withheld = {hint.field for hint in trial.withheld}
    fields = dict.fromkeys(hint.field for hint in trial.shown if hint.field not in withheld)
    return [
        f'For "{field}", the source has {json.dumps(text, ensure_ascii=False)}.'
        for field in fields
        if _is_earned(field, page) and (text := likeliest_value(case, field))
    ]


def outcome(
    page: Page, case: Case, first: Report, final: Report, fields: Container[str]
) -> Counter[Key]:
    """Whether each troublesome field ended where its pointer would have led."""
    counts: Counter[Key] = Counter()
    if final.verdict == "fail":
        return counts
    faulty = {fault.path for fault in first.faults if fault.path in fields}
    watched = faulty.union(entry[1] for entry in page if entry[0] == _CONFIRMED)
    for evidence in final.evidence if watched else ():
        field = evidence.path
        if field not in watched or not (text := likeliest_value(case, field)):
            continue
        if any(overlap(finding.path, parse_path(field)) for finding in final.findings):
            continue
        if not evidence.span or fold(evidence.span.text) != fold(text):
            counts[_CONTRADICTED, field] = 1
        elif field in faulty:
            counts[_CONFIRMED, field] = 1
    return counts


def _is_earned(field: str, page: Page) -> bool:
    against = page.get((_CONTRADICTED, field), 0) + page.get((CORRECTED, field, "seen"), 0)
    needed = _FEWEST_CONFIRMED + _COST_OF_A_CONTRADICTION * against
    return page.get((_CONFIRMED, field), 0) >= needed
