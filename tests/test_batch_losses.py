"""A batch loses no result and passes no row unchecked, with no option set."""

import asyncio
import csv
import json
import subprocess
import sys
import threading

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, computed_field
from test_batch import SCHEMA, Till, both_formats, extract, receipts, saved, totals

from cove_core import Cove, Finding, Reply, ScriptedModel, UsageError, arun_batch, run_batch

INVENTED = '{"shop": "Café Nord", "total": 99}'
RECEIPT = receipts(12)[0]["context"]


def folder(path, *amounts):
    path.mkdir(parents=True, exist_ok=True)
    for number, row in enumerate(receipts(*amounts)):
        (path / f"{number}.txt").write_text(row["context"], encoding="utf-8")
    return path


def verdicts(path):
    return [row["verdict"] for row in saved(path)]


@both_formats
def test_a_second_folder_of_the_same_name_adds_to_the_output(tmp_path, name):
    output, first = tmp_path / name, folder(tmp_path / "2024/invoices", 11, 12)
    extract(first, output, Till())
    summary = extract(folder(tmp_path / "2025/invoices", 13), output, Till())
    assert (totals(output), summary.rows, summary.earlier) == ([11, 12, 13], 1, 2)
    extract(first, output, till := Till())
    assert (totals(output), till.asked) == ([13, 11, 12], [])


@both_formats
@pytest.mark.parametrize("reply", [{}, {"reply": INVENTED}])
def test_rows_that_left_the_input_stay_until_they_are_pruned(tmp_path, name, reply):
    monday, tuesday = ([row | reply] for row in receipts(11, 12))
    extract(monday, output := tmp_path / name, Till())
    extract(tuesday, output, Till())
    assert len(saved(output)) == 2
    assert extract(tuesday, output, Till(), prune=True).earlier == 0
    assert len(saved(output)) == 1


def test_a_mended_row_replaces_its_error_and_an_archived_one_keeps_it(tmp_path):
    output = tmp_path / "out.jsonl"
    run_batch([{"id": "a", "reply": "x", "task": "poem"}, {"id": "b"}], output)
    run_batch([{"id": "a", "reply": "x"}], output)
    assert [(row["id"], "error" in row) for row in saved(output)] == [("b", True), ("a", False)]


def test_a_reply_that_is_checked_under_new_settings_has_one_result(tmp_path):
    rows, output = [{"context": RECEIPT, "reply": INVENTED}], tmp_path / "out.jsonl"
    run_batch(rows, output)
    run_batch(rows, output, schema=SCHEMA)
    assert totals(output) == [99]


@both_formats
def test_a_second_batch_on_one_output_is_refused(tmp_path, name):
    output, refusals = tmp_path / name, []
    (link := tmp_path / f"link-{name}").symlink_to(output)

    def second_batch():
        for path in (output, link):
            with pytest.raises(UsageError, match="Another batch") as refusal:
                extract(receipts(20), path, Till())
            refusals.append(refusal)

    extract(receipts(11, 12), output, Till(), on_row=second_batch, concurrency=1)
    assert (len(refusals), totals(output)) == (4, [11, 12])


@both_formats
@pytest.mark.parametrize("fate", ["moved", "deleted"])
@pytest.mark.parametrize("is_interrupted", [False, True])
def test_an_output_that_goes_during_a_run_comes_back_whole(tmp_path, name, fate, is_interrupted):
    output = tmp_path / name

    def rows():
        yield from receipts(11, 12)
        output.rename(tmp_path / "elsewhere") if fate == "moved" else output.unlink()
        yield from receipts(13)
        if is_interrupted:
            raise KeyboardInterrupt

    try:
        extract(rows(), output, Till(), concurrency=1)
    except KeyboardInterrupt:
        assert is_interrupted
    assert totals(output) == [11, 12, 13]


def test_a_file_that_takes_the_outputs_place_is_left_alone(tmp_path):
    output = tmp_path / "out.jsonl"

    def rows():
        yield from receipts(11)
        output.unlink()
        output.write_text("notes")
        yield from receipts(12)

    with pytest.raises(UsageError, match="recovered"):
        extract(rows(), output, Till())
    [recovered] = tmp_path.glob("out.recovered-*.jsonl")
    assert (output.read_text(), totals(recovered)) == ("notes", [11, 12])


@both_formats
def test_results_wait_for_a_disk_that_is_full_for_a_moment(tmp_path, name):
    resource = pytest.importorskip("resource")
    output, limits, sizes = tmp_path / name, resource.getrlimit(resource.RLIMIT_FSIZE), []

    def fill_then_free():
        sizes.append(output.stat().st_size)
        full = sizes[0] + 50, limits[1]
        resource.setrlimit(resource.RLIMIT_FSIZE, full if len(sizes) < 3 else limits)

    try:
        extract(receipts(11, 12, 13, 14), output, Till(), on_row=fill_then_free, concurrency=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sizes[0] == sizes[2] < sizes[3]
    extract(receipts(11, 12, 13, 14), output, till := Till())
    assert (totals(output), till.asked) == ([11, 12, 13, 14], [])


@both_formats
@settings(max_examples=25)
@given(share=st.floats(0, 1), gap=st.sampled_from([b"", b"\n"]))
def test_a_line_torn_anywhere_costs_only_its_own_row(tmp_path_factory, name, share, gap):
    output, rows = tmp_path_factory.mktemp("batch") / name, receipts(11, 12, 13)
    extract(rows, output, Till())
    *before, middle, last = output.read_bytes().splitlines(keepends=True)
    torn = middle[: 8 + int(share * (len(middle) - 12))]
    output.write_bytes(b"".join([*before, torn, gap, last]))
    extract(rows, output, till := Till())
    assert (till.asked, totals(output)) == ([12], [11, 12, 13])
    assert [int(row["id"]) for row in saved(output)] == [1, 2, 3]


@both_formats
def test_a_note_between_results_is_not_dropped(tmp_path, name):
    extract(receipts(11, 12), output := tmp_path / name, Till())
    *before, last = output.read_bytes().splitlines(keepends=True)
    output.write_bytes(edited := b"".join([*before, b"checked by Ann\n", last]))
    with pytest.raises(UsageError, match=r"damaged|no result"):
        extract(receipts(11, 12), output, Till())
    assert output.read_bytes() == edited


def test_an_output_with_usage_as_text_resumes(tmp_path):
    extract(receipts(11), output := tmp_path / "out.jsonl", Till())
    output.write_text(output.read_text().replace('"output_tokens": 5', '"output_tokens": "5"'))
    summary = extract(receipts(11), output, till := Till())
    assert (summary.output_tokens, till.asked) == (5, [])


class Share(BaseModel):
    total: float

    @computed_field
    def ratio(self) -> float:
        return 1 / (self.total - 12)


@both_formats
def test_a_computed_field_that_raises_spoils_only_its_row(tmp_path, name):
    run_batch(receipts(11, 12, 13), output := tmp_path / name, Cove(Till()), schema=Share)
    assert [verdict == "pass" for verdict in verdicts(output)] == [True, False, True]
    assert "ZeroDivisionError" in json.dumps(saved(output)[1])


def test_a_row_that_cannot_be_digested_is_that_rows_error(tmp_path):
    run_batch([{"reply": {(1, 2): 3}}, {"reply": "Yes."}], output := tmp_path / "out.jsonl")
    assert ["error" in row for row in saved(output)] == [True, False]


@both_formats
def test_resuming_checks_saved_answers_again_with_no_call(tmp_path, name):
    rows, output, till = receipts(12, 25), tmp_path / name, Till()
    extract(rows, output, Till())
    first = output.read_bytes()
    summary = extract(rows, output, till, rules=[lambda value: value["total"] < 20])
    assert (verdicts(output), summary.calls) == (["pass", "review"], 2)
    extract(rows, output, till, checks=[lambda answer: [Finding("closed", "", "No.", "fatal")]])
    assert verdicts(output) == ["fail", "fail"]
    extract(rows, output, till)
    assert (output.read_bytes(), till.asked) == (first, [])


@both_formats
def test_a_repaired_or_cut_off_answer_keeps_its_verdict(tmp_path, name):
    right = '{"shop": "Café Nord", "total": 12}'
    model = ScriptedModel([INVENTED, '{"total": 12}', *[Reply(right[:-1], "length")] * 3])
    rows, output = receipts(12, 12), tmp_path / name
    extract(rows, output, model, concurrency=1)
    first = output.read_bytes()
    extract(rows, output, ScriptedModel([]))
    assert (verdicts(output), output.read_bytes()) == (["pass", "fail"], first)
    extract(rows, output, ScriptedModel([]), rules=[lambda value: False])
    assert (verdicts(output), totals(output)) == (["review", "fail"], [12, None])


@both_formats
def test_an_answer_outlasts_an_error_in_checking_it_again(tmp_path, name):
    [row], output, till = receipts(12), tmp_path / name, Till()
    extract([row], output, Till())
    assert extract([row], output, till).verdicts == {"pass": 1}
    cove = Cove(till)
    cove.policy = type(cove.policy)(max_source_chars=5)
    assert run_batch([row], output, cove, schema=SCHEMA).verdicts == {"error": 1}
    extract([row], output, till)
    assert (verdicts(output), till.asked) == (["pass"], [])


@pytest.mark.parametrize(
    "place",
    [
        {"source": RECEIPT},
        {"contexts": [RECEIPT]},
        {"Retrieved Docs": [{"page_content": RECEIPT}]},
        {"beleg": RECEIPT},
        {"原文": "北方咖啡馆合计十二元"},
        {"image": "scan.png"},
    ],
)
@pytest.mark.parametrize("rest", [{"reply": INVENTED}, {"prompt": "Extract the receipt."}])
def test_a_document_under_an_unread_key_is_refused(tmp_path, place, rest):
    summary = extract([place | rest], tmp_path / "out.jsonl", till := Till())
    assert (summary.verdicts, till.asked) == ({"error": 1}, [])
    assert f"context={next(iter(place))}" in summary.first_error


@pytest.mark.parametrize(
    ("place", "columns"),
    [
        ({"prompt": f"Extract the receipt.\n\n{RECEIPT}"}, None),
        ({"contexts": [RECEIPT]}, {"context": "contexts"}),
        ({"context": RECEIPT, "source": "mail of 3 May"}, None),
    ],
)
def test_a_saved_reply_is_checked_against_its_document(tmp_path, place, columns):
    rows = [place | {"reply": reply} for reply in (INVENTED, INVENTED.replace("99", "12"))]
    summary = run_batch(rows, output := tmp_path / "out.jsonl", schema=SCHEMA, columns=columns)
    assert (verdicts(output), summary.calls) == (["review", "pass"], 0)


def test_an_empty_context_cell_is_no_pass(tmp_path):
    (rows := tmp_path / "rows.csv").write_text('context,reply\n,"{""shop"": ""A"", ""total"": 9}"')
    assert run_batch(rows, tmp_path / "out.jsonl", schema=SCHEMA).verdicts == {"review": 1}


def test_rows_with_no_source_may_have_other_columns(tmp_path):
    row = {"question": "Who wrote Hamlet?", "reply": "Shakespeare.", "source": "web", "votes": 3}
    row |= {"expected_answer": "It was William Shakespeare.", "author": "Ann Lee"}
    assert run_batch([row], tmp_path / "a.jsonl").verdicts == {"unchecked": 1}
    row["topic"] = "plays of the Tudor age"
    assert run_batch([row], tmp_path / "b.jsonl", columns={"context": ""}).first_error is None


def test_a_csv_batch_leaves_the_processs_field_limit_alone(tmp_path):
    (rows := tmp_path / "rows.csv").write_text(f"context,reply\n{'word ' * 30_000},word\n")
    limit = csv.field_size_limit()
    assert run_batch(rows, tmp_path / "out.csv").first_error is None
    assert csv.field_size_limit() == limit == 128 * 1024


def test_a_killed_batch_does_not_keep_its_output_locked(tmp_path):
    code = "import os, sys, cove_core; cove_core.run_batch([{'reply': 'a'}], sys.argv[1], "
    code += "on_row=lambda: os._exit(7))"
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out.csv"]).returncode == 7
    assert run_batch([{"reply": "b"}], tmp_path / "out.csv").earlier == 1


async def test_a_sync_model_gets_the_whole_concurrency(tmp_path):
    till, all_at_once = Till(), threading.Barrier(40)

    def model(messages):
        all_at_once.wait(timeout=30)
        return till(messages)

    rows, output = receipts(*range(11, 51)), tmp_path / "out.jsonl"
    summary = await arun_batch(rows, output, Cove(model), schema=SCHEMA, concurrency=40)
    assert summary.verdicts == {"pass": 40}


@pytest.mark.parametrize("way", ["twice", "scope"])
async def test_a_cancelled_batch_saves_its_rows_in_flight(tmp_path, way):
    till, in_flight, cancelled = Till(), threading.Barrier(4), threading.Event()
    output, scope = tmp_path / "out.jsonl", anyio.CancelScope()

    def model(messages):
        in_flight.wait(timeout=30)
        cancelled.wait(timeout=30)
        return till(messages)

    async def batch():
        with scope:
            rows = receipts(*range(11, 20))
            await arun_batch(rows, output, Cove(model), schema=SCHEMA, concurrency=3)

    task = asyncio.create_task(batch())
    await asyncio.to_thread(in_flight.wait, 30)
    for _ in range(2):
        scope.cancel() if way == "scope" else task.cancel()
        await asyncio.sleep(0.01)
    cancelled.set()
    await asyncio.wait([task])
    assert task.cancelled() or scope.cancelled_caught
    assert sorted(totals(output)) == [11, 12, 13]
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_cancelled_batch_stops_async_calls_and_frees_its_output(tmp_path):
    started, output = asyncio.Event(), tmp_path / "out.jsonl"

    async def model(messages):
        started.set()
        await asyncio.Event().wait()

    task = asyncio.create_task(arun_batch(receipts(11), output, Cove(model), schema=SCHEMA))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert extract(receipts(11), output, Till()).verdicts == {"pass": 1}


async def test_an_async_check_of_a_saved_reply_runs_in_the_callers_loop(tmp_path):
    loops = []

    async def check(answer):
        loops.append(asyncio.get_running_loop())
        return []

    rows = [*receipts(11), {"context": RECEIPT, "reply": INVENTED}]
    for _ in range(2):
        await arun_batch(rows, tmp_path / "out.jsonl", Cove(Till()), schema=SCHEMA, checks=[check])
    assert loops == [asyncio.get_running_loop()] * 4


@both_formats
def test_a_suggested_value_gains_no_credit_by_being_saved(tmp_path, name):
    def as_if_suggested(answer):
        answer.claims[-1].signals = {"suggested": -0.3}

    def confidence(**options):
        extract(receipts(12), tmp_path / name, Till(), **options)
        return float(saved(tmp_path / name)[0]["confidence"])

    first = confidence(checks=[as_if_suggested])
    assert confidence() == first
    (tmp_path / name).unlink()
    assert confidence() > first
