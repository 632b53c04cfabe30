"""Tell a model's reasoning from its answer, where both are in the text of a reply."""

import re

from cove_core.reading.parsed import cut_off
from cove_core.records import Edit
from cove_core.schemas import Node

_TAGS = "think|thinking|thought|thoughts|reasoning|scratchpad|reflection|analysis"
_LEADING_BLOCK = re.compile(rf"[\s\ufeff]*+[<\[]({_TAGS})[>\]]", re.IGNORECASE)
_LATER_BLOCK = re.compile(rf"^[ \t]*+<({_TAGS})>", re.IGNORECASE | re.MULTILINE)
_THINK_TAG = re.compile(r"<(/?)think(?:ing)?>")
_AFTER_ORPHAN = re.compile(r"[ \t\r]*+(?:\n|\Z|[{\[]|```)")
_QUOTE = re.compile(r'(?<!\\)"')

# gpt-oss writes in channels. A server may leave out their marks, and keep only their names.
_FIRST_CHANNEL = re.compile(
    r"\s*+(?:<\|start\|>)?(?:assistant)?<\|channel\|>|analysis<\|message\|>"
)
_ANSWER_CHANNEL = re.compile(
    r"<\|channel\|>(?:final|commentary to=functions\.)[^<]{0,200}+"
    r"(?:<\|constrain\|>[^<]{0,40}+)?<\|message\|>"
)
_CHANNEL_END = re.compile(r"<\|(?:return|end|call)\|>")
_UNMARKED_FIRST_CHANNEL = re.compile(r"\s*+analysis[A-Z][a-z]*+ ")
_UNMARKED_ANSWER_CHANNEL = "assistantfinal"


def answer_channel(text: str, may_be_cut: bool = True) -> tuple[int, int] | None:
    """Where the answer starts and ends, if the reply is written in channels."""
    if _FIRST_CHANNEL.match(text):
        if headers := list(_ANSWER_CHANNEL.finditer(text)):
            end = _CHANNEL_END.search(text, headers[-1].end())
            return headers[-1].end(), end.start() if end else len(text)
    elif text.startswith("analysis") and _UNMARKED_ANSWER_CHANNEL in text:
        return text.rindex(_UNMARKED_ANSWER_CHANNEL) + len(_UNMARKED_ANSWER_CHANNEL), len(text)
    elif not (may_be_cut and _UNMARKED_FIRST_CHANNEL.match(text)):
        return None
    raise cut_off(text, "inside its reasoning")


def leading_reasoning(text: str, root: Node | None) -> int:
    """The length of the reasoning that a reply starts with."""
    end = 0
    while (block := _LEADING_BLOCK.match(text, end)) and _is_reasoning(block[1], root):
        end = _end_of_block(text, block)
    if end or "</think" not in text:
        return end
    # Some servers put the opening tag in the prompt, so the reply has only the closing one.
    tag = _THINK_TAG.search(text)
    if not tag or not tag[1] or not _AFTER_ORPHAN.match(text, tag.end()):
        return 0
    line = text[text.rfind("\n", 0, tag.start()) + 1 : tag.start()]
    in_string = len(_QUOTE.findall(line)) % 2
    in_fence = text.count("```", 0, tag.start()) % 2
    return 0 if in_string or in_fence else tag.end()


def blank_reasoning(text: str, root: Node, edits: list[Edit]) -> str:
    """The reply with spaces for its reasoning, so that every offset stays true."""
    end = leading_reasoning(text, root)
    pieces, quotes, at = [" " * end], 0, end
    if end:
        edits.append(reasoning_edit(text[:end]))
    while "<" in text and (block := _LATER_BLOCK.search(text, at)):
        quotes += len(_QUOTE.findall(text, at, block.start()))
        at = block.end()
        if quotes % 2 == 0 and _is_reasoning(block[1], root):
            at = _end_of_block(text, block)
            edits.append(reasoning_edit(text[block.start() : at]))
            pieces += [text[end : block.start()], " " * (at - block.start())]
            end = at
    return "".join(pieces) + text[end:]


def reasoning_edit(reasoning: str) -> Edit:
    return Edit("reasoning", "", "Left out the model's reasoning.", reasoning)


def _is_reasoning(tag: str, root: Node | None) -> bool:
    if root is None:  # In prose, an <analysis> may be just what was asked for.
        return tag.lower().startswith(("think", "thought", "scratchpad", "reasoning"))
    return not (root.field_named(tag) or root.items.field_named(tag))


def _end_of_block(text: str, block: re.Match[str]) -> int:
    closing = re.compile(rf"[<\[]/{block[1]}[>\]]", re.IGNORECASE).search(text, block.end())
    if not closing:
        raise cut_off(text, "inside its reasoning")
    return closing.end()
