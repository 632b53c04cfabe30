"""Valid JSON that fits its schema comes back as it was written."""

import datetime
import enum
import json
import uuid
from decimal import Decimal
from typing import Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, TypeAdapter, create_model

from cove_core import verify

TEMPTING = [
    *("", " ", "...", "…", "null", "None", "N/A", "yes", "true", "0", "007", "1.250", "2.750"),
    *("$5", "50 cents", "a, b", "[1]", '{"a":1}', '"x"', "<name>", "string", "High", "high"),
    *("3 March 2025", "C:\temp\new", "\frac", "\\", "```json", "</think>", "I'm sorry", "é😀"),
]
KEYS = ["name", "Name", "value", "type", "items", "properties", "error", "result", "a b", "0"]
texts = st.sampled_from(TEMPTING) | st.text(max_size=6)
floats = st.floats(allow_nan=False, allow_infinity=False)
scalars = st.none() | st.booleans() | st.integers() | floats | texts
anything = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2)
    ),
    max_leaves=4,
)


class Level(enum.Enum):
    LOW = 1
    HIGH = "high"


def literal(choices):
    return Literal[tuple(choices)], st.sampled_from(choices)


SIMPLE = st.sampled_from(
    [
        (str, texts),
        (int, st.integers()),
        (float, floats),
        (bool, st.booleans()),
        (type(None), st.none()),
        (Any, anything),
        (Level, st.sampled_from(Level)),
        (Decimal, st.decimals(-(10**6), 10**6, places=3)),
        (datetime.date, st.dates()),
        (datetime.datetime, st.datetimes(timezones=st.sampled_from([None, datetime.UTC]))),
        (datetime.timedelta, st.timedeltas(datetime.timedelta(0), datetime.timedelta(9))),
        (uuid.UUID, st.uuids()),
    ]
) | st.lists(st.sampled_from(TEMPTING), min_size=1, max_size=3, unique=True).map(literal)


def listed(kind):
    return list[kind[0]], st.lists(kind[1], max_size=3)


def mapped(kind):
    return dict[str, kind[0]], st.dictionaries(st.sampled_from(KEYS), kind[1], max_size=2)


def paired(kinds):
    return tuple[kinds[0][0], kinds[1][0]], st.tuples(kinds[0][1], kinds[1][1])


def either(kinds):
    return kinds[0][0] | kinds[1][0], kinds[0][1] | kinds[1][1]


def record(kinds):
    model = create_model("Record", **{key: (kind[0], ...) for key, kind in kinds.items()})
    return model, st.fixed_dictionaries({key: kind[1] for key, kind in kinds.items()})


def compound(inner):
    two, fields = st.tuples(inner, inner), st.sampled_from(KEYS)
    records = st.dictionaries(fields, inner, min_size=1, max_size=3).map(record)
    return inner.map(listed) | inner.map(mapped) | two.map(paired) | two.map(either) | records


def assert_unchanged(data, schema):
    for ascii_only in (True, False):
        report = verify(json.dumps(data, ensure_ascii=ascii_only), schema)
        assert report.verdict != "fail", report
        assert (json.dumps(report.data), report.edits) == (json.dumps(data), [])


@settings(max_examples=120)
@given(compound(st.recursive(SIMPLE, compound, max_leaves=4)), st.data())
def test_any_value_of_any_type_comes_back_unchanged(kind, draws):
    annotation, values = kind
    adapter = TypeAdapter(annotation)
    for _ in range(3):
        data = json.loads(TypeAdapter(Any).dump_json(draws.draw(values)))
        if isinstance(data, str):  # For a text schema, the reply itself is the value.
            continue
        assert_unchanged(data, annotation)
        # JSON Schema's own formats are narrower than Pydantic's.
        if '"format"' not in json.dumps(as_json := adapter.json_schema()):
            assert_unchanged(data, as_json)


class Order(BaseModel):
    id: int
    price: Decimal


@pytest.mark.parametrize(
    ("data", "schema"),
    [
        ({"id": 1, "price": "2.750"}, Order),
        ({"id": 1, "_id": "a7", "price": "1.250"}, Order),
        (["high", 0], tuple[int, bool] | tuple[str, int]),
        (["Wait", "...", "ok"], list[str]),
        ('{"a":1}', Literal['{"a":1}'] | bool),
        (['{"a":1}'], list[Literal['{"a":1}'] | bool]),
        ({"n1": 1, "other": "2"}, {"patternProperties": {"^n": {"type": "integer"}}}),
        ({"type": "array", "items": {"type": "string"}}, dict | list),
    ],
)
def test_a_value_that_looks_like_a_slip_passes_unchanged(data, schema):
    assert_unchanged(data, schema)
    assert verify(json.dumps(data), schema).ok
    if not isinstance(data, str):
        assert verify(f"Here it is:\n```json\n{json.dumps(data)}\n```", schema).data == data


def test_one_untidy_field_leaves_the_others_alone():
    report = verify('{"id": "7", "price": "2.750"}', Order)
    assert (report.data, str(report.value.price)) == ({"id": 7, "price": "2.750"}, "2.750")


@pytest.mark.parametrize(
    ("reply", "path"),
    [
        ('{"title": "<your answer here>"}', "title"),
        ('{"title": "..."}', "title"),
        ('{"words": ["a", "..."]}', "words[1]"),
        ('{"title": "string", "year": 0}', ""),
        (r'{"title": "C:\temp\new.txt"}', "title"),
        (r'{"title": "\frac{1}{2}"}', "title"),
    ],
)
def test_valid_json_that_cannot_be_meant_is_flagged_and_not_changed(reply, path):
    schema = create_model("Film", title=(str, ""), year=(int, 1), words=(list[str], []))
    report = verify(reply, schema)
    assert (report.verdict, report.data) == ("review", json.loads(reply))
    assert [(fault.code, fault.path) for fault in report.faults] == [("invalid_value", path)]
