"""CoveQueryEngine over the engines that retrieve and then synthesise."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import openai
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
    purposes,
    tool_call,
)
from llama_index.core import PromptTemplate, Settings, get_response_synthesizer
from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.callbacks import CallbackManager, CBEventType, LlamaDebugHandler
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, MockLLM
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import TextNode
from llama_index.core.tools import QueryEngineTool
from pydantic import BaseModel, Field
from spies import Recording
from wire import HEAD, NO_CHOICES, RATE_LIMITED, Hangs, Raw, Says, Server

import cove_llamaindex
from cove_core import WITHHELD, Policy, Report, UsageError, VerificationError
from cove_llamaindex import CoveQueryEngine

ONE_CALL = Policy(max_calls=1)
MODES = ["compact", "refine", "tree_summarize", "simple_summarize"]


@pytest.fixture(params=[ask_sync, ask_async])
def ask(request):
    return request.param


def test_the_exports_are_pinned():
    names = [
        "CoveEvaluator",
        "CoveEventHandler",
        "CoveLLM",
        "CoveQueryEngine",
        "CoveQueryTransform",
    ]
    assert cove_llamaindex.__all__ == names


def test_a_missing_framework_names_the_install_command():
    script = "import sys; sys.modules['llama_index'] = None; import cove_llamaindex"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'cove-verify[llamaindex]'" in result.stderr


@pytest.mark.parametrize("mode", MODES)
async def test_a_good_answer_costs_one_call_and_one_retrieval(server, ask, mode):
    index = index_of()
    llm = llm_on(server.script(RIGHT))
    engine = index.as_query_engine(llm=llm, response_mode=mode, similarity_top_k=1)
    response = await ask(CoveQueryEngine(engine))
    report = response.metadata["cove"]
    assert (type(response), response.response, report["verdict"]) == (Response, RIGHT, "pass")
    assert len(server.requests) == 1
    assert server.prompts[0].count(BRIDGE) == 1
    assert index._embed_model.queries == [QUESTION]
    [call] = report["calls"]
    assert (call["model"], call["input_tokens"], call["output_tokens"]) == ("wire", 11, 7)
    assert Report.from_json(json.dumps(report)).value == RIGHT


async def test_nodes_and_metadata_survive_and_evidence_names_the_node(server, ask):
    engine = engine_on(server.script(RIGHT))
    plain, response = await ask(engine), await ask(CoveQueryEngine(engine))
    assert response.source_nodes == plain.source_nodes
    span = response.metadata.pop("cove")["evidence"][0]["span"]
    assert response.metadata == plain.metadata
    assert span["metadata"] == {"node_id": "bridge", "file": "bridges.txt"}
    shown = response.source_nodes[span["passage"]].get_content("llm")
    assert shown[span["start"] : span["end"]] == span["text"]


@pytest.mark.parametrize(("hidden", "verdict"), [([], "pass"), (["surveyor"], "review")])
def test_metadata_counts_as_source_only_if_the_llm_was_shown_it(server, hidden, verdict):
    node = TextNode(
        text=BRIDGE, metadata={"surveyor": "Otto Brandt"}, excluded_llm_metadata_keys=hidden
    )
    engine = index_of(node).as_query_engine(llm=llm_on(server.script("Otto Brandt")))
    response = CoveQueryEngine(engine, policy=ONE_CALL).query("Who was the surveyor?")
    assert response.metadata["cove"]["verdict"] == verdict


async def test_a_repair_uses_the_same_nodes_and_retrieval_never_sees_a_hint(server, ask):
    reranked = []

    class Reranker(BaseNodePostprocessor):
        def _postprocess_nodes(self, nodes, query_bundle=None):
            reranked.append(query_bundle.query_str)
            return nodes

    index, llm = index_of(), llm_on(server.script(WRONG, RIGHT))
    engine = index.as_query_engine(llm=llm, node_postprocessors=[Reranker()])
    response = await ask(CoveQueryEngine(engine))
    assert response.response == RIGHT
    assert purposes(response.metadata["cove"]) == ["answer", "regenerate"]
    assert index._embed_model.queries == reranked == [QUESTION]
    assert QUESTION in server.prompts[0]
    assert server.prompts[1].count(BRIDGE) == 1
    assert "1957" in server.prompts[1]


async def test_one_wrong_sentence_is_redone_alone(server, ask):
    server.script(f"{RIGHT} It is 975 metres long.", "1. It is 410 metres long.")
    response = await ask(CoveQueryEngine(engine_on(server)), "Describe the Tarn Bridge.")
    assert response.response == f"{RIGHT} It is 410 metres long."
    assert purposes(response.metadata["cove"]) == ["answer", "claim_repair"]


def test_the_fallback_takes_the_last_try(server):
    with Server() as second:
        fallback = llm_on(second.script(RIGHT), model="larger")
        response = CoveQueryEngine(engine_on(server.script(WRONG)), fallback=fallback).query(
            QUESTION
        )
    assert response.response == RIGHT
    assert response.metadata["cove"]["calls"][-1]["model"] == "larger"
    assert BRIDGE in second.prompts[0]
    assert [m["role"] for m in second.requests[0]["messages"][:2]] == ["system", "user"]


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Says("The Tarn Bridge opened in", "length"), "truncated"),
        (Says(None, message={"refusal": "No."}), "refusal"),
        (Says(""), "empty"),
        (Says("Empty Response"), "empty"),
    ],
)
async def test_an_unusable_reply_fails_with_its_cause(server, ask, reply, code, streaming):
    engine = engine_on(server.script(reply), streaming=streaming)
    response = await ask(CoveQueryEngine(engine, policy=ONE_CALL))
    report = response.metadata["cove"]
    assert (report["verdict"], codes(report)) == ("fail", [code])
    assert await asyncio.to_thread(str, response) == WITHHELD
    assert len(response.source_nodes) == 2


@pytest.mark.parametrize("streaming", [False, True])
async def test_no_nodes_is_a_failure_that_costs_no_call_and_teaches_nothing(server, ask, streaming):
    nothing, memory = [SimilarityPostprocessor(similarity_cutoff=2)], Recording()
    engine = engine_on(server, node_postprocessors=nothing, streaming=streaming)
    report = (await ask(CoveQueryEngine(engine, memory=memory))).metadata["cove"]
    assert (report["verdict"], codes(report)) == ("fail", ["no_source"])
    assert server.requests == memory.reports == []


@pytest.mark.parametrize("output_cls", [None, Bridge])
@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (RATE_LIMITED, openai.RateLimitError),
        (Hangs, openai.APITimeoutError),
        (NO_CHOICES, IndexError),
        # The synthesiser swallows these two.
        (Raw({**HEAD, "choices": None}), TypeError),
        (Raw('{"choices": [{'), json.JSONDecodeError),
    ],
)
async def test_a_providers_error_is_raised_and_never_learnt(server, ask, reply, error, output_cls):
    llm, memory = llm_on(server.script(reply), timeout=0.2 if reply is Hangs else 30), Recording()
    engine = index_of().as_query_engine(llm=llm, output_cls=output_cls)
    with pytest.raises(error):
        await ask(CoveQueryEngine(engine, memory=memory))
    assert memory.reports == []


async def test_an_error_in_one_refine_step_is_not_hidden_by_the_next(server, ask):
    server.script(Raw('{"choices": [{'), RIGHT)
    with pytest.raises(json.JSONDecodeError):
        await ask(CoveQueryEngine(engine_on(server, response_mode="refine")))


async def test_the_tokens_of_every_refine_step_are_counted(server, ask):
    response = await ask(CoveQueryEngine(engine_on(server.script(RIGHT), response_mode="refine")))
    [call] = response.metadata["cove"]["calls"]
    assert (len(server.requests), call["input_tokens"], call["output_tokens"]) == (2, 22, 14)


def test_a_stream_gives_only_the_accepted_answer_and_can_still_be_printed(server):
    engine = CoveQueryEngine(engine_on(server.script(WRONG, RIGHT), streaming=True))
    response = engine.query(QUESTION)
    assert response.metadata["cove"]["calls"][0]["output_tokens"] == 7
    assert "".join(response.response_gen) == str(response) == RIGHT


async def test_an_async_stream_gives_only_the_accepted_answer(server):
    engine = CoveQueryEngine(engine_on(server.script(WRONG, RIGHT), streaming=True))
    response = await engine.aquery(QUESTION)
    assert [token async for token in response.response_gen] == [RIGHT]
    assert [token async for token in response.async_response_gen()] == [RIGHT]


@pytest.fixture(params=["compact", "tree_summarize", "structured_llm"])
def structured(request, server):
    """The ways to ask an engine for an object. One swallows a bad reply, and two raise."""
    if request.param == "structured_llm":
        return index_of().as_query_engine(llm=llm_on(server).as_structured_llm(Bridge))
    return engine_on(server, output_cls=Bridge, response_mode=request.param)


@pytest.mark.parametrize("reply", [FACTS, "{'designer': 'Edith Marlowe', 'length_metres': 410,}"])
async def test_an_object_needs_one_call_even_if_it_is_untidy(server, ask, structured, reply):
    server.script(reply)
    response = await ask(CoveQueryEngine(structured), "Describe the Tarn Bridge.")
    assert (type(response), response.response) == (PydanticResponse, Bridge(**FACTS))
    assert response.metadata["cove"]["verdict"] == "pass"
    assert [node.node_id for node in response.source_nodes] == ["bridge", "ferry"]
    assert response.metadata["bridge"] == {"file": "bridges.txt"}
    assert len(server.requests) == 1


async def test_only_the_missing_field_is_asked_for_again(server, ask, structured):
    server.script({"designer": "Edith Marlowe"}, {"length_metres": 410})
    response = await ask(CoveQueryEngine(structured), "Describe the Tarn Bridge.")
    assert response.response == Bridge(**FACTS)
    assert purposes(response.metadata["cove"]) == ["answer", "field_repair"]


async def test_prose_in_place_of_an_object_raises_with_the_report(server, ask, structured):
    server.script("It is a fine bridge.")
    with pytest.raises(VerificationError) as caught:
        await ask(CoveQueryEngine(structured))
    report = caught.value.report
    assert (report.verdict, report.raw) == ("fail", "It is a fine bridge.")


async def test_a_cut_off_tool_call_is_not_closed(server, ask):
    cut_off = tool_call('{"designer": "Edith Marlowe", "length_metres": 41')
    server.script(Says(None, message=cut_off), Says(None, message=tool_call(json.dumps(FACTS))))
    llm = llm_on(server, is_function_calling_model=True)
    response = await ask(CoveQueryEngine(index_of().as_query_engine(llm=llm, output_cls=Bridge)))
    assert response.response == Bridge(**FACTS)
    assert purposes(response.metadata["cove"]) == ["answer", "regenerate"]


async def test_an_invalid_tool_call_is_repaired(server, ask):
    server.script(Says(None, message=tool_call('{"designer": "Edith Marlowe"}')), FACTS)
    llm = llm_on(server, is_function_calling_model=True)
    response = await ask(CoveQueryEngine(index_of().as_query_engine(llm=llm, output_cls=Bridge)))
    assert response.response == Bridge(**FACTS)
    assert purposes(response.metadata["cove"]) == ["answer", "field_repair"]


async def test_an_object_that_a_streaming_engine_would_lose_is_kept(server, ask):
    engine = engine_on(server.script(FACTS), output_cls=Bridge, streaming=True)
    response = await ask(CoveQueryEngine(engine))
    assert response.metadata["cove"]["value"] == FACTS
    assert len(server.requests) == 1


def test_a_rejected_reply_to_one_chunk_is_not_taken_for_the_answer(server):
    server.script("{'designer': 'Edith Marlowe', 'length_metres': 410}")
    engine = engine_on(server, output_cls=Bridge, response_mode="refine")
    response = CoveQueryEngine(engine, policy=ONE_CALL, strict=False).query(QUESTION)
    assert response.metadata["cove"]["verdict"] == "fail"


def test_an_accepted_object_outlives_a_refine_step_that_was_rejected(server):
    engine = engine_on(
        server.script(FACTS, "No change."), output_cls=Bridge, response_mode="refine"
    )
    assert CoveQueryEngine(engine).query(QUESTION).response == Bridge(**FACTS)


@pytest.mark.parametrize(("satisfied", "text"), [(True, RIGHT), (False, WITHHELD)])
def test_an_answer_that_the_synthesiser_filters_out_stays_out(server, satisfied, text):
    llm = llm_on(server.script({"query_satisfied": satisfied, "answer": RIGHT}))
    synthesizer = get_response_synthesizer(llm=llm, structured_answer_filtering=True)
    response = CoveQueryEngine(engine_on(server, response_synthesizer=synthesizer)).query(QUESTION)
    assert (response.response, response.metadata["cove"]["verdict"] == "pass") == (text, satisfied)


def test_a_schema_gives_an_object_from_an_engine_that_has_no_output_cls(server):
    class Aliased(BaseModel):
        designer: str = Field(alias="designedBy")

    engine = CoveQueryEngine(
        engine_on(server.script({"designedBy": "Edith Marlowe"})), schema=Aliased
    )
    assert engine.query("Who designed the Tarn Bridge?").designer == "Edith Marlowe"
    assert "designedBy" in server.prompts[0]


def test_a_json_schema_gives_json_text(server):
    engine = engine_on(server.script(f"```json\n{json.dumps(FACTS)}\n```"))
    response = CoveQueryEngine(engine, schema=Bridge.model_json_schema()).query(QUESTION)
    assert json.loads(response.response) == FACTS


async def test_braces_reach_the_model_unchanged(server, ask):
    class Setting(BaseModel):
        value: str = Field(description="Such as {name} or {context_str}")

    text = 'The bridge template is {query_str}, {{double}} and {"a": {0}}.'
    llm = llm_on(server.script("no object", {"value": "{query_str}"}))
    engine = CoveQueryEngine(index_of(TextNode(text=text)).as_query_engine(llm=llm), schema=Setting)
    await ask(engine, "What does {context_str} do in the bridge template?")
    assert len(server.prompts) == 2
    for prompt in server.prompts:
        assert prompt.count(text) == 1
        assert "What does {context_str} do" in prompt
        assert "Such as {name} or {context_str}" in prompt


async def test_the_policys_settings_apply_without_changing_the_shared_llm(server, ask):
    llm = llm_on(server.script(Says("The Tarn", "length"), RIGHT), temperature=0.9)
    engine = index_of().as_query_engine(llm=llm)
    await ask(CoveQueryEngine(engine, policy=Policy(temperature=0, reply_tokens=50)))
    await ask(engine)
    sent = [(request["temperature"], request.get("max_tokens")) for request in server.requests]
    assert sent == [(0, 50), (0, 100), (0.9, None)]


def test_the_users_template_and_system_prompt_apply_to_repairs(server):
    llm = llm_on(server.script(WRONG, RIGHT), system_prompt="Be brief.")
    engine = CoveQueryEngine(index_of().as_query_engine(llm=llm))
    key = "response_synthesizer:text_qa_template"
    assert key in engine.get_prompts()
    engine.update_prompts({key: PromptTemplate("Archive: {context_str}\nAsked: {query_str}")})
    engine.query(QUESTION)
    assert [prompt.startswith("Be brief.\nArchive:") for prompt in server.prompts] == [True, True]


def test_a_repair_too_long_for_the_window_is_packed_by_the_synthesiser(server):
    class Stops(BaseModel):
        stops: list[str]

    nodes = [TextNode(text=f"The ferry calls at Pier {n}. " * 40) for n in range(4)]
    llm = llm_on(server.script({}), context_window=1300)
    engine = index_of(*nodes).as_query_engine(llm=llm, similarity_top_k=4)
    cove = CoveQueryEngine(engine, schema=Stops, policy=Policy(max_calls=2), strict=False)
    response = cove.query("Stops?")
    assert purposes(response.metadata["cove"]) == ["answer", "field_repair"]
    assert not any(all(f"Pier {n}" in prompt for n in range(4)) for prompt in server.prompts)


async def test_it_serves_as_a_tool(server):
    tool = QueryEngineTool.from_defaults(CoveQueryEngine(engine_on(server.script(WRONG, RIGHT))))
    output = await tool.acall(QUESTION)
    assert (output.content, output.raw_output.metadata["cove"]["verdict"]) == (RIGHT, "pass")


def test_strict_raises_on_a_doubted_answer(server):
    engine = CoveQueryEngine(engine_on(server.script(RIGHT, WRONG)), strict=True)
    assert engine.query(QUESTION).response == RIGHT
    with pytest.raises(VerificationError, match="1957"):
        engine.query(QUESTION)


class ByTopic(MockLLM):
    """A completion model whose reply about the ferry is cut off."""

    def complete(self, prompt, formatted=False, **kwargs):
        if "How many" in prompt:
            return CompletionResponse(text="240", raw={"stop_reason": "max_tokens"})
        return CompletionResponse(text=RIGHT, raw={"stop_reason": "end_turn"})

    async def acomplete(self, prompt, formatted=False, **kwargs):
        await asyncio.sleep(0)
        return self.complete(prompt)


async def test_concurrent_queries_keep_apart_and_leave_the_dispatcher_as_it_was():
    root = get_dispatcher()
    before = len(root.span_handlers), len(root.event_handlers)
    engine = CoveQueryEngine(index_of().as_query_engine(llm=ByTopic()), policy=ONE_CALL)
    questions = [QUESTION, "How many passengers does the ferry carry?"] * 8
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(engine.query, questions))
    for responses in (threaded, await asyncio.gather(*map(engine.aquery, questions))):
        assert [r.metadata["cove"]["verdict"] for r in responses] == ["pass", "fail"] * 8
    assert (len(root.span_handlers), len(root.event_handlers)) == before


@pytest.mark.parametrize(
    "raw",
    [
        {"stop_reason": "max_tokens", "usage": {"input_tokens": 5, "output_tokens": 3}},
        {"done_reason": "length", "usage": {"prompt_tokens": 5, "completion_tokens": 3}},
        {"stopReason": "max_tokens", "usage": {"inputTokens": 5, "outputTokens": 3}},
        {
            "finish_reason": "MAX_TOKENS",
            "usage_metadata": {"prompt_token_count": 5, "candidates_token_count": 3},
        },
        {
            "incomplete_details": {"reason": "max_output_tokens"},
            "usage": {"input_tokens": 5, "output_tokens": 3},
        },
    ],
)
def test_other_providers_finish_reasons_and_usage_are_read(server, raw):
    class Other(type(llm_on(server))):
        def chat(self, messages, **kwargs):
            return ChatResponse(message=ChatMessage(role="assistant", content=RIGHT), raw=raw)

    engine = index_of().as_query_engine(llm=Other(model="other", is_chat_model=True))
    report = CoveQueryEngine(engine, policy=ONE_CALL).query(QUESTION).metadata["cove"]
    assert codes(report) == ["truncated"]
    assert (report["calls"][0]["input_tokens"], report["calls"][0]["output_tokens"]) == (5, 3)


def test_an_error_that_the_llm_itself_recovers_from_is_not_raised(server):
    first_choice = llm_on(server.script(RATE_LIMITED))

    class WithSpare(MockLLM):
        def complete(self, prompt, formatted=False, **kwargs):
            with pytest.raises(openai.RateLimitError):
                first_choice.complete(prompt)
            return CompletionResponse(text=RIGHT)

    response = CoveQueryEngine(index_of().as_query_engine(llm=WithSpare())).query(QUESTION)
    assert response.response == RIGHT


def test_legacy_callbacks_still_fire_and_the_global_llm_is_never_read(server, monkeypatch):
    debug = LlamaDebugHandler(print_trace_on_end=False)
    monkeypatch.setattr(Settings, "_callback_manager", CallbackManager([debug]))
    monkeypatch.setattr(type(Settings), "llm", property(lambda _: pytest.fail("Settings.llm")))
    CoveQueryEngine(engine_on(server.script(WRONG, RIGHT))).query(QUESTION)
    kinds = (CBEventType.QUERY, CBEventType.RETRIEVE, CBEventType.LLM)
    assert [len(debug.get_event_pairs(kind)) for kind in kinds] == [1, 1, 2]


def test_misuse_is_refused_before_any_call(server):
    with pytest.raises(UsageError, match="as_query_engine"):
        CoveQueryEngine(index_of())
    with pytest.raises(UsageError):
        CoveQueryEngine(engine_on(server), schema={"type": "no such type"})
    with pytest.raises(TypeError, match="shema"):
        CoveQueryEngine(engine_on(server), shema=Bridge)
    with pytest.raises(UsageError, match="LlamaIndex LLM"):
        CoveQueryEngine(engine_on(server), fallback="gpt-4o")


def test_the_labels_of_accumulated_answers_raise_no_alarm(server):
    engine = CoveQueryEngine(engine_on(server.script(RIGHT), response_mode="accumulate"))
    response = engine.query(QUESTION)
    assert f"Response 2: {RIGHT}" in response.response
    assert (response.metadata["cove"]["verdict"], len(server.requests)) == ("pass", 2)
