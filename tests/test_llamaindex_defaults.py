"""With no option set, the LlamaIndex adapter delivers nothing flagged, and repairs with no harm."""

import asyncio
import copy
import gc
import json
import pickle
import re
import weakref

import numpy
import pytest
from engines import (
    BRIDGE,
    FACTS,
    QUESTION,
    RIGHT,
    WRONG,
    Bridge,
    Keywords,
    ask_async,
    ask_sync,
    codes,
    engine_on,
    index_of,
    llm_on,
    purposes,
)
from llama_index.core import ChatPromptTemplate, SQLDatabase, SummaryIndex, get_response_synthesizer
from llama_index.core.base.response.schema import Response
from llama_index.core.indices.query.query_transform.base import StepDecomposeQueryTransform
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.llms import MockLLM
from llama_index.core.query_engine import (
    CustomQueryEngine,
    MultiStepQueryEngine,
    NLSQLTableQueryEngine,
    RetrieverQueryEngine,
    SubQuestionQueryEngine,
)
from llama_index.core.question_gen import LLMQuestionGenerator
from llama_index.core.response_synthesizers import CompactAndRefine
from llama_index.core.retrievers import RecursiveRetriever
from llama_index.core.schema import IndexNode, NodeWithScore, TextNode
from llama_index.core.tools import QueryEngineTool
from sqlalchemy import create_engine
from wire import Says, Server

from cove_core import WITHHELD, Policy, VerificationError
from cove_llamaindex import CoveEvaluator, CoveEventHandler, CoveQueryEngine

ONE_CALL = Policy(max_calls=1)
CUT = Says("The Tarn Bridge opened in", "length")
INVENTED = {**FACTS, "designer": "Otto Brandt"}
CONTACT = TextNode(text=f"{BRIDGE} Write to ann@example.com about the bridge.")
WITH_ADDRESS = "Write to ann@example.com about the bridge."
RULE = "Never give out e-mail addresses."


@pytest.fixture(params=[ask_sync, ask_async])
def ask(request):
    return request.param


def verdict(response):
    return response.metadata["cove"]["verdict"]


def redacted(text):
    return re.sub(r"\S+@\S+", "us", text)


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(("reply", "flag"), [(Says(WRONG), "review"), (CUT, "fail")])
async def test_a_flagged_answer_is_withheld_and_stays_in_the_report(
    server, ask, reply, flag, streaming
):
    response = await ask(CoveQueryEngine(engine_on(server.script(reply), streaming=streaming)))
    assert (await asyncio.to_thread(str, response), verdict(response)) == (WITHHELD, flag)
    assert response.metadata["cove"]["raw"] == reply.text
    if streaming and ask is ask_sync:
        assert list(response.response_gen) == [WITHHELD]
    elif streaming:
        assert [token async for token in response.response_gen] == [WITHHELD]


@pytest.mark.parametrize("streaming", [False, True])
async def test_a_wrong_object_raises(server, ask, streaming):
    engine = engine_on(server.script(INVENTED), output_cls=Bridge, streaming=streaming)
    with pytest.raises(VerificationError) as caught:
        await ask(CoveQueryEngine(engine))
    assert caught.value.report.data == INVENTED


async def test_a_tool_gives_an_agent_no_flagged_answer(server):
    tool = QueryEngineTool.from_defaults(CoveQueryEngine(engine_on(server.script(WRONG))))
    assert (await asyncio.to_thread(tool.call, QUESTION)).content == WITHHELD
    assert (await tool.acall(QUESTION)).content == WITHHELD


async def test_a_withheld_answer_passes_no_outer_check(server, ask):
    inner = CoveQueryEngine(engine_on(server.script(WRONG)))
    assert verdict(await ask(CoveQueryEngine(inner))) == "fail"
    result = await CoveEvaluator().aevaluate_response(QUESTION, await ask(inner))
    assert not result.passing and "1957" in result.feedback


@pytest.mark.parametrize(
    ("strict", "reply", "text"),
    [
        (False, WRONG, WRONG),
        (False, CUT, "Empty Response"),
        (lambda report: f"See {report.verdict}.", WRONG, "See review."),
        (lambda _: None, WRONG, WITHHELD),
        (lambda _: "Never asked.", RIGHT, RIGHT),
    ],
)
async def test_strict_chooses_the_text(server, ask, strict, reply, text):
    reports, engine = [], engine_on(server.script(reply))
    response = await ask(CoveQueryEngine(engine, strict=strict, on_report=reports.append))
    assert (response.response, [r.verdict for r in reports]) == (text, [verdict(response)])


async def test_strict_chooses_the_object(server, ask):
    engine = engine_on(server.script(INVENTED), output_cls=Bridge)
    assert (await ask(CoveQueryEngine(engine, strict=False))).designer == "Otto Brandt"
    chosen = await ask(CoveQueryEngine(engine, strict=lambda _: Bridge(**FACTS)))
    assert chosen.response == Bridge(**FACTS)


@pytest.mark.parametrize("contexts", [[], [""], ""])
async def test_the_evaluator_passes_nothing_on_an_empty_source(contexts):
    evaluator = CoveEvaluator()
    for result in (
        evaluator.evaluate(QUESTION, WRONG, contexts),
        await evaluator.aevaluate(QUESTION, WRONG, contexts),
        await evaluator.aevaluate_response(QUESTION, Response(WRONG)),
    ):
        assert (result.passing, codes(result.report)) == (False, ["no_source"])


async def test_an_answer_after_an_empty_retrieval_is_withheld(ask):
    retriever = SummaryIndex([]).as_retriever()

    class Guesses(CustomQueryEngine):
        def custom_query(self, query_str):
            return Response(WRONG, retriever.retrieve(query_str))

    response = await ask(CoveQueryEngine(Guesses()))
    assert (response.response, codes(response.metadata["cove"])) == (WITHHELD, ["no_source"])


def sub_questions(server, question, *replies):
    plan = {"items": [{"sub_question": question, "tool_name": "bridges"}]}
    llm = llm_on(server.script(plan, *replies))
    return SubQuestionQueryEngine(
        LLMQuestionGenerator.from_defaults(llm=llm),
        get_response_synthesizer(llm=llm),
        [QueryEngineTool.from_defaults(engine_on(server), name="bridges")],
        verbose=False,
    )


def steps(server, question, *replies):
    llm = llm_on(server.script(question, *replies))
    return MultiStepQueryEngine(
        engine_on(server),
        StepDecomposeQueryTransform(llm),
        get_response_synthesizer(llm=llm),
        num_steps=1,
    )


def recursive(server, question, *replies):
    pointer = IndexNode(text="Facts on the bridge", index_id="bridges")
    retriever = RecursiveRetriever(
        "root", {"root": index_of(pointer).as_retriever()}, {"bridges": engine_on(server)}
    )
    return RetrieverQueryEngine.from_args(retriever, llm=llm_on(server.script(*replies)))


def nested(server, question, *replies):
    pointer = IndexNode(text="Facts on the bridge", index_id="bridges")
    retriever = index_of(pointer).as_retriever()
    retriever.object_map = {"bridges": engine_on(server)}
    return RetrieverQueryEngine.from_args(retriever, llm=llm_on(server.script(*replies)))


@pytest.mark.parametrize("build", [sub_questions, steps, recursive, nested])
@pytest.mark.parametrize(("answer", "expected"), [(RIGHT, "pass"), (WRONG, "review")])
async def test_a_models_earlier_answer_is_no_evidence(server, ask, build, answer, expected):
    response = await ask(CoveQueryEngine(build(server, f"The bridge.\n{QUESTION}", answer)))
    assert response.metadata.pop("cove")["verdict"] == expected
    assert WRONG not in repr(response)


@pytest.mark.parametrize("build", [sub_questions, steps, recursive])
async def test_an_answer_built_on_a_cut_off_one_is_cut_off(server, ask, build):
    response = await ask(CoveQueryEngine(build(server, QUESTION, CUT, RIGHT)))
    assert (response.response, codes(response.metadata["cove"])) == (WITHHELD, ["truncated"])


@pytest.mark.parametrize("mode", ["accumulate", "refine", "tree_summarize"])
async def test_a_cut_off_part_cuts_off_the_whole(server, ask, mode):
    nodes = [TextNode(text=f"{BRIDGE} " * 15) for _ in range(3)]
    llm = llm_on(server.script(CUT, RIGHT), context_window=1200)
    engine = index_of(*nodes).as_query_engine(llm=llm, response_mode=mode, similarity_top_k=3)
    response = await ask(CoveQueryEngine(engine, policy=ONE_CALL))
    assert len(server.requests) > 1 and codes(response.metadata["cove"]) == ["truncated"]


async def test_a_cut_off_step_cuts_off_an_object(server, ask):
    server.script(Says(json.dumps(FACTS)[:-2], "length"), FACTS)
    engine = engine_on(server, output_cls=Bridge, response_mode="refine")
    with pytest.raises(VerificationError, match="truncated"):
        await ask(CoveQueryEngine(engine, policy=ONE_CALL))


async def test_a_cut_off_reply_that_an_engine_reworks_is_cut_off(server, ask):
    llm = llm_on(server.script(CUT))

    class Shouts(CustomQueryEngine):
        def custom_query(self, query_str):
            return llm.complete(query_str).text.upper()

    assert codes((await ask(CoveQueryEngine(Shouts()))).metadata["cove"]) == ["truncated"]


async def test_odd_metadata_is_saved_as_plain_data(server, ask):
    node = TextNode(text=BRIDGE)

    class Odd(CustomQueryEngine):
        def custom_query(self, query_str):
            node.metadata = {"hash": b"\xff\xfe", "score": numpy.float32(0.5), "n": numpy.int64(2)}
            return Response(RIGHT, [NodeWithScore(node=node)])

    response = await ask(CoveQueryEngine(Odd()))
    saved = json.loads(json.dumps(response.metadata["cove"]))["evidence"][0]["span"]["metadata"]
    assert (response.response, saved["score"], saved["n"]) == (RIGHT, 0.5, 2)
    assert saved["hash"] == "\\xff\\xfe"
    assert CoveEvaluator().evaluate_response(QUESTION, response).passing


async def test_a_repair_does_not_run_sql_again(server, ask, tmp_path):
    database = create_engine(f"sqlite:///{tmp_path / 'shop.db'}")
    with database.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE orders (total INTEGER)")
    insert = "INSERT INTO orders VALUES (10) RETURNING total"
    answers = iter(["The new order has a total of 45.", "The new order has a total of 10."])
    server.reply_to = lambda asked: Says(next(answers) if "SQL Response" in str(asked) else insert)
    engine = NLSQLTableQueryEngine(
        SQLDatabase(database), llm=llm_on(server), embed_model=Keywords()
    )
    response = await ask(CoveQueryEngine(engine), "Add an order. What is its total?")
    with database.connect() as connection:
        assert connection.exec_driver_sql("SELECT total FROM orders").all() == [(10,)]
    assert (len(purposes(response.metadata["cove"])), response.metadata["sql_query"]) == (2, insert)
    assert response.response == "The new order has a total of 10."


@pytest.mark.parametrize("wrong", [WRONG, f"{RIGHT} It is 975 metres long."])
@pytest.mark.parametrize("where", ["template", "llm"])
async def test_every_repair_has_the_system_message(server, ask, wrong, where):
    system = [("system", RULE)] if where == "template" else []
    template = ChatPromptTemplate.from_messages([*system, ("user", "{context_str}\n{query_str}")])
    llm = llm_on(server.script(wrong), system_prompt=RULE if where == "llm" else None)
    with Server() as second:
        fallback = llm_on(second.script(RIGHT))
        engine = index_of().as_query_engine(llm=llm, text_qa_template=template)
        await ask(CoveQueryEngine(engine, fallback=fallback))
    firsts = [request["messages"][0] for request in (*server.requests, *second.requests)]
    assert firsts == [{"role": "system", "content": RULE}] * 3


class RedactingSynthesizer(CompactAndRefine):
    def get_response(self, *args, **kwargs):
        return redacted(super().get_response(*args, **kwargs))

    async def aget_response(self, *args, **kwargs):
        return redacted(await super().aget_response(*args, **kwargs))


@pytest.mark.parametrize("wrong", [WRONG, f"{RIGHT} It is 975 metres long."])
async def test_a_synthesisers_redaction_applies_to_a_repair(server, ask, wrong):
    synthesizer = RedactingSynthesizer(llm_on(server.script(wrong, f"1. {WITH_ADDRESS}")))
    engine = RetrieverQueryEngine(index_of(CONTACT).as_retriever(), synthesizer)
    response = await ask(CoveQueryEngine(engine))
    assert "Write to us" in response.metadata["cove"]["calls"][1]["reply"]
    assert "ann@" not in response.response


@pytest.mark.parametrize("wrong", [WRONG, f"{RIGHT} It is 975 metres long."])
async def test_an_engine_with_code_of_its_own_is_neither_run_again_nor_bypassed(server, ask, wrong):
    llm = llm_on(server.script(wrong, f"1. {WITH_ADDRESS}"))
    inner = index_of(CONTACT).as_query_engine(llm=llm)

    class Redacts(CustomQueryEngine):
        def custom_query(self, query_str):
            response = inner.query(query_str)
            response.response = redacted(response.response)
            return response

    assert ((await ask(CoveQueryEngine(Redacts()))).response, len(server.requests)) == (WITHHELD, 1)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_the_event_handler_can_be_copied(server, duplicate):
    engine = engine_on(server.script(RIGHT))
    before = list(get_dispatcher().span_handlers)
    with CoveEventHandler(task="qa") as handler:
        twin = duplicate(handler)
        engine.query(QUESTION)
    with twin:
        engine.query(QUESTION)
        engine.query(QUESTION)
    assert get_dispatcher().span_handlers == before
    assert (handler.memory.runs(), twin.memory.runs()) == (1, 2)


@pytest.mark.parametrize("wrapped", [False, True])
async def test_cancelled_queries_are_let_go(wrapped):
    class Prompt(str):
        pass

    asked, waiting = [], asyncio.Semaphore(0)

    class Stalls(MockLLM):
        async def acomplete(self, prompt, formatted=False, **kwargs):
            waiting.release()
            await asyncio.Event().wait()

        def _get_prompt(self, *args, **kwargs):
            asked.append(weakref.ref(prompt := Prompt(QUESTION)))
            return prompt

    engine = index_of().as_query_engine(llm=Stalls())
    engine = CoveQueryEngine(engine) if wrapped else engine
    with CoveEventHandler():
        tasks = [asyncio.create_task(engine.aquery(QUESTION)) for _ in range(5)]
        for _ in range(5):
            await waiting.acquire()
        while tasks:
            tasks[-1].cancel()
            with pytest.raises(asyncio.CancelledError):
                await tasks.pop()
        await asyncio.sleep(0)
        gc.collect()
        assert len(asked) == 5 and not any(prompt() for prompt in asked)
