"""The memory as JSON: sorted, one count to a line, so that two exports diff well."""

import json
from typing import Any

from cove_core.errors import UsageError
from cove_core.memory.counts import FORMAT_VERSION, Key, Page

_TOPIC_LENGTHS = {
    "errors": 3,
    "metrics": 3,
    "fields": 2,
    "structure": 2,
    "examples": 2,
    "reviews": 2,
    "labels": 2,
    "volume": 2,
}
_MAX_COUNT = 10**15


def dumps(pages: dict[Key, Page]) -> str:
    lines = [
        json.dumps({"topic": topic, "entry": entry, "count": count})
        for topic in sorted(pages)
        for entry, count in sorted(pages[topic].items())
    ]
    return f'{{"format": {FORMAT_VERSION}, "counts": [\n' + ",\n".join(lines) + "\n]}\n"


def loads(text: str | bytes) -> dict[Key, dict[Key, int]]:
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"This is not an exported COVE memory: {error}") from error
    match saved:
        case {"format": int(version)} if version > FORMAT_VERSION:
            raise UsageError(f"This memory has format {version}. Upgrade COVE to import it.")
        case {"format": int(), "counts": list(rows)}:
            return _pages(rows)
    raise UsageError("This is not an exported COVE memory: it has no format and counts.")


def _pages(rows: list[Any]) -> dict[Key, dict[Key, int]]:
    pages: dict[Key, dict[Key, int]] = {}
    for number, row in enumerate(rows, 1):
        match row:
            case {
                "topic": [str(kind), *_] as topic,
                "entry": [_, *_] as entry,
                "count": int(n),
            } if (
                len(topic) == _TOPIC_LENGTHS.get(kind)
                and all(isinstance(part, str) for part in (*topic, *entry))
                and 0 < n <= _MAX_COUNT
            ):
                pages.setdefault(tuple(topic), {})[tuple(entry)] = n
            case _:
                raise UsageError(f"Count {number} of this exported memory is damaged.")
    return pages
