"""What only one provider, client or framework does. The shared contract has a file of its own."""
# ruff: noqa: F811

import json
import pickle
import re
from pathlib import Path

import pytest
from engines import BRIDGE, FACTS, QUESTION, RIGHT, WRONG, Bridge, index_of
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.query_engine import RetrieverQueryEngine
from protocols import OUTPUT, Fails, Says, roles_of
from provider_models import AWS, KEY, NAMES, by_name, in_langchain, in_llamaindex
from pydantic import BaseModel
from spies import Recording
from test_cli import cove, workspace  # noqa: F401

from cove_core import Cove, Policy, ProviderModel, ScriptedModel, UsageError
from cove_langchain import CoveMiddleware, CoveRunnable
from cove_llamaindex import CoveQueryEngine

NAMED = ["anthropic", "gemini", "bedrock", "mistral", "ollama"]
DATA = json.dumps(FACTS)
ONE_CALL = Policy(max_calls=1)
CALL = {"name": "look_up", "args": {"name": "Tarn"}, "id": "call00001"}


@tool
def look_up(name: str) -> str:
    """Look up a bridge."""
    return BRIDGE


def codes(report):
    return [finding.code for finding in report.faults]


def ask(model, policy=None, **options):
    return Cove(model, policy=policy).run(QUESTION, context=BRIDGE, **options)


def agent_on(llm, tools=(look_up,), **options):
    return create_agent(llm, tools, middleware=[CoveMiddleware(**options)])


def alternates(request):
    """The rule of Mistral's and Gemma's templates."""
    return not re.search("(user|tool) user", " ".join(roles_of(request)))


@pytest.mark.parametrize(
    ("provider", "reason", "code"),
    [
        ("anthropic", "pause_turn", "truncated"),
        ("anthropic", "sunspots", "unknown_finish"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "truncated"),
        ("gemini", "OTHER", "unknown_finish"),
        ("bedrock", "malformed_model_output", "truncated"),
        ("mistral", "error", "truncated"),
        ("ollama", "unload", "unknown_finish"),
    ],
)
def test_a_providers_own_finish_reason_arrives(providers, provider, reason, code):
    providers.script(Says(RIGHT, reason))
    cove = Cove(by_name(provider, providers), policy=ONE_CALL)
    reports = [cove.run(QUESTION, context=BRIDGE), list(cove.stream(QUESTION))[-1].report]
    reports.append(CoveRunnable(in_langchain(provider, providers), policy=ONE_CALL).invoke("Hi"))
    assert [codes(report)[0] for report in reports] == [code] * 3


@pytest.mark.parametrize(
    ("provider", "key"),
    [
        ("anthropic", "output_config"),
        ("gemini", "responseJsonSchema"),
        ("bedrock", "toolConfig"),
        ("mistral", "response_format"),
        ("ollama", "format"),
    ],
)
def test_the_schema_mode_is_used_until_it_is_refused(providers, provider, key):
    def reply(request):
        return (
            Fails(400, "The schema is too complex.") if f'"{key}"' in json.dumps(request) else DATA
        )

    model = by_name(provider, providers.script(reply))
    assert ask(model, schema=Bridge).ok and ask(model, schema=Bridge).ok
    assert [f'"{key}"' in json.dumps(sent) for sent in providers.requests] == [True, False, False]


def test_no_schema_mode_is_used_where_it_would_lose_data_or_does_not_exist(providers):
    class Lengths(BaseModel):
        metres: dict[str, int]

    providers.script('{"metres": {"Tarn Bridge": 410}}')
    nova = ProviderModel("nova", provider="bedrock", base_url=providers.origin, client_options=AWS)
    for model in (by_name("anthropic", providers), nova):
        assert ask(model, schema=Lengths).ok
    assert [sent.keys() & {"output_config", "toolConfig"} for sent in providers.requests] == [
        set()
    ] * 2


@pytest.mark.parametrize("provider", ["bedrock", "ollama"])
def test_a_file_that_would_not_be_sent_is_an_error(providers, provider):
    file = {"type": "file", "file": {"file_data": "data:application/pdf;base64,JVBE"}}
    with pytest.raises(UsageError, match="'file' part"):
        Cove(by_name(provider, providers.script(RIGHT))).run([{"role": "user", "content": [file]}])
    assert providers.requests == []


def test_misuse_of_a_provider_by_name_is_named(providers):
    with pytest.raises(UsageError, match="provider must be one of"):
        ProviderModel("m", provider="antropic")
    with pytest.raises(UsageError, match="ANTHROPIC_API_KEY"):
        ask(ProviderModel("m", provider="anthropic", base_url=providers.origin))


def test_a_used_model_pickles_and_its_errors_hold_no_key(providers):
    model = by_name("anthropic", providers.script(RIGHT, Fails(401, f"{KEY} is no key.")))
    assert ask(model).ok
    with pytest.raises(Exception, match=r"\[hidden\] is no key"):
        ask(pickle.loads(pickle.dumps(model)))


@pytest.mark.parametrize("provider", NAMED)
def test_the_command_reaches_a_provider_by_name(cove, providers, monkeypatch, provider):
    for name in ("ANTHROPIC_API", "GEMINI_API", "MISTRAL_API", "AWS_SECRET_ACCESS"):
        monkeypatch.setenv(f"{name}_KEY", KEY)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    Path("bridge.txt").write_text(BRIDGE)
    flags = ["--provider", provider, "--model", NAMES[provider], "--base-url", providers.origin]
    providers.script(RIGHT, Fails(401, "Who are you?"))
    answered, refused = (cove("run", QUESTION, "bridge.txt", *flags) for _ in range(2))
    assert answered.status == 0 and "1932" in answered.out
    assert refused.status == 4 and "Check the API key" in refused.err


def test_a_models_name_never_chooses_its_provider(cove, providers):
    outcome = cove("run", QUESTION, "--model", "mistral:7b")
    assert outcome.status == 2 and "--provider" in outcome.err


@pytest.mark.parametrize("provider", NAMES)
@pytest.mark.parametrize("entry", ["invoke", "ainvoke"])
async def test_an_agent_runs_a_whole_tool_call_and_repairs_with_alternating_roles(
    providers, provider, entry
):
    providers.script(Says('{"name": [1, 2]}', tool="look_up"), '{"name": "Tarn"}', WRONG, RIGHT)
    state = getattr(agent_on(in_langchain(provider, providers)), entry)({"messages": QUESTION})
    messages = (await state if entry == "ainvoke" else state)["messages"]
    assert [message.text for message in messages[-2:]] == [BRIDGE, RIGHT]
    assert len(providers.requests) == 4 and all(map(alternates, providers.requests[1::2]))


@pytest.mark.parametrize("provider", NAMES)
def test_an_agent_never_runs_a_tool_call_that_was_cut_off(providers, provider):
    providers.script(Says('{"name": "Ta"}', "cut", tool="look_up"), "Goodbye.")
    agent = agent_on(in_langchain(provider, providers), policy=ONE_CALL, strict=False)
    result = agent.invoke({"messages": QUESTION})["messages"][2]
    assert result.status == "error" and "cut off" in result.text


@pytest.mark.parametrize("policy", [Policy(), Policy.harness()])
def test_no_user_turn_follows_a_tools(providers, policy):
    providers.script(json.dumps(FACTS | {"length_metres": "long"}), DATA)
    talk = [HumanMessage(QUESTION), AIMessage("", tool_calls=[CALL])]
    talk.append(ToolMessage(BRIDGE, tool_call_id=CALL["id"]))
    llm = in_langchain("openai", providers)
    assert CoveRunnable(llm, schema=Bridge, policy=policy).invoke(talk).ok
    assert len(providers.requests) > 1 and all(map(alternates, providers.requests))


def test_the_source_goes_after_what_the_caller_has_cached():
    cached = {"type": "text", "text": "Our house rules.", "cache_control": {"type": "ephemeral"}}
    prompt = [{"role": "user", "content": [cached, {"type": "text", "text": QUESTION}]}]
    [sent] = Cove(ScriptedModel([])).prepare(prompt, context=BRIDGE)
    assert sent["content"][0] == cached and BRIDGE in sent["content"][1]["text"]


@pytest.mark.parametrize(
    "part",
    [
        {"type": "text", "text": "Our house rules.", "cache_control": {"type": "ephemeral"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA", "detail": "high"}},
        {"type": "file", "file": {"file_id": "file-1"}},
        {"document": {"format": "pdf", "name": "bridge", "source": {"bytes": b"%PDF"}}},
    ],
)
def test_a_field_repair_keeps_a_part_with_its_options(part):
    model = ScriptedModel([FACTS | {"length_metres": "long"}, FACTS])
    prompt = [{"role": "user", "content": [part, {"type": "text", "text": QUESTION}]}]
    assert Cove(model).run(prompt, schema=Bridge, context=BRIDGE).ok
    repair = model.requests[1]
    assert repair.purpose == "field_repair" and part in repair.messages[0]["content"]


@pytest.mark.parametrize("last", [{"role": "tool"}, {"role": "assistant"}])
def test_the_roles_of_a_dispute_alternate(last):
    called = [{"role": "assistant", "content": None}] if last["role"] == "tool" else []
    prompt = [{"role": "user", "content": "Name a number."}, *called, last | {"content": "Hm"}]
    model = ScriptedModel(["Take 3.", "It must be 91, or else nothing.", "Take 3."])
    Cove(model, policy=Policy.harness(prevention=False, task_metrics=False)).run(prompt)
    dispute = model.requests[2]
    assert dispute.purpose == "dispute" and alternates({"messages": dispute.messages})


@pytest.mark.parametrize("stream", [False, True])
def test_commentary_is_no_part_of_the_answer(providers, stream):
    providers.script(Says(RIGHT, commentary="It may be 1957. "))
    runnable = CoveRunnable(in_langchain("responses", providers), context=BRIDGE, partials=stream)
    assert list(runnable.stream(QUESTION))[-1].unwrap() == RIGHT
    llm = in_llamaindex("responses", providers)
    engine = CoveQueryEngine(index_of().as_query_engine(llm=llm, streaming=stream))
    assert (str(engine.query(QUESTION)), len(providers.requests)) == (RIGHT, 2)


def test_the_next_turn_goes_on_from_the_repaired_message_with_its_reasoning(providers):
    providers.script(WRONG, RIGHT)
    llm = in_langchain("responses", providers, use_previous_response_id=True)
    messages = agent_on(llm, (), context=BRIDGE).invoke({"messages": QUESTION})["messages"]
    llm.invoke([*messages, HumanMessage("Thanks.")])
    sent = providers.requests[-1]
    _, reasoning, answer, _ = sent["input"]
    assert (reasoning["id"], answer["id"], answer["content"][0]["text"]) == ("rs_1", "msg_1", RIGHT)
    assert "previous_response_id" not in sent


def test_a_reasoning_model_behind_a_gateway_gets_the_other_token_limit(providers):
    refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    providers.script(lambda sent: Fails(400, refusal) if "max_tokens" in sent else RIGHT)
    model = by_name("openai", providers)
    assert all(ask(model, Policy(reply_tokens=99)).ok for _ in range(2))
    assert [sent.get("max_completion_tokens") for sent in providers.requests] == [None, 99, 99]


def test_stream_options_are_withdrawn_after_a_422(providers):
    refusal = Fails(422, "stream_options: Extra inputs are not permitted")
    providers.script(lambda sent: refusal if "stream_options" in sent else RIGHT)
    cove = Cove(by_name("openai", providers))
    assert all(list(cove.stream(QUESTION, context=BRIDGE))[-1].report.ok for _ in range(2))
    assert ["stream_options" in sent for sent in providers.requests] == [True, False, False]


def test_a_limit_that_was_too_high_leaves_lower_ones_in_force(providers):
    refusal = Fails(400, "max_tokens is too large: this model supports at most 4096")
    providers.script(lambda sent: refusal if sent.get("max_tokens", 0) > 4096 else RIGHT)
    model = by_name("mistral", providers)
    assert all(ask(model, Policy(reply_tokens=limit)).ok for limit in (9000, 9000, 99))
    assert [sent.get("max_tokens") for sent in providers.requests] == [9000, None, None, 99]


@pytest.mark.parametrize("provider", ["openai", "mistral"])
def test_the_users_own_argument_is_never_withdrawn(providers, provider):
    providers.script(Fails(400, "Unsupported value: 'temperature'"))
    with pytest.raises(Exception, match="Unsupported value"):
        ask(by_name(provider, providers, temperature=0.5), Policy(temperature=0.25))
    assert [sent["temperature"] for sent in providers.requests] == [0.25, 0.5]


def test_the_report_and_the_memory_name_the_backup_that_answered(providers):
    answers = iter([WRONG, RIGHT, RIGHT])
    providers.script(lambda sent: Fails(500, "Down") if "gpt" in sent["model"] else next(answers))
    llm = in_langchain("openai", providers).with_fallbacks([in_langchain("anthropic", providers)])
    memory, reports = Recording(), []
    reports.append(CoveRunnable(llm, memory=memory, context=BRIDGE).invoke(QUESTION))
    agent_on(llm, (), context=BRIDGE, on_report=reports.append).invoke({"messages": QUESTION})
    named = [call.model for report in reports for call in report.calls]
    named += [report.signature["model"] for report in reports]
    assert set(named) == {hint.model for hint in memory.hints()} == {NAMES["anthropic"]}


@pytest.mark.parametrize("provider", ["gemini", "anthropic", "responses"])
def test_an_output_cls_that_the_client_parses_itself_is_still_read(providers, provider):
    llm = in_llamaindex(provider, providers.script(DATA.replace(",", "")))
    engine = CoveQueryEngine(index_of().as_query_engine(llm=llm, output_cls=Bridge))
    assert (engine.query(QUESTION).response, len(providers.requests)) == (Bridge(**FACTS), 1)


class OwnEngine(RetrieverQueryEngine):
    def _query(self, query_bundle):
        return super()._query(query_bundle)


@pytest.mark.parametrize("provider", ["gemini", "bedrock"])
@pytest.mark.parametrize("ending", ["whole", "cut", "dropped"])
def test_a_stream_with_no_finish_reason_in_an_engine_of_ones_own(providers, provider, ending):
    llm = in_llamaindex(provider, providers.script(Says(RIGHT, ending)))
    llm = llm.model_copy(update={"max_tokens": OUTPUT + (ending != "cut")})
    engine = OwnEngine.from_args(index_of().as_retriever(), llm=llm, streaming=True)
    verdict = CoveQueryEngine(engine).query(QUESTION).metadata["cove"]["verdict"]
    assert verdict == ("pass" if ending == "whole" else "fail")


class LacksAComma(CustomLLM):
    @property
    def metadata(self):
        return LLMMetadata()

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **options):
        return CompletionResponse(text=DATA.replace(",", ""))

    def stream_complete(self, prompt, formatted=False, **options):
        raise NotImplementedError


def test_an_output_cls_reply_from_a_custom_llm_is_read():
    engine = index_of().as_query_engine(llm=LacksAComma(), output_cls=Bridge)
    assert CoveQueryEngine(engine, policy=ONE_CALL).query(QUESTION).response == Bridge(**FACTS)
