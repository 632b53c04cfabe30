"""Models in a long-lived service: keys stay secret, loops end cleanly, and calls overlap."""

import asyncio
import contextvars
import gc
import logging
import multiprocessing
import threading
import traceback

import openai
import pytest
import wire
from invoices import ASK, GOOD
from wire import Raw, Says

from cove_core import Cove, Model, OpenAIModel, ProviderError, Reply, Report, UsageError

KEY = "sk-test-0123456789abcdefghij"


@pytest.fixture(params=["run", "arun", "stream", "astream"])
def ask(request):
    async def drain(events):
        return [event async for event in events][-1].report

    return {
        "run": lambda model: Cove(model).run(**ASK),
        "arun": lambda model: asyncio.run(Cove(model).arun(**ASK)),
        "stream": lambda model: list(Cove(model).stream(**ASK))[-1].report,
        "astream": lambda model: asyncio.run(drain(Cove(model).astream(**ASK))),
    }[request.param]


def everything_in(error):
    return "".join(traceback.format_exception(error)) + repr([error, vars(error)])


@pytest.mark.parametrize("ending", ["\r", "\r\n", " "])
def test_a_key_that_ends_in_a_line_break_works(server, ending, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + ending)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY + ending)
    server.script(GOOD)
    for model in (
        OpenAIModel("m", base_url=server.url),
        OpenAIModel("m", base_url=server.url, api_key=KEY + ending),
        OpenAIModel("m", azure_endpoint=server.origin, api_version="2024-10-21"),
    ):
        assert Cove(model).run(**ASK).ok
    assert KEY not in caplog.text


def test_a_key_that_cannot_be_sent_is_refused_without_being_shown(server, ask, caplog):
    caplog.set_level(logging.DEBUG)
    for model in (
        OpenAIModel("m", base_url=server.url, api_key=f"{KEY}\nOTHER=1"),
        OpenAIModel("m", base_url=server.url, api_key=f"“{KEY}”"),
        OpenAIModel("m", base_url=server.url, extra_headers={"X-Api-Key": f"{KEY}\r"}),
        OpenAIModel("m", client=openai.OpenAI(base_url=server.url, api_key=f"{KEY}\r")),
    ):
        with pytest.raises(UsageError, match="cannot be sent") as caught:
            ask(model)
        assert KEY not in everything_in(caught.value) + caplog.text
    assert not server.requests


def test_a_key_from_a_function_is_not_in_the_chain_of_causes(server):
    client = openai.OpenAI(base_url=server.url, api_key=lambda: f"{KEY}\r", max_retries=0)
    with pytest.raises(Exception, match=r"(?i)connection|header|key") as caught:
        Cove(OpenAIModel("m", client=client)).run(**ASK)
    assert KEY not in everything_in(caught.value)


def test_a_key_that_the_server_echoes_is_hidden(server, ask):
    server.script(Raw({"error": {"message": f"Incorrect API key: {KEY}."}}, 401))
    with pytest.raises(openai.AuthenticationError, match="Incorrect API key") as caught:
        ask(OpenAIModel("m", base_url=server.url, api_key=KEY))
    assert KEY not in everything_in(caught.value)


def test_a_key_on_an_error_page_is_hidden_even_where_the_message_cuts_it(server):
    server.script(Raw(f"{'.' * 179} {KEY}", content_type="text/html"))
    with pytest.raises(ProviderError) as caught:
        Cove(OpenAIModel("m", base_url=server.url, api_key=KEY)).run(**ASK)
    assert KEY[:12] not in everything_in(caught.value)


def test_a_loop_for_each_request_logs_nothing(server, caplog, monkeypatch):
    monkeypatch.setattr(wire._Handler, "protocol_version", "HTTP/1.1")  # Connections stay open.
    cove = Cove(OpenAIModel("m", base_url=server.script(GOOD).url))

    async def request():
        report = await cove.arun(**ASK)
        gc.collect()
        await asyncio.sleep(0.01)
        return report

    assert all(asyncio.run(request()).ok for _ in range(3))
    gc.collect()
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize(
    ("sent", "counted"), [("5", 5), (5.0, 5), ("many", None), (-1, None), ({}, None), (True, None)]
)
def test_usage_in_another_type_is_a_count_or_unknown(server, sent, counted):
    server.script(Says("Hello.", usage={"prompt_tokens": sent, "completion_tokens": sent}))
    report = Cove(OpenAIModel("m", base_url=server.url)).run("Greet me.")
    (call,) = Report.from_json(report.to_json()).calls
    assert (call.input_tokens, call.output_tokens) == (counted, counted)


@pytest.mark.parametrize("is_subclass", [False, True])
async def test_forty_sync_calls_run_at_once_in_their_callers_context(is_subclass):
    everyone, user = threading.Barrier(40, timeout=30), contextvars.ContextVar("user")

    def greet(messages):
        everyone.wait()
        return f"Hello, {user.get()}."

    class Greeter(Model):
        def complete(self, request):
            return Reply(greet(request.messages))

    user.set("you")
    cove = Cove(Greeter() if is_subclass else greet)
    reports = await asyncio.gather(*(cove.arun("Greet me.") for _ in range(40)))
    assert {report.value for report in reports} == {"Hello, you."}


def test_a_sync_model_works_in_a_fork():
    cove = Cove(lambda messages: "Hello.")

    def greet():
        assert asyncio.run(asyncio.wait_for(cove.arun("Greet me."), 30)).value == "Hello."

    greet()
    child = multiprocessing.get_context("fork").Process(target=greet)
    child.start()
    child.join()
    assert child.exitcode == 0
