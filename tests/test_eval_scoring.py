import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove_core import SubprocessRunner
from cove_core.apps.evaluation.questions import Gold, GoldRow, Question
from cove_core.apps.evaluation.scoring import grade

EXACT, LENIENT, WRONG = (True, True), (False, True), (False, False)


def row(task="qa", question="What is it?", **gold):
    return GoldRow("1", Question(question=question, task=task), Gold(**gold))


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("the Tarn Bridge.", "Tarn Bridge", EXACT),
        ("It crosses at the Tarn Bridge, in Kendal.", "Tarn Bridge", LENIENT),
        ("Tarn", "Tarn Bridge", WRONG),
        ("Tarnished", "Tarn", WRONG),
        ("Yes, it is.", "Yes", LENIENT),
        ("No. Some would say yes.", "yes", WRONG),
        ("A", "A", EXACT),
        ("the", "A", WRONG),
        ("$1,200.", "1200", EXACT),
        ("About 43.8% were.", "43.8", LENIENT),
        ("There were three.", "3", LENIENT),
        ("10 times its weight", "ten times its weight", LENIENT),
        ("100 times its weight", "ten times its weight", WRONG),
        ("4.5", "4", WRONG),
        ("20", "-20", WRONG),
        ("56.2234%", "56.22%", LENIENT),
        ("56.3", "56.22", WRONG),
        ("510", "$510 million", LENIENT),
        ("$510 billion", "$510 million", WRONG),
        ("101", "100", WRONG),
        (None, "4", WRONG),
        ("15 mg", "1.5 mg", WRONG),
        ("5 mg", "1.5 mg", WRONG),
        ("1.5 mg", "5 mg", WRONG),
        (".5 mg", "5 mg", WRONG),
        ("Take 1.50 mg.", "1.5 mg", LENIENT),
        ("5 C", "-5 C", WRONG),
        ("-5 C", "5 C", WRONG),
        ("−5 C", "-5 C", EXACT),
        ("It lost -$5 a day", "$5 a day", WRONG),
        ("1,200 men", "1200 men", EXACT),
        ("COVID 19", "COVID-19", EXACT),
        ("1990–1995", "1990-1995", EXACT),
        ("Not positive: it is negative.", "positive", WRONG),
        ("Not positive: it is negative.", "negative", LENIENT),
        ("The review isn't at all positive.", "positive", WRONG),
        ("There is no sign of pneumonia.", "pneumonia", WRONG),
        ("Negative rather than positive.", "positive", WRONG),
        ("Der Befund ist nicht positiv, und das ist gut.", "positiv", WRONG),
        ("Positive is wrong.", "positive", WRONG),
        ("It was not Ann but Bo.", "Bo", LENIENT),
        ("No, it was Bo.", "Bo", LENIENT),
        ("Not only Ann came.", "Ann", LENIENT),
        ("He was found not guilty.", "not guilty", LENIENT),
        ("It is not 5 but 7.", "5", WRONG),
        ("It is not 5 but 7.", "7", LENIENT),
        ("It did not open until 1932.", "1932", LENIENT),
    ],
)
def test_questions(reply, gold, expected):
    assert grade(reply, row(answers=[gold]))[:2] == expected


def test_any_gold_answer_will_do():
    assert grade("Kendal", row(answers=["Penrith", "Kendal"]))[:2] == EXACT


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("9 * 2 = 18\nAnswer: 18", EXACT),
        ("The answer is $18.00 for 2 days.", EXACT),
        ("**Answer:** 9 * 2 = 18", EXACT),
        ("So it is \\boxed{18}.\nThat took 3 steps.", EXACT),
        ("9 * 2 = 18\nI hope that helps.", EXACT),
        ("Answer:\n18", EXACT),
        ("Here is the answer:\n1. She earns 9 a day.\n2. So 9 * 2 = 18", EXACT),
        ("Answer: In 2 days she earns $18.", LENIENT),
        ("She earns $18 in 2 days.", LENIENT),
        ("9 * 2 = 18\n18 + 4 = 22", WRONG),
        ("She has 18, and spends some.\nAnswer: 11", WRONG),
        ("20 - 18 = 2", WRONG),
        ("Answer: -18", WRONG),
        ("I cannot tell.", WRONG),
    ],
)
def test_maths_goes_by_the_final_number(reply, expected):
    problem = row("math", "She earns $9 a day. How much in 2 days?", answers=["18"])
    assert grade(reply, problem)[:2] == expected


@pytest.mark.parametrize(
    ("reply", "gold", "expected"),
    [
        ("62", "62", EXACT),
        ("It is about 64.", "62", LENIENT),
        ("66", "62", WRONG),
        ("The bars show 62, 40 and 13.", "62", WRONG),
        ("2020", "2021", WRONG),
    ],
)
def test_a_chart_is_read_to_five_percent_but_a_year_is_not(reply, gold, expected):
    assert grade(reply, row("visual_qa", answers=[gold]))[:2] == expected


FIELDS = {"shop": "Quai Neuf", "day": "04/06/2018", "total": 12.5, "staff": ["Ann Li", "Bo Ek"]}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"staff": ["Bo Ek", "Ann Li"], "extra": 1}, (True, True, 1)),
        ({"shop": "QUAI-NEUF.", "staff": ["Bo E k", "ann li"]}, (False, True, 1)),
        ({"day": "2018-06-04", "total": "12.50"}, (False, True, 1)),
        ({"day": "2018-04-06"}, (False, False, 0.75)),
        ({"total": 125, "shop": None}, (False, False, 0.5)),
        ({"staff": ["Ann Li"]}, (False, False, 0.75)),
        ({"staff": ["Ann Li", "Ann Li"]}, (False, False, 0.75)),
        ({"staff": ["Ann Li", "Bo Ek", "Cy Ng"]}, (False, False, 0.75)),
    ],
)
def test_fields(change, expected):
    assert grade(FIELDS | change, row(fields=FIELDS)) == expected


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("15 mg", "1.5 mg", False),
        ("15 mg", "1,5 mg", False),
        ("12.5 mg", "1.25 mg", False),
        ("5 C", "-5 C", False),
        ("1.5mg", "1.5 MG.", True),
        ("NO.5, Quay Road 12,14", "No 5 Quay Road 12, 14", True),
        ("Lot 12-4", "Lot 12 4", True),
    ],
)
def test_a_field_keeps_its_sign_and_its_decimal_point(one, other, is_same):
    assert grade({"a": one}, row(fields={"a": other})).lenient == is_same
    assert grade({"a": other}, row(fields={"a": one})).lenient == is_same


def test_values_that_only_look_alike_differ():
    assert grade({"a": True, "b": "1,250"}, row(fields={"a": 1, "b": "12.50"})).fields == 0
    assert grade(None, row(fields={"a": None})) == (False, False, 0)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("def twice(n):\n    return n * 2", EXACT),
        (
            "```python\ndef twice(n):\n    return n + n\n```\nUse:\n```python\ntwice(input())\n```",
            EXACT,
        ),
        ("```python\ndef twice(n):\n    return 4\n```", WRONG),
        ("I would multiply it.", WRONG),
    ],
)
def test_code_must_pass_every_test(reply, expected):
    problem = row("code", tests=["assert twice(2) == 4", "assert twice(5) == 10"])
    assert grade(reply, problem, SubprocessRunner())[:2] == expected


@given(
    st.text("0123456789.,-=e$% \nAnswer:", max_size=30) | st.text(max_size=30),
    st.sampled_from(["18", "0.5", "yes", "Tarn"]),
    st.sampled_from(["qa", "math", "visual_qa"]),
)
def test_any_reply_is_graded_and_exact_implies_lenient(reply, gold, task):
    exact, lenient, _ = grade(reply, row(task, answers=[gold]))
    assert lenient or not exact


@pytest.mark.parametrize(
    "name",
    "boolq chartqa drop gsm8k hotpotqa legal_defendants receipts squad tatqa".split(),  # noqa: SIM905
)
def test_the_gold_of_public_sets_is_right_and_a_neighbours_is_not(labelled, name):
    records = labelled(f"tasks/{name}.jsonl")
    rows = [GoldRow("1", Question(**record), Gold(**record)) for record in records]
    answers = [json.loads(r["answers"][0]) if "fields" in r else r["answers"][0] for r in records]
    assert all(grade(answer, row).exact for answer, row in zip(answers, rows, strict=True))
    by_chance = sum(grade(a, row).lenient for a, row in zip(answers[1:], rows, strict=False))
    assert by_chance <= len(rows) * (0.7 if name == "boolq" else 0.06)
