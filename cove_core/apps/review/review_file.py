"""Reports from a running application, in the file that `cove review` reads."""

import json
import secrets
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from cove_core.report import Report, source_of


@dataclass(frozen=True)
class ReviewFile:
    """For `on_report=`: appends each report, with its question and its source, to a .jsonl file."""

    path: str | PathLike[str]

    def __call__(self, report: Report) -> None:
        from filelock import FileLock  # it hooks into the interpreter, so few programs load it

        passages, question = source_of(report)
        name = secrets.token_hex(12)
        record = {"key": f"cove-00000000-{name}-1", "id": " ".join(question.split())[:80] or name}
        record |= report.to_dict()
        source = {"question": question, "passages": [passage.text for passage in passages]}
        path = Path(self.path)
        with FileLock(path.with_name(f".{path.name}.lock")), path.open("ab") as file:
            file.write(json.dumps(record | {"source": source}).encode() + b"\n")
