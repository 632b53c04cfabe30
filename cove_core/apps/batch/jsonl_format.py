"""Results as JSON Lines, each with its whole report."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from cove_core.apps.batch.saved_result import ForeignFileError, Record, report_in

_OPENING = b'{"key": "cove-'
_BYTE_ORDER_MARK = "\ufeff".encode()


class JsonLines:
    header = b""

    def entry(self, record: Record) -> bytes:
        return json.dumps(record, default=str).encode() + b"\n"

    def record(self, entry: bytes) -> Record:
        record: Record = json.loads(entry)
        for call in report_in(record).get("calls", []):
            for name in ("input_tokens", "output_tokens"):  # some servers send them as text
                call[name] = int(call[name]) if str(call[name]).isdecimal() else None
        return record

    def entries(self, file: BinaryIO) -> Iterator[bytes]:
        for number, line in enumerate(file, 1):
            # A power cut can leave zeros where the last writes should be.
            text = line.removeprefix(_BYTE_ORDER_MARK).strip(b"\0\r\n\t ")
            if text.startswith(_OPENING) and _is_record(text):
                yield text + b"\n"
                continue
            # What was written after a torn line stands on that same line.
            torn, *parts = re.split(b"(?=%b)" % re.escape(_OPENING), text)
            if not _OPENING.startswith(torn):
                raise ForeignFileError(
                    f"has a damaged result, on line {number}"
                    if number > 1
                    else "is not the output of this batch"
                )
            yield from (part + b"\n" for part in parts if _is_record(part))

    def with_id(self, entry: bytes, id: Any) -> bytes:
        return self.entry({**json.loads(entry), "id": id})

    def as_earlier(self, entry: bytes) -> bytes:
        return self.entry({**json.loads(entry), "earlier": True})


def _is_record(text: bytes) -> bool:
    try:
        return bool(json.loads(text).keys() >= {"id", "verdict"})
    except ValueError:
        return False
