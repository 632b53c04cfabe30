"""A text with marked stretches. It is cut here, so no browser ever counts an offset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cove_core.html_view.elements import Html, tag

_MARGIN_CHARS = 300


@dataclass(frozen=True, slots=True)
class Mark:
    start: int
    end: int
    row: int
    """The number of the field or claim that it belongs to."""
    is_doubted: bool


def highlighted(text: str, marks: Sequence[Mark], anchor: str, limit: int) -> Iterator[str]:
    """Marks may overlap. Past `limit`, the text is kept only at its start and round each mark.

    The place where a mark starts has the id `{anchor}-{start}`.
    """
    starting, ending = defaultdict(list), defaultdict(list)
    for mark in marks:
        starting[mark.start].append(mark)
        ending[mark.end].append(mark)
    spare = limit
    active: list[Mark] = []
    for start, end in pairwise(sorted({0, len(text), *starting, *ending})):
        active = [mark for mark in (*active, *starting[start]) if mark.end > start]
        if active:
            yield _marked(text[start:end], active, starting[start], f"{anchor}-{start}")
        else:
            yield from _abridged(text[start:end], max(spare, _MARGIN_CHARS))
        spare -= end - start


def _marked(text: str, marks: list[Mark], starting: list[Mark], anchor: str) -> Html:
    return tag(
        "mark",
        "doubted" if all(mark.is_doubted for mark in marks) else "",
        text,
        id=anchor if starting else None,
        data_label=",".join(map(str, sorted({mark.row for mark in starting}))) or None,
        data_rows=" ".join(str(mark.row) for mark in marks),
    )


def _abridged(text: str, head: int) -> Iterator[str]:
    left_out = len(text) - head - _MARGIN_CHARS
    if left_out < _MARGIN_CHARS:
        yield text
    else:
        yield text[:head]
        yield tag("em", "gap", f" [{left_out:,} characters left out] ")
        yield text[-_MARGIN_CHARS:]
