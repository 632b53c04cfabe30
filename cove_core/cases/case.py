"""Everything that an answer is judged against, gathered once for all attempts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from cove_core.cases.conversation import Citation, Turn
from cove_core.cases.images import Image
from cove_core.cases.requests import request_in
from cove_core.policy import Policy
from cove_core.records import Task
from cove_core.schemas import Node, Schema, compile_schema
from cove_core.text.source import Source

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
