import pytest
from invoices import ASK, GOOD, INVENTED_TOTAL
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from cove_core import Cove, Reply, ScriptedModel


@pytest.fixture(scope="module")
def listeners():
    exporter, reader, provider = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    metrics.set_meter_provider(MeterProvider([reader]))
    yield exporter, reader
    exporter.shutdown()


@pytest.fixture
def spans(listeners):
    listeners[0].clear()
    return listeners[0].get_finished_spans


def test_each_stage_is_a_span_under_the_run_with_no_user_text(spans):
    with trace.get_tracer("app").start_as_current_span("request") as request:
        Cove(ScriptedModel([INVENTED_TOTAL, GOOD])).run(**ASK)
    *stages, run, _ = spans()
    names = ["prevent", "answer", "read", "check", "field_repair", "check"]
    assert [span.name for span in stages] == [f"cove.{name}" for name in names]
    assert {span.parent.span_id for span in stages} == {run.context.span_id}
    assert run.parent.span_id == request.get_span_context().span_id
    assert run.attributes["cove.verdict"] == "pass"
    assert not any(text in s.to_json() for s in spans() for text in ("Larkfield", "LT-88213"))


async def test_a_providers_error_ends_the_spans_without_its_message(spans):
    with pytest.raises(ConnectionError):
        await Cove(ScriptedModel([ConnectionError("Larkfield")])).arun(**ASK)
    assert [span.name for span in spans()] == ["cove.prevent", "cove.answer", "cove.run"]
    assert spans()[-1].attributes["error.type"] == "ConnectionError"
    assert "Larkfield" not in spans()[-1].to_json()


@pytest.mark.parametrize("entry", ["run", "arun", "stream", "astream"])
async def test_a_clients_span_is_under_its_call_even_with_no_span_around(spans, entry):
    def client(messages):
        with trace.get_tracer("client").start_as_current_span("chat"):
            return "Hello."

    outcome = getattr(Cove(client), entry)("Say hello.")
    if entry == "arun":
        await outcome
    elif entry == "astream":
        assert not any([trace.get_current_span().is_recording() async for _ in outcome])
    elif entry == "stream":
        assert not any(trace.get_current_span().is_recording() for _ in outcome)
    named = {span.name: span for span in spans()}
    assert named["chat"].parent == named["cove.answer"].context


def test_verdicts_calls_and_tokens_are_counted(listeners):
    Cove(ScriptedModel([Reply("Hello.", "stop", 30, 4)], name="counted")).run("Say hello.")
    (scope,) = listeners[1].get_metrics_data().resource_metrics[0].scope_metrics
    counts = {
        metric.name: [
            p.value for p in metric.data.data_points if "counted" in p.attributes.values()
        ]
        for metric in scope.metrics
    }
    assert counts == {"cove.verdicts": [1], "cove.calls": [1], "cove.tokens": [30, 4]}
