import json

import openai
import pytest
from chains import TEMPLATE, Replays, Runs, chat
from invoices import GOOD, INVENTED_TOTAL, INVOICE, PROMPT, Invoice
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel, FakeListLLM, GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda, RunnablePassthrough
from langgraph.graph import START, MessagesState, StateGraph
from spies import Recording
from wire import RATE_LIMITED

from cove_core import Correction, Partial, Policy, Report, UsageError
from cove_langchain import CoveRunnable

ASK = f"{PROMPT}\n\n{INVOICE}"
PATCH = {"total": 99.6}
DOCUMENTS = [
    Document("The depot in Leeds opened in 1994.\nIt has 40 staff.", metadata={"page": 1}),
    Document("The depot in Derby opened in 2011.", metadata={"page": 2}, id="derby"),
]
QUESTION = "When did the depot in Derby open?"
ANSWER = "The depot in Derby opened in 2011."
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)


def test_a_chain_gives_a_report(server, tmp_path):
    cove = CoveRunnable(chat(server.script(GOOD)), schema=Invoice, memory=tmp_path / "cove.db")
    report = (TEMPLATE | cove).invoke({"text": INVOICE})
    assert (report.verdict, report.value) == ("pass", Invoice(**GOOD))


@pytest.mark.parametrize(
    "prompt",
    [
        ASK,
        HumanMessage(ASK),
        [SystemMessage("Be exact."), HumanMessage(ASK)],
        [("system", "Be exact."), ("user", ASK)],
        [{"role": "user", "content": [{"type": "text", "text": ASK}]}],
        [HumanMessage([PROMPT, INVOICE])],
        TEMPLATE.invoke({"text": INVOICE}),
        PromptTemplate.from_template("{ask}").invoke({"ask": ASK}),
        {"messages": [HumanMessage(ASK)]},
    ],
)
def test_the_prompt_in_any_form_is_the_source(prompt):
    report = CoveRunnable(Replays(replies=[INVENTED_TOTAL, PATCH]), schema=Invoice).invoke(prompt)
    assert report.value == Invoice(**GOOD)
    assert [call.purpose for call in report.calls] == ["answer", "field_repair"]


@pytest.mark.parametrize(
    "fake",
    [
        lambda texts: FakeListChatModel(responses=texts),
        lambda texts: FakeListLLM(responses=texts),
        lambda texts: GenericFakeChatModel(messages=iter(texts)),
        lambda texts: FakeListChatModel(responses=texts).bind(stop=["END"]).with_retry(),
        lambda texts: RunnableLambda(lambda _: texts.pop(0)),
    ],
)
@pytest.mark.parametrize("partials", [False, True])
def test_fake_models_give_their_replies_in_order(fake, partials):
    llm = fake([json.dumps(INVENTED_TOTAL), json.dumps(PATCH)])
    cove = CoveRunnable(llm, schema=Invoice, partials=partials, policy=Policy(temperature=0))
    *_, report = cove.stream(ASK)
    assert (report.value, len(report.calls)) == (Invoice(**GOOD), 2)


def test_messages_reach_the_model_with_nothing_lost():
    history = [
        SystemMessage([{"type": "text", "text": "Be exact.", "cache_control": {"type": "x"}}]),
        HumanMessage("Fetch it.", name="clerk", id="m1"),
        AIMessage(
            [{"type": "thinking", "thinking": "Hm.", "signature": "s"}],
            tool_calls=[{"name": "fetch", "args": {}, "id": "t1"}],
        ),
        ToolMessage(INVOICE, tool_call_id="t1"),
    ]
    llm, last = Replays(replies=[GOOD]), HumanMessage(PROMPT, id="m2")
    assert CoveRunnable(llm, schema=Invoice).invoke([*history, last]).verdict == "pass"
    *sent, request = llm.prompts[0]
    assert sent == history
    assert (request.id, last.content) == ("m2", PROMPT)
    assert request.content.startswith(PROMPT) and "vendor" in request.content


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "base64": PIXEL, "mime_type": "image/png"},
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}},
        {"type": "file", "base64": "JVBERi0=", "mime_type": "application/pdf", "filename": "a.pdf"},
    ],
)
def test_an_image_or_a_file_goes_once_into_the_answer_and_into_the_repair(server, block):
    server.script({k: v for k, v in GOOD.items() if k != "total"}, PATCH)
    cove = CoveRunnable(chat(server), schema=Invoice, policy=Policy(ocr=False))
    report = cove.invoke([HumanMessage([{"type": "text", "text": PROMPT}, block])])
    assert (report.ok, report.value) == (True, Invoice(**GOOD))
    payload = block.get("base64", PIXEL)
    assert [json.dumps(request).count(payload) for request in server.requests] == [1, 1]


def test_retrieved_documents_are_the_source_and_their_metadata_is_in_the_evidence(server):
    retrieve = {"context": lambda _: DOCUMENTS, "question": RunnablePassthrough()}
    report = (retrieve | CoveRunnable(chat(server.script(ANSWER)))).invoke(QUESTION)
    assert report.verdict == "pass"
    assert report.evidence[0].span.metadata == {"id": "derby", "page": 2}
    assert all(document.page_content in server.prompts[0] for document in DOCUMENTS)


def test_a_template_is_filled_with_the_text_of_the_documents_once(server):
    template = ChatPromptTemplate([("system", "Use this:\n{docs}"), ("human", "{input}")])
    cove = CoveRunnable(chat(server.script(ANSWER)), prompt=template)
    report = cove.invoke({"docs": DOCUMENTS, "input": QUESTION})
    assert report.evidence[0].span.metadata["page"] == 2
    assert [server.prompts[0].count(document.page_content) for document in DOCUMENTS] == [1, 1]
    assert "page_content" not in server.prompts[0]
    assert cove.get_input_jsonschema()["required"] == ["docs", "input"]


def test_a_template_with_one_variable_takes_a_bare_value():
    cove = CoveRunnable(Replays(replies=[GOOD]), prompt=TEMPLATE, schema=Invoice)
    assert cove.invoke(INVOICE).verdict == "pass"


def test_a_call_takes_options_of_its_own():
    cove = CoveRunnable(
        Replays(replies=[ANSWER.replace("2011", "2019")]), policy=Policy(max_calls=1)
    )
    assert cove.invoke(QUESTION, context=DOCUMENTS).verdict == "review"


async def test_batches_keep_their_order_and_their_errors_apart():
    def answer(messages):
        if "broken" in messages[0].text:
            raise ConnectionError
        return messages[0].text.split()[1]

    cove, prompts = CoveRunnable(RunnableLambda(answer), schema=int), ["Say 1", "broken", "Say 3"]
    for first, error, last in (
        cove.batch(prompts, return_exceptions=True),
        await cove.abatch(prompts, return_exceptions=True),
    ):
        assert (first.value, type(error), last.value) == (1, ConnectionError, 3)


@pytest.mark.parametrize("way", ["invoke", "ainvoke", "stream", "astream"])
async def test_config_and_callbacks_reach_every_call(server, way):
    runs = Runs()
    cove = CoveRunnable(chat(server.script(INVENTED_TOTAL, PATCH)), schema=Invoice, partials=True)
    config = {"callbacks": [runs], "tags": ["mine"], "metadata": {"user": 7}, "run_name": "check"}
    result = getattr(cove, way)(ASK, config)
    if way == "ainvoke":
        await result
    elif way != "invoke":
        assert list(result) if way == "stream" else [event async for event in result]
    assert [runs.names[run["parent_run_id"]] for run in runs.models] == ["check", "check"]
    assert all("mine" in run["tags"] and run["metadata"]["user"] == 7 for run in runs.models)


def test_a_configurable_model_is_called_and_remembered_under_the_chosen_name(server):
    llm = chat(server.script(GOOD)).configurable_fields(model_name=ConfigurableField("model"))
    cove = CoveRunnable(llm, schema=Invoice, memory=Recording())
    cove.invoke(ASK, {"configurable": {"model": "larger"}})
    assert (server.requests[0]["model"], cove.memory.models) == ("larger", ["larger"])
    assert [spec.id for spec in cove.config_specs] == ["model"]


def test_with_retry_and_with_fallbacks_act_on_a_providers_error(server):
    cove = CoveRunnable(chat(server.script(RATE_LIMITED, GOOD, RATE_LIMITED)), schema=Invoice)
    assert cove.with_retry(wait_exponential_jitter=False).invoke(ASK).ok
    with pytest.raises(openai.RateLimitError):
        cove.invoke(ASK)
    assert (
        cove.with_fallbacks([CoveRunnable(Replays(replies=[GOOD]), schema=Invoice)]).invoke(ASK).ok
    )


def test_unwrapping_lets_a_fallback_act_on_a_bad_answer():
    cove = CoveRunnable(
        Replays(replies=[INVENTED_TOTAL]), schema=Invoice, policy=Policy(max_calls=1)
    )
    chain = (cove | Report.unwrap).with_fallbacks([RunnableLambda(lambda _: "ask a person")])
    assert chain.invoke(ASK) == "ask a person"


def test_a_fallback_model_takes_the_last_try():
    weak, strong = Replays(replies=[INVENTED_TOTAL]), Replays(replies=[PATCH])
    cove = CoveRunnable(weak, fallback=strong, schema=Invoice, policy=Policy(max_calls=2))
    assert cove.invoke(ASK).value == Invoice(**GOOD)


def test_input_and_output_schemas():
    cove = CoveRunnable(Replays(replies=[]), schema=Invoice)
    assert {"type": "string"} in cove.get_input_jsonschema()["anyOf"]
    assert cove.OutputType is Report
    assert '"verdict"' in json.dumps((TEMPLATE | cove).get_output_jsonschema())


async def test_a_stream_holds_only_the_report(server):
    chain = TEMPLATE | CoveRunnable(
        chat(server.script(INVENTED_TOTAL, PATCH, GOOD)), schema=Invoice
    )
    [repaired] = chain.stream({"text": INVOICE})
    [direct] = [item async for item in chain.astream({"text": INVOICE})]
    assert repaired.value == direct.value == Invoice(**GOOD)


def test_partials_are_marked_and_the_next_step_gets_the_report(server):
    server.script(INVENTED_TOTAL, PATCH, GOOD)
    cove = CoveRunnable(chat(server), schema=Invoice, partials=True)
    *partials, correction, report = cove.stream(ASK)
    assert len(partials) > 3 and all(isinstance(p, Partial) and not p.verified for p in partials)
    assert isinstance(correction, Correction) and correction.paths == ["total"]
    assert [report.value] == list((cove | Report.unwrap).stream(ASK)) == [Invoice(**GOOD)]


@pytest.mark.parametrize("streaming", [{}, {"streaming": True}])
async def test_rejected_tokens_stay_out_of_the_event_stream(server, streaming):
    cove = CoveRunnable(chat(server.script(INVENTED_TOTAL, PATCH), **streaming), schema=Invoice)
    events = [event async for event in (TEMPLATE | cove).astream_events({"text": INVOICE})]
    assert "on_chat_model_stream" not in {event["event"] for event in events}
    ends = [event for event in events if event["event"] == "on_chat_model_end"]
    assert ["nostream" in event["tags"] for event in ends] == [True, True]
    assert events[-1]["data"]["output"].value == Invoice(**GOOD)


def test_rejected_tokens_stay_out_of_a_graphs_message_stream(server):
    cove = CoveRunnable(chat(server.script(INVENTED_TOTAL, PATCH)), schema=Invoice)

    def extract(state):
        return {"messages": [AIMessage(str(cove.invoke(state).value.total))]}

    graph = StateGraph(MessagesState).add_node(extract).add_edge(START, "extract").compile()
    streamed = graph.stream({"messages": [ASK]}, stream_mode="messages")
    assert [message.text for message, _ in streamed] == ["99.6"]


def test_misuse_is_named(server):
    llm = chat(server.script(GOOD))
    with pytest.raises(UsageError, match="LangChain chat model"):
        CoveRunnable("gpt-4o")
    with pytest.raises(TypeError, match="shema"):
        CoveRunnable(llm, shema=Invoice)
    with pytest.raises(UsageError, match="prompt="):
        CoveRunnable(llm).invoke({"text": INVOICE})
    with pytest.raises(UsageError, match="not int"):
        CoveRunnable(llm).invoke(7)
    with pytest.raises(UsageError, match="with_structured_output"):
        CoveRunnable(llm.with_structured_output(Invoice)).invoke(ASK)
