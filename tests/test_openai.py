import asyncio
import json
import pickle

import httpx2
import openai
import pytest
from invoices import ASK, GOOD, Invoice
from wire import HEAD, NO_CHOICES, RATE_LIMITED, Hangs, Raw, Says

from cove_core import Cove, OpenAIModel, Policy, ProviderError


@pytest.fixture(params=["run", "arun", "stream", "astream"])
def ask(request):
    async def through_entry_point(model, policy=None):
        cove = Cove(model, policy=policy)
        match request.param:
            case "run":
                return cove.run(**ASK)
            case "arun":
                return await cove.arun(**ASK)
            case "stream":
                return list(cove.stream(**ASK))[-1].report
        return [event async for event in cove.astream(**ASK)][-1].report

    return through_entry_point


@pytest.fixture(autouse=True)
def no_settings_from_the_environment(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


async def test_a_compatible_server_needs_no_key(server, ask):
    report = await ask(OpenAIModel("m", base_url=server.script(GOOD).url, seed=3))
    assert report.unwrap() == Invoice(**GOOD)
    assert (report.calls[0].input_tokens, report.calls[0].output_tokens) == (11, 7)
    assert server.requests[0].keys() - {"stream", "stream_options"} == {"model", "messages", "seed"}


async def test_azure_is_reached_by_deployment(server, ask):
    origin = server.script(GOOD).origin
    model = OpenAIModel("prod", azure_endpoint=origin, api_version="2024-10-21", api_key="k")
    assert (await ask(model)).verdict == "pass"
    assert server.paths == ["/openai/deployments/prod/chat/completions?api-version=2024-10-21"]


async def test_the_users_own_sync_client_serves_every_entry_point(server, ask):
    client = openai.OpenAI(base_url=server.script(GOOD).url, api_key="k")
    assert (await ask(OpenAIModel("m", client=client))).verdict == "pass"


async def test_the_users_own_async_client(server):
    client = openai.AsyncOpenAI(base_url=server.script(GOOD).url, api_key="k")
    cove = Cove(OpenAIModel("m", client=client))
    assert (await cove.arun(**ASK)).verdict == "pass"
    with pytest.raises(ValueError, match="arun"):
        cove.run(**ASK)


def test_a_used_model_pickles_and_survives_its_event_loop(server):
    cove = Cove(OpenAIModel("m", base_url=server.script(GOOD).url))
    reports = [asyncio.run(cove.arun(**ASK)), asyncio.run(cove.arun(**ASK))]
    reports.append(pickle.loads(pickle.dumps(cove)).run(**ASK))
    assert [report.verdict for report in reports] == ["pass"] * 3


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Says(json.dumps(GOOD)[:-3], "length"), "truncated"),
        (Says(None, message={"refusal": "Not this one."}), "refusal"),
        (Says(None, "content_filter"), "refusal"),
        (Says(None), "empty"),
    ],
)
async def test_what_the_provider_marks_becomes_a_finding(server, ask, reply, code):
    model = OpenAIModel("m", base_url=server.script(reply).url)
    assert (await ask(model, Policy(max_calls=1))).findings[0].code == code


async def test_a_tool_calls_arguments_are_the_answer(server, ask):
    call = {"index": 0, "id": "1", "type": "function"}
    call["function"] = {"name": "Invoice", "arguments": json.dumps(GOOD)}
    server.script(Says(None, "tool_calls", {"tool_calls": [call]}))
    assert (await ask(OpenAIModel("m", base_url=server.url))).verdict == "pass"


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (RATE_LIMITED, openai.RateLimitError),
        (Raw({"error": {"message": "bad key"}}, 401), openai.AuthenticationError),
        (Hangs, openai.APITimeoutError),
        (NO_CHOICES, ProviderError),
        (Raw({**HEAD, "choices": [{"index": 0, "message": None}]}), ProviderError),
        (Raw("<html>Sign in</html>", content_type="text/html"), ProviderError),
        (Raw('{"choices": ['), ProviderError),
    ],
)
async def test_a_providers_fault_is_raised(server, ask, reply, error):
    client = openai.OpenAI(base_url=server.script(reply).url, api_key="k", max_retries=0)
    with pytest.raises(error):
        await ask(OpenAIModel("m", client=client, timeout=0.1 if reply is Hangs else None))


@pytest.mark.parametrize(
    ("mode", "expected"), [("json_schema", "json_schema"), ("llama_cpp", "json_object")]
)
def test_a_schema_mode_can_be_chosen(server, mode, expected):
    Cove(OpenAIModel("m", base_url=server.script(GOOD).url, schema_mode=mode)).run(**ASK)
    assert server.requests[0]["response_format"]["type"] == expected


def test_openai_gets_the_schema_unless_the_model_rejects_it():
    bodies = []

    def old_model(request):
        bodies.append(json.loads(request.content))
        if "response_format" in bodies[-1]:
            return httpx2.Response(400, json={"error": {"message": "'response_format' is invalid"}})
        choice = {"index": 0, "message": {"content": json.dumps(GOOD)}, "finish_reason": "stop"}
        return httpx2.Response(200, json={**HEAD, "choices": [choice]})

    transport = httpx2.Client(transport=httpx2.MockTransport(old_model))
    client = openai.OpenAI(api_key="k", http_client=transport)
    cove = Cove(OpenAIModel("old", client=client), policy=Policy(reply_tokens=99))
    assert [cove.run(**ASK).verdict for _ in range(2)] == ["pass", "pass"]
    assert ["response_format" in body for body in bodies] == [True, False, False]
    assert bodies[0]["max_completion_tokens"] == 99


def test_the_users_token_limit_is_never_raised(server):
    model = OpenAIModel("m", base_url=server.script(GOOD).url, max_completion_tokens=50)
    Cove(model, policy=Policy(reply_tokens=400)).run(**ASK)
    assert server.requests[0]["max_completion_tokens"] == 50
    assert "max_tokens" not in server.requests[0]
