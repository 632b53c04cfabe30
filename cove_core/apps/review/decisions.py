"""The file of a person's decisions, matched with the results that they are about."""

import copy
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cove_core.apps.files.plain import decode
from cove_core.apps.review.answers import Result
from cove_core.errors import UsageError
from cove_core.schemas import Schema
from cove_core.schemas.paths import MISSING, overlap, parse_path, value_at

FORMAT_VERSION = 2


@dataclass(slots=True)
class Decision:
    result: Result
    kind: str
    """`accept`, `reject`, `correct`, or `open` for an answer that is only partly corrected."""
    corrections: dict[str, Any]
    """The right value by path."""
    by: str = ""
    """The person's name, if they gave it."""

    def corrected(self) -> Any:
        """The whole right answer, or None if the person gave none."""
        if not self.corrections or "" in self.corrections:
            return self.corrections.get("")
        data = copy.deepcopy(self.result.report.data)
        for path, value in self.corrections.items():
            steps = parse_path(path)
            value_at(data, steps[:-1])[steps[-1]] = value
        return data


def read_decisions(paths: Iterable[Path], results: Iterable[Result]) -> list[Decision]:
    """One decision for each answer that has any. That of a later file stands."""
    by_key = {result.key: result for result in results}
    decisions = {d.result.key: d for path in paths for d in _read(path, by_key)}
    return list(decisions.values())


def _read(path: Path, results: dict[str, Result]) -> Iterator[Decision]:
    text = decode(path.read_bytes(), str(path))
    try:
        saved = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not a file of decisions: {error}") from error
    match saved:
        case {"format": int(version)} if version > FORMAT_VERSION:
            raise UsageError(f"{path} has format {version}. Upgrade COVE to open it.")
        case {"format": int(), "decisions": list(entries)}:
            for number, entry in enumerate(entries, 1):
                yield _decision(entry, results, f"Decision {number} of {path}")
        case _:
            raise UsageError(f"{path} is not a file of decisions from the review page.")


def _decision(entry: Any, results: dict[str, Result], name: str) -> Decision:
    match entry:
        case {"key": str(key), "decision": "correct" | "open", "corrections": dict(given)} if given:
            corrections = given
        case {"key": str(key), "decision": "accept" | "reject"} if not entry.get("corrections"):
            corrections = {}
        case _:
            raise UsageError(f"{name} needs a key, and accept, reject or correct with corrections.")
    if not (result := results.get(key)):
        raise UsageError(f"{name} is about a row that these results do not hold.")
    if entry.get("answer", result.answer) != result.answer:
        raise UsageError(f"{name} is about another answer: row {result.id} has been run again.")
    data = result.report.data
    for path in corrections:
        if not _can_correct(data, path, corrections):
            raise UsageError(f"{name} corrects {path!r}, which is no field of row {result.id}.")
    # 18.40 for 18.4 corrects nothing, and must not count against the answer.
    changes = {p: v for p, v in corrections.items() if v != value_at(data, parse_path(p), MISSING)}
    kind = "accept" if entry["decision"] == "correct" and not changes else entry["decision"]
    if kind == "accept" and result.report.verdict == "fail":
        raise UsageError(f"{name} accepts row {result.id}, which has no usable value.")
    return Decision(result, kind, changes, str(entry.get("by") or ""))


def _can_correct(data: Any, path: str, corrections: dict[str, Any]) -> bool:
    """A correction replaces the whole answer, a list or one plain value, or adds a key."""
    if not (steps := parse_path(path)):
        return list(corrections) == [""]
    if (old := value_at(data, steps, MISSING)) is MISSING:
        return isinstance(value_at(data, steps[:-1]), dict) and isinstance(steps[-1], str)
    if old and isinstance(old, list):
        inside = (other for other in corrections if other != path and overlap(other, steps))
        return isinstance(corrections[path], list) and not any(inside)
    return not (old and isinstance(old, dict))


def require_fit(decisions: Iterable[Decision], schema: Schema) -> None:
    for decision in decisions:
        if decision.kind == "correct" and (faults := schema.validate(decision.corrected())[1]):
            raise UsageError(
                f"The correction of row {decision.result.id} does not fit the schema "
                f"at {faults[0].path or 'its root'}: {faults[0].message}"
            )
