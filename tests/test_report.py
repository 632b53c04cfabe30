import dataclasses
import json
import pickle
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invoices import ASK, GOOD, INVENTED_TOTAL, INVOICE, Invoice
from pydantic import BaseModel, Field, field_validator

from cove_core import Cove, Passage, Report, ScriptedModel, UsageError, verify


def test_a_repaired_report_round_trips_through_json():
    context = [Passage(INVOICE, {"page": 2})]
    report = Cove(ScriptedModel([INVENTED_TOTAL, GOOD])).run(**{**ASK, "context": context})
    loaded = Report.from_json(report.to_json())
    assert (loaded, loaded.value) == (report, GOOD)
    assert loaded.evidence[0].span.metadata == {"page": 2}
    assert Report.from_json(report.to_json(), schema=Invoice).value == report.value


def test_validators_and_aliases_apply_once_when_a_report_is_typed_again():
    class Price(BaseModel):
        cents: Decimal = Field(alias="euros")

        @field_validator("cents")
        @classmethod
        def in_cents(cls, euros):
            return euros * 100

    report = verify('{"euros": "1.25"}', Price)
    assert Report.from_json(report.to_json(), schema=Price).value.cents == 125


@given(st.text(st.characters()), st.sampled_from([None, Invoice, list[int]]))
def test_the_report_on_any_text_round_trips(reply, schema):
    report = verify(reply, schema, context=INVOICE)
    assert Report.from_json(report.to_json().encode()) == report


def test_metadata_that_is_not_json_is_saved_as_text():
    context = Passage(INVOICE, {"reader": object, "score": float("nan")})
    saved = verify(json.dumps(GOOD), Invoice, context=context).to_dict()
    assert json.loads(json.dumps(saved, allow_nan=False)) == saved


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a saved"),
        ("[]", "not a saved"),
        ('{"format": 99}', "Upgrade"),
        ('{"format": 1, "verdict": "maybe"}', "damaged"),
    ],
)
def test_what_is_not_a_report_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        Report.from_json(text)


def test_printing_a_report_cannot_drive_the_terminal():
    report = verify("x", rules=[lambda text: "bad \x1b[2J"])
    assert "\x1b" not in str(report) and "rule_broken" in str(report)


def test_printing_a_report_gives_its_verdict_its_evidence_and_its_changes():
    report = Cove(ScriptedModel([INVENTED_TOTAL, GOOD])).run(**ASK)
    assert str(report).splitlines() == [
        f"pass (confidence {report.confidence:.2f}): 4 quoted, 2 calls",
        "  field_repair at total: 412.75 -> 99.6",
    ]


def test_a_report_shows_its_source_but_never_saves_it():
    report = Cove(ScriptedModel([GOOD])).run(**ASK)
    assert "Wood chisel" in report.to_html() and "Wood chisel" in report._repr_html_()
    for saved in (report.to_json(), pickle.dumps(report), dataclasses.asdict(report), repr(report)):
        assert "Wood chisel" not in str(saved)
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_loaded_report_marks_only_a_source_that_is_still_the_same():
    loaded = Report.from_json(verify(json.dumps(GOOD), Invoice, context=INVOICE).to_json())
    assert "14 May 2026" in loaded.to_html() and "<mark" not in loaded.to_html()
    assert loaded.to_html(context=INVOICE).count("<mark") == 4
    assert "<mark" not in loaded.to_html(context=f"Moved. {INVOICE}")


def test_a_regenerated_answer_shows_the_reply_that_it_replaced():
    report = Cove(ScriptedModel(["No idea.", GOOD])).run(**ASK)
    assert "<del>No idea.</del>" in report.to_html()


def test_a_cell_stays_small_and_keeps_what_is_doubted():
    filler = "Nothing of note stands on this line.\n" * 5_000
    names = [f"Part{number}" for number in range(300)]
    context = f"{filler}Parts: {', '.join(names)}\n{filler}"
    reply = json.dumps({"part_names": [*names, "Zebra crossing"]})
    cell = verify(reply, dict[str, list[str]], context=context, task="document")._repr_html_()
    assert len(cell) < 100_000 and "Zebra crossing" in cell and ">Part0</mark>" in cell
    assert "202 more rows are left out" in cell and "characters left out" in cell


@given(st.text(st.characters()), st.sampled_from([None, Invoice, list[int]]))
def test_the_report_on_any_text_can_be_shown(text, schema):
    report = verify(f"<i>{text}", schema, context=f"{text}<i>\x1b\ud800")
    assert report.to_html().isascii()
    assert not any(raw in report._repr_html_().encode() for raw in (b"<i>", b"\x1b"))
