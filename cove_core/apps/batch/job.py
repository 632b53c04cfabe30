"""One batch, apart from its concurrency: which rows are left, and what becomes of each."""

from __future__ import annotations

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from cove_core.apps.batch.formats import Tally
from cove_core.apps.batch.output import Output
from cove_core.apps.batch.rows import Row, Rows, read_rows
from cove_core.apps.error_lines import explain, is_outage
from cove_core.apps.files import default_prompt, read_document
from cove_core.engine.verification import Options, verify
from cove_core.errors import ProviderError, UsageError
from cove_core.records import Task
from cove_core.report import Report
from cove_core.schemas import compile_schema

if TYPE_CHECKING:
    from cove_core.checks.protocol import Check, Rule
    from cove_core.client import Cove

_OUTAGE_ROWS = 10


class BatchOptions(TypedDict, total=False):
    """`schema`, `prompt` and `task` are for the rows that have none of their own."""

    schema: Any
    prompt: str | None
    task: Task | None
    rules: Sequence[Rule]
    checks: Sequence[Check]
    columns: Mapping[str, str] | None
    on_row: Callable[[], object] | None


@dataclass(slots=True)
class BatchSummary:
    """The totals of the whole output, with the rows that an earlier run finished."""

    rows: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    """Rows by verdict. A row that has no report counts as `error`."""
    resumed: int = 0
    """Rows whose result was kept from an earlier run."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    first_error: str | None = None


class Job:
    def __init__(
        self, rows: Rows, output: str | PathLike[str], cove: Cove | None, options: BatchOptions
    ) -> None:
        if unknown := options.keys() - BatchOptions.__optional_keys__:
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
        self._cove, self._options = cove, options
        schema = None if options.get("schema") is None else compile_schema(options["schema"])
        name = Path(rows).resolve().name if isinstance(rows, str | PathLike) else None
        settings = [name, schema and schema.json, options.get("prompt"), options.get("task")]
        self._batch = f"cove-{_digest([*settings, _settings_of(cove)])[:8]}-"
        fields = list(schema.root.properties) if schema else []

        every_row = read_rows(rows, options.get("columns"), Path(output))
        if (first := next(every_row, None)) is None:
            raise UsageError(f"{name or 'The input'} has no rows.")
        self._rows = chain([first], every_row)
        self._results = Output(Path(output), self._batch, fields)
        self._ids: dict[str, Any] = {}
        self._unreachable_in_a_row = 0
        self._summary = BatchSummary()

    def pending(self) -> Iterator[tuple[str, Row]]:
        """Each row that has no result yet, with its key."""
        copies: Counter[str] = Counter()
        for row in self._rows:
            content = fingerprint(row)
            copies[content] += 1
            key = f"{self._batch}{content}-{copies[content]}"
            self._ids[key] = row.id
            if key in self._results.paid:
                self._summary.resumed += 1
                self._progress()
            else:
                yield key, row

    def do(self, key: str, row: Row) -> None:
        try:
            prompt, options = self._request(row)
            if "reply" in row.fields:
                report = self._check(row, prompt, options)
            else:
                report = self._model().run(_or_default(prompt, options), **options)
        except Exception as error:
            self._save_error(key, row, error)
        else:
            self._save(key, row, report)

    async def ado(self, key: str, row: Row) -> None:
        if not row.needs_model:
            return await asyncio.to_thread(self.do, key, row)
        try:
            prompt, options = await asyncio.to_thread(self._request, row)
            report = await self._model().arun(_or_default(prompt, options), **options)
        except Exception as error:
            self._save_error(key, row, error)
        else:
            self._save(key, row, report)

    def finish(self) -> BatchSummary:
        self._results.arrange(self._ids, self._count)
        return self._summary

    def _request(self, row: Row) -> tuple[str | None, Options]:
        if row.error:
            raise UsageError(row.error)
        given: dict[str, Any] = {**self._options, **row.fields}
        options = Options(
            schema=_schema(given.get("schema")),
            context=given.get("context"),
            task=given.get("task"),
            rules=given.get("rules", ()),
            checks=given.get("checks", ()),
        )
        if row.file:
            document = read_document(row.file.read_bytes(), row.id)
            options |= Options(context=document.passages or None, images=document.images)
        if not isinstance(prompt := given.get("prompt"), str | None):
            raise UsageError(f"The prompt must be text, not {type(prompt).__name__}.")
        return prompt, options

    def _check(self, row: Row, prompt: str | None, options: Options) -> Report:
        reply = row.fields["reply"]
        return verify(
            reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False),
            finish_reason=row.fields.get("finish_reason"),
            policy=self._cove.policy if self._cove else None,
            **(options | Options(question=prompt)),
        )

    def _model(self) -> Cove:
        if self._cove is None:
            raise UsageError("The row has no reply, and the batch has no model to ask.")
        return self._cove

    def _save(self, key: str, row: Row, report: Report) -> None:
        self._results.add({"key": key, "id": row.id, **report.to_dict()})
        if report.calls:
            self._unreachable_in_a_row = 0
        self._progress()

    def _save_error(self, key: str, row: Row, error: Exception) -> None:
        message = explain(error)
        self._results.add({"key": key, "id": row.id, "verdict": "error", "error": message})
        self._summary.first_error = self._summary.first_error or f"{row.id}: {message}"
        self._progress()
        self._unreachable_in_a_row += is_outage(error)
        if self._unreachable_in_a_row >= _OUTAGE_ROWS:
            raise ProviderError(
                f"Stopped after {_OUTAGE_ROWS} rows in a row. Run again to resume. {message}"
            ) from error

    def _progress(self) -> None:
        if on_row := self._options.get("on_row"):
            on_row()

    def _count(self, tally: Tally) -> None:
        summary = self._summary
        summary.rows += 1
        summary.verdicts[tally.verdict] += 1
        summary.calls += tally.calls
        summary.input_tokens += tally.input_tokens
        summary.output_tokens += tally.output_tokens


def _or_default(prompt: str | None, options: Options) -> str:
    return prompt or default_prompt(options["schema"] is not None)


def _schema(schema: Any) -> Any:
    """A cell of a CSV file holds its schema as text."""
    try:
        return json.loads(schema) if isinstance(schema, str) else schema
    except ValueError as error:
        raise UsageError(f"The row's schema is not JSON: {error}") from error


def _settings_of(cove: Cove | None) -> Any:
    """What a result depends on. Budgets are left out, so that a resumed run may raise them."""
    if cove is None:
        return None
    policy = {
        name: value
        for name, value in vars(cove.policy).items()
        if isinstance(value, str | int | float) and not name.startswith("max_")
    }
    return cove.model.name, policy


def fingerprint(row: Row) -> str:
    """It leaves out the row's number, so that a row added above does not make it new."""
    if row.file is None:
        return _digest([sorted(row.fields.items()), row.error])
    try:
        with row.file.open("rb") as file:
            return _digest([row.id, hashlib.file_digest(file, "sha256").hexdigest()])
    except OSError as error:
        row.error = explain(error)
        return _digest([row.id, row.error])


def fingerprint_in(key: str) -> str:
    """The fingerprint of the row that a result was made from."""
    return key.rpartition("-")[0].rpartition("-")[2]


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, default=repr).encode()).hexdigest()[:24]
