"""Pydantic types and JSON Schema dicts give the same findings, each at its field's true path."""

import datetime
import enum
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal
from unicodedata import normalize

import pytest
from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

from cove_core import UsageError, verify
from cove_core.schemas import compile_schema


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    dog: str
    tricks: list[str] = []


class Home(BaseModel):
    model_config = ConfigDict(extra="forbid")

    house_number: int = Field(alias="houseNumber", gt=0)
    pet: Cat | Dog | None = None
    tagged: list[Annotated[Cat | Dog, Field(discriminator="kind")]] = []
    rooms: dict[str, Annotated[int, Field(ge=0)]] = {}
    built: datetime.date | None = None
    next_door: "Home | None" = None


def faults(data, schema):
    report = verify(json.dumps(data), schema)
    return sorted((f.path, f.code) for f in report.findings if f.severity == "fatal")


@pytest.mark.parametrize("schema", [Home, Home.model_json_schema()], ids=["model", "dict"])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"houseNumber": 0}, [("houseNumber", "invalid_value")]),
        ({"houseNumber": [1, 2]}, [("houseNumber", "wrong_type")]),
        ({"colour": "red"}, [("colour", "extra_field")]),
        ({"pet": {"kind": "cat", "lives": 10}}, [("pet.lives", "invalid_value")]),
        ({"pet": {"kind": "dog"}}, [("pet.dog", "missing_field")]),
        ({"pet": {"kind": "DOG", "Dog": "Rex"}}, []),
        ({"pet": 3}, [("pet", "wrong_type")]),
        (
            {"tagged": [{"kind": "dog", "dog": "Rex", "tricks": [None]}]},
            [("tagged[0].tricks[0]", "wrong_type")],
        ),
        ({"tagged": [{"kind": "fox", "lives": 1}]}, [("tagged[0].kind", "invalid_value")]),
        ({"tagged": [{"lives": 1}]}, [("tagged[0].kind", "missing_field")]),
        (
            {"rooms": {"1": -1, "a.b": -1}},
            [("rooms.1", "invalid_value"), ('rooms["a.b"]', "invalid_value")],
        ),
        ({"built": "2024-13-01"}, [("built", "invalid_value")]),
        (
            {"next_door": {"houseNumber": 0, "next_door": {}}},
            [
                ("next_door.houseNumber", "invalid_value"),
                ("next_door.next_door.houseNumber", "missing_field"),
            ],
        ),
    ],
)
def test_each_fault_has_its_path_and_code(schema, change, expected):
    assert faults({"houseNumber": 1, **change}, schema) == expected


def test_data_is_kept_when_a_field_is_invalid():
    report = verify('{"house_number": "7", "built": "soon"}', Home)
    assert (report.value, report.data) == (None, {"houseNumber": 7, "built": "soon"})


def test_any_alias_or_the_python_name_is_a_key():
    class Mail(BaseModel):
        postcode: str = Field("", validation_alias=AliasChoices("zip", "plz"))

    for key in ("zip", "plz", "postcode"):
        report = verify(json.dumps({key: "0123"}), Mail)
        assert (report.value.postcode, report.findings) == ("0123", [])
    assert "x-cove" not in json.dumps(compile_schema(Mail).json)


def test_a_key_that_the_model_drops_gives_a_warning():
    reply = '{"kind": "cat", "lives": 9, "colour": "red"}'
    (finding,) = verify(reply, Cat).findings
    assert (finding.code, finding.path, finding.severity) == ("extra_field", "colour", "warning")
    assert verify(reply, Cat.model_json_schema()).value["colour"] == "red"


def test_validators_run_and_never_escape():
    class Span(BaseModel):
        start: int
        end: int

        @field_validator("start")
        @classmethod
        def known(cls, start):
            if start < 0:
                raise ValueError("it must not be negative")
            return start

        @model_validator(mode="after")
        def ordered(self):
            assert self.start < self.end, "start must come first"
            return self

    for start, path, words in [(-1, "start", "negative"), (5, "", "first")]:
        (finding,) = verify(f'{{"start": {start}, "end": 3}}', Span).findings
        assert (finding.code, finding.path) == ("invalid_value", path)
        assert words in finding.message


def test_a_before_validator_sees_the_text_as_written():
    def fraction(value):
        return float(value[:-1]) / 100 if str(value).endswith("%") else value

    class Offer(BaseModel):
        discount_percent: Annotated[float, BeforeValidator(fraction)]

    assert verify('{"discount_percent": "15%"}', Offer).value.discount_percent == 0.15
    assert verify('{"discount_percent": "1,5"}', Offer).value.discount_percent == 1.5


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Point:
    x: int


class Row(TypedDict):
    y: float


class Strict(BaseModel):
    model_config = ConfigDict(strict=True)
    day: datetime.date
    colour: Colour


@pytest.mark.parametrize(
    ("schema", "reply", "value"),
    [
        (Point, "x: 3", Point(3)),
        (list[Row], '[{"y": "2"}]', [{"y": 2.0}]),
        (TypeAdapter(set[int]), "[1, 2]", {1, 2}),
        (Colour, "Red", Colour.RED),
        (dict[int, bool], '{"1": "yes"}', {1: True}),
        (Decimal, "0.12345678901234567890123", Decimal("0.12345678901234567890123")),
        (Decimal | None, '"$1,000.10"', Decimal("1000.10")),
        (list[int | str], '[1, "1"]', [1, "1"]),
        (datetime.datetime, "3 March 2025 at 2:30 pm", datetime.datetime(2025, 3, 3, 14, 30)),
        (Annotated[int, {"unhashable": True}], "3", 3),
        (
            Strict,
            "day: 2025-03-03\ncolour: red",
            Strict(day=datetime.date(2025, 3, 3), colour=Colour.RED),
        ),
        (
            {"allOf": [{"properties": {"a": {"type": "integer"}}}, {"required": ["a"]}]},
            "A: 1",
            {"a": 1},
        ),
        ({"$ref": "#/definitions/a~1b", "definitions": {"a/b": {"type": "integer"}}}, '"1"', 1),
        ({"anyOf": [{"$ref": "#"}, {"type": "integer"}]}, "1", 1),
        ({"type": "array", "items": {"$ref": "#"}}, "[[]]", [[]]),
    ],
)
def test_other_kinds_of_schema(schema, reply, value):
    assert verify(reply, schema).value == value


class Opaque:
    pass


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"type": "object", "properties": {"a": {"type": "str"}}}, "properties.a.type"),
        ({"$ref": "#/$defs/Gone"}, "Gone"),
        ({"$ref": "#"}, "back to itself"),
        ({"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"$ref": "#/items"}}}, "back to itself"),
        ({"type": "string", "pattern": "("}, "regex"),
        ({"name": "string"}, "not a JSON Schema"),
        ({"type": str}, "plain JSON"),
        ('{"type": "object"}', "not a str"),
        (Opaque, "Opaque"),
        (Point(1), "Pydantic"),
    ],
)
def test_a_bad_schema_is_misuse(schema, cause):
    with pytest.raises(UsageError, match=cause):
        verify("{}", schema)


def test_a_reference_to_another_document_is_not_followed(tmp_path):
    other = tmp_path / "other.json"
    other.write_text('{"type": "integer"}')
    with pytest.raises(UsageError, match="remote references are off"):
        verify("1", {"$ref": other.as_uri()})


@pytest.mark.parametrize(("in_schema", "in_reply"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_key_and_a_choice_match_in_either_unicode_form(in_schema, in_reply):
    key, choice = normalize(in_schema, "entrée"), normalize(in_schema, "pâté")
    schema = {"type": "object", "properties": {key: {"enum": [choice]}}, "required": [key]}
    assert verify(normalize(in_reply, '{"entrée": "pâté"}'), schema).value == {key: choice}


def test_a_changed_dict_is_compiled_again():
    schema = {"type": "integer", "maximum": 5}
    before = compile_schema(schema)
    assert compile_schema(dict(schema)) is before
    schema["maximum"] = 1
    assert verify("3", schema).verdict == "fail"
    assert before.json["maximum"] == 5
    assert before.digest != compile_schema(schema).digest


def test_schemas_are_safe_across_threads_and_pickle():
    def passes(limit):
        return verify("300", {"type": "integer", "maximum": limit}).verdict != "fail"

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(passes, range(600))) == [limit >= 300 for limit in range(600)]
    assert pickle.loads(pickle.dumps(compile_schema(Home))).digest == compile_schema(Home).digest
