"""The output file. It is also the record from which an interrupted batch resumes.

Each result is appended the moment it arrives. When all are in, the file is written again in the
input's order.
"""

import os
import secrets
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from cove_core.apps.batch.csv_format import Csv
from cove_core.apps.batch.jsonl_format import JsonLines
from cove_core.apps.batch.rows import JSON_LINES
from cove_core.apps.batch.saved_result import ForeignFileError, Format, Record, Tally
from cove_core.apps.writing import replacing
from cove_core.errors import UsageError

_MAX_UNWRITTEN = 10  # so many results wait for a full disk before the batch stops


class _Place(NamedTuple):
    start: int
    size: int


class Output:
    """One of `prefixes` starts the key of every result of this input and these settings."""

    def __init__(self, path: Path, prefixes: tuple[str, ...], fields: list[str]) -> None:
        self._name, self._path, self._format = path, path.resolve(), _format(path, fields)
        self._lock = threading.RLock()
        self._places: dict[str, _Place] = {}
        self._unwritten: dict[str, bytes] = {}
        self.tallies: dict[str, Tally] = {}
        """Every result, of this run or an earlier one, by its key."""
        with ExitStack() as resources:
            resources.enter_context(_only_writer(self._path))
            with replacing(self._path) as draft:
                self._end = draft.write(self._format.header)
                self._carry_over(draft, prefixes)
            # Held open, so that results follow the file if it is moved.
            self._file = resources.enter_context(self._path.open("a+b", buffering=0))
            self._resources = resources.pop_all()

    def record(self, key: str) -> Record:
        return self._format.record(self._entry(key))

    def add(self, record: Record) -> None:
        key, entry = record["key"], self._format.entry(record)
        saved = self._format.record(entry)
        with self._lock:
            if key in self.tallies and self.tallies[key].calls and saved == self.record(key):
                return
            self.tallies[key], self._unwritten[key] = Tally.of(saved), entry
            try:
                self._write()
            except OSError:
                if len(self._unwritten) >= _MAX_UNWRITTEN:
                    raise

    def finish(self, kept: Iterable[str], ids: Mapping[str, Any]) -> None:
        """Leave the results that are `kept`, and then one for each key of `ids`."""
        with self._lock:
            self._rewrite(self._arranged(kept, ids))

    def close(self) -> None:
        with self._lock, self._resources:
            if not self._file.closed:
                if self._is_in_place():
                    self._write()
                else:
                    self._rewrite(map(self._entry, self.tallies))

    def _carry_over(self, draft: BinaryIO, prefixes: tuple[str, ...]) -> None:
        if not self._path.exists():
            return
        try:
            with self._path.open("rb") as file:
                for entry in self._format.entries(file):
                    tally = Tally.of(self._format.record(entry))
                    if tally.calls and not tally.key.startswith(prefixes):
                        raise ForeignFileError(
                            "holds results for another input, schema, prompt or model"
                        )
                    self.tallies[tally.key] = tally
                    self._place(tally.key, draft.write(entry))
        except ForeignFileError as reason:
            raise UsageError(f"{self._name} {reason}. Choose another output.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            number = len(self.tallies) + 1
            raise UsageError(f"{self._name} has a damaged result, number {number}.") from error

    def _place(self, key: str, size: int) -> None:
        self._places[key] = _Place(self._end, size)
        self._end += size

    def _write(self) -> None:
        self._require_untouched()
        for key, entry in list(self._unwritten.items()):
            try:
                written = 0
                while written < len(entry):
                    written += self._file.write(entry[written:])
            except OSError as error:
                self._file.truncate(self._end)
                raise OSError(error.errno, error.strerror, str(self._name)) from None
            self._place(key, len(self._unwritten.pop(key)))

    def _entry(self, key: str) -> bytes:
        with self._lock:
            if key in self._unwritten:
                return self._unwritten[key]
            self._require_untouched()
            self._file.seek(self._places[key].start)
            return self._file.read(self._places[key].size)

    def _arranged(self, kept: Iterable[str], ids: Mapping[str, Any]) -> Iterator[bytes]:
        yield from map(self._format.as_earlier, map(self._entry, kept))
        for key, id in ids.items():
            # A row that has only its number for an id may have moved since it was paid for.
            entry = self._entry(key)
            yield entry if self.tallies[key].id == str(id) else self._format.with_id(entry, id)

    def _rewrite(self, entries: Iterable[bytes]) -> None:
        path = self._path
        if path.exists() and not self._is_in_place():
            path = path.with_stem(f"{path.stem}.recovered-{secrets.token_hex(2)}")
        with replacing(path) as draft:
            draft.write(self._format.header)
            draft.writelines(entries)
            draft.flush()
            self._file.close()  # Windows cannot replace a file that is open
        if path != self._path:
            raise UsageError(f"Another file took the place of {self._name}. See {path}.")

    def _is_in_place(self) -> bool:
        try:
            return os.path.samestat(self._path.stat(), os.fstat(self._file.fileno()))
        except FileNotFoundError:
            return False

    def _require_untouched(self) -> None:
        """Once another program has written to the file, the places mean nothing."""
        if os.fstat(self._file.fileno()).st_size != self._end:
            self._file.write(b"".join(self._unwritten.values()))
            self._unwritten.clear()
            raise UsageError(f"Another program has changed {self._name}. Run again to resume.")


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # it hooks into the interpreter, so only batches load it

    path.parent.stat()  # the lock would create a mistyped folder
    marker = path.with_name(f".{path.name}.lock")
    lock = FileLock(marker, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another batch is writing to {path}. Wait for it to end.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            marker.unlink()
        lock.release()


def _format(path: Path, fields: list[str]) -> Format:
    if path.suffix.lower() in JSON_LINES:
        return JsonLines()
    if path.suffix.lower() == ".csv":
        return Csv(fields)
    raise UsageError(f"The output must be a .jsonl or a .csv file, not {path}.")
