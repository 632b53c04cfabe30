"""Diffs, rows, code in other languages, money, labels and rewrites."""

import csv
import io
import json
from pathlib import Path
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from cove_core import Cove, Policy, Quoted, ScriptedModel, SubprocessRunner, verify

ANSWERS = Path(__file__).parent.parent / "benchmarks/answers"
LABELLED = {
    row["id"]: row
    for name in ("diffs", "rows", "code", "money", "labels")
    for row in map(json.loads, (ANSWERS / f"{name}.jsonl").read_text("utf-8").splitlines())
}
# Only their meaning is wrong, which no parser can tell.
BEYOND_A_PARSER = {"code-07", "diffs-10", "labels-07", "money-12", "rows-17", "rows-27", "rows-35"}
DIFF = LABELLED["diffs-01-right"]["context"]


@pytest.mark.parametrize(
    "id", [id for id in LABELLED if id.removesuffix("-wrong") not in BEYOND_A_PARSER]
)
def test_a_labelled_answer_gets_its_verdict(id):
    row = LABELLED[id]
    report = verify(row["reply"], context=row.get("context"), question=row["question"])
    assert report.ok == row["correct"], report


class Issue(BaseModel):
    file_path: str
    line_number: Annotated[int, Quoted]
    severity: str
    description: str


class Review(BaseModel):
    summary: str
    issues: list[Issue]


def review(
    line=42,
    severity="high",
    summary="One query is unsafe.",
    wording="`query` allows SQL injection.",
):
    issues = [
        {
            "file_path": "shop/orders.py",
            "line_number": line,
            "severity": severity,
            "description": wording,
        },
        {
            "file_path": "b/shop/settings.py",
            "line_number": 4,
            "severity": "low",
            "description": "A leaked key.",
        },
    ]
    return {"summary": summary, "issues": issues}


@pytest.mark.parametrize(
    "diff", [DIFF, DIFF.replace("\n", "\r\n"), f"Review this:\n```diff\n{DIFF}```\nThanks!"]
)
def test_the_evidence_points_at_the_line(diff):
    report = verify(review(), Review, context=diff)
    span = next(claim.span for claim in report.evidence if claim.path == "issues[0].line_number")
    assert report.verdict == "pass" and span.metadata == {"file": "shop/orders.py", "line": 42}
    assert diff[span.start : span.end].startswith("+    query = ")


@pytest.mark.parametrize("line", [-1, 0, 50, 99999])
def test_a_wrong_line_gets_the_right_one_as_its_suggestion(line):
    (fault,) = verify(review(line), Review, context=DIFF).faults
    assert (fault.code, fault.path) == ("wrong_line", "issues[0].line_number")
    assert fault.suggestion in ("42", "43")


def sampled(*replies):
    cove = Cove(ScriptedModel(replies), policy=Policy(consistency="always"))
    return [
        call.purpose for call in cove.run("Review this diff.", schema=Review, context=DIFF).calls
    ]


def test_samples_agree_in_any_order_and_wording():
    other = review(
        summary="Security needs attention before this can ship.", wording="Unescaped input."
    )
    other["issues"].reverse()
    assert sampled(review(), other) == ["answer", "sample"]


@pytest.mark.parametrize("change", [{"line": 43}, {"severity": "medium"}])
def test_another_line_or_severity_is_a_dispute(change):
    assert sampled(review(), review(**change), review()) == ["answer", "sample", "dispute"]


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows([("id", "amount"), *rows])
    return text.getvalue()


FORMS = [
    repr,
    as_csv,
    lambda rows: json.dumps([{"id": id, "amount": amount} for id, amount in rows]),
    lambda rows: "| id | amount |\n|---|---|\n" + "".join(f"| {a} | {b} |\n" for a, b in rows),
]


@settings(max_examples=30)
@given(st.lists(st.integers(20, 900), min_size=3, max_size=12), st.sampled_from(FORMS))
def test_a_sum_is_over_all_the_rows_in_any_form(amounts, form):
    def verdict(total):
        context = form(list(enumerate(amounts, 1)))
        return verify(
            f"The total is {total}.", context=context, question="What is the total amount?"
        ).verdict

    assert (verdict(sum(amounts)), verdict(sum(amounts[:-1]))) == ("pass", "review")


def test_the_users_runner_is_called_for_any_language():
    ran, code = [], "function add(a, b) { return a * b; }"
    ask = {"question": "Write a JavaScript function add.", "tests": ["assert(add(2, 3) == 5)"]}
    report = verify(
        f"```js\n{code}\n```", **ask, policy=Policy(runner=lambda *job: ran.append(job) or "6")
    )
    assert ran == [(f"{code}\n", *ask["tests"])] and report.faults[0].code == "test_failed"
    report = verify(code, **ask, policy=Policy(runner=SubprocessRunner()))
    assert report.faults[0].code == "tests_not_run"


@pytest.mark.parametrize(
    ("prompt", "reply", "is_right"),
    [
        ("Which agent should handle this?\n\nI was charged twice.", "BillingAgent", True),
        ("Rate the urgency from 1 to 10.\n\nThe server has been down for 3 hours.", "8", True),
        ("Fix the spelling: See you on wendesday.", "See you on Wednesday.", True),
        ("Classify as billing, technical or sales: I was charged twice.", "Refunds", False),
        ("Classify as billing, technical or sales: I want to pay, or to leave.", "billing", True),
        ("Translate into German: Good morning.", "Guten Morgen.", True),
        (
            "Translate into German: Your parcel is on its way.",
            "Votre colis est en route vers vous.",
            False,
        ),
    ],
)
def test_a_request_may_hold_its_own_material(prompt, reply, is_right):
    assert Cove(ScriptedModel([])).observe(prompt, reply).ok == is_right
