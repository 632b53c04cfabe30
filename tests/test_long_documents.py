"""A source past the model's window, and a list past its token limit."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from cove_core import Cove, Model, Policy, Reply, ScriptedModel, run_batch
from cove_core.models.messages import all_text


class Item(BaseModel):
    sku: str
    amount: float


class Order(BaseModel):
    number: str
    items: list[Item]
    total: float


def items(count):
    return [{"sku": f"K-{1000 + n}", "amount": 10.5 + n} for n in range(count)]


def order(count):
    return {
        "number": "PO-7731",
        "items": items(count),
        "total": sum(x["amount"] for x in items(count)),
    }


def text_of(data):
    rows = "".join(f"{item['sku']}\t{item['amount']:.2f}\n" for item in data["items"])
    return f"Order number: {data['number']}\nSku\tAmount\n{rows}Total: {data['total']:.2f}"


class Reader(Model):
    """It copies what it is shown, within a window and a limit that are both in characters."""

    def __init__(self, window=10**9, limit=10**9, repeats=0):
        self.window, self.limit, self.repeats, self.shown = window, limit, repeats, []

    def complete(self, request):
        shown = all_text(request.messages)
        if len(shown) > self.window:
            raise ValueError("This model's maximum context length is exceeded.")
        self.shown.append(shown)
        rows = [{"sku": a, "amount": float(b)} for a, b in re.findall(r"(K-\d+)\t([\d.]+)", shown)]
        done = re.search(r"after (\d+) rows", shown)
        number, total = re.search(r"number: (PO\S+)", shown), re.search(r"Total: ([\d.]+)", shown)
        rows = rows[max(int(done[1]) - self.repeats, 0) :] if done else rows
        text = json.dumps(
            {"number": number and number[1], "items": rows, "total": total and float(total[1])}
        )
        return Reply(text[: self.limit], "length" if len(text) > self.limit else "stop")


def extract(model, context, **settings):
    return Cove(model, policy=Policy(**settings)).run("Extract it.", schema=Order, context=context)


@pytest.mark.parametrize("window", [None, 1000])
def test_a_long_source_gives_every_row_once_and_in_order(window):
    model = Reader(window=1800)
    report = extract(model, text_of(order(400)), window=window)
    assert (report.verdict, report.data) == ("pass", order(400))
    assert {call.purpose for call in report.calls} == {"part"}
    assert all("Sku\tAmount" in shown for shown in model.shown[:-1])


@settings(max_examples=25)
@given(st.integers(1, 60), st.integers(900, 2000), st.integers(220, 900), st.integers(0, 1))
def test_no_window_or_limit_changes_the_answer(count, window, limit, repeats):
    report = extract(Reader(window, limit, repeats), text_of(order(count)))
    assert report.data == order(count)


def test_two_parts_that_disagree_go_to_review():
    context = text_of(order(200)) + "\nOrder number: PO-9000"
    report = extract(Reader(), context, window=1000)
    assert (report.verdict, [(f.code, f.path) for f in report.faults]) == (
        "review",
        [("parts_disagree", "number")],
    )


def test_a_value_that_a_part_made_up_is_no_rival():
    pages = [
        "Order number: PO-7731\n" + "Thank you. " * 40,
        "Best wishes. " * 40 + "\nTotal: 21.00",
    ]
    replies = [
        {"number": "PO-7731", "items": [], "total": 5},
        {"number": "X-1", "items": [], "total": 21},
    ]
    report = extract(ScriptedModel(replies), pages, window=600)
    assert (report.verdict, report.data) == (
        "pass",
        {"number": "PO-7731", "items": [], "total": 21},
    )


def test_a_part_with_no_answer_fails_the_whole():
    whole = {"number": "PO-7731", "items": [], "total": 21}
    pages = ["Order number: PO-7731\nTotal: 21.00\n" + "Thanks. " * 50, "Best wishes. " * 40]
    report = extract(ScriptedModel([whole, "Sorry, no."]), pages, window=600, max_calls=1)
    assert report.verdict == "fail" and "In part 2" in report.faults[0].message


@pytest.mark.parametrize("budget", [{"max_parts": 2}, {"max_tokens": 1500}])
def test_a_budget_that_ends_before_the_source_gives_no_value(budget):
    report = extract(Reader(), text_of(order(400)), window=1000, **budget)
    assert (report.verdict, report.faults[0].code) == ("fail", "budget_spent")


def test_a_cut_off_list_is_continued_and_not_asked_for_again():
    report = extract(Reader(limit=400), text_of(order(50)))
    assert (report.verdict, report.data) == ("pass", order(50))
    assert [call.purpose for call in report.calls] == ["answer", *["rest"] * 4]
    assert extract(Reader(limit=400), text_of(order(50)), max_calls=1).verdict == "fail"


def test_a_model_that_only_starts_again_or_invents_rows_is_stopped():
    report = extract(Reader(limit=400, repeats=999), text_of(order(50)))
    assert (report.verdict, len(report.calls)) == ("fail", 3)
    endless = (
        Reply(json.dumps({"items": items(900)[n:]})[:300], "length") for n in range(100, 800, 9)
    )
    report = extract(ScriptedModel(list(endless)), text_of(order(5)))
    assert (report.verdict, len(report.calls)) == ("fail", 3)


def test_a_question_is_answered_from_notes_and_checked_against_the_source():
    pages = [
        "The ferry leaves at 9:15. " + "It is blue. " * 40,
        "Tickets cost $12. " + "It is old. " * 40,
    ]
    notes = ["The ferry leaves at 9:15.", "Tickets cost $19."]
    model = ScriptedModel([*notes, " ".join(notes)])
    report = Cove(model, policy=Policy(window=500, max_calls=1)).run(
        "Tell me of the ferry.", context=pages
    )
    assert report.verdict == "review" and "19" in report.faults[0].message


def test_a_source_inside_the_prompt_is_not_split():
    with pytest.raises(ValueError, match="context length"):
        Cove(Reader(window=900)).run(f"Extract it.\n{text_of(order(400))}", schema=Order)


def test_resuming_a_batch_keeps_a_merged_answer(tmp_path):
    model, rows = Reader(window=1800), [{"context": text_of(order(200))}]
    for _ in range(2):
        summary = run_batch(rows, tmp_path / "out.jsonl", Cove(model), schema=Order)
    assert (summary.verdicts, summary.calls) == ({"pass": 1}, len(model.shown))
