"""Where each operand of a solution comes from, and which numbers reach the result."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from cove_core.checks.arithmetic.agreement import numbers
from cove_core.checks.arithmetic.evaluation import OPERATORS
from cove_core.checks.arithmetic.tokens import Token
from cove_core.checks.domains.word_problems.givens import Given, plain
from cove_core.checks.maths.solution import Solution, Step

# Numbers that a solver brings along: days in a week, minutes in an hour, cents in a dollar.
COMMON_KNOWLEDGE = frozenset({0, 1, 2, 7, 12, 24, 30, 31, 52, 60, 100, 365, 1000, 3600, 3.14})
_WITHIN_REACH = 8
"""How many givens, and how many recent results, an unwritten step may draw on."""
_MAX_UNWRITTEN_SEARCHES = 50


@dataclass(slots=True, eq=False)
class Node:
    """One step, with the origins of its operands."""

    value: float
    operators: set[str]
    step: Step | None = None
    """None for a step that the solver took without writing it down."""
    origins: list[Given | Node | None] = field(default_factory=list)
    uses: int = 0
    reaches_result: bool = False


class Trace:
    def __init__(self, givens: list[Given], solution: Solution) -> None:
        self.givens = givens
        self.nodes: list[Node] = []
        self.used: set[Given] = set()
        self.strays: list[tuple[Step, Token]] = []
        """The operands that are neither given, nor computed, nor common knowledge."""
        self._searches = 0
        self._results: dict[float, list[Node]] = defaultdict(list)
        self._givens: dict[float, list[Given]] = defaultdict(list)
        for given in givens:
            self._givens[given.forms[0]].append(given)
        for given in givens:
            for form in given.forms[1:]:
                self._givens[form].append(given)

        for step in solution.steps:
            self._add_step(step)
        self.result = self._find_result(solution)
        """The step that gives the final result."""
        self._mark_what_reaches(self.result or (self.nodes[-1] if self.nodes else None))

    def unused(self) -> list[Given]:
        """The givens whose value plays no part in the result."""
        reaching = [node for node in self.nodes if node.reaches_result]
        values = {o.forms[0] for node in reaching for o in node.origins if isinstance(o, Given)}
        # "Three friends" is used by adding three amounts.
        values |= {len(node.origins) for node in reaching if node.operators == {"plus"}} - {2}
        missing = {g.forms[0]: g for g in self.givens if g.is_needed and g.forms[0] not in values}
        return list(missing.values())

    def _add_step(self, step: Step) -> None:
        left = step.equation.left
        operators = {"divide" if t.kind in ("over", "frac") else t.kind for t in left} & OPERATORS
        node = Node(plain(step.equation.stated), operators, step)
        for token in numbers(left):
            value = plain(token.values[0])
            origin = self._origin(value, token)
            if origin is None and value not in COMMON_KNOWLEDGE:
                origin = self._unwritten_step(value)
                if origin is None:
                    self.strays.append((step, token))
            self._link(node, origin)
        self.nodes.append(node)
        for form in _result_forms(step):
            self._results[form].append(node)

    def _link(self, node: Node, origin: Given | Node | None) -> None:
        node.origins.append(origin)
        if isinstance(origin, Given):
            self.used.add(origin)
        elif origin:
            origin.uses += 1

    def _origin(self, value: float, token: Token) -> Given | Node | None:
        """Where several origins have the same value, prefer one that nothing has used yet."""
        results = self._results.get(value, [])[-_WITHIN_REACH:][::-1]
        givens = self._givens.get(value, [])[:_WITHIN_REACH]
        if token.money or token.words:
            unit = "$" if token.money else token.words[0]
            givens.sort(key=lambda given: given.unit != unit)
        fresh = [node for node in results if not node.uses] + [
            given for given in givens if given not in self.used
        ]
        return next(iter(fresh or results or givens), None)

    def _unwritten_step(self, value: float) -> Node | None:
        """A single operation that gives the value from numbers that still await their use."""
        self._searches += 1
        if self._searches > _MAX_UNWRITTEN_SEARCHES:
            return None
        known = [(n.value, not n.uses, n) for n in self.nodes[-_WITHIN_REACH:]] + [
            (form, given not in self.used, given)
            for given in self.givens[:_WITHIN_REACH]
            for form in given.forms[: 2 if given.role == "share" else 1]
        ]
        pairs = [(a, b) for a, b in combinations(known, 2) if (a[1] or b[1]) and a[2] is not b[2]]
        for a, b in sorted(pairs, key=lambda pair: not (pair[0][1] and pair[1][1])):
            if operator := operation_giving(value, a[0], b[0]):
                node = Node(value, {operator})
                self._link(node, a[2])
                self._link(node, b[2])
                self.nodes.append(node)
                self._results[value].append(node)
                return node
        return None

    def _find_result(self, solution: Solution) -> Node | None:
        if solution.final is None:
            return self.nodes[-1] if self.nodes else None
        value = plain(solution.final.value)
        return self._results[value][-1] if value in self._results else self._unwritten_step(value)

    def _mark_what_reaches(self, result: Node | None) -> None:
        reaching = {result.value} if result else set()
        for node in reversed(self.nodes):
            # By value, so that a step that is written twice counts both times.
            node.reaches_result = node.value in reaching
            if node.reaches_result:
                reaching.update(o.value for o in node.origins if isinstance(o, Node))


def operation_giving(value: float, a: float, b: float) -> str | None:
    small, large = sorted((a, b))
    outcomes = {"plus": a + b, "minus": large - small, "times": a * b}
    for operator, outcome in outcomes.items():
        if abs(outcome - value) < 1e-5:
            return operator
    if small and min(abs(large / small - value), abs(small / large - value)) < 1e-5:
        return "divide"
    return None


def _result_forms(step: Step) -> set[float]:
    value, shown = plain(step.equation.stated), numbers(step.equation.right)
    forms = {value, plain(value * float(shown[0].scale))}
    if shown[0].percent:
        forms.add(plain(value / 100))
    if value % 1 and value < 1e15:
        forms |= {round(value, 1), round(value, 2), value // 1, value // 1 + 1}
    return forms
