"""What a caller's prompt says about the case: its question, its images and maybe its source."""

from contextlib import suppress
from dataclasses import replace
from typing import Unpack

from cove_core.cases.case import Case
from cove_core.cases.images import Picture, load_images
from cove_core.cases.tasks import detect_task
from cove_core.engine.verification import Options, build_case
from cove_core.errors import UsageError
from cove_core.forking import between_forks
from cove_core.models.messages import Message, has_attachments, image_urls_in, text_of
from cove_core.policy import Policy
from cove_core.prevention import without_additions
from cove_core.reading import embedded_data
from cove_core.text.source import Passage, Role

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}


@between_forks()
def case_of(prompt: list[Message], policy: Policy, **options: Unpack[Options]) -> Case:
    texts = [without_additions(text_of(message)) for message in prompt]
    options["conversation"] = options.get("conversation") or prompt
    if not options.get("images"):
        options["images"] = [_picture(url, policy) for url in image_urls_in(prompt)]
    # Where the facts may be in an image or a file, the prompt's text proves nothing.
    is_all_text = not (options["images"] or has_attachments(prompt))
    source_is_prompt = options.get("context") is None and is_all_text
    if source_is_prompt:
        options["context"] = _own_material(prompt, texts)
    case = build_case(policy, **options)
    case.source_is_prompt = source_is_prompt
    case.has_attachments = not is_all_text and options.get("context") is None
    case.source_is_missing &= not source_is_prompt
    case.task = case.task or detect_task(case)
    return case


def _picture(url: str, policy: Policy) -> Picture:
    """An image already in a message is the provider's to judge, and never a local path."""
    if url.startswith("data:"):
        with suppress(UsageError):
            return replace(load_images([url], policy)[0], link=url)
    return Picture(link=url)


def _own_material(prompt: list[Message], texts: list[str]) -> list[Passage]:
    """One passage per message. A model's own words and worked examples are no evidence."""
    material = list(texts)
    for index, message in enumerate(prompt):
        if message["role"] == "assistant":
            material[index] = ""
            # A turn answered in JSON, and followed by another of its size, is an example.
            asked = texts[index - 1] if index and prompt[index - 1]["role"] == "user" else ""
            if 0 < len(asked) < 3 * len(texts[-1]) and embedded_data(texts[index]) is not None:
                material[index - 1] = ""
    roles = (_ROLES.get(message["role"], "user") for message in prompt)
    return [Passage(text, role=role) for text, role in zip(material, roles, strict=True)]
