"""How the adapter calls LangChain's models, and reads what they give."""

import json
import re
from urllib.parse import urlsplit

import pytest
from chains import Replays, calls, chat, rejects
from invoices import GOOD, INVENTED_TOTAL, INVOICE, PROMPT, Invoice
from langchain_core.caches import InMemoryCache
from langchain_core.globals import set_llm_cache
from langchain_core.messages import AIMessage
from langchain_openai import AzureChatOpenAI, OpenAI
from spies import Recording
from wire import HEAD, USAGE, Hangs, Raw, Says

from cove_core import Policy
from cove_langchain import CoveRunnable

ASK = f"{PROMPT}\n\n{INVOICE}"
TEXT = json.dumps(GOOD)
ONE_CALL = Policy(max_calls=1)
WRAPPERS = [
    lambda llm: llm,
    lambda llm: llm.bind(seed=1),
    lambda llm: llm.bind(seed=1).with_retry(),
    lambda llm: llm.with_fallbacks([Replays(replies=[])]),
]


def run(llm, policy=None, partials=False):
    *_, report = CoveRunnable(llm, schema=Invoice, policy=policy, partials=partials).stream(ASK)
    return report


def codes(report):
    return [fault.code for fault in report.faults]


@pytest.fixture
def as_openai(server, monkeypatch):
    """Count the loopback server as one of OpenAI's own hosts."""
    host = re.compile(re.escape(urlsplit(server.url).hostname))
    monkeypatch.setattr("cove_langchain.model._OPENAI_HOSTS", host)


def test_text_is_read_from_among_other_blocks():
    blocks = [
        {"type": "reasoning", "reasoning": json.dumps(INVENTED_TOTAL)},
        {"type": "text", "text": TEXT[:20]},
        {"type": "text", "text": TEXT[20:]},
    ]
    assert run(Replays(replies=[AIMessage(blocks)])).value == Invoice(**GOOD)


@pytest.mark.parametrize("partials", [False, True])
@pytest.mark.parametrize("arguments", [GOOD, repr(GOOD)])
def test_the_arguments_of_a_tool_call_are_the_answer_even_if_untidy(server, arguments, partials):
    llm = chat(server.script(calls(("Invoice", arguments)))).bind_tools([Invoice])
    report = run(llm, partials=partials)
    assert (report.value, len(report.calls)) == (Invoice(**GOOD), 1)


@pytest.mark.parametrize("partials", [False, True])
def test_cut_off_arguments_are_never_closed(server, partials):
    llm = chat(server.script(calls(("Invoice", TEXT[:-3])))).bind_tools([Invoice])
    assert codes(run(llm, ONE_CALL, partials)) == ["truncated"]


def test_a_second_tool_call_is_checked_too(server):
    server.script(calls(("Invoice", GOOD), ("Invoice", INVENTED_TOTAL)))
    assert run(chat(server).bind_tools([Invoice]), ONE_CALL).verdict == "review"


@pytest.mark.parametrize(
    "metadata",
    [
        {"finish_reason": "length"},
        {"finish_reason": "MAX_TOKENS"},
        {"stop_reason": "max_tokens"},
        {"stopReason": "max_tokens"},
        {"done_reason": "length"},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_each_providers_word_for_a_cut_off_reply(metadata):
    llm = Replays(replies=[AIMessage("The total is 9", response_metadata=metadata)])
    assert codes(CoveRunnable(llm, policy=ONE_CALL).invoke(ASK)) == ["truncated"]


@pytest.mark.parametrize(
    "message",
    [
        AIMessage("", additional_kwargs={"refusal": "Not this one."}),
        AIMessage([{"type": "refusal", "refusal": "Not this one."}]),
        AIMessage("Not this one.", response_metadata={"stop_reason": "refusal"}),
    ],
)
def test_each_form_of_refusal_is_not_asked_again(message):
    report = run(Replays(replies=[message]))
    assert (codes(report), len(report.calls)) == (["refusal"], 1)


def test_missing_usage_is_none():
    [call] = run(Replays(replies=[GOOD])).calls
    assert (call.input_tokens, call.output_tokens, call.finish_reason) == (None, None, None)


def test_a_plain_llm_gets_bare_text_and_gives_its_finish_reason_and_usage(server):
    choice = {"index": 0, "text": "The total is 9", "finish_reason": "length"}
    server.script(Raw({**HEAD, "object": "text_completion", "choices": [choice], "usage": USAGE}))
    llm = OpenAI(model="plain", base_url=server.url, api_key="none")
    report = CoveRunnable(llm, policy=ONE_CALL).invoke(ASK)
    assert server.requests[0]["prompt"][0].startswith(PROMPT)
    [call] = report.calls
    assert (codes(report), call.model, call.input_tokens) == (["truncated"], "plain", 11)


@pytest.mark.parametrize("wrap", WRAPPERS)
@pytest.mark.parametrize("where", ["model", "global"])
def test_only_the_answer_may_come_from_the_cache(server, wrap, where):
    llm = chat(server.script(GOOD), cache=InMemoryCache() if where == "model" else None)
    policy = Policy(consistency="always", sample_temperatures=None)
    set_llm_cache(InMemoryCache() if where == "global" else None)
    try:
        reports = [run(wrap(llm), policy) for _ in range(2)]
    finally:
        set_llm_cache(None)
    assert [call.purpose for call in reports[1].calls] == ["answer", "sample"]
    assert len(server.requests) == 3


def test_sampling_is_left_alone_by_default(server):
    run(chat(server.script(INVENTED_TOTAL, GOOD)))
    assert [sorted(request) for request in server.requests] == [["messages", "model", "stream"]] * 2


@pytest.mark.parametrize("wrap", [*WRAPPERS, lambda llm: llm.bind(temperature=1, max_tokens=900)])
def test_the_policys_sampling_reaches_a_wrapped_model_and_leaves_it_unchanged(server, wrap):
    llm = chat(server.script(GOOD), temperature=0.9)
    run(wrap(llm), Policy(temperature=0, reply_tokens=300))
    [request] = server.requests
    assert (request["temperature"], request["max_completion_tokens"]) == (0, 300)
    assert (llm.temperature, llm.max_tokens) == (0.9, None)


def test_the_models_own_token_limit_is_never_raised(server):
    run(chat(server.script(GOOD), max_tokens=80), Policy(reply_tokens=300))
    assert server.requests[0]["max_completion_tokens"] == 80


def test_a_rejected_temperature_is_not_sent_again(server):
    llm = chat(server.script(rejects("temperature"), GOOD), model="gpt-5")
    cove = CoveRunnable(llm, schema=Invoice, policy=Policy(temperature=0))
    assert cove.invoke(ASK).ok and cove.invoke(ASK).ok
    assert ["temperature" in request for request in server.requests] == [True, False, False]


def test_the_users_own_rejected_setting_is_their_error(server):
    with pytest.raises(Exception, match="temperature"):
        run(chat(server.script(rejects("temperature")), temperature=0.2), Policy(temperature=0))
    assert len(server.requests) == 2


def test_a_time_budget_bounds_a_model_that_has_no_time_out(server):
    assert codes(run(chat(server.script(Hangs)), Policy(max_seconds=0.2))) == ["budget_spent"]


@pytest.mark.parametrize("partials", [False, True])
def test_schema_mode_is_used_on_openai_and_a_cut_is_still_a_report(server, as_openai, partials):
    report = run(chat(server.script(Says(TEXT[:30], "length"), GOOD)), partials=partials)
    assert report.value == Invoice(**GOOD)
    assert (report.calls[0].reply, report.calls[0].finish_reason) == (TEXT[:30], "length")
    assert server.requests[0]["response_format"]["json_schema"]["schema"]["required"] == list(GOOD)


def test_schema_mode_gives_way_to_the_users_own_tools_and_format(server, as_openai):
    llm, own = chat(server.script(GOOD)), {"type": "json_object"}
    run(llm.bind_tools([Invoice]))
    run(llm.bind(response_format=own))
    assert [request.get("response_format") for request in server.requests] == [None, own]


def test_a_rejected_schema_mode_is_dropped(server, as_openai):
    assert run(chat(server.script(rejects("response_format"), GOOD))).ok
    assert ["response_format" in request for request in server.requests] == [True, False]


def test_a_reply_that_the_models_own_parser_rejects_is_still_read(server):
    report = run(chat(server.script(f"```json\n{TEXT}\n```")).bind(response_format=Invoice))
    assert (report.value, len(report.calls)) == (Invoice(**GOOD), 1)


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_the_memory_knows_a_wrapped_model_by_the_providers_name(server, wrap):
    azure = AzureChatOpenAI(
        azure_endpoint=server.origin, azure_deployment="prod", api_version="1", api_key="none"
    )
    memory = Recording()
    for llm in (chat(server.script(GOOD)), azure, chat(server).bind(model="other")):
        CoveRunnable(wrap(llm), schema=Invoice, memory=memory).invoke(ASK)
    assert memory.models == ["wire", "prod", "other"]
