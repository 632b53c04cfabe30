"""Everything that an answer is judged against, gathered once for all attempts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cove_core.cases.chat_evidence import evidence_in, is_chat
from cove_core.cases.conversation import Citation, Turn
from cove_core.cases.images import Image
from cove_core.cases.requests import request_in
from cove_core.policy import Policy
from cove_core.records import Task
from cove_core.schemas import Node, Schema, compile_schema
from cove_core.text.source import Passage, Source

_LONGEST_INSTRUCTION = 1000


@dataclass(slots=True, kw_only=True)
class Case:
    policy: Policy
    schema: Schema | None
    expected: Schema | None = None
    """With no schema, the keys that COVE asked for by itself. They guide, but never reject."""
    source: Source
    source_is_prompt: bool = False
    """No context was given, so the source is the caller's prompt, which may hold no facts."""
    source_is_missing: bool = False
    """A context was given, but it is empty, and no image stands in for it."""
    has_attachments: bool = False
    """The facts may be in a file or an image of the prompt, which then proves nothing."""
    unread: Sequence[str] = ()
    """The parts of a file that could not be read."""
    question: str = ""
    system: str = ""
    """The text of the prompt's system messages."""
    turns: Sequence[Turn] = ()
    """The conversation that led to the answer."""
    citations: Sequence[Citation] = ()
    task: Task | None = None
    """None until the request or the reply shows it."""
    images: Sequence[Image] = ()
    tests: Sequence[str] = ()
    rules: Sequence[Callable[[Any], Any]] = ()
    checks: Sequence[Callable[[Any], Any]] = ()

    _for_prose: "Case | None" = field(default=None, init=False, repr=False)

    def for_prose(self) -> "Case":
        """The case with its conversation as a part of the source. A context keeps its places."""
        if not is_chat(self.turns) or self.has_attachments:
            return self
        if self._for_prose is None:
            has_context = not self.source_is_prompt and (self.source or self.source_is_missing)
            given = self.source.passages if has_context else []
            said = evidence_in(self.turns)
            # A prompt often quotes its context, which must not count twice.
            said = [
                replace(p, text="") if p.role != "user" and _quotes(p, given) else p for p in said
            ]
            has_results = any(turn.role == "tool" for turn in self.turns)
            self._for_prose = replace(
                self,
                source=Source([*given, *said], self.policy.locale),
                source_is_prompt=not (has_context or has_results),
                source_is_missing=self.source_is_missing and not has_results,
            )
        self._for_prose.citations = self.citations
        return self._for_prose

    @property
    def instructions(self) -> list[str]:
        """The request's own words, with the system message's, and without any document."""
        texts = (self.question, self.system)
        if self.source_is_prompt or any(self.source.text[:200] in text for text in texts):
            return [request_in(text) or text[:200].partition("\n")[0] for text in texts if text]
        return [text[:_LONGEST_INSTRUCTION].strip() for text in texts if text]

    @property
    def root(self) -> Node:
        """The schema's root, or one that allows anything."""
        return (self.schema or self.expected or compile_schema({})).root


def _quotes(turn: Passage, context: Sequence[Passage]) -> bool:
    return any(len(one.text) > 20 and one.text in turn.text for one in context[:3])
