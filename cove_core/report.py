"""The report on an answer, and its saved form."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Rational, Real
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from cove_core.errors import CoveError, UsageError
from cove_core.html_view import Material, notebook_cell, report_page
from cove_core.records import (
    Call,
    Edit,
    Evidence,
    Finding,
    Task,
    Verdict,
    rounded,
    tally,
    total_cost,
)
from cove_core.schemas import compile_schema
from cove_core.text.source import Context, Passage, Source

FORMAT_VERSION = 2
_PRINTED_LINES = 10
_PRINTED_VALUE_CHARS = 60


class _Unsaved:
    """What a report shows beside its answer. It is no field, so no serializer writes it out."""

    __slots__ = ("_shown",)
    _shown: tuple[Sequence[Passage], str]

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        return None, {name: getattr(self, name) for name in Report.__dataclass_fields__}


@dataclass(slots=True, kw_only=True)
class Report(_Unsaved):
    """An answer, how far to trust it, and why."""

    verdict: Verdict
    value: Any = field(compare=False)
    """The typed value; plain data for a JSON Schema; text with no schema. None on `fail`."""
    confidence: float
    """The estimated chance that the answer is right."""
    findings: list[Finding] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    raw: str = ""
    """The reply as it came. After a repair, the reply that the repair was merged into."""
    data: Any = None
    """The plain data or text that was read from the reply, before validation."""
    task: Task = "qa"
    scores: dict[str, float] = field(default_factory=dict)
    """The task's metrics, each from 0 to 1."""
    features: dict[str, float] = field(default_factory=dict)
    """The signals about the answer as a whole. Those about one claim are in its evidence."""
    signature: dict[str, str] = field(default_factory=dict)
    """Where the memory files this run. It holds no user text."""

    @property
    def ok(self) -> bool:
        """Whether nothing speaks against the answer: the verdict is `pass` or `unchecked`."""
        return self.verdict in ("pass", "unchecked")

    @property
    def faults(self) -> list[Finding]:
        """The findings that decide the verdict, without the warnings."""
        return [finding for finding in self.findings if finding.severity != "warning"]

    @property
    def cost(self) -> float | None:
        """What the calls cost, in US dollars. None if that of any one is not known."""
        return total_cost(call.cost for call in self.calls)

    def unwrap(self) -> Any:
        """Return the value, or raise `VerificationError` on `review` and `fail`."""
        if not self.ok:
            raise VerificationError(self)
        return self.value

    def with_citations(self) -> str:
        """A prose answer, with [n] after each sentence that the context's passage n bears out."""
        if not isinstance(self.data, str):
            raise UsageError("Only an answer in prose can be given citations.")
        text = self.data
        for claim in sorted(self.evidence, key=lambda claim: -(claim.position or 0)):
            is_in_context = claim.span and "role" not in claim.span.metadata
            if (
                claim.span
                and is_in_context
                and claim.position is not None
                and claim.status != "unsupported"
            ):
                mark = f" [{claim.span.passage + 1}]"
                end = claim.position + len(claim.value.rstrip(".!。| "))
                text = text if mark.strip() in claim.value else text[:end] + mark + text[end:]
        return text

    def to_dict(self) -> dict[str, Any]:
        """The report as plain JSON data."""
        saved = _saved_form().dump_python(replace(self, value=None))
        return {
            "format": FORMAT_VERSION,
            **_plain({**saved, "value": self.value, "cost": self.cost}),
        }

    def to_json(self, *, indent: int | None = None) -> str:
        return json.dumps(self.to_dict(), indent=indent)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], *, schema: Any = None) -> "Report":
        """Load a saved report. Its value is typed again if you pass the schema."""
        version = saved.get("format") if isinstance(saved, Mapping) else None
        if not isinstance(version, int):
            raise UsageError("This is not a saved COVE report: it has no format number.")
        if version > FORMAT_VERSION:
            raise UsageError(f"This report has format {version}. Upgrade COVE to open it.")
        try:
            report = _saved_form().validate_python(saved)
        except ValidationError as error:
            raise UsageError(f"This saved report is damaged: {error}") from error
        if schema is not None and report.verdict != "fail":
            report.value, findings = compile_schema(schema).validate(report.data)
            if findings:
                first = findings[0]
                raise UsageError(f"The report does not fit the schema: {_describe(first)}")
        return report

    @classmethod
    def from_json(cls, text: str | bytes, *, schema: Any = None) -> "Report":
        try:
            saved = json.loads(text)
        except ValueError as error:
            raise UsageError(f"This is not a saved COVE report: {error}") from error
        return cls.from_dict(saved, schema=schema)

    def to_html(self, *, context: Context | None = None) -> str:
        """A whole page that shows the answer beside its source, and loads nothing.

        A saved report holds only quotes of its source, so give a loaded one its `context`.
        """
        passages, question = source_of(self)
        if context is not None:
            passages = Source(context).passages
        return report_page(self, Material(passages, question))

    def _repr_html_(self) -> str:
        return notebook_cell(self, Material(*source_of(self)))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # IPython would otherwise save every field beside the HTML

    def __str__(self) -> str:
        head = f"{self.verdict} (confidence {rounded(self.confidence):.2f})"
        details = [*map(_describe, self.findings), *map(_describe_edit, self.edits)]
        lines = [f"{head}: {counts}" if (counts := tally(self.evidence, self.calls)) else head]
        lines += [f"  {detail}" for detail in details[:_PRINTED_LINES]]
        if len(details) > _PRINTED_LINES:
            lines.append(f"  and {len(details) - _PRINTED_LINES} more")
        return "\n".join(printable(line) for line in lines)


class VerificationError(CoveError):
    """An answer with the verdict `review` or `fail` was unwrapped."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return str(self.report)


def with_source(report: Report, passages: Sequence[Passage], question: str) -> Report:
    """Let a report show its source and its question for as long as it stays in this process."""
    unsaved: _Unsaved = report
    unsaved._shown = passages, question
    return report


def source_of(report: Report) -> tuple[Sequence[Passage], str]:
    return getattr(report, "_shown", ((), ""))


def printable(text: str) -> str:
    """Spell out control characters, so that a model's text cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _describe(finding: Finding) -> str:
    where = f" at {finding.path}" if finding.path else ""
    return f"{finding.code}{where}: {finding.message}"


def _describe_edit(edit: Edit) -> str:
    where = f" at {edit.path}" if edit.path else ""
    if edit.before is None and edit.after is None:
        return f"{edit.code}{where}: {edit.message}"
    return f"{edit.code}{where}: {_brief(edit.before)} -> {_brief(edit.after)}"


def _brief(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _PRINTED_VALUE_CHARS else f"{text[:_PRINTED_VALUE_CHARS]}..."


def _plain(item: Any) -> Any:
    # Strings pass as they are: pydantic's JSON mode refuses a reply with a lone surrogate.
    if isinstance(item, dict):
        return {str(key): _plain(child) for key, child in item.items()}
    if isinstance(item, list | tuple):
        return [_plain(child) for child in item]
    if item is None or type(item) in (str, int, bool):
        return item
    if isinstance(item, bytes | bytearray):
        return item.decode(errors="backslashreplace")
    if isinstance(item, Real) and not isinstance(item, Rational):  # NumPy's floats too
        return float(item) if math.isfinite(item) else str(item)
    if type(item).__module__ == "numpy" and hasattr(item, "tolist"):
        return _plain(item.tolist())
    return _plain(to_jsonable_python(item, by_alias=True, fallback=str))


@cache
def _saved_form() -> TypeAdapter[Report]:
    return TypeAdapter(Report)
