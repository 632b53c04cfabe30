"""What was read from a file, and what could not be."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cove_core.cases.images import Picture
from cove_core.cases.ocr import ocr_of
from cove_core.policy import Policy
from cove_core.text.source import Passage


@dataclass
class SourceFile:
    """It comes from `read_file`. Pass it as `context`, alone or in a list."""

    passages: list[Passage] = field(default_factory=list)
    """One for each page, sheet or part of a message."""
    images: list[Picture] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """What was left unread, and why. An answer about such a file goes to review."""

    @property
    def text(self) -> str:
        return "\n\n".join(passage.text for passage in self.passages)

    @classmethod
    def join(cls, parts: Iterable["SourceFile | Passage | str"]) -> "SourceFile":
        whole = cls()
        for part in parts:
            if isinstance(part, SourceFile):
                whole.passages += part.passages
                whole.images += part.images
                whole.unread += part.unread
            else:
                whole.passages.append(Passage(part) if isinstance(part, str) else part)
        return whole


def as_text(picture: Picture, policy: Policy, name: str, **metadata: Any) -> SourceFile:
    """What OCR reads in a picture."""
    passage = picture.passage(policy, **metadata)
    return SourceFile([passage]) if passage.text else unread_picture(name, policy)


def unread_picture(name: str, policy: Policy) -> SourceFile:
    cause = "OCR found no text there" if ocr_of(policy) else "it needs OCR, from the `ocr` extra"
    return SourceFile(unread=[f"{name} ({cause})"])
