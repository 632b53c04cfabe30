"""Notice a row's document under a heading that is not read, so that it cannot pass unchecked."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_SOURCE = re.compile(
    r"(?:^|_)(?:source|context|passage|doc|document|chunk|text|body|content|input|article"
    r"|evidence|file|image)s?$"
)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:^|_)(?:answer|expected|gold|truth|target|reference|solution|label|note|comment|error"
    r"|model|id|date|time|timestamp|at)s?(?:_|$)"
)
# Three words, two lines, or a sentence in a script without spaces.
_RUNNING_TEXT = re.compile(r"\S\s+\S+\s+\S|\S\s*\n\s*\S|[\u0e00-\u0eff\u3040-\u9fff]{6}")
_MORE_THAN_A_TAG = re.compile(r"\S[\s./:]+\S|[^\x00-\x7f]{3}")
_MAX_DEPTH = 4


def may_hold_source(heading: str, value: Any) -> bool:
    """`heading` is in lower case, with underscores between its words."""
    if _ABOUT_THE_ANSWER.search(heading):
        return heading.endswith(("context", "contexts")) and any(_texts(value))
    if _SOURCE.search(heading):
        return isinstance(value, Mapping) or any(map(_MORE_THAN_A_TAG.search, _texts(value)))
    return any(map(_RUNNING_TEXT.search, _texts(value)))


def _texts(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple) and depth < _MAX_DEPTH:
        for child in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(child, depth + 1)
    elif hasattr(value, "__dict__"):  # such as a retriever's document
        yield from _texts(vars(value), depth + 1)
