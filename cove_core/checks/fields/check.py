"""The field check: find each value, excuse those that need not be there, and weigh the rest."""

from collections.abc import Iterator

from cove_core.cases.case import Case
from cove_core.cases.scans import Scan
from cove_core.checks.fields import labels
from cove_core.checks.fields.completeness import missing_rows, repeated_rows
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.expectations import excuse_absences, weigh_judgements
from cove_core.checks.fields.form import Form
from cove_core.checks.fields.leaves import Leaf, derived, leaves_of, unchecked
from cove_core.checks.fields.lists import lists_of
from cove_core.checks.fields.named_rows import check_named_rows
from cove_core.checks.fields.row_lines import check_rows
from cove_core.checks.fields.signals import affinity_in, weigh
from cove_core.checks.fields.values import check_value
from cove_core.checks.protocol import Answer, Result

_NO_SOURCE = unchecked("There is no source to check it against.")


def check_fields(answer: Answer) -> Iterator[Result]:
    if answer.is_taken or answer.task in ("math", "code") or isinstance(answer.data, str):
        return
    case, document = answer.case, _document(answer.case)
    leaves = leaves_of(answer.data, case.schema, _NO_SOURCE, case.question)
    form = answer.analyses[Form] = Form(leaves, lists_of(leaves), None)
    if document and _compare(document, form, case):
        form.document = document
        if not case.source_is_prompt:  # or else the request would hold every row
            check_named_rows(document, leaves, affinity_in(form))
        weigh(document, form)
        weigh_judgements(document, form, case)
    for leaf in leaves:
        yield from form.results(leaf, document)
    if form.document:
        for rows in form.lists:
            yield from repeated_rows(form.document, rows)
            yield from missing_rows(form.document, rows, case)


def _document(case: Case) -> Document | None:
    """The context. Without one, the words of the images, or else the prompt."""
    source = case.source
    if case.images and (case.source_is_prompt or not source):
        source = Scan(case.images, case.policy)
    return source.index(Document) if source else None


def _compare(document: Document, form: Form, case: Case) -> bool:
    """Give each leaf its outcome. False if the answer is not taken from the source."""
    document.expect(len(form.leaves), _sought(form.leaves))
    for leaf in form.leaves:
        leaf.outcome = check_value(document, leaf)
    for rows in form.lists:
        check_rows(document, rows)
    if case.images and not document.is_from_images:
        _look_in_images(form.leaves, case)
    return excuse_absences(document, form, case)


def _look_in_images(leaves: list[Leaf], case: Case) -> None:
    """What the context lacks, and has no other value for, may come from an image."""
    absent = [x for x in leaves if x.outcome.code == "not_in_source" and not x.outcome.better]
    scan = Scan(case.images, case.policy) if absent else None
    for leaf in absent:
        if not scan:
            leaf.outcome = unchecked("It may come from an image that was not read.")
        elif not check_value(scan.index(Document), leaf).is_strong_doubt:
            leaf.outcome = derived("An image has it.")
        leaf.places = []


def _sought(leaves: list[Leaf]) -> Iterator[str]:
    for leaf in leaves:
        yield from labels.label_spellings(leaf)
        if isinstance(leaf.value, str):
            yield leaf.value
