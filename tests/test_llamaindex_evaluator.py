import pytest
from engines import BRIDGE, FACTS, QUESTION, RIGHT, WRONG, Bridge, codes, engine_on, llm_on
from llama_index.core import Settings
from llama_index.core.base.response.schema import (
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.evaluation import BatchEvalRunner
from llama_index.core.query_engine import RetryQueryEngine
from llama_index.core.schema import NodeWithScore, TextNode

from cove_core import Policy, UsageError
from cove_llamaindex import CoveEvaluator

NODES = [NodeWithScore(node=TextNode(id_="bridge", text=BRIDGE))]


def tokens(text):
    yield from (text[:5], text[5:])


async def atokens(text, error=None):
    for token in tokens(text):
        yield token
    if error:
        raise error


def test_it_tells_a_supported_answer_from_an_invented_one():
    right, wrong = (CoveEvaluator().evaluate(QUESTION, text, [BRIDGE]) for text in (RIGHT, WRONG))
    assert (right.passing, wrong.passing) == (True, False)
    assert 0 <= wrong.score < right.score <= 1
    assert "1957" in wrong.feedback
    assert (wrong.query, wrong.response, wrong.contexts) == (QUESTION, WRONG, [BRIDGE])


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        (f"{RIGHT} It is 975 metres long.", None),
        ('{"length_metres": 410, "designer": "Otto Brandt"}', Bridge),
    ],
)
def test_each_claim_has_a_confidence_and_the_feedback_gives_that_of_a_fault(text, schema):
    result = CoveEvaluator(schema=schema).evaluate("Describe the Tarn Bridge.", text, [BRIDGE])
    wrong, right = sorted(claim["confidence"] for claim in result.report["evidence"])
    assert wrong < 0.5 < right
    assert result.feedback.endswith(f"(confidence {wrong:.2f})")


def test_the_report_names_the_node():
    result = CoveEvaluator().evaluate_response(QUESTION, Response(RIGHT, NODES))
    assert result.model_dump()["report"]["evidence"][0]["span"]["metadata"] == {"node_id": "bridge"}


def test_with_no_source_the_feedback_says_that_nothing_was_checked():
    result = CoveEvaluator().evaluate(QUESTION, RIGHT)
    assert (result.report["verdict"], result.feedback) == (
        "unchecked",
        "No check applied to this answer.",
    )


@pytest.mark.parametrize(
    "response",
    [
        Response("Empty Response"),
        Response("Empty Response", NODES),
        Response(None, NODES),
        PydanticResponse(None, NODES),
    ],
)
def test_an_empty_response_never_passes(response):
    result = CoveEvaluator().evaluate_response(QUESTION, response)
    assert (result.passing, result.score, codes(result.report)) == (False, 0, ["empty"])


async def test_an_object_is_checked_field_by_field():
    right, wrong = Bridge(**FACTS), Bridge(designer="Otto Brandt", length_metres=410)
    assert CoveEvaluator().evaluate_response(QUESTION, PydanticResponse(right, NODES)).passing
    result = await CoveEvaluator().aevaluate_response(QUESTION, PydanticResponse(wrong, NODES))
    assert (result.passing, result.response) == (False, wrong.model_dump_json())
    assert result.feedback.startswith("- designer: ")


def test_a_schema_and_rules_apply_to_text():
    evaluator = CoveEvaluator(schema=Bridge, rules=[lambda b: b.length_metres < 100 or "Too long."])
    assert (
        "Too long."
        in evaluator.evaluate(QUESTION, Bridge(**FACTS).model_dump_json(), [BRIDGE]).feedback
    )
    assert "length_metres" in evaluator.evaluate(QUESTION, '{"designer": "x"}', [BRIDGE]).feedback


def test_a_stream_can_still_be_read_afterwards():
    response = StreamingResponse(tokens(RIGHT), NODES)
    assert CoveEvaluator().evaluate_response(QUESTION, response).passing
    assert "".join(response.response_gen) == str(response) == RIGHT
    assert CoveEvaluator().evaluate_response(QUESTION, response).passing


async def test_an_async_stream_can_still_be_read_afterwards():
    response = AsyncStreamingResponse(atokens(RIGHT), NODES)
    assert (await CoveEvaluator().aevaluate_response(QUESTION, response)).passing
    assert [token async for token in response.response_gen] == [RIGHT]


def test_an_async_stream_can_be_evaluated_from_sync_code():
    response = AsyncStreamingResponse(atokens(WRONG), NODES)
    assert "1957" in CoveEvaluator().evaluate_response(QUESTION, response).feedback


async def test_a_stream_that_was_read_or_that_breaks_is_invalid_not_wrong():
    begun, spent = (
        StreamingResponse(tokens(RIGHT), NODES),
        AsyncStreamingResponse(atokens(RIGHT), NODES),
    )
    next(begun.response_gen)
    assert [token async for token in spent.response_gen]
    broken = AsyncStreamingResponse(atokens(RIGHT, ConnectionError("reset")), NODES)
    for response, reason in ((begun, "read"), (spent, "read"), (broken, "reset"), (broken, "read")):
        result = await CoveEvaluator().aevaluate_response(QUESTION, response)
        assert (result.invalid_result, result.passing) == (True, False)
        assert reason in result.invalid_reason


async def test_it_runs_in_a_batch_and_calls_no_llm(server):
    runner = BatchEvalRunner({"cove": CoveEvaluator()})
    engine = engine_on(server.script(RIGHT), streaming=True)
    results = await runner.aevaluate_queries(engine, [QUESTION])
    assert [result.passing for result in results["cove"]] == [True]
    assert len(server.requests) == 1
    results = await runner.aevaluate_response_strs([QUESTION] * 2, [RIGHT, WRONG], [[BRIDGE]] * 2)
    assert [result.passing for result in results["cove"]] == [True, False]


async def test_a_batch_gets_an_invalid_result_in_place_of_an_exception():
    runner = BatchEvalRunner({"cove": CoveEvaluator(policy=Policy(max_source_chars=10))})
    results = await runner.aevaluate_responses([QUESTION] * 2, [Response(RIGHT, NODES), None])
    too_long, missing = results["cove"]
    assert too_long.invalid_result and "max_source_chars" in too_long.invalid_reason
    assert missing.invalid_result and "no response" in missing.invalid_reason


@pytest.mark.parametrize("streaming", [False, True])
def test_a_retry_engine_shows_its_feedback_to_the_model(server, monkeypatch, streaming):
    monkeypatch.setattr(Settings, "_llm", llm_on(server))  # RetryQueryEngine reads it
    engine = engine_on(server.script(WRONG, RIGHT), streaming=streaming)
    assert str(RetryQueryEngine(engine, CoveEvaluator()).query(QUESTION)) == RIGHT
    assert len(server.requests) == 2
    assert CoveEvaluator().evaluate(QUESTION, WRONG, [BRIDGE]).feedback in server.prompts[1]


def test_a_broken_schema_is_refused_at_once():
    with pytest.raises(UsageError):
        CoveEvaluator(schema={"type": "no such type"})
