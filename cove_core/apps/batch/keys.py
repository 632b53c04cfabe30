"""A result's key, `cove-BATCH-ROW-COPY`. Outputs on disk hold these, so no digest may change."""

import hashlib
import json
from typing import Any

from cove_core.apps.batch.rows import Row
from cove_core.apps.error_lines import explain
from cove_core.client import Cove
from cove_core.policy import Policy

KEY = r"cove-[0-9a-f]{8}-[0-9a-f]{24}-[0-9]+"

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


def batch_prefix(settings: list[Any], cove: Cove | None) -> str:
    """How every key starts that is made with these settings, this model and this policy."""
    asked = (cove.model.name, _switches(cove.policy)) if cove else None
    return f"cove-{_digest([*settings, asked])[:8]}-"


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


def _switches(policy: Policy) -> dict[str, Any]:
    switches = {
        name: usual if getattr(policy, name) == getattr(Policy, name) else getattr(policy, name)
        for name, usual in _SWITCHES.items()
    }
    return {name: v for name, v in switches.items() if isinstance(v, str | int | float)}


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, default=repr).encode()).hexdigest()[:24]
