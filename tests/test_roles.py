"""The shipped model tells a value's role, which no rule can."""

import json

import pytest

from cove_core import Policy, verify

pytestmark = pytest.mark.semantic

ROLES = [
    (
        "Alfa S.L.\nCliente: Beta S.A.",
        {"seller": "Alfa S.L.", "buyer": "Beta S.A."},
        {"seller": "Beta S.A.", "buyer": "Alfa S.L."},
    ),
    (
        "Acme, a Delaware corporation. Governed by the laws of New York.",
        {"governing_law": "New York"},
        {"governing_law": "Delaware"},
    ),
    (
        "Negative for pneumonia.\nAllergies: penicillin",
        {"diagnoses": [], "allergies": ["penicillin"]},
        {"diagnoses": ["Pneumonia"], "allergies": []},
    ),
]


@pytest.mark.parametrize(("source", "right", "wrong"), ROLES)
def test_a_value_in_another_role_goes_to_review(source, right, wrong):
    reports = [verify(json.dumps(record), dict, context=source) for record in (right, wrong)]
    assert [report.verdict for report in reports] == ["pass", "review"]


@pytest.mark.xfail(reason="The shipped model misreads these terse sources.")
@pytest.mark.parametrize(
    ("source", "wrong"),
    [
        (
            "Facture du 02/07/2024\nDate limite de paiement 15/07/2024",
            {"invoice_date": "2024-07-15"},
        ),
        ("BSc, 2013 to 2017", {"graduation_year": 2013}),
        ("Broke after upgrading from 1.5.\nApp version: 1.9", {"affected_version": "1.5"}),
    ],
)
def test_a_role_that_only_a_hint_shows(source, wrong):
    assert verify(wrong, dict, context=source).verdict == "review"


def test_the_model_can_be_turned_off():
    source, _, wrong = ROLES[0]
    report = verify(wrong, dict, context=source, policy=Policy(semantic=False))
    assert not any(name.startswith("semantic") for c in report.evidence for name in c.signals)


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("Who designed the bridge?", "Edith Marlowe", "Colin Ashby"),
        ("Who designed the bridge?", "Marlowe", "1932"),
        ("When did the bridge open?", "1932", "410 metres"),
        ("How long is the bridge?", "410 metres", "Edith Marlowe"),
    ],
)
def test_a_bare_answer_must_stand_where_the_question_points(question, right, wrong):
    source = (
        "The Tarn Bridge opened in 1932. It is 410 metres long. Edith Marlowe designed it. "
        "Colin Ashby repaired its tower after a flood."
    )
    right, wrong = (verify(reply, context=source, question=question) for reply in (right, wrong))
    assert right.verdict == "pass" and wrong.confidence < right.confidence - 0.1


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Dated 2 May 2024. Terms: net 30.", {"due_date": "2024-06-01"}),
        ("Ana, born in 1990, teaches in Lyon.", {"age": 34}),
        ("Apple Inc. reported on Tuesday that sales grew.", {"company": "Apple"}),
        ("Ada Quill is 30.", {"first_name": "Ada"}),
        ("It opens in March 2024.", {"month": "March"}),
        ("Total RM 12.00", {"currency": "MYR"}),
        ("The blender cracked in a week.", {"scores": {"clarity": 4, "anger": 8}}),
        ("Revenue was $48.6 million in 2023.", "Revenue was nearly $49 million."),
        ("The ferry began in 1974.", "The ferry began in the 1970s."),
    ],
)
def test_what_is_rightly_worked_out_or_shortened_raises_no_alarm(source, answer):
    assert verify(answer, context=source).ok


def test_a_bare_answer_that_takes_two_steps_is_not_sent_to_review():
    source = "Ana Ruiz wrote Tides. Lee Marsh wrote Dunes. Ruiz lives in Lyon, and Marsh in Bern."
    questions = {
        "Where does the author of Dunes live?": "Bern",
        "Who lives further west?": "Ana Ruiz",
    }
    assert all(verify(reply, context=source, question=q).ok for q, reply in questions.items())
