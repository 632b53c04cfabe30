"""The total, the tax and the other amounts of a bill, against the labels that its source gives."""

from dataclasses import replace
from decimal import Decimal

from cove_core.checks.domains.receipts.label_words import amount_labels, concept_of
from cove_core.checks.domains.receipts.ledger import FINAL, PLAIN, ROUNDING, WEAK, Entry, Ledger
from cove_core.checks.domains.receipts.sums import ADJUSTMENTS, is_explained
from cove_core.checks.fields import labels
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.key_words import OWED
from cove_core.checks.fields.leaves import Leaf, Outcome, doubt, quoted, slight_doubt
from cove_core.checks.fields.number_values import as_number
from cove_core.checks.fields.signals import FOUND
from cove_core.text.folding import words

Verdict = tuple[Outcome, dict[str, float]]

_MISREADINGS = ("wrong_sign", "wrong_scale", "wrong_unit")
_TOTALS_COMPARED = 12


def check_amount(document: Document, ledger: Ledger, leaf: Leaf) -> Verdict | None:
    """None if the source has no label for this amount."""
    concept, outcome = concept_of(leaf.field) or "", leaf.outcome
    best = best_entry(ledger, leaf)
    if best is None or outcome.code in _MISREADINGS or leaf.field.role == "free":
        return None
    if leaf.is_empty:
        missing = doubt("missing_value", "is empty, but the source gives it", None, best.place)
        return (missing, {}) if best.amount and best.rank >= PLAIN else None
    if not (number := as_number(leaf.value)):
        return (replace(outcome, better=best.place), {}) if outcome.code else None
    amount = number.values[0]
    own = next(filter(None, (ledger.find(concept, value) for value in number.values)), None)
    # Under "in thousands", the label has other digits at the value's own place.
    own = own or next((e for e in ledger[concept] if e.place in leaf.places), None)
    if own and (concept != "total" or amount >= 0 or amount in own.number.values):
        return _weigh(ledger, leaf, own, best)
    # "Net total" is the total before tax in some countries, and after it in others.
    if "net" in leaf.field.words and (before_tax := ledger.find("subtotal", amount)):
        return quoted(before_tax.place), _labelled(before_tax)
    if outcome.place is None:
        may_be_implied = not outcome.code and (outcome.status == "derived" or not best.amount)
        if may_be_implied or (not outcome.code and (leaf.field.marked or best.rank == WEAK)):
            return None
        return doubt("not_in_source", "is not in the source", None, best.place), {}
    if outcome.status == "derived":
        return None
    mislabelled = _under_other_label(document, ledger, leaf, amount, best)
    if mislabelled:
        return mislabelled, {"receipt.other_label": -1.0}
    is_paid = concept == "total" and amount in ledger.settled
    return quoted(outcome.place), {"receipt.paid": 2.0} if is_paid else {FOUND: 0.5}


def best_entry(ledger: Ledger, leaf: Leaf) -> Entry | None:
    concept = concept_of(leaf.field) or ""
    wants_remainder = concept == "total" and leaf.field.words & OWED
    return (wants_remainder and ledger.remainder) or ledger.best(concept)


def _weigh(ledger: Ledger, leaf: Leaf, own: Entry, best: Entry) -> Verdict:
    """The value has the right label, but a bill may have several totals."""
    concept = concept_of(leaf.field) or ""
    is_one_of_many = len(leaf.path) > 1 and own.rank > WEAK  # such as the total of one quarter
    if concept != "total" or is_one_of_many:
        is_alone = all(e.amount == own.amount or e.rank < own.rank for e in ledger[concept][:8])
        return quoted(own.place), _labelled(own) if is_alone else {FOUND: 0.5}
    if rival := _in_conflict(ledger, own):
        note = f'conflicts with "{rival.label}", which is {rival.amount} in the source'
        return doubt("conflicting_values", note, own.place), {}
    is_final = own.rank == FINAL and ledger.remainder is None
    if is_final or ledger.is_undisputed(own) or best.amount == own.amount:
        return quoted(own.place), _labelled(own)
    note = f'stands beside "{own.label}", but the source also has "{best.label}"'
    if ledger.remainder in (own, best):
        return doubt("wrong_label", note, own.place, best.place), {}
    if own.rank == FINAL or own.amount in ledger.settled:
        return quoted(own.place), _labelled(own)
    is_rounded = abs(best.amount - own.amount) <= ROUNDING and ledger["rounding"]
    is_larger = best.rank > own.rank and best.amount > own.amount
    is_sure = is_rounded or is_larger or best.amount in ledger.settled
    outcome = (doubt if is_sure else slight_doubt)("wrong_label", note, own.place, best.place)
    return outcome, {"receipt.other_total": -0.5}


def _labelled(entry: Entry) -> dict[str, float]:
    return {"receipt.labelled": 2.5 if entry.rank > WEAK else 1.0}


def _in_conflict(ledger: Ledger, own: Entry) -> Entry | None:
    """A final total below another total, with no payment, discount or rounding to explain it."""
    totals = [e for e in ledger["total"][:_TOTALS_COMPARED] if e.rank > WEAK]
    if own.rank == WEAK or len(totals) < 2 or own.amount in ledger.settled:
        return None
    for other in totals:
        low, high = sorted((own, other), key=lambda entry: entry.amount)
        is_later = low.place > high.place and low.label != high.label
        if low.rank == FINAL and is_later and OWED.isdisjoint(words(low.label)):
            charges = [e.amount for name in (*ADJUSTMENTS, "paid") for e in ledger[name][:2]]
            charges += ledger.deductions(high.place[1], low.place[0])
            amounts = list(dict.fromkeys(filter(None, charges)))
            if not is_explained(high.amount - low.amount, amounts if low.amount else []):
                return other
    return None


def _under_other_label(
    document: Document, ledger: Ledger, leaf: Leaf, amount: Decimal, best: Entry
) -> Outcome | None:
    concept, places = concept_of(leaf.field), leaf.places
    if not places or (concept == "total" and amount in ledger.settled):
        return None
    rivals = filter(None, (ledger.find(name, amount) for name in amount_labels()))
    rival = max(rivals, key=lambda entry: entry.rank, default=None)
    if best.rank == WEAK and (rival is None or rival.rank == WEAK):
        return None
    is_near = concept == "total" and abs(best.amount - amount) <= ROUNDING
    if is_near and best.rank < FINAL and not amount % ROUNDING and ledger["rounding"]:
        return None  # the rounded total may have no label of its own
    if concept == "total" and any(amount == best.amount + tip.amount for tip in ledger["tip"][:4]):
        return None
    if concept == "tax" and amount == sum(entry.amount for entry in ledger["tax"][:8]):
        return None
    place = rival.place if rival else places[0]
    label = rival.label if rival else " ".join(labels.label_before(document, place[0]))
    note = f'does not stand beside "{best.label}" in the source'
    note += f', but beside "{label}"' if label else ""
    is_rate = amount and any(document[end, end + 2].lstrip().startswith("%") for _, end in places)
    is_sure = concept == "total" or (best.rank >= PLAIN and (rival is not None or is_rate))
    return (doubt if is_sure else slight_doubt)("wrong_label", note, place, best.place)
