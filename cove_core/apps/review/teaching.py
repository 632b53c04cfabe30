"""Feed a person's decisions to the memory, each only once."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from cove_core.apps.review.decisions import Decision
from cove_core.errors import UsageError
from cove_core.memory import Memory, export_format
from cove_core.memory.counts import REVIEWS, Key, digest
from cove_core.memory.field_names import fields_of
from cove_core.memory.signature import topics_of
from cove_core.schemas import Schema

Fate = Literal["learnt", "known", "no model"]

# A key's batch and one digit of its row: a topic stays small.
_TOPIC_CHARS = len("cove-01234567-0")


def teach(memory: Memory, decisions: Sequence[Decision], schema: Schema | None) -> Counter[Fate]:
    if schema:
        fields: dict[Key, int] = {(name,): 1 for name in fields_of(schema)}
        memory.import_json(export_format.dumps({("fields", schema.digest): fields}))
    stored = export_format.loads(memory.export_json())
    if unnamed := next((d for d in decisions if _cannot_name_fields(d, stored)), None):
        raise UsageError(
            f"This memory does not know the schema of row {unnamed.result.id}. "
            "Pass the batch's --memory, or its --schema."
        )
    fates: Counter[Fate] = Counter()
    for decision in decisions:
        report, (topic, receipt) = decision.result.report, _receipt_in_format_1(decision)
        if not report.signature:
            fates["no model"] += 1
        elif receipt in stored.get(topic, {}):
            fates["known"] += 1
        else:
            verdict = decision.kind == "accept", decision.corrected()
            fates["learnt" if memory.for_runs.feedback(report, *verdict) else "known"] += 1
    return fates


def count_decisions(memory: Memory) -> int:
    stored = export_format.loads(memory.export_json())
    return sum(len(page) for topic, page in stored.items() if topic[0] == REVIEWS)


def _receipt_in_format_1(decision: Decision) -> tuple[Key, Key]:
    """An older memory has this for each decision that it has learnt."""
    result = decision.result
    lesson = json.dumps([result.key, result.answer, decision.kind, sorted(decision.corrections)])
    return (REVIEWS, digest(result.key[:_TOPIC_CHARS])), (digest(lesson),)


def _cannot_name_fields(decision: Decision, stored: dict[Key, dict[Key, int]]) -> bool:
    """A hint names only a schema's own fields, which a memory learns from a run."""
    signature = decision.result.report.signature
    needs_names = bool(decision.corrections) and "schema" in signature
    return needs_names and topics_of(signature).shapes not in stored
