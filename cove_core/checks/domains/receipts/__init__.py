"""Receipts and invoices: their issuer, their labelled amounts, and sums that must add up.

It applies where a field is named for an amount of a bill, or for the party that issued one.
"""

from collections.abc import Iterator

from cove_core.checks.domains.receipts.issuer import check_issuer, is_issuer, letterhead
from cove_core.checks.domains.receipts.label_words import concept_of
from cove_core.checks.domains.receipts.ledger import Ledger
from cove_core.checks.domains.receipts.sums import check_sums
from cove_core.checks.domains.receipts.totals import best_entry, check_amount
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.form import Form, form_of
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.protocol import Answer, Clear, Result, Signal
from cove_core.schemas.paths import format_path
from cove_core.text.folding import Place
from cove_core.text.masks import is_masked


def check_receipt(answer: Answer) -> Iterator[Result]:
    if not (form := form_of(answer)):
        return
    if form.document:
        for leaf in form.leaves:
            yield from check_field(form, form.document, leaf)
    ledger = form.document.index(Ledger) if form.document else None
    sums = check_sums(form.leaves, form.lists, ledger)
    for leaf in sums.explained:
        yield from form.revise(leaf, leaf.outcome, **{"receipt.follows": 1.0})
    if form.document:
        yield from (Signal("receipt.adds_up", 1.5, leaf.address) for leaf in sums.confirmed)
        yield from _doubts_at_the_head(form, form.document)
    whole = set(map(format_path, sums.whole_lists))
    yield from (Clear(f) for f in answer.findings if f.code == "missing_row" and f.path in whole)
    yield from sums.doubts


def check_field(form: Form, document: Document, leaf: Leaf) -> Iterator[Result]:
    if is_masked(leaf.value):
        return
    if concept_of(leaf.field) and not leaf.field.in_list:
        if verdict := check_amount(document, document.index(Ledger), leaf):
            yield from form.revise(leaf, verdict[0], **verdict[1])
    elif isinstance(leaf.value, str) and is_issuer(leaf) and _is_a_bill(document, leaf):
        outcome = check_issuer(document, leaf)
        signals = (
            {"receipt.issuer_doubted": -1.0 if outcome.is_strong_doubt else -2.0}
            if outcome.code
            else {}
        )
        head = None if outcome.code else letterhead(document)
        if head and outcome.place and head[0] < outcome.place[1] and outcome.place[0] < head[1]:
            signals = {"receipt.letterhead": 2.0}
        yield from form.revise(leaf, outcome, **signals)


def _doubts_at_the_head(form: Form, document: Document) -> Iterator[Signal]:
    """Line items are abbreviated and badly printed, so a doubt outside them is likelier real."""
    for leaf in form.leaves:
        if leaf.outcome.is_strong_doubt and not leaf.field.in_list and _is_a_bill(document, leaf):
            yield Signal("receipt.head_doubted", -2.0, leaf.address)


def likeliest_on_a_bill(document: Document, leaf: Leaf) -> Place | None:
    if concept_of(leaf.field):
        best = best_entry(document.index(Ledger), leaf)
        return best.place if best else None
    return letterhead(document) if is_issuer(leaf) and _is_a_bill(document, leaf) else None


def _is_a_bill(document: Document, leaf: Leaf) -> bool:
    """A `company` in a news story or a CV has not issued it."""
    return bool(document.index(Ledger)["total"]) or (
        "\n" in document.text[:80] and _has_amounts(leaf)
    )


def _has_amounts(leaf: Leaf) -> bool:
    return any("total" in key.lower() or "amount" in key.lower() for key in leaf.siblings)
