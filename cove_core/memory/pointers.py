"""Pointers: a repair that keeps ending in the same place is offered before the call instead.

The memory holds only two counts for a field. The text comes from the run's own source.
"""

import json
import re
from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress

from cove_core.cases.case import Case
from cove_core.checks.single_field import likeliest_value
from cove_core.memory.counts import CORRECTED, Key, Page
from cove_core.memory.hints import Trial
from cove_core.repair.guesses import POINTER, is_worth_offering, kind_of
from cove_core.repair.secrets import may_be_personal
from cove_core.report import Report
from cove_core.schemas.paths import overlap, parse_path
from cove_core.text.folding import fold
from cove_core.text.masks import is_masked

_CONFIRMED, _CONTRADICTED = "pointer_confirmed", "pointer_contradicted"
_POINTER = re.compile(r'^- For "(.{1,200}?)", the source has (".*")\.$', re.MULTILINE)
_MASKED = "pointer_masked"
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
        if is_worth_offering(kind_of(POINTER, text)) and not may_be_personal(text)
    ]


def pointed_at(prompt: str) -> Iterator[tuple[str, str]]:
    """Each field and text that a prompt points at. It may have been prepared by another run."""
    for field, text in _POINTER.findall(prompt):
        with suppress(ValueError):
            yield field, json.loads(text)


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
        if is_masked(evidence.value):  # a pointer would offer what the model was right to hide
            counts[_MASKED, field] = 1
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
    return page.get((_CONFIRMED, field), 0) >= needed and (_MASKED, field) not in page
