"""Arithmetic inside an answer: rows, subtotal and total have to add up."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from cove_core.checks.fields import vocabulary as known
from cove_core.checks.fields.amounts import as_numbers
from cove_core.checks.fields.ledger import ROUNDING, Ledger
from cove_core.checks.fields.outcome import Leaf, derived
from cove_core.checks.fields.tables import Row, Table
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import Path, format_path

_ADJUSTMENTS = ("tax", "shipping", "tip", "discount", "rounding", "fee")
_MAX_ADJUSTMENTS = 6


class Figure(NamedTuple):
    leaf: Leaf
    amount: Decimal


def check_sums(leaves: list[Leaf], tables: list[Table], ledger: Ledger | None) -> list[Finding]:
    """A figure that the others explain is derived, though the source may not have it."""
    if not tables and not [x for x in leaves if x.field.concept == "subtotal" or x.outcome.code]:
        return []
    findings: list[Finding] = []
    objects: dict[Path, list[Figure]] = defaultdict(list)
    for leaf in leaves:
        if readings := as_numbers(leaf.value):
            objects[leaf.path[:-1]].append(Figure(leaf, readings[0]))
    for figures in objects.values():
        if len(figures) > 1:
            _excuse_results(figures, ledger)
            findings += _check_total(figures, ledger)
    for table in tables:
        rows = [objects.get(row.cells[0].path[:-1], []) for row in table.rows if table.has_objects]
        for row, figures in zip(table.rows, rows, strict=False):
            findings += _check_product(table, row, figures)
        beside = objects.get(table.path[:-1], []) if table.path else []
        _excuse_aggregates(table, rows or [objects.get(table.path, [])], beside)
        findings += _check_rows(table, rows, beside, ledger)
    return findings


def _is_absent(figure: Figure) -> bool:
    outcome, field = figure.leaf.outcome, figure.leaf.field
    return outcome.code == "not_in_source" and not (outcome.better or field.is_marked_quoted)


def _excuse_results(figures: list[Figure], ledger: Ledger | None) -> None:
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
            figure.leaf.outcome = derived("It follows from the figures beside it.")


def _excuse_aggregates(table: Table, rows: list[list[Figure]], beside: list[Figure]) -> None:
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
            figure.leaf.outcome = derived("It follows from the rows.")


def _check_total(figures: list[Figure], ledger: Ledger | None) -> Iterator[Finding]:
    subtotal, total = _named(figures, "subtotal"), _named(figures, "total")
    if not (subtotal and total):
        return
    own = [f.amount for f in figures if f.leaf.field.concept in _ADJUSTMENTS]
    if _is_explained(total.amount - subtotal.amount, own):
        if _is_absent(total):
            total.leaf.outcome = derived("It follows from the figures beside it.")
        return
    if any(figure.leaf.outcome.is_error for figure in figures):
        return
    others = _adjustments(figures, ledger)
    if ledger and (above := subtotal.leaf.outcome.place) and (below := total.leaf.outcome.place):
        others += [
            amount for amount in ledger.deductions(above[1], below[0]) if amount not in others
        ]
    if not _is_explained(total.amount - subtotal.amount, others):
        message = f"The total {total.amount} does not follow from the subtotal {subtotal.amount}"
        message += f" and the other amounts ({', '.join(map(str, own[:8]))})." if own else "."
        # With no source to look in, the answer may just have no field for some charge.
        severity: Severity = "error" if ledger and own else "warning"
        yield Finding("sum_mismatch", format_path(total.leaf.path), message, severity)


def _check_product(table: Table, row: Row, figures: list[Figure]) -> Iterator[Finding]:
    quantity, price, amount = _columns(figures)
    if not (quantity and price and amount) or any(f.leaf.outcome.is_error for f in figures):
        return
    slack = ROUNDING + abs(quantity.amount) / 200  # the unit price is itself rounded
    if abs(abs(quantity.amount * price.amount) - abs(amount.amount)) > slack and len(figures) == 3:
        message = (
            f"The {quantity.leaf.field.name} {quantity.amount} times the {price.leaf.field.name} "
            f"{price.amount} is not the {amount.leaf.field.name} {amount.amount}."
        )
        # A row may hide a discount or a tax, but not one that multiplies its amount.
        is_far = not 0.5 < abs(quantity.amount * price.amount) / (abs(amount.amount) or 1) < 2
        severity: Severity = "error" if is_far and amount.amount else "warning"
        yield Finding("sum_mismatch", format_path((*table.path, row.index)), message, severity)


def _check_rows(
    table: Table, rows: list[list[Figure]], beside: list[Figure], ledger: Ledger | None
) -> Iterator[Finding]:
    subtotal = _named(beside, "subtotal")
    target, sums = subtotal or _named(beside, "total"), _row_sums(rows)
    if not (target and sums) or target.leaf.outcome.is_error:
        return
    if table.words and table.words[-1] not in known.ROW_LISTS:
        return  # such as a list of payments or of taxes
    if any(figure.leaf.outcome.is_error for row in rows for figure in row):
        return
    adjustments = _adjustments(beside, ledger)
    table.adds_up = any(_is_explained(target.amount - total, adjustments) for total in sums)
    if not table.adds_up:
        name = target.leaf.field.name
        message = f"The rows add up to {sums[0]}, but the {name} is {target.amount}."
        is_sure = subtotal or (ledger and _columns(rows[0])[2])
        yield Finding(
            "sum_mismatch", format_path(table.path), message, "error" if is_sure else "warning"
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
        if figure.leaf.field.concept in _ADJUSTMENTS or terms & {"tax", "vat", "discount"}:
            continue
        if terms & {"total", "subtotal", "amount", "betrag"} and "unit" not in terms:
            amount = figure
        elif terms & {"price", "cost", "rate", "preis"}:
            price = figure
        elif terms & known.QUANTITY:
            quantity = figure
    return quantity, price, amount


def _named(figures: list[Figure], concept: str) -> Figure | None:
    return next((figure for figure in figures if figure.leaf.field.concept == concept), None)


def _adjustments(figures: list[Figure], ledger: Ledger | None) -> list[Decimal]:
    """The answer's other amounts, and the charges of the source that it has no field for."""
    amounts = [f.amount for f in figures if f.leaf.field.concept not in ("total", "subtotal")]
    if ledger:
        amounts += [entry.amount for concept in _ADJUSTMENTS for entry in ledger[concept][:4]]
    return list(dict.fromkeys(filter(None, amounts)))


def _is_explained(gap: Decimal, amounts: list[Decimal]) -> bool:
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
