import json
from typing import Annotated

import pytest
from invoices import ASK, GOOD, INVENTED_TOTAL
from pydantic import BaseModel

from cove_core import Cove, Critical, Policy, Reply, ScriptedModel


class Triage(BaseModel):
    team: str
    priority: int
    labels: list[str] = []
    summary: str = ""


class MarkedTriage(Triage):
    team: Annotated[str, Critical]


BASE = {"team": "billing", "priority": 2}
SUMMARY = "The customer was charged twice for one order"


def triage(*replies, schema=Triage, **changes):
    model = ScriptedModel(replies)
    cove = Cove(model, policy=Policy.harness(**changes))
    return cove.run("Invent a ticket's triage.", schema=schema), model


def test_the_harness_samples_at_the_published_temperatures():
    report, model = triage(BASE, {**BASE, "priority": 3}, {"priority": 2})
    assert [(r.purpose, r.temperature) for r in model.requests] == [
        ("answer", 0.1),
        ("sample", 0.7),
        ("dispute", 0.3),
    ]
    assert (report.verdict, report.value.priority, report.scores["consistency"]) == ("pass", 2, 1)


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        ({"team": "Billing "}, {"team": "billing"}, True),
        ({"team": "billing"}, {"team": "sales"}, False),
        ({"labels": list("abc")}, {"labels": list("cab")}, True),
        ({"labels": list("abcd")}, {"labels": list("abxy")}, True),
        ({"labels": list("abcd")}, {"labels": list("axyz")}, False),
        ({"labels": list("abcde")}, {"labels": list("abcd")}, True),
        ({"labels": list("abcd")}, {"labels": list("abc")}, False),
        ({"summary": SUMMARY}, {"summary": "For one order the customer paid twice"}, True),
        ({"summary": SUMMARY}, {"summary": "A password reset email never arrives at all"}, False),
        ({"summary": SUMMARY}, {"summary": SUMMARY.replace("was", "was not")}, False),
        ({"summary": f"{SUMMARY} in 2024"}, {"summary": f"{SUMMARY} in 2025"}, False),
    ],
)
def test_samples_are_compared_by_value(first, second, agree):
    report, _ = triage(BASE | first, BASE | second, max_calls=2)
    assert report.verdict == ("pass" if agree else "review")


@pytest.mark.parametrize(("other", "verdict"), [([1, 0.1], "pass"), ([1, 1], "review")])
def test_an_embedding_function_compares_text(other, verdict):
    replies = (
        BASE | {"summary": SUMMARY},
        BASE | {"summary": "Double billing hit a single purchase"},
    )
    report, _ = triage(*replies, max_calls=2, embed=lambda texts: [[1, 0], other])
    assert report.verdict == verdict


@pytest.mark.parametrize(
    ("change", "verdict"), [({"priority": 5}, "pass"), ({"team": "x"}, "review")]
)
def test_once_fields_are_marked_critical_others_may_differ(change, verdict):
    assert triage(BASE, BASE | change, schema=MarkedTriage, max_calls=2)[0].verdict == verdict


def test_the_third_call_names_the_dispute_and_can_change_only_that():
    report, model = triage(BASE, BASE | {"priority": 4}, {"team": "sales", "priority": 4})
    assert report.unwrap() == Triage(team="billing", priority=4)
    assert "priority (integer): It was 2. Another reading gave 4." in model.prompts[2]
    assert [edit.code for edit in report.edits] == ["dispute_settled"]


def test_three_different_values_go_to_review():
    report, _ = triage(BASE, BASE | {"priority": 4}, {"priority": 5})
    assert (report.verdict, report.value.priority) == ("review", 2)
    assert [(f.code, f.path) for f in report.findings] == [("inconsistent", "priority")]
    assert report.confidence <= 0.5


def test_a_sample_that_the_source_rejects_starts_no_dispute():
    report = Cove(ScriptedModel([GOOD, INVENTED_TOTAL]), policy=Policy.harness()).run(**ASK)
    assert (report.verdict, len(report.calls)) == ("pass", 2)


def test_an_unreadable_sample_is_reported_and_spoils_nothing():
    report, _ = triage(BASE, '{"team": "bil')
    assert (report.verdict, report.findings[0].code) == ("pass", "not_compared")


def test_two_of_three_text_answers_win():
    model = ScriptedModel(["Sydney", "Canberra", "It is Canberra."])
    report = Cove(model, policy=Policy.harness()).run("What is the capital of Australia?")
    assert report.unwrap() == "Canberra"


def test_the_risk_gate_skips_an_easy_request():
    report = Cove(ScriptedModel([GOOD]), policy=Policy(consistency="when_risky")).run(**ASK)
    assert len(report.calls) == 1


def test_the_risk_gate_samples_again_when_the_model_was_unsure():
    model = ScriptedModel([Reply(json.dumps(GOOD), mean_logprob=-1.5), GOOD])
    report = Cove(model, policy=Policy(consistency="when_risky")).run(**ASK)
    assert [call.purpose for call in report.calls] == ["answer", "sample"]


def test_the_risk_gate_samples_again_when_the_checks_are_in_doubt():
    policy = Policy(consistency="when_risky", repair=False)
    report = Cove(ScriptedModel([INVENTED_TOTAL, GOOD]), policy=policy).run(**ASK)
    assert (report.verdict, report.value.total) == ("pass", 99.6)


def test_yes_and_no_disagree_however_alike_their_words():
    replies = ["Yes, the tower is open to all today.", "No, the tower is not open to all today."]
    report = Cove(ScriptedModel(replies), policy=Policy.harness(max_calls=2)).run("Is it open?")
    assert report.verdict == "review"


def test_a_tuple_is_compared_by_position():
    assert triage([1, 2], [2, 1], schema=tuple[int, int], max_calls=2)[0].verdict == "review"


def test_a_negation_in_another_language_is_a_dispute():
    replies = ["Der Turm ist heute für alle offen.", "Der Turm ist heute nicht für alle offen."]
    report = Cove(ScriptedModel(replies), policy=Policy.harness(max_calls=2)).run("Ist er offen?")
    assert report.verdict == "review"


def test_a_dispute_is_a_doubt_about_its_field_and_holds_under_the_papers_rule_too():
    policy = Policy.paper(max_calls=2, consistency="always")
    model = ScriptedModel([BASE, BASE | {"priority": 4}])
    report = Cove(model, policy=policy).run("Invent a ticket's triage.", schema=Triage)
    team, priority = (claim.confidence for claim in report.evidence)
    assert (report.verdict, team > 0.5 > priority) == ("review", True)
