"""Worked examples from confirmed runs. They hold user text, so they are opt-in."""

import json
from collections import Counter
from typing import Any

from cove_core.memory.counts import VOUCHED, Key, Page

_KEPT, _SHOWN = 3, 2
_MAX_CHARS = 4_000


def learn_example(source: str, data: Any, page: Page) -> Counter[Key]:
    sources = [entry[0] for entry in page if entry != VOUCHED]
    if len(sources) >= _KEPT or not source.strip() or source in sources:
        return Counter()
    answer = json.dumps(data)
    return Counter([(source, answer)] if len(source) + len(answer) <= _MAX_CHARS else [])


def unlearn_example(data: Any, page: Page) -> Counter[Key]:
    answer = json.dumps(data)
    return Counter({entry: -count for entry, count in page.items() if entry[-1] == answer})


def examples_in(page: Page, source: str) -> list[tuple[str, Any]]:
    """Never the example for this very source: the model would only copy it."""
    others = sorted(entry for entry in page if entry != VOUCHED and entry[0] != source)
    return [(text, json.loads(answer)) for text, answer in others[:_SHOWN]]
