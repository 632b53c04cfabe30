"""CoveQueryEngine over engines that do more than retrieve and synthesise."""

import json

import pytest
from engines import (
    BRIDGE,
    FACTS,
    QUESTION,
    RIGHT,
    WRONG,
    Bridge,
    ask_async,
    ask_sync,
    codes,
    engine_on,
    index_of,
    llm_on,
)
from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.indices.query.query_transform import HyDEQueryTransform
from llama_index.core.query_engine import (
    CitationQueryEngine,
    CustomQueryEngine,
    RetrieverQueryEngine,
    RouterQueryEngine,
    TransformQueryEngine,
)
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.selectors import LLMSingleSelector
from llama_index.core.tools import QueryEngineTool
from wire import Raw, Says

from cove_core import WITHHELD, Policy
from cove_llamaindex import CoveQueryEngine

ONE_CALL = Policy(max_calls=1)
NODES = [NodeWithScore(node=TextNode(id_="bridge", text=BRIDGE))]
ROUTE = [{"choice": 1, "reason": "It is about bridges."}]


@pytest.fixture(params=[ask_sync, ask_async])
def ask(request):
    return request.param


def custom(answer):
    class Custom(CustomQueryEngine):
        def custom_query(self, query_str):
            return answer(query_str)

    return Custom()


def router_to(engine, llm):
    tools = [QueryEngineTool.from_defaults(engine, name=name) for name in ("bridges", "ferries")]
    return RouterQueryEngine(LLMSingleSelector.from_defaults(llm=llm), tools, llm=llm)


async def test_a_citation_engine_labels_its_sources_once(server, ask):
    llm = llm_on(server.script(f"{WRONG[:-1]} [1].", f"{RIGHT[:-1]} [1]."))
    response = await ask(CoveQueryEngine(CitationQueryEngine.from_args(index_of(), llm=llm)))
    assert (response.response, response.metadata["cove"]["verdict"]) == (
        f"{RIGHT[:-1]} [1].",
        "pass",
    )
    assert response.source_nodes[0].get_content().count("Source 1:") == 1
    assert [prompt.count(f"Source 1:\n{BRIDGE}") for prompt in server.prompts] == [1, 1]
    assert "Source 1:\nSource 1:" not in server.prompts[1]


async def test_a_transform_that_costs_a_call_runs_once(server, ask):
    index, llm = index_of(), llm_on(server.script("A passage on a bridge.", WRONG, RIGHT))
    engine = TransformQueryEngine(index.as_query_engine(llm=llm), HyDEQueryTransform(llm=llm))
    assert (await ask(CoveQueryEngine(engine))).response == RIGHT
    assert len(server.requests) == 3
    assert index._embed_model.queries == ["A passage on a bridge.", QUESTION]


async def test_a_router_is_repaired_with_no_second_route_or_retrieval(server, ask):
    index, llm = index_of(), llm_on(server.script(ROUTE, WRONG, RIGHT))
    response = await ask(CoveQueryEngine(router_to(index.as_query_engine(llm=llm), llm)))
    report = response.metadata["cove"]
    assert (response.response, report["verdict"]) == (RIGHT, "pass")
    assert [call["model"] for call in report["calls"]] == ["wire", "wire"]
    assert index._embed_model.queries == [QUESTION]
    assert "selector_result" in response.metadata


async def test_the_output_cls_behind_a_router_is_found_and_repaired(server, ask):
    server.script(ROUTE, {"designer": "Edith Marlowe"}, {"length_metres": 410})
    engine = router_to(
        engine_on(server, output_cls=Bridge, response_mode="tree_summarize"), llm_on(server)
    )
    response = await ask(CoveQueryEngine(engine))
    assert response.response == Bridge(**FACTS)
    assert len(server.requests) == 3
    assert response.source_nodes[0].node_id == "bridge"


def test_an_error_swallowed_behind_a_router_is_raised(server):
    server.script(ROUTE, Raw('{"choices": [{'))
    with pytest.raises(json.JSONDecodeError):
        CoveQueryEngine(router_to(engine_on(server), llm_on(server))).query(QUESTION)


async def test_a_custom_engine_is_asked_the_plain_question_once(ask):
    asked, answers = [], iter([WRONG, RIGHT])

    def answer(query):
        asked.append(query)
        return Response(next(answers), NODES, {"own": 1})

    response = await ask(CoveQueryEngine(custom(answer)))
    assert (response.response, response.metadata["own"]) == (WITHHELD, 1)
    assert asked == [QUESTION]


@pytest.mark.parametrize(
    ("answer", "verdict", "found"),
    [(RIGHT, "unchecked", []), ("Empty Response", "fail", ["no_source"])],
)
def test_an_answer_with_no_nodes_is_never_a_pass(answer, verdict, found):
    report = CoveQueryEngine(custom(lambda _: answer)).query(QUESTION).metadata["cove"]
    assert (report["verdict"], codes(report)) == (verdict, found)


def test_a_custom_engines_object_is_checked_under_its_own_class():
    invented = Bridge(designer="Otto Brandt", length_metres=410)
    engine = custom(lambda _: PydanticResponse(invented, NODES))
    response = CoveQueryEngine(engine, strict=False).query(QUESTION)
    assert (response.response, response.metadata["cove"]["verdict"]) == (invented, "review")


def test_an_object_that_an_engine_turns_into_prose_stays_prose(server):
    inner = engine_on(server.script(FACTS), output_cls=Bridge)
    engine = custom(lambda query: Response(f"{inner.query(query).designer} designed it.", NODES))
    response = CoveQueryEngine(engine).query("Who designed the Tarn Bridge?")
    assert response.response == "Edith Marlowe designed it."


def test_a_stream_that_the_engine_drops_on_purpose_is_no_error(server):
    llm = llm_on(server.script("1932 is the year that you ask for."))

    def first_word(query):
        stream = llm.stream_complete(query)
        word = next(chunk.text for chunk in stream if chunk.text)
        stream.close()
        return Response(word, NODES)

    assert CoveQueryEngine(custom(first_word)).query(QUESTION).metadata["cove"]["verdict"] == "pass"


def test_a_later_call_for_something_else_does_not_cut_the_answer_off(server):
    llm = llm_on(server.script(RIGHT, Says("YES", "length")))

    def answer(query):
        text = llm.complete(query).text
        return Response(text, NODES, {"grade": llm.complete("Grade it.").text})

    assert CoveQueryEngine(custom(answer)).query(QUESTION).metadata["cove"]["verdict"] == "pass"


def test_what_a_subclass_adds_to_query_still_runs(server):
    class Stamped(RetrieverQueryEngine):
        def _query(self, query_bundle):
            response = super()._query(query_bundle)
            response.metadata["stamp"] = True
            return response

    engine = Stamped.from_args(index_of().as_retriever(), llm=llm_on(server.script(RIGHT)))
    assert CoveQueryEngine(engine).query(QUESTION).metadata["stamp"]


def test_an_engines_own_error_is_raised_as_it_is():
    with pytest.raises(ValueError, match="invalid literal"):
        CoveQueryEngine(custom(int)).query(QUESTION)
