"""One report as HTML: the answer beside its source. It needs no script, and reads with no CSS."""

import json
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from cove_core.html_view.answer_rows import Row, Shown, is_text, rows_of
from cove_core.html_view.elements import Content, Html, as_text, block, join, shortened, tag
from cove_core.html_view.highlights import Mark, highlighted
from cove_core.html_view.source_pane import Material, marked_source
from cove_core.records import Edit, Evidence, Finding, Span, rounded, tally
from cove_core.schemas.paths import MISSING

_QUOTE_CHARS = 200

T = TypeVar("T")


class Size(NamedTuple):
    rows: int
    chars: int


class View:
    def __init__(self, report: Shown, material: Material, size: Size) -> None:
        self._report, self._material, self._size = report, material, size
        rows, self._rest = rows_of(report)
        kept = sorted(rows, key=lambda row: not row.is_doubted)[: size.rows]
        self._rows = sorted(kept, key=lambda row: row.number)
        self._rows_left_out = len(rows) - len(kept)
        # A notebook holds many reports, and each needs ids of its own.
        self._id = f"cove-{sha256(report.to_json().encode()).hexdigest()[:8]}"

    def html(self) -> Html:
        answer = tag("div", "answer", self._answer(), self._changes(), self._calls())
        panes = tag("div", "panes", answer, self._source())
        # Without the last two classes, Jupyter typesets what stands between two dollar signs.
        classes = {"class": "cove-report tex2jax_ignore mathjax_ignore"}
        return tag("div", "", self._summary(), panes, **classes)

    def _summary(self) -> Html:
        report, question = self._report, self._material.question
        is_in_source = any(question in passage.text for passage in self._material.passages)
        return join(
            tag(
                "p",
                "summary",
                tag("strong", f"badge {report.verdict}", report.verdict),
                " ",
                tag(
                    "span",
                    "",
                    "confidence ",
                    tag("strong", "", f"{rounded(report.confidence):.2f}"),
                ),
                " ",
                tag("span", "quiet", tally(report.evidence, report.calls)),
            ),
            tag("p", "reason", _reason(report)),
            tag("p", "question", tag("span", "quiet", "Asked: "), shortened(question, 1_000))
            if question and not is_in_source
            else None,
        )

    def _answer(self) -> Iterator[Content]:
        report = self._report
        yield _heading("Answer")
        yield self._some(self._rest.findings, _finding)
        if is_text(report):
            yield self._text(report.raw if report.data is None else report.data)
        if self._rows:
            yield tag("table", "rows", tag("tbody", "", map(self._row, self._rows)))
        if self._rows_left_out:
            yield tag("p", "quiet", f"{self._rows_left_out:,} more rows are left out.")

    def _text(self, text: str) -> Html:
        marks = [
            Mark(start, start + len(row.value), row.number, is_doubted=True)
            for row in self._rows
            if row.is_doubted and isinstance(row.value, str)
            if (start := row.evidence[0].position) is not None and text.startswith(row.value, start)
        ]
        pieces = highlighted(text, marks, f"{self._id}-answer", self._size.chars)
        is_prose = self._report.task != "code" and self._report.data is not None
        return block("text prose" if is_prose else "text", pieces if text else "(empty)")

    def _row(self, row: Row) -> Html:
        is_missing = row.value is MISSING
        value = tag("em", "quiet", "missing") if is_missing else self._value(row.value)
        name = tag("div", "path", row.path, dir="auto") if row.path else None
        evidence = row.evidence or ([] if row.findings else [Evidence("", row.value, "unchecked")])
        suggestions = (finding.suggestion for finding in row.findings if finding.suggestion)
        return tag(
            "tr",
            "row doubted" if row.is_doubted else "row",
            tag("th", "number", str(row.number), scope="row"),
            tag("td", "field", name, tag("div", "value", value, dir="auto")),
            tag(
                "td",
                "",
                self._some(evidence, lambda one: self._evidence(one, row)),
                self._some(row.findings, lambda finding: _finding(finding, with_path=False)),
                (self._edit(edit, tag("span", "badge", "changed")) for edit in row.edits),
            ),
            data_row=row.number,
            data_path=None if row.path is None else json.dumps(row.path),
            data_value=None if row.path is None or is_missing else _exact(row.value),
            data_confidence=min(filter(None, (one.confidence for one in evidence)), default=None),
            data_suggestion=next(suggestions, None),
        )

    def _evidence(self, evidence: Evidence, row: Row) -> Html:
        parts: list[Content] = [tag("span", f"badge {evidence.status}", evidence.status), " "]
        if evidence.confidence is not None:
            figure = f"{rounded(evidence.confidence):.2f}"
            parts += [tag("b", "confidence", figure, title="The chance that this is right"), " "]
        if len(row.evidence) > 1:
            parts += [shortened(as_text(evidence.value), _QUOTE_CHARS), " "]
        if span := evidence.span or evidence.nearest:
            parts += [
                None if evidence.span else tag("span", "quiet", "nearest: "),
                self._link(span),
            ]
        if evidence.note and all(evidence.note != finding.message for finding in row.findings):
            parts += [" ", tag("span", "quiet", evidence.note)]
        return tag("div", "evidence", parts)

    def _link(self, span: Span) -> Html:
        words = " ".join(span.text.split())
        quote = tag("bdi", "", words[:_QUOTE_CHARS] + "…" * (len(words) > _QUOTE_CHARS))
        if not self._material.holds(span):
            return join("“", quote, "”")
        return tag("a", "", quote, href=f"#{self._id}-{span.passage}-{span.start}")

    def _changes(self) -> Iterator[Content]:
        report = self._report
        edits = self._rest.edits
        if report.calls and report.calls[0].reply != report.raw:
            message = "The first reply was replaced by a later one."
            edits = [Edit("regenerate", "", message, report.calls[0].reply), *edits]
        if edits:
            yield _heading("What changed")
            yield self._some(edits, lambda edit: self._edit(edit, tag("span", "path", edit.path)))

    def _edit(self, edit: Edit, label: Html) -> Html:
        before = tag("del", "", self._value(edit.before)) if edit.before is not None else None
        after = tag("ins", "", self._value(edit.after)) if edit.after not in (None, "") else None
        change = [before, " → " if before and after else None, after]
        return tag("div", "edit", label, " ", change, " ", tag("span", "quiet", edit.message))

    def _calls(self) -> Html | None:
        replies = [
            join(
                tag("p", "quiet", f"{call.purpose.replace('_', ' ')}, by ", call.model),
                block("text", shortened(call.reply, self._size.chars // 4)),
            )
            for call in self._report.calls
        ]
        summary = tag("summary", "", "The model's replies")
        return tag("details", "", summary, replies) if replies else None

    def _source(self) -> Html | None:
        source = list(marked_source(self._material, self._rows, self._id, self._size.chars))
        pane = tag("div", "passages", source, tabindex=0, role="group", aria_label="Source")
        return tag("div", "source", _heading("Source"), pane) if source else None

    def _some(self, items: Sequence[T], show: Callable[[T], Html]) -> Iterator[Html]:
        yield from map(show, items[: self._size.rows])
        if len(items) > self._size.rows:
            yield tag("p", "quiet", f"{len(items) - self._size.rows:,} more are left out.")

    def _value(self, value: Any) -> str:
        return shortened(as_text(value), self._size.chars // 8)


def _reason(report: Shown) -> str:
    """The verdict, in a sentence."""
    faults = [finding for finding in report.findings if finding.severity != "warning"]
    fields = list(dict.fromkeys(fault.path for fault in faults if fault.path))
    cause = faults[0].message if faults else ""
    if fields:
        more = f" and {len(fields) - 3:,} more" if len(fields) > 3 else ""
        cause = f"Look at {', '.join(fields[:3])}{more}."
    return {
        "pass": "It passed, because every check that applies to it held.",
        "unchecked": "Nothing could be checked, so the confidence is only that of any answer.",
        "review": f"It needs a review, because the evidence is against it or too weak. {cause}",
        "fail": f"It failed, because it has no usable value as it stands. {cause}",
    }[report.verdict]


def _heading(text: str) -> Html:
    # Not an <h2>, which would enter a notebook's table of contents.
    return tag("div", "heading", tag("b", "", text), role="heading", aria_level=2)


def _finding(finding: Finding, with_path: bool = True) -> Html:
    where = f" at {finding.path}" if with_path and finding.path else ""
    code = tag("b", "code", finding.code, where)
    return tag("div", f"finding {finding.severity}", code, " ", finding.message)


def _exact(value: Any) -> str:
    return json.dumps(value, default=str)
