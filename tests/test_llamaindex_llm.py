"""`CoveLLM` in chat engines, agents and `structured_predict`, and a query engine's stream."""

import pytest
from chains import calls
from engines import BRIDGE, FACTS, QUESTION, RIGHT, WRONG, Bridge, engine_on, index_of, llm_on
from llama_index.core import PromptTemplate
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.memory import ChatMemoryBuffer
from wire import RATE_LIMITED

from cove_core import WITHHELD, Policy, VerificationError
from cove_llamaindex import CoveLLM, CoveQueryEngine

ONE_CALL = Policy(max_calls=1)
BOOK, SLIP = (calls(("book", {"flight": flight})) for flight in ("LH401", "LH410"))


def checked(server, *replies, **settings):
    return CoveLLM(llm_on(server.script(*replies), is_function_calling_model=True), **settings)


@pytest.mark.parametrize("mode", ["context", "condense_plus_context"])
async def test_a_chat_engine_repairs_or_withholds(server, mode):
    def engine(*replies, **settings):
        return index_of().as_chat_engine(mode, llm=checked(server, *replies, **settings))

    assert engine(WRONG, RIGHT).chat(QUESTION).response == RIGHT
    assert (await engine(WRONG, policy=ONE_CALL).achat(QUESTION)).response == WITHHELD
    pieces = (
        engine(f"{RIGHT} It is 999 metres long.", policy=ONE_CALL)
        .stream_chat(QUESTION)
        .response_gen
    )
    assert [piece.strip() for piece in pieces if piece] == [RIGHT, WITHHELD]


@pytest.fixture(params=[True, False, "workflow"])
def agent(request, server):
    async def run(*replies, result="Confirmed.", **settings):
        def book(flight: str) -> str:
            """Book a flight."""
            ran.append(flight)
            return result

        ran, llm = [], checked(server, *replies, **settings)
        if request.param == "workflow":
            runner = AgentWorkflow.from_tools_or_functions([book], llm=llm)
        else:
            runner = FunctionAgent(tools=[book], llm=llm, streaming=request.param)
        return str(await runner.run(user_msg="Book LH401.")), ran

    return run


async def test_an_agents_wrong_call_does_not_run_and_the_model_is_told(agent, server):
    assert await agent(SLIP, BOOK, "I've booked LH401.") == ("I've booked LH401.", ["LH401"])
    assert "The tool was not run" in server.prompts[1]
    assert await agent(SLIP) == (WITHHELD, [])


@pytest.mark.parametrize("system", [None, "Be brief."])
async def test_an_agent_gets_a_hint_about_its_tool_that_stays_out_of_its_history(server, system):
    def book(seats: int) -> str:
        """Book seats."""
        return "Confirmed."

    wrong, right = (calls(("book", {"seats": seats})) for seats in ("plenty", 2))
    llm, history = checked(server, wrong, right, "Confirmed."), ChatMemoryBuffer.from_defaults()
    runner = FunctionAgent(tools=[book], llm=llm, system_prompt=system)
    await runner.run(user_msg="Book 2 seats.", memory=history)
    first, *_, last = (request["messages"][0] for request in server.requests)
    assert last["role"] == "system" and 'In a call of book: Write "seats"' in last["content"]
    assert last["content"].startswith(system or "Mistakes")
    assert "Mistakes" not in str(first) + str(history.get_all())


async def test_an_agents_false_claim_is_withheld_even_if_its_repair_fails(agent):
    said, ran = await agent(BOOK, "I've booked LH401.", RATE_LIMITED, result="Error: card declined")
    assert (said, ran) == (WITHHELD, ["LH401"])


async def test_structured_predict_repairs_or_raises(server):
    prompt, wrong = PromptTemplate("Extract the bridge.\n\n{text}"), FACTS | {"length_metres": 977}
    llm = checked(server, wrong, {"length_metres": 410})
    assert llm.structured_predict(Bridge, prompt, text=BRIDGE) == Bridge(**FACTS)
    with pytest.raises(VerificationError):
        await checked(server, wrong, policy=ONE_CALL).astructured_predict(
            Bridge, prompt, text=BRIDGE
        )


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_query_engine_releases_each_checked_sentence(server, is_async):
    inner = engine_on(
        server.script(f"{RIGHT} It is 999 metres long.", "1. It is 410 metres long."),
        streaming=True,
    )
    engine = CoveQueryEngine(inner, verified_stream=True)
    response = await engine.aquery(QUESTION) if is_async else engine.query(QUESTION)
    assert server.requests == []
    pieces = (
        [p async for p in response.async_response_gen()] if is_async else [*response.response_gen]
    )
    assert pieces == [RIGHT, " It is 410 metres long."]
    assert response.metadata["cove"]["verdict"] == "pass"


def test_a_polite_refusal_is_handed_on(server):
    refusal = "I'm sorry, but I can't provide legal advice."
    assert str(CoveQueryEngine(engine_on(server.script(refusal))).query(QUESTION)) == refusal
