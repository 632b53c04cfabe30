"""The per-row scores on disk: ids and numbers only, in one file for each set and arm."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

RowScore = dict[str, Any]
Scores = dict[str, dict[str, list[RowScore]]]
"""By set, and then by arm."""


def file_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", name)


def read_scores(path: Path) -> dict[str, RowScore]:
    """The latest score of each row. A line that an interruption cut short is left out."""
    scores = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            score = json.loads(line)
            scores[score["id"]] = score
    return scores


def append_score(path: Path, score: RowScore) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab+") as file:
        file.seek(max(0, file.tell() - 1))
        after_torn_line = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(after_torn_line + json.dumps(score).encode() + b"\n")
