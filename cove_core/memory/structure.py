"""Output structure prediction (OSP): learn the keys and types of confirmed answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cove_core.memory.counts import VOUCHED, Key, Page
from cove_core.memory.field_names import step_into
from cove_core.memory.key_names import CONFIRMED, InInstruction, usable_names
from cove_core.memory.shapes import ITEM, MAX_PLACES, ROOT, Shape, parent_of, type_of, walk
from cove_core.records import Finding, Severity
from cove_core.schemas.paths import format_path

_OUTPUTS_TO_WARN, _SOURCES_TO_INSIST, _VOUCHED_TO_INSIST = 3, 5, 2
_MAX_FINDINGS = 20


def severity_of(page: Page) -> Severity | None:
    """How much drift weighs, given how much has been confirmed. None while it is too little."""
    sources = sum(entry[0] == "source" for entry in page)
    if sources >= _SOURCES_TO_INSIST or page.get(VOUCHED, 0) >= _VOUCHED_TO_INSIST:
        return "error"
    return "warning" if VOUCHED in page or page.get(CONFIRMED, 0) >= _OUTPUTS_TO_WARN else None


def tally(shape: Shape) -> Counter[Key]:
    """Count each place once for an answer, however long its lists are."""
    counts = Counter[Key](("partial", place) for place in shape.partial)
    for place, types in shape.types.items():
        counts.update([("place", place), *(("type", place, name) for name in types)])
    return counts


def witness(page: Page, source: str) -> Counter[Key]:
    """Note the digest of a source, until enough different ones have been seen."""
    wanted = sum(entry[0] == "source" for entry in page) < _SOURCES_TO_INSIST
    return Counter([("source", source)] if wanted else [])


class Structure:
    """What the confirmed answers to one prompt have in common."""

    def __init__(self, page: Page, is_asked: InInstruction) -> None:
        self._page = page
        self._types: dict[str, set[str]] = defaultdict(set)
        self._names = usable_names(page, is_asked)
        self._keys: dict[str, list[str]] = defaultdict(list)
        for entry in page:
            match entry:
                case ("type", place, name) if name in _ARTICLES:
                    self._types[place].add(name)
                case ("place", place) if not place.endswith(ITEM):
                    self._keys[parent_of(place)].append(place)

    def json_schema(self, min_share: float = 0.0) -> dict[str, Any] | None:
        """None until a key has a name. Keys in less than `min_share` of answers are left out."""
        if not any(self._named_fields(ROOT, "")) or self._mostly_text():
            return None
        return self._schema(ROOT, min_share)

    def fields(self) -> set[str]:
        return set(self._named_fields(ROOT, ""))

    def drift(self, data: Any, severity: Severity) -> Iterator[Finding]:
        if self._types[ROOT] and not self._mostly_text():
            yield from islice(self._drift(data, severity), _MAX_FINDINGS)

    def _drift(self, data: Any, severity: Severity) -> Iterator[Finding]:
        seen, objects = {}, []
        for place, path, value in walk(data):
            seen[place, path[:-1]] = True
            usual, actual = self._types.get(place), type_of(value)
            if isinstance(value, dict) and usual and "object" in usual:
                objects.append((place, path))
            if usual and actual not in usual and usual != {"null"}:
                wanted = " or ".join(_ARTICLES[name] for name in sorted(usual))
                message = f"This is {_ARTICLES[actual]}, where confirmed answers have {wanted}."
                yield _finding(format_path(path), message, "warning" if value is None else severity)
        if len(self._types) >= MAX_PLACES:  # only a part was learnt
            return
        for place, path in objects:
            for key in self._keys.get(place, ()):
                if (key, path) not in seen and self._is_required(key):
                    if name := self._names.get(key):
                        message = "Every confirmed answer has this key. Add it, as null if unknown."
                        yield _finding(format_path((*path, name)), message, severity)
                    else:
                        message = "A key is missing that every confirmed answer has."
                        yield _finding(format_path(path), message, "warning")

    def _schema(self, place: str, min_share: float) -> dict[str, Any]:
        types = sorted(self._types[place])
        schema: dict[str, Any] = {"type": types[0] if len(types) == 1 else types}
        if types in ([], ["null"]):
            return {}
        if keys := [key for key in self._named_keys(place) if self._share(key) >= min_share]:
            schema["properties"] = {self._names[k]: self._schema(k, min_share) for k in keys}
            schema["required"] = [self._names[key] for key in keys if self._is_required(key)]
        if f"{place}/{ITEM}" in self._types:
            schema["items"] = self._schema(f"{place}/{ITEM}", min_share)
        return schema

    def _named_fields(self, place: str, field: str) -> Iterator[str]:
        for key in self._named_keys(place):
            yield (named := step_into(field, self._names[key]))
            yield from self._named_fields(key, named)
        if f"{place}/{ITEM}" in self._types:
            inside = list(self._named_fields(f"{place}/{ITEM}", step_into(field, 0)))
            yield from [step_into(field, 0), *inside] if inside else ()

    def _named_keys(self, place: str) -> list[str]:
        named = [key for key in self._keys.get(place, ()) if key in self._names]
        return sorted(named, key=self._names.__getitem__)

    def _share(self, key: str) -> float:
        return self._page["place", key] / self._page.get(("type", parent_of(key), "object"), 1)

    def _is_required(self, key: str) -> bool:
        return self._share(key) >= 1 and ("partial", key) not in self._page

    def _mostly_text(self) -> bool:
        texts = self._page.get(("type", ROOT, "string"), 0)
        return 2 * texts >= self._page.get(("place", ROOT), 0)


_ARTICLES = {
    "object": "a JSON object",
    "array": "a JSON list",
    "string": "text",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}


def _finding(path: str, message: str, severity: Severity) -> Finding:
    return Finding("structure_drift", path, message, severity, certain=False)
