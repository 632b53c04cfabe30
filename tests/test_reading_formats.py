"""YAML, XML and tables as their own libraries write them, and JSON with a list left open."""

from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from cove_core import Policy, verify


class Pet(BaseModel):
    name: str
    age: int | None = None


class Home(BaseModel):
    name: str
    tags: list[str] = []
    pets: list[Pet] = []


PIECES = [*"\"'\\{}[],:#&*!|<>-\n é😀a0", "]]>", "no", "007", ": ", " #"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda pieces: f"x{''.join(pieces)}x")
pets = st.lists(
    st.fixed_dictionaries({"name": texts, "age": st.integers()}), min_size=1, max_size=2
)
homes = st.fixed_dictionaries({"name": texts, "tags": st.lists(texts, max_size=2), "pets": pets})


@settings(max_examples=60)
@given(homes, st.sampled_from([None, '"', "'", "|", ">"]), st.booleans())
def test_whatever_pyyaml_writes_is_read(home, style, is_flow):
    text = yaml.safe_dump(home, default_style=style, default_flow_style=is_flow, allow_unicode=True)
    assert verify(f"Here you go:\n```yaml\n{text}```\nDone.", Home).data == home
    assert verify(f"---\n{text}", Home).data == home


def element(name, data):
    made = ElementTree.Element(name, note="a>b" if isinstance(data, str) else "")
    if isinstance(data, dict):
        made.attrib.clear()
        made.extend(element(key, value) for key, value in data.items())
    elif isinstance(data, list):
        made.extend(element("item", item) for item in data)
    else:
        made.text = str(data)
    return made


@settings(max_examples=60)
@given(homes)
def test_whatever_element_tree_writes_is_read(home):
    text = ElementTree.tostring(element("home", home), encoding="us-ascii", xml_declaration=True)
    assert verify(f"Tom & I made it:\n```xml\n{text.decode()}\n```", Home).data == home


def fenced(text):
    return f"```yaml\n{text}\n```"


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        (fenced("name: !!str 007"), "007"),
        ("name: !!str 007", "007"),
        (fenced("name: 1.10"), "1.10"),
        (fenced("name: &n no # a comment"), "no"),
        (fenced("? name\n: one\n  two"), "one two"),
        (fenced("name: Re: hello"), "Re: hello"),
        (fenced("name: Re: hello\n# The tags of this home follow.\ntags: []"), "Re: hello"),
        (fenced("name: Unit #5"), "Unit #5"),
        (fenced("name: Café 😀 Unit #5"), "Café 😀 Unit #5"),
        (fenced("name: |\n  ```\n  a\n  ```"), "```\na\n```\n"),
        (fenced("- name: Ann\n- tags: []"), "Ann"),
        (f"For example:\n{fenced('name: Bo')}\nThe answer:\n{fenced('name: Ann')}", "Ann"),
        (f"Name: Use this:\n{fenced('name: x')}", f"Use this:\n{fenced('name: x')}"),
        ('<name a="x>y">Ann</name>', "Ann"),
        ('<name>It sent {"name": "Bo"}</name>', 'It sent {"name": "Bo"}'),
        ("<name>A<!-- <name>B</name> -->nn</name>", "Ann"),
        ('<h:home xmlns:h="urn:h"><h:name>Ann</h:name></h:home>', "Ann"),
        ("<!DOCTYPE home>\n<home><name>Ann</name></home>", "Ann"),
        ("<name>R&D &copy; 1 < 2 &amp;lt;</name>", "R&D © 1 < 2 &lt;"),
        ("<name>a <i x='1'>b</i><br/></name>", "a <i x='1'>b</i><br/>"),
        ("| Name | Tags |\n|---|---|\n| a \\| b | [] |", "a | b"),
        ("| Name | Tags |\n| **Ann** | [] |\nDone.", "Ann"),
    ],
)
def test_a_name_is_read(reply, name):
    assert verify(reply, Home).unwrap().name == name


def test_yaml_documents_are_the_rows_of_a_list():
    assert verify("---\nname: a\n---\nname: b", list[Pet]).data == [{"name": "a"}, {"name": "b"}]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (fenced("name: &n Ann\ntags: [*n]"), "limit_exceeded"),
        (fenced("name: Ann\ntags: " + "[" * 50_000 + "]" * 50_000), "limit_exceeded"),
        (fenced("name: !!python/object/apply:str [1]"), "unreadable"),
        (fenced("name: Ann\nname: Bo"), "ambiguous"),
        (fenced("name: Ann") + "\nor\n" + fenced("name: Bo"), "ambiguous"),
        (fenced("name: Ann\ntags:\n- a\n# ... 40 more"), "unreadable"),
        (fenced("name: Ann\ntags: [a, b"), "truncated"),
        ('<!DOCTYPE h [<!ENTITY a "Ann">]><h><name>&a;</name></h>', "limit_exceeded"),
        ("<name>Ann</name>" + "<a>" * 200 + "</a>" * 200, "limit_exceeded"),
        ("<h><name>Ann</name><tags><t>a</t><t>b</tags></h>", "unreadable"),
        ("<h><name>Ann</name><pets><p><name>R</name><age>3</p></pets></h>", "unreadable"),
        ("<name>A</name><pets><p><name>R</name></p><p><name>T</name></pets>", "unreadable"),
        ("<name>Ann</name><tags kind=x><t>a</t></tags>", "unreadable"),
        ("<h><name>Ann</name></h><h>", "truncated"),
        ("<name>Ann</name><!-- <tags>a</tags>", "truncated"),
        ("<name>Ann</name><tags><![CDATA[a", "truncated"),
        ("| Name | Tags |\n|---|---|\n| a | b | c |", "unreadable"),
        ("| Name | Tags |\n|---|---|\n| a", "unreadable"),
        ('{"pets": [{"name": "Rex"}, "name": "Tom"}', "ambiguous"),
        ('{"name": "Ann", "pets": [{"name": "Rex"}, "age": 3}]}', "unreadable"),
        ('{"name": "Ann", "tags": ["a", "b": 2]}', "unreadable"),
        ('{"tags": ["a", "name": "Ann"', "truncated"),
    ],
    ids=lambda value: value[:50],
)
def test_what_would_be_lost_or_guessed_is_refused(reply, code):
    report = verify(reply, Home)
    assert (report.verdict, report.faults[0].code) == ("fail", code)


def test_the_limit_on_depth_holds_for_yaml():
    reply = fenced("name: Ann\npets:\n- name: Rex")
    assert verify(reply, Home, policy=Policy(max_depth=3)).ok
    assert verify(reply, Home, policy=Policy(max_depth=2)).faults[0].code == "limit_exceeded"


@pytest.mark.parametrize(
    "reply",
    [
        '{"tags": ["a", "b", "name": "Ann"}',
        '{\n  "tags": [\n    "a",\n    "b"\n  "name": "Ann"\n}',
        "{'tags': ['a', 'b', 'name': 'Ann'}",
    ],
)
def test_a_list_left_open_before_the_next_key_is_read(reply):
    report = verify(reply, Home)
    assert report.data == {"tags": ["a", "b"], "name": "Ann"}
    assert "open_list" in [edit.code for edit in report.edits]
    assert verify(reply, Home, finish_reason="length").faults[0].code == "truncated"


def test_a_list_of_records_left_open_is_read():
    report = verify('{"name": "Ann", "pets": [{"name": "Rex"}, "tags": ["a"]}', Home)
    assert report.data == {"name": "Ann", "pets": [{"name": "Rex"}], "tags": ["a"]}
