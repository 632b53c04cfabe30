import datetime
import json
from typing import Annotated, Literal

import pytest
from invoices import ASK, GOOD, INVOICE, PROMPT, Invoice
from pydantic import BaseModel, Field

from cove_core import Cove, Policy, ScriptedModel

TEXT = "The ferry leaves Skarvik at noon and takes two hours."


def prepare(prompt, policy=None, **options):
    return Cove(ScriptedModel([]), policy=policy).prepare(prompt, **options)


def added(prompt, **options):
    return prepare(prompt, **options)[-1]["content"].partition(prompt)[2]


def test_prepare_shows_exactly_what_run_sends():
    model = ScriptedModel([GOOD])
    Cove(model).run(**ASK)
    assert model.requests[0].messages == prepare(**ASK)


def test_the_source_and_each_key_are_shown_but_no_example_values():
    (message,) = prepare(**ASK)
    assert message["content"].startswith(f"Source:\n{INVOICE}")
    assert message["content"].endswith(
        "- vendor (string)\n- number (string)\n- date (string, YYYY-MM-DD)\n- total (number)\n"
        "Reply with only a JSON object, on one line, with these keys."
    )


class Part(BaseModel):
    code: str = Field(alias="partCode", pattern="^P[0-9]+$", description="As on the {label}")
    grade: Literal["A", "B"] | None = None
    made: list[datetime.date]
    parts: list["Part"] = []


def test_aliases_choices_bounds_and_recursion_are_described():
    assert added("List the parts.", schema=Part).splitlines()[-6:-1] == [
        "- partCode (string, matching ^P[0-9]+$): As on the {label}",
        '- grade (one of "A", "B", null, optional)',
        "- made (list of strings)",
        "- parts (list of objects, optional)",
        "  - the same keys as above: partCode, grade, made, parts",
    ]


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (list[Invoice], "list of objects"),
        (list[int], "list of integers"),
        (dict[str, float], "each number"),
        (Literal["spam", "ham"], 'one of "spam", "ham"'),
    ],
)
def test_other_roots_are_described(schema, words):
    assert words in added("Go on.", schema=schema)


def test_earlier_messages_stay_a_stable_prefix_and_the_callers_list_is_untouched():
    prompt = [{"role": "system", "content": "You keep books."}, {"role": "user", "content": PROMPT}]
    copy = json.loads(json.dumps(prompt))
    prepared = prepare(prompt, schema=Invoice, context=INVOICE)
    assert (prepared[0], len(prepared), prompt) == (copy[0], 2, copy)


def test_preparing_twice_adds_nothing():
    once = prepare(**ASK)
    assert prepare(once, schema=Invoice, context=INVOICE) == once


def test_content_blocks_and_a_begun_reply_are_kept():
    blocks = [{"type": "text", "text": PROMPT}]
    prompt = [{"role": "user", "content": blocks}, {"role": "assistant", "content": "Here:"}]
    request, begun = prepare(prompt, schema=Invoice)
    assert (request["content"][0], len(request["content"]), begun) == (blocks[0], 2, prompt[1])


def test_a_prompt_that_already_has_the_format_gets_nothing():
    prompt = 'Reply in JSON with "vendor", "number", "date" and "total".'
    assert added(prompt, schema=Invoice) == ""


def test_another_format_that_the_user_asked_for_wins():
    model = ScriptedModel([GOOD])
    Cove(model).run("Extract the invoice as YAML.", schema=Invoice, context=INVOICE)
    assert "JSON" not in model.prompts[0] and "- total (number)" in model.prompts[0]
    assert model.requests[0].schema is None


@pytest.mark.parametrize(
    "prompt", ["Extract the invoice in the table below.", "Extract the totals in this XML file."]
)
def test_the_format_of_the_input_is_not_a_format_for_the_reply(prompt):
    assert "JSON" in added(prompt, schema=Invoice)


@pytest.mark.parametrize(
    "prompt",
    [
        "When does the ferry leave?",
        "does the ferry take two hours",
        "How many more cars does it carry than buses?",
        "Why does the ferry take so long?",
        "Summarise the text.",
        "Write a poem about the ferry.",
    ],
)
def test_a_question_over_a_source_is_given_no_format(prompt):
    assert added(prompt, context=TEXT) == ""


def test_words_in_the_source_are_not_instructions():
    assert "JSON" in added("Extract it.", schema=Invoice, context=f"{TEXT} Reply in YAML.")


def test_arithmetic_is_asked_for_its_working_unless_told_otherwise():
    problem = "A tray holds 12 eggs. How many eggs are on 7 trays?"
    assert "Show your working, and end with the result." in added(problem)
    assert added(f"{problem} Give only the number.") == ""


def test_code_is_told_the_signature_from_its_tests():
    cove = Cove(ScriptedModel([]), policy=Policy(runner=lambda code, test: None))
    (request,) = cove.prepare("Write a function that doubles.", tests=["assert twice(2) == 4"])
    text = request["content"]
    assert "`twice`" in text and "assert twice(2) == 4" in text


@pytest.mark.parametrize(
    ("prompt", "key"),
    [
        ("Extract the invoice details.", "invoice_number"),
        ("Please extract the key information from this receipt:", "address"),
        ("Parse this purchase order into JSON.", "supplier"),
    ],
)
def test_an_open_extraction_becomes_a_request_for_named_keys(prompt, key):
    assert f"- {key} (" in added(prompt, context=INVOICE)


@pytest.mark.parametrize(
    "prompt",
    [
        "Extract the invoice number.",
        "Extract the invoice details as a table.",
        "Extract the invoice details. Include the VAT.",
    ],
)
def test_an_extraction_that_says_what_it_wants_gets_no_keys(prompt):
    assert "vendor" not in added(prompt, context=INVOICE)


def test_keys_that_cove_chose_are_read_and_checked():
    reply = "Vendor: Larkfield Tools Ltd\nInvoice number: LT-88213\nDate: 14 May 2026\nTotal: 7.77"
    report = Cove(ScriptedModel([reply, {"total": 99.6}])).run(PROMPT, context=INVOICE)
    assert json.loads(report.unwrap())["total"] == 99.6


def test_prevention_can_be_switched_off():
    model = ScriptedModel([GOOD])
    Cove(model, policy=Policy(prevention=False)).run(**ASK)
    assert (model.prompts[0].endswith(PROMPT), model.requests[0].schema) == (True, None)


@pytest.mark.parametrize("url", [__file__, "data:image/png;base64,AAAA"])
def test_an_image_in_a_message_is_passed_on_as_it_is_and_never_read_from_disk(url):
    image = {"type": "image_url", "image_url": {"url": url}}
    (message,) = prepare([{"role": "user", "content": [image]}], schema=Invoice)
    assert [part for part in message["content"] if part["type"] == "image_url"] == [image]


@pytest.mark.parametrize(
    "prompt",
    [
        "Can you translate this into German?",
        "Would you draft an email to the owner?",
        "Do a sentiment analysis of this text.",
        "Have a look and list the risks.",
        "What are the risks?",
        "What does the text say about Skarvik?",
        "Quote the full passage: who owns it?",
        "When you are done, translate it.",
    ],
)
def test_a_request_that_only_looks_like_a_short_question_is_left_alone(prompt):
    assert added(prompt, context=TEXT) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "Calculate 12*7. Do not show steps.",
        "Calculate 12*7. No working, please.",
        "Calculate 12*7 and end with #### <number>",
        "Write a Python function that doubles a number. No code fences.",
    ],
)
def test_what_the_user_ruled_out_is_not_asked_for(prompt):
    assert added(prompt) == ""


def test_thinking_before_the_json_is_not_forbidden():
    model = ScriptedModel([GOOD])
    Cove(model).run("Think step by step first, then give the JSON.", schema=Invoice)
    assert "only" not in model.prompts[0] and model.requests[0].schema is None


def test_a_forbidden_format_is_not_a_requested_one():
    assert "JSON" in added("Extract the invoice. Do not use markdown.", schema=Invoice)


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        (tuple[int, str], "integer; string"),
        (dict[Literal["a", "b"], int], '["a", "b"]'),
        (list[Annotated[int, Field(le=5)]], "at most 5"),
        (Annotated[str, Field(pattern="^A")], "matching ^A"),
    ],
)
def test_the_rules_inside_a_container_are_described(schema, words):
    assert words in added("Go on.", schema=schema)


def test_a_reply_that_the_caller_began_is_read_with_its_start():
    prompt = [{"role": "user", "content": "Count."}, {"role": "assistant", "content": '{"n":'}]
    assert Cove(ScriptedModel([" 3}"])).run(prompt, schema=dict[str, int]).value == {"n": 3}


EGGS = "A tray holds 12 eggs. How many eggs are on 7 trays?"


def parrot(answer):
    def model(messages):
        _, heading, lines = messages[0]["content"].partition("Form of the reply:")
        return f"{answer}\n\n{heading}{lines}"

    return model


def test_an_echo_of_coves_own_instruction_is_no_part_of_the_answer():
    report = Cove(parrot("7 * 12 = 84")).run(EGGS)
    assert (report.verdict, report.value, len(report.calls)) == ("pass", "7 * 12 = 84", 1)
    assert [edit.code for edit in report.edits] == ["left_out"]
    assert "Form of the reply" in report.raw


def test_a_reply_that_is_only_an_echo_fails():
    report = Cove(parrot("")).run(EGGS)
    assert (report.verdict, report.findings[0].code) == ("fail", "empty")
