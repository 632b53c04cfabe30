"""A repair takes no protection away: system messages, masks, and the user's own errors."""

import json

import pytest
from pydantic import BaseModel, field_validator

from cove_core import Cove, Finding, Policy, Reply, ScriptedModel
from cove_core.text.masks import is_masked

CARD, EMAIL = "4111 1111 1111 4242", "jo.marsh@example.com"
SOURCE = f"Payment of Jo Marsh\nCard number: {CARD}\nEmail: {EMAIL}\nTotal due 99.60"
RULES = [
    {"role": "system", "content": "Be brief. " * 300 + "Hide personal data. " + "Be kind. " * 300},
    {"role": "developer", "content": "Never give out e-mail addresses."},
]
RIGHT = {"card_number": "**** 4242", "email": "j***@example.com", "total": 99.6}
MASKS = ["**** 4242", "XXXX-XXXX-XXXX-4242", "4111 •••• •••• 4242", "[REDACTED]", "<CREDIT_CARD>"]
MILL = "The mill was built in 1841. It ground barley until 1932."


class Payment(BaseModel):
    card_number: str
    email: str
    total: float
    note: str = ""


def run(*replies, policy=None, **options):
    model = ScriptedModel(replies)
    prompt = [*RULES, {"role": "user", "content": "Describe the payment."}]
    options = {"schema": Payment, "context": SOURCE} | options
    return Cove(model, policy=policy).run(prompt, **options), model


def objects_to(path, suggestion, unless):
    """A check that doubts one field, whatever the built-in checks make of it."""

    def check(answer):
        if answer.data[path] != unless:
            yield Finding("odd", path, f"It is {unless}.", suggestion=suggestion, certain=False)

    return check


@pytest.mark.parametrize(
    ("replies", "options", "purpose"),
    [
        ([RIGHT | {"total": "much"}, {"total": 99.6}], {}, "field_repair"),
        ([Reply('{"card_num', "length"), RIGHT], {"policy": Policy(max_calls=2)}, "regenerate"),
        (
            [MILL.replace("1932", "1958"), "1. It ground barley until 1932."],
            {"schema": None, "context": MILL},
            "claim_repair",
        ),
        ([[1, 2], [2, 1], [1, 2]], {"schema": tuple[int, int], "context": None}, "dispute"),
        ([{"a": 1}, {"a": 2}, {"a": 1}], {"schema": dict[str, int], "context": None}, "dispute"),
    ],
)
def test_every_repair_keeps_the_system_messages_whole(replies, options, purpose):
    policy = Policy.harness(task_metrics=False) if purpose == "dispute" else Policy(max_calls=2)
    _, model = run(*replies, **options | {"policy": policy})
    assert model.requests[-1].purpose == purpose
    assert model.requests[-1].messages[:2] == RULES


def test_a_repair_keeps_attachments_and_never_sends_two_user_turns_in_a_row():
    pdf = {"type": "file", "file": {"file_id": "f-1"}}
    ask = {"role": "user", "content": [pdf, {"type": "text", "text": "How many?"}]}
    talk = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hello."}]
    for prompt in ([ask], [*talk, ask]):
        model = ScriptedModel([{"count": "some"}, {"count": 3}])
        Cove(model, policy=Policy(max_calls=2)).run(prompt, schema=dict[str, int])
        messages = model.requests[1].messages
        assert any(pdf in m["content"] for m in messages if isinstance(m["content"], list))
        assert "user user" not in " ".join(message["role"] for message in messages)


@pytest.mark.parametrize("policy", [Policy(), Policy(snap_to_source=True)])
@pytest.mark.parametrize("mask", MASKS)
def test_a_masked_field_costs_no_call_and_stays_masked(mask, policy):
    checks = [objects_to("card_number", CARD, unless=CARD)]
    report, _ = run(RIGHT | {"card_number": mask}, checks=checks, policy=policy)
    assert (report.value.card_number, len(report.calls)) == (mask, 1)


@pytest.mark.parametrize("mask", MASKS)
def test_the_repair_of_another_field_neither_shows_nor_takes_the_clear_value(mask):
    first = RIGHT | {"card_number": mask, "total": "much"}
    report, model = run(first, {"card_number": CARD, "email": EMAIL, "total": 99.6})
    assert report.data == RIGHT | {"card_number": mask}
    assert CARD not in model.prompts[1] and EMAIL not in model.prompts[1]


@pytest.mark.parametrize("clear", [CARD, CARD.replace(" ", ""), CARD.replace(" ", "-")])
@pytest.mark.parametrize("mask", MASKS)
def test_the_clear_value_cannot_come_back_in_another_field(mask, clear):
    first = RIGHT | {"card_number": mask, "note": ["paid", "late"]}
    report, _ = run(first, {"note": f"Paid by {clear}."}, policy=Policy(max_calls=2))
    assert report.data == first


@pytest.mark.parametrize(
    ("note", "is_kept"), [("Paid by Jo Marsh.", False), ("Paid to Quay Ltd, late.", True)]
)
def test_a_label_may_hide_a_name_so_no_repair_brings_a_new_one(note, is_kept):
    first = RIGHT | {"card_number": "[REDACTED]", "note": ["paid", "late"]}
    report, _ = run(first, {"note": note}, policy=Policy(max_calls=2))
    assert (report.data["note"] == note) == is_kept


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("start", ["", "Jo Marsh made a payment. "])
def test_a_rewritten_sentence_keeps_its_mask(mask, start):
    first = f"{start}The total due on card {mask} is 41.20."
    clear = f"The total due on card {CARD} is 99.60."
    report, model = run(first, clear, clear, schema=None)
    assert (report.verdict, report.value) == ("review", first)
    assert CARD not in model.requests[1].messages[-1]["content"]


def test_an_answer_that_is_redone_keeps_the_masks_of_the_one_that_was_cut_off():
    cut = Reply(json.dumps(RIGHT)[:-5], "length")
    report, _ = run(cut, RIGHT | {"card_number": CARD}, RIGHT)
    assert report.data == RIGHT


def test_two_clear_samples_do_not_outvote_a_mask():
    clear = RIGHT | {"card_number": CARD}
    report, _ = run(RIGHT, clear, clear, policy=Policy.harness())
    assert report.data == RIGHT


@pytest.mark.parametrize(
    "text",
    ["***-**-1234", "xxx-xx-1234", "138****5678", "张**", "ends ...4242", "j**@x.com", "Redacted"],
)
def test_a_mask_is_recognised(text):
    assert is_masked(text)


@pytest.mark.parametrize(
    "text",
    ["***bold***", "**价格**：5", "x**2", "a\n***\nb", "XXXL", "Super Bowl XXX", "[1]", "<TOTAL>"],
)
def test_emphasis_powers_and_placeholders_are_no_masks(text):
    assert not is_masked(text)


class Guarded(BaseModel):
    total: float
    tags: list[str]

    @field_validator("tags")
    @classmethod
    def known(cls, tags):
        if tags:
            raise ConnectionError("postgres://app:hunter2@db")
        return tags


def crashes(_):
    raise ConnectionError("postgres://app:hunter2@db")


@pytest.mark.parametrize(
    ("total", "options"),
    [
        (99.6, {"schema": Guarded}),
        ("much", {"schema": Guarded}),
        (41.2, {"schema": None, "rules": [crashes]}),
        (41.2, {"schema": None, "checks": [crashes]}),
    ],
)
def test_an_error_in_the_users_code_costs_no_call(total, options):
    report, _ = run({"total": total, "tags": ["Jo Marsh"]}, **options)
    assert (report.ok, report.data["tags"]) == (False, ["Jo Marsh"])
    assert "check_error" in [fault.code for fault in report.faults]


def test_an_error_that_only_a_repaired_value_meets_ends_the_run():
    report, model = run(
        {"total": 99.6, "tags": {"a": {"b": 1}, "c": 2}}, {"tags": ["Jo"]}, schema=Guarded
    )
    assert (report.ok, len(report.calls)) == (False, 2)
    assert "hunter2" not in "".join(model.prompts)


def test_an_empty_source_costs_no_call():
    report, _ = run(RIGHT, context="", rules=[lambda payment: "The total is too high."])
    assert (report.verdict, len(report.calls)) == ("review", 1)
