import json
from typing import Literal

import openai
import pytest
from chains import Replays, calls, chat
from invoices import GOOD, INVENTED_TOTAL, INVOICE, Invoice
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware, wrap_model_call
from langchain.agents.structured_output import (
    ProviderStrategy,
    StructuredOutputValidationError,
    ToolStrategy,
)
from langchain.tools import ToolRuntime
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, create_model, field_validator
from spies import Recording
from wire import RATE_LIMITED, Says

from cove_core import Policy
from cove_langchain import CoveCallbackHandler, CoveMiddleware

ASK = "What is due on invoice LT-88213?"
FETCH = calls(("fetch", {"number": "LT-88213"}))
ANSWER = "The total due is 99.60."
WRONG_ANSWER = "The total due is 412.75."
NO_TOTAL = {key: value for key, value in GOOD.items() if key != "total"}
ONE_CALL = Policy(max_calls=1)


@pytest.fixture
def ran():
    return []


@pytest.fixture
def agent(server, ran):
    @tool
    def fetch(number: str, copy: Literal["original", "duplicate"] = "original") -> str:
        """Fetch an invoice."""
        ran.append((number, copy))
        return INVOICE

    def build(*replies, outer=None, tools=(fetch,), inner=(), **settings):
        middleware = [outer or CoveMiddleware(), *inner]
        return create_agent(chat(server.script(*replies)), tools, middleware=middleware, **settings)

    return build


@pytest.fixture(params=["sync", "async"])
def ask(request):
    async def run(agent, question=ASK, config=None):
        given = {"messages": [("user", question)]}
        if request.param == "sync":
            return agent.invoke(given, config)
        return await agent.ainvoke(given, config)

    return run


def final_verdict(state):
    last = [message for message in state["messages"] if message.type == "ai"][-1]
    return last.response_metadata["cove"]["verdict"]


async def test_a_good_run_costs_no_extra_call_and_sends_the_same_requests(server, agent, ask, ran):
    reports = []
    cove = CoveMiddleware(on_report=reports.append)
    state = await ask(agent(FETCH, ANSWER, system_prompt="Be brief.", outer=cove))
    assert (state["messages"][-1].text, ran) == (ANSWER, [("LT-88213", "original")])
    assert final_verdict(state) == "pass"
    assert reports[-1].evidence[0].span.metadata["tool"] == "fetch"
    assert state["messages"][1].response_metadata["cove_tools"]["fetch-0"]["verdict"] == "pass"

    await ask(agent(FETCH, ANSWER, system_prompt="Be brief.", outer=AgentMiddleware()))
    assert server.requests[:2] == server.requests[2:]


async def test_bad_arguments_are_repaired_before_the_tool_runs_once(server, agent, ask, ran):
    bad = calls(("fetch", {"number": "LT-88213", "copy": "second"}))
    state = await ask(agent(bad, {"copy": "duplicate"}, ANSWER))
    assert ran == [("LT-88213", "duplicate")]
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "ai"]
    _, repair, last = server.requests
    assert "tools" not in repair and "second" not in json.dumps(last["messages"])


async def test_untidy_arguments_cost_no_call(server, agent, ask, ran):
    await ask(agent(calls(("fetch", "{'number': 'LT-88213',}")), ANSWER))
    assert (ran, len(server.requests)) == ([("LT-88213", "original")], 2)


@pytest.mark.parametrize("arguments", [{"copy": "original"}, '{"number": "LT-88'])
async def test_a_call_that_stays_bad_is_not_run_and_its_sibling_is(agent, ask, ran, arguments):
    both = calls(("fetch", {"number": "LT-88213"}), ("fetch", arguments))
    state = await ask(agent(both, ANSWER, outer=CoveMiddleware(policy=ONE_CALL)))
    assert ran == [("LT-88213", "original")]
    results = {m.tool_call_id: m for m in state["messages"] if m.type == "tool"}
    assert (results["fetch-0"].status, results["fetch-1"].status) == ("success", "error")
    assert "not run" in results["fetch-1"].text
    assert state["messages"][-1].text == ANSWER


@pytest.mark.parametrize("decision", ["approve", "edit"])
def test_a_held_call_runs_only_if_a_person_edits_it(agent, ran, decision):
    person = HumanInTheLoopMiddleware({"fetch": True})
    settings = {"inner": [CoveMiddleware(policy=ONE_CALL)], "checkpointer": InMemorySaver()}
    built = agent(calls(("fetch", {})), ANSWER, outer=person, **settings)
    thread = {"configurable": {"thread_id": "1"}}
    built.invoke({"messages": [ASK]}, thread)
    edited = {"name": "fetch", "args": {"number": "LT-88213"}}
    resume = Command(resume={"decisions": [{"type": decision, "edited_action": edited}]})
    result = built.invoke(resume, thread)["messages"][2]
    assert (len(ran), "not run" in result.text) == ((1, False) if decision == "edit" else (0, True))


async def test_cut_off_arguments_are_asked_for_again(agent, ask, ran):
    await ask(agent(calls(("fetch", '{"number": "LT-88')), {"number": "LT-88213"}, ANSWER))
    assert ran == [("LT-88213", "original")]


@pytest.mark.parametrize(
    ("question", "arguments"),
    [
        ("What's the weather in the capital of France?", {"query": "Paris weather", "limit": 5}),
        ("Find papers on bees from the last 2 years.", {"query": "honeybee research", "limit": 10}),
        ("Top three hotels near me, I'm at 12 Elm Road", {"query": "hotels Elm Road", "limit": 3}),
    ],
)
def test_arguments_that_the_model_may_choose_raise_no_alarm(server, agent, question, arguments):
    @tool
    def search(query: str, limit: int) -> str:
        """Search the web."""
        return "Nothing was found."

    built = agent(calls(("search", arguments)), "Nothing was found.", tools=[search])
    state = built.invoke({"messages": [question]})
    assert state["messages"][1].response_metadata["cove_tools"]["search-0"]["codes"] == []
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("question", "arguments"),
    [
        ("What is 17 * 23 + 4?", {"a": 17, "b": 23}),
        ("Ann has 12 boxes of 8 pens and sells half. How many are left?", {"a": 96, "b": 0.5}),
        ("Write a Python function `add(a, b)` and save it.", {"path": "add.py", "text": "x = ("}),
        ("Summarize the report and save it.", {"path": "/tmp/summary.txt", "text": ""}),
        ("Email Bob that the 3pm meeting moved to Friday.", {"text": "Hi Bob, see you on Friday."}),
        (
            "Book a table for two tomorrow at 7pm",
            {"date": "2026-05-15", "time": "19:00", "size": 2},
        ),
        ("Save a reply to a complaint.", {"text": "I'm sorry, but I can't help with that."}),
        ("What time is it?", {}),
    ],
)
@pytest.mark.parametrize("after_a_result", [False, True])
def test_the_arguments_of_a_step_are_not_judged_as_the_answer(
    server, agent, question, arguments, after_a_result
):
    fields = {name: (type(value), ...) for name, value in arguments.items()}
    schema = create_model("Arguments", **fields)
    step = StructuredTool.from_function(
        lambda **_: "Done.", name="step", description="A step.", args_schema=schema
    )
    read = StructuredTool.from_function(lambda: INVOICE, name="read", description="Read.")
    replies = [calls(("read", {}))] * after_a_result + [calls(("step", arguments)), "Done."]
    cove = CoveMiddleware(policy=ONE_CALL)
    state = agent(*replies, tools=[step, read], outer=cove).invoke({"messages": [question]})
    assert state["messages"][-3].response_metadata["cove_tools"]["step-0"]["codes"] == []
    assert state["messages"][-3].tool_calls[0]["args"] == arguments


def test_validators_injected_arguments_and_json_schemas_of_tools(agent, ran):
    class Order(BaseModel):
        size: int

        @field_validator("size")
        @classmethod
        def even(cls, size):
            assert size % 2 == 0, "must be even"
            return size

    @tool(args_schema=Order)
    def order(size):
        """Order."""
        ran.append(size)

    @tool
    def note(size: int, runtime: ToolRuntime) -> None:
        """Note."""
        ran.append(size)

    schema = {"type": "object", "properties": {"size": {"type": "integer", "minimum": 5}}}
    log = StructuredTool.from_function(
        lambda size: ran.append(size), name="log", description="Log.", args_schema=schema
    )
    three = calls(("order", {"size": 1}), ("note", {"size": 4}), ("log", {"size": 1}))
    built = agent(three, {"size": 2}, {"size": 6}, "Done.", tools=[order, note, log])
    built.invoke({"messages": ["Go."]})
    assert sorted(ran) == [2, 4, 6]


def test_an_unknown_tool_is_left_to_the_agent(agent):
    state = agent(calls(("nope", {})), "Sorry.").invoke({"messages": [ASK]})
    assert "not a valid tool" in state["messages"][2].text


async def test_the_answer_is_repaired_against_the_results_and_no_tool_runs_again(
    server, agent, ask, ran
):
    state = await ask(agent(FETCH, WRONG_ANSWER, ANSWER))
    assert (state["messages"][-1].text, len(ran), len(state["messages"])) == (ANSWER, 1, 4)
    assert final_verdict(state) == "pass"
    assert "tools" not in server.requests[2] and "Total due 99.60" in server.prompts[2]
    assert all(
        m["role"] != "tool" and "tool_calls" not in m for m in server.requests[2]["messages"]
    )


def test_other_blocks_survive_a_repair(ran):
    @tool
    def fetch(number: str) -> str:
        """Fetch an invoice."""
        return INVOICE

    thought = {"type": "thinking", "thinking": "Hm.", "signature": "s"}
    use = {"type": "tool_use", "id": "t1", "name": "fetch", "input": {}}
    first = AIMessage([thought, use], tool_calls=[{"id": "t1", "name": "fetch", "args": {}}])
    last = AIMessage([thought, {"type": "text", "text": WRONG_ANSWER}])
    llm = Replays(replies=[first, {"number": "LT-88213"}, last, ANSWER])
    state = create_agent(llm, [fetch], middleware=[CoveMiddleware()]).invoke({"messages": [ASK]})
    assert state["messages"][1].content == [thought, {**use, "input": {"number": "LT-88213"}}]
    assert state["messages"][3].content == [thought, {"type": "text", "text": ANSWER}]


@pytest.mark.parametrize(
    "replies",
    [
        [INVENTED_TOTAL, {"total": 99.6}],
        [NO_TOTAL, {"total": 99.6}],
        [f"```json\n{json.dumps(GOOD)}\n```"],
        [Says(json.dumps(GOOD)[:30], "length"), GOOD],
    ],
)
async def test_the_providers_structured_answer_is_repaired(agent, ask, replies):
    state = await ask(agent(FETCH, *replies, response_format=ProviderStrategy(Invoice)))
    assert state["structured_response"] == Invoice(**GOOD)
    assert json.loads(state["messages"][-1].text) == GOOD


async def test_a_structured_answer_that_stays_bad_raises_as_it_would_without_cove(agent, ask):
    with pytest.raises(StructuredOutputValidationError) as caught:
        await ask(agent(FETCH, "See you at noon.", response_format=ProviderStrategy(Invoice)))
    assert caught.value.source.report.verdict == "fail"


@pytest.mark.parametrize("response_format", [Invoice, ToolStrategy(Invoice)])
@pytest.mark.parametrize("arguments", [INVENTED_TOTAL, repr(INVENTED_TOTAL)])
async def test_an_answer_given_through_a_tool_is_repaired(agent, ask, response_format, arguments):
    replies = FETCH, calls(("Invoice", arguments)), {"total": 99.6}
    state = await ask(agent(*replies, response_format=response_format))
    assert state["structured_response"] == Invoice(**GOOD)
    *_, call, confirmation = state["messages"]
    assert call.tool_calls[0]["args"] == GOOD and "99.6" in confirmation.text


async def test_what_tool_strategy_retries_is_recorded_but_not_retried_twice(server, agent, ask):
    cove = CoveMiddleware(memory=Recording())
    replies = FETCH, calls(("Invoice", NO_TOTAL)), calls(("Invoice", GOOD))
    state = await ask(agent(*replies, outer=cove, response_format=ToolStrategy(Invoice)))
    assert state["structured_response"] == Invoice(**GOOD)
    assert ["tools" in request for request in server.requests] == [True] * 3
    assert cove.memory.faults == [[], ["missing_field"], []]


def test_a_json_schema_that_langchain_leaves_unvalidated_is_enforced(agent):
    strategy = ToolStrategy(Invoice.model_json_schema())
    built = agent(FETCH, calls(("Invoice", NO_TOTAL)), {"total": 99.6}, response_format=strategy)
    assert built.invoke({"messages": [ASK]})["structured_response"] == GOOD


async def test_reports_survive_a_checkpoint_and_a_later_turn_is_judged_by_itself(
    server, agent, ask, ran
):
    replies = FETCH, WRONG_ANSWER, ANSWER, "The capital of Peru is Lima."
    built, thread = (
        agent(*replies, checkpointer=InMemorySaver()),
        {"configurable": {"thread_id": "1"}},
    )
    await ask(built, config=thread)
    assert final_verdict(built.get_state(thread).values) == "pass"
    later = await ask(built, "What is the capital of Peru?", thread)
    assert (final_verdict(later), len(server.requests), len(ran)) == ("unchecked", 4, 1)


def test_a_run_resumes_after_an_interrupt_with_the_repaired_arguments(agent, ran):
    replies = calls(("fetch", {})), {"number": "LT-88213"}, ANSWER
    built = agent(*replies, checkpointer=InMemorySaver(), interrupt_before=["tools"])
    thread = {"configurable": {"thread_id": "1"}}
    built.invoke({"messages": [ASK]}, thread)
    assert ran == []
    assert built.invoke(None, thread)["messages"][-1].text == ANSWER
    assert ran == [("LT-88213", "original")]


async def test_a_rejected_answer_stays_out_of_the_streams(agent):
    given = {"messages": [ASK]}
    streamed = agent(FETCH, WRONG_ANSWER, ANSWER).stream(given, stream_mode="messages")
    assert [message.text for message, _ in streamed] == ["", INVOICE, ANSWER]
    streamed = agent(FETCH, WRONG_ANSWER, ANSWER).astream(given, stream_mode="messages")
    assert [message.text async for message, _ in streamed] == ["", INVOICE, ANSWER]
    events = agent(FETCH, WRONG_ANSWER, ANSWER).astream_events(given)
    assert "on_chat_model_stream" not in {event["event"] async for event in events}


async def test_a_providers_error_is_raised_as_it_is(agent, ask):
    with pytest.raises(openai.RateLimitError):
        await ask(agent(RATE_LIMITED))


def test_repairs_pass_through_inner_middleware_and_two_can_be_named(agent):
    seen = []

    @wrap_model_call
    def count(request, handler):
        seen.append(len(request.tools))
        return handler(request)

    inner = [CoveMiddleware(name="inner", policy=ONE_CALL), count]
    state = agent(FETCH, WRONG_ANSWER, ANSWER, inner=inner).invoke({"messages": [ASK]})
    assert (state["messages"][-1].text, seen) == (ANSWER, [1, 1, 0])


def test_a_fake_model_advances_and_the_callback_records_nothing_twice():
    memory = Recording()
    cove = CoveMiddleware(memory=memory, rules=[lambda text: "please" in text or "Say please."])
    built = create_agent(FakeListChatModel(responses=["Sit.", "Sit, please."]), middleware=[cove])
    state = built.invoke({"messages": ["Hi"]}, {"callbacks": [CoveCallbackHandler(memory=memory)]})
    assert (state["messages"][-1].text, memory.faults) == ("Sit, please.", [["rule_broken"]])
