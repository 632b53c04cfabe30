import io

import pytest
from PIL import Image

from cove_core import Cove, Passage, Policy, ScriptedModel, SubprocessRunner, UsageError, verify

EMPTY = ["", [], (), " \n", ["", ""], [Passage("")]]
SCHEMA = {"type": "object", "properties": {"total": {"type": ["number", "null"]}}}


@pytest.mark.parametrize("policy", [Policy(), Policy.paper(), Policy(task_metrics=False)])
@pytest.mark.parametrize("context", EMPTY)
@pytest.mark.parametrize(
    ("reply", "schema"),
    [
        ("Refunds take 45 days.", None),
        ("Yes.", None),
        ("45日です。", None),
        ('{"total": 0}', SCHEMA),
    ],
)
def test_an_empty_source_supports_nothing(reply, schema, context, policy):
    report = verify(reply, schema, context=context, policy=policy)
    assert report.verdict == "review" and "no_source" in [f.code for f in report.faults]


def test_an_empty_source_costs_no_repair():
    report = Cove(ScriptedModel(["It takes 45 days."])).run("How long?", context=[])
    assert (report.verdict, len(report.calls)) == ("review", 1)


@pytest.mark.parametrize(
    ("reply", "schema"),
    [
        ("I don't know.", None),
        ("The context does not say how long refunds take.", None),
        ('{"total": null}', SCHEMA),
    ],
)
def test_an_answer_may_decline_when_its_source_is_empty(reply, schema):
    assert verify(reply, schema, context="").ok


def test_giving_no_source_at_all_is_no_fault():
    assert verify("Refunds take 45 days.").verdict == "unchecked"


def test_a_rule_says_nothing_about_an_image_that_was_not_read():
    Image.new("RGB", (8, 8)).save(picture := io.BytesIO(), "PNG")
    options = {"images": [picture.getvalue()], "policy": Policy(ocr=False)}
    assert verify('{"total": 9}', SCHEMA, rules=[lambda v: True], **options).verdict == "unchecked"


TESTS = ["assert add(2, 3) == 5"]


def test_tests_without_a_runner_are_refused_before_any_call():
    model = ScriptedModel(["def add(a, b):\n    return a * b"])
    with pytest.raises(UsageError, match="runner"):
        Cove(model).run("Write add(a, b).", tests=TESTS)
    assert not model.prompts


@pytest.mark.parametrize(
    "reply", ["```js\nconst add = (a, b) => a * b;\n```", "x = 1\n" * 20_000], ids=["js", "long"]
)
def test_code_on_which_the_tests_could_not_run_is_no_pass(reply):
    report = verify(reply, tests=TESTS, policy=Policy(runner=SubprocessRunner()))
    assert "tests_not_run" in [fault.code for fault in report.faults]


def test_tests_are_not_dropped_for_another_task():
    with pytest.raises(UsageError, match="code"):
        verify("5", task="qa", tests=TESTS, policy=Policy(runner=SubprocessRunner()))
