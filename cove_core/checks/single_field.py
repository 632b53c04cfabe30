"""One field by itself, with no answer round it: for the memory's pointers, and for images."""

from cove_core.cases.case import Case
from cove_core.checks.domains.addresses import likeliest_address
from cove_core.checks.domains.receipts import check_field, likeliest_on_a_bill
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import Form
from cove_core.checks.fields.leaves import Leaf, leaves_of, unchecked
from cove_core.checks.fields.profiles import field_at
from cove_core.checks.fields.values import check_value, likeliest_place
from cove_core.records import Finding
from cove_core.schemas.paths import format_path, parse_path

_LONGEST_OFFER = 200


def check_as_field(document: Document, key: str, value: str) -> Finding | None:
    """The strong doubt, if any, that a value would meet as the field of that name."""
    (leaf,) = leaves_of({key: value}, None, unchecked(""))
    leaf.outcome = check_value(document, leaf)
    form = Form([leaf], [], document)
    results = list(check_field(form, document, leaf)) or form.results(leaf, document)
    findings = (result for result in results if isinstance(result, Finding))
    return next(findings, None) if leaf.outcome.is_strong_doubt else None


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
    leaf = Leaf(path, None, field_at(case.schema, path), siblings, unchecked(""))
    if leaf.field.role not in ("quoted", "unsure"):
        return None
    if leaf.field.kind == "address":
        place = likeliest_address(document, leaf)
    elif leaf.field.kind == "organisation":
        place = likeliest_place(document, leaf) or likeliest_on_a_bill(document, leaf)
    else:
        place = likeliest_on_a_bill(document, leaf) or likeliest_place(document, leaf)
    if place is None or place[1] - place[0] > _LONGEST_OFFER:
        return None
    return " ".join(document.span(place).text.split())
