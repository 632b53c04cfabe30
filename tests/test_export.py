"""`cove export`: results and decisions as one table."""

import csv
import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest
from invoices import GOOD, INVOICE, ROWS, Invoice, Itemised
from pydantic import BaseModel

from cove_core import UsageError, export, run_batch
from cove_core.apps.cli import main

RIGHT = {**GOOD, "items": ROWS}
WRONG = {**RIGHT, "total": 83.0}
FORMAT_1 = Path(__file__).parent / "fixtures/format-1/batch"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def batch(*replies, schema=Itemised, context=INVOICE):
    rows = [{"id": f"r{n}", "context": context, "reply": reply} for n, reply in enumerate(replies)]
    run_batch(rows, "results.jsonl", schema=schema)


def decide(*decisions):
    keys = [json.loads(line)["key"] for line in Path("results.jsonl").read_text().splitlines()]
    entries = [{"key": key, **d} for key, d in zip(keys, decisions, strict=False) if d]
    Path("decisions.json").write_text(json.dumps({"format": 2, "decisions": entries}))
    return "decisions.json"


def table(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_only_what_passed_or_was_settled_is_in_the_table(capsys):
    batch(RIGHT, WRONG, WRONG, RIGHT, WRONG, "No idea.")
    fix = {"decision": "correct", "corrections": {"total": 99.6, "items": ROWS[:1]}, "by": "AP"}
    begun = {"decision": "open", "corrections": {"number": "X"}}
    decide(None, fix, None, {"decision": "reject"}, begun)
    with pytest.raises(SystemExit, match="0"):
        main(["export", "results.jsonl", "-d", "decisions.json", "-o", "table.csv"])
    assert "left out: 4 (3 that nobody has settled" in capsys.readouterr().err
    found = [(row["file"], row["total"], row["settled_by"]) for row in table("table.csv")]
    assert found == [("r0", "99.6", "COVE"), ("r1", "99.6", "AP")]
    lines = [(row["file"], row["row"], row["name"]) for row in table("table.items.csv")]
    assert lines == [("r0", "1", "Hand saw"), ("r0", "2", "Wood chisel"), ("r1", "1", "Hand saw")]


def test_a_workbook_has_typed_cells_and_marks_the_doubtful_ones():
    batch(RIGHT, {**WRONG, "items": [ROWS[0], {**ROWS[1], "amount": 92.0}]})
    assert export("results.jsonl", "table.xlsx", doubtful=True).rows == 2
    book = openpyxl.load_workbook("table.xlsx")
    head, first, _ = book["answers"].values
    assert head == ("file", "vendor", "number", "date", "total", "confidence", "settled_by")
    assert first[3:5] == (datetime.datetime(2026, 5, 14), 99.6)
    marked = [(s.title, c.coordinate) for s in book for row in s.rows for c in row if c.comment]
    assert marked == [("answers", "E3"), ("answers", "G3"), ("items", "E5")]


def test_text_stays_text_and_a_number_keeps_its_digits():
    class Odd(BaseModel):
        file: str
        code: str
        serial: int
        price: Decimal

    odd = {"file": "=1+1\x07", "code": "007", "serial": 12345678901234567891, "price": "0.10"}
    batch(odd, schema=Odd)
    for name in ("t.xlsx", "t.csv", "t.jsonl"):
        export("results.jsonl", name, decide({"decision": "accept"}))
    cells = openpyxl.load_workbook("t.xlsx").active[2][1:5]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=1+1\\x07", "s"),
        ("007", "s"),
        ("12345678901234567891", "s"),
        (0.1, "n"),
    ]
    assert table("t.csv")[0]["value.file"] == "'=1+1\x07"
    assert '"serial": 12345678901234567891, "price": 0.10' in Path("t.jsonl").read_text()


def test_a_document_that_changed_is_counted_once():
    batch(GOOD, schema=Invoice)
    batch(GOOD, schema=Invoice, context=f"{INVOICE}Second copy")
    summary = export("results.jsonl", "table.csv")
    assert (summary.rows, summary.left_out) == (1, {"replaced": 1})


def test_a_list_names_no_file_outside_the_folder():
    batch({"../up": [{"total": 99.6}]}, schema=None)
    assert export("results.jsonl", "t.csv", doubtful=True).files == [
        Path("t.csv"),
        Path("t._up.csv"),
    ]


def test_no_file_is_replaced_unasked():
    batch(RIGHT)
    Path("table.items.csv").write_text("my own notes")
    with pytest.raises(UsageError, match="--overwrite"):
        export("results.jsonl", "table.csv")
    with pytest.raises(UsageError, match="is an input"):
        export("results.jsonl", "results.jsonl", overwrite=True)
    assert not Path("table.csv").exists()


def test_the_results_and_decisions_of_the_first_release_can_be_exported():
    decisions = FORMAT_1 / "finished.decisions.json"
    summary = export(FORMAT_1 / "finished.jsonl", "table.csv", decisions)
    assert summary.rows == len(table("table.csv")) > 0
    assert "reviewer" in {row["settled_by"] for row in table("table.csv")}
