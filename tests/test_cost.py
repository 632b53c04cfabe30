"""Cost in money: of a call, a report and a batch, and as a budget."""

import json

import pytest
from genai_prices import Usage, calc_price
from invoices import ASK, GOOD, INVENTED_TOTAL, INVOICE, Invoice

from cove_core import (
    Cove,
    OpenAIModel,
    Policy,
    Reply,
    Report,
    ScriptedModel,
    UsageError,
    run_batch,
)

PRICES = {"scripted": (1000, 2000)}
"""A tenth of a cent for a token in, and a fifth for a token out."""


def said(data, read=200, written=50, **others):
    return Reply(json.dumps(data), "stop", read, written, **others)


def at(provider, name, *replies):
    model = ScriptedModel(replies, name=name)
    model.provider = provider
    return model


def test_cached_tokens_have_their_own_price_and_reasoning_counts_once():
    reply = said(GOOD, 1000, 50, cached_tokens=600, cache_write_tokens=300, reasoning_tokens=20)
    report = Cove(at("anthropic", "claude-sonnet-4-5", reply)).run(**ASK)
    # Dollars for a million: 3 in, 0.30 from the cache, 3.75 to the cache, and 15 out.
    assert report.cost == pytest.approx((100 * 3 + 600 * 0.3 + 300 * 3.75 + 50 * 15) / 1e6)


def test_a_report_adds_up_its_calls_and_keeps_them_when_saved():
    model = ScriptedModel([said(INVENTED_TOTAL), said(GOOD, 100, 10)])
    report = Cove(model, policy=Policy(prices=PRICES)).run(**ASK)
    assert [call.cost for call in report.calls] == pytest.approx([0.3, 0.12])
    assert Report.from_json(report.to_json()).cost == report.to_dict()["cost"] == 0.42
    assert "2 calls, $0.42" in str(report)


def test_a_deployment_is_priced_as_the_model_that_serves_it():
    listed = calc_price(Usage(input_tokens=200, output_tokens=50), "gpt-4o", provider_id="azure")
    served = Cove(at("azure", "prod", said(GOOD, served_model="gpt-4o"))).run(**ASK)
    policy = Policy(prices={"prod": "azure/gpt-4o"}, max_cost=1)
    named = Cove(at("azure", "prod", said(GOOD)), policy=policy).run(**ASK)
    assert served.cost == named.cost == pytest.approx(float(listed.total_price))


@pytest.mark.parametrize(
    "model",
    [
        at("openai", "no-such-model", said(GOOD)),
        at("openai", "gpt-4o", GOOD),
        at("openai", "gpt-4o", said(INVENTED_TOTAL), GOOD),
        at("https://llm.example/v1", "gpt-4o", said(GOOD)),
        at("ollama", "mistral-small-latest", said(GOOD)),
    ],
    ids=["unlisted", "no counts", "one call without", "another server", "local"],
)
def test_an_unknown_cost_is_not_zero(model):
    report = Cove(model).run(**ASK)
    assert report.ok and report.cost is None and "$" not in str(report)


def test_openais_prices_apply_only_to_openai(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    models = [OpenAIModel("gpt-4o"), OpenAIModel("gpt-4o", base_url="http://127.0.0.1:1/v1")]
    hosted, own = (Cove(model).observe("Hi", said("Hello.")).cost for model in models)
    assert hosted > 0 and own is None


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_batch_adds_up_its_rows_also_when_resumed(tmp_path, suffix):
    rows = [{"id": n, "context": INVOICE} for n in range(3)]

    def total(rows, *replies):
        cove = Cove(ScriptedModel(replies), policy=Policy(prices=PRICES))
        return run_batch(rows, tmp_path / f"out.{suffix}", cove, schema=Invoice).cost

    assert total(rows[:1], said(GOOD)) == pytest.approx(0.3)
    assert total(rows[:2], said(GOOD)) == pytest.approx(0.6)
    assert total(rows, GOOD) is None


def test_a_budget_caps_the_reply_and_stops_the_repair():
    model = ScriptedModel([said(INVENTED_TOTAL), said(GOOD)])
    report = Cove(model, policy=Policy(max_cost=0.45, prices=PRICES)).run(**ASK)
    [request] = model.requests
    assert 16 <= request.max_tokens < 0.45 / 0.002
    assert report.verdict == "review" and "max_cost" in report.findings[-1].message


def test_a_budget_below_the_prompts_price_makes_no_call():
    report = Cove(ScriptedModel([]), policy=Policy(max_cost=0.01, prices=PRICES)).run(**ASK)
    assert (report.verdict, report.findings[0].code, report.cost) == ("fail", "budget_spent", 0)


@pytest.mark.parametrize("price", [(0, 0), (1, 2)])
def test_an_ample_budget_changes_nothing(price):
    model = ScriptedModel([said(INVENTED_TOTAL), said(GOOD)])
    assert Cove(model, policy=Policy(max_cost=5, prices={"scripted": price})).run(**ASK).ok
    assert [request.max_tokens for request in model.requests] == [None, None]


@pytest.mark.parametrize("role", ["model", "fallback", "judge"])
def test_a_budget_with_an_unknown_price_is_refused_before_any_call(role):
    models = {"model": (first := ScriptedModel([])), role: ScriptedModel([], name="unlisted")}
    with pytest.raises(UsageError, match="max_cost cannot be counted for unlisted"):
        Cove(**models, policy=Policy(max_cost=1, prices=PRICES)).run(**ASK)
    assert first.requests == []


def test_a_budget_is_an_error_if_the_server_counts_no_tokens():
    with pytest.raises(UsageError, match="token counts"):
        Cove(ScriptedModel([GOOD]), policy=Policy(max_cost=1, prices=PRICES)).run(**ASK)


@pytest.mark.parametrize("price", [3, (1,), (-1, 2), "gpt-4o", ("1", "2")])
def test_what_is_no_price_is_refused(price):
    with pytest.raises(UsageError, match="price of m"):
        Policy(prices={"m": price})
