"""What COVE learns between runs: error patterns (EPM), structures (OSP, SOF) and metric history."""

from os import PathLike
from typing import Any, Self

from cove_core.errors import UsageError
from cove_core.memory import export_format
from cove_core.memory.counts import Counts, Key
from cove_core.memory.hint_record import Hint
from cove_core.memory.hints import RUNS, hints_in
from cove_core.memory.key_names import stands_in
from cove_core.memory.learning import Learner
from cove_core.memory.lessons import Lessons
from cove_core.memory.location import Location
from cove_core.memory.metric_history import Forests
from cove_core.memory.overview import Overview, overviews
from cove_core.memory.run_memory import RunMemory
from cove_core.memory.signature import instruction_in, prompt_digest
from cove_core.memory.store import Store
from cove_core.memory.structure import Structure

__all__ = ["Hint", "Lessons", "Memory"]


class Memory:
    """What COVE has learnt. Share one between threads, tasks and `Cove`s; it also pickles.

    During a run, a fault in the store is logged and the answer still arrives. The methods
    that you call yourself raise a `CoveError` instead.

    Args:
        location: The path of an SQLite file, or a postgresql:// URL. Left out, the memory
            lives in the process.
        namespace: Memories on one store share only what has the same namespace.
        examples: Keep confirmed answers with their sources, and show them in later prompts.
            This is the only setting that stores user text.
    """

    def __init__(
        self,
        location: str | PathLike[str] | None = None,
        *,
        namespace: str = "default",
        examples: bool = False,
    ) -> None:
        if not (isinstance(namespace, str) and namespace.isprintable() and len(namespace) <= 200):
            raise UsageError("namespace must be printable text of at most 200 characters.")
        self._location = None if location in (None, ":memory:") else Location.parse(location or "")
        self._counts = Store(self._location, namespace) if self._location else Counts()
        self._learner = Learner(self._counts, examples)
        self.for_runs = RunMemory(self._counts, self._learner)

    def hints(self) -> list[Hint]:
        """Every known failure with its hint, its uses and its measured effect."""
        pages = self._counts.everything()
        return [h for t in sorted(pages) if t[0] == "errors" for h in hints_in(t, pages[t])]

    def runs(self) -> int:
        """How many runs the memory has learnt from."""
        return sum(page.get(RUNS, 0) for page in self._counts.everything().values())

    def overview(self) -> list[Overview]:
        """For each schema or task: its volume, its passes, their measured error and its faults."""
        return list(overviews(self._counts.everything()))

    def structure(self, prompt: str, *, system: str = "") -> dict[str, Any] | None:
        """The JSON Schema learnt from confirmed answers to a prompt that had no schema."""
        pages = self._counts.everything()
        for instruction in (prompt, instruction_in(prompt)):
            if page := pages.get(("structure", prompt_digest(instruction, system))):
                return Structure(page, stands_in(f"{system}\n{prompt}")).json_schema()
        return None

    def export_json(self) -> str:
        """Everything in this namespace, as sorted JSON with one count to a line."""
        return export_format.dumps(self._counts.everything())

    def import_json(self, text: str | bytes) -> None:
        """Merge an export, whole or not at all. Each count becomes the larger of the two."""
        self._counts.merge(export_format.loads(text))

    def forget(
        self,
        *,
        model: str | None = None,
        scope: str | None = None,
        code: str | None = None,
        field: str | None = None,
    ) -> None:
        """Forget what matches all of the arguments, as in `Hint`. With none, forget everything."""

        def selected(topic: Key, entry: Key) -> bool:
            of_pattern = topic[0] == "errors" and len(entry) > 1  # a hint's, or a pointer's
            return (
                (model is None or (len(topic) == 3 and topic[1] == model))
                and (scope is None or topic[-1] == scope)
                and (code is None or (of_pattern and entry[0] == code))
                and (field is None or (of_pattern and entry[1] == field))
            )

        self._counts.remove(selected)
        self._learner.forests = Forests()

    def flush(self) -> None:
        """Write any counts that a store fault has held back, and fit any forest now due."""
        self._counts.flush()
        self._learner.forests.fit()

    def close(self) -> None:
        """Let go of the database. This also happens at exit, and a later run opens it again."""
        self._counts.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Memory({str(self._location)!r})" if self._location else "Memory()"
