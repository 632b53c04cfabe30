"""Check each number, date and time of a claim against the source."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from cove_core.cases.chat_evidence import SUPPOSES
from cove_core.checks.arithmetic import find_equations
from cove_core.checks.claims import derivation
from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.figures import PERCENT, YEAR, Figure, find_figures
from cove_core.checks.claims.placement import rival_figure
from cove_core.checks.claims.polarity import NEGATION
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.stated import StatedFigures, hedge_before
from cove_core.checks.claims.terms import stem, stems
from cove_core.locales import ANY

_COUNTED = re.compile(r"how many (?:more |fewer |total )?([^\W\d_]+)", re.I)
_OPERATOR_BEFORE = re.compile(r"(?:[×*/÷]|\bx|\\times|out of|(?:multipl|divid)\w+ .*by) ?\(?\Z")
_PERIOD = re.compile(r"(?: [a-z]+)?(?: an? |/| per )(second|minute|hour|day|week|month|year)\b")
_YES_OR_NO = re.compile(
    r"(?:^|[.!,] )(?:is|are|was|were|does|do|did|will|has|have)(?:n['’]t)?\b|\bright\?", re.I
)
_LIMIT = re.compile(
    r"\b(?:within|up to|under|over|above|below|at (?:least|most)|than|maximum|minimum)\b"
)
_NAME_BEFORE = re.compile(r"\b([A-Z][A-Za-z]+)-\Z")
_CONSTANTS = frozenset((*range(13), 100, 360, 365, 1000))
_LARGEST_COUNT = 12
_MOST_NEARBY = 120
_MOST_SEARCHES = 200


@dataclass(slots=True)
class Tally:
    """What became of one claim's figures."""

    checked: int = 0
    doubts: list[Doubt] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    """How its computed numbers follow from the source."""


class Quantities:
    """Checks one answer's claims in order, since a later step may use an earlier result."""

    def __init__(self, index: Index, question: str, *, english: bool, brief: bool) -> None:
        self._index, self._question, self._english, self._brief = index, question, english, brief
        self._stated = StatedFigures(index)
        self._asked = stems(question)
        self._supposes = bool(_YES_OR_NO.search(question) or SUPPOSES.search(question))
        self._asked_figures = find_figures(question, ANY)
        self._asked_keys = {key for figure in self._asked_figures for key in figure.keys}
        self._counted = stem(counted[1]) if (counted := _COUNTED.search(question)) else ""
        self._shown: deque[Figure] = deque(maxlen=12)  # the answer's latest sound figures
        self._results: set[float] = set()
        self._searches = 0

    def check(self, claim: Claim) -> Tally:
        figures = [figure for figure in claim.figures if self._is_figure(figure, claim)]
        given = [f for f in figures if self._is_stated(f) or self._is_given_by_question(f, claim)]
        self._shown.extendleft(reversed(given))
        tally = Tally(len(figures))
        for figure in figures:
            if figure in given:
                doubt = self._misplaced(figure, claim, tally)
            elif figure.kind == "number" and self._follows(figure, claim, tally):
                doubt = None
            else:
                doubt = self._unsupported(figure, claim)
            if doubt:
                tally.doubts.append(doubt)
        return tally

    def _is_stated(self, figure: Figure) -> bool:
        """45 days are not, where the source has only €45."""
        if figure.is_measured and not any(map(figure.has_unit_of, self._index.as_written(figure))):
            places = self._index.figures_by_key.get(figure.keys[0], [])[:MOST_LOOKED_AT]
            if places and all(f.is_measured and not figure.has_dimension_of(f) for _, f in places):
                return False
        return self._stated.has(figure)

    def _is_given_by_question(self, figure: Figure, claim: Claim) -> bool:
        """One that the user only supposes is not, where the source has another in its place."""
        if self._asked_keys.isdisjoint(figure.keys):
            return False
        if not self._supposes or figure.is_year or NEGATION.search(claim.asserted):
            return True
        index = self._index
        closest = index.closest(set(claim.stems) - set(stems(figure.text)), 1)
        rivals = [f for at in closest for f in index.figures(at) if f.kind == figure.kind]
        is_a_rule = any(_LIMIT.search(index.sentence(at)) for at in closest)
        is_worked_with = len(claim.figures) > 1
        return not rivals or is_a_rule or is_worked_with

    def _is_figure(self, figure: Figure, claim: Claim) -> bool:
        """The word for one is mostly a pronoun or an article."""
        if self._completes_name(figure, claim):
            return False
        is_measured = figure.is_measured or figure.noun == self._counted != ""
        return not (
            figure.value == 1 and figure.text.isalpha() and figure.text.lower() != "once"
        ) or (self._brief and is_measured)

    def _completes_name(self, figure: Figure, claim: Claim) -> bool:
        """As in "GPT-4", unless the source gives that name a number too."""
        name = _NAME_BEFORE.search(claim.asserted, max(figure.start - 20, 0), figure.start)
        if not name:
            return False
        places = self._index.postings.get(stem(name[1]), [])[:MOST_LOOKED_AT]
        return not any(
            re.search(rf"(?i){name[1]}[- ]?\d", self._index.sentence(at)) for at in places
        )

    def _unsupported(self, figure: Figure, claim: Claim) -> Doubt:
        code = "unsupported_number" if figure.kind == "number" else "unsupported_date"
        rival = self._rival(figure, claim)
        message = f'The source does not give "{figure.text}".'
        return Doubt(code, message, rival.text if rival else None)

    def _misplaced(self, figure: Figure, claim: Claim, tally: Tally) -> Doubt | None:
        if self._has_other_unit(figure) and not self._is_converted(figure, claim):
            return Doubt("wrong_unit", f'The source gives "{figure.text}" in another unit.')
        if period := self._other_period(figure, claim):
            return Doubt("wrong_unit", f'The source gives "{figure.text}" per {period}.')
        # A long answer rearranges its source too freely for this to be told from a paraphrase.
        rival = (
            self._rival(figure, claim)
            if (self._brief or claim.is_entry) and self._english
            else None
        )
        if not rival or self._is_computed(figure, claim, tally) or self._is_count(figure, claim):
            return None
        message = f'The source gives "{rival.text}" for this, not "{figure.text}".'
        return Doubt("misplaced_number", message, rival.text)

    def _rival(self, figure: Figure, claim: Claim) -> Figure | None:
        if self._searches >= _MOST_SEARCHES:
            return None
        self._searches += 1
        return rival_figure(figure, claim, self._asked, self._index)

    def _has_other_unit(self, figure: Figure) -> bool:
        if not figure.is_measured:
            return False
        if any(map(figure.has_unit_of, self._index.as_written(figure))):
            return False
        places = self._index.figures_by_key.get(figure.keys[0], [])[:MOST_LOOKED_AT]
        clashes = [figure.has_dimension_of(f) and not figure.has_unit_of(f) for _, f in places]
        return bool(clashes) and all(clashes)

    def _other_period(self, figure: Figure, claim: Claim) -> str | None:
        """The source's "minute", where the claim has its rate per hour."""
        if not (ours := _PERIOD.match(claim.asserted, figure.end)):
            return None
        places = self._index.figures_by_key.get(figure.keys[0], [])[:MOST_LOOKED_AT]
        theirs = [_PERIOD.match(self._index.sentence(at), other.end) for at, other in places]
        periods = [period[1] if period else ours[1] for period in theirs]
        return periods[0] if periods and ours[1] not in periods else None

    def _follows(self, figure: Figure, claim: Claim, tally: Tally) -> bool:
        """Whether a number is rounded, converted, computed or counted from the source."""
        slack = derivation.tolerance(figure, bool(hedge_before(figure, claim.asserted)))
        earlier = [f.value for f in self._shown if f.value in self._results]
        if figure.counts == PERCENT:
            earlier += [100 * value for value in earlier]
        if figure.value in self._results or any(abs(v - figure.value) <= slack for v in earlier):
            return True
        if (
            (not self._stated.has(figure) and self._stated.rounds_to(figure, claim.asserted))
            or self._is_converted(figure, claim)
            or self._is_computed(figure, claim, tally)
        ):
            self._results.add(figure.value)
            self._shown.appendleft(figure)
            return True
        is_count = self._is_count(figure, claim)
        tally.checked -= is_count
        return is_count

    def _is_converted(self, figure: Figure, claim: Claim) -> bool:
        if not figure.is_measured:
            return False
        period = _PERIOD.match(claim.asserted, figure.end)
        if figure.currencies and period and period[1] == "year":
            return any(abs(12 * given.value - figure.value) < 0.005 for given in self._shown)
        givens = chain(self._shown, self._nearby(claim))
        return any(derivation.converts_to(given, figure) for given in givens)

    def _is_computed(self, figure: Figure, claim: Claim, tally: Tally) -> bool:
        if figure.kind != "number":
            return False
        step = self._written_step(figure, claim) or self._implied_step(figure, claim)
        if step:
            tally.steps.append(f"{figure.text} = {step}")
        return bool(step)

    def _written_step(self, figure: Figure, claim: Claim) -> str | None:
        """Its operands are checked on their own, and its arithmetic by the maths check."""
        for equation in find_equations(claim.asserted):
            if equation.right[0].start - 2 <= figure.start < equation.end:
                return equation.expression
        return None

    def _implied_step(self, figure: Figure, claim: Claim) -> str | None:
        """Enough numbers can be combined into anything, so the search needs a reason."""
        if self._searches >= _MOST_SEARCHES:
            return None
        self._searches += 1
        wording = f"{claim.asserted} {self._question}"
        if "=" in claim.asserted or "≈" in claim.asserted:
            wording += " + × /"  # the operation may stand on the line before
        if (
            figure.is_year
            and not self._counted
            and not derivation.ARITHMETIC.search(self._question)
        ):
            return self._relative_year(figure, claim)
        givens = [*self._asked_figures, *self._shown]
        if self._asks_for_arithmetic(figure, claim):
            givens += self._nearby(claim)
        elif not derivation.ARITHMETIC.search(wording):
            return None
        return derivation.derive(
            figure, givens, wording, bool(hedge_before(figure, claim.asserted))
        )

    def _asks_for_arithmetic(self, figure: Figure, claim: Claim) -> bool:
        """Whether the wording calls for a calculation that the source has not already made."""
        is_precise = len(figure.text.strip("0.,")) > 3
        wording = f"{claim.asserted if self._brief or is_precise else ''} {self._question}"
        cues = {cue.lower() for cue in derivation.ARITHMETIC.findall(wording)}
        has_operands = any(f.kind == "number" and not f.is_year for f in self._asked_figures)
        if has_operands or not self._english:
            return self._brief or bool(cues)
        if cues and self._rival(figure, claim):
            closest = self._index.closest({*claim.stems, *self._asked}, 1)
            return not all(cue in self._index.sentence(closest[0]).lower() for cue in cues)
        return bool(cues)

    def _relative_year(self, figure: Figure, claim: Claim) -> str | None:
        """1990, where the source says "two years after 1988"."""
        nearby = list(self._nearby(claim))
        spans = {given.value for given in nearby if given.counts == YEAR}
        for given in nearby:
            if given.is_year and abs(gap := figure.value - given.value) in spans:
                return f"{given.text} {'+' if gap > 0 else '-'} {abs(gap):g}"
        return None

    def _is_count(self, figure: Figure, claim: Claim) -> bool:
        """A small number may count what the source lists, unless the source states that count."""
        before = claim.asserted[max(figure.start - 40, 0) : figure.start]
        if figure.value in _CONSTANTS and _OPERATOR_BEFORE.search(before):
            return True
        if claim.asserted.startswith(" days a week", figure.end):
            return figure.value == 7
        if figure.kind != "number" or figure.value > _LARGEST_COUNT or not figure.text.isalnum():
            return False
        unit = figure.counts or self._counted
        if self._english and not unit:
            return figure.text.isalpha() and len(claim.stems) > 1
        if unit == PERCENT or figure.currencies:
            return False
        return not any(unit in (given.counts, given.noun or None) for given in self._nearby(claim))

    def _nearby(self, claim: Claim) -> Iterator[Figure]:
        """The source's figures around what the claim and the question speak of."""
        index = self._index
        closest = index.closest({*claim.stems, *self._asked}, 6)
        around = [at + step for at in closest[:3] for step in (1, -1, 2, 3)]
        places = dict.fromkeys([*closest, *around, *range(12)])
        figures = (f for at in places if 0 <= at < len(index.bounds) for f in index.figures(at))
        return islice(figures, _MOST_NEARBY)
