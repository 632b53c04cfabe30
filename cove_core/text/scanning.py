"""Search a long text without holding up other threads."""

import re
from collections.abc import Iterator

_WINDOW = 1 << 16
_OVERLAP = 1024


def scan(
    pattern: re.Pattern[str], text: str, start: int = 0, end: int | None = None
) -> Iterator[re.Match[str]]:
    """`finditer`, a window at a time, since one search keeps the GIL for as long as it runs."""
    end = len(text) if end is None else min(end, len(text))
    if end - start <= _WINDOW:
        return pattern.finditer(text, start, end)
    return _by_window(pattern, text, start, end)


def _by_window(
    pattern: re.Pattern[str], text: str, start: int, end: int
) -> Iterator[re.Match[str]]:
    while start < end:
        limit = start + _WINDOW
        for match in pattern.finditer(text, start, min(limit + _OVERLAP, end)):
            if match.start() >= limit:
                break
            if match.end() > limit:  # the window's end may have cut it short
                match = pattern.match(text, match.start(), end) or match
                limit = match.end()
                yield match
                break
            yield match
        start = limit
