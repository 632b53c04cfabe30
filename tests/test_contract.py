"""The same scenarios through the core and both adapters, sync and async, over the wire."""

import ast
import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

import openai
import pytest
from chains import CLIENTS, TEMPLATE, chat
from engines import index_of, llm_on
from invoices import GOOD, INVENTED_TOTAL, INVOICE, PROMPT, Invoice
from langchain_core.documents import Document
from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import PydanticOutputParser
from langchain_openai import AzureChatOpenAI
from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import TransformQueryEngine
from llama_index.core.schema import TextNode
from spies import Recording
from wire import NO_CHOICES, RATE_LIMITED, Hangs, Says

import cove_core
import cove_langchain
from cove_core import Cove, Memory, OpenAIModel, Passage, Policy, ProviderError, Report
from cove_langchain import CoveCallbackHandler, CovePrevention, CoveRunnable
from cove_llamaindex import CoveLLM, CoveQueryEngine, CoveQueryTransform

TEXT = json.dumps(GOOD)
NO_TOTAL = {key: value for key, value in GOOD.items() if key != "total"}
ORIGIN = {"file": "may.txt"}


@dataclass
class Scenario:
    schema: object = Invoice
    question: str = PROMPT
    source: str = INVOICE
    memory: object = None
    policy: Policy | None = None
    stream: bool = False
    retries: int = 0
    timeout: float = 30

    @property
    def settings(self):
        return {"schema": self.schema, "memory": self.memory, "policy": self.policy}

    @property
    def transport(self):
        return {"max_retries": self.retries, "timeout": self.timeout}


async def last_of(items):
    return [item async for item in items][-1]


async def through_core(server, case, is_async):
    client = (openai.AsyncOpenAI if is_async else openai.OpenAI)(
        base_url=server.url,
        api_key="none",
        http_client=CLIENTS["http_async_client" if is_async else "http_client"],
        **case.transport,
    )
    cove = Cove(OpenAIModel("wire", client=client), memory=case.memory, policy=case.policy)
    ask = {"prompt": case.question, "schema": case.schema, "context": Passage(case.source, ORIGIN)}
    if not case.stream:
        return await cove.arun(**ask) if is_async else cove.run(**ask)
    return (await last_of(cove.astream(**ask)) if is_async else [*cove.stream(**ask)][-1]).report


async def through_runnable(llm, case, is_async):
    cove = CoveRunnable(llm, partials=True, **case.settings)
    given = {"question": case.question, "context": [Document(case.source, metadata=ORIGIN)]}
    if not case.stream:
        return await cove.ainvoke(given) if is_async else cove.invoke(given)
    return await last_of(cove.astream(given)) if is_async else [*cove.stream(given)][-1]


async def through_chat_openai(server, case, is_async):
    return await through_runnable(chat(server, **case.transport), case, is_async)


async def through_azure(server, case, is_async):
    address = {"azure_endpoint": server.origin, "azure_deployment": "wire", "api_version": "1"}
    llm = AzureChatOpenAI(api_key="none", **address, **CLIENTS, **case.transport)
    return await through_runnable(llm, case, is_async)


async def through_openai_like(server, case, is_async):
    index = index_of(TextNode(text=case.source, metadata=ORIGIN))
    inner = index.as_query_engine(llm=llm_on(server, **case.transport), streaming=case.stream)
    engine = CoveQueryEngine(inner, strict=False, **case.settings)
    if is_async:
        response = await engine.aquery(case.question)
    else:
        response = await asyncio.to_thread(engine.query, case.question)
    return Report.from_dict(response.metadata["cove"], schema=case.schema)


async def through_cove_llm(server, case, is_async):
    reports, source, asked = [], Passage(case.source, ORIGIN), [ChatMessage(case.question)]
    inner = llm_on(server, **case.transport)
    llm = CoveLLM(inner, strict=False, on_report=reports.append, context=source, **case.settings)
    if is_async:
        await (last_of(await llm.astream_chat(asked)) if case.stream else llm.achat(asked))
    else:
        list(llm.stream_chat(asked)) if case.stream else llm.chat(asked)
    return reports[-1]


ROUTES = [through_core, through_chat_openai, through_azure, through_openai_like, through_cove_llm]


@pytest.fixture(params=ROUTES)
def route(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def run(request, route, server):
    def run(*replies, **scenario):
        return route(server.script(*replies), Scenario(**scenario), request.param == "async")

    return run


def codes(report):
    return [fault.code for fault in report.faults]


def purposes(report):
    return [call.purpose for call in report.calls]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_good_answer_costs_one_call_and_shows_its_evidence(run, server, stream):
    report = await run(GOOD, stream=stream)
    assert (report.verdict, report.value, report.edits) == ("pass", Invoice(**GOOD), [])
    assert [request.get("stream", False) for request in server.requests] == [stream]
    assert server.prompts[0].count("Total due 99.60") == 1
    assert {item.span.metadata["file"] for item in report.evidence} == {"may.txt"}


async def test_a_call_is_accounted_under_the_providers_model_name(run):
    [call] = (await run(GOOD)).calls
    assert (call.model, call.input_tokens, call.output_tokens) == ("wire", 11, 7)


async def test_an_untidy_answer_is_mended_with_no_call(run):
    report = await run(f"Sure!\n```json\n{GOOD}\n```")
    assert (report.value, purposes(report)) == (Invoice(**GOOD), ["answer"])


@pytest.mark.parametrize("stream", [False, True])
async def test_an_invented_value_is_asked_for_again(run, stream):
    report = await run(INVENTED_TOTAL, {"total": 99.6}, stream=stream)
    assert (report.value, purposes(report)) == (Invoice(**GOOD), ["answer", "field_repair"])


async def test_a_value_that_stays_wrong_goes_to_review_within_the_budget(run, server):
    report = await run(INVENTED_TOTAL, {"total": 5.5}, policy=Policy(max_calls=2))
    assert (report.verdict, len(server.requests)) == ("review", 2)


@pytest.mark.parametrize("stream", [False, True])
async def test_a_cut_off_reply_is_asked_for_whole(run, stream):
    report = await run(Says(TEXT[:-3], "length"), GOOD, stream=stream)
    assert (report.value, purposes(report)) == (Invoice(**GOOD), ["answer", "regenerate"])


async def test_cut_off_prose_fails(run):
    report = await run(Says("The total due is 9", "length"), schema=None)
    assert (report.verdict, codes(report)) == ("fail", ["truncated"])


@pytest.mark.parametrize(
    "reply", [Says(None, message={"refusal": "Not this one."}), Says("", "content_filter")]
)
async def test_a_refusal_fails_and_is_not_asked_again(run, server, reply):
    assert (codes(await run(reply)), len(server.requests)) == (["refusal"], 1)


async def test_prose_is_checked_and_repaired(run):
    right = "The total due is 99.60."
    report = await run("The total due is 412.75.", right, schema=None, question="What is due?")
    assert (report.verdict, report.value) == ("pass", right)


async def test_a_429_is_left_to_the_clients_own_retries(run, server):
    report = await run(RATE_LIMITED, GOOD, retries=1)
    assert (report.verdict, len(report.calls), len(server.requests)) == ("pass", 1, 2)


@pytest.mark.parametrize(
    ("reply", "scenario", "error"),
    [
        (RATE_LIMITED, {}, openai.RateLimitError),
        (Hangs, {"timeout": 0.2}, openai.APITimeoutError),
        # IndexError is LlamaIndex's own answer to an empty list.
        (NO_CHOICES, {}, (ProviderError, IndexError)),
    ],
    ids=["429", "time-out", "no choices"],
)
async def test_a_providers_error_is_raised_once_and_never_learnt(
    run, server, reply, scenario, error
):
    memory = Recording()
    with pytest.raises(error):
        await run(reply, memory=memory, **scenario)
    assert (memory.reports, len(server.requests)) == ([], 1)


async def test_a_dropped_stream_is_asked_for_again_and_never_learnt(run, server):
    memory = Recording()
    report = await run(Says(TEXT, breaks_off=True), GOOD, stream=True, memory=memory)
    assert [call.finish_reason for call in report.calls] == ["dropped", "stop"]
    assert (report.verdict, memory.reports) == ("pass", [])
    assert server.prompts[0] == server.prompts[1]


async def test_an_error_during_a_repair_carries_the_best_attempt(run):
    with pytest.raises(openai.RateLimitError) as caught:
        await run(INVENTED_TOTAL, RATE_LIMITED)
    assert caught.value.cove_report.data == INVENTED_TOTAL


async def test_braces_in_documents_schemas_and_hints_reach_the_model_unchanged(run, server):
    source = 'Greeting: Dear {name}\nSettings: {"a": {{b}}} {context_str} {query_str} { }}'
    field = {"type": "string", "description": "Such as Hi {user} or {{x}}"}
    schema = {"type": "object", "properties": {"{greeting}": field}, "required": ["{greeting}"]}
    good = {"{greeting}": "Dear {name}"}
    ask = {
        "schema": schema,
        "source": source,
        "question": "Extract the {greeting}.",
        "memory": Memory(),
    }
    await run({"{greeting}": ["Dear", "{name}"]}, policy=Policy(max_calls=1), **ask)
    assert (await run(good, **ask)).value == good
    [hint] = [hint.text for hint in ask["memory"].hints() if "{greeting}" in hint.text]
    for text in (source, field["description"], ask["question"], hint):
        assert text in server.prompts[1]


@pytest.fixture
def store(server, tmp_path):
    """A memory on disk that knows one failure, which only the LangChain callback saw."""
    chain = TEMPLATE | chat(server.script(NO_TOTAL)) | PydanticOutputParser(pydantic_object=Invoice)
    with Memory(tmp_path / "cove.db") as memory, pytest.raises(OutputParserException):
        chain.invoke({"text": INVOICE}, {"callbacks": [CoveCallbackHandler(memory=memory)]})
    return tmp_path / "cove.db"


def hint_in(store):
    with Memory(store) as memory:
        [hint] = memory.hints()
    assert (hint.code, hint.field, hint.occurrences) == ("missing_field", "total", 1)
    return hint.text


async def test_a_failure_seen_by_the_callback_changes_the_next_prompt_on_every_route(
    run, server, store
):
    await run(GOOD)
    await run(GOOD, memory=store)
    assert [hint_in(store) in prompt for prompt in server.prompts] == [False, False, True]


@pytest.mark.parametrize(("model", "learnt"), [("wire", True), ("another", False)])
def test_it_changes_an_unwrapped_chain_and_engine_on_the_same_model(server, store, model, learnt):
    llm = chat(server.script(GOOD), model=model)
    (TEMPLATE | CovePrevention(llm, schema=Invoice, memory=store) | llm).invoke({"text": INVOICE})

    llm = llm_on(server, model=model)
    engine = index_of(TextNode(text=INVOICE)).as_query_engine(llm=llm)
    TransformQueryEngine(engine, CoveQueryTransform(llm, schema=Invoice, memory=store)).query(
        PROMPT
    )
    assert [hint_in(store) in prompt for prompt in server.prompts[1:]] == [learnt, learnt]


@pytest.mark.parametrize("adapter", ["cove_langchain", "cove_llamaindex"])
def test_an_adapter_imports_only_the_cores_public_names(adapter):
    files = (Path(cove_core.__file__).parent.parent / adapter).rglob("*.py")
    imported = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    from_core = {name for name in imported if name.startswith("cove_core")}
    assert from_core and from_core <= {f"cove_core.{name}" for name in cove_core.__all__}


def test_the_langchain_adapters_public_names():
    names = ["CallbackHandler", "Middleware", "OutputParser", "Prevention", "Runnable"]
    exported = [getattr(cove_langchain, name).__name__ for name in cove_langchain.__all__]
    assert exported == [*(f"Cove{name}" for name in names), "ask_a_person"]
