import asyncio
import csv
import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cove_core import Cove, Policy, ProviderError, Reply, Report, UsageError, arun_batch, run_batch

SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "total"],
}
both_formats = pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])


class Till:
    """A model that reads the total off a receipt, and fails on the totals in `broken`."""

    def __init__(self, broken=(), error=None):
        self.asked = []
        self.broken, self.error = broken, error or ProviderError("overloaded")

    def __call__(self, messages):
        total = int(json.dumps(messages).split("Total: ")[1].split(".")[0])
        self.asked.append(total)
        if total in self.broken:
            raise self.error
        return Reply(json.dumps({"shop": "Café Nord", "total": total}), "stop", 10, 5)


def receipts(*totals):
    return [{"context": f"Café Nord\nTotal: {total}.00"} for total in totals]


def saved(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def totals(path):
    values = [row.get("value") or None for row in saved(path)]
    return [v and (json.loads(v) if isinstance(v, str) else v)["total"] for v in values]


def extract(rows, output, model, **options):
    return run_batch(rows, output, Cove(model), schema=SCHEMA, **options)


@both_formats
def test_results_come_in_the_input_order_with_a_summary(tmp_path, name):
    ticks = []
    rows = receipts(*range(11, 31))
    summary = extract(rows, tmp_path / name, Till(), on_row=lambda: ticks.append(1))
    assert totals(tmp_path / name) == list(range(11, 31))
    assert (summary.rows, summary.verdicts, len(ticks)) == (20, {"pass": 20}, 20)
    assert (summary.calls, summary.input_tokens, summary.output_tokens) == (20, 200, 100)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_line_of_the_output_is_a_saved_report(tmp_path):
    extract([{"id": "a", **receipts(12)[0]}], tmp_path / "out.jsonl", Till())
    [line] = saved(tmp_path / "out.jsonl")
    assert line["id"] == "a"
    assert Report.from_dict(line).value == {"shop": "Café Nord", "total": 12}


def test_a_row_with_a_reply_is_only_checked(tmp_path):
    replies = ['{"shop": "Café Nord", "total": 12}', {"shop": "Café Nord", "total": 99}, ""]
    rows = [{**receipts(12)[0], "reply": reply} for reply in replies]
    extract(rows, tmp_path / "out.jsonl", till := Till())
    assert [row["verdict"] for row in saved(tmp_path / "out.jsonl")] == ["pass", "review", "fail"]
    assert till.asked == []


def test_a_row_brings_its_own_schema_and_finish_reason(tmp_path):
    rows = [
        {"reply": "[1, 2]", "schema": '{"type": "array"}'},
        {"reply": "It was", "finish_reason": "length", "schema": {"type": "string"}},
    ]
    run_batch(rows, tmp_path / "out.jsonl", schema=SCHEMA)
    first, second = saved(tmp_path / "out.jsonl")
    assert first["value"] == [1, 2]
    assert second["findings"][0]["code"] == "truncated"


def test_rules_apply_to_every_row(tmp_path):
    rules = [lambda value: value["total"] < 20]
    summary = extract(receipts(12, 25), tmp_path / "out.jsonl", Till(), rules=rules)
    assert summary.verdicts == {"pass": 1, "review": 1}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("text", "must be an object"),
        ({"output": "x"}, "no prompt, context or reply"),
        ({"reply": "x", "context": 5}, "context must be text"),
        ({"reply": "x", "prompt": [1]}, "prompt must be text"),
        ({"reply": "x", "task": "poem"}, "task must be one of"),
        ({"reply": "x", "schema": "{"}, "schema is not JSON"),
        ({"reply": "x", "response": "y"}, "Two columns could be the reply"),
        ({"prompt": "Who?"}, "no model to ask"),
    ],
)
def test_a_bad_row_names_its_cause_and_the_rest_go_on(tmp_path, row, cause):
    summary = run_batch([row, {"reply": "Yes."}], tmp_path / "out.jsonl")
    bad, good = saved(tmp_path / "out.jsonl")
    assert cause in bad["error"] and cause in summary.first_error
    assert good["value"] == "Yes."


@both_formats
def test_only_rows_that_met_an_error_are_tried_again(tmp_path, name):
    rows, output = receipts(11, 12, 13), tmp_path / name
    assert extract(rows, output, Till(broken=[12])).verdicts == {"pass": 2, "error": 1}
    summary = extract(rows, output, till := Till())
    assert (till.asked, summary.resumed, summary.calls) == ([12], 2, 3)
    assert totals(output) == [11, 12, 13]


@both_formats
def test_a_file_cut_at_any_byte_resumes(tmp_path, name):
    rows, output = receipts(11, 12, 13), tmp_path / name
    for row in rows:
        row["id"] = 'two\n"lines"'
    extract(rows, output, Till())
    whole = output.read_bytes()
    ends = [at + 1 for at in range(len(whole)) if whole[at : at + 1] == b"\n"]
    ends_of_results = ends if name == "out.jsonl" else ends[2::2]
    line_end = 1 if name == "out.jsonl" else 2
    for cut in {0, 1, 5, *range(0, len(whole), len(whole) // 15), *ends, *(e - 1 for e in ends)}:
        output.write_bytes(whole[:cut])
        extract(rows, output, till := Till())
        assert len(till.asked) == sum(end - line_end > cut for end in ends_of_results)
        assert totals(output) == [11, 12, 13]


def test_an_interrupt_keeps_what_was_paid_for(tmp_path):
    def interrupted():
        yield from receipts(11, 12, 13)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        extract(interrupted(), tmp_path / "out.jsonl", Till())
    extract(receipts(11, 12, 13, 14), tmp_path / "out.jsonl", till := Till())
    assert till.asked == [14]


@both_formats
def test_changed_rows_are_asked_again_and_moved_rows_are_not(tmp_path, name):
    output = tmp_path / name
    extract(receipts(11, 12, 13, 13), output, Till())
    extract(receipts(10, 11, 22, 13, 13, 13), output, till := Till(), prune=True)
    assert sorted(till.asked) == [10, 13, 22]
    assert totals(output) == [10, 11, 22, 13, 13, 13]
    assert [int(row["id"]) for row in saved(output)] == [1, 2, 3, 4, 5, 6]


@both_formats
@pytest.mark.parametrize(
    "change",
    [
        {"prompt": "Read it."},
        {"schema": {**SCHEMA, "title": "Receipt"}},
        {"cove": Cove(lambda messages: "{}")},
        {"cove": Cove(Till(), policy=Policy.paper())},
    ],
)
def test_paid_results_of_other_settings_are_neither_used_nor_lost(tmp_path, name, change):
    extract(receipts(11), output := tmp_path / name, Till())
    before = output.read_bytes()
    with pytest.raises(UsageError, match="another input, schema, prompt or model"):
        run_batch(receipts(11), output, **{"cove": Cove(Till()), "schema": SCHEMA, **change})
    assert output.read_bytes() == before


def test_settings_may_change_after_a_run_that_got_no_answer(tmp_path):
    extract(receipts(11), tmp_path / "out.jsonl", Till(broken=[11]))
    assert extract(receipts(11), tmp_path / "out.jsonl", Till(), prompt="Read.").calls == 1


@both_formats
@pytest.mark.parametrize("content", ["notes", '{"id": 1}\n', '{"key": "a"}', "id,verdict\n1,ok\n"])
def test_an_unrelated_file_is_never_overwritten(tmp_path, name, content):
    (output := tmp_path / name).write_text(content)
    with pytest.raises(UsageError, match="not the output of this batch"):
        extract(receipts(11), output, Till())
    assert output.read_text() == content


@both_formats
def test_a_damaged_output_is_refused(tmp_path, name):
    extract(receipts(11), output := tmp_path / name, Till())
    output.write_bytes(output.read_bytes() + b"my note\n")
    with pytest.raises(UsageError, match=r"damaged result, (number|on line) 2"):
        extract(receipts(11), output, Till())


def test_a_refused_key_stops_the_batch_early(tmp_path):
    error = RuntimeError("bad key")
    error.status_code = 401
    till = Till(broken=range(100), error=error)
    with pytest.raises(ProviderError, match="bad key"):
        extract(receipts(*range(100)), tmp_path / "out.jsonl", till, concurrency=1)
    assert len(till.asked) == 10


def test_calls_overlap_and_rows_are_read_only_as_needed(tmp_path):
    till, three_at_once, ahead = Till(), threading.Barrier(3), []

    def model(messages):
        three_at_once.wait(timeout=30)
        return till(messages)

    def rows():
        for number, row in enumerate(receipts(*range(11, 23))):
            ahead.append(number - len(till.asked))
            yield row

    assert extract(rows(), tmp_path / "out.jsonl", model, concurrency=3).verdicts == {"pass": 12}
    assert max(ahead) <= 3


async def test_async_batches_are_bounded_and_resume(tmp_path):
    till, three_at_once, waiting = Till(broken=[12]), asyncio.Barrier(3), [0]

    async def model(messages):
        waiting.append(waiting[-1] + 1)
        await asyncio.wait_for(three_at_once.wait(), 30)
        waiting.append(waiting[-1] - 1)
        return till(messages)

    rows, output = [*receipts(*range(11, 20)), {"reply": ""}], tmp_path / "out.jsonl"
    summary = await arun_batch(rows, output, Cove(model), schema=SCHEMA, concurrency=3)
    assert (summary.verdicts, max(waiting)) == ({"pass": 8, "error": 1, "fail": 1}, 3)
    till, three_at_once = Till(), asyncio.Barrier(1)
    await arun_batch(rows, output, Cove(model), schema=SCHEMA)
    assert (till.asked, totals(output)) == ([12], [*range(11, 20), None])


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1+1", "@SUM(A1)", " =A1", "\t1", "＝1"])
def test_a_formula_stays_text(tmp_path, text):
    rows = [{"id": text, "reply": {"shop": text, "total": -3.5}}]
    run_batch(rows, tmp_path / "out.csv", schema=SCHEMA)
    [row] = saved(tmp_path / "out.csv")
    assert (row["id"], row["value.shop"], row["value.total"]) == (f"'{text}", f"'{text}", "-3.5")


@settings(max_examples=30)
@given(ids=st.lists(st.text('a"\r\n,;\0é\u2028').map("a{}".format), min_size=1, max_size=4))
def test_any_text_survives_a_resumed_csv_file(tmp_path_factory, ids):
    output = tmp_path_factory.mktemp("batch") / "out.csv"
    rows = [{"id": id, **receipts(11)[0]} for id in ids]
    extract(rows, output, Till())
    assert extract(rows, output, Till()).resumed == len(ids)
    assert [row["id"] for row in saved(output)] == ids


def test_misuse_writes_nothing(tmp_path):
    with pytest.raises(UsageError, match="at least 1"):
        run_batch(receipts(11), tmp_path / "out.csv", concurrency=0)
    with pytest.raises(UsageError, match=r"a \.jsonl or a \.csv"):
        run_batch(receipts(11), tmp_path / "out.xlsx")
    with pytest.raises(UsageError, match="no rows"):
        run_batch([], tmp_path / "out.csv")
    with pytest.raises(TypeError, match="shema"):
        run_batch(receipts(11), tmp_path / "out.csv", shema=SCHEMA)
    assert not list(tmp_path.iterdir())
