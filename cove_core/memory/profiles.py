"""What the right values of each field have been like, and how well a new one fits them."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

from cove_core.memory.labels import LEARNT, Label
from cove_core.memory.traits import Traits

Seen = tuple[str, str, str]
"""A field, a slot and a trait."""

_YES_OR_NO = ("empty", "quoted")
# Whose a trait is, among wrong values that differ in it from the right one. Half of them do not.
_IF_WRONG = {"own": 0.3, "another's": 0.35, "new": 0.35}
_WORTH, _SOURCES_FOR_HALF = 0.5, 10
"""The slots overlap in what they tell, and a few sources tell little."""


class Profiles:
    """Each trait counts once for a source, however many rows or answers have it."""

    def __init__(self, labels: Iterable[Label]) -> None:
        self._by_source: dict[str, set[Seen]] = defaultdict(set)
        for label in labels:
            for claim in label.claims:
                if claim.is_right and claim.field:
                    self._by_source[label.source] |= {
                        (claim.field, *t) for t in claim.traits.items()
                    }
        self._counts = Counter(seen for own in self._by_source.values() for seen in own)
        self._fields: dict[tuple[str, str], list[str]] = defaultdict(list)
        for field, slot, trait in self._counts:
            self._fields[slot, trait].append(field)
        self._owners: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for source, own in self._by_source.items():
            for seen in own:
                self._owners[seen[:2]][self._owner(seen, source)] += 1

    def signals(self, field: str, traits: Traits, without: str = "") -> dict[str, float]:
        """In log-odds. A label is weighed `without` its own source, as a new document would be."""
        worth = _WORTH * len(self._by_source) / (len(self._by_source) + _SOURCES_FOR_HALF)
        return {
            LEARNT + slot: round(worth * log(self._ratio((field, slot, trait), without)), 3)
            for slot, trait in traits.items()
            if (field, slot) in self._owners
        }

    def _ratio(self, seen: Seen, without: str) -> float:
        owners = self._owners[seen[:2]]
        if seen[1] in _YES_OR_NO:
            chance, if_wrong = (self._count(seen, without) + 1) / (owners.total() + 2), 0.5
        else:
            owner = self._owner(seen, without)
            if_wrong = _IF_WRONG[owner]
            chance = (owners[owner] + 3 * if_wrong) / (owners.total() + 3)
            chance = max(chance, if_wrong) if owner == "own" else chance
        return 2 * chance / (chance + if_wrong)

    def _owner(self, seen: Seen, without: str) -> str:
        if self._count(seen, without):
            return "own"
        others = self._fields.get(seen[1:], ())
        return "another's" if any(self._count((f, *seen[1:]), without) for f in others) else "new"

    def _count(self, seen: Seen, without: str) -> int:
        return self._counts[seen] - (seen in self._by_source.get(without, ()))
