"""How each schema or task is doing: its volume, its passes, its errors and its faults."""

import time
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field, replace

from cove_core.memory.counts import Key, Page
from cove_core.memory.error_rate import error_among
from cove_core.memory.hints import patterns_in
from cove_core.memory.labels import Label, labels_in
from cove_core.report import Report

_WEEK = "%G-W%V"


@dataclass(slots=True)
class Standing:
    runs: int = 0
    accepted: int = 0
    labelled_passes: int = 0
    error_among_passes: float | None = None
    faults: dict[str, int] = field(default_factory=dict)
    """By code, the commonest first."""


@dataclass(slots=True)
class Overview:
    scope: str
    whole: Standing
    fields: dict[str, Standing]
    weeks: dict[str, Standing]


def volume_of(report: Report, fields: Container[str]) -> Counter[Key]:
    week, faults = time.strftime(_WEEK, time.gmtime()), patterns_in(report.faults, fields)
    counts = Counter[Key]([("accepted" if report.ok else "flagged", week)])
    counts.update(("fault", name, code) for code, name in faults)
    counts.update({("field", name) for _, name in faults if name})
    return counts


def overviews(pages: Mapping[Key, Page]) -> Iterator[Overview]:
    for scope in sorted({topic[1] for topic in pages if topic[0] in ("volume", "labels")}):
        page, labels = pages.get(("volume", scope), {}), labels_in(pages.get(("labels", scope), {}))
        passes = [label for label in labels if label.passed]
        weeks = {}
        for week in sorted({e[-1] for e in page if e[0] in ("accepted", "flagged")}):
            accepted, flagged = page.get(("accepted", week), 0), page.get(("flagged", week), 0)
            own = [it for it in passes if time.strftime(_WEEK, time.gmtime(it.time)) == week]
            weeks[week] = _standing(accepted + flagged, accepted, own, Counter())
        runs = sum(week.runs for week in weeks.values())
        names = {e[-1] for e in page if e[0] == "field"} | {
            c.field for p in passes for c in p.claims
        }
        fields = {
            name: _standing(
                runs, runs - page.get(("field", name), 0), _about(name, passes), _faults(page, name)
            )
            for name in sorted(names - {""})
        }
        accepted = sum(week.accepted for week in weeks.values())
        yield Overview(scope, _standing(runs, accepted, passes, _faults(page, None)), fields, weeks)


def _standing(runs: int, accepted: int, passes: list[Label], faults: Counter[str]) -> Standing:
    error = error_among(passes) if passes else None
    return Standing(runs, accepted, len(passes), error, dict(faults.most_common()))


def _about(name: str, passes: list[Label]) -> list[Label]:
    """As labels of one field. An answer that was only rejected does not say which was wrong."""
    verdicts = [{claim.is_right for claim in it.claims if claim.field == name} for it in passes]
    return [
        replace(label, is_right=own == {True})
        for label, own in zip(passes, verdicts, strict=True)
        if own and None not in own
    ]


def _faults(page: Page, name: str | None) -> Counter[str]:
    faults = Counter[str]()
    for entry, count in page.items():
        if entry[0] == "fault" and len(entry) == 3 and name in (None, entry[1]):
            faults[entry[2]] += count
    return faults
