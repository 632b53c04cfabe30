"""A person's verdict on an answer, with the signals that the checks gave. It holds no text."""

import json
import re
import time
from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import FiniteFloat, TypeAdapter, ValidationError

from cove_core.decision.calibration import certain_faults
from cove_core.memory.counts import Key, Page, digest
from cove_core.memory.traits import MOST_CLAIMS, Traits, field_of, source_digest, traits_of
from cove_core.records import Task
from cove_core.report import Report
from cove_core.schemas.paths import Path, overlap
from cove_core.text.source import Source

AUDIT, LEARNT, CLEARED = "audit", "learnt.", "cleared."

_NAME = re.compile(r"[\w.]{1,60}", re.ASCII)


@dataclass(slots=True)
class LabelledClaim:
    field: str
    traits: Traits
    signals: dict[str, FiniteFloat]
    alarms: list[str]
    """The codes of the doubts that flagged it, or would have."""
    is_right: bool | None
    """None in an answer that was rejected with no correction."""


@dataclass(slots=True)
class Label:
    is_right: bool
    time: FiniteFloat
    source: str
    task: Task
    confidence: FiniteFloat
    """As it was when the answer was given."""
    passed: bool
    is_audit: bool
    is_vetoed: bool
    """It had a certain fault, so its signals decided nothing."""
    features: dict[str, FiniteFloat]
    claims: list[LabelledClaim]


_SAVED = TypeAdapter(Label)


def notes_for_feedback(report: Report, source: Source, fields: Container[str]) -> dict[str, str]:
    """For the signature, since a saved report no longer has its source."""
    notes = {"source": source_digest(source.text)}
    if fields:
        claims = report.evidence[:MOST_CLAIMS]
        noted = [(field_of(claim, fields), traits_of(claim, source.passages)) for claim in claims]
        notes["traits"] = json.dumps(noted, separators=(",", ":"))
    return notes


def answer_id(report: Report) -> str:
    """The same for a report and its saved copy, so that a second verdict replaces the first."""
    seconds = [call.seconds for call in report.calls]
    return digest(json.dumps([report.signature.get("source"), report.data, seconds], default=str))


def label_of(report: Report, wrong: Sequence[Path]) -> Label:
    """`wrong` has the corrected paths, or the root for an answer that was only rejected."""
    noted = json.loads(report.signature.get("traits", "[]"))
    noted += [("", {})] * (min(len(report.evidence), MOST_CLAIMS) - len(noted))
    is_audit = any(fault.code == AUDIT for fault in report.faults)
    claims = []
    for claim, (field, traits) in zip(report.evidence, noted, strict=False):
        alarms = [f.code for f in report.faults if not f.certain and f.path == claim.path]
        alarms += [name[len(CLEARED) :] for name in claim.signals if name.startswith(CLEARED)]
        is_right = None if () in wrong else not any(overlap(claim.path, path) for path in wrong)
        alarms = list(filter(_NAME.fullmatch, alarms))
        claims.append(LabelledClaim(field, traits, _kept(claim.signals), alarms, is_right))
    return Label(
        is_right=not wrong,
        time=round(time.time(), 4),
        source=report.signature.get("source", answer_id(report)),
        task=report.task,
        confidence=report.confidence,
        passed=report.ok or is_audit,
        is_audit=is_audit,
        is_vetoed=report.verdict == "fail" or bool(certain_faults(report)),
        features=_kept(report.features),
        claims=claims,
    )


def entry_of(report: Report, label: Label) -> Key:
    return answer_id(report), _SAVED.dump_json(label).decode()


def labels_in(page: Page) -> list[Label]:
    """The oldest first. Of two for one answer, as after an import, the later stands."""
    found = []
    for entry in page:
        with suppress(ValidationError):
            found.append((entry[0], _SAVED.validate_json(entry[-1])))
    latest = dict(sorted(found, key=lambda pair: pair[1].time))
    return sorted(latest.values(), key=lambda label: label.time)


def _kept(signals: dict[str, float]) -> dict[str, float]:
    """What the memory itself added is worked out again from the labels."""
    return {
        name: round(value, 3)
        for name, value in signals.items()
        if _NAME.fullmatch(name) and not name.startswith((LEARNT, CLEARED))
    }
