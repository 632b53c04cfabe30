"""Numbers: whether the source has them, and beside the right label."""

import re
from decimal import Decimal

from cove_core.checks.fields import labels
from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.ledger import FINAL, PLAIN, ROUNDING, WEAK, Entry, Ledger
from cove_core.checks.fields.likeness import most_alike
from cove_core.checks.fields.outcome import (
    Leaf,
    Outcome,
    derived,
    doubt,
    fault,
    not_in_source,
    quoted,
    unchecked,
)
from cove_core.locales import meanings
from cove_core.text.folding import Place
from cove_core.text.numbers import find_numbers

_CURRENCY = r"(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SGD|MYR|RM|Rs\.?|Rp|kr|[A-Z]{0,2}[$€£¥₹])"
_ONE_NUMBER = re.compile(
    rf"[-−(]?{_CURRENCY}?\s?[-−]?\d[\d.,'’\s]{{0,30}}"
    rf"(?:{_CURRENCY}|[%xX]|[mb]illion|thousand|bn)?\)?|{_CURRENCY}\d[\d.,]{{0,30}}[kKmMB]"
)
_TABLE_SCALE = re.compile(r"\b(?:(thousands|000s)|(millions)|(billions))\b|['’$€£]000\b")
_AGE = re.compile(r"\d[ -](?:years?[ -]old|y/?o\b)|\baged?:? \d")
_INSIDE_CODE = re.compile(r"\d[:/]\Z|\d-\Z|[A-Za-z]-\Z")
_OUTGOINGS = frozenset({"loss", "refund", "debit", "expense", "cost", "decline", "amount"})
_FRACTIONS = frozenset({"rate", "percent", "percentage", "pct", "margin", "share", "discount"})
_UNITS = {"cent": -2, "pence": -2, "percent": -2, "thousand": 3, "million": 6, "billion": 9}
_CALENDAR = frozenset({"day", "month", "year", "date", "dd", "mm", "yy", "tag", "monat", "dia"})
_LABEL_REACH = 24
_LARGEST = 1e60


def as_numbers(value: object) -> tuple[Decimal, ...]:
    """The readings of a number, or of a text that is just one, such as "RM 8.10"."""
    if isinstance(value, str):
        found = list(find_numbers(value)) if _ONE_NUMBER.fullmatch(value) else []
        return found[0].values if len(found) == 1 else ()
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return ()
    return (Decimal(repr(value)),) if abs(value) < _LARGEST else ()


def check_number(document: Document, leaf: Leaf, readings: tuple[Decimal, ...]) -> Outcome:
    ledger = document.index(Ledger)
    concept = None if leaf.field.in_list else leaf.field.concept
    for value in readings:
        own = ledger.find(concept, value) if concept else None
        if own and (concept != "total" or value >= 0 or value in own.number.values):
            return _weigh(ledger, leaf, own)
    places = [place for value in readings for place in document.numbers.get(value, ())]
    labelled = labelled_numbers(document, leaf)
    better = labelled[0] if labelled else None
    if not places or (not concept and _is_only_a_day(document, leaf, readings[0], places)):
        return _absent(document, leaf, readings[0], labelled)
    if concept and (outcome := _under_other_label(document, ledger, leaf, readings[0], places)):
        return outcome
    if not concept and (outcome := labels.check_label(document, leaf, places, labelled)):
        return outcome
    whole = [place for place in places if not _inside_code(document, place)]
    if not whole and (concept or better) and leaf.field.kind != "identifier":
        return fault("partial_value", "is only part of a date or a code", places[0], better)
    return quoted(labels.beside_own_label(document, leaf, places) or (whole or places)[0])


def labelled_numbers(document: Document, leaf: Leaf) -> list[Place]:
    """The numbers beside the field's label, the likeliest first."""
    if leaf.field.in_list:
        return []
    if leaf.field.concept:
        best = _best_entry(document.index(Ledger), leaf)
        return [best.place] if best else []
    places = []
    for start, end in labels.labelled_cells(document, leaf) or labels.stated_after(document, leaf):
        numbers = document.numbers_in(start, labels.before_next_label(document, leaf, start, end))
        if numbers and numbers[0].start - start < _LABEL_REACH:
            places += [(number.start, number.end) for number in numbers]
    return places


def _best_entry(ledger: Ledger, leaf: Leaf) -> Entry | None:
    wants_remainder = leaf.field.concept == "total" and leaf.field.words & known.OWED
    return (wants_remainder and ledger.remainder) or ledger.best(leaf.field.concept or "")


def _weigh(ledger: Ledger, leaf: Leaf, own: Entry) -> Outcome:
    """The value has the right label, but a bill may have several totals."""
    is_one_of_many = len(leaf.path) > 1 and own.rank > WEAK  # such as the total of one quarter
    if leaf.field.concept != "total" or is_one_of_many or ledger.is_undisputed(own):
        return quoted(own.place)
    if own.rank == FINAL and ledger.remainder is None:
        return quoted(own.place)
    best = _best_entry(ledger, leaf)
    if best is None or best.amount == own.amount:
        return quoted(own.place)
    note = f'stands beside "{own.label}", but the source also has "{best.label}"'
    if ledger.remainder in (own, best):
        return fault("wrong_label", note, own.place, best.place)
    if own.rank == FINAL or own.amount in ledger.settled:
        return quoted(own.place)
    is_rounded = abs(best.amount - own.amount) <= ROUNDING and ledger["rounding"]
    is_larger = best.rank > own.rank and best.amount > own.amount
    is_sure = is_rounded or is_larger or best.amount in ledger.settled
    return (fault if is_sure else doubt)("wrong_label", note, own.place, best.place)


def _under_other_label(
    document: Document, ledger: Ledger, leaf: Leaf, amount: Decimal, places: list[Place]
) -> Outcome | None:
    concept = leaf.field.concept or ""
    best = _best_entry(ledger, leaf)
    if concept == "total" and amount in ledger.settled:
        return None
    rivals = filter(None, (ledger.find(name, amount) for name in known.AMOUNT_LABELS))
    rival = max(rivals, key=lambda entry: entry.rank, default=None)
    if best is None or (best.rank == WEAK and (rival is None or rival.rank == WEAK)):
        return None
    is_near = concept == "total" and abs(best.amount - amount) <= ROUNDING
    if is_near and best.rank < FINAL and not amount % ROUNDING and ledger["rounding"]:
        return None  # the rounded total may have no label of its own
    if concept == "total" and any(amount == best.amount + tip.amount for tip in ledger["tip"][:4]):
        return None
    if concept == "tax" and amount == sum(entry.amount for entry in ledger[concept][:8]):
        return None
    place = rival.place if rival else places[0]
    label = rival.label if rival else " ".join(labels.label_before(document, place[0]))
    note = f'does not stand beside "{best.label}" in the source'
    note += f', but beside "{label}"' if label else ""
    is_rate = any(document[end, end + 2].lstrip().startswith("%") for _, end in places)
    is_sure = concept == "total" or (best.rank >= PLAIN and (rival is not None or is_rate))
    return (fault if is_sure else doubt)("wrong_label", note, place, best.place)


def _absent(document: Document, leaf: Leaf, value: Decimal, labelled: list[Place]) -> Outcome:
    better = labelled[0] if labelled else None
    for other, note in _other_forms(document, leaf, value):
        if places := document.numbers.get(other):
            rivals = [] if leaf.field.concept else labelled
            return labels.check_label(document, leaf, places, rivals) or derived(note, places[0])
    if better is None and not leaf.field.marked:
        for word in (w for w, n in meanings("numbers").items() if int(n) == value):
            if places := document.find(word):
                return derived("The source has it as a word.", places[0])
        if value == 0 or (value == 1 and leaf.field.words & known.QUANTITY):
            return unchecked("The source may imply it.")
        if leaf.field.words & {"id", "age"} and _may_be_counted(document, leaf, value):
            return unchecked("It may have been worked out.")
    if better is None and leaf.field.kind == "identifier":
        alike = most_alike(document, str(value))
        better = alike.place if alike and alike.score >= 70 else None
    return not_in_source(better)


def _other_forms(document: Document, leaf: Leaf, value: Decimal) -> list[tuple[Decimal, str]]:
    """What the source may say in place of the value, given the field's unit."""
    terms, forms = leaf.field.words, []
    if leaf.field.concept in ("discount", "change", "paid") or terms & _OUTGOINGS:
        forms.append((-value, "The source has it with the other sign."))
    elif value < 0 and leaf.field.concept != "total":
        forms.append((-value, "The source has it without a sign."))
    if terms & _FRACTIONS and abs(value) <= 1:
        forms.append((value * 100, "The source has it as a percentage."))
    if leaf.field.kind == "amount" and value != int(value) and '"currency"' in document.lower:
        forms.append((value * 100, "The source, as payment services do, gives it in cents."))
    for unit, power in _UNITS.items():
        if unit in terms:
            forms.append((value.scaleb(power), f"It is the source's number in {unit}s."))
    if abs(value) >= 1000 and (power := document.index(_table_scale)):
        forms.append((value.scaleb(-power), "The source gives the scale in a heading."))
    return forms


def _table_scale(document: Document) -> int:
    match = _TABLE_SCALE.search(document.lower)
    return 3 * (match.lastindex or 1) if match else 0


def _may_be_counted(document: Document, leaf: Leaf, value: Decimal) -> bool:
    if "age" in leaf.field.words:
        return document.index(_gives_birth_but_no_age)
    rows = [step for step in leaf.path if isinstance(step, int)]
    return bool(rows) and value - rows[-1] in (0, 1)


def _gives_birth_but_no_age(document: Document) -> bool:
    lower = document.lower
    return bool(re.search(r"\b(?:born|birth|dob)", lower)) and not _AGE.search(lower)


def _is_only_a_day(document: Document, leaf: Leaf, value: Decimal, places: list[Place]) -> bool:
    """The 4 of "Oct 4" does not show that there are four nights."""
    asks_for_day = not _CALENDAR.isdisjoint(leaf.field.name.split())
    if asks_for_day or leaf.field.in_list or not 1 <= value <= 31:
        return False
    return all(map(document.is_in_date, places))


def _inside_code(document: Document, place: Place) -> bool:
    start, end = place
    before, after = document.text[max(start - 2, 0) : start], document.text[end : end + 2]
    return bool(_INSIDE_CODE.search(before) or re.match(r"[:/]\d", after))
