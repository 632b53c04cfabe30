"""What `Cove.stream` yields."""

from dataclasses import dataclass
from typing import Any, ClassVar

from cove_core.reading import preview
from cove_core.report import Report
from cove_core.text.lazy import lazy


class Partial:
    """A piece of the first reply. Nothing in it has been verified."""

    verified: ClassVar[bool] = False

    def __init__(self, pieces: list[str], structured: bool) -> None:
        # All events share the growing list, so a long stream costs nothing until it is read.
        self._pieces, self._count, self._structured = pieces, len(pieces), structured
        self.delta = pieces[-1]
        """The text that has just arrived."""

    @property
    def text(self) -> str:
        """The reply so far."""
        return "".join(self._pieces[: self._count])

    @lazy
    def value(self) -> Any:
        """The data so far, or the text with no schema. Its last value may be unfinished."""
        return preview(self.text) if self._structured else self.text

    def __repr__(self) -> str:
        return f"Partial({self.delta!r})"


@dataclass(slots=True)
class Verified:
    """A piece of the answer that has been checked: some sentences, or one field."""

    verified: ClassVar[bool] = True

    text: str
    """The sentences. Joined, the pieces give the answer."""
    path: str = ""
    value: Any = None
    """The plain data of the field at `path`."""


@dataclass(slots=True)
class Correction:
    """What was shown did not stand: it was repaired, or its verdict is `review` or `fail`."""

    report: Report
    previous: Any
    """The plain data or text that was shown."""
    paths: list[str]
    """The fields that changed or are in doubt. The empty path is the whole answer."""


@dataclass(slots=True)
class Final:
    """The last event of every stream."""

    report: Report


Event = Partial | Verified | Correction | Final
