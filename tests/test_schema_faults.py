"""A fault in the user's schema is never a pass, and never the model's fault."""

import ssl
from typing import Annotated

import pytest
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PlainSerializer,
    computed_field,
    create_model,
)

from cove_core import Cove, Report, ScriptedModel, UsageError, verify

SECRET = "postgres://app:hunter2@db"


def field(spec):
    return {"type": "object", "properties": {"a": spec}}


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (field({"type": "string", "pattern": "("}), "properties.a.pattern"),
        ({"patternProperties": {"(": {}}}, "not valid"),
        (field({"$ref": "#/$defs/gone"}), "gone"),
        (field({"type": "strng"}), "properties.a.type"),
        (field({"maximum": "5"}), "properties.a.maximum"),
        ({"$schema": "urn:no-such-draft", "type": "object"}, "not valid"),
        (field({"x-cove": "qouted"}), "not 'qouted'"),
        (field({"x-cove": True}), "not True"),
        (field({"x-cove-critical": "yes"}), "not 'yes'"),
        (field({"x_cove": "quoted"}), "x_cove"),
        (field({"x-coev": "quoted"}), "x-coev"),
        (field({"x-cove-critcal": True}), "x-cove-critcal"),
        (field({"items": {"anyOf": [{"x-cove": "Quoted"}]}}), "not 'Quoted'"),
        (create_model("M", a=(str, Field(json_schema_extra={"x-cove": "fre"}))), "not 'fre'"),
        (create_model("M", a=("NotDefined", ...)), "not fully defined"),
        (Annotated[str, Field(pattern="(")], "Pydantic cannot use"),
    ],
)
def test_a_schema_that_cannot_be_used_is_refused_before_any_call(schema, cause):
    model = ScriptedModel([{}])
    with pytest.raises(UsageError, match=cause):
        Cove(model).run("Go.", schema=schema)
    assert not model.requests


def test_other_tools_keywords_and_fields_named_like_a_marker_are_fine():
    spec = {"x-code": "A1", "x-coverage": True, "default": {"x-cove": 1}}
    assert verify('{"x-cove": 3}', {"properties": {"x-cove": spec}}).value == {"x-cove": 3}


def raising(kind):
    def fail(value):
        raise kind(f"cannot reach {SECRET}")

    return fail


class Priced(BaseModel):
    skus: list[str]

    @computed_field
    def price(self) -> float:
        raise ValueError(f"cannot reach {SECRET}")


def order(hook):
    return create_model("Order", skus=list[Annotated[str, hook]])


@pytest.mark.parametrize(
    "schema",
    [
        order(AfterValidator(raising(ConnectionError))),
        order(AfterValidator(raising(ssl.SSLCertVerificationError))),
        order(BeforeValidator(raising(KeyError))),
        order(PlainSerializer(raising(RuntimeError))),
        Priced,
    ],
)
def test_a_crash_in_the_schemas_code_is_only_logged(schema, caplog):
    model = ScriptedModel([{"skus": ["A1"]}, {"skus": []}])
    report = Cove(model).run("List the items.", schema=schema, context="One A1.")
    assert (report.verdict, [f.code for f in report.findings]) == ("fail", ["check_error"])
    assert (len(model.requests), report.data) == (1, {"skus": ["A1"]})
    assert "hunter2" not in report.to_json() + report.to_html() + str(report)
    assert SECRET in caplog.text


def test_a_crash_beside_a_fault_of_the_models_costs_no_call():
    crashing = Annotated[str, AfterValidator(raising(ConnectionError))]
    model = ScriptedModel([{"sku": "A1", "count": "many"}])
    report = Cove(model).run("Go.", schema=create_model("Line", sku=crashing, count=int))
    assert "check_error" in [finding.code for finding in report.faults]


def test_a_crash_that_a_repair_uncovers_ends_the_run():
    crashing = Annotated[int, AfterValidator(raising(ConnectionError))]
    model = ScriptedModel([{"count": "many"}, {"count": 2}, {"count": 3}])
    report = Cove(model).run("Count.", schema=create_model("Line", count=crashing), context="2")
    assert "check_error" in [finding.code for finding in report.faults]
    assert len(model.requests) == 2
    assert "hunter2" not in "".join(model.prompts) + report.to_json()


def test_a_computed_field_that_works_is_saved():
    class Square(BaseModel):
        side: int

        @computed_field
        def area(self) -> int:
            return self.side**2

    assert Report.from_json(verify('{"side": 3}', Square).to_json()).value["area"] == 9
