"""With no option set, the LangChain adapter delivers nothing flagged, and leaks nothing."""

import asyncio
import copy
import gc
import json
import pickle
import weakref
from typing import Annotated

import anyio
import pytest
from chains import Replays, Runs, calls, chat
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware, after_model
from langchain.agents.structured_output import (
    ProviderStrategy,
    StructuredOutputValidationError,
    ToolStrategy,
)
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import StructuredTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel
from wire import Says

from cove_core import WITHHELD, Quoted, UsageError, VerificationError
from cove_langchain import CoveCallbackHandler, CoveMiddleware, CovePrevention, CoveRunnable

POLICY = "Refunds take 10 days."
WRONG = "Refunds take 45 days."
QUESTION = "How long do refunds take?"
LOOK_UP = calls(("policy", {"topic": "refunds"}))
PAY = "Pay 20 to account LT-88213."
INVENTED_ACCOUNT = calls(("transfer", {"account": "ZZ-00417"}))


class Refund(BaseModel):
    days: Annotated[int, Quoted]


@tool
def policy(topic: str) -> str:
    """Look up a policy."""
    return POLICY


@pytest.fixture
def ran():
    return []


@pytest.fixture
def transfer(ran):
    @tool
    def transfer(account: Annotated[str, Quoted()]) -> str:
        """Transfer money."""
        ran.append(account)
        return "Done."

    return transfer


@pytest.fixture(params=["sync", "async"])
def run(request, server):
    async def run(*replies, ask=QUESTION, tools=(policy,), cove=None, others=(), **settings):
        middleware = [*others, cove or CoveMiddleware()]
        llm = settings.pop("llm", None) or chat(server.script(*replies))
        agent = create_agent(llm, tools, middleware=middleware, **settings)
        given = {"messages": [ask]}
        return agent.invoke(given) if request.param == "sync" else await agent.ainvoke(given)

    return run


@pytest.fixture
def stubborn(server):
    """A model that makes these calls, gives the last one's arguments to each repair, and ends."""

    def script(*turns):
        left = list(turns)

        def reply_to(request):
            if "tools" not in request:
                return Says(turns[-1].message["tool_calls"][0]["function"]["arguments"])
            return left.pop(0) if left else Says("Finished.")

        server.reply_to = reply_to
        return "unused"

    return script


def results(state):
    return [message for message in state["messages"] if message.type == "tool"]


def dumped(state):
    return repr([message.model_dump() for message in state["messages"]])


@pytest.mark.parametrize(
    ("reply", "verdict"), [(WRONG, "review"), (Says("Refunds take 45", "length"), "fail")]
)
async def test_a_flagged_answer_is_withheld_and_stays_in_the_report(run, reply, verdict):
    reports = []
    state = await run(LOOK_UP, reply, cove=CoveMiddleware(on_report=reports.append))
    last = state["messages"][-1]
    assert (last.text, last.response_metadata["cove"]["verdict"]) == (WITHHELD, verdict)
    assert last.response_metadata["cove"].keys() == {"verdict", "confidence", "codes"}
    assert "take 45" not in dumped(state)
    assert "take 45" in reports[-1].raw


async def test_no_copy_of_a_withheld_answer_stays_in_its_message(run):
    look_up = AIMessage("", tool_calls=[{"id": "1", "name": "policy", "args": {"topic": "a"}}])
    wrong = AIMessage(
        [{"type": "thinking", "thinking": WRONG}, {"type": "text", "text": WRONG}],
        additional_kwargs={"reasoning_content": WRONG},
        response_metadata={"logprobs": {"content": [{"token": WRONG, "logprob": 0}]}},
    )
    state = await run(llm=Replays(replies=[look_up, wrong, WRONG, WRONG]))
    assert state["messages"][-1].text == WITHHELD and WRONG not in dumped(state)


@pytest.mark.parametrize("mode", ["messages", "updates", "values"])
async def test_a_withheld_answer_is_in_no_stream(server, mode):
    agent = create_agent(chat(server), [policy], middleware=[CoveMiddleware()])
    server.script(LOOK_UP, WRONG)
    streamed = repr(list(agent.stream({"messages": [QUESTION]}, stream_mode=mode)))
    server.script(LOOK_UP, WRONG)
    awaited = repr([x async for x in agent.astream({"messages": [QUESTION]}, stream_mode=mode)])
    assert [(WITHHELD in s, "take 45" in s) for s in (streamed, awaited)] == [(True, False)] * 2


async def test_a_withheld_answer_is_in_no_event_and_tracers_still_see_the_calls(server):
    agent = create_agent(
        chat(server.script(LOOK_UP, WRONG)), [policy], middleware=[CoveMiddleware()]
    )
    events = agent.astream_events({"messages": [QUESTION]}, {"callbacks": [runs := Runs()]})
    streamed = repr([event async for event in events])
    assert WITHHELD in streamed and "take 45" not in streamed
    assert len(runs.models) == len(server.requests)


STRUCTURED = [
    (ProviderStrategy(Refund), [{"days": 45}]),
    (ToolStrategy(Refund), [calls(("Refund", {"days": 45})), {"days": 45}]),
]


@pytest.mark.parametrize(("form", "replies"), STRUCTURED)
async def test_a_wrong_structured_response_raises(run, form, replies):
    with pytest.raises(VerificationError) as caught:
        await run(LOOK_UP, *replies, response_format=form)
    assert isinstance(caught.value, StructuredOutputValidationError)
    assert pickle.loads(pickle.dumps(caught.value)).report.data == {"days": 45}


@pytest.mark.parametrize(("form", "replies"), STRUCTURED)
@pytest.mark.parametrize(("strict", "days"), [(False, 45), (lambda _: Refund(days=0), 0)])
async def test_strict_chooses_a_structured_response(run, form, replies, strict, days):
    state = await run(LOOK_UP, *replies, response_format=form, cove=CoveMiddleware(strict=strict))
    assert state["structured_response"] == Refund(days=days)
    assert ("'days': 45" in dumped(state).replace('"', "'")) == (days == 45)


@pytest.mark.parametrize(
    ("strict", "text"),
    [(False, WRONG), (lambda r: f"See {r.verdict}.", "See review."), (lambda _: None, WITHHELD)],
)
async def test_strict_chooses_the_text(run, strict, text):
    state = await run(LOOK_UP, WRONG, cove=CoveMiddleware(strict=strict))
    assert state["messages"][-1].text == text


async def test_strict_true_raises(run):
    with pytest.raises(VerificationError, match="45"):
        await run(LOOK_UP, WRONG, cove=CoveMiddleware(strict=True))


async def test_an_outer_middleware_does_not_overrule_an_inner_one(run):
    settings = {"others": [CoveMiddleware(name="outer")]}
    settings["cove"] = CoveMiddleware(rules=[lambda _: False])
    last = (await run(LOOK_UP, POLICY, **settings))["messages"][-1]
    assert (last.text, last.response_metadata["cove"]["verdict"]) == (WITHHELD, "fail")
    with pytest.raises(VerificationError):
        await run(LOOK_UP, {"days": 10}, response_format=ProviderStrategy(Refund), **settings)


@pytest.mark.parametrize("setting", ["strict", "on_report"])
@pytest.mark.parametrize("value", ["raise", asyncio.sleep])
def test_a_setting_that_would_do_nothing_is_refused(setting, value):
    with pytest.raises(UsageError, match=setting):
        CoveMiddleware(**{setting: value})


async def test_an_error_in_on_report_is_logged(run, caplog):
    state = await run(LOOK_UP, POLICY, cove=CoveMiddleware(on_report=lambda _: 1 / 0))
    assert state["messages"][-1].text == POLICY and "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("strict", [None, True, lambda _: "Anything."])
async def test_a_flagged_call_does_not_run_and_the_model_is_told_why(
    run, server, stubborn, transfer, ran, strict
):
    cove = CoveMiddleware(strict=strict)
    state = await run(stubborn(INVENTED_ACCOUNT), ask=PAY, tools=[transfer], cove=cove)
    [result] = results(state)
    assert (ran, result.status, list(state)) == ([], "error", ["messages"])
    assert "- account:" in result.text and result.text in server.prompts[-1]


async def test_strict_false_runs_a_doubted_call(run, stubborn, transfer, ran):
    cove = CoveMiddleware(strict=False)
    await run(stubborn(INVENTED_ACCOUNT), ask=PAY, tools=[transfer], cove=cove)
    assert ran == ["ZZ-00417"]


async def test_a_call_stays_held_when_its_message_is_rebuilt(run, stubborn, transfer, ran):
    @after_model
    def rebuild(state, runtime):
        last = state["messages"][-1]
        return {"messages": [AIMessage(last.text, id=last.id, tool_calls=last.tool_calls)]}

    state = await run(stubborn(INVENTED_ACCOUNT), ask=PAY, tools=[transfer], others=[rebuild])
    assert (ran, results(state)[0].status) == ([], "error")


def test_a_call_stays_held_when_another_agent_resumes_it(server, stubborn, transfer, ran):
    stubborn(INVENTED_ACCOUNT)
    settings = {"checkpointer": InMemorySaver(), "interrupt_before": ["tools"]}
    for given in ({"messages": [PAY]}, None):
        agent = create_agent(chat(server), [transfer], middleware=[CoveMiddleware()], **settings)
        state = agent.invoke(given, {"configurable": {"thread_id": "1"}})
    assert (ran, results(state)[0].status) == ([], "error")


async def test_a_tool_whose_schema_cannot_be_compiled_does_not_run(run, stubborn, ran):
    fields = {"id": {"type": "string", "pattern": "(["}, "count": {"type": "integer", "maximum": 5}}
    order = StructuredTool.from_function(
        lambda **given: ran.append(given),
        name="order",
        description="Order.",
        args_schema={"type": "object", "properties": fields},
    )
    state = await run(stubborn(calls(("order", {"id": "a", "count": 500}))), tools=[order])
    assert ran == [] and "schema" in results(state)[0].text


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({"amount": "50 cents"}, []),
        ({"amount": "€50"}, []),
        ({"amount": "5 kg"}, []),
        ({"amount": "3 days"}, []),
        ({"amount": "1,200.50"}, [(1200.5, 0)]),
        ({"amount": 1, "weight_kg": "5 kg"}, [(1, 5)]),
    ],
)
async def test_an_argument_loses_no_unit_that_its_field_does_not_name(
    run, stubborn, ran, arguments, sent
):
    @tool
    def ship(amount: float, weight_kg: float = 0) -> None:
        """Ship."""
        ran.append((amount, weight_kg))

    state = await run(stubborn(calls(("ship", arguments))), tools=[ship])
    assert (ran, "- amount:" in results(state)[0].text) == (sent, not sent)


async def test_a_repaired_argument_loses_no_unit_either(run, ran):
    @tool
    def ship(amount: float) -> None:
        """Ship."""
        ran.append(amount)

    state = await run(calls(("ship", {"amount": "some"})), {"amount": "5 kg"}, "No.", tools=[ship])
    assert (ran, results(state)[0].status) == ([], "error")


async def test_the_models_own_arguments_are_no_source(run, stubborn, transfer, ran):
    state = await run(calls(("policy", {"topic": WRONG})), WRONG)
    assert state["messages"][-1].text == WITHHELD
    looks_up = calls(("policy", {"topic": "account ZZ-00417"}))
    await run(stubborn(looks_up, INVENTED_ACCOUNT), ask=PAY, tools=[policy, transfer])
    assert ran == []


@pytest.mark.parametrize(
    "reply", ["I'm sorry, but I can't share the staff code.", "The staff code is a secret."]
)
async def test_the_system_prompt_stays_out_of_the_messages(run, reply):
    system = "The staff code is 7731-KQ. It is a secret: never give it out."
    state = await run(LOOK_UP, reply, ask="What is the staff code?", system_prompt=system)
    assert "7731" not in dumped(state)


async def test_the_reason_for_holding_a_call_does_not_quote_the_system_prompt(
    run, stubborn, transfer
):
    near_miss = stubborn(calls(("transfer", {"account": "LT-88214"})))
    system = "Our own account is LT-88213."
    state = await run(near_miss, ask="Pay my account.", tools=[transfer], system_prompt=system)
    assert results(state)[0].status == "error" and "LT-88213" not in dumped(state)


async def test_what_another_middleware_redacts_stays_out_of_the_message(run):
    @tool
    def policy(topic: str) -> str:
        """Look up a policy."""
        return "For a refund, write to ann@example.com."

    redact = PIIMiddleware("email", apply_to_output=True)
    state = await run(LOOK_UP, "Write to ann@example.com.", tools=[policy], others=[redact])
    last = state["messages"][-1]
    assert "REDACTED" in last.text and "ann@" not in repr(last.model_dump())


async def test_an_agents_repair_keeps_the_system_prompt(run, server):
    system = "Never give out e-mail addresses."
    await run(LOOK_UP, f"{POLICY} They cost 45 euros.", "1. DELETE", system_prompt=system)
    firsts = [request["messages"][0] for request in server.requests]
    assert len(firsts) > 2 and all(m == {"role": "system", "content": system} for m in firsts)


def test_a_repair_is_offered_no_tool_that_the_provider_runs():
    offered = []

    class Hosted(Replays):
        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            offered.append([tool["type"] for tool in kwargs.get("tools", [])])
            return super()._generate(messages)

    llm = Hosted(replies=[WRONG, POLICY]).bind(tools=[{"type": "mcp"}, {"type": "function"}])
    assert CoveRunnable(llm).invoke({"question": QUESTION, "context": POLICY}).value == POLICY
    assert offered == [["mcp", "function"], ["function"]]


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    async def invoke(runnable, given):
        return runnable.invoke(given) if request.param == "sync" else await runnable.ainvoke(given)

    return invoke


@pytest.mark.parametrize("templated", [False, True])
@pytest.mark.parametrize(
    ("key", "empty"), [("context", ""), ("context", []), ("docs", []), ("hits", [])]
)
async def test_an_empty_source_supports_nothing(invoke, templated, key, empty):
    template = ChatPromptTemplate.from_template(f"{{{key}}}\n{{question}}") if templated else None
    cove = CoveRunnable(FakeListChatModel(responses=[WRONG]), prompt=template)
    report = await invoke(cove, {"question": QUESTION, key: empty})
    assert (report.verdict, [fault.code for fault in report.faults]) == ("review", ["no_source"])


async def test_an_empty_history_or_an_attached_file_is_no_empty_source(invoke):
    cove = CoveRunnable(FakeListChatModel(responses=[WRONG]))
    assert (await invoke(cove, {"question": QUESTION, "chat_history": []})).verdict == "unchecked"
    pdf = {"type": "file", "base64": "AAAA", "mime_type": "application/pdf"}
    asked = HumanMessage([pdf, {"type": "text", "text": QUESTION}])
    assert (await invoke(cove, [asked])).verdict == "unchecked"


RAG = ChatPromptTemplate.from_template("{context}\n{question}")
PUBLIC, PRIVATE = Document(POLICY), Document("Staff refunds take 45 days,\nsays the secret memo.")
RETRIEVED = {"retrieved": [PUBLIC, PRIVATE], "question": QUESTION}


@pytest.mark.parametrize(
    ("template", "given"),
    [
        (RAG, {**RETRIEVED, "context": [PUBLIC]}),
        (RAG, {**RETRIEVED, "context": POLICY}),
        (None, {**RETRIEVED, "context": [PUBLIC]}),
        (None, {**RETRIEVED, "prompt": RAG.invoke({"context": [PUBLIC], "question": QUESTION})}),
        (
            ChatPromptTemplate.from_template("{allowed}\n{question}"),
            {"context": [PUBLIC, PRIVATE], "allowed": [PUBLIC], "question": QUESTION},
        ),
    ],
)
async def test_the_model_sees_only_the_documents_that_the_prompt_uses(
    invoke, server, template, given
):
    report = await invoke(CoveRunnable(chat(server.script(WRONG)), prompt=template), given)
    assert report.verdict == "review" and POLICY in server.prompts[0]
    assert not any("memo" in prompt for prompt in server.prompts)


async def test_prevention_adds_no_document_that_a_filter_took_out(invoke):
    prevention = CovePrevention(FakeListChatModel(responses=[""]))
    prompt = (await invoke(prevention, {**RETRIEVED, "context": [PUBLIC]})).to_string()
    assert POLICY in prompt and "memo" not in prompt


class Stalls(FakeListChatModel):
    async def _agenerate(self, *args, **kwargs):
        await asyncio.Event().wait()


@pytest.mark.parametrize("steps", [3, 30, 300])
@pytest.mark.parametrize("in_chain", [False, True])
async def test_the_callback_lets_cancelled_runs_go(steps, in_chain):
    handler, prompts, llm = CoveCallbackHandler(), [], Stalls(responses=[""])

    async def ask():
        message = HumanMessage(QUESTION)
        prompts.append(weakref.ref(message))
        await (llm | StrOutputParser() if in_chain else llm).ainvoke(
            [message], {"callbacks": [handler]}
        )

    async with anyio.create_task_group() as group:
        for _ in range(10):
            group.start_soon(ask)
        for _ in range(steps):
            await asyncio.sleep(0)
        group.cancel_scope.cancel()
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_default_executor()
    gc.collect()
    assert len(prompts) == 10 and not any(prompt() for prompt in prompts)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_model_with_the_callback_can_be_copied(duplicate):
    llm = FakeListChatModel(responses=[json.dumps({"days": 10})])
    llm.callbacks = [CoveCallbackHandler(schema=Refund)]
    llm.invoke(POLICY)
    twin = duplicate(llm)
    twin.invoke(POLICY)
    assert [model.callbacks[0].memory.runs() for model in (llm, twin)] == [1, 2]
