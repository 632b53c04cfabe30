import json

import pytest
from invoices import GOOD, INVENTED_TOTAL, INVOICE, Invoice

from cove_core import Finding, Policy, Score, verify


def check(data=GOOD, **options):
    return verify(json.dumps(data), Invoice, context=INVOICE, **options)


def under_fifty(invoice):
    """The total must be under 50."""
    return invoice.total < 50


@pytest.mark.parametrize("outcome", [True, None, ""])
def test_a_rule_that_holds_changes_nothing(outcome):
    assert check(rules=[lambda invoice: outcome]) == check()


def test_a_broken_rule_is_described_by_its_docstring():
    report = check(rules=[under_fifty])
    assert (report.verdict, report.findings[0].code) == ("review", "rule_broken")
    assert "must be under 50" in report.findings[0].message
    assert report.confidence < 0.5


def test_a_check_sees_the_answer_and_yields_findings_and_scores():
    def in_pounds(answer):
        yield Score("currency", 0.25)
        if "£" not in answer.source and answer.value.total:
            yield Finding("no_currency", "total", "The source names no currency.")

    report = check(checks=[in_pounds])
    assert (report.verdict, report.scores["currency"]) == ("review", 0.25)
    assert report.findings[0].path == "total"


@pytest.mark.parametrize(("severity", "verdict"), [("warning", "pass"), ("fatal", "fail")])
def test_a_findings_severity_decides(severity, verdict):
    report = check(checks=[lambda answer: [Finding("mine", "", "Look.", severity)]])
    assert (report.verdict, report.value is None) == (verdict, verdict == "fail")


@pytest.mark.parametrize("policy", [Policy(), Policy.paper()])
@pytest.mark.parametrize(
    "broken",
    [{"checks": [lambda a: 1 / 0]}, {"rules": [lambda v: v.nope]}, {"checks": [lambda a: [False]]}],
)
def test_a_check_that_raises_never_counts_as_passed(broken, policy):
    report = check(policy=policy, **broken)
    assert (report.verdict, report.findings[0].code) == ("review", "check_error")


def test_an_async_rule_is_awaited():
    async def never(value):
        return False

    assert check(rules=[never]).findings[0].code == "rule_broken"


def test_a_check_that_does_not_apply_leaves_an_answer_unchecked():
    assert verify("Hello.", checks=[lambda answer: None]).verdict == "unchecked"


def test_the_papers_rule_averages_where_the_default_vetoes():
    assert check(INVENTED_TOTAL).verdict == "review"
    assert check(INVENTED_TOTAL, policy=Policy.paper()).verdict == "pass"
    invented = {"vendor": "Nobody", "number": "Z-1", "date": "2001-01-01", "total": 1.11}
    assert check(invented, policy=Policy.paper()).verdict == "review"


def test_the_task_metrics_can_be_switched_off():
    report = check(INVENTED_TOTAL, policy=Policy(task_metrics=False))
    assert (report.verdict, report.scores) == ("pass", {})
