"""One answer from the answers to a source's parts."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from cove_core.records import Finding
from cove_core.repair.comparison import canonical
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, format_path


class _Given(NamedTuple):
    value: Any
    part: int
    report: Report


def merged(reports: Sequence[Report]) -> tuple[Any, list[Finding]]:
    """Rows follow each other. Two values for one field are a finding."""
    conflicts: list[Finding] = []
    given = [_Given(report.data, part, report) for part, report in enumerate(reports, 1)]
    return _merge(given, (), conflicts), conflicts


def without_rows(data: Any) -> Any:
    """The values about which parts can disagree."""
    if not isinstance(data, dict):
        return None if isinstance(data, list) else data
    return {key: without_rows(value) for key, value in data.items() if not isinstance(value, list)}


def _merge(given: list[_Given], path: Path, conflicts: list[Finding]) -> Any:
    filled = [one for one in given if one.value not in (None, "", MISSING)]
    if not filled:
        return next((one.value for one in given if one.value is not MISSING), None)
    if all(isinstance(one.value, dict) for one in filled):
        return {
            key: _merge(
                [g._replace(value=g.value.get(key, MISSING)) for g in filled],
                (*path, key),
                conflicts,
            )
            for key in dict.fromkeys(key for one in filled for key in one.value)
        }
    if all(isinstance(one.value, list) for one in filled):
        return _rows([one.value for one in filled])
    return _likeliest(filled, format_path(path), conflicts)


def _rows(lists: list[list[Any]]) -> list[Any]:
    """A list that two parts give alike is printed on each page, and so is a word that both name."""
    rows: list[Any] = []
    seen = set()
    for own in lists:
        if (whole := json.dumps(own)) not in seen:
            rows += [row for row in own if not (isinstance(row, str) and row in seen)]
            seen |= {whole, *(row for row in own if isinstance(row, str))}
    return rows


def _likeliest(given: list[_Given], path: str, conflicts: list[Finding]) -> Any:
    """A value that its own part lacks was made up there, and is no rival."""
    claims = [(g, next((e for e in g.report.evidence if e.path == path), None)) for g in given]
    claims = [(g, e) for g, e in claims if e and e.span] or claims
    best = max(claims, key=lambda pair: (pair[1] and pair[1].confidence) or 0.0)[0]
    if rival := next((g for g, _ in claims if canonical(g.value) != canonical(best.value)), None):
        said = (
            f"part {g.part} gives {json.dumps(g.value, ensure_ascii=False):.100}"
            for g in (best, rival)
        )
        conflicts.append(Finding("parts_disagree", path, f"Of the source, {' and '.join(said)}."))
    return best.value
