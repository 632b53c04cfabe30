"""A structured answer as the field checks see it, and the results that they make of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cove_core.checks.fields.document import Document
from cove_core.checks.fields.leaves import Leaf, Outcome
from cove_core.checks.fields.lists import RowList
from cove_core.checks.protocol import Answer, Clear, Result
from cove_core.records import Evidence, Finding

_SHOWN_CHARS = 160


@dataclass(slots=True)
class Form:
    leaves: list[Leaf]
    lists: list[RowList]
    document: Document | None
    """None if there is no source, or if the request takes nothing from it."""
    _doubts: dict[int, Finding] = field(default_factory=dict)

    def results(self, leaf: Leaf, document: Document | None) -> Iterator[Result]:
        """The leaf's evidence, and the doubt about it if there is one."""
        outcome, path = leaf.outcome, leaf.address
        span = document.span(outcome.place) if document and outcome.place else None
        nearest = document.span(outcome.better) if document and outcome.better else None
        note = outcome.note
        if outcome.code:
            snippet = None if leaf.is_empty else str(leaf.written)
            shown = f' "{snippet[:_SHOWN_CHARS]}"' if snippet else ""
            note = f"The {leaf.field.name}{shown} {note}."
        yield Evidence(
            path,
            leaf.written,
            outcome.status,
            span,
            nearest,
            note,
            leaf.position,
            None,
            leaf.signals,
        )
        if outcome.code:
            offer = " ".join(nearest.text.split()) if nearest else None
            doubt = Finding(
                outcome.code, path, note, outcome.severity, leaf.position, snippet, offer, False
            )
            self._doubts[id(leaf)] = doubt
            yield doubt

    def revise(self, leaf: Leaf, outcome: Outcome, **signals: float) -> Iterator[Result]:
        """Put a domain's better knowledge of a value in the place of the general checks'."""
        if earlier := self._doubts.pop(id(leaf), None):
            yield Clear(earlier)
        leaf.outcome = outcome
        if signals:
            leaf.signals = signals
        yield from self.results(leaf, self.document)


def form_of(answer: Answer) -> Form | None:
    """What the field check made of an answer. None if it did not apply."""
    form = answer.analyses.get(Form)
    return form if isinstance(form, Form) else None
