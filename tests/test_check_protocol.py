import asyncio
import json

import numpy as np
import pytest
from invoices import GOOD, INVENTED_TOTAL, INVOICE, Invoice

from cove_core import (
    Clear,
    Cove,
    Evidence,
    Finding,
    Instead,
    Policy,
    ScriptedModel,
    Signal,
    UsageError,
    verify,
)


def check(data=GOOD, **options):
    return verify(json.dumps(data), Invoice, context=INVOICE, **options)


def codes(report):
    return [finding.code for finding in report.faults]


def test_a_check_sees_the_claims_their_spans_and_the_earlier_signals():
    seen = {}

    def first(answer):
        yield Signal("mine", 0.5, "total")

    def second(answer):
        seen["spans"] = {claim.path: claim.span.text for claim in answer.claims}
        seen["signals"] = answer.signals

    check(checks=[first, second])
    assert seen["spans"]["vendor"] == GOOD["vendor"] and seen["spans"].keys() == GOOD.keys()
    assert Signal("mine", 0.5, "total") in seen["signals"] and len(seen["signals"]) > 1


def test_a_signal_moves_its_own_claim_and_the_answer():
    plain, moved = check(), check(checks=[lambda answer: [Signal("mine", -1.5, "total")]])
    changed = [a.path for a, b in zip(plain.evidence, moved.evidence, strict=True) if a != b]
    assert changed == ["total"] and moved.confidence < plain.confidence


@pytest.mark.parametrize(("severity", "verdict"), [("error", "review"), ("warning", "pass")])
def test_a_doubt_counts_only_through_the_confidence(severity, verdict):
    doubt = Finding("odd", "total", "It looks odd.", severity, certain=False)
    report = check(checks=[lambda answer: [doubt]])
    assert report.verdict == verdict and report.confidence < check().confidence
    assert check(checks=[lambda answer: [doubt]], policy=Policy(min_confidence=0)).ok
    assert doubt.severity == severity


def clear_all(answer):
    for finding in answer.findings:
        yield Clear(finding)


def test_a_check_can_clear_a_doubt():
    assert check(INVENTED_TOTAL).verdict == "review"
    report = check(INVENTED_TOTAL, checks=[clear_all])
    assert (report.verdict, report.findings) == ("pass", [])
    assert "unsupported" not in [claim.status for claim in report.evidence]


def test_no_check_can_clear_a_certain_fault():
    report = verify("2 + 2 = 5", task="math", checks=[clear_all])
    assert {"wrong_step", "check_error"} <= set(codes(report))


def test_a_check_can_replace_a_built_in_one():
    def ledger(answer):
        yield Evidence("total", answer.value.total, "derived", signals={"ledger": 3.0})

    report = check(INVENTED_TOTAL, checks=[Instead("fields", ledger)])
    assert report.verdict == "pass" and [claim.path for claim in report.evidence] == ["total"]
    with pytest.raises(UsageError, match="fields, "):
        check(checks=[Instead("feilds", ledger)])


async def returning(answer):
    await asyncio.sleep(0)
    return [Finding("mine", "total", "No.")]


async def yielding(answer):
    await asyncio.sleep(0)
    yield Finding("mine", "total", "No.")


async def raising(answer):
    raise ConnectionError


@pytest.mark.parametrize(
    ("own", "code"), [(returning, "mine"), (yielding, "mine"), (raising, "check_error")]
)
async def test_an_async_check_works_in_every_driver(own, code):
    cove = Cove(lambda messages: json.dumps(GOOD), policy=Policy(repair=False))
    options = {"schema": Invoice, "context": INVOICE, "checks": [own]}
    reports = check(checks=[own]), cove.run("Go.", **options), await cove.arun("Go.", **options)
    assert [codes(report) for report in reports] == [[code]] * 3


async def test_an_async_check_runs_on_the_callers_own_loop():
    loops = []

    async def noting(answer):
        loops.append(asyncio.get_running_loop())

    await Cove(ScriptedModel(["Hello."])).arun("Greet me.", checks=[noting])
    assert loops == [asyncio.get_running_loop()]


def yields_a_finding(value):
    yield Finding("mine", "total", "Too much.")


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        (yields_a_finding, "mine"),
        (lambda value: [Finding("mine", "total", "Too much.")], "mine"),
        (lambda value: ["Too much."], "rule_broken"),
        (lambda value: [True, False], "rule_broken"),
        (lambda value: (False, "Too much."), "rule_broken"),
        (lambda value: np.float64(value.total) < 0, "rule_broken"),
        (lambda value: {"ok": False}, "check_error"),
        (lambda value: 0.1, "check_error"),
        (lambda value: ValueError("Too much."), "check_error"),
    ],
)
def test_a_rules_result_is_honoured_or_is_an_error(rule, code):
    assert codes(check(rules=[rule])) == [code]


@pytest.mark.parametrize("outcome", [[], (True, "Fine."), np.True_, iter(())])
def test_a_rule_may_hold_in_any_of_those_forms(outcome):
    assert check(rules=[lambda value: outcome]).verdict == "pass"


@pytest.mark.parametrize("result", [False, True, "No.", 0, [Signal("mine", float("nan"))]])
def test_a_check_whose_result_has_no_meaning_is_no_pass(result):
    assert codes(check(checks=[lambda answer: result])) == ["check_error"]


def test_the_words_of_a_checks_error_reach_neither_the_report_nor_the_model():
    def look_up(value):
        raise ConnectionError("postgres://app:hunter2@db")

    model = ScriptedModel([GOOD])
    report = Cove(model).run("Extract.", schema=Invoice, context=INVOICE, rules=[look_up])
    assert codes(report) == ["check_error"] and "ConnectionError" in report.faults[0].message
    assert "hunter2" not in report.to_json() and len(model.prompts) == 1
