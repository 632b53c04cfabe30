"""A result's key, `cove-BATCH-ROW-COPY`. Outputs on disk hold these, so no digest may change."""

import hashlib
import json
from typing import Any

from cove_core.apps.batch.rows import Row
from cove_core.apps.error_lines import explain
from cove_core.client import Cove
from cove_core.policy import Policy

KEY = r"cove-[0-9a-f]{8}-[0-9a-f]{24}-[0-9]+"
NO_MODEL = "unknown"
"""Where every row brings its own reply."""

# The switches that tell batches apart, each with what the digest holds while it is at its default.
# Budgets are left out, so that a resumed run may raise them.
_SWITCHES = {
    "temperature": None,
    "reply_tokens": None,
    "prevention": True,
    "hints": True,
    "task_metrics": True,
    "fingerprints": False,
    "structures": True,
    "anomalies": True,
    "decision": "evidence",
    "min_confidence": None,
    "ocr": True,
    "repair": True,
    "snap_to_source": False,
    "consistency": "never",
}


def batch_prefixes(settings: list[Any], cove: Cove | None) -> tuple[str, ...]:
    """How the keys start that are made with these settings, this model and this policy.

    The second is for a switch that was set by hand in a release where it had another default.
    """
    if cove is None or cove.model.name == NO_MODEL:
        return (_prefix(settings, None),)
    given = {name: getattr(cove.policy, name) for name in _SWITCHES}
    changed = {name: value for name, value in given.items() if value != getattr(Policy, name)}
    return tuple(
        _prefix(settings, (cove.model.name, _scalars(switches)))
        for switches in (_SWITCHES | changed, given)
    )


def fingerprint(row: Row) -> str:
    """It leaves out the row's number, so that a row added above does not make it new."""
    try:
        if row.file is None:
            return _digest([sorted(row.fields.items()), row.error])
        with row.file.open("rb") as file:
            return _digest([row.id, hashlib.file_digest(file, "sha256").hexdigest()])
    except (OSError, TypeError, ValueError, RecursionError) as error:
        row.id, row.error = str(row.id), explain(error)
        return _digest([row.id, row.error])


def row_in(key: str) -> str:
    """The part of a key that stays the same whatever the batch's settings."""
    return key.split("-", 2)[-1]


def fingerprint_in(key: str) -> str:
    return row_in(key).partition("-")[0]


def _prefix(settings: list[Any], asked: object) -> str:
    return f"cove-{_digest([*settings, asked])[:8]}-"


def _scalars(switches: dict[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in switches.items() if isinstance(v, str | int | float)}


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, default=repr).encode()).hexdigest()[:24]
