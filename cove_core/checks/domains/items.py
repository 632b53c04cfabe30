"""A reply about several items covers each once, and gives each a label that is offered."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cove_core.checks.domains import labels
from cove_core.checks.fields.form import form_of
from cove_core.checks.protocol import Answer, Result
from cove_core.records import Finding
from cove_core.schemas.paths import format_path

_EACH = re.compile(
    r"\b(?:classify|categori[sz]e|label|tag|triage|route|rate|score|grade)\b[^.\n]{0,30}\b(?:each|every|all|these)\b"
    r"|\bfor (?:each|every)\b[^.\n]{0,60}\b(?:classify|categor|label|rate|score|sentiment)",
    re.I,
)
_NUMBERED = re.compile(
    r"^\W{0,3}(?:[^\W\d]+ #?|id[=:] ?)?([A-Z]{0,5}-?\d{1,9})[.:)\]*]+(?:\s|$)", re.M
)
_RECORD_ID = re.compile(r"""["'](?:\w+_)?id["']: ?["']?([\w-]+)""")
_ID_KEY = re.compile(r"(?:\w*_)?(?:id|number|no)|\w*[a-z]Id|ticket|item")


def check_items(answer: Answer) -> Iterator[Result]:
    yield from _labels_of_fields(answer)
    if not any(map(_EACH.search, answer.case.instructions)):
        return
    wanted = _RECORD_ID.findall(answer.source) or _NUMBERED.findall(answer.source)
    path, given = _ids_in(answer.data)
    if len(wanted) < 2 or len(set(wanted)) < len(wanted) or not given:
        return
    counts = Counter(given)
    if None in counts or counts.keys().isdisjoint(wanted):
        counts = Counter([*wanted, *["a further item"] * len(given)][: len(given)])
    faults = {
        "missing_row": ("The answer leaves out", [id for id in wanted if id not in counts]),
        "repeated_row": ("The answer repeats", [id for id in wanted if counts[id] > 1]),
        "not_in_source": ("The source does not have", list(counts.keys() - wanted)),
    }
    for code, (words, ids) in faults.items():
        if ids:
            yield Finding(
                code, path, f"{words} {', '.join(sorted(map(str, ids))[:20])}.", certain=False
            )


def _ids_in(data: Any) -> tuple[str, list[str | None]]:
    """The path of the answer's one list, and the id of each of its rows."""
    if isinstance(data, str):
        return "", _NUMBERED.findall(data)
    lists = (
        [((key,), own) for key, own in data.items() if isinstance(own, list)]
        if isinstance(data, dict)
        else []
    )
    path, rows = lists[0] if len(lists) == 1 else ((), data if isinstance(data, list) else [])
    keyed = (row.items() if isinstance(row, dict) else () for row in rows)
    return format_path(path), [
        next((str(v) for k, v in row if _ID_KEY.fullmatch(k)), None) for row in keyed
    ]


def _labels_of_fields(answer: Answer) -> Iterator[Finding]:
    form = form_of(answer)
    leaves = (
        [leaf for leaf in form.leaves if not (leaf.field.choices or leaf.is_empty)] if form else []
    )
    labelled = [
        leaf
        for leaf in leaves
        if leaf.field.words & labels.LABEL_WORDS and isinstance(leaf.value, str)
    ]
    rated = [leaf for leaf in leaves if leaf.field.words & labels.RATING_WORDS]
    # With several such fields, the request's options may be for any one of them.
    if len({leaf.field.name for leaf in labelled}) == 1 and (
        options := labels.options_of(answer.case)
    ):
        yield from filter(None, (labels.not_offered(x.value, options, x.address) for x in labelled))
    if len({leaf.field.name for leaf in rated}) == 1 and (scale := labels.scale_of(answer.case)):
        yield from filter(None, (labels.off_scale(str(x.value), scale, x.address) for x in rated))
