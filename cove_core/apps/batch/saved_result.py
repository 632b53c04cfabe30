"""A result as it is saved, and what each format of the output must do with one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, Protocol

from cove_core.records import total_cost

Record = dict[str, Any]
"""Its `key` and `id`, with a saved report or an `error`. An error in a row that the model had
answered keeps that answer under `report`, so that it is not paid for again."""

SUGGESTED = "suggested"
"""The signal of a value that COVE had suggested. Only the run that made it could know that."""


class ForeignFileError(ValueError):
    """The file holds something that no batch wrote. The message says what."""


@dataclass(slots=True)
class Tally:
    """What resuming and the summary need from a record."""

    key: str
    id: str
    verdict: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None

    @classmethod
    def of(cls, record: Record) -> "Tally":
        calls = report_in(record).get("calls", [])
        return cls(
            record["key"],
            str(record["id"]),
            record["verdict"],
            len(calls),
            sum(call["input_tokens"] or 0 for call in calls),
            sum(call["output_tokens"] or 0 for call in calls),
            total_cost(call.get("cost") for call in calls),
        )


def report_in(record: Record) -> Record:
    """The saved report, or nothing if the row has none."""
    return record.get("report", {}) if record["verdict"] == "error" else record


class Format(Protocol):
    """An entry is the bytes of one record."""

    header: bytes

    def entry(self, record: Record) -> bytes: ...

    def record(self, entry: bytes) -> Record: ...

    def entries(self, file: BinaryIO) -> Iterator[bytes]:
        """The whole entries of a file, in today's form. One that was cut off is left out."""

    def with_id(self, entry: bytes, id: Any) -> bytes: ...

    def as_earlier(self, entry: bytes) -> bytes:
        """For a result whose row the input no longer has."""
