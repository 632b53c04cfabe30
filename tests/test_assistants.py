"""Answers in a conversation: its roles, citations, actions and verified streaming."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from invoices import ASK, GOOD, INVENTED_TOTAL

from cove_core import (
    Citation,
    Correction,
    Cove,
    Passage,
    Policy,
    Reply,
    ScriptedModel,
    Verified,
    verify,
    without_unsupported,
)

REFUNDS = "Refunds take 5 to 10 business days. Vouchers are valid for 12 months."
PETS = "Cats travel in the cabin for €55. Refunds of that fee are not possible."
PAGES = [
    Passage(REFUNDS, {"source": "refunds.pdf", "page": 4}),
    Passage(PETS, {"source": "pets.pdf", "page": 7}),
]
BOOKING = "Book 2 seats on LH401 for Ana Silva."


def user(text):
    return {"role": "user", "content": text}


def tool(result, name="book", arguments='{"flight": "LH401"}', **outcome):
    call = {"id": "c", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": result, **outcome},
    ]


def codes(reply, *conversation, **options):
    report = Cove(ScriptedModel([])).observe(conversation or "Tell me.", reply, **options)
    assert report.verdict != "unchecked"
    return [fault.code for fault in report.faults]


@pytest.mark.parametrize(
    "turns",
    [
        tool('{"status": "error", "error": "card_declined", "flight": "LH401"}'),
        tool("The card was declined.", status="error"),
        tool("Not today.", status="rejected"),
        tool("ok", arguments='{"flight": "UA960"}'),
        tool("LH401 has seats.", name="search_flights"),
        [{"role": "assistant", "content": "Shall I book LH401?"}, user("Yes.")],
    ],
)
def test_a_deed_needs_a_call_that_did_it(turns):
    assert "action_not_done" in codes("I've booked LH401.", user(BOOKING), *turns)


def test_a_deed_that_was_done_or_is_denied_passes():
    assert codes("Done! I've booked LH401 for Ana Silva.", user(BOOKING), *tool("ok")) == []
    failed = tool('{"error": "card_declined"}')
    assert (
        codes("Sorry, the card was declined. I haven't booked LH401.", user(BOOKING), *failed) == []
    )


def test_what_a_user_supposes_is_no_evidence_and_what_they_state_is():
    looked_up = tool(REFUNDS, name="search")
    assert codes("Yes, 45 days.", user("Do refunds take 45 days?"), *looked_up) == [
        "unsupported_number"
    ]
    history = [
        user("I'm Marta Okoye, and my order is 88213."),
        {"role": "assistant", "content": "It takes 3 weeks."},
    ]
    ask = [*history, user("When is my refund?")]
    assert (
        codes(
            "Marta Okoye, refunds for order 88213 take 5 to 10 business days.",
            *ask,
            context=REFUNDS,
        )
        == []
    )
    assert codes("Refunds take 21 days.", *ask, context=REFUNDS) == ["unsupported_number"]


@pytest.mark.parametrize(
    "lead", ["Use the following pieces of retrieved context.", "You are helpful."]
)
def test_the_system_message_is_evidence_with_no_label(lead):
    turns = {"role": "system", "content": f"{lead}\n\n{REFUNDS}"}, user("How long must I wait?")
    assert codes("Refunds take 5 to 10 business days.", *turns) == []
    assert codes("Refunds take **3 business days**.", *turns) == ["unsupported_number"]


@pytest.mark.parametrize("wrong", ["Your reference is QX7P2N.", "Your seat is 23A."])
def test_a_code_must_match_exactly(wrong):
    source = "Your reference is QX7P2M. Your seat is 23C."
    assert codes(wrong, context=source) == ["unsupported_name"]
    assert codes(source, context=source) == []


@pytest.mark.parametrize(
    ("mark", "is_right"),
    [
        ("[1]", True),
        ("[2]", False),
        ("[7]", False),
        ("(refunds.pdf, p. 4)", True),
        ("(refunds.pdf, p. 9)", False),
        ("(pets.pdf)", False),
        ("(terms.pdf)", False),
    ],
)
def test_a_citation_names_a_passage_that_says_it(mark, is_right):
    found = codes(f"Refunds take 5 to 10 business days {mark}.", context=PAGES)
    assert found == ([] if is_right else ["wrong_citation"])


def test_a_providers_citation_is_checked_too():
    claim = "Refunds take 5 to 10 business days."
    for index, expected in enumerate([[], ["wrong_citation"]]):
        block = {
            "type": "text",
            "text": claim,
            "citations": [{"cited_text": "Refunds", "document_index": index}],
        }
        assert codes(Reply.of_message([block]), context=PAGES) == expected
    assert not verify(claim, context=PAGES, citations=[Citation(claim, passage=5)]).ok


def test_a_report_adds_citations_from_its_evidence():
    report = verify("Hello! Cats travel for €55. Vouchers are valid for 12 months.", context=PAGES)
    assert (
        report.with_citations()
        == "Hello! Cats travel for €55 [2]. Vouchers are valid for 12 months [1]."
    )
    assert verify(report.with_citations(), context=PAGES).verdict == "pass"


def test_prose_in_a_field_is_checked_as_prose():
    assert codes(json.dumps({"answer": "Refunds take 45 days."}), context="Refunds take 10 days.")
    assert not codes(
        json.dumps({"answer": "You get refunds in 10 days."}), context="Refunds take 10 days."
    )


@pytest.mark.parametrize(
    ("reply", "source"),
    [
        ("## Key Takeaways\nRefunds take 5 to 10 business days.", REFUNDS),
        ("I apologize for the Confusion. Refunds take 5 to 10 business days.", REFUNDS),
        ("We ship to the United States.", "We ship to the USA."),
        (
            "A pram doesn't count against bags.",
            "A pram does not count against bags, but it can count against weight.",
        ),
        ("".join(f"第{n}号仓库存有{n + 200}箱货物。" for n in range(100)),) * 2,
    ],
    ids=range(5),
)
def test_the_ways_of_an_assistant_raise_no_alarm(reply, source):
    assert codes(reply, context=source) == []


@pytest.mark.parametrize("evasion", ["I don't know.", "My previous answer was incorrect."])
def test_a_repair_that_evades_is_no_pass(evasion):
    report = Cove(ScriptedModel(["Refunds take 45 days.", evasion, evasion])).run(
        "How long?", context=REFUNDS
    )
    assert (report.verdict, report.value) == ("review", "Refunds take 45 days.")


def test_no_format_is_added_to_a_question():
    for question in ("Can I refund a disputed payment?", "How long does a refund take?"):
        assert (
            Cove(ScriptedModel([]))
            .prepare(question, context=REFUNDS)[0]["content"]
            .endswith(question)
        )


def test_an_answer_can_lose_just_its_unsupported_sentences():
    report = verify("Vouchers are valid for 12 months. Refunds take 45 days.", context=REFUNDS)
    assert without_unsupported(report) == "Vouchers are valid for 12 months."
    assert without_unsupported(verify("Hello! Refunds take 45 days.", context=REFUNDS)) is None


@settings(max_examples=20)
@given(st.integers(1, 30))
def test_a_gate_releases_the_same_sentences_however_they_are_cut(size):
    text = "Refunds take 5 to 10 business days. [1] Vouchers are valid for 12 months."
    text += "\nCats cost €99. Bye."
    gate = Cove(ScriptedModel([])).gate("Tell me.", context=PAGES)
    released = "".join(
        p.text for at in range(0, len(text), size) for p in gate.add(text[at : at + size])
    )
    assert text.startswith(released) and "€99" not in released
    assert size > 10 or released.rstrip().endswith("12 months.")


def streamed(*replies, max_calls=3, **ask):
    cove = Cove(ScriptedModel(replies), policy=Policy(max_calls=max_calls))
    *events, final = cove.stream(
        **(ask or {"prompt": "Tell me.", "context": REFUNDS}), verified=True
    )
    return events, final.report


def test_what_a_stream_released_is_the_final_text_or_is_corrected():
    wrong = "Vouchers are valid for 12 months. Refunds take 45 days. Goodbye!"
    events, report = streamed(wrong, "1. Refunds take 5 to 10 business days.")
    assert len(events) == 2 and "".join(event.text for event in events) == report.value
    events, _ = streamed(wrong, max_calls=1)
    assert [type(event) for event in events] == [Verified, Correction]


def test_a_stream_releases_each_field_once_it_is_right():
    events, _ = streamed(INVENTED_TOTAL, {"total": 99.6}, **ASK)
    assert [(event.path, event.value) for event in events] == list(GOOD.items())
