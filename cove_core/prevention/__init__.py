"""Predictive output correction (POC): add to a prompt what it lacks, before the call.

Everything goes into the last user message, so all earlier messages stay a stable prefix
for the provider's cache.
"""

import json
import re
from typing import Any

from cove_core.cases.case import Case
from cove_core.cases.images import image_urls
from cove_core.models.messages import (
    INSTRUCTING,
    Message,
    all_text,
    assistant,
    image_urls_in,
    user,
    with_images,
    with_open_turn,
    with_text,
)
from cove_core.prevention.instructions import ONLY, instructions

_SOURCE = "Source:\n"
# These headings also mark COVE's own words when a prepared prompt comes back to it.
_FORMAT = "Form of the reply:\n"
_HINTS = "Mistakes to avoid this time:\n"
_REMINDER = "Give only the JSON, filled in."
_ADDITION = re.compile(rf"(?:{_FORMAT}|{_HINTS})(?:.+\n?)+(?:\n{re.escape(_REMINDER)})?")


def prepare(
    prompt: list[Message], case: Case, hints: list[str], solved: list[tuple[str, Any]]
) -> list[Message]:
    """The messages to send: the prompt with its source, its images, and what it lacked."""
    shown = all_text(prompt)
    form = instructions(prompt, case) if case.policy.prevention and _FORMAT not in shown else []
    additions = _lay_out(form, [] if _HINTS in shown else hints)

    passages = [] if case.source_is_prompt else case.source.passages
    unseen = "\n\n".join(passage.text for passage in passages if not _quotes(shown, passage.text))
    present = image_urls_in(prompt)
    urls = [url for url in image_urls(case.images, case.policy) if url not in present]
    if not (additions or unseen or urls or solved):
        return prompt

    before, request, after = _split_at_request(prompt)
    request = with_text(request, unseen and _SOURCE + unseen, additions)
    return [*before, *example_turns(solved), with_images(request, urls), *after]


def example_turns(solved: list[tuple[str, Any]]) -> list[Message]:
    return [
        message
        for source, data in solved
        for message in (user(_SOURCE + source), assistant(json.dumps(data, ensure_ascii=False)))
    ]


def as_block(hints: list[str]) -> str:
    return _HINTS + "\n".join(f"- {hint}" for hint in hints) if hints else ""


def without_additions(text: str) -> str:
    """A message's text without the instructions and hints that `prepare` put there."""
    return _ADDITION.sub("", text).rstrip() if _FORMAT in text or _HINTS in text else text


def without_echoes(reply: str, messages: list[Message]) -> str:
    """A reply without the lines in which it only repeats what `prepare` added to its prompt."""
    added = "\n".join(_ADDITION.findall(all_text(messages[-2:])))
    ours = {line.strip() for line in added.splitlines() if line.strip() in reply} - {""}
    lines = reply.splitlines(keepends=True) if ours else []
    kept = [line for line in lines if line.strip() not in ours]
    return "".join(kept).strip() if len(kept) < len(lines) else reply


def _lay_out(form: list[str], hints: list[str]) -> str:
    """The order comes last, since a small model answers a closing list with a list."""
    if hints and len(form) > 1 and form[-1].startswith(ONLY):
        # With two lists before it, the order must open them too, or the keys are only echoed.
        *keys, order = form
        opened = "\n".join([order.removesuffix(".") + ":", *keys])
        return "\n\n".join([_FORMAT + opened, as_block(hints), _REMINDER])
    blocks = [as_block(hints), _FORMAT + "\n".join(form) if form else ""]
    return "\n\n".join(filter(None, blocks))


def _quotes(prompt: str, passage: str) -> bool:
    # A passage of a word or two may stand in the question by chance.
    return not passage or (passage in prompt and (len(passage) > 20 or f"\n{passage}" in prompt))


def _split_at_request(prompt: list[Message]) -> tuple[list[Message], Message, list[Message]]:
    turns = [(at, m["role"]) for at, m in enumerate(prompt) if m["role"] not in INSTRUCTING]
    if turns and turns[-1][1] == "assistant":  # the caller may have begun the reply
        turns.pop()
    if turns and turns[-1][1] == "user":
        at = turns[-1][0]
        return prompt[:at], prompt[at], prompt[at + 1 :]
    *before, request = with_open_turn(prompt)
    return before, request, []
