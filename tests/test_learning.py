"""Feedback teaches the checks, keeps a threshold, and can be taken back."""

import json
import random
from functools import partial

import pytest
from memory_models import hints_in
from pydantic import BaseModel

from cove_core import Cove, CoveError, Memory, Policy, Report, ScriptedModel, run_batch

NAMES = ["Ana Silva", "Jon Berg", "Mei Chen", "Tom Reed", "Ida Holm", "Raj Patel", "Eva Novak"]


class Call(BaseModel):
    master: str
    pilot: str


def document(number):
    master, pilot = random.Random(number).sample(NAMES, 2)
    source = f"Log {number}\nMstr {master}\nRemarks {number * 7}\nPlt {pilot}"
    return source, {"master": master, "pilot": pilot}, {"master": pilot, "pilot": master}


def observer(memory=None, **policy):
    return Cove(ScriptedModel([]), memory=memory, policy=Policy(**policy))


def look(cove, number, is_right=True):
    source, right, wrong = document(number)
    reply = json.dumps(right if is_right else wrong)
    return cove.observe("Extract.", reply, schema=Call, context=source)


def teach(cove, numbers):
    for number in numbers:
        for is_right in (True, False):
            cove.feedback(Report.from_json(look(cove, number, is_right).to_json()), is_right)


def codes(report):
    return {finding.code for finding in report.findings}


def next_hints(cove):
    return hints_in(cove.prepare("Extract.", schema=Call))


def test_verdicts_teach_where_a_value_stands_to_all_who_share_the_store(tmp_path):
    store = tmp_path / "cove.db"
    assert look(observer(store), 100, False).ok
    teach(observer(store), range(15))
    later = observer(store)
    assert [look(later, 100, is_right).ok for is_right in (True, False)] == [True, False]
    kept = b"".join(file.read_bytes() for file in tmp_path.iterdir()).lower()
    assert b"labels" in kept
    assert not any(word.lower().encode() in kept for word in ("Mstr", "Remarks", "Silva", "Novak"))


def test_a_batch_of_replies_uses_the_lessons_and_can_teach(tmp_path):
    teach(cove := observer(), range(15))
    source, _, wrong = document(100)
    run_batch([{"context": source, "reply": wrong}], tmp_path / "out.jsonl", cove, schema=Call)
    report = Report.from_json((tmp_path / "out.jsonl").read_text())
    assert report.verdict == "review"
    cove.feedback(report, False)


def test_a_verified_stream_holds_back_what_the_lessons_doubt():
    def released(cove, is_right):
        source, right, wrong = document(100)
        gate = cove.gate("Extract.", schema=Call, context=source)
        return [piece.path for piece in gate.add(json.dumps(right if is_right else wrong))]

    cove = observer()
    assert released(cove, False) == ["master"]
    teach(cove, range(15))
    assert (released(cove, True), released(cove, False)) == (["master"], [])


def test_a_false_alarm_stops_once_it_has_been_cleared_three_times():
    cove, verdicts = observer(), []
    for number in range(5):
        source, right, _ = document(number)
        reply = json.dumps(right | {"pilot": "Harbour Office"})
        verdicts.append((report := cove.observe("Go.", reply, schema=Call, context=source)).verdict)
        cove.feedback(report, True)
    assert verdicts == ["review"] * 3 + ["pass"] * 2
    assert cove.memory.hints() == []
    reply = json.dumps(right | {"master": "Harbour Office"})
    assert not cove.observe("Go.", reply, schema=Call, context=source).ok


def test_a_hint_names_the_fields_that_were_confused_until_the_verdict_changes():
    cove = observer()
    report = look(cove, 1, False)
    for _ in range(2):
        cove.feedback(report, correction=document(1)[1])
    assert 'value of "pilot" as "master"' in next_hints(cove)
    assert {hint.occurrences for hint in cove.memory.hints()} == {1}
    cove.feedback(report, True)
    [overview] = cove.memory.overview()
    assert (next_hints(cove), cove.memory.hints()) == ("", [])
    assert (overview.whole.labelled_passes, overview.fields["pilot"].error_among_passes) == (1, 0)


def test_the_order_stands_on_both_sides_of_the_keys_and_hints():
    cove = observer()
    cove.feedback(look(cove, 0, False), correction=document(0)[1])
    prompt = cove.prepare("Extract.", schema=Call)
    _, form, hints, reminder = prompt[-1]["content"].split("\n\n")
    assert form.endswith("with these keys:\n- master (string)\n- pilot (string)")
    assert hints.endswith(next_hints(cove)) and reminder == "Give only the JSON, filled in."
    assert cove.prepare(prompt, schema=Call) == prompt


def test_a_prompt_that_wants_reasoning_is_not_told_to_give_only_json_after_its_hints():
    cove = observer()
    cove.feedback(look(cove, 0, False), correction=document(0)[1])
    prompt = cove.prepare("Think step by step.", schema=Call)
    assert hints_in(prompt) and "only" not in prompt[-1]["content"]


def test_the_words_after_the_hints_are_no_source():
    cove = observer()
    cove.feedback(look(cove, 0, False), correction=document(0)[1])
    prompt = cove.prepare(f"Extract the call from this log.\n\n{document(1)[0]}", schema=Call)
    report = cove.observe(prompt, '{"master": "JSON", "pilot": "filled in"}', schema=Call)
    assert [evidence.span for evidence in report.evidence] == [None, None]


@pytest.mark.parametrize(
    "right, hint", [(None, 'Give null for "tug" unless'), ("", 'Leave "tug" empty unless')]
)
def test_a_hint_asks_for_the_kind_of_gap_that_the_correction_had(right, hint):
    class Tow(BaseModel):
        tug: str | None

    cove = observer()
    report = cove.observe("Extract.", '{"tug": "Bison"}', schema=Tow, context=document(0)[0])
    cove.feedback(report, correction={"tug": right})
    assert hint in hints_in(cove.prepare("Extract.", schema=Tow))


def test_feedback_that_cannot_be_saved_raises(tmp_path):
    cove = observer(tmp_path / "nowhere" / "cove.db")
    with pytest.raises(CoveError, match="nowhere"):
        cove.feedback(look(cove, 1), True)


def test_the_examples_are_those_most_like_the_document():
    cove = observer(Memory(examples=True))
    for number in range(8):
        cove.feedback(look(cove, number, False), correction=document(number)[1])
    messages = cove.prepare("Extract.", schema=Call, context=f"{document(6)[0]} again")
    assert json.loads(messages[-2]["content"]) == document(6)[1]


@pytest.mark.parametrize(
    ("pilot", "purpose"), [("Ola Dahl", "regenerate"), ("Kim Wu", "field_repair")]
)
def test_a_value_copied_from_an_example_is_asked_for_again_without_it(pilot, purpose):
    teacher = observer(Memory(examples=True))
    example = {"master": "Per Lund", "pilot": "Ola Dahl"}
    context = "Mstr Per Lund\nPlt Ola Dahl"
    teacher.feedback(
        teacher.observe("Extract.", json.dumps(example), schema=Call, context=context), True
    )
    source, right, _ = document(1)
    model = ScriptedModel([right | {"pilot": pilot}, right | {"master": "Stray Name"}])
    report = Cove(model, memory=teacher.memory).run("Extract.", schema=Call, context=source)
    assert (report.unwrap(), report.calls[1].purpose) == (Call(**right), purpose)
    assert ["Per Lund" in prompt for prompt in model.prompts] == [True, False]


def test_an_error_rate_draws_audits_and_says_when_it_has_enough_labels(monkeypatch):
    monkeypatch.setattr("cove_core.memory.run_memory.random", random.Random(0).random)
    assert not any(codes(look(observer(), number)) for number in range(20))
    cove = observer(error_rate=0.2)
    reports = [look(cove, number) for number in range(60)]
    assert 2 <= sum("audit" in codes(report) and not report.ok for report in reports) <= 12
    assert all("too_few_labels" in codes(report) for report in reports)
    teach(observer(cove.memory), range(40))
    assert "too_few_labels" not in codes(look(cove, 100))
    assert not look(cove, 100, False).ok


def test_a_rise_in_errors_among_passes_is_reported():
    teach(plain := observer(), range(200, 220))
    for report in [look(plain, number) for number in range(150)]:
        plain.feedback(report, True)
    cove = observer(plain.memory, error_rate=0.1)
    assert "error_drift" not in codes(look(cove, 500))
    for report in [look(plain, number) for number in range(300, 313)]:
        plain.feedback(report, False)
    assert "error_drift" in codes(look(cove, 500))


def test_documents_of_another_layout_are_reported():
    teach(cove := observer(), range(25))
    assert not any("document_drift" in codes(look(cove, number)) for number in range(100, 125))
    for number in range(15):
        right = document(number)[1]
        source = f"Note {number}: captain ({right['master']}), guided by [{right['pilot']}] today"
        report = cove.observe("Extract.", json.dumps(right), schema=Call, context=source)
    assert "document_drift" in codes(report)


def test_unnamed_functions_do_not_share_a_name():
    def ask(model, messages):
        return model

    models = lambda m: "a", lambda m: "b", partial(ask, "a"), partial(ask, "b")
    assert len({Cove(model).model.name for model in models}) == 4
