"""A file of questions with gold answers. The two are held apart, so that no arm sees the gold."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from cove_core.apps.batch.rows import read_records, read_rows
from cove_core.apps.files import default_prompt
from cove_core.apps.files.plain import decode
from cove_core.errors import UsageError
from cove_core.records import Task
from cove_core.schemas import compile_schema

_GOLD_FILE = ".gold.json"
_HOLD_DATA = ("schema", "fields", "answers", "tests")


class Question(BaseModel):
    """All that an arm is given."""

    text: str = Field(validation_alias=AliasChoices("question", "prompt"))
    context: str | list[str] | None = None
    json_schema: dict[str, Any] | None = Field(None, alias="schema")
    task: Task | None = None
    image: Path | None = None
    file: Path | None = None
    """A document, in the place of `context`."""
    reply: str | None = None
    """A saved one, which is scored with no call."""
    finish_reason: str | None = None


class Gold(BaseModel):
    """What only the scorer is given."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    answers: list[str] | None = Field(
        None, validation_alias=AliasChoices("answers", "answer", "expected", "reference")
    )
    fields: dict[str, Any] | None = None
    tests: list[str] | None = None

    @field_validator("answers", "tests", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return given if isinstance(given, list | None) else [given]

    def __bool__(self) -> bool:
        return bool(self.answers or self.fields or self.tests)


class GoldRow(NamedTuple):
    id: str
    question: Question
    gold: Gold


def read_set(
    path: Path,
    columns: Mapping[str, str] | None = None,
    schema: Any = None,
    prompt: str | None = None,
) -> list[GoldRow]:
    """Every row is checked here, before any call is paid for."""
    shared = {"schema": None if schema is None else compile_schema(schema).json, "prompt": prompt}
    records = _documents(path) if path.is_dir() else read_records(path, columns)
    rows = [_row(record, number, path, shared) for number, record in enumerate(records, 1)]
    if not rows:
        raise UsageError(f"{path.name} has no rows.")
    [(commonest, count)] = Counter(row.id for row in rows).most_common(1)
    if count > 1:
        raise UsageError(f"{path.name} has {count} rows with the id {commonest!r}.")
    return rows


def _documents(folder: Path) -> Iterator[Any]:
    """The other keys of a document's row stand in a file beside it."""
    for row in read_rows(folder, None, folder):
        if row.file and not row.id.endswith(_GOLD_FILE):
            gold = row.file.with_suffix(_GOLD_FILE)
            if not gold.is_file():
                raise UsageError(f"{row.id} has no gold. Put that in {gold.name}.")
            given = _decoded(decode(gold.read_bytes(), gold.name))
            yield {"id": row.id, "file": row.file, **given} if isinstance(given, dict) else given


def _decoded(cell: Any) -> Any:
    """A cell of a CSV file holds a list or an object as text."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _row(record: Any, number: int, path: Path, shared: dict[str, Any]) -> GoldRow:
    if isinstance(record, UsageError):
        raise record
    where = f"Row {number} of {path.name}"
    if not isinstance(record, dict):
        raise UsageError(f"{where} is not a JSON object.")
    record = shared | {k: _decoded(v) if k in _HOLD_DATA else v for k, v in record.items()}
    if not isinstance(record.get("reply", ""), str):
        record["reply"] = json.dumps(record["reply"], ensure_ascii=False)
    if not path.is_dir():
        record.pop("file", None)
    if record["prompt"] is None and (record["schema"] or record.keys() & {"reply", "file"}):
        record["prompt"] = "" if "reply" in record else default_prompt(bool(record["schema"]))
    record["question"] = record.pop("prompt")
    try:
        question, gold = Question.model_validate(record), Gold.model_validate(record)
        if question.json_schema is not None:
            compile_schema(question.json_schema)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{where}, key {fault['loc'][0]!r}: {fault['msg']}.") from error
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from error
    if not gold and question.reply is None:
        raise UsageError(f"{where} has no gold: give it answers, fields or tests.")
    if gold and bool(gold.fields) != (question.json_schema is not None):
        raise UsageError(f"{where} needs both fields and their schema, or neither.")
    if question.image:
        question.image = path.parent / question.image
        if not question.image.is_file():
            raise UsageError(f"{where} names an image that is missing: {question.image}")
    return GoldRow(str(record.get("id", number)), question, gold)
