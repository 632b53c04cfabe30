"""The output file. It is also the record from which an interrupted batch resumes.

Each result is appended the moment it arrives. When all are in, the file is written again in the
input's order, without the results that were replaced.
"""

import csv
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from cove_core.apps.batch.formats import Csv, Format, JsonLines, Record, Tally
from cove_core.apps.batch.rows import JSON_LINES
from cove_core.errors import UsageError


class Output:
    """`batch` starts the key of every result that was made with this input and these settings."""

    def __init__(self, path: Path, batch: str, fields: list[str]) -> None:
        self._path = path
        self._format = _format(path, fields)
        self._lock = threading.Lock()
        self.paid: set[str] = set()
        """The keys of the results of earlier runs that took a model call."""
        end = self._read_earlier(batch) if path.exists() else 0
        with path.open("ab") as file:
            file.truncate(end if self.paid else 0)
            if not self.paid:
                file.write(self._format.header)

    def add(self, record: Record) -> None:
        entry = self._format.entry(record)
        with self._lock, self._path.open("ab") as file:
            file.write(entry)

    def arrange(self, ids: Mapping[str, Any], count: Callable[[Tally], None]) -> None:
        """Leave one result for each key of `ids`, in that order, and pass each to `count`."""
        path = self._path.resolve()
        draft = path.with_name(f".{path.name}.part")
        with path.open("rb") as old, draft.open("wb") as new:
            shutil.copymode(path, draft)
            places = {}
            for start, size, tally in self._scan(old):
                places[tally.key] = start, size, tally
            new.write(self._format.header)
            for key, id in ids.items():
                start, size, tally = places[key]
                old.seek(start)
                entry = old.read(size)
                # A row that has only its number for an id may have moved since it was paid for.
                new.write(self._format.with_id(entry, id) if key in self.paid else entry)
                count(tally)
            new.flush()
            os.fsync(new.fileno())
        draft.replace(path)

    def _read_earlier(self, batch: str) -> int:
        """Collect the results worth keeping, and return where the last whole one ends."""
        with self._path.open("rb") as file:
            if not self._format.opening.startswith(file.read(len(self._format.opening))):
                raise self._refusal("is not the output of this batch")
            end = 0
            for start, size, tally in self._scan(file):
                end = start + size
                if tally.calls and not tally.key.startswith(batch):
                    raise self._refusal("holds results for another input, schema, prompt or model")
                if tally.calls:
                    self.paid.add(tally.key)
        return end

    def _scan(self, file: BinaryIO) -> Iterator[tuple[int, int, Tally]]:
        start = file.seek(len(self._format.header))
        for number, entry in enumerate(self._format.entries(file), 1):
            if entry.strip():
                try:
                    tally = self._format.tally(entry)
                except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
                    raise self._refusal(f"has a damaged result, number {number}") from error
                yield start, len(entry), tally
            start += len(entry)

    def _refusal(self, reason: str) -> UsageError:
        return UsageError(f"{self._path} {reason}. Choose another output, or delete it.")


def _format(path: Path, fields: list[str]) -> Format:
    if path.suffix.lower() in JSON_LINES:
        return JsonLines()
    if path.suffix.lower() == ".csv":
        return Csv(fields)
    raise UsageError(f"The output must be a .jsonl or a .csv file, not {path}.")
