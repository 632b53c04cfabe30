"""A file of questions with gold answers. The two are held apart, so that no arm sees the gold."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from cove_core.apps.batch.rows import json_lines
from cove_core.errors import UsageError
from cove_core.records import Task
from cove_core.schemas import compile_schema


class Question(BaseModel):
    """All that an arm is given."""

    text: str = Field(validation_alias=AliasChoices("question", "prompt"))
    context: str | list[str] | None = None
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    task: Task | None = None
    image: Path | None = None


class Gold(BaseModel):
    """What only the scorer is given."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    answers: list[str] | None = None
    fields: dict[str, Any] | None = None
    tests: list[str] | None = None


class GoldRow(NamedTuple):
    id: str
    question: Question
    gold: Gold


def read_set(path: Path) -> list[GoldRow]:
    """Every row is checked here, before any call is paid for."""
    rows = [_row(record, number, path) for number, record in enumerate(json_lines(path), 1)]
    if not rows:
        raise UsageError(f"{path.name} has no rows.")
    [(commonest, count)] = Counter(row.id for row in rows).most_common(1)
    if count > 1:
        raise UsageError(f"{path.name} has {count} rows with the id {commonest!r}.")
    return rows


def _row(record: Any, number: int, path: Path) -> GoldRow:
    if isinstance(record, UsageError):
        raise record
    where = f"Row {number} of {path.name}"
    if not isinstance(record, dict):
        raise UsageError(f"{where} is not a JSON object.")
    try:
        question, gold = Question.model_validate(record), Gold.model_validate(record)
        if question.json_schema is not None:
            compile_schema(question.json_schema)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{where}, key {fault['loc'][0]!r}: {fault['msg']}.") from error
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from error
    if not (gold.answers or gold.fields or gold.tests):
        raise UsageError(f"{where} has no gold: give it answers, fields or tests.")
    if bool(gold.fields) != (question.json_schema is not None):
        raise UsageError(f"{where} needs both fields and their schema, or neither.")
    if question.image:
        question.image = path.parent / question.image
        if not question.image.is_file():
            raise UsageError(f"{where} names an image that is missing: {question.image}")
    return GoldRow(str(record.get("id", number)), question, gold)
