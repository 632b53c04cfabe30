"""The keys and types of JSON data, with every key replaced by its digest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cove_core.memory.counts import digest
from cove_core.schemas.paths import Path

ROOT, ITEM = "$", "[]"

MAX_PLACES = 200
_MAX_DEPTH = 8
_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    type(None): "null",
}


@dataclass(slots=True)
class Shape:
    """A place is a path of key digests, the same for every item of a list: `$/9f2c…/[]`."""

    types: dict[str, set[str]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """The key at each place. It is reply text, so it must earn its way into the store."""
    partial: set[str] = field(default_factory=set)
    """Keys that some of a list's objects lack."""

    @property
    def is_whole(self) -> bool:
        return len(self.types) < MAX_PLACES


def shape_of(data: Any) -> Shape:
    shape, visits, objects = Shape(), Counter[str](), Counter[str]()
    for place, path, value in walk(data):
        if place in shape.types or len(shape.types) < MAX_PLACES:
            shape.types.setdefault(place, set()).add(type_of(value))
            visits[place] += 1
            objects[place] += isinstance(value, dict)
            if path and isinstance(path[-1], str):
                shape.names[place] = path[-1]
    shape.partial = {place for place in shape.names if visits[place] < objects[parent_of(place)]}
    return shape


def walk(data: Any, place: str = ROOT, path: Path = ()) -> Iterator[tuple[str, Path, Any]]:
    yield place, path, data
    if len(path) >= _MAX_DEPTH:
        return
    if isinstance(data, dict):
        for key, child in data.items():
            yield from walk(child, place_of(place, str(key)), (*path, str(key)))
    elif isinstance(data, list):
        for index, child in enumerate(data):
            yield from walk(child, f"{place}/{ITEM}", (*path, index))


def place_of(parent: str, key: str) -> str:
    return f"{parent}/{digest(key, 4)}"


def parent_of(place: str) -> str:
    return place.rpartition("/")[0]


def type_of(value: Any) -> str:
    """Whole and fractional numbers are one type: a total of 12 is no drift from 12.5."""
    return _TYPES.get(type(value), "number")
