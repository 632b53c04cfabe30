"""One contract for every provider's real client: by name, in LangChain and in LlamaIndex."""

import asyncio
import json
import re
from dataclasses import dataclass
from functools import cache

import pytest
from engines import BRIDGE, FACTS, QUESTION, RIGHT, WRONG, Bridge, index_of
from protocols import CACHED, INPUT, OUTPUT, REASONING, Fails, Says, roles_of
from provider_models import NAMES, by_name, in_langchain, in_llamaindex

from cove_core import Cove, Policy, Withdrawals
from cove_core.errors import status_of
from cove_langchain import CoveRunnable
from cove_llamaindex import CoveQueryEngine

# The clients are made once, and their connections belong to one event loop.
pytestmark = pytest.mark.asyncio(loop_scope="module")

ROUTES = [
    (maker, provider)
    for maker in (by_name, in_langchain, in_llamaindex)
    for provider in NAMES
    if (maker, provider) != (by_name, "responses")
]
UNSTREAMED = [(by_name, "bedrock"), (in_llamaindex, "bedrock"), (in_llamaindex, "gemini")]
ONE_CALL = Policy(max_calls=1)
HALF = "The Tarn Bridge opened in"
IMAGE = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)
PDF = "JVBERi0xLjQKJSVFT0YK"


@cache
def model_of(maker, provider, server, **options):
    return maker(provider, server, **options)


@dataclass
class Route:
    maker: object
    provider: str
    server: object
    is_async: bool

    @property
    def model(self):
        options = {"is_async": self.is_async} if self.maker is by_name else {}
        return model_of(self.maker, self.provider, self.server, **options)

    async def ask(self, *replies, stream=False, policy=None, schema=None, prompt=QUESTION, runs=1):
        self.server.script(*replies)
        llm = self.model
        if self.maker is in_llamaindex:
            reports = []
            engine = index_of().as_query_engine(llm=llm, streaming=stream, output_cls=schema)
            cove = CoveQueryEngine(engine, policy=policy, strict=False, on_report=reports.append)
            for _ in range(runs):
                await (cove.aquery if self.is_async else _in_thread(cove.query))(prompt)
            return reports[-1]
        if self.maker is by_name:
            cove = Cove(llm, policy=policy)
            whole, streamed = (
                (cove.arun, cove.astream) if self.is_async else (cove.run, cove.stream)
            )
        else:
            cove = CoveRunnable(llm, policy=policy, partials=True)
            whole, streamed = (
                (cove.ainvoke, cove.astream) if self.is_async else (cove.invoke, cove.stream)
            )
        for _ in range(runs):
            outcome = (streamed if stream else whole)(prompt, schema=schema, context=BRIDGE)
            if self.is_async:
                outcome = [event async for event in outcome] if stream else await outcome
            last = list(outcome)[-1] if stream else outcome
        return getattr(last, "report", last)


def _in_thread(function):
    return lambda argument: asyncio.to_thread(function, argument)


@pytest.fixture(params=[False, True], ids=["called", "awaited"])
def is_async(request):
    return request.param


@pytest.fixture(params=ROUTES, ids=lambda route: f"{route[1]} {route[0].__name__}")
def route(request, providers, is_async):
    return Route(*request.param, providers, is_async)


either_way = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def codes(report):
    return [finding.code for finding in report.faults]


@either_way
async def test_a_good_answer_costs_one_call_whose_tokens_are_counted(route, stream):
    report = await route.ask(RIGHT, stream=stream)
    [call] = report.calls
    assert (report.verdict, report.value, len(route.server.requests)) == ("pass", RIGHT, 1)
    assert (call.model, call.input_tokens, call.output_tokens) == (
        NAMES[route.provider],
        INPUT,
        OUTPUT,
    )
    tells_cache = route.provider != "ollama" and (route.provider, route.maker) != (
        "mistral",
        in_langchain,
    )
    assert call.cached_tokens == (CACHED if tells_cache else None)
    if route.provider in ("openai", "responses", "azure", "gemini"):
        assert call.reasoning_tokens == REASONING
    # OpenAI's protocol at another address, and Ollama, have no listed price.
    is_listed = route.provider not in ("openai", "responses", "ollama")
    assert (report.cost is not None) == is_listed


@either_way
async def test_a_cut_off_answer_fails(route, stream):
    report = await route.ask(Says(HALF, "cut"), stream=stream, policy=ONE_CALL)
    assert (report.verdict, codes(report)) == ("fail", ["truncated"])


@either_way
async def test_a_refusal_fails_and_is_not_asked_again(route, stream):
    # These two providers have no finish reason for it.
    text = "I can't help with that." if route.provider in ("ollama", "mistral") else HALF
    report = await route.ask(Says(text, "refused" if text == HALF else "whole"), stream=stream)
    assert (report.verdict, codes(report), len(report.calls)) == ("fail", ["refusal"], 1)


async def test_a_dropped_stream_is_cut_off(route):
    if (route.maker, route.provider) in UNSTREAMED:
        with pytest.raises(Exception, match=r"(?i)closed|disconnected"):
            await route.ask(Says(HALF, "dropped"), stream=True)
        return
    report = await route.ask(Says(HALF, "dropped"), stream=True, policy=ONE_CALL)
    assert (report.verdict, codes(report)) == ("fail", ["truncated"])


@either_way
async def test_a_tool_calls_arguments_are_the_answer_unless_they_were_cut_off(route, stream):
    if route.maker is in_llamaindex:  # Its LLMs ask for an `output_cls` each in their own way.
        stream = False

    def asked_for(ending):
        def reply(request):
            offers_tool = "tools" in request or "toolConfig" in request
            is_text = route.maker is in_llamaindex and not offers_tool
            text = json.dumps(FACTS)
            if is_text:
                return Says(text if ending == "whole" else text[:-2], ending)
            return Says(text, ending, tool="Bridge")

        return route.ask(reply, stream=stream, schema=Bridge, policy=ONE_CALL)

    assert (await asked_for("whole")).unwrap() == Bridge(**FACTS)
    assert codes(await asked_for("cut")) == ["truncated"]


async def test_a_repair_keeps_the_attachment_and_its_roles_alternate(route):
    if route.maker is in_llamaindex:  # An engine's source is its nodes.
        prompt, attached = QUESTION, "Edith Marlowe"
    elif route.provider in ("ollama", "bedrock", "mistral"):
        part = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{IMAGE}"}}
        prompt, attached = asking_about(part), IMAGE[:40]
    else:
        file = {"filename": "bridge.pdf", "file_data": f"data:application/pdf;base64,{PDF}"}
        part = {"type": "file", "file": file}
        if route.maker is in_langchain:
            part = {
                "type": "file",
                "base64": PDF,
                "mime_type": "application/pdf",
                "filename": "b.pdf",
            }
        prompt, attached = asking_about(part), PDF
    scripts = [(None, Says(HALF, "cut"), RIGHT), (None, WRONG, RIGHT)]
    if route.maker is not in_llamaindex:
        scripts[1] = Bridge, json.dumps(FACTS | {"length_metres": "long"}), json.dumps(FACTS)
    for schema, *replies in scripts:
        report = await route.ask(*replies, prompt=prompt, schema=schema, policy=Policy(ocr=False))
        _, repair = route.server.requests
        assert report.ok and attached in json.dumps(repair)
        assert roles_of(repair) in (["user"], ["user", "assistant", "user"])


def asking_about(part):
    return [{"role": "user", "content": [part, {"type": "text", "text": QUESTION}]}]


async def test_a_rate_limit_is_raised_as_it_is(route):
    with pytest.raises(Exception, match="Slow down") as caught:
        await route.ask(Fails(429, "Slow down"))
    assert (status_of(caught.value), len(route.server.requests)) == (429, 1)
    assert not type(caught.value).__module__.startswith(("cove", "any_llm"))


async def test_the_policys_temperature_and_token_limit_are_sent(route):
    await route.ask(RIGHT, policy=Policy(temperature=0.25, reply_tokens=77))
    sent = json.dumps(route.server.requests[0])
    assert '"temperature": 0.25' in sent and re.search(r'(?i)(tokens|num_predict)": 77\b', sent)


async def test_a_refused_temperature_is_not_sent_again(route, monkeypatch):
    def reply(request):
        is_ours = "0.25" in json.dumps(request)
        return Fails(400, "This model does not take a `temperature`.") if is_ours else RIGHT

    if route.maker is by_name:  # The model itself remembers, and other tests share it.
        monkeypatch.setattr(route.model, "_withdrawals", Withdrawals())
    report = await route.ask(reply, policy=Policy(temperature=0.25), runs=2)
    assert (report.verdict, len(report.calls), len(route.server.requests)) == ("pass", 1, 3)
