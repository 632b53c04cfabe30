"""A list that the token limit cut off, and the rest of it."""

import json
from dataclasses import dataclass
from typing import Any

from cove_core.finish_reasons import ending_of
from cove_core.models.base import Reply
from cove_core.reading import Reading, preview
from cove_core.schemas.paths import Path, format_path, leaves, value_at
from cove_core.text.source import Source


@dataclass(slots=True)
class Begun:
    """The whole values of an answer so far."""

    data: Any
    path: Path
    """Of the list that is being written."""

    @classmethod
    def of(cls, reply: Reply, reading: Reading) -> "Begun | None":
        """None unless the limit fell in a list that has a whole row."""
        is_cut = any(finding.code == "truncated" for finding in reading.findings)
        if not is_cut or ending_of(reply.finish_reason) != "limit":
            return None
        data = preview(reply.text)
        path = _drop_last(data)
        return cls(data, path) if path is not None and value_at(data, path) else None

    @property
    def rows(self) -> list[Any]:
        rows: list[Any] = value_at(self.data, self.path)
        return rows

    def request(self) -> str:
        name = f'"{format_path(self.path)}"' if self.path else "the list"
        return (
            f"Your reply was cut off after {len(self.rows)} rows of {name}. The last one was:\n"
            f"{json.dumps(self.rows[-1], ensure_ascii=False)}\n"
            f"Reply in the same form again, but with only the rows of {name} that follow it."
        )

    def add(self, more: Any) -> list[Any] | None:
        """Take a further reply's data, and give its new rows. None if it is no continuation."""
        rows = more if isinstance(more, list) else value_at(more, self.path)
        if not isinstance(rows, list) or (
            len(rows) > 1 and rows == self.rows[: len(rows)] != self.rows
        ):
            return None
        # A model may repeat the last rows, or all of them, before it goes on.
        sizes = range(min(len(rows), len(self.rows)), 0, -1)
        same = (n for n in sizes if rows[0] == self.rows[-n] and rows[:n] == self.rows[-n:])
        new = rows[next(same, 0) :]
        self.rows.extend(new)
        _fill(self.data, more)
        return new

    def add_cut_off(self, text: str) -> list[Any] | None:
        more = preview(text)
        path = _drop_last(more)
        if path in (None, (), self.path) or value_at(self.data, path or ()) is not None:
            return self.add(more) or None
        if (
            self.add(more) is not None or value_at(more, self.path) is None
        ):  # a later list has begun
            _fill(self.data, more)
            self.path = path or ()
        return (self.rows or None) if self.path == path else None


def stand_in(rows: list[Any], source: Source) -> bool:
    """Whether the last row's longest value does, which shows that the model is still reading."""
    longest = max((str(value) for _, value in leaves(rows[-1])), key=len)
    return next(source.find(longest), None) is not None


def _drop_last(data: Any) -> Path | None:
    """Drop what may be unfinished. Gives the path of the list that it was in, if it was in one."""
    path: Path = ()
    while isinstance(data, dict) and data:
        key = next(reversed(data))
        if not isinstance(data[key], dict | list):
            del data[key]
            return None
        data, path = data[key], (*path, key)
    if not isinstance(data, list):
        return None
    del data[-1:]
    return path


def _fill(data: Any, more: Any) -> None:
    """What was given first stands."""
    if isinstance(data, dict) and isinstance(more, dict):
        for key, value in more.items():
            if data.get(key) is None:
                data[key] = value
            else:
                _fill(data[key], value)
