"""The HTML view shows how sure COVE is of each field and claim."""

import json
import re
from pathlib import Path

import pytest
from invoices import GOOD, INVOICE, Invoice

from cove_core import Report, verify


def figures(page):
    return re.findall(r'class="cove-confidence"[^>]*>([^<]*)<', page)


@pytest.mark.parametrize(
    ("reply", "schema", "context"),
    [
        (json.dumps({**GOOD, "total": 1.23}), Invoice, INVOICE),
        (
            "The mill opened in 1932. It has 9 floors.",
            None,
            "The mill opened in 1932 with 4 floors.",
        ),
    ],
)
def test_each_field_and_claim_shows_its_figure(reply, schema, context):
    report = verify(reply, schema, context=context)
    expected = sorted(f"{evidence.confidence:.2f}" for evidence in report.evidence)
    assert len(set(expected)) > 1
    assert sorted(figures(report.to_html())) == sorted(figures(report._repr_html_())) == expected


def test_a_report_that_was_saved_without_figures_shows_none():
    saved = Path(__file__).with_name("fixtures") / "format-1" / "report.json"
    assert figures(Report.from_json(saved.read_text()).to_html()) == []
