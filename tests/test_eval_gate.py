"""`cove eval` as a gate: saved replies, the files of a batch, and bounds."""

import json
from pathlib import Path

import pytest
from invoices import GOOD, INVOICE, Invoice

from cove_core import ScriptedModel, evaluate
from cove_core.apps.cli import main
from cove_llamaindex import CoveEvaluator

ROWS = """Nightly run
Question;Document;Output;Answer
Who designed it?;Edith Marlowe designed the bridge.;Edith Marlowe;Edith Marlowe
When did it open?;It opened in 1932.;{};1932
"""


@pytest.fixture
def gate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(reply, *flags):
        Path("set.csv").write_text(ROWS.format(reply))
        with pytest.raises(SystemExit) as exited:
            main(["eval", "set.csv", "-o", "out", "--column", "reply=output", *flags])
        return exited.value.code, capsys.readouterr().err

    return run


def test_saved_replies_are_scored_with_no_model_and_held_to_a_bound(gate):
    assert gate("In 1932.", "--min", "lenient=90%")[0] == 0
    status, said = gate("In 1923.", "--min", "lenient=90%", "--max", "silent_errors=0")
    assert status == 1 and said.endswith("set: lenient is 0.5, below 0.9.\n")
    assert gate("In 1932.", "--min", "fields=0.1")[0] == 1
    assert gate("In 1932.", "--min", "lenient=90")[0] == 2


def test_a_baseline_catches_a_regression(gate):
    gate("In 1932.")
    Path("out/summary.json").rename("baseline.json")
    assert gate("It was 1932.", "--baseline", "baseline.json")[0] == 0
    assert gate("In 1923.", "--baseline", "baseline.json")[0] == 1
    assert gate("In 1923.", "--baseline", "baseline.json", "--tolerance", "0.5")[0] == 0


def test_replies_with_no_gold_give_the_share_that_is_accepted(tmp_path):
    rows = [{"context": INVOICE, "reply": GOOD | {"total": total}} for total in (99.6, 412.75)]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
    figures = evaluate(tmp_path / "set.jsonl", tmp_path / "out", schema=Invoice)["set"]["cove"][
        "figures"
    ]
    assert figures["accepted"]["value"] == 0.5 and "silent_errors" not in figures


def test_a_folder_has_its_gold_beside_each_document(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/a.txt").write_text(INVOICE)
    (tmp_path / "set/a.gold.json").write_text(json.dumps({"fields": GOOD}))
    summary = evaluate(
        tmp_path / "set", tmp_path / "out", ScriptedModel([GOOD]), arms="cove", schema=Invoice
    )
    assert summary["set"]["cove"]["figures"]["fields"]["value"] == 1


@pytest.mark.parametrize("reference", ["1932", "The bridge opened in 1932."])
async def test_the_evaluator_uses_its_reference(reference):
    contexts = ["The bridge opened in 1932 or, some say, opened in 1934."]
    for year, passing in ((1932, True), (1934, False)):
        result = await CoveEvaluator().aevaluate(
            "When did it open?", f"It opened in {year}.", contexts, reference=reference
        )
        assert result.passing == passing
