import json
import pickle

import pytest
from chains import TEMPLATE, Replays, Runs, chat
from invoices import GOOD, INVENTED_TOTAL, INVOICE, PROMPT, Invoice
from langchain_core.documents import Document
from langchain_core.exceptions import OutputParserException
from langchain_core.language_models import FakeListChatModel, FakeStreamingListLLM
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser
from langchain_core.outputs import Generation
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnablePassthrough
from pydantic import BaseModel, Field
from spies import Recording
from wire import Says

from cove_core import UsageError, VerificationError
from cove_langchain import CoveOutputParser

TEXT = json.dumps(GOOD)
NO_TOTAL = json.dumps({key: value for key, value in GOOD.items() if key != "total"})


def codes(caught):
    return [fault.code for fault in caught.value.report.faults]


@pytest.mark.parametrize("keyword", ["schema", "pydantic_object"])
async def test_it_gives_what_the_pydantic_parser_gives(keyword):
    ours, stock = (
        CoveOutputParser(**{keyword: Invoice}),
        PydanticOutputParser(pydantic_object=Invoice),
    )
    chain = TEMPLATE | FakeListChatModel(responses=[f"```json\n{TEXT}\n```"]) | ours
    values = [
        chain.invoke({"text": INVOICE}),
        await chain.ainvoke({"text": INVOICE}),
        *chain.batch([{"text": INVOICE}]),
        ours.parse(TEXT),
        await ours.aparse(TEXT),
        ours.parse_result([Generation(text=TEXT)]),
        await ours.aparse_result([Generation(text=TEXT)]),
    ]
    assert values == [stock.parse(TEXT)] * 7
    assert chain.get_output_jsonschema() == stock.get_output_jsonschema()


@pytest.mark.parametrize(
    "text", [TEXT, "[1, 2]", "[]", "42", "true", f"Here:\n```json\n{TEXT}\n```"]
)
def test_with_no_schema_it_gives_what_the_json_parser_gives(text):
    assert CoveOutputParser().parse(text) == JsonOutputParser().parse(text)


@pytest.mark.parametrize("text", ["There is no invoice here.", '{"n": 12', ""])
def test_with_no_schema_prose_and_a_cut_off_reply_raise(text):
    with pytest.raises(OutputParserException):
        CoveOutputParser().parse(text)


def test_other_schemas():
    assert CoveOutputParser(schema=list[int]).invoke("Sure: [1, 2,]") == [1, 2]
    with pytest.raises(OutputParserException):
        CoveOutputParser(schema={"type": "object", "required": ["total"]}).invoke(NO_TOTAL)


def test_the_exception_is_langchains_and_coves_and_carries_the_report():
    with pytest.raises(OutputParserException, match="missing_field at total") as caught:
        CoveOutputParser(schema=Invoice).invoke(AIMessage(NO_TOTAL))
    assert isinstance(caught.value, VerificationError)
    assert (codes(caught), caught.value.llm_output) == (["missing_field"], NO_TOTAL)
    assert pickle.loads(pickle.dumps(caught.value)).report == caught.value.report


@pytest.mark.parametrize("model", [FakeListChatModel, FakeStreamingListLLM])
async def test_a_stream_gives_one_value_and_raises_if_it_was_cut_off(model):
    chain = model(responses=[TEXT, TEXT[:-3], TEXT[:-3]]) | CoveOutputParser(schema=Invoice)
    assert list(chain.stream("Go")) == [Invoice(**GOOD)]
    with pytest.raises(OutputParserException, match="truncated"):
        list(chain.stream("Go"))
    with pytest.raises(OutputParserException, match="truncated"):
        [value async for value in chain.astream("Go")]


def test_the_finish_reason_and_a_refusal_are_read_from_the_message(server):
    server.script(Says("12", "length"), Says(None, message={"refusal": "Not this one."}))
    chain = chat(server) | CoveOutputParser(schema=int)
    for code in ("truncated", "refusal"):
        with pytest.raises(OutputParserException) as caught:
            chain.invoke("How many?")
        assert codes(caught) == [code]


def test_format_instructions_name_the_fields_and_survive_a_template():
    class Slot(BaseModel):
        pattern: str = Field(description="Such as {name}")

    instructions = CoveOutputParser(schema=Slot).get_format_instructions()
    assert "JSON" in instructions and "pattern" in instructions and "{name}" in instructions
    assert PromptTemplate.from_template("{form}").format(form=instructions) == instructions
    assert "JSON" in CoveOutputParser().get_format_instructions()


@pytest.mark.parametrize(
    "beside",
    [
        {"prompt": f"{PROMPT}\n\n{INVOICE}"},
        {"question": PROMPT, "documents": [Document(INVOICE)]},
        {"context": INVOICE},
    ],
)
def test_given_the_prompt_or_the_source_it_checks_the_values(beside):
    parser = CoveOutputParser(schema=Invoice)
    assert parser.invoke({"completion": TEXT, **beside}) == Invoice(**GOOD)
    with pytest.raises(OutputParserException, match="total") as caught:
        parser.invoke({"completion": json.dumps(INVENTED_TOTAL), **beside})
    assert caught.value.report.verdict == "review"


async def test_given_a_model_it_fixes_a_reply_inside_the_parsers_run():
    bad, runs = json.dumps({**GOOD, "date": "the fourteenth of the fifth"}), Runs()
    parser = CoveOutputParser(schema=Invoice, llm=Replays(replies=[{"date": "2026-05-14"}] * 2))
    assert parser.invoke(bad, {"callbacks": [runs]}) == Invoice(**GOOD)
    assert await parser.ainvoke(bad, {"callbacks": [runs]}) == Invoice(**GOOD)
    assert [runs.names[run["parent_run_id"]] for run in runs.models] == ["CoveOutputParser"] * 2


def test_without_the_prompt_a_cut_off_reply_is_not_made_up():
    llm = Replays(replies=[GOOD])
    with pytest.raises(OutputParserException, match="truncated"):
        CoveOutputParser(schema=Invoice, llm=llm).invoke(TEXT[:40])
    assert llm.prompts == []


@pytest.mark.parametrize("way", ["invoke", "stream"])
def test_given_the_prompt_too_it_retries_in_a_pipe(server, way):
    llm, memory = chat(server.script(Says(TEXT[:40], "length"), GOOD)), Recording()
    parser = CoveOutputParser(schema=Invoice, llm=llm, memory=memory)
    chain = TEMPLATE | {"prompt": RunnablePassthrough(), "completion": llm} | parser
    value = getattr(chain, way)({"text": INVOICE})
    assert (value if way == "invoke" else next(value)) == Invoice(**GOOD)
    assert INVOICE in server.prompts[1]
    assert memory.faults == [["truncated"]]


async def test_parse_with_prompt_repairs_against_the_prompt():
    parser = CoveOutputParser(schema=Invoice, llm=Replays(replies=[{"total": 99.6}] * 2))
    given = {"completion": NO_TOTAL, "prompt": TEMPLATE.invoke({"text": INVOICE})}
    assert parser.parse_with_prompt(**given) == Invoice(**GOOD)
    assert await parser.aparse_with_prompt(**given) == Invoice(**GOOD)


def test_misuse_is_named():
    with pytest.raises(UsageError, match="either"):
        CoveOutputParser(schema=Invoice, pydantic_object=Invoice)
    with pytest.raises(UsageError, match="pass llm"):
        CoveOutputParser(schema=Invoice, memory=Recording())
    with pytest.raises(UsageError, match="completion"):
        CoveOutputParser().invoke({"text": TEXT})
