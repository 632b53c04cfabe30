import json
from typing import Annotated

import pytest
from chains import Replays, calls, chat
from engines import QUESTION, RIGHT, ask_async, ask_sync, codes, engine_on, llm_on, purposes
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.exceptions import OutputParserException
from langchain_core.tools import tool
from test_judge import BOTH_WRONG, SOURCE, SWAPPED, Sale, rulings
from test_judge import RIGHT as SALE
from wire import Raw, Server

from cove_core import WITHHELD, Policy, Quoted, UsageError
from cove_langchain import CoveMiddleware, CoveOutputParser, CoveRunnable
from cove_llamaindex import CoveQueryEngine

NO_REPAIR = Policy(repair=False)


def test_a_runnable_mends_what_its_judge_finds():
    llm, judge = Replays(replies=[SWAPPED, SALE]), Replays(replies=[BOTH_WRONG])
    report = CoveRunnable(llm, judge=judge, schema=Sale, context=SOURCE).invoke("Extract it.")
    assert report.unwrap() == Sale(**SALE)
    assert [call.purpose for call in report.calls] == ["answer", "judge", "field_repair"]


def test_a_parser_refuses_what_its_judge_finds():
    models = {"llm": Replays(replies=[]), "judge": Replays(replies=[BOTH_WRONG])}
    parser = CoveOutputParser(**models, schema=Sale, context=SOURCE, policy=NO_REPAIR)
    with pytest.raises(OutputParserException, match="judge"):
        parser.invoke(json.dumps(SWAPPED))
    with pytest.raises(UsageError, match="pass llm"):
        CoveOutputParser(judge=models["judge"])


def test_a_call_that_the_judge_rejects_does_not_run_and_inner_middleware_sees_the_judge(server):
    sent, asked = [], []

    @tool
    def pay(payer: str, payee: Annotated[str, Quoted]) -> str:
        """Send the money."""
        sent.append(payee)
        return "Sent."

    @wrap_model_call
    def watch(request, handler):
        asked.append(request.model)
        return handler(request)

    llm = chat(
        server.script(calls(("pay", {"payer": "Beta", "payee": "Alfa"})), "Nothing was sent.")
    )
    judge = Replays(replies=[rulings((1, "Alfa owes Beta", "wrong")), rulings()])
    middleware = [CoveMiddleware(judge=judge, policy=NO_REPAIR), watch]
    create_agent(llm, [pay], middleware=middleware).invoke({"messages": "Alfa owes Beta. Pay."})
    assert not sent
    assert isinstance(asked[1], Replays)


@pytest.mark.parametrize("ask", [ask_sync, ask_async])
async def test_an_engine_withholds_what_its_judge_rejects(server, ask):
    with Server() as second:
        judge = llm_on(second.script(json.dumps(rulings((1, "opened", "wrong")))), model="larger")
        engine = CoveQueryEngine(engine_on(server.script(RIGHT)), judge=judge, policy=NO_REPAIR)
        response = await ask(engine)
    report = response.metadata["cove"]
    assert response.response == WITHHELD and "judge_disagrees" in codes(report)
    assert purposes(report) == ["answer", "judge"]
    assert report["calls"][1]["model"] == "larger" and report["calls"][1]["input_tokens"]


def test_an_engines_judge_that_fails_costs_no_answer(server):
    with Server() as second:
        judge = llm_on(second.script(Raw({"error": {"message": "Down."}}, 400)))
        response = CoveQueryEngine(engine_on(server.script(RIGHT)), judge=judge).query(QUESTION)
    assert response.response == RIGHT and codes(response.metadata["cove"]) == ["not_judged"]
