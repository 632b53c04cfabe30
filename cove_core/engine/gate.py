"""Releases each sentence or field of a reply as soon as it has been checked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from cove_core.cases.case import Case
from cove_core.engine.events import Correction, Verified
from cove_core.engine.verification import Experience, judge, read_again
from cove_core.engine.waiting import completed
from cove_core.forking import between_forks
from cove_core.parts.splitting import for_a_part
from cove_core.reading import Reading, preview
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, format_path, value_at
from cove_core.text.sentences import find_sentences

# Reasoning, data and code can be judged only as a whole.
_NOT_PROSE = re.compile(r"\A\s*[{\[]|<[|a-z]|```|~~~|\Aanalysis")
_MAY_END = re.compile(r"[.!?\n。！？]")
_GROWTH = 1.05
"""Data is parsed again only once it has grown by so much, which keeps the work linear."""


class Gate:
    """Get one from `Cove.gate`. After a piece that is in doubt, all waits for the whole report."""

    def __init__(self, case: Case, recall: Callable[[], Experience]) -> None:
        self._case = case
        # The store may be slow, so it is read with the first text, which is off any event loop.
        self._recall = cache(recall)
        self._waiting = ""
        self._released = ""
        self._fields: dict[str, Any] = {}
        self._parsed_at = 0
        # The user's rules are about a whole value, and may be what keeps a secret in.
        self._is_held = case.task in ("code", "math") or bool(
            case.schema and (case.rules or case.checks)
        )

    def add(self, text: str) -> list[Verified]:
        """Take the next piece of the first reply."""
        if self._is_held:
            return []
        self._waiting += text
        self._recall()
        with between_forks():
            return list(self._whole_fields() if self._case.schema else self._whole_sentences())

    def close(self, report: Report) -> list[Verified | Correction]:
        """The rest of an answer that stands, or else a correction of what was released."""
        data = report.data if report.ok else None
        if self._case.schema and isinstance(data, dict):
            changed = [
                key
                for key, value in self._fields.items()
                if value_at(data, (key,), MISSING) != value
            ]
            rest = [
                Verified("", format_path((key,)), value)
                for key, value in data.items()
                if key not in self._fields
            ]
            return [Correction(report, self._fields, changed)] if changed else [*rest]
        if self._fields:
            return [Correction(report, self._fields, [""])]
        text = report.value if report.ok and isinstance(report.value, str) else None
        if text is not None and text.startswith(self._released.rstrip()):
            rest_of_text = (
                text[len(self._released) :]
                if text.startswith(self._released)
                else text[len(self._released.rstrip()) :].lstrip()
            )
            return [Verified(rest_of_text)] if rest_of_text else []
        if self._released:
            return [Correction(report, self._released, [""])]
        return [Verified("", "", data)] if report.ok else []

    def _whole_sentences(self) -> Iterator[Verified]:
        if not _MAY_END.search(self._waiting):
            return
        # What follows a full stop shows whether it ends a sentence, or has a citation after it.
        places = list(find_sentences(self._waiting))
        starts = [
            start for start, _ in places[1:] if self._waiting[start:].lstrip()[:1] not in "[("
        ]
        if not starts or (piece := self._waiting[: starts[-1]]).strip(" \n.)").isdecimal():
            return
        checking = judge(Reading(piece.strip(), piece.strip()), piece, self._case, self._recall())
        self._is_held = bool(_NOT_PROSE.search(piece)) or not completed(checking).ok
        if not self._is_held:
            self._released += piece
            self._waiting = self._waiting[len(piece) :]
            yield Verified(piece)

    def _whole_fields(self) -> Iterator[Verified]:
        if self._case.schema is None or len(self._waiting) < _GROWTH * self._parsed_at:
            return
        self._parsed_at = len(self._waiting)
        data = preview(self._waiting)
        whole = dict(list(data.items())[:-1]) if isinstance(data, dict) else {}
        if not (new := {key: value for key, value in whole.items() if key not in self._fields}):
            return
        case = replace(self._case, schema=for_a_part(self._case.schema))
        report = completed(judge(read_again(new, case), "", case, self._recall()))
        self._is_held = not report.ok
        for key, value in report.data.items() if report.ok else ():
            self._fields[key] = value
            yield Verified("", format_path((key,)), value)
