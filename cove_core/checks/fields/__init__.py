"""Check a structured answer against its source, field by field."""

from collections.abc import Iterator

from cove_core.cases.case import Case
from cove_core.cases.scans import Scan
from cove_core.checks.fields import labels
from cove_core.checks.fields.completeness import (
    missing_from_empty_list,
    missing_rows,
    repeated_rows,
)
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.expectations import excuse_absences
from cove_core.checks.fields.fields import field_at
from cove_core.checks.fields.ledger import Ledger
from cove_core.checks.fields.measures import measure
from cove_core.checks.fields.outcome import Leaf, derived, leaves_of, unchecked
from cove_core.checks.fields.people import check_is_individual
from cove_core.checks.fields.rows import check_rows
from cove_core.checks.fields.sums import check_sums
from cove_core.checks.fields.tables import Table, tables_of
from cove_core.checks.fields.values import check_value, is_empty, likeliest_place
from cove_core.checks.protocol import Answer, Result
from cove_core.records import Evidence, Finding
from cove_core.schemas.paths import format_path, parse_path

_NO_SOURCE = unchecked("There is no source to check it against.")
_SHOWN_CHARS = 160
_LONGEST_OFFER = 200


def check_document(answer: Answer) -> list[Result]:
    if answer.task in ("math", "code") or isinstance(answer.data, str):
        return []
    case = answer.case
    leaves = leaves_of(answer.data, case.schema, _NO_SOURCE)
    tables = tables_of(leaves)
    document = _document(case)
    if document is None:
        unseen = [
            Evidence(x.address, x.written, "unchecked", None, None, _NO_SOURCE.note) for x in leaves
        ]
        return [*unseen, *check_sums(leaves, tables, None)]
    findings = _compare(document, leaves, tables, case)
    results: list[Result] = []
    for leaf in leaves:
        results += _report(document, leaf)
    return [*results, *findings, *measure(leaves, findings)]


def check_as_field(document: Document, key: str, value: str) -> Finding | None:
    """The fault, if any, that a value would have as the field of that name."""
    (leaf,) = leaves_of({key: value}, None, _NO_SOURCE)
    leaf.outcome = check_value(document, leaf)
    findings = (result for result in _report(document, leaf) if isinstance(result, Finding))
    return next(findings, None) if leaf.outcome.is_error else None


def likeliest_value(case: Case, field: str) -> str | None:
    """The source's text for a field of the schema, before there is any answer."""
    path = parse_path(field)
    is_one_value = path and format_path(path) == field  # not `items[].sku`
    if not is_one_value or case.task != "document" or case.images or not case.source:
        return None
    siblings = dict.fromkeys(case.root.at(path[:-1]).properties)
    if path[-1] not in siblings or case.root.at(path).types & {"array", "object", "boolean"}:
        return None
    document = case.source.index(Document)
    leaf = Leaf(path, None, field_at(case.schema, path), siblings, _NO_SOURCE)
    place = likeliest_place(document, leaf)
    if place is None or place[1] - place[0] > _LONGEST_OFFER:
        return None
    return " ".join(document.span(place).text.split())


def _document(case: Case) -> Document | None:
    """The context. Without one, the words of the images, or else the prompt."""
    source = case.source
    if case.images and (case.source_is_prompt or not source):
        source = Scan(case.images, case.policy)
    return source.index(Document) if source else None


def _compare(
    document: Document, leaves: list[Leaf], tables: list[Table], case: Case
) -> list[Finding]:
    """Give each leaf its outcome. The findings returned are about lists and sums."""
    document.expect(len(leaves), _sought(leaves))
    for leaf in leaves:
        leaf.outcome = check_value(document, leaf)
        if leaf.field.kind == "person" and not leaf.outcome.is_error:
            leaf.outcome = check_is_individual(document, leaf, case.question) or leaf.outcome
    for table in tables:
        check_rows(document, table)
    findings = check_sums(leaves, tables, document.index(Ledger))
    if case.images and not document.noisy:
        _look_in_images(leaves, case)
    if not excuse_absences(document, leaves, case):
        return check_sums(leaves, tables, None)
    for table in tables:
        findings += repeated_rows(document, table)
        findings += missing_rows(document, table, case.question)
    for leaf in leaves:
        if leaf.value == [] and len(leaf.path) <= 2 and not leaf.field.in_list:
            findings += missing_from_empty_list(document, leaf)
    return findings


def _look_in_images(leaves: list[Leaf], case: Case) -> None:
    """What the context lacks, and has no other value for, may come from an image."""
    absent = [x for x in leaves if x.outcome.code == "not_in_source" and not x.outcome.better]
    scan = Scan(case.images, case.policy) if absent else None
    for leaf in absent:
        if not scan:
            leaf.outcome = unchecked("It may come from an image that was not read.")
        elif not check_value(scan.index(Document), leaf).is_error:
            leaf.outcome = derived("An image has it.")


def _sought(leaves: list[Leaf]) -> Iterator[str]:
    for leaf in leaves:
        yield from labels.label_spellings(leaf)
        if isinstance(leaf.value, str):
            yield leaf.value


def _report(document: Document, leaf: Leaf) -> tuple[Result, ...]:
    outcome, path = leaf.outcome, leaf.address
    span = document.span(outcome.place) if outcome.place else None
    nearest = document.span(outcome.better) if outcome.better else None
    if outcome.code is None:
        return (
            Evidence(
                path,
                leaf.written,
                outcome.status,
                span,
                nearest,
                outcome.note,
                signals={"field.found": 1.0} if span else {},
            ),
        )
    snippet = None if is_empty(leaf.value) else str(leaf.written)
    shown = f' "{snippet[:_SHOWN_CHARS]}"' if snippet else ""
    message = f"The {leaf.field.name}{shown} {outcome.note}."
    suggestion = " ".join(nearest.text.split()) if nearest else None
    return (
        Evidence(path, leaf.written, outcome.status, span, nearest, message),
        Finding(outcome.code, path, message, outcome.severity, None, snippet, suggestion, False),
    )
