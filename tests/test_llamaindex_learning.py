"""CoveEventHandler fills the memory; CoveQueryTransform and CoveQueryEngine use it."""

import asyncio
import json
import re
from contextlib import suppress
from pathlib import Path

import openai
import pytest
from engines import (
    FACTS,
    QUESTION,
    RIGHT,
    WRONG,
    Bridge,
    ask_async,
    ask_sync,
    engine_on,
    index_of,
    llm_on,
    tool_call,
)
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import TransformQueryEngine
from llama_index.core.schema import QueryBundle
from pydantic import BaseModel, Field, ValidationError
from spies import Recording
from wire import HEAD, RATE_LIMITED, Raw, Says

from cove_core import Policy
from cove_llamaindex import CoveEventHandler, CoveQueryEngine, CoveQueryTransform

INCOMPLETE = {"designer": "Edith Marlowe"}
HINTS = "Mistakes to avoid"


@pytest.fixture(params=[ask_sync, ask_async])
def ask(request):
    return request.param


@pytest.fixture
def seen():
    """The reports that an installed handler has given to its memory."""
    with CoveEventHandler(Recording()) as handler:
        yield handler.memory.reports


def outcomes(reports):
    return [[fault.code for fault in report.faults] for report in reports]


def handler_count():
    return len(get_dispatcher().span_handlers) + len(get_dispatcher().event_handlers)


async def test_each_answer_is_recorded_once_and_left_as_it_is(server, ask, seen):
    engine = engine_on(server.script(RIGHT, WRONG, Says("The Tarn", "length")))
    assert [(await ask(engine)).response for _ in range(3)] == [RIGHT, WRONG, "The Tarn"]
    assert [report.verdict for report in seen] == ["pass", "review", "fail"]
    assert outcomes(seen)[2] == ["truncated"]
    assert len(server.requests) == 3


@pytest.mark.parametrize("as_tool_call", [False, True])
async def test_a_failure_that_the_synthesiser_swallows_is_recorded(server, ask, seen, as_tool_call):
    text = json.dumps(INCOMPLETE)
    server.script(Says(None, message=tool_call(text)) if as_tool_call else text)
    llm = llm_on(server, is_function_calling_model=as_tool_call)
    with suppress(ValidationError):  # older releases swallow it only in sync queries
        await ask(index_of().as_query_engine(llm=llm, output_cls=Bridge))
    assert [(report.raw, report.faults[0].path) for report in seen] == [(text, "length_metres")]


async def test_a_failure_that_is_raised_is_recorded_once_and_still_raised(server, ask, seen):
    engine = engine_on(server.script(INCOMPLETE), output_cls=Bridge, response_mode="tree_summarize")
    with pytest.raises(ValidationError):
        await ask(engine)
    assert outcomes(seen) == [["missing_field"]]


async def test_provider_errors_and_empty_retrievals_teach_nothing(server, ask, seen, caplog):
    with pytest.raises(openai.RateLimitError):
        await ask(engine_on(server.script(RATE_LIMITED)))
    with suppress(TypeError):
        await ask(engine_on(server.script(Raw({**HEAD, "choices": None}))))
    await ask(engine_on(server, node_postprocessors=[SimilarityPostprocessor(similarity_cutoff=2)]))
    assert seen == []
    assert not [record for record in caplog.records if record.name == "cove"]


def test_a_stream_flows_token_by_token_and_is_recorded_at_its_end(server, seen):
    engine = engine_on(server.script(Says(RIGHT, "length")), streaming=True)
    stream = engine.query(QUESTION).response_gen
    assert next(token for token in stream if token) == "The "
    assert seen == []
    assert "The " + "".join(stream) == RIGHT
    assert outcomes(seen) == [["truncated"]]


async def test_async_streams_are_kept_apart(server, seen):
    engine = engine_on(server.script(RIGHT, Says(WRONG, "length")), streaming=True)
    responses = [await engine.aquery(QUESTION) for _ in range(2)]
    await asyncio.gather(*(response.get_response() for response in responses))
    assert {report.raw: report.verdict for report in seen} == {RIGHT: "pass", WRONG: "fail"}


def test_a_stream_that_breaks_or_is_abandoned_teaches_nothing(server, seen):
    engine = engine_on(server.script(Says(WRONG, breaks_off=True), WRONG), streaming=True)
    assert str(engine.query(QUESTION)).startswith("The")
    stream = engine.query(QUESTION).response_gen
    next(stream)
    stream.close()
    assert seen == []


def test_a_wrapped_engine_is_not_recorded_twice(server, seen):
    memory = Recording()
    CoveQueryEngine(engine_on(server.script(WRONG, RIGHT)), memory=memory).query(QUESTION)
    assert (len(memory.reports), seen) == (1, [])


def test_it_is_installed_once_and_can_be_removed(server, seen):
    before, reports, engine = handler_count(), [], engine_on(server.script(RIGHT))
    handler = CoveEventHandler(on_report=reports.append).install().install()
    engine.query(QUESTION)
    handler.uninstall()
    handler.uninstall()
    engine.query(QUESTION)
    assert (len(reports), len(seen), handler_count()) == (1, 2, before)


def test_adding_it_to_the_dispatcher_by_hand_works_too(server):
    before, reports = handler_count(), []
    handler = CoveEventHandler(on_report=reports.append)
    get_dispatcher().add_event_handler(handler)
    get_dispatcher().add_event_handler(handler)
    engine_on(server.script(WRONG)).query(QUESTION)
    handler.uninstall()
    assert ([report.verdict for report in reports], handler_count()) == (["review"], before)


def test_its_own_fault_is_logged_and_the_answer_still_arrives(server, caplog):
    with CoveEventHandler(on_report=lambda report: 1 / 0):
        assert engine_on(server.script(RIGHT)).query(QUESTION).response == RIGHT
    assert "ZeroDivisionError" in caplog.text


async def test_the_transform_changes_the_prompt_but_not_what_is_embedded(server, ask):
    class Setting(BaseModel):
        value: str = Field(description="Such as {context_str}")

    index, llm = index_of(), llm_on(server.script(FACTS))
    transform = CoveQueryTransform(llm, schema=Setting)
    await ask(TransformQueryEngine(index.as_query_engine(llm=llm), transform))
    assert "Such as {context_str}" in server.prompts[0]
    assert index._embed_model.queries == [QUESTION]


def test_the_transform_keeps_an_earlier_embedding_and_adds_nothing_twice():
    transform = CoveQueryTransform("wire", schema=Bridge)
    query = QueryBundle(QUESTION, "bridge.png", ["a passage"], [1.0, 0.0])
    once = transform.run(query)
    assert once.query_str.startswith(QUESTION) and "length_metres" in once.query_str
    assert (once.image_path, once.embedding_strs, once.embedding) == (
        "bridge.png",
        ["a passage"],
        [1.0, 0.0],
    )
    assert transform.run(once) == once
    assert query.query_str == QUESTION


def test_the_transform_leaves_alone_a_query_that_lacks_nothing():
    query = "Explain in two sentences why the bridge was built."
    assert CoveQueryTransform().run(query).query_str == query
    assert CoveQueryTransform(policy=Policy(prevention=False)).run(QUESTION).query_str == QUESTION


@pytest.mark.parametrize("surface", ["transform", "engine"])
@pytest.mark.parametrize(("model", "hinted"), [("wire", True), ("another", False)])
def test_a_swallowed_failure_changes_the_next_prompt_for_that_model(
    server, tmp_path, surface, model, hinted
):
    store = tmp_path / "cove.db"
    with CoveEventHandler(store):
        engine_on(server.script(INCOMPLETE), output_cls=Bridge).query(QUESTION)

    llm = llm_on(server.script(FACTS), model=model)
    engine = index_of().as_query_engine(llm=llm, output_cls=Bridge)
    if surface == "engine":
        engine = CoveQueryEngine(engine, memory=store)
    else:
        engine = TransformQueryEngine(engine, CoveQueryTransform(llm, memory=store, schema=Bridge))
    engine.query("Who designed the Tarn Bridge, and how long is it?")
    assert (HINTS in server.prompts[-1]) == hinted


def test_every_surface_files_a_question_in_the_same_place(server):
    engine = engine_on(server.script(RIGHT))
    reports = []
    with CoveEventHandler(on_report=reports.append):
        TransformQueryEngine(engine, CoveQueryTransform("wire")).query(QUESTION)
    wrapped = CoveQueryEngine(engine).query(QUESTION).metadata["cove"]
    assert reports[0].signature == wrapped["signature"]


def test_a_transform_with_a_memory_but_no_model_warns(tmp_path):
    with pytest.warns(UserWarning, match="llm"):
        CoveQueryTransform(memory=tmp_path / "cove.db")


def test_the_examples_in_the_manual_run(server, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[1] / "docs" / "llamaindex.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {
        "index": index_of(),
        "llm": llm_on(server.script(RIGHT, RIGHT, FACTS)),
        "Bridge": Bridge,
    }
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    evidence, chat, evaluation, report = capsys.readouterr().out.splitlines()
    assert chat == RIGHT
    assert evidence.endswith("<- bridge")
    assert evaluation.startswith("True")
    assert report.startswith("pass")
