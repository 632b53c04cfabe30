"""Untidy replies: each has one right reading, or fails with a named cause."""

import datetime
import json
from typing import Literal

import pytest
from pydantic import BaseModel, TypeAdapter, create_model

from cove_core import verify


class Film(BaseModel):
    title: str
    year: int


class Bug(BaseModel):
    note: str
    level: Literal["minor", "major", "show_stopper"]


class Person(BaseModel):
    name: str | None = None
    age: int | None = None
    member: bool | None = None


class Line(BaseModel):
    name: str
    count: int


class Basket(BaseModel):
    name: str
    lines: list[Line]


class Words(BaseModel):
    words: list[str]


class Say(BaseModel):
    text: str


class Shop(BaseModel):
    name: str
    address: str
    total: float


class Owner(BaseModel):
    name: str
    pet: Person | None = None


class Feature(BaseModel):
    type: str
    name: str
    properties: dict[str, str]


class Solved(BaseModel):
    reasoning: str
    answer: int


class Visit(BaseModel):
    day: datetime.date


FILM = {"title": "Red Kite", "year": 1994}
JSON = json.dumps(FILM)
OTHER = '{"title": "Red Kite", "year": 1949}'
LINES = [{"name": "cup", "count": 2}, {"name": "jug", "count": 1}]
BASKET = {"name": "Ana", "lines": LINES}
SHOP = {"name": "Lim & Co", "address": "4 Mill Lane\nYork", "total": 12.5}
CUP, JUG = map(json.dumps, LINES)

FILMS = [
    f"\ufeff{JSON}",
    f"\ufeff```json\r\n{JSON}\r\n```\r\n",
    f"~~~json\n{JSON}\n~~~",
    f"````\n{JSON}\n````",
    f"`{JSON}`",
    f"json\n{JSON}",
    f"{JSON}\n```",
    f"{JSON}}}",
    f"{JSON}<|im_end|>",
    f"const film = {JSON};",
    f"```python\nfilm = {FILM}\nprint(film['title'])\n```",
    f"Use {{curly}} braces [sic] :-{{ and don't forget: {JSON} (see [2]) }}",
    f"```js\nfunction f() {{ return {{ok: x ? 1 : 2}}; }}\n```\n```json\n{JSON}\n```",
    f"{JSON}\n\nOnce more: {JSON}",
    f'You asked about {{"title": "Red Kite"}}. It is {JSON}',
    f'The format is {{"title": "<title>", "year": <year>}}, so: {JSON}',
    f'Shape: {{"title": string, "year": number}}\n{JSON}',
    f"For example, {OTHER} would be valid. My answer:\n{JSON}",
    f"I can't be sure of the year, but here is my best reading: {JSON}",
    f"I'm sorry for the mistake. {JSON}",
    f"Here is an example record: {JSON}",
    f"{JSON}\n\nTitle: it is printed on the poster.\nYear: from the credits.",
    f"<think>Say {OTHER}? No {{</think>{JSON}",
    f"<THINK>\n{OTHER}\n</THINK>\n```json\n{JSON}\n```",
    f"[THINK]{OTHER}[/THINK]{JSON}",
    f"Sure.\n<thinking>\n{OTHER}\n</thinking>\n{JSON}",
    f"<reasoning>{OTHER}</reasoning>\n<output>{JSON}</output>",
    f"Perhaps {OTHER}.</think>{JSON}",
    f"<think>\n{JSON}\n</think>\n{JSON}",
    f'{{"data": {{"film": {JSON}}}, "status": "ok"}}',
    f'{{"title": "Film", "type": "object", "properties": {JSON}, "required": ["title"]}}',
    '{"properties": {"title": {"type": "string", "value": "Red Kite"}, "year": {"value": 1994}}}',
    f'{{"results": [{JSON}]}}',
    f"[{JSON}, {JSON}]",
    f'<tool_call>\n{{"name": "Film", "parameters": {JSON}}}\n</tool_call>',
    json.dumps({"tool_calls": [{"id": "1", "function": {"name": "f", "arguments": JSON}}]}),
    f'[{{"type": "tool_use", "name": "Film", "input": {JSON}}}]',
    json.dumps(json.dumps(JSON)),
    json.dumps(f"```json\n{JSON}\n```"),
    f"Result: {json.dumps(json.dumps(FILM, indent=2))}",
    f'"{JSON}"',
    '"title": "Red Kite", "year": 1994}',
    '{"title": "Red Kite" "year": 1994}',
    '{"title": "Red Kite",, "year": 1994}',
    '{"title": "Red Kite"; "year": 1994;}',
    '{/* a */ "title": /* b */ "Red Kite", "year": 1994 /* c */}',
    '{"title": "Red Kite" # it\'s on the "poster"\n, "year": 1994}',
    "{title: Red Kite, year: 1994}",
    "{\n  title: Red Kite\n  year: 1994\n}",
    "{‘title’: ‘Red Kite’, ‘year’: 1994}",
    '{"title": “Red Kite”,\u00a0"year": 1994.0}',
    '{"title"： "Red Kite"， "year"： 1994}',
    'dict(title="Red Kite", year=1994)',
    "title='Red Kite' year=1994",
    '{"Title": ["Red Kite"], "YEAR": "1994"}',
    '{"title": "Red Kite", "Title": "Red Kite", "year": 1994, "year": "1994"}',
    "Sure! Here are the details:\n\nTitle: Red Kite\nYear: 1994\n\nLet me know if you need more.",
    "Title: Red Kite\r\nYear: 1994\r\n",
    "Year: 1994\nTitle: Red Kite\nHope this helps!",
    "Year: 1994\nTitle: Red Kite\n\nThe year is that of the first showing.",
    "Title: Red Kite\nDirector: B. Oke\nYear: 1994\nNote: from the poster",
    "1. **Title**: Red Kite\n2. **Year**: 1994",
    "• Title: **Red Kite**\n• Year: `1994`",
    "**Title: Red Kite**\n**Year: 1994**",
    "Title - Red Kite\nYear - 1994",
    'title = "Red Kite"\nyear = 1994',
    '"title": "Red Kite",\n"year": 1994',
    "Title: Red Kite, Year: 1994",
    "Title: Red Kite | Year: 1994",
    "## Title\nRed Kite\n\n## Year\n1994",
    "Title:\nRed Kite\nYear:\n1994",
    "Film:\n  title: Red Kite\n  year: 1994",
    "---\n# a film\ntitle: 'Red Kite'\nyear: 1994 # first shown\n...",
    "```\nTitle: Red Kite\nYear: 1994\n```\nAnything else?",
    "| Field | Value |\n|---|---|\n| Title | Red Kite |\n| Year | 1994 |",
    "Here:\n\n| Title | Year |\n|:--|--:|\n| Red Kite | 1994 |\n\nDone.",
    "Film Title: Red Kite\nYear: 1994 # or so",
    f"<think>\nThe poster says 1994.\n\n{JSON}",
    JSON.replace('"', "&quot;"),
    "title,year\nRed Kite,1994",
    '<?xml version="1.0"?>\n<film>\n  <Title>Red Kite</Title>\n  <year>1994</year>\n</film>',
    '<film title="Red Kite" year="1994"/>',
    "<title><![CDATA[Red Kite]]></title><year>1994</year>",
    '<invoke name="f"><parameter name="title">Red Kite</parameter>'
    '<parameter name="year">1994</parameter></invoke>',
]

BASKETS = [
    "name: Ana\nlines:\n- name: cup\n  count: 2\n- name: jug\n  count: 1",
    "lines:\n  - name: cup\n    count: 2\n  - count: 1\n    name: jug\nname: Ana",
    "name: Ana\nlines:\n  - {name: cup, count: 2}\n  - {name: jug, count: 1}",
    f"Name: Ana\nLines: [{CUP}, {JUG}]",
    f"Name: Ana\nLines: [\n  {CUP},\n  {JUG}\n]",
    "- **Name:** Ana\n- **Lines:**\n  - Name: cup, Count: 2\n  - Name: jug, Count: 1",
    "Name: Ana\nLines:\n  1. First\n     - Name: cup\n     - Count: 2\n"
    "  2. Second\n     - Name: jug\n     - Count: 1",
    "Name: Ana\nLines:\n| Name | Count |\n|---|---|\n| cup | 2 |\n| jug | 1 |",
    "<basket><name>Ana</name><lines><line><name>cup</name><count>2</count></line>"
    "<line><name>jug</name><count>1</count></line></lines></basket>",
    '<name>Ana</name><line name="cup" count="2"/><line name="jug" count="1"/>',
    "Basket(name='Ana', lines=[Line(name='cup', count=2), Line(name='jug', count=1)])",
    json.dumps({"name": "Ana", "lines": json.dumps(LINES)}),
    json.dumps({"name": "Ana", "lines": {"items": LINES}}),
    json.dumps({"name": "Basket", "arguments": BASKET}),
    json.dumps(BASKET).replace("{", "{{").replace("}", "}}"),
    f'{{"name": "Ana", "lines": [{CUP} {JUG}]}}',
    f'{{"name": "Ana", "lines": "[{CUP}, {JUG}]"}}',
]

LISTS = [
    f"{CUP}\n{JUG}",
    f"```jsonl\n{CUP},\n{JUG}\n```",
    f"1. {CUP}\n2. {JUG}",
    f'{{"total": 2, "rows": [{CUP}, {JUG}]}}',
    f'{{"type": "array", "items": [{CUP}, {JUG}]}}',
    f'[{{"Line": {CUP}}}, {{"Line": {JUG}}}]',
    f"As [1] shows:\n[{CUP}, {JUG}]\n[1] A. Smith",
    "Name: cup\nCount: 2\n\nName: jug\nCount: 1",
    "Two lines:\n1. Name: cup\n   Count: 2\n2. Name: jug\n   Count: 1\n\nThanks!",
    "Line 1:\n- Name: cup\n- Count: 2\n\nLine 2:\n- Name: jug\n- Count: 1",
    "name | count\n--- | ---\ncup | 2\njug | 1",
    "|name|count|\n|-|-:|\n|cup|2|\n|jug|1|",
    "<all><l><name>cup</name><count>2</count></l><l><name>jug</name><count>1</count></l></all>",
]

TEXTS = [
    ('{"text": "She said "no", then left"}', 'She said "no", then left'),
    ('{"text": "It ends with "stop""}', 'It ends with "stop"'),
    ('{"text": ""Stop" comes first"}', '"Stop" comes first'),
    ('{"text": "Call print("hi") twice"}', 'Call print("hi") twice'),
    ('{"text": "<a href="x">link</a>"}', '<a href="x">link</a>'),
    ('{"text": "A board of 4" x 6""}', 'A board of 4" x 6"'),
    ('{"text": "Pipe 3", copper"}', 'Pipe 3", copper'),
    ('{"text": "The "Error": it fails"}', 'The "Error": it fails'),
    ("{'text': 'The dogs' bowls aren't 'clean' yet'}", "The dogs' bowls aren't 'clean' yet"),
    ("{'text': 'It\\'s \"fine\"\\n'}", 'It\'s "fine"\n'),
    ("{'text': 'None of it is True'}", "None of it is True"),
    ("{“text”: “It’s “shut” today”}", "It’s “shut” today"),
    ('{"text": """two\nlines"""}', "two\nlines"),
    (r'{"text": "It\'s here\nnow"}', "It's here\nnow"),
    (r'{"text": "C:\temp\new.txt",}', r"C:\temp\new.txt"),
    (r'{"text": "C:\Users\bo\Program Files\tool"}', r"C:\Users\bo\Program Files\tool"),
    (r'{"text": "\\host\share\notes"}', r"\\host\share\notes"),
    (r'{"text": "\bcat\b\s+"}', r"\bcat\b\s+"),
    (r'{"text": "So \(2 \times \frac{1}{2}\).\nDone"}', "So \\(2 \\times \\frac{1}{2}\\).\nDone"),
    (r'{"text": "caf\u00e9 \ud83d\ude00",}', "café 😀"),
    (r'{"text": "Option A:\nfirst"}', "Option A:\nfirst"),
    (r'{"text": "A:\nfirst"}', "A:\nfirst"),
    ('{"text": "a // b /* c */ # d, }",}', "a // b /* c */ # d, }"),
    ('Here: {"text": "Close it with </think> or }"}', "Close it with </think> or }"),
    ('Here: {"text": "Tags:\n<think>x</think>"}', "Tags:\n<think>x</think>"),
    (
        '{"text": "I\'m sorry, but I can\'t help with that."}',
        "I'm sorry, but I can't help with that.",
    ),
    ('{"text": "Hello {{name}}...",}', "Hello {{name}}..."),
    ('{"text": "  N/A "}', "  N/A "),
    ('{"text": 1.10}', "1.10"),
    ('{"text": {"text": "inner"}}', "inner"),
    ("{text: https://a.example/b#c}", "https://a.example/b#c"),
    ("Text: no", "no"),
    ("text: Invoice # 12", "Invoice # 12"),
    ("text: fine # a remark", "fine"),
    ("text: |\n  one\n  two", "one\ntwo"),
    ("Text: 12:30", "12:30"),
    ("Text: Lot #5, *not* 6", "Lot #5, *not* 6"),
    ("Text: [draft] Read me", "[draft] Read me"),
    ('Text: The server sent {"code": 7} twice', 'The server sent {"code": 7} twice'),
    ("Text: First part.\n\nSecond part.\n\nI hope this helps!", "First part.\n\nSecond part."),
    ("Text: Run:\n```sh\nmake: all\n```", "Run:\n```sh\nmake: all\n```"),
    ("text: |\n  one: 1\n    two\n", "one: 1\n  two\n"),
    ("text: >-\n  one\n  two\n", "one two"),
    ("<text>a &amp; <b>b</b><br></text>", "a & <b>b</b><br>"),
    ('Text: {"text": "x"}', "x"),
]

READABLE = [
    *((Film, reply, FILM) for reply in FILMS),
    *((Basket, reply, BASKET) for reply in BASKETS),
    *((list[Line], reply, LINES) for reply in LISTS),
    *((Say, reply, {"text": text}) for reply, text in TEXTS),
    (Bug, '{"note": "x", "level": "Show Stopper"}', {"note": "x", "level": "show_stopper"}),
    (Bug, "Note: x\nLevel: **MAJOR**.", {"note": "x", "level": "major"}),
    (Bug, "Note: set level: high\nLevel: minor", {"note": "set level: high", "level": "minor"}),
    (Person, "{}", {}),
    (Person, '{"person": {"Age": 4}}', {"age": 4}),
    (Person, '{"name": "Person", "arguments": {"age": 4}}', {"age": 4}),
    (Person, "Name: N/A\nAge: unknown\nMember: Yes", {"name": None, "age": None, "member": True}),
    (Person, '{"name": "None", "age": "null"}', {"name": "None", "age": None}),
    (Person, "Name:\nAge: 31 years old", {"name": None, "age": 31}),
    (Person, "{name: undefined, member: FALSE}", {"name": None, "member": False}),
    (Words, '{"words": [["a", "b"]]}', {"words": ["a", "b"]}),
    (Words, "words:\n- a # first\n- 'b # c'", {"words": ["a # first", "b # c"]}),
    (Words, '["a", "b"]', {"words": ["a", "b"]}),
    (Words, "{'words': ('a', 'b')}", {"words": ["a", "b"]}),
    (Words, '{"words": ["a" "b"]}', {"words": ["a", "b"]}),
    (Words, '{"words": "a b"}', {"words": ["a b"]}),
    (Words, '{"words": "[]"}', {"words": []}),
    (Words, "Words: a, b (c, d), 007", {"words": ["a", "b (c, d)", "007"]}),
    (Words, "words: [no, 1.10]", {"words": ["no", "1.10"]}),
    (Words, "Words:\n- a, b\n- c: d\n\nThanks!", {"words": ["a, b", "c: d"]}),
    (Words, "<words><word>a</word><word>b</word></words>", {"words": ["a", "b"]}),
    (Shop, "Shop Name: Lim & Co\nAddress: 4 Mill Lane\nYork\nTotal Amount: 12.5", SHOP),
    (Shop, "Name: Lim & Co\nAddress: 4 Mill Lane\nYork\nTotal: $12.50", SHOP),
    (Shop, "Name: Lim & Co\nAddress:\n  4 Mill Lane\n  York\nPhone: 1\nTotal (RM): 12.50", SHOP),
    (Owner, 'Name: Al\nPet: {"name": "Rex"}', {"name": "Al", "pet": {"name": "Rex"}}),
    (Owner, "Pet:\n  Name: Rex\nName: Al", {"name": "Al", "pet": {"name": "Rex"}}),
    (Owner, "Vet:\n  Name: Bo\nName: Al", {"name": "Al"}),
    (Owner, "Name: Al\nPet: none", {"name": "Al", "pet": None}),
    (
        Feature,
        '{"type": "object", "name": "f", "properties": {"name": "g", "type": "string"}}',
        {"type": "object", "name": "f", "properties": {"name": "g", "type": "string"}},
    ),
    (
        Solved,
        "Reasoning: Add them.\nStep 1: 2 + 2 = 4\nThat is all.\nAnswer: 4",
        {"reasoning": "Add them.\nStep 1: 2 + 2 = 4\nThat is all.", "answer": 4},
    ),
    (Solved, "<reasoning>Add.</reasoning><answer>4</answer>", {"reasoning": "Add.", "answer": 4}),
    (Visit, '{"day": "3 March 2025"}', {"day": "2025-03-03"}),
    (Visit, "Day: Monday, March 3rd, 2025", {"day": "2025-03-03"}),
    (Visit, '{"day": "25/12/2024"}', {"day": "2024-12-25"}),
    (int, "42", 42),
    (int, "The answer is 1,200.", 1200),
    (int, '{"answer": 42}', 42),
    (int, "<answer>42</answer>", 42),
    (int, "```\n42\n```", 42),
    (bool, "Yes.", True),
    (bool, "False", False),
    (Literal["spam", "ham"], "**Spam**", "spam"),
    (Literal["spam", "ham"], "Label: ham", "ham"),
    (list[int], "Going by [1], the primes are [2, 3, 5].", [2, 3, 5]),
    (list[int], "1, 2, 3", [1, 2, 3]),
    (list[str], "Here you go:\n1. pear\n2. fig\n\nEnjoy!", ["pear", "fig"]),
    (list[str], "[]", []),
    (dict[str, int], "Here are the counts:\ncats: 2\ndogs: 3", {"cats": 2, "dogs": 3}),
    (tuple[str, int], '["7", "7"]', ["7", 7]),
]

UNREADABLE = [
    (Film, " \n\ufeff", "empty"),
    (Film, "<think>Hmm.</think>", "empty"),
    (Film, f"{JSON}\n</think>", "empty"),
    (Film, "~~~\n~~~", "empty"),
    (Film, f"<think>{JSON}", "truncated"),
    (Film, JSON[:-1], "truncated"),
    (Film, f"```json\n{JSON[:-1]}\n```", "truncated"),
    (Film, f'{{"film": {JSON}', "truncated"),
    (Film, f"[{JSON}, ", "truncated"),
    (Film, f"{JSON}\nNo, wait: {OTHER[:-3]}", "truncated"),
    (Film, '{\n"title": "Red Kite",\n"year": 19', "truncated"),
    (Film, json.dumps(JSON)[:-4], "truncated"),
    (Film, "Film(title='Red Kite', year=19", "truncated"),
    (Film, "<title>Red Kite</title><year>19", "truncated"),
    (Film, "<film><title>Red Kite</title><year>1994</year>", "truncated"),
    (Film, 'Year: 1994\nTitle: "Red Ki', "truncated"),
    (Film, "```yaml\ntitle: Red Kite\nyear: 19", "truncated"),
    (Basket, f"Name: Ana\nLines: [{CUP}, ", "truncated"),
    (list[Line], f"{CUP}\n{JUG[:5]}", "truncated"),
    (list[Line], f"{CUP},\n{JUG},", "truncated"),
    (list[int], "Going by [1], they are [2, 3", "truncated"),
    (Film, f"{JSON}\nCorrection: {OTHER}", "ambiguous"),
    (Film, f'{JSON}\nOr rather {{"year": 1949}}', "ambiguous"),
    (Film, f'{{"a": {JSON}, "b": {OTHER}}}', "ambiguous"),
    (Film, '{"title": "Red Kite", "year": 1994, "Year": 1949}', "ambiguous"),
    (Film, "Title: A\nYear: 1994\n\nTitle: B\nYear: 1995", "ambiguous"),
    (Film, "| Title | Year |\n|--|--|\n| A | 1994 |\n| B | 1995 |", "ambiguous"),
    (Film, "<title>A</title><year>1</year><year>2</year>", "ambiguous"),
    (Person, '{"member": true, "member": false}', "ambiguous"),
    (Words, '{"words": ["He said "yes", "no" and left"]}', "ambiguous"),
    (Words, '{"words": "Paris, France"}', "ambiguous"),
    (list[Line], f'{{"new": [{CUP}], "old": [{JUG}]}}', "ambiguous"),
    (list[int], "It is [1, 2] or [1, 3].", "ambiguous"),
    (Visit, '{"day": "01/02/2024"}', "ambiguous"),
    (Film, "As an AI, I do not have access to that.", "refusal"),
    (Film, f"I cannot help with that request. {JSON}", "refusal"),
    (Film, f"Sorry, no film is named. An example would be:\n```json\n{JSON}\n```", "refusal"),
    (Film, "I can't find one. It would look like:\nTitle: Example\nYear: 2000", "refusal"),
    (Film, f"{JSON}\nThis is only a made-up example, as I could not find the film.", "refusal"),
    (Film, f"{JSON}\nCorrection: the year is 1995.", "ambiguous"),
    (Film, f"```json\n{JSON}\n```\nThat is all. Wait, it came out in 1995.", "ambiguous"),
    (dict, "Note: nothing was found.", "unreadable"),
    (Film, f"<think>\nMaybe this.\n\n{JSON}\nBut", "truncated"),
    (Say, "Paris is the capital of France.", "unreadable"),
    (Film, '{"title": "Red Kite"}, "year": 1994}', "unreadable"),
    (Film, '{"title": "Red Kite, "year": 1994}', "unreadable"),
    (Film, '{"title": "Red" + " Kite", "year": 1994}', "unreadable"),
    (Film, '{"title": "Red Kite", "year": }', "unreadable"),
    (Film, '{"title": "Red Kite", "year": 1994, ...}', "unreadable"),
    (Film, f'{{"error": "not found", "closest": {JSON}}}', "unreadable"),
    (Film, json.dumps(Film.model_json_schema(), indent=2), "unreadable"),
    (Person, json.dumps(Person.model_json_schema()), "unreadable"),
    (Person, f"Here:\n{json.dumps(Person.model_json_schema(), indent=2)}", "unreadable"),
    (Person, "Weather: rain\nWind: 4", "unreadable"),
    (Person, "Use {} for an empty record.", "unreadable"),
    (Bug, '{"note": "x", "level": "minor" or "major"}', "unreadable"),
    (Words, '{"words": ["a", "b" // ... 40 more\n]}', "unreadable"),
    (Words, '{"words": ["a", …, "z"]}', "unreadable"),
    (Basket, f'{{"name": "Ana", "lines": [{CUP}}}', "unreadable"),
    (Words, "Words:\n- a\n- b\n...", "unreadable"),
    (Words, "Words: a, b, etc.", "ambiguous"),
    (Say, "Text: <your answer here>", "invalid_value"),
    (Say, '{"text": "half \\ud83d"}', "invalid_value"),
    (Say, '{"text": NaN}', "invalid_value"),
    (Person, '{"age": -Infinity}', "invalid_value"),
    (Visit, '{"day": "March 2025"}', "invalid_value"),
    (Visit, '{"day": "2025-02-30"}', "invalid_value"),
    (Bug, "Note: x\nLevel: not major", "invalid_value"),
    (Film, '{"title": "Red Kite", "year": true}', "wrong_type"),
    (Film, '{"title": "Red Kite", "year": 1990 + 4}', "wrong_type"),
    (Film, '{"title": "Red Kite", "year": 1994.5}', "wrong_type"),
    (Film, "Title:\nYear: 1994", "wrong_type"),
    (Person, '{"member": "maybe"}', "wrong_type"),
    (Words, '{"words": null}', "wrong_type"),
    (Words, "Words: none", "wrong_type"),
    (Visit, '{"day": 86400}', "wrong_type"),
    (Basket, "Name: Ana\nLines:\n- name: cup\n  count: 2\n- a jug", "wrong_type"),
    (int, "4 or 5", "wrong_type"),
    (bool, "Yes and no", "wrong_type"),
    (Film, '{"title": "Red Kite"}', "missing_field"),
]


def both_forms(schema):
    return schema, TypeAdapter(schema).json_schema()


def fatal(report):
    return [finding for finding in report.findings if finding.severity == "fatal"]


@pytest.mark.parametrize(("schema", "reply", "data"), READABLE)
def test_an_untidy_reply_is_read(schema, reply, data):
    for form in both_forms(schema):
        report = verify(reply, form)
        assert (fatal(report), report.data) == ([], data)
        assert report.edits or json.loads(reply) == data


@pytest.mark.parametrize(("schema", "reply", "code"), UNREADABLE)
def test_a_reply_without_one_clear_value_fails(schema, reply, code):
    for form in both_forms(schema):
        report = verify(reply, form)
        assert (report.verdict, report.value) == ("fail", None)
        first = fatal(report)[0]
        assert first.code == code
        if code != "missing_field":
            assert first.position is not None
            assert first.snippet is not None


@pytest.mark.parametrize(
    ("key", "kind", "text", "expected"),
    [
        ("total", float, "-$1,204.50", -1204.5),
        ("total", float, "$-3", -3),
        ("total", float, "(12.50)", -12.5),
        ("total", float, "12.50-", -12.5),
        ("total", float, "−4", -4),
        ("total", float, "USD 1 204,50", 1204.5),
        ("total", float, "CHF 1'204.50", 1204.5),
        ("total", float, "Rs. 1,20,000", 120000),
        ("total", float, "$1,250", 1250),
        ("total", float, "12,5", 12.5),
        ("total", float, "0,125", 0.125),
        ("total", float, "3.142", 3.142),
        ("total", float, ".5", 0.5),
        ("total", float, "1e3", 1000),
        ("total", float, "$2.5M", 2_500_000),
        ("total", int, "1.2 million", 1_200_000),
        ("total", int, "1,250", 1250),
        ("total", int, "48,210 residents", 48210),
        ("total", int, "twenty-five", 25),
        ("total", int, "12345678901234567890123", 12345678901234567890123),
        ("price_eur", float, "6,50 €", 6.5),
        ("price_eur", float, "6.50 euros", 6.5),
        ("price_usd", float, "US$6.50", 6.5),
        ("weightKg", float, "2.5kg", 2.5),
        ("weight_kg", float, "2.5 kilograms", 2.5),
        ("height_m", float, "1.8m", 1.8),
        ("area_m2", float, "54 m2", 54),
        ("temp_c", float, "-3 °C", -3),
        ("tax_percent", float, "6%", 6),
        ("revenue_millions", float, "$4.2 million", 4.2),
        ("total", float, "1,250", "ambiguous"),
        ("total", float, "1.250", "ambiguous"),
        ("total", int, "12.500", "ambiguous"),
        ("total", float, "5m", "ambiguous"),
        ("discount", float, "15%", "ambiguous"),
        ("price_eur", float, "$5", "invalid_value"),
        ("price_usd", float, "A$5", "invalid_value"),
        ("weight_kg", float, "2750 g", "invalid_value"),
        ("weight_kg", float, "6 lbs", "invalid_value"),
        ("revenue_millions", float, "4.2 billion", "invalid_value"),
        ("weight_kg", float, "3 stones", "wrong_type"),
        ("year", int, "1990s", "wrong_type"),
        ("year", int, "44 BC", "wrong_type"),
        ("total", float, "about 50", "wrong_type"),
        ("total", float, "<5", "wrong_type"),
        ("total", float, "50+", "wrong_type"),
        ("total", float, "10-12", "wrong_type"),
        ("total", float, "3/4", "wrong_type"),
        ("total", float, "2 dozen", "wrong_type"),
        ("total", float, "1.2.3", "wrong_type"),
        ("total", int, "1e9993", "limit_exceeded"),
        ("total", float, "9" * 400, "limit_exceeded"),
        ("total", float, "NaN", "wrong_type"),
        ("total", float, "", "wrong_type"),
    ],
)
def test_a_number_in_text(key, kind, text, expected):
    for form in both_forms(create_model("Amount", **{key: kind})):
        report = verify(json.dumps({key: text}), form)
        if isinstance(expected, str):
            assert [(f.code, f.path) for f in fatal(report)] == [(expected, key)]
            assert report.data == {key: text}
        else:
            assert (fatal(report), report.data) == ([], {key: expected})
            assert [(e.path, e.before, e.after) for e in report.edits] == [(key, text, expected)]


def test_a_unit_in_a_label_or_an_attribute_is_checked():
    parcel = create_model("Parcel", weight_kg=float)
    assert verify('<weight_kg unit="kg">3</weight_kg>', parcel).data == {"weight_kg": 3}
    assert verify('<weight_kg unit="lb">3</weight_kg>', parcel).verdict == "fail"
    assert verify("Weight kg (lb): 3", parcel).verdict == "fail"


def test_a_percentage_follows_the_bounds_of_its_field():
    assert verify("15%", {"type": "number", "maximum": 1}).value == 0.15
    assert verify("15%", {"type": "number", "maximum": 100}).value == 15


def test_a_tidy_reply_has_no_edits():
    report = verify(f" {JSON}\n", Film)
    assert (report.value, report.edits, report.findings) == (Film(**FILM), [], [])


def test_text_that_is_left_out_is_listed():
    report = verify("Here it is:\nTitle: Red Kite\nDirector: B. Oke\nYear: 1994\nBye!", Film)
    left_out = [edit.before for edit in report.edits if edit.code == "left_out"]
    assert left_out == ["Here it is:", "Director: B. Oke", "Bye!"]


def test_a_finding_points_at_the_fault():
    reply = '<think>x</think>{"title": "A", "year": ...}'
    (finding,) = verify(reply, Film).findings
    assert (finding.position, finding.snippet) == (reply.index("..."), "...}")


def test_fields_may_be_named_like_paths():
    schema = {"type": "object", "properties": {"lines[1].count": {"type": "integer"}}}
    assert verify("lines[1].count: 3", schema).data == {"lines[1].count": 3}


@pytest.mark.parametrize("reason", ["length", "MAX_TOKENS", "Incomplete"])
def test_a_length_stop_fails_unless_the_data_is_closed(reason):
    def codes(reply, schema):
        return [finding.code for finding in fatal(verify(reply, schema, finish_reason=reason))]

    assert codes(f"{JSON}\nI chose this beca", Film) == []
    assert codes("```yaml\ntitle: A\nyear: 1994\n```\nI chose", Film) == []
    for reply, schema in [
        ("Title: Red Kite\nYear: 19", Film),
        ("<name>Al</name>", Person),
        (f"{CUP}\n", list[Line]),
        ("12", int),
        ("", Film),
        ("Let me see", Film),
        ("The capital is", str),
        ("The capital is", None),
    ]:
        assert codes(reply, schema) == ["truncated"]


@pytest.mark.parametrize("reason", ["content_filter", "refusal"])
def test_a_filtered_reply_is_a_refusal(reason):
    assert verify(JSON, Film, finish_reason=reason).findings[0].code == "refusal"


@pytest.mark.parametrize("schema", [None, str])
@pytest.mark.parametrize(
    "reply",
    [
        " Paris.\n",
        "42",
        JSON,
        "[1] says so, and [2",
        "```python\nprint('<think>')\n```",
        "Models end their reasoning with </think> and go on.",
        "The source does not say.",
        "I'm unable to answer from the given passages.",
        "I'm sorry, I cannot provide the date because the context does not mention it.",
        "I can't help noticing that the sum is wrong.",
        "I can't give medical advice, but rest and fluids usually help.",
        'The robot said: "I cannot help with that."',
    ],
)
def test_text_comes_back_untouched(reply, schema):
    report = verify(reply, schema)
    assert (fatal(report), report.value, report.edits) == ([], reply, [])


@pytest.mark.parametrize("schema", [None, str])
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("  ", "empty"),
        ("<think>a</think>\n", "empty"),
        ("<think>It may be", "truncated"),
        ('{"total": 34', "truncated"),
        ('```json\n[{"a": 1}, {"a"', "truncated"),
        ("I'm sorry, but I can't assist with that.", "refusal"),
        ("I cannot fulfill this request.", "refusal"),
        ("I won't write that, but I can help with something else.", "refusal"),
    ],
)
def test_text_can_fail_too(reply, code, schema):
    assert [finding.code for finding in verify(reply, schema).findings] == [code]


def test_reasoning_is_taken_off_text():
    report = verify("<think>Lyon? No.</think>\n\nParis.")
    assert report.value == "Paris."
    assert [edit.before for edit in report.edits] == ["<think>Lyon? No.</think>"]


def test_a_string_schema_reads_a_json_string():
    assert verify('"Paris"', str).value == "Paris"
    assert verify("null", str | None).value is None
    assert verify("AB12\n", {"type": "string", "maxLength": 4}).value == "AB12"
