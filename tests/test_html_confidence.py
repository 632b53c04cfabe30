"""The HTML view shows how sure COVE is of each field and claim."""

import json
import re
from pathlib import Path

import pytest
from invoices import GOOD, INVOICE, Invoice

from cove_core import Report, verify
from cove_core.apps.cli.terminal import show_report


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
    expected = sorted(f"{min(evidence.confidence, 0.99):.2f}" for evidence in report.evidence)
    assert len(set(expected)) > 1
    assert sorted(figures(report.to_html())) == sorted(figures(report._repr_html_())) == expected


def test_a_report_that_was_saved_without_figures_shows_none():
    saved = Path(__file__).with_name("fixtures") / "format-1" / "report.json"
    assert figures(Report.from_json(saved.read_text()).to_html()) == []


def test_a_high_confidence_is_never_shown_as_a_certainty(capsys):
    report = verify(json.dumps(GOOD), Invoice, context=INVOICE)
    for part in (report, *report.evidence):
        part.confidence = 0.996
    show_report(report)
    for shown in (report.to_html(), str(report), capsys.readouterr().out):
        assert "0.99" in shown and "1.00" not in shown
