"""What a conversation is evidence for. That depends on who said it."""

import json
import re
from collections.abc import Sequence

from cove_core import locales
from cove_core.cases.conversation import Turn
from cove_core.text.folding import words
from cove_core.text.sentences import find_sentences
from cove_core.text.source import Passage

SUPPOSES = re.compile(
    r"\b(?:I (?:assume|think|thought|heard|believe|guess|suppose|read)"
    r"|(?:says?|said|told me)\b(?! to)|suppose|what if|is it true)\b",
    re.I,
)
_LONGEST_REQUEST = 600


def is_chat(turns: Sequence[Turn]) -> bool:
    """A tool's turn that answers no call only carries a source."""
    return sum(not turn.use or bool(turn.use.id or turn.use.name) for turn in turns) > 1


def evidence_in(turns: Sequence[Turn]) -> list[Passage]:
    """One passage for each turn, with spaces in the place of all that is no evidence."""
    passages = []
    for at, turn in enumerate(turns):
        metadata: dict[str, str] = {"role": turn.role}
        if turn.use:
            metadata |= {"tool": turn.use.name, "tool_call_id": turn.use.id}
            changed = (
                f"\n{json.dumps(turn.use.ran_with, ensure_ascii=False)}"
                if turn.use.ran_with
                else ""
            )
            passages.append(Passage(turn.text + changed, metadata, "tool"))
        elif turn.role == "assistant":
            is_accepted = "?" in turn.text[-200:] and _agrees(turns[at + 1 : at + 2])
            passages.append(Passage(turn.text if is_accepted else "", metadata, "user"))
        else:
            text = _statements(turn.text) if turn.role == "user" else turn.text
            passages.append(Passage(text, metadata, turn.role))
    return passages


def _agrees(following: Sequence[Turn]) -> bool:
    said = words(following[0].text[:200]) if following and following[0].role == "user" else []
    is_qualified = "but" in said or not locales.listed("negations").isdisjoint(said)
    return bool(said) and said[0] in locales.listed("agreements") and not is_qualified


def _statements(text: str) -> str:
    """A long message holds a document, whose sentences all count."""
    if len(text) > _LONGEST_REQUEST:
        return text
    pieces, done = list[str](), 0
    for start, end in find_sentences(text):
        sentence = text[start:end].rstrip()
        if sentence.endswith(("?", "？")) or SUPPOSES.search(sentence):
            pieces += text[done:start], " " * len(sentence)
            done = start + len(sentence)
    return "".join(pieces) + text[done:]
