"""How a reply ended, and which part of it is the answer."""

import json

import pytest
from engines import BRIDGE, FACTS, QUESTION, RIGHT, Bridge
from invoices import ASK, GOOD, INVENTED_TOTAL
from spies import Recording

from cove_core import Cove, Policy, Reply, ScriptedModel, verify

HALF = "The Tarn Bridge opened in"
DATA, DRAFT = json.dumps(FACTS), json.dumps(FACTS | {"length_metres": 1932})
ANALYSIS = f"<|channel|>analysis<|message|>Perhaps this:\n{DRAFT}"
FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


def codes(report):
    return [finding.code for finding in report.faults]


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        *((it, "refusal") for it in ("RECITATION", "PROHIBITED_CONTENT", "SPII", "BLOCKLIST")),
        ("FinishReason.SAFETY", "refusal"),
        ("guardrail_intervened", "refusal"),
        *((it, "truncated") for it in ("model_context_window_exceeded", "context_exceeded")),
        *((it, "truncated") for it in ("pause_turn", "error", "abort", "dropped")),
        ("insufficient_system_resource", "truncated"),
    ],
)
def test_half_a_sentence_fails(reason, code):
    report = verify(HALF, context=BRIDGE, finish_reason=reason)
    assert (report.verdict, codes(report)) == ("fail", [code])


@pytest.mark.parametrize("reason", [None, "", "STOP", "end_turn", "stop_sequence", "eos_token"])
def test_a_usual_reason_or_none_is_whole(reason):
    assert verify(RIGHT, context=BRIDGE, finish_reason=reason).verdict == "pass"


def test_closed_data_stands_at_a_limit_but_not_after_an_error():
    assert verify(DATA, Bridge, finish_reason="length").ok
    assert codes(verify(DATA, Bridge, finish_reason="error")) == ["truncated"]


@pytest.mark.parametrize("policy", [Policy(), Policy.paper(), Policy(min_confidence=0)])
def test_an_unknown_reason_gives_review_with_no_repair_and_no_lesson(policy):
    memory = Recording()
    model = ScriptedModel([Reply(json.dumps(GOOD), "sunspots")])
    report = Cove(model, policy=policy, memory=memory).run(**ASK)
    assert (report.verdict, codes(report), memory.reports) == ("review", ["unknown_finish"], [])
    assert "sunspots" in report.faults[0].message


def test_no_later_look_at_the_answer_clears_an_unknown_reason():
    first = Reply(json.dumps(GOOD | {"vendor": "Larkfeld Tools Ltd"}), "sunspots")
    policy = Policy(snap_to_source=True)
    judge = ScriptedModel([{"rulings": []}])
    report = Cove(ScriptedModel([first]), policy=policy, judge=judge).run(**ASK)
    assert report.verdict == "review" and "unknown_finish" in codes(report)


def test_a_repair_with_an_unknown_reason_mends_nothing():
    model = ScriptedModel([INVENTED_TOTAL, Reply('{"total": 99.6}', "sunspots")])
    assert Cove(model, policy=Policy(max_calls=2)).run(**ASK).data == INVENTED_TOTAL


@pytest.mark.parametrize(
    "reply",
    [
        ANALYSIS + FINAL + "{}<|return|>",
        "<|start|>assistant" + ANALYSIS + FINAL + "{}",
        "<|channel|>final <|constrain|>json<|message|>{}<|end|>",
        ANALYSIS + "<|end|><|start|>assistant<|channel|>commentary<|message|>Wait." + FINAL + "{}",
        f"analysisPerhaps this: {DRAFT}assistantfinal{{}}",
    ],
)
def test_only_the_final_channel_is_the_answer(reply):
    assert verify(reply.replace("{}", DATA), Bridge, context=BRIDGE).unwrap() == Bridge(**FACTS)
    prose = verify(reply.replace("{}", RIGHT), context=BRIDGE, question=QUESTION)
    assert (prose.unwrap(), prose.edits[0].code) == (RIGHT, "reasoning")


@pytest.mark.parametrize("schema", [Bridge, None])
@pytest.mark.parametrize(
    ("reply", "reason"),
    [(ANALYSIS, None), (ANALYSIS, "length"), (f"analysisPerhaps this: {DRAFT}", "length")],
)
def test_a_draft_in_a_cut_off_analysis_is_no_answer(reply, reason, schema):
    assert codes(verify(reply, schema, finish_reason=reason)) == ["truncated"]


@pytest.mark.parametrize(
    "reply", ["analysisResult is null.", "The model writes <|channel|>final<|message|> first."]
)
def test_prose_that_only_looks_like_a_channel_is_untouched(reply):
    assert verify(reply).value == reply
