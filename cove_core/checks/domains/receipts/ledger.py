"""The labelled amounts of a bill: its total, its tax, the cash paid and so on."""

import re
from decimal import Decimal
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

from cove_core.checks.domains.receipts import label_words as known
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.key_words import OWED
from cove_core.locales import listed
from cove_core.text.currencies import currencies_named
from cove_core.text.folding import Place, words
from cove_core.text.lazy import lazy
from cove_core.text.numbers import Number

WEAK, PLAIN, FINAL = 1, 2, 3
"""How surely a label names the amount: "total of box A", "total", "grand total"."""

ROUNDING = Decimal("0.05")
"""The most that a bill is rounded by."""

_LETTERS = re.compile(r"[^\W\d_]+")
_LABEL_BACKWARDS = re.compile(r"(?:%[ ]?[\d.,]{1,6}|%|[^\d\n,;|\t%]++)*+")
_LABEL = re.compile(r"(?:[^\d\n]++|\d[\d.,]{0,5}[ ]?%)*+")
_AMOUNT_LINE = re.compile(r"[^\w\n]*(?:[a-z]{1,3}[^\w\n]*)?\d[\d.,' ]*(?:[^\w\n%]|[a-z]){0,5}\s*")
_SIMPLE_AMOUNT = re.compile(r"[a-z \t:$€£]{0,5}(\d{1,7}\.\d\d)\s*")  # most are, and it is quick
_AMOUNT_BELOW = re.compile(
    r"(?:\n[ :]*+[a-z]{0,2})?\n[a-z]{0,3}+[ \t:$€£]{0,2}+(\d{1,7}\.\d\d)(?:\n(?![$€£]\d)|\Z)"
)
_RATE = re.compile(r"(?<![\d.,])(\d\d?(?:[.,]\d\d?)?) ?%")
_CENTS = re.compile(r"[.,]\d\d\b")
_NOT_AN_AMOUNT = re.compile(r"[:/-]\d|[ ]?(?:%|items?\b|days?\b|pcs\b|x\b)")
_TAX_TABLE = re.compile(r"(?:gst|tax|vat) ?(?:summ|analysis|breakdown)")
_OF_A_CODE_OR_DATE = frozenset({"no", "nr", "number", "id", "reg", "registration", "date", "ref"})
_LONGEST_LABEL = 70
_MAX_LABELS = 2000
_MAX_WEIGHED = 12


class Entry(NamedTuple):
    rank: int
    number: Number
    label: str

    @property
    def place(self) -> Place:
        return self.number.start, self.number.end

    @property
    def amount(self) -> Decimal:
        return self.number.values[0].copy_abs()


class Ledger:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._entries: dict[str, list[Entry]] = {}
        self._by_amount: dict[str, dict[Decimal, Entry]] = {}
        self._best: dict[str, Entry | None] = {}

    def __getitem__(self, concept: str) -> list[Entry]:
        if concept not in self._entries:
            self._entries[concept] = self._read(concept)
        return self._entries[concept]

    def find(self, concept: str, amount: Decimal) -> Entry | None:
        """The surest entry with the amount, whatever its sign: a discount is written both ways."""
        if concept not in self._by_amount:
            surest = self._by_amount[concept] = {}
            for entry in self[concept]:
                for value in map(Decimal.copy_abs, entry.number.values + entry.number.unscaled):
                    if surest.setdefault(value, entry).rank < entry.rank:
                        surest[value] = entry
        return self._by_amount[concept].get(amount.copy_abs())

    @lazy
    def settled(self) -> set[Decimal]:
        """What the customer paid in the end: the cash less the change."""
        paid, change = (
            [e.amount for e in self[name] if e.rank > WEAK][:4] for name in ("paid", "change")
        )
        return {cash - returned for cash in paid for returned in change}

    @lazy
    def remainder(self) -> Entry | None:
        """What is still owed, on a bill that has been paid in part or in full."""
        totals = self["total"][-_MAX_WEIGHED:]
        owed = [entry for entry in totals if OWED.intersection(words(entry.label))]
        if not owed or len(totals) < 2:
            return None
        paid = {entry.amount for entry in self["paid"] + self["fee"] if entry.amount}
        rests = (e for e in owed if any(other.amount - e.amount in paid for other in totals))
        return next(rests, None)

    def states(self, amount: Decimal) -> bool:
        """Whether the source has the amount at all, under any label."""
        return bool(self._document.find_number(amount))

    def deductions(self, start: int, end: int) -> list[Decimal]:
        """The negative amounts in a stretch, whatever their labels: a voucher, a tax withheld."""
        numbers = self._document.numbers_in(start, min(end, start + 400))
        return [min(number.values).copy_abs() for number in numbers if min(number.values) < 0]

    @lazy
    def rates(self) -> list[Decimal]:
        """The first percentages of the source."""
        found = islice(_RATE.finditer(self._document.text), _MAX_WEIGHED)
        return [Decimal(match[1].replace(",", ".")) for match in found]

    def is_undisputed(self, total: Entry) -> bool:
        """Whether no other total has a sure label, and this one is not waiting to be rounded."""
        rivals = (e for e in self["total"] if e.rank > WEAK and e.amount != total.amount)
        is_round = not total.amount % ROUNDING or "round" not in self._document.lower
        return total.rank > WEAK and is_round and next(rivals, None) is None

    def best(self, concept: str) -> Entry | None:
        """The surest entry."""
        if concept not in self._best:
            self._best[concept] = (
                self._best_total() if concept == "total" else self._surest(concept)
            )
        return self._best[concept]

    def _surest(self, concept: str) -> Entry | None:
        entries = self[concept]
        if concept == "tax":  # a wrapped "total incl. / tax" looks like the label of a tax
            totals = {entry.amount for entry in self["total"] if entry.rank > WEAK}
            most = max(totals, default=Decimal(0)) / 2
            entries = [entry for entry in entries if not most or entry.amount < most]
        return max(entries, key=lambda entry: entry.rank, default=None)

    def _best_total(self) -> Entry | None:
        """Of several totals, the one that was paid, or else the later one."""
        entries = [entry for entry in self["total"] if entry.amount and entry != self.remainder]

        settled = self.settled
        paid = settled or {entry.amount for entry in self["paid"]}
        best = max(reversed(entries), key=lambda e: e.rank + 1.5 * (e.amount in paid), default=None)
        if best and best.amount in paid:
            return best._replace(rank=max(best.rank, PLAIN))
        for amount in sorted(settled):
            is_rounded = best and abs(best.amount - amount) <= ROUNDING and self["rounding"]
            if best is None or best.rank == WEAK or (is_rounded and best.rank < FINAL):
                for found in self._document.find_number(amount)[-1:] if amount else ():
                    return Entry(PLAIN, found._replace(values=(amount,)), "cash less change")
        return best

    def _read(self, concept: str) -> list[Entry]:
        lower, entries, end = self._document.lower, [], 0
        for position in _keyword_positions(lower, concept):
            if position < end:
                continue
            start, end = _label_around(lower, position)
            terms = frozenset(_LETTERS.findall(lower, start, end))
            if known.concept_of_label(terms) == concept and terms.isdisjoint(_OF_A_CODE_OR_DATE):
                entries += self._entries_of(terms, start, end)
        return entries

    def _entries_of(self, terms: frozenset[str], start: int, end: int) -> list[Entry]:
        document = self._document
        rank = (
            WEAK
            if not all(map(known.is_plain, terms))
            else FINAL
            if terms & listed("final_amount")
            else PLAIN
        )
        if "balance" in terms:
            rank = PLAIN if "due" in terms and rank > WEAK else WEAK
        if rank == PLAIN and _TAX_TABLE.search(document.lower, max(start - 200, 0), start):
            rank = WEAK
        line_end = document.line_end(end)
        if end < line_end:
            numbers = self._amounts_on(max(end - 2, start), line_end)
        else:
            numbers, certain = self._amounts_below(start, end)
            rank = rank if certain else WEAK
        label = document.text[start:end].strip(" \t:$€£-")
        return [Entry(rank, number, label) for number in numbers]

    def _amounts_on(self, start: int, end: int) -> list[Number]:
        """The first amount, and those in the columns after it."""
        lower, amounts = self._document.lower, list[Number]()
        if simple := _SIMPLE_AMOUNT.fullmatch(lower, start, end):
            return [_simple_number(simple)]
        for number in self._document.source.numbers_in(start, end):
            if not any(map(str.isdigit, lower[number.start : number.end])):
                continue
            if amounts and len("".join(_LETTERS.findall(lower, amounts[0].end, number.start))) > 3:
                break
            in_time = lower[number.start - 2 : number.start].rstrip(":/").isdigit()
            is_code = lower[number.start : number.start + 8].isdigit()
            is_count = _NOT_AN_AMOUNT.match(lower, number.end)
            if not (in_time or is_code or is_count or self._document.is_in_date(number[:2])):
                amounts += (number, *number.parts)
        if len(amounts) > 1:  # a whole number before an amount is a quantity
            amounts = [n for n in amounts if _CENTS.search(lower, n.start, n.end)] or amounts
        return amounts

    def _amounts_below(self, start: int, end: int) -> tuple[list[Number], bool]:
        """Text from a scan may have a column of labels first, and then the column of amounts."""
        document = self._document
        labels_above = len(list(takewhile(self._is_label, document.lines_before(start, 12))))
        if not labels_above and (simple := _AMOUNT_BELOW.match(document.lower, end)):
            return [_simple_number(simple)], True
        lines = filter(self._has_content, document.lines_after(start, 24))
        labels_below = 0
        for line in lines:
            if self._is_amount(line):
                break
            if not self._is_label(line):
                return [], False
            labels_below += 1
        else:
            return [], False
        if labels_above or labels_below:
            column = [line, *takewhile(self._is_amount, lines)]
            if len(column) == labels_above + 1 + labels_below:
                line = column[labels_above]
            elif labels_below or len(column) > 1:
                column += column[labels_above : labels_above + 1]  # of equals, the last wins
                return [n for cell in column for n in self._amounts_on(*cell)], False
        elif (second := next(lines, None)) and self._document[second][:1] in "$€£":
            return self._amounts_on(*line), not self._is_amount(
                second
            )  # a column, for other labels
        return self._amounts_on(*line), bool(_CENTS.search(document.lower, *line))

    def _has_content(self, line: Place) -> bool:
        text = self._document[line].strip(" \t\r:=()")
        return bool(text) and not (len(text) < 4 and currencies_named(text))

    def _is_amount(self, line: Place) -> bool:
        return bool(_AMOUNT_LINE.fullmatch(self._document.lower, *line))

    def _is_label(self, line: Place) -> bool:
        text = self._document.lower[line[0] : line[1]]
        if len(text) > _LONGEST_LABEL or not _LABEL.fullmatch(text):
            return False
        return not known.keywords().isdisjoint(_LETTERS.findall(text))


def _simple_number(match: re.Match[str]) -> Number:
    return Number(match.start(1), match.end(1), (Decimal(match[1]),))


def _label_around(lower: str, position: int) -> Place:
    """A label runs from one amount, or the start of the line, to the next. A rate is part of it."""
    before = _LABEL_BACKWARDS.match(lower[position - 40 if position > 40 else 0 : position][::-1])
    after = _LABEL.match(lower, position, position + _LONGEST_LABEL)
    assert before and after  # both match the empty string
    return position - len(before[0].partition(" .")[0]), after.end()


def _keyword_positions(lower: str, concept: str) -> list[int]:
    positions: list[int] = []
    for keyword in filter(lower.__contains__, _keywords(concept)):
        position = lower.find(keyword)
        while position >= 0 and len(positions) < _MAX_LABELS:
            positions.append(position)
            position = lower.find(keyword, position + 1)
    return sorted(positions)


@cache
def _keywords(concept: str) -> list[str]:
    """A search for "total" finds "totale" too."""
    terms = known.amount_labels()[concept]
    if concept == "subtotal":
        terms |= known.amount_labels()["total"] | known.amount_labels()["tax"]  # "excl. VAT"
    terms |= {"to be paid", "to pay"} if concept == "total" else set()
    return sorted(term for term in terms if not any(t in term for t in terms - {term}))
