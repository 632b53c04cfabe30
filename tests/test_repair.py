import json
from typing import Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invoices import ASK, GOOD, INVENTED_TOTAL, INVOICE, PROMPT, ROWS, Invoice, Itemised, Row
from pydantic import BaseModel, Field, model_validator

from cove_core import Cove, Finding, Policy, Reply, ScriptedModel

CUT_OFF = json.dumps(GOOD)[:-3]
MILL = (
    "The mill was built in 1841 by the Harwell Company. It ground barley until 1932. "
    "The town bought it in 1974 and opened a library there."
)


def run(*replies, policy=None, **changes):
    model = ScriptedModel(replies)
    return Cove(model, policy=policy).run(**{**ASK, **changes}), model


def purposes(report):
    return [call.purpose for call in report.calls]


@pytest.mark.parametrize(
    "patch",
    ['{"total": 99.6}', "Total: 99.60", "99.60", '```json\n{"total": "99.60"}\n```', GOOD],
)
def test_an_invented_total_is_mended_however_the_patch_is_written(patch):
    report, model = run(INVENTED_TOTAL, patch)
    assert (report.verdict, report.value) == ("pass", Invoice(**GOOD))
    assert purposes(report) == ["answer", "field_repair"]
    (edit,) = [edit for edit in report.edits if edit.code == "field_repair"]
    assert (edit.path, edit.before) == ("total", 412.75)
    assert "- vendor" not in model.prompts[1]


def test_a_resent_object_cannot_spoil_a_right_field():
    report, _ = run({**GOOD, "date": "2026-14-45"}, {**GOOD, "number": "LT-00000"})
    assert report.unwrap() == Invoice(**GOOD)


def test_a_missing_field_is_asked_for_alone():
    report, model = run({k: v for k, v in GOOD.items() if k != "number"}, {"number": "LT-88213"})
    assert report.unwrap() == Invoice(**GOOD)
    assert model.requests[1].purpose == "field_repair"


@pytest.mark.parametrize(
    "patch",
    [
        {"items[1].amount": 29},
        {"amount": 29},
        {**GOOD, "items": [{**ROWS[0], "name": "X"}, ROWS[1]]},
    ],
)
def test_a_field_in_a_nested_list_is_mended(patch):
    bad = {**GOOD, "items": [ROWS[0], {**ROWS[1], "amount": "some"}]}
    report, model = run(bad, patch, schema=Itemised)
    assert report.unwrap() == Itemised(**GOOD, items=ROWS)
    assert "Wood chisel" in model.prompts[1].split("earlier answer")[1]


def test_a_resent_list_of_another_length_does_not_shift_rows():
    bad = {**GOOD, "items": [{**ROWS[0], "amount": "some"}, ROWS[1]]}
    report, _ = run(bad, {**GOOD, "items": ROWS[1:]}, schema=Itemised, policy=Policy(max_calls=2))
    assert report.verdict == "fail"


def test_a_long_source_is_sent_as_passages():
    terms = "".join(f"Clause {n}: goods stay our property until paid for.\n" for n in range(300))
    report, model = run(INVENTED_TOTAL, {"total": 99.6}, context=terms + INVOICE + terms)
    assert report.verdict == "pass"
    assert "Total due 99.60" in model.prompts[1]
    assert len(model.prompts[1]) < 1500


def test_only_the_values_that_the_checks_accept_are_kept():
    bad = {**INVENTED_TOTAL, "number": "ZZ-1"}
    report, _ = run(bad, {"total": 99.6, "number": "QQ-2"}, policy=Policy(max_calls=2))
    assert (report.verdict, report.value.total, report.value.number) == ("review", 99.6, "ZZ-1")


def test_a_repeated_value_is_no_proof_and_ends_the_run():
    report, _ = run(INVENTED_TOTAL, {"total": 412.75}, policy=Policy(max_calls=5))
    assert (report.verdict, len(report.calls)) == ("review", 2)


def test_a_second_wrong_value_is_named_in_the_next_request():
    report, model = run(INVENTED_TOTAL, {"total": 501.5}, {"total": 99.6})
    assert report.unwrap() == Invoice(**GOOD)
    assert "501.5" in model.prompts[2]


def test_a_worse_attempt_never_replaces_a_better_one():
    report, _ = run(INVENTED_TOTAL, "no idea", '{"total": 9')
    assert (report.verdict, report.value.total, len(report.calls)) == ("review", 412.75, 3)


def test_null_is_no_repair_where_the_source_offers_a_value():
    class Optional(BaseModel):
        vendor: str | None

    report, _ = run({"vendor": "Larkfeld Tols Ltd"}, {"vendor": None}, schema=Optional)
    assert (report.verdict, report.value.vendor) == ("review", "Larkfeld Tols Ltd")


class Span(BaseModel):
    label: str
    low: int
    high: int


class OrderedSpan(Span):
    @model_validator(mode="after")
    def ordered(self):
        if self.low > self.high:
            raise ValueError("low must not be above high")
        return self


@pytest.mark.parametrize(
    "knowledge",
    [
        {"schema": OrderedSpan},
        {"schema": Span, "rules": [lambda span: span.low <= span.high]},
        {"schema": Span, "rules": [lambda span: span.low <= span.high or "low is too large"]},
        {"schema": Span, "rules": [lambda s: s.low < 5 or Finding("too_big", "low", "Lower it.")]},
    ],
)
def test_a_broken_rule_reopens_only_the_fields_that_it_concerns(knowledge):
    model = ScriptedModel(
        [{"label": "a", "low": 9, "high": 3}, {"label": "b", "low": 1, "high": 3}]
    )
    report = Cove(model).run("Invent a range.", **knowledge)
    assert report.unwrap().model_dump() == {"label": "a", "low": 1, "high": 3}


@pytest.mark.parametrize("first", [CUT_OFF, Reply(CUT_OFF, "length")])
def test_a_cut_off_reply_is_redone(first):
    report, model = run(first, GOOD)
    assert (report.unwrap(), purposes(report)) == (Invoice(**GOOD), ["answer", "regenerate"])
    assert "cut off" in model.prompts[1]
    assert model.requests[1].max_tokens is None


@pytest.mark.parametrize(
    ("cut", "policy", "wanted"),
    [
        ("It ground barley. " * 20, Policy(), "in at most 30 words"),
        ("It ground barley. " * 20, Policy(reply_tokens=80), "more compactly"),
        ("It ground", Policy(), "more compactly"),
    ],
)
def test_cut_off_prose_is_asked_for_in_a_length_that_fits(cut, policy, wanted):
    model = ScriptedModel([Reply(cut, "length"), "It ground barley."])
    assert Cove(model, policy=policy).run("What did the mill do?", context=MILL).ok
    assert wanted in model.prompts[1]


def test_the_token_limit_rises_only_if_cove_set_it():
    _, model = run(CUT_OFF, GOOD, policy=Policy(reply_tokens=40))
    assert [request.max_tokens for request in model.requests] == [40, 80]


def test_a_cut_off_reply_is_not_redone_without_its_prompt():
    report = Cove(ScriptedModel([])).run("", reply=CUT_OFF, schema=Invoice)
    assert [finding.code for finding in report.findings] == ["truncated"]


def test_a_wrong_step_is_redone_with_the_error():
    model = ScriptedModel(["12 × 7 = 74. The answer is 74.", "12 × 7 = 84. The answer is 84."])
    report = Cove(model).run("A tray holds 12 eggs. How many eggs are on 7 trays?")
    assert (report.verdict, purposes(report)) == ("pass", ["answer", "regenerate"])
    assert "84" in model.requests[1].messages[-1]["content"]


def test_a_model_that_refused_is_not_asked_again():
    report, _ = run("I'm sorry, but I can't help with that.")
    assert (report.verdict, report.findings[0].code) == ("fail", "refusal")


def test_low_confidence_alone_spends_no_call():
    report, _ = run(GOOD, policy=Policy(min_confidence=1))
    assert (report.verdict, report.findings[0].code) == ("review", "low_confidence")


@pytest.mark.parametrize(
    ("replies", "models"),
    [
        ([INVENTED_TOTAL, {"total": 501.5}], ["small", "small", "large"]),
        (["I'm sorry, but I can't help with that."], ["small", "large"]),
    ],
)
def test_the_fallback_takes_the_last_try(replies, models):
    small, large = ScriptedModel(replies, name="small"), ScriptedModel([GOOD], name="large")
    report = Cove(small, fallback=large).run(**ASK)
    assert (report.verdict, [call.model for call in report.calls]) == ("pass", models)


@pytest.mark.parametrize(
    ("rewrite", "middle"),
    [
        ("1. It ground barley until 1932.", " It ground barley until 1932."),
        ("It ground barley until 1932.", " It ground barley until 1932."),
        (
            "The mill was built in 1841. It ground barley until 1932.",
            " It ground barley until 1932.",
        ),
        ("1. DELETE", ""),
    ],
)
def test_only_the_unsupported_claim_is_redone(rewrite, middle):
    first = "The mill was built in 1841. It ground barley until 1958. The town bought it in 1974."
    report = Cove(ScriptedModel([first, rewrite])).run("Summarise the text.", context=MILL)
    assert purposes(report) == ["answer", "claim_repair"]
    assert report.unwrap() == f"The mill was built in 1841.{middle} The town bought it in 1974."


def test_snap_to_source_is_opt_in_and_costs_no_call():
    misspelt = {**GOOD, "vendor": "Larkfeld Tools Ltd"}
    report, _ = run(misspelt, policy=Policy(snap_to_source=True))
    assert (report.unwrap(), report.edits[-1].code) == (Invoice(**GOOD), "snap_to_source")
    assert run(misspelt, policy=Policy(max_calls=1))[0].value.vendor == "Larkfeld Tools Ltd"


@pytest.mark.parametrize(
    ("wrong", "context"),
    [
        ({"number": "LT-88231"}, INVOICE),
        ({"total": 99.5}, INVOICE),
        ({"vendor": "Larkfield Toils Ltd"}, INVOICE + "Larkfield Tails Ltd\n"),
    ],
)
def test_snap_leaves_numbers_identifiers_and_ties_alone(wrong, context):
    report, _ = run(
        {**GOOD, **wrong}, context=context, policy=Policy(snap_to_source=True, max_calls=1)
    )
    assert (report.verdict, report.edits) == ("review", [])


def test_a_providers_error_is_raised_as_it_is_with_the_attempts_so_far():
    outage = ConnectionError("down")
    with pytest.raises(ConnectionError) as raised:
        run(INVENTED_TOTAL, outage)
    assert raised.value is outage
    assert (outage.cove_report.verdict, outage.cove_report.value.total) == ("review", 412.75)


class Issue(BaseModel):
    severity: Literal["critical", "major", "minor"]
    path: str = Field(pattern=r"^[\w./-]+\.\w+$")
    line: int = Field(ge=1)
    description: str


class CodeReview(BaseModel):
    pr_number: int
    summary: str
    issues: list[Issue]


def test_a_code_review_is_extracted_end_to_end():
    thread = (
        "Review of pull request #4127\n"
        "src/db/query.py line 58: the filter is pasted into the SQL. This must be fixed.\n"
        "src/api/views.py line 203: the import of os is unused."
    )
    issues = [
        {"severity": "critical", "path": "src/db/query.py", "line": 58, "description": "Injection"},
        {"severity": "minor", "path": "src/api/views.py", "line": 203, "description": "Dead code"},
    ]
    right = {"pr_number": 4127, "summary": "One security hole and a tidy-up.", "issues": issues}
    first = {**right, "issues": [{**issues[0], "severity": "blocker"}, {**issues[1], "line": 230}]}
    model = ScriptedModel([first, {"issues[0].severity": "Critical"}, {"issues[1].line": 203}])
    report = Cove(model).run("Extract the review.", schema=CodeReview, context=thread)
    assert report.unwrap() == CodeReview(**right)
    assert purposes(report) == ["answer", "field_repair", "field_repair"]


scalars = st.one_of(st.none(), st.integers(-5, 500), st.text("abLT-8 ", max_size=8))
rows = st.fixed_dictionaries(dict.fromkeys(ROWS[0], scalars))
rewrites = st.fixed_dictionaries(
    dict.fromkeys(GOOD, scalars) | {"items": st.lists(rows, min_size=1, max_size=3)}
)


@given(st.integers(0, 1), st.sampled_from(["quantity", "amount"]), rewrites, st.booleans())
def test_a_field_repair_never_changes_another_path(row, key, rewrite, mends):
    bad = {**GOOD, "items": [dict(item) for item in ROWS]}
    bad["items"][row][key] = "several"
    if mends and row < len(rewrite["items"]):
        rewrite["items"][row][key] = ROWS[row][key]
    model = ScriptedModel([bad, rewrite])
    data = (
        Cove(model, policy=Policy(max_calls=2)).run(PROMPT, schema=Itemised, context=INVOICE).data
    )
    data["items"][row][key] = "several"
    assert data == bad


@pytest.mark.parametrize("patch", [{"[1].amount": 29}, {"amount": 29}, ROWS, ROWS[1], "29"])
def test_a_row_of_a_top_level_list_is_mended(patch):
    report, _ = run([ROWS[0], {**ROWS[1], "amount": "some"}], patch, schema=list[Row])
    assert report.unwrap() == [Row(**row) for row in ROWS]


def test_a_field_given_twice_stays_a_failure_until_the_model_settles_it():
    twice = json.dumps(GOOD)[:-1] + ', "total": 83.0}'
    assert run(twice, {"vendor": "X"}, policy=Policy(max_calls=2))[0].verdict == "fail"
    assert run(twice, GOOD)[0].unwrap() == Invoice(**GOOD)


def test_json_with_no_schema_is_repaired_by_field_and_stays_text():
    report, _ = run(INVENTED_TOTAL, {"total": 99.6}, schema=None)
    assert (json.loads(report.unwrap()), report.data) == (GOOD, GOOD)


def test_a_sentence_is_redone_in_a_script_without_spaces():
    source = "这座磨坊建于1841年。它一直磨大麦到1932年。镇政府在1974年买下了它。"
    model = ScriptedModel([source.replace("1932", "1958"), "好的。它一直磨大麦到1932年。"])
    assert Cove(model).run("请总结这段文字。", context=source, task="summary").unwrap() == source
