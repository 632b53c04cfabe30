import json
from contextlib import suppress

import pytest
from chains import TEMPLATE, Replays, calls, chat
from invoices import GOOD, INVENTED_TOTAL, INVOICE, Invoice
from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import FakeListChatModel, FakeListLLM
from langchain_core.messages import SystemMessage
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser, StrOutputParser
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_openai import AzureChatOpenAI
from spies import Recording
from wire import NO_CHOICES, RATE_LIMITED, Says

from cove_langchain import CoveCallbackHandler, CoveOutputParser, CovePrevention, CoveRunnable

TEXT = json.dumps(GOOD)
NO_TOTAL = {key: value for key, value in GOOD.items() if key != "total"}
SCHEMA = Invoice.model_json_schema()
PARSER = PydanticOutputParser(pydantic_object=Invoice)
INPUT = {"text": INVOICE}


@pytest.fixture(params=["invoke", "ainvoke", "stream"])
def watch(request):
    """Run a chain under a handler, whatever the chain raises, and give the handler's memory."""

    async def run(chain, **options):
        handler = CoveCallbackHandler(memory=Recording(), **options)
        with suppress(Exception):
            result = getattr(chain, request.param)(INPUT, {"callbacks": [handler]})
            if request.param != "invoke":
                await result if request.param == "ainvoke" else list(result)
        assert not (handler._parents or handler._parsers or handler._running or handler._latest)
        return handler.memory

    # In a stream the stock parsers raise nothing, so nothing shows their schema.
    run.hint = {"schema": Invoice} if request.param == "stream" else {}
    return run


@pytest.mark.parametrize(
    ("reply", "faults"),
    [(GOOD, []), (NO_TOTAL, ["missing_field"]), ("See you at noon.", ["unreadable"])],
)
@pytest.mark.parametrize("parser", [PARSER, CoveOutputParser(schema=Invoice)])
async def test_a_reply_is_recorded_once_under_the_parsers_schema(
    server, watch, parser, reply, faults
):
    inner = (chat(server.script(reply)).with_retry() | parser).with_config(run_name="inner")
    nested = TEMPLATE | RunnableLambda(lambda _: inner) | RunnableLambda(lambda value: value)
    memory = await watch(nested, **watch.hint)
    assert (memory.faults, memory.schemas, memory.models) == ([faults], [SCHEMA], ["wire"])


async def test_what_the_stock_parser_lets_through_is_recorded(server, watch):
    chain = TEMPLATE | chat(server.script(TEXT[:-3], INVENTED_TOTAL)) | PARSER
    assert (await watch(chain)).faults == [["truncated"]]
    [report] = (await watch(chain)).reports
    assert [fault.path for fault in report.faults] == ["total"]


def test_a_reply_that_only_cove_can_read_is_a_failure_of_this_chain():
    handler = CoveCallbackHandler(memory=Recording())
    with pytest.raises(OutputParserException):
        (TEMPLATE | Replays(replies=[repr(GOOD)]) | PARSER).invoke(INPUT, {"callbacks": [handler]})
    assert handler.memory.faults == [["unreadable"]]
    assert handler.memory.reports[0].raw == repr(GOOD)


@pytest.mark.parametrize("include_raw", [False, True])
@pytest.mark.parametrize("method", ["json_schema", "json_mode", "function_calling"])
@pytest.mark.parametrize(("data", "faults"), [(GOOD, []), (NO_TOTAL, ["missing_field"])])
async def test_structured_output_in_each_method(server, method, include_raw, data, faults):
    server.script(calls(("Invoice", data)) if method == "function_calling" else data)
    llm = chat(server).with_structured_output(Invoice, method=method, include_raw=include_raw)
    handler = CoveCallbackHandler(memory=Recording())
    chain = (TEMPLATE | llm).with_config(callbacks=[handler])
    with suppress(ValueError):
        chain.invoke(INPUT)
    with suppress(ValueError):
        await chain.ainvoke(INPUT)
    assert (handler.memory.faults, handler.memory.schemas) == ([faults] * 2, [SCHEMA] * 2)


@pytest.mark.parametrize(
    ("reply", "code"),
    [(Says(TEXT[:30], "length"), "truncated"), (Says(None, message={"refusal": "No."}), "refusal")],
)
async def test_structured_output_that_is_cut_off_or_refused(server, watch, reply, code):
    memory = await watch(TEMPLATE | chat(server.script(reply)).with_structured_output(Invoice))
    assert memory.faults == [[code]]


async def test_structured_output_that_langchain_does_not_validate(server, watch):
    llm = chat(server.script(NO_TOTAL, "See you at noon."))
    assert (await watch(TEMPLATE | llm.with_structured_output(SCHEMA))).faults == [
        ["missing_field"]
    ]
    gives_none = llm.with_structured_output(Invoice, method="function_calling")
    assert (await watch(TEMPLATE | gives_none)).faults == [["unreadable"]]


async def test_the_handlers_schema_serves_a_chain_that_shows_none(watch):
    llm = FakeListLLM(responses=[json.dumps(NO_TOTAL)])
    memory = await watch(TEMPLATE | llm | JsonOutputParser(), schema=Invoice)
    assert (memory.faults, memory.schemas) == ([["missing_field"]], [SCHEMA])


@pytest.mark.parametrize("failure", [RATE_LIMITED, NO_CHOICES])
async def test_a_providers_error_teaches_nothing_about_this_or_an_earlier_reply(
    server, watch, failure
):
    llm = chat(server.script("Hello.", failure))
    memory = await watch(TEMPLATE | llm | StrOutputParser() | llm | PARSER)
    assert (memory.faults, memory.schemas) == ([[]], [None])


async def test_each_model_of_a_chain_is_matched_with_its_own_parser(watch):
    first, second = Replays(replies=["Hello."]), FakeListChatModel(responses=[TEXT])
    memory = await watch(TEMPLATE | first | StrOutputParser() | second | PARSER)
    assert memory.schemas == [None, SCHEMA]


async def test_an_agents_tool_call_is_not_an_answer(server, watch):
    llm = chat(server.script(calls(("search", {"query": "x"}))))
    assert (await watch(TEMPLATE | llm, schema=Invoice)).reports == []


async def test_a_call_that_cove_makes_itself_is_not_recorded_again(watch):
    assert (await watch(TEMPLATE | CoveRunnable(Replays(replies=[GOOD])))).reports == []


def test_a_handler_on_the_model_alone():
    handler = CoveCallbackHandler(memory=Recording(), schema=Invoice)
    llm = Replays(replies=[NO_TOTAL], callbacks=[handler])
    (TEMPLATE | llm | StrOutputParser()).invoke(INPUT)
    assert handler.memory.faults == [["missing_field"]]


async def test_concurrent_chains_are_kept_apart():
    def chain_for(number):
        reply = NO_TOTAL if number % 3 else GOOD
        return TEMPLATE | Replays(replies=[reply]) | PARSER

    handler = CoveCallbackHandler(memory=Recording())
    chain = RunnableLambda(lambda given: chain_for(given["number"]))
    inputs = [{**INPUT, "number": number} for number in range(30)]
    chain.batch(inputs, {"callbacks": [handler]}, return_exceptions=True)
    await chain.abatch(inputs, {"callbacks": [handler]}, return_exceptions=True)
    assert sorted(handler.memory.faults) == [[]] * 20 + [["missing_field"]] * 40


def test_a_fault_in_the_handler_is_logged_and_the_answer_arrives(caplog):
    handler = CoveCallbackHandler(schema={"type": "no such type"})
    handler.raise_error = True
    chain = TEMPLATE | Replays(replies=[GOOD]) | JsonOutputParser()
    assert chain.invoke(INPUT, {"callbacks": [handler]}) == GOOD
    assert "could not record" in caplog.text


@pytest.mark.parametrize("kind", ["openai", "bound", "azure", "fake chat", "fake llm"])
def test_the_callback_the_prevention_and_the_runnable_use_one_name(server, kind):
    server.script(GOOD)
    azure = {"azure_endpoint": server.origin, "api_version": "1", "api_key": "none"}
    llm = {
        "openai": lambda: chat(server),
        "bound": lambda: chat(server).bind(model="other").with_retry(),
        "azure": lambda: AzureChatOpenAI(azure_deployment="prod", **azure),
        "fake chat": lambda: FakeListChatModel(responses=[TEXT]),
        "fake llm": lambda: FakeListLLM(responses=[TEXT]),
    }[kind]()
    memory = Recording()
    chain = TEMPLATE | CovePrevention(llm, schema=Invoice, memory=memory) | llm | PARSER
    chain.invoke(INPUT, {"callbacks": [CoveCallbackHandler(memory=memory)]})
    (TEMPLATE | CoveRunnable(llm, schema=Invoice, memory=memory)).invoke(INPUT)
    assert memory.models == [memory.models[0]] * 3


async def test_prevention_adds_to_the_last_message_and_keeps_the_kind_of_prompt():
    step = CovePrevention(Replays(replies=[]), schema=Invoice)
    plain = (PromptTemplate.from_template("Extract: {text}") | step).invoke(INPUT).to_string()
    assert plain.startswith("Extract: ") and "vendor" in plain
    system, request = (await step.ainvoke([SystemMessage("Be exact."), INVOICE])).to_messages()
    assert system == SystemMessage("Be exact.") and "vendor" in request.text
    assert step.invoke(plain).to_string() == plain
