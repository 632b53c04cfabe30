"""Which fields have to stand in the source: by their names, by the request and by markers."""

import json
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from cove_core import Cove, Derived, Free, Policy, Quoted, verify

REVIEW = "The Aero 2 blender from Voltix cracked in a week. I paid 89 euros and want a refund."
DIFF = """\
--- a/shop/cart.py
+++ b/shop/cart.py
@@ -10,3 +10,4 @@ def total(items):
-    return sum(i.price for i in items)
+    return sum(i.price * i.qty for i in items) / len(items)"""


def check(answer, schema=None, source=REVIEW, question=None):
    return verify(
        json.dumps(answer), schema or {"type": "object"}, context=source, question=question
    )


def faulty(report):
    return [f.path for f in report.faults if f.code != "low_confidence"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (None, {"sentiment": "Negative", "stars": 1, "is_refund": True, "topics": ["Durability"]}),
        (None, {"product": "Aero 2", "summary": "Broke fast.", "word_count": 17, "language": "en"}),
        (None, {"answer": "No", "reasoning": "It lasted 7 days.", "confidence": 0.93}),
        (None, {"brand": "Voltix", "suggested_price": 59, "translation_de": "Der Mixer"}),
        (None, {"scores": {"clarity": 4, "anger": 8}, "tags": ["Home Appliances"]}),
        ("Route this ticket.", {"department": "Customer Care", "product": "Aero 2", "sla": 24}),
        ("Write a reply.", {"subject": "Your Refund", "body": "We are sorry.", "name": "Sam"}),
        ("Translate the details into German.", {"product": "Mixer Aero 2", "brand": "Voltix"}),
        ("Generate two similar test reviews.", {"product": "Breeze 9", "price": 41}),
        ("Extract the complaint.", {"defect": "cracking", "title": "Cracked Blender"}),
    ],
)
def test_a_judgement_or_an_invention_raises_no_alarm(question, answer):
    assert faulty(check(answer, question=question)) == []


def test_facts_are_still_checked_among_judgements():
    answer = {"sentiment": "negative", "brand": "Voltix", "product": "Nimbus 5", "price": 98}
    assert faulty(check(answer, question="Classify this review.")) == ["product", "price"]


def test_a_code_review_may_say_anything_but_must_name_a_real_file():
    issue = {"file": "shop/cart.py", "line": 10, "severity": "high", "title": "Division By Zero"}
    issue |= {"description": "Fails on 0 items.", "fix": "if not items: return 0"}
    assert faulty(check({"issues": [issue]}, None, DIFF, "Review this diff.")) == []
    wrong = [issue, {**issue, "file": "shop/order.py"}]
    assert faulty(check({"issues": wrong}, None, DIFF, "Review this diff.")) == ["issues[1].file"]


class Part(BaseModel):
    name: str


class Marked(BaseModel):
    summary: Annotated[str, Quoted]
    brand: Annotated[str, Free]
    price: Annotated[float | None, Derived]
    parts: Annotated[list[Part], Free]
    tags: list[Annotated[str, Quoted]]


def test_markers_override_the_names_and_reach_the_children():
    answer = {"summary": "It broke.", "brand": "Acme", "price": 97, "parts": [{"name": "Jug"}]}
    report = check({**answer, "tags": ["refund", "kitchen"]}, Marked)
    assert faulty(report) == ["summary", "tags[1]"]
    assert [e.status for e in report.evidence[1:4]] == ["unchecked"] * 3


def test_a_json_schema_takes_the_same_markers_and_a_child_overrides_its_parent():
    properties = {"note": {"x-cove": "quoted"}, "brand": {}}
    schema = {"type": "object", "x-cove": "free", "properties": properties}
    assert faulty(check({"note": "It melted.", "brand": "Acme"}, schema)) == ["note"]


def test_a_default_need_not_be_in_the_source_and_an_example_is_a_placeholder():
    properties = {"city": {"default": "Oslo"}, "brand": {"examples": ["Acme"]}}
    report = check({"city": "Oslo", "brand": "Acme"}, {"type": "object", "properties": properties})
    assert [(f.path, f.code) for f in report.faults] == [("brand", "placeholder")]


def test_with_no_source_every_field_is_unchecked():
    report = check({"name": "Orla", "pets": [{"age": 3}], "notes": []}, source=None)
    assert [(e.path, e.status) for e in report.evidence] == [
        ("name", "unchecked"),
        ("pets[0].age", "unchecked"),
        ("notes", "unchecked"),
    ]


@pytest.mark.parametrize(
    ("prompt", "answer", "expected"),
    [
        ("Invent a character.", {"name": "Orla Finch", "age": 41}, []),
        (
            "Give the capital of France and its population.",
            {"country": "France", "city": "Paris", "population": 2_100_000},
            [],
        ),
        (
            "Who wrote Emma, and when?",
            {"title": "Emma", "author": "Jane Austen", "date": "1815-12-23"},
            [],
        ),
        ("A recipe for 4 with leeks", {"serves": 4, "name": "Leek Soup", "calories": 210}, []),
        (
            "Extract the facts about the first Moon landing.",
            {"date": "1969-07-20", "name": "Apollo 11"},
            [],
        ),
        (
            "Plan a trip.\n- 3 days\n- to Rome\n- 2 adults\n- by train",
            {"city": "Rome", "adults": 2, "budget": 900},
            [],
        ),
        ("Extract: Jason is 25 years old", {"name": "Jason", "age": 52}, ["age"]),
        ("Jason is 25 years old", {"name": "Jason", "age": 52}, ["age"]),
        (
            "What is the total on this receipt?\nTea 2.50\nTotal 2.50\nCash 5.00",
            {"total": 5},
            ["total"],
        ),
        (
            "Pine Cafe\n2 May 2024\nTea 2.50\nTotal 2.50\n\nAs JSON.",
            {"vendor": "Pine Cafe", "total": 3.5},
            ["total"],
        ),
    ],
)
def test_a_prompt_is_a_source_only_if_it_holds_a_document(prompt, answer, expected):
    cove = Cove(lambda messages: json.dumps(answer), policy=Policy(max_calls=1))
    assert faulty(cove.run(prompt, schema={"type": "object"})) == expected


KEY_NAMES = (
    "total tax date due_date time address company vendor defendants email phone id items name "
    "quantity price amount subtotal currency x"
)
FRAGMENTS = (
    "Total|Cash|Change|Tax|Ltd|Tel|Street|Defendant|Ann Lee|Bill to|12|0|3.50|1,200|1e999|-|(|)|:"
    '|, |\n|\t| |14/06/2024|May|16:42|90210|İ|ß|ﬁ|\u0301|合計|{|}|"|x@y.z|²|٣'
)
KEYS, PIECES = st.sampled_from(KEY_NAMES.split()), st.sampled_from(FRAGMENTS.split("|"))
TEXTS = st.lists(PIECES, max_size=30).map(" ".join) | st.lists(PIECES, max_size=8).map("".join)


@given(TEXTS, st.data())
def test_any_answer_gets_true_spans_and_no_check_fails(source, data):
    cuts = st.integers(0, len(source))
    slices = st.tuples(cuts, cuts).map(lambda cut: source[min(cut) : max(cut)])
    values = slices | TEXTS | st.floats(allow_nan=False, allow_infinity=False) | st.integers()
    rows = st.dictionaries(KEYS, values | st.none(), max_size=5)
    answer = data.draw(st.dictionaries(KEYS, values | st.lists(rows | values, max_size=3)))
    report = check(answer, source=source)
    assert [f.message for f in report.findings if f.code == "check_error"] == []
    for span in (s for e in report.evidence for s in (e.span, e.nearest) if s):
        assert source[span.start : span.end] == span.text
