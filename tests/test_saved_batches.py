"""Batch outputs and a file of decisions, as the release of format 1 wrote them."""

import json
import shutil
from pathlib import Path

import pytest
from test_batch import saved

from cove_core import Cove, Memory, Policy, Report, ScriptedModel, run_batch
from cove_core.apps.cli import main

FIXTURES = Path(__file__).with_name("fixtures") / "format-1/batch"
SCHEMA = json.loads((FIXTURES / "schema.json").read_text())
each_format = pytest.mark.parametrize("suffix", ["jsonl", "csv"])


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "batch"))


def resume(output, *replies, **options):
    model = ScriptedModel(replies)
    cove = Cove(model, policy=Policy(max_calls=2))
    summary = run_batch("rows.jsonl", output, cove, schema=SCHEMA, concurrency=1, **options)
    assert len(model.requests) == len(replies)
    return summary


def answers(output):
    names = ("key", "id", "verdict", "value", "raw", "data", "calls", "input_tokens", "signature")
    rows = list(saved(Path(output)))
    for row in rows:  # A call gains the fields that format 1 lacks, with nothing in them.
        if isinstance(calls := row.get("calls"), list):
            row["calls"] = [{k: v for k, v in call.items() if v is not None} for call in calls]
        if isinstance(signature := row.get("signature"), dict):  # and what feedback now needs
            row["signature"] = {k: v for k, v in signature.items() if k not in ("source", "traits")}
            if not row["calls"]:  # a saved reply had no signature
                row["signature"] = {}
    return [[row.get(name) for name in names] for row in rows]


def review(*arguments, status=0):
    with pytest.raises(SystemExit) as exited:
        main(["review", *arguments])
    assert exited.value.code == status


def test_each_saved_report_opens_whole():
    for record in saved(Path("finished.jsonl")):
        report = Report.from_dict(record, schema=SCHEMA)
        assert (report.verdict, report.value) == (record["verdict"], record["value"])
        assert [f.message for f in report.findings] == [f["message"] for f in record["findings"]]
        assert [e.value for e in report.evidence] == [e["value"] for e in record["evidence"]]
        assert [c.reply for c in report.calls] == [c["reply"] for c in record["calls"]]


@each_format
def test_a_finished_batch_keeps_every_answer_with_no_call(suffix):
    before = answers(output := f"finished.{suffix}")
    summary = resume(output)
    assert answers(output) == before
    assert (summary.resumed, summary.calls, summary.input_tokens) == (6, 8, 80)
    assert resume(output, rules=[lambda value: value["total"] > 12]).verdicts["review"] == 3


@each_format
def test_a_half_finished_batch_resumes_with_no_repeated_call(suffix):
    output = f"half-finished.{suffix}"
    summary = resume(output, *({"shop": "Café Nord", "total": total} for total in (15.5, 16.5)))
    assert (summary.resumed, summary.earlier) == (4, 0)
    assert [row[:4] for row in answers(output)] == [r[:4] for r in answers(f"finished.{suffix}")]


@pytest.mark.parametrize("is_resumed", [False, True])
def test_saved_decisions_open_whole_and_teach(is_resumed, capsys):
    if is_resumed:
        resume("finished.jsonl")
    review("finished.jsonl", "--input", "rows.jsonl")
    assert Path("finished.html").read_text().count("Cash: 50.00") >= 6
    decisions = "--decisions", "finished.decisions.json"
    review("finished.jsonl", *decisions, "--memory", "cove.db", "--schema", "schema.json")
    assert "Accepted: 2. Corrected: 1. Rejected: 1." in capsys.readouterr().err
    with Memory("cove.db") as memory:
        assert {hint.field for hint in memory.hints()} == {"", "total"}


def test_a_calibration_on_old_results_names_the_way_to_their_signals(capsys):
    arguments = "finished.jsonl", "-d", "finished.decisions.json", "--calibration", "fit.json"
    review(*arguments, status=2)
    assert "Run the batch again" in capsys.readouterr().err
    resume("finished.jsonl")
    review(*arguments, status=2)
    assert "at least 5 right" in capsys.readouterr().err
