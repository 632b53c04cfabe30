"""Arithmetic inside an answer: rows, subtotal and total have to add up."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from cove_core.checks.domains.receipts.label_words import concept_of
from cove_core.checks.domains.receipts.ledger import ROUNDING, Ledger
from cove_core.checks.fields import key_words as known
from cove_core.checks.fields.leaves import Leaf, derived
from cove_core.checks.fields.lists import Row, RowList
from cove_core.checks.fields.number_values import as_number
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import Path, format_path

ADJUSTMENTS = ("tax", "shipping", "tip", "discount", "rounding", "fee")
_MAX_ADJUSTMENTS = 6


class Figure(NamedTuple):
    leaf: Leaf
    amount: Decimal


@dataclass(slots=True)
class Sums:
    doubts: list[Finding] = field(default_factory=list)
    explained: list[Leaf] = field(default_factory=list)
    """The figures that the source lacks but the others explain."""
    confirmed: list[Leaf] = field(default_factory=list)
    """The figures of a sum that adds up."""
    whole_lists: list[Path] = field(default_factory=list)
    """Their rows come to the total, so none can be missing."""

    def explain(self, figure: Figure, note: str) -> None:
        figure.leaf.outcome = derived(note)
        self.explained.append(figure.leaf)


def check_sums(leaves: list[Leaf], tables: list[RowList], ledger: Ledger | None) -> Sums:
    sums = Sums()
    if not tables and not [
        x for x in leaves if concept_of(x.field) == "subtotal" or x.outcome.code
    ]:
        return sums
    objects: dict[Path, list[Figure]] = defaultdict(list)
    for leaf in leaves:
        if number := as_number(leaf.value):
            objects[leaf.path[:-1]].append(Figure(leaf, number.values[0]))
    for figures in objects.values():
        if len(figures) > 1:
            _excuse_results(sums, figures, ledger)
            sums.doubts += _check_total(sums, figures, ledger)
    for table in tables:
        rows = [objects.get(row.cells[0].path[:-1], []) for row in table.rows if table.has_objects]
        for row, figures in zip(table.rows, rows, strict=False):
            sums.doubts += _check_product(sums, table, row, figures)
        beside = objects.get(table.path[:-1], []) if table.path else []
        _excuse_aggregates(sums, table, rows or [objects.get(table.path, [])], beside)
        sums.doubts += _check_rows(sums, table, rows, beside, ledger)
    return sums


def _is_absent(figure: Figure) -> bool:
    outcome, must_be_quoted = figure.leaf.outcome, figure.leaf.field.is_marked_quoted
    return outcome.code == "not_in_source" and not (outcome.better or must_be_quoted)


def _excuse_results(sums: Sums, figures: list[Figure], ledger: Ledger | None) -> None:
    """The sum, difference or product of two quoted figures, or a stated share of one."""
    absent = list(filter(_is_absent, figures))
    if not (absent and ledger):
        return
    known_amounts = [f.amount for f in figures if f.leaf.outcome.place][:12]
    results = [sum(known_amounts, Decimal(0))] if len(known_amounts) > 1 else []
    results += [amount * rate / 100 for amount in known_amounts for rate in ledger.rates]
    for i, a in enumerate(known_amounts):
        for b in known_amounts[:i] + known_amounts[i + 1 :]:
            results += [a + b, a - b, a * b, a * b / 100, *([a / b, 100 * a / b] if b else [])]
    for figure in absent:
        if any(_rounds_to(r, figure.amount) for r in results):
            sums.explain(figure, "It follows from the figures beside it.")


def _excuse_aggregates(
    sums: Sums, table: RowList, rows: list[list[Figure]], beside: list[Figure]
) -> None:
    absent = list(filter(_is_absent, beside))
    if not absent:
        return
    columns: dict[tuple[str, bool | None], Decimal] = defaultdict(Decimal)
    for figure in (figure for row in rows for figure in row):
        for is_debit in (None, figure.amount < 0):  # the whole column, and its debits or credits
            columns[figure.leaf.field.name, is_debit] += figure.amount
    results = {*map(abs, columns.values()), *_row_sums(rows), len(table.rows)}
    for figure in absent:
        if abs(figure.amount) in results:
            sums.explain(figure, "It follows from the rows.")


def _check_total(sums: Sums, figures: list[Figure], ledger: Ledger | None) -> Iterator[Finding]:
    subtotal, total = _named(figures, "subtotal"), _named(figures, "total")
    if not (subtotal and total):
        return
    own = [f.amount for f in figures if concept_of(f.leaf.field) in ADJUSTMENTS]
    if is_explained(total.amount - subtotal.amount, own):
        if total.amount != subtotal.amount:
            sums.confirmed += [subtotal.leaf, total.leaf]
        if _is_absent(total):
            sums.explain(total, "It follows from the figures beside it.")
        return
    if any(figure.leaf.outcome.is_strong_doubt for figure in figures):
        return
    others = _adjustments(figures, ledger)
    if ledger and (above := subtotal.leaf.outcome.place) and (below := total.leaf.outcome.place):
        others += [
            amount for amount in ledger.deductions(above[1], below[0]) if amount not in others
        ]
    if not is_explained(total.amount - subtotal.amount, others):
        message = f"The total {total.amount} does not follow from the subtotal {subtotal.amount}"
        message += f" and the other amounts ({', '.join(map(str, own[:8]))})." if own else "."
        # With no source to look in, the answer may just have no field for some charge.
        severity: Severity = "error" if ledger and own else "warning"
        yield Finding(
            "sum_mismatch", format_path(total.leaf.path), message, severity, certain=False
        )


def _check_product(
    sums: Sums, table: RowList, row: Row, figures: list[Figure]
) -> Iterator[Finding]:
    quantity, price, amount = _columns(figures)
    if not (quantity and price and amount) or any(f.leaf.outcome.is_strong_doubt for f in figures):
        return
    slack = ROUNDING + abs(quantity.amount) / 200  # the unit price is itself rounded
    if abs(abs(quantity.amount * price.amount) - abs(amount.amount)) <= slack:
        sums.confirmed += [quantity.leaf, price.leaf, amount.leaf]
    elif len(figures) == 3:
        message = (
            f"The {quantity.leaf.field.name} {quantity.amount} times the {price.leaf.field.name} "
            f"{price.amount} is not the {amount.leaf.field.name} {amount.amount}."
        )
        # A row may hide a discount or a tax, but not one that multiplies its amount.
        is_far = not 0.5 < abs(quantity.amount * price.amount) / (abs(amount.amount) or 1) < 2
        severity: Severity = "error" if is_far and amount.amount else "warning"
        yield Finding(
            "sum_mismatch", format_path((*table.path, row.index)), message, severity, certain=False
        )


def _check_rows(
    sums: Sums,
    table: RowList,
    rows: list[list[Figure]],
    beside: list[Figure],
    ledger: Ledger | None,
) -> Iterator[Finding]:
    subtotal = _named(beside, "subtotal")
    target, totals = subtotal or _named(beside, "total"), _row_sums(rows)
    if not (target and totals) or target.leaf.outcome.is_strong_doubt:
        return
    if table.words and table.words[-1] not in known.ROW_LISTS:
        return  # such as a list of payments or of taxes
    if any(figure.leaf.outcome.is_strong_doubt for row in rows for figure in row):
        return
    adjustments = _adjustments(beside, ledger)
    if any(is_explained(target.amount - total, adjustments) for total in totals):
        sums.whole_lists.append(table.path)
        summed = (amount or price for _, price, amount in map(_columns, rows))
        sums.confirmed += [figure.leaf for figure in (target, *summed) if figure]
    elif not (ledger and ledger.states(totals[0]) and len(rows) > 1):
        name = target.leaf.field.name
        message = f"The rows add up to {totals[0]}, but the {name} is {target.amount}."
        is_sure = subtotal or (ledger and _columns(rows[0])[2])
        yield Finding(
            "sum_mismatch",
            format_path(table.path),
            message,
            "error" if is_sure else "warning",
            certain=False,
        )


def _row_sums(rows: list[list[Figure]]) -> list[Decimal]:
    """What the rows come to. A lone `price` may be that of one unit or of the whole row."""
    as_stated = multiplied = Decimal(0)
    for quantity, price, amount in map(_columns, rows):
        if not (figure := amount or price):
            return []
        as_stated += figure.amount
        multiplied += figure.amount * (
            quantity.amount if quantity and not (amount and price) else 1
        )
    return [as_stated, multiplied] if rows else []


def _columns(figures: list[Figure]) -> tuple[Figure | None, Figure | None, Figure | None]:
    """A row's quantity, unit price and amount."""
    quantity = price = amount = None
    for figure in figures:
        terms = figure.leaf.field.words
        if concept_of(figure.leaf.field) in ADJUSTMENTS or terms & {"tax", "vat", "discount"}:
            continue
        if terms & {"total", "subtotal", "amount", "betrag"} and "unit" not in terms:
            amount = figure
        elif terms & {"price", "cost", "rate", "preis"}:
            price = figure
        elif terms & known.QUANTITY:
            quantity = figure
    return quantity, price, amount


def _named(figures: list[Figure], concept: str) -> Figure | None:
    return next((figure for figure in figures if concept_of(figure.leaf.field) == concept), None)


def _adjustments(figures: list[Figure], ledger: Ledger | None) -> list[Decimal]:
    """The answer's other amounts, and the charges of the source that it has no field for."""
    amounts = [f.amount for f in figures if concept_of(f.leaf.field) not in ("total", "subtotal")]
    if ledger:
        amounts += [entry.amount for concept in ADJUSTMENTS for entry in ledger[concept][:4]]
    return list(dict.fromkeys(filter(None, amounts)))


def is_explained(gap: Decimal, amounts: list[Decimal]) -> bool:
    """Whether some of the amounts, added or taken off, make up the gap."""
    gaps = {gap}
    for amount in amounts[:_MAX_ADJUSTMENTS]:
        gaps |= {left + change for left in gaps for change in (amount, -amount)}
    return min(map(abs, gaps)) <= ROUNDING


def _rounds_to(result: Decimal, stated: Decimal) -> bool:
    places = int(stated.normalize().as_tuple().exponent)
    return abs(result - stated) <= (
        Decimal("0.005") if places >= 0 else Decimal(5).scaleb(places - 1)
    )
