"""One batch, apart from its concurrency: which rows are left, and what becomes of each."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from cove_core.apps.batch.checking import ReplyCheck, of_own_reply, of_saved_answer
from cove_core.apps.batch.keys import batch_prefixes, fingerprint, row_in
from cove_core.apps.batch.output import Output
from cove_core.apps.batch.rows import Row, Rows, read_rows
from cove_core.apps.batch.saved_ocr import read_with_saved_ocr
from cove_core.apps.batch.saved_result import Record, report_in
from cove_core.apps.error_lines import explain, is_outage
from cove_core.apps.files import default_prompt
from cove_core.checks.protocol import Check, Rule
from cove_core.client import Cove
from cove_core.engine.verification import Options
from cove_core.errors import ProviderError, UsageError
from cove_core.policy import Policy
from cove_core.records import Task, total_cost
from cove_core.report import Report
from cove_core.schemas import compile_schema
from cove_core.schemas.outline import outline

_OUTAGE_ROWS = 10


class BatchOptions(TypedDict, total=False):
    """`schema`, `prompt` and `task` are for the rows that have none of their own."""

    schema: Any
    prompt: str | None
    task: Task | None
    rules: Sequence[Rule]
    checks: Sequence[Check]
    policy: Policy | None
    columns: Mapping[str, str] | None
    prune: bool
    on_row: Callable[[], object] | None


@dataclass(slots=True)
class BatchSummary:
    """The totals of the input's rows, with those that an earlier run answered."""

    rows: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    """Rows by verdict. A row that has no report counts as `error`."""
    resumed: int = 0
    """Rows whose answer came from an earlier run, and was only checked again."""
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    first_error: str | None = None
    earlier: int = 0
    """Results that the output also holds, of rows that have since changed or left the input."""
    cost: float | None = None
    """In US dollars. None if that of any call is not known."""


class KeyedRow(NamedTuple):
    key: str
    row: Row
    is_paid: bool
    """Whether the output holds the model's answer already."""

    @property
    def needs_model(self) -> bool:
        return self.row.needs_model and not self.is_paid


class Job:
    """It is the output's only writer until it is closed."""

    def __init__(
        self, rows: Rows, output: str | PathLike[str], cove: Cove | None, options: BatchOptions
    ) -> None:
        if unknown := options.keys() - BatchOptions.__optional_keys__:
            raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
        if cove and options.get("policy"):
            raise UsageError("policy= is for a batch with no Cove. Give it to the Cove instead.")
        self._cove, self._options = cove, options
        self._policy = cove.policy if cove else options.get("policy") or Policy()
        schema = None if options.get("schema") is None else compile_schema(options["schema"])
        name = Path(rows).resolve().name if isinstance(rows, str | PathLike) else None
        settings = [name, schema and schema.json, options.get("prompt"), options.get("task")]
        prefixes = batch_prefixes(settings, cove)
        fields = list(schema.root.properties) if schema else []

        every_row = read_rows(rows, options.get("columns"), Path(output))
        if (first := next(every_row, None)) is None:
            raise UsageError(f"{name or 'The input'} has no rows.")
        self._rows = chain([first], every_row)
        self._ids: dict[str, Any] = {}
        self._unreachable_in_a_row = 0
        self._summary = BatchSummary()
        self._output = Output(Path(output), prefixes, fields)
        in_use = (p for key in self._output.tallies for p in prefixes if key.startswith(p))
        self._batch = next(in_use, prefixes[0])

    def rows(self) -> Iterator[KeyedRow]:
        copies: Counter[str] = Counter()
        for row in self._rows:
            content = fingerprint(row)
            copies[content] += 1
            key = f"{self._batch}{content}-{copies[content]}"
            self._ids[key] = row.id
            earlier = self._output.tallies.get(key)
            is_paid = bool(earlier and earlier.calls)
            self._summary.resumed += is_paid
            yield KeyedRow(key, row, is_paid)

    def do(self, item: KeyedRow) -> None:
        saved = self._saved(item)
        try:
            prompt, options, notes = self._request(item.row, saved)
            if check := self._check(item.row, saved, prompt, options):
                report = check.run()
            else:
                report = self._model().run(_or_default(prompt, options), **options)
        except Exception as error:
            self._save_error(item, error, saved)
        else:
            self._save(item, report, notes)

    async def ado(self, item: KeyedRow) -> None:
        saved = self._saved(item)
        try:
            prompt, options, notes = await asyncio.to_thread(self._request, item.row, saved)
            if check := self._check(item.row, saved, prompt, options):
                report = await check.arun()
            else:
                report = await self._model().arun(_or_default(prompt, options), **options)
        except Exception as error:
            self._save_error(item, error, saved)
        else:
            self._save(item, report, notes)

    def finish(self) -> BatchSummary:
        kept = [] if self._options.get("prune") else self._earlier()
        self._output.finish(kept, self._ids)
        summary, tallies = self._summary, [self._output.tallies[key] for key in self._ids]
        summary.rows, summary.earlier = len(tallies), len(kept)
        summary.verdicts.update(tally.verdict for tally in tallies)
        summary.calls = sum(tally.calls for tally in tallies)
        summary.input_tokens = sum(tally.input_tokens for tally in tallies)
        summary.output_tokens = sum(tally.output_tokens for tally in tallies)
        summary.cost = total_cost(tally.cost for tally in tallies)
        return summary

    def close(self) -> None:
        self._output.close()

    def _earlier(self) -> list[str]:
        """The keys of the results that none of this run replaces."""
        rows, ids = set(map(row_in, self._ids)), set(map(str, self._ids.values()))
        return [
            key
            for key, tally in self._output.tallies.items()
            if row_in(key) not in rows
            and (tally.calls or tally.verdict != "error" or tally.id not in ids)
        ]

    def _saved(self, item: KeyedRow) -> Record | None:
        return report_in(self._output.record(item.key)) if item.is_paid else None

    def _check(
        self, row: Row, saved: Record | None, prompt: str | None, options: Options
    ) -> ReplyCheck | None:
        """How to check the row with no call, if it has an answer already."""
        if "reply" in row.fields:
            check = of_own_reply(row.fields, prompt or "", options, self._policy)
        elif saved:
            prompt = _or_default(prompt, options)
            check = of_saved_answer(Report.from_dict(saved), prompt, options, self._policy)
        else:
            return None
        return replace(check, memory=self._cove.memory if self._cove else None)

    def _request(self, row: Row, saved: Record | None) -> tuple[str | None, Options, Record]:
        """The last is what the result keeps beside its report, for the review and the export."""
        if fault := row.error or row.unread:
            raise UsageError(fault)
        given: dict[str, Any] = {**self._options, **row.fields}
        options = Options(
            schema=_schema(given.get("schema")),
            context=given.get("context", "" if row.has_empty_source else None),
            task=given.get("task"),
            rules=given.get("rules", ()),
            checks=given.get("checks", ()),
        )
        notes: Record = {}
        if options["schema"] is not None:
            notes["outline"] = outline(compile_schema(options["schema"]).root)
        if row.file:
            notes["ocr"] = dict((saved or {}).get("ocr", {}))
            options["context"] = read_with_saved_ocr(row.file, row.id, self._policy, notes["ocr"])
        if not isinstance(prompt := given.get("prompt"), str | None):
            raise UsageError(f"The prompt must be text, not {type(prompt).__name__}.")
        return prompt, options, notes

    def _model(self) -> Cove:
        if self._cove is None:
            raise UsageError("The row has no reply, and the batch has no model to ask.")
        return self._cove

    def _save(self, item: KeyedRow, report: Report, notes: Record) -> None:
        try:
            saved = report.to_dict()
        except Exception as error:  # the user's own type runs code as it is written out
            self._save_error(item, error, replace(report, value=None).to_dict())
            return
        self._output.add({"key": item.key, "id": item.row.id, **saved, **notes})
        if item.needs_model:
            self._unreachable_in_a_row = 0
        self._progress()

    def _save_error(self, item: KeyedRow, error: Exception, saved: Record | None = None) -> None:
        message = explain(error)
        record = {"key": item.key, "id": item.row.id, "verdict": "error", "error": message}
        self._output.add(record | {"report": saved} if saved else record)
        self._summary.first_error = self._summary.first_error or f"{item.row.id}: {message}"
        self._progress()
        self._unreachable_in_a_row += is_outage(error)
        if self._unreachable_in_a_row >= _OUTAGE_ROWS:
            # With no cause, whose text may hold the API key.
            raise ProviderError(
                f"Stopped after {_OUTAGE_ROWS} rows in a row. Run again to resume. {message}"
            ) from None

    def _progress(self) -> None:
        if on_row := self._options.get("on_row"):
            on_row()


def _or_default(prompt: str | None, options: Options) -> str:
    return prompt or default_prompt(options["schema"] is not None)


def _schema(schema: Any) -> Any:
    """A cell of a CSV file holds its schema as text."""
    try:
        return json.loads(schema) if isinstance(schema, str) else schema
    except ValueError as error:
        raise UsageError(f"The row's schema is not JSON: {error}") from error
