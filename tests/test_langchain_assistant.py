"""A support assistant in LangChain: from shadow mode to a gate."""

from pathlib import Path

import pytest
from chains import calls, chat
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command
from pydantic import BaseModel
from wire import RATE_LIMITED, Says

from cove_core import WITHHELD, Policy, ReviewFile
from cove_core.apps.cli import main
from cove_langchain import CoveCallbackHandler, CoveMiddleware, CoveRunnable, ask_a_person

FACTS = "Refunds take 5 to 10 business days. Vouchers are valid for 12 months."
HALF_WRONG = "Refunds take 5 to 10 business days. Vouchers are valid for 36 months."
ASK = {"messages": [("user", "Book 2 seats on LH401 for Ana Silva.")]}
RIGHT = {"flight": "LH401", "passenger": "Ana Silva", "seats": 2}
BOOK, BOOKED = calls(("book", RIGHT)), "I've booked LH401."
ONE_CALL, THREAD = Policy(max_calls=1), {"configurable": {"thread_id": "1"}}


@pytest.fixture
def ran():
    return []


@pytest.fixture
def agent(server, ran):
    def build(*replies, result="Confirmed.", outer=(), **settings):
        @tool
        def book(flight: str, passenger: str, seats: int, title: str = "") -> str:
            """Book a flight."""
            ran.append(flight)
            return result

        middleware = [*outer, CoveMiddleware(**{"policy": ONE_CALL, **settings})]
        model = chat(server.script(*replies))
        return create_agent(
            model, [book], system_prompt=FACTS, middleware=middleware, checkpointer=InMemorySaver()
        )

    return build


def last(state):
    return state["messages"][-1].text


@pytest.mark.parametrize("wrong", [{"flight": "LH410"}, {"passenger": "Bob Jones"}, {"seats": 20}])
def test_a_call_that_contradicts_the_user_does_not_run_even_when_repeated(agent, ran, wrong):
    slip, right = ("book", RIGHT | wrong), ("book", RIGHT | {"title": "Trip B52"})
    state = agent(calls(slip), calls(slip, right), BOOKED).invoke(ASK, THREAD)
    assert (ran, last(state)) == (["LH401"], BOOKED)


def test_a_booking_that_failed_is_not_announced(agent):
    state = agent(BOOK, BOOKED, result='{"status": "error", "flight": "LH401"}').invoke(ASK, THREAD)
    assert last(state) == WITHHELD


@pytest.mark.parametrize(
    "decision",
    [
        {"type": "reject"},
        {"type": "edit", "edited_action": {"name": "book", "args": RIGHT | {"flight": "UA960"}}},
    ],
)
def test_nor_is_one_that_a_person_rejected_or_changed(agent, decision):
    graph = agent(BOOK, BOOKED, outer=[HumanInTheLoopMiddleware({"book": True})])
    graph.invoke(ASK, THREAD)
    assert last(graph.invoke(Command(resume={"decisions": [decision]}), THREAD)) == WITHHELD


def test_a_repair_that_fails_after_a_tool_ran_keeps_the_state(agent, ran):
    state = agent(BOOK, "It cost €912.", RATE_LIMITED, policy=Policy()).invoke(ASK, THREAD)
    assert (ran, state["messages"][-1].response_metadata["cove"]["verdict"]) == (
        ["LH401"],
        "review",
    )


def test_a_doubtful_answer_can_wait_for_a_person(agent):
    graph = agent(HALF_WRONG, strict=ask_a_person)
    assert graph.invoke(ASK, THREAD)["__interrupt__"][0].value["answer"] == HALF_WRONG
    assert last(graph.invoke(Command(resume=FACTS), THREAD)) == FACTS


def test_shadow_mode_changes_nothing_and_writes_a_file_to_review(agent, ran, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    slip = calls(("book", RIGHT | {"flight": "LH410"}))
    state = agent(slip, HALF_WRONG, shadow=True, on_report=ReviewFile("shadow.jsonl")).invoke(
        ASK, THREAD
    )
    assert (ran, last(state)) == (["LH410"], HALF_WRONG)
    with pytest.raises(SystemExit, match="0"):
        main(["review", "shadow.jsonl"])
    page = Path("shadow.html").read_text()
    assert (
        page.count('data-verdict="review" data-confidence') == 2 and "valid for 12 months" in page
    )


def test_the_callback_reports_on_a_streamed_reply_against_a_tools_result(server):
    reports, call = [], {"name": "search", "args": {}, "id": "1"}
    turns = [
        ("user", "How long?"),
        AIMessage("", tool_calls=[call]),
        ToolMessage(FACTS, tool_call_id="1"),
    ]
    config = {"callbacks": [CoveCallbackHandler(on_report=reports.append)]}
    chunks = chat(server.script(HALF_WRONG)).stream(turns, config)
    assert "".join(chunk.text for chunk in chunks) == HALF_WRONG
    assert [report.verdict for report in reports] == ["review"]


def in_a_graph(server, reply):
    model = CoveRunnable(
        chat(server.script(reply)), output="message", context=FACTS, policy=ONE_CALL
    )
    graph = StateGraph(MessagesState).add_node(
        "say", lambda s: {"messages": [model.invoke(s["messages"])]}
    )
    return graph.add_edge(START, "say").compile()


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        (FACTS, " Vouchers are valid for 12 months."),
        (HALF_WRONG, f"\n\n{WITHHELD}"),
        (Says(f"{FACTS} {FACTS}"[:110], breaks_off=True), f"\n\n{WITHHELD}"),
    ],
    ids=["right", "half wrong", "dropped"],
)
@pytest.mark.parametrize("route", ["chain", "async chain", "node", "agent", "async agent"])
async def test_a_stream_releases_only_checked_sentences(server, agent, route, reply, rest):
    if "chain" in route:
        model = CoveRunnable(
            chat(server.script(reply)), output="message", context=FACTS, policy=ONE_CALL
        )
        chain = model | StrOutputParser()
        pieces = (
            [p async for p in chain.astream("How long?")]
            if "async" in route
            else [*chain.stream("How long?")]
        )
    else:
        graph = in_a_graph(server, reply) if route == "node" else agent(reply)
        ask = {
            "input": {"messages": [("user", "How long?")]},
            "config": THREAD,
            "stream_mode": "messages",
        }
        events = (
            [e async for e in graph.astream(**ask)] if "async" in route else graph.stream(**ask)
        )
        pieces = [message.text for message, _ in events]
    assert pieces == ["Refunds take 5 to 10 business days.", rest]


def test_parallel_calls_are_each_checked(server):
    class Person(BaseModel):
        name: str

    def report(*names):
        llm = chat(
            server.script(calls(*(("Person", {"name": name}) for name in names)))
        ).bind_tools([Person])
        return CoveRunnable(
            llm, schema=Person, policy=ONE_CALL, context="Ana Silva met Jon Berg."
        ).invoke("Extract each person.")

    assert report("Ana Silva", "Jon Berg").unwrap() == [
        Person(name="Ana Silva"),
        Person(name="Jon Berg"),
    ]
    assert [fault.path for fault in report("Ana Silva", "Eve Stone").faults][:1] == ["[1].name"]


def test_an_agent_gets_a_hint_about_its_tool_that_stays_out_of_its_state(agent, server):
    graph = agent(calls(("book", RIGHT | {"seats": "plenty"})), BOOK, BOOKED)
    state = graph.invoke(ASK, THREAD)
    assert 'In a call of book: Write "seats"' in server.prompts[1]
    assert "Mistakes" not in server.prompts[0] + str(state["messages"])


def test_a_repair_that_only_echoes_the_call_is_no_answer(agent):
    graph = agent(
        BOOK, BOOKED, 'I called book(flight="LH401").', result="Error", policy=Policy(max_calls=2)
    )
    assert last(graph.invoke(ASK, THREAD)) == WITHHELD
