"""What OCR read in a row's file is saved with its result, so that no page is read twice."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from cove_core.apps.files import read_file
from cove_core.cases.ocr import ocr_of
from cove_core.cases.source_file import SourceFile
from cove_core.policy import Policy

SavedOcr = dict[str, list[Any]]
"""The words of each picture, by its digest."""


def read_with_saved_ocr(file: Path, name: str, policy: Policy, saved: SavedOcr) -> SourceFile:
    """What is not in `saved` yet is added to it."""
    ocr = ocr_of(policy)

    def words(content: bytes) -> list[Any]:
        digest = sha256(content).hexdigest()[:16]
        if digest not in saved and ocr:
            saved[digest] = [
                [text, list(map(float, box)), *rest] for text, box, *rest in ocr(content)
            ]
        return saved.get(digest, [])

    policy = replace(policy, ocr=words) if ocr or saved else policy
    read = read_file(file, name, policy=policy)
    for picture in read.images:
        picture.words(policy)
    return read
