"""`cove review` with no browser: the page's inputs, and what decisions teach."""

import json
from pathlib import Path

import pytest
from invoices import GOOD, INVOICE, Invoice

from cove_core import Calibration, Cove, Memory, Policy, Report, ScriptedModel, run_batch
from cove_core.apps.cli import main

WRONG = {**GOOD, "total": 83.0}
FIX = {"decision": "correct", "corrections": {"total": 99.6}}
LEARN = ("results.jsonl", "--decisions", "decisions.json", "--memory", "cove.db")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(Invoice.model_json_schema()))


@pytest.fixture
def review(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exited:
            main(["review", *arguments])
        said = capsys.readouterr().err
        assert exited.value.code == status, said
        return said

    return run


def write_lines(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def saved():
    return [json.loads(line) for line in Path("results.jsonl").read_text().splitlines()]


def batch(*replies, memory="cove.db"):
    rows = [{"id": f"r{n}", "context": f"{INVOICE}Copy {n}"} for n in range(len(replies))]
    write_lines("rows.jsonl", rows)
    cove = Cove(ScriptedModel(replies), memory=memory, policy=Policy(max_calls=1))
    schema = Invoice.model_json_schema()
    run_batch("rows.jsonl", "results.jsonl", cove, schema=schema, concurrency=1)
    return rows


def decide(*decisions, name="decisions.json"):
    entries = [{"key": r["key"], **d} for r, d in zip(saved(), decisions, strict=False)]
    Path(name).write_text(json.dumps({"format": 1, "decisions": entries}))


def corrected(store="cove.db"):
    with Memory(store) as memory:
        return {hint.field: hint.occurrences for hint in memory.hints() if hint.code == "corrected"}


def test_a_source_is_found_by_its_content_and_never_by_its_place(review):
    first, second, third = batch(GOOD, GOOD, GOOD)
    write_lines("rows.jsonl", [third, {**second, "context": "Edited since"}, first])
    assert "changed or gone: 1." in review("results.jsonl", "--input", "rows.jsonl")
    answers = Path("results.html").read_text().split("<template ")[1:]
    sources = {a.split('data-id="')[1][:2]: [n for n in "012" if f"Copy {n}" in a] for a in answers}
    assert sources == {"r0": ["0"], "r1": [], "r2": ["2"]}
    assert "Edited since" not in "".join(answers)


def test_renamed_columns_need_the_same_flag(review):
    Path("rows.csv").write_text("reply,body\nIt opens at 9.,The shop opens at 9. Bring cash.\n")
    run_batch("rows.csv", "results.jsonl", columns={"context": "body"})
    assert "same --column" in review("results.jsonl", "-i", "rows.csv", status=2)
    review("results.jsonl", "-i", "rows.csv", "--column", "context=body", "-o", "page.html")
    assert "Bring cash." in Path("page.html").read_text()


def test_the_command_says_what_the_page_lacks(review):
    batch(GOOD, RuntimeError("no luck"))
    said = review("results.jsonl")
    assert "--input" in said and "no report: 1." in said and "to review: 1." in said


def test_feeding_a_file_again_counts_nothing_twice(review):
    batch(WRONG, WRONG, GOOD, WRONG)
    decide(FIX, {"decision": "reject"}, {"decision": "accept"})
    assert "New to the memory: 3. Known already: 0." in review(*LEARN)
    assert "New to the memory: 0. Known already: 3." in review(*LEARN)
    assert corrected() == {"total": 1, "": 1}
    decide(FIX, {"decision": "reject"}, {"decision": "accept"}, FIX)
    assert "New to the memory: 1. Known already: 3." in review(*LEARN)
    assert corrected() == {"total": 2, "": 1}


def test_receipts_move_with_an_export_and_hold_no_text(review):
    batch(WRONG)
    decide({"decision": "correct", "corrections": {"vendor": "Secret Supplies"}})
    review(*LEARN)
    with Memory("cove.db") as old, Memory("new.db") as new:
        assert "Secret" not in old.export_json()
        new.import_json(old.export_json())
    assert "Known already: 1." in review(*LEARN[:-1], "new.db")
    with Memory("new.db") as new:
        new.forget()
    assert "New to the memory: 1." in review(*LEARN[:-1], "new.db", "-s", "schema.json")


def test_the_later_of_two_files_stands(review):
    batch(WRONG)
    decide({"decision": "reject"})
    decide(FIX, name="later.json")
    review(*LEARN, "--decisions", "later.json")
    assert corrected() == {"total": 1}


def test_a_memory_that_never_saw_the_schema_asks_for_it(review):
    batch(WRONG, memory=None)
    decide(FIX)
    assert "--schema" in review(*LEARN, status=2)
    review(*LEARN, "--schema", "schema.json")
    assert corrected() == {"total": 1}


def test_a_correction_that_changes_nothing_is_an_acceptance(review):
    batch(GOOD)
    decide(FIX)
    assert "Accepted: 1. Corrected: 0." in review(*LEARN)


def test_decisions_fit_a_calibration(review):
    rows = [{"id": n, "context": INVOICE, "reply": GOOD} for n in range(20)]
    run_batch(rows, "results.jsonl", schema=Invoice)
    decide(*[{"decision": "accept"}] * 5, *[{"decision": "reject"}] * 15)
    assert "Accepted: 5." in review(*LEARN, "--calibration", "fit.json")
    report = Report.from_dict(saved()[0])
    fitted = Calibration.from_json(Path("fit.json").read_text())
    assert report.confidence > 0.8 and fitted.confidence(report) == pytest.approx(0.25, abs=0.1)


def test_too_few_decisions_for_a_fit_change_nothing(review):
    batch(WRONG)
    decide(FIX)
    assert "at least 5 right" in review(*LEARN, "--calibration", "fit.json", status=2)
    assert corrected() == {} and not Path("fit.json").exists()


@pytest.mark.parametrize(
    ("decision", "cause"),
    [
        ({"decision": "maybe"}, "needs a key"),
        ({"decision": "correct", "corrections": {}}, "needs a key"),
        ({**FIX, "decision": "accept"}, "needs a key"),
        ({**FIX, "key": "cove-other"}, "do not hold"),
        ({**FIX, "answer": "0123"}, "run again"),
        ({**FIX, "corrections": {"items[3].sku": "x"}}, "no field of row r1"),
        ({**FIX, "corrections": {"": GOOD, "total": 1}}, "no field of row r1"),
        ({**FIX, "corrections": {"total": "lots"}}, "does not fit the schema at total"),
    ],
)
def test_one_bad_decision_stops_all_before_anything_is_learnt(review, decision, cause):
    batch(WRONG, WRONG)
    decide(FIX, decision)
    assert cause in review(*LEARN, "--schema", "schema.json", status=2)
    assert corrected() == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.jsonl", "No such file"),
        ("schema.json", "with a .jsonl output"),
        ("rows.jsonl", "not the output of"),
        ("results.jsonl -o results.jsonl", "must be a .html"),
        ("results.jsonl --memory cove.db", "need --decisions"),
        ("results.jsonl -d decisions.json", "--memory, --calibration or both"),
        ("results.jsonl -d decisions.json -o page.html", "Leave out --decisions"),
        ("results.jsonl -d schema.json --memory cove.db", "not a file of decisions"),
        ("results.jsonl -d newer.json --memory cove.db", "Upgrade"),
        ("results.jsonl -d decisions.json --calibration decisions.json", "overwritten"),
        ("results.jsonl -d decisions.json --memory cove.db", "no usable value"),
    ],
)
def test_bad_usage_names_its_cause(review, arguments, cause):
    batch("not JSON")
    decide({"decision": "accept"})
    Path("newer.json").write_text('{"format": 99}')
    assert cause in review(*arguments.split(), status=2)


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[1] / "docs/review.md").read_text("utf-8")
    exec(manual.split("```python")[1].split("```")[0], {})
    assert "wrong_label" in Path("report.html").read_text()


def test_a_file_saved_by_a_windows_editor_is_read(review):
    batch(WRONG)
    decide(FIX)
    text = json.dumps(json.loads(Path("decisions.json").read_text()), indent=2)
    Path("decisions.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    review(*LEARN)
    assert corrected() == {"total": 1}
