"""Worked examples from confirmed runs. They hold user text, so they are opt-in."""

import json
from collections import Counter
from typing import Any

from cove_core.memory.counts import VOUCHED, Key, Page
from cove_core.text.folding import words

_KEPT, _KEPT_IF_VOUCHED, _SHOWN = 3, 100, 2
_MAX_CHARS = 4_000


def learn_example(source: str, data: Any, page: Page, vouched: bool) -> Counter[Key]:
    sources = [entry[0] for entry in page if entry != VOUCHED]
    is_full = len(sources) >= (_KEPT_IF_VOUCHED if vouched else _KEPT)
    if is_full or not source.strip() or source in sources:
        return Counter()
    answer = json.dumps(data)
    return Counter([(source, answer)] if len(source) + len(answer) <= _MAX_CHARS else [])


def unlearn_example(data: Any, page: Page) -> Counter[Key]:
    answer = json.dumps(data)
    return Counter({entry: -count for entry, count in page.items() if entry[-1] == answer})


def examples_in(page: Page, source: str) -> list[tuple[str, Any]]:
    """Those most like this source, but never its own: the model would only copy it."""
    ours = set(words(source[:_MAX_CHARS]))

    def likeness(entry: Key) -> float:
        theirs = set(words(entry[0]))
        return len(ours & theirs) / (len(ours | theirs) or 1)

    others = sorted(entry for entry in page if entry != VOUCHED and entry[0] != source)
    return [(text, json.loads(answer)) for text, answer in sorted(others, key=likeness)[-_SHOWN:]]
