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
        "Facture du 02/07/2024\nDate limite de paiement 15/07/2024",
        {"invoice_date": "2024-07-02"},
        {"invoice_date": "2024-07-15"},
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
    ("BSc, 2013 to 2017", {"graduation_year": 2017}, {"graduation_year": 2013}),
    (
        "Broke after upgrading from 1.5.\nApp version: 1.9",
        {"affected_version": "1.9"},
        {"affected_version": "1.5"},
    ),
]


@pytest.mark.parametrize(("source", "right", "wrong"), ROLES)
def test_a_value_in_another_role_goes_to_review(source, right, wrong):
    reports = [verify(json.dumps(record), dict, context=source) for record in (right, wrong)]
    assert [report.verdict for report in reports] == ["pass", "review"]


def test_the_model_can_be_turned_off():
    source, _, wrong = ROLES[0]
    report = verify(wrong, dict, context=source, policy=Policy(semantic=False))
    assert not any(name.startswith("semantic") for c in report.evidence for name in c.signals)
