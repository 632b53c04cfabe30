import json
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cove_core import verify
from cove_core.checks.arithmetic import evaluate

JARS = "A shelf holds 14 jars. There are 6 shelves and 9 jars break. How many are left?"
SCHEMA = {"type": "object", "properties": {"reasoning": {}, "steps": {}, "answer": {}}}


def faults(report):
    return [finding for finding in report.faults if finding.code != "low_confidence"]


def codes(report):
    return [finding.code for finding in faults(report)]


# Each step with a right result, then a wrong one.
STEPS = [
    ("14 × 6 = {}", "84", "74"),
    ("That is a total of 14 × 6 = {} jars.", "84", "74"),
    ("Al has 84 - 9 = {} more jars than Bo.", "75", "76"),
    ("4 feet + 3 inches = {} inches", "51", "7"),
    ("14x6={}", "84", "85"),
    ("She has 14 * 6 = **{}** jars.", "84", "74"),
    ("**84 − 9 = {}**", "75", "76"),
    ("- 84 - 9 = {}", "75", "93"),
    ("1. 84 - 9 = {}", "75", "93"),
    ("1) 84 - 9 = {}", "75", "93"),
    ("Step 2: 84 - 9 = {}", "75", "93"),
    ("Total = 84 - 9 = {}.", "75", "93"),
    ("| left | 84 - 9 = {} |", "75", "93"),
    ("Jars (14 × 6 = {}) are stacked.", "84", "74"),
    ("So → 14 × 6 = {} ✓", "84", "74"),
    ("2 + 3 * 4 = {}", "14", "20"),
    ("(2 + 3) * 4 = {}", "20", "14"),
    ("2(3 + 4) = {}", "14", "10"),
    ("3 - 10 = {}", "-7", "7"),
    ("-3 * -4 = {}", "12", "-12"),
    ("2^10 = {}", "1,024", "1,000"),
    ("2**3 = {}", "8", "6"),
    ("3² + 4² = {}", "25", "14"),
    ("√144 = {}", "12", "14"),
    ("123456789 * 987654321 = {}", "121932631112635269", "121932631112635268"),
    ("0.1 + 0.2 = {}", "0.30000000000000004", "0.4"),
    ("1.5e3 * 2 = {}", "3000", "300"),
    ("$1,250.50 + $49.50 = ${}", "1,300.00", "1,299.00"),
    ("2,5 × 4 = {}", "10", "12"),
    ("1.200 € + 300 € = {} €", "1.500", "1.600"),
    ("12 000 + 3 000 = {}", "15 000", "16 000"),
    ("3 boxes x 20 beads/box = {} beads", "60", "80"),
    ("$15 per hour * 8 hours = ${}", "120", "130"),
    ("$20 (food) + $5 (tip) = ${}", "25", "26"),
    ("4 m × 7 m = {} m²", "28", "24"),
    ("2 hours + 30 minutes = {} minutes", "150", "140"),
    ("3 * 20 minutes = {} hour", "1", "2"),
    ("4 × 25 cents = ${}", "1", "2"),
    ("1 hour 45 minutes + 30 minutes = 2 hours and {} minutes", "15", "25"),
    ("9:30 + 2 hours = {}", "11:30", "12:30"),
    ("11:15 am + 50 minutes = {} pm", "12:05", "12:15"),
    ("5 PM - 9 AM = {} hours", "8", "4"),
    ("$5.2 million - $3.1 million = ${}", "2.1 million", "2.1 billion"),
    ("5,200 - 3,100 = ${} billion", "2.1", "2.4"),
    ("3 dozen + 4 = {}", "40", "42"),
    ("20% of 50 = {}", "10", "1000"),
    ("15% of $80 is ${}.", "12", "14"),
    ("20 / 50 = {}%", "40", "45"),
    ("20 / 50 × 100 = {}%", "40", "4"),
    ("100% - 35% = {}%", "65", "75"),
    ("$80 + 25% = ${}", "100", "110"),
    ("3/4 of 12 = {}", "9", "8"),
    ("1/2 + 1/3 = {}", "5/6", "2/5"),
    ("6 ÷ 1/2 = {}", "12", "3"),
    ("2 1/2 × 4 = {}", "10", "9"),
    ("1½ + 1½ = {}", "3", "2"),
    ("7 / 2 = {}", "3 1/2", "3 1/4"),
    ("10 / 3 = {}", "3.33", "3.43"),
    ("10 / 3 = {}...", "3.333", "3.222"),
    ("10 / 4 = {} cars", "3", "4"),
    ("84 / 6 = {}", "14", "15"),
    ("1000 / 7 ≈ {}", "140", "170"),
    ("0.333 × 900 = {}", "300", "310"),
    ("17 ÷ 5 = 3 remainder {}", "2", "1"),
    ("17 / 5 = 3 R{}", "2", "3"),
    ("3 times 4 is {}.", "12", "14"),
    ("20 divided by 4 equals {}", "5", "6"),
    ("7 plus 8 gives {}", "15", "16"),
    ("2 * 3 + 4 * 5 = 6 + 20 = {}", "26", "28"),
    ("2 * 3 + 4 * 5 = 6 + {} = 26", "20", "21"),
    ("3 + 4 = 7 × 2 = {}", "14", "15"),
    ("Total = 14 × 6\n      = {}", "84", "74"),
    ("He has 14*6=<<14*6={0}>>{0} jars", "84", "74"),
    (r"\( 14 \times 6 = {} \)", "84", "74"),
    (r"$\frac{{3}}{{4}} \cdot 12 = {}$", "9", "8"),
    (r"\[ 1{{,}}200 \div 4 \text{{ days}} = \boxed{{{}}} \]", "300", "400"),
    (r"\$20 \times 15\% = \${}", "3", "4"),
    (r"t &= 14 \times 6 \\" + "\n &= {}", "84", "74"),
]


@pytest.mark.parametrize(("step", "right", "wrong"), STEPS)
def test_a_step_is_recomputed(step, right, wrong):
    sound = verify(step.format(right), task="math")
    assert (codes(sound), sound.scores["step_validity"]) == ([], 1)
    assert set(codes(verify(step.format(wrong), task="math"))) == {"wrong_step"}


@pytest.mark.parametrize(
    "text",
    [
        "2x + 3 = 11",
        "x + 3 * 4 = 20",
        "3 + 4 = 2 + x",
        "2m + 3 = 7",
        "2 * 3y = 12",
        "3(x + 2) - 4 = 11",
        "x^2 - 5 + 1 = 0",
        "f(2) + 3 = 10",
        "f(2 + 3) = 10",
        "a_1 + 2 = 9",
        "width - 5 + 3 = 12",
        "2 * 100 / total = 4",
        "half of 10 + 2 = 7",
        "3 bags of 4 + 2 = 14",
        "the square root of 9 + 7 = 4",
        "Day 1 + 5 = 12",
        "3/4 of the class = 15",
        "1/4 = 20 students",
        "2 adults + 3 children = $50",
        "3 + 4 != 8 and 3 + 4 <= 9",
        "5! / 2 = 60",
        "10 % 4 + 1 = 3",
        "7 + 8 = 3 (mod 12)",
        "In binary, 1 + 1 = 10.",
        "The claim 2 + 2 = 5 is false.",
        "The ratio 2:3 + 1 = 4:3",
        "The 2019-2020 season is 5 games short.",
        "3 plus 4 is 2 more than 5",
        r"\log 100 + 1 = 3",
        r"2 \pi \times 3 = 18.85",
        "sin(30) * 2 = 1",
        "|3 - 10| = 7",
        "Ages 18-24 = 35%",
        "1-5 = poor, 6-10 = good",
        "Scores: 90-100 = 4 points",
        "4 * 5 = 2 * 10 / y",
        "1 / 0 = 5",
    ],
)
def test_other_notation_is_not_called_wrong(text):
    assert codes(verify(text, task="math")) == []


def test_a_wrong_step_is_located_and_corrected():
    reply = "First, 14 × 6 = 74 jars. 74 - 9 = 65. The answer is 65."
    report = verify(reply, question=JARS)
    (fault,) = faults(report)
    assert (report.verdict, report.task) == ("review", "math")
    assert (fault.position, fault.snippet) == (7, "14 × 6 = 74")
    assert fault.message == "14 × 6 is 84, not 74."
    assert report.scores["step_validity"] == 0.5
    assert report.scores["numerical_correctness"] == 0


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("20 / 50 = 45%", "20 / 50 is 40%, not 45%."),
        ("$2 million × 3 = $5 million", "$2 million × 3 is 6 million, not 5 million."),
        ("9:30 + 45 minutes = 10:30", "9:30 + 45 minutes is 10:15, not 10:30."),
        ("2 hours + 30 minutes = 140 minutes", "2 hours + 30 minutes is 150, not 140."),
        ("17 ÷ 5 = 3 remainder 1", "17 ÷ 5 is 3 remainder 2, not 3 remainder 1."),
        ("$80 + 25% = $110", "$80 + 25% is 100, not 110."),
    ],
)
def test_the_correction_is_in_the_terms_of_the_step(step, message):
    assert [fault.message for fault in faults(verify(step, task="math"))] == [message]


@pytest.mark.parametrize(
    "reply",
    [
        "14 × 6 = 84 jars. 84 - 9 = 75. The answer is 75.",
        "14 × 6 - 9 = 75",
        "14 × 6 = 84\n84 - 9 = 75\n#### 75",
        "14 × 6 = 84. Taking away the broken ones leaves 75 jars.",
        "14 × 6 = 84. 84 - 9 = 75. Check: 75 + 9 = 84. The answer is 75.",
        "The answer is 75. There are 14 × 6 = 84 jars, and 84 - 9 = 75.",
        "14 × 6 = 84. 84 - 9 = 75. So after 9 break, 75 of the 84 are left.",
        "14 × 6 = 84. 84 - 9 = 75.\n\nThat took 2 steps.",
    ],
)
def test_a_sound_solution_passes(reply):
    report = verify(reply, question=JARS)
    assert (report.verdict, report.findings) == ("pass", [])


@pytest.mark.parametrize(
    "ending",
    [
        "The answer is 57.",
        "**Answer:** 76",
        r"\boxed{57}",
        "So 57 jars are left.",
        "That leaves 57 jars.",
        "The answer is 84.",
        "The answer is 750.",
        "So after 9 break, 75 are left. The answer is 57.",
        "So 75 jars remain. Final answer: 57",
    ],
)
def test_a_result_that_does_not_follow(ending):
    reply = f"14 × 6 = 84. 84 - 9 = 75. {ending}"
    (fault,) = faults(verify(reply, question=JARS))
    assert fault.code == "result_does_not_follow"
    assert "75" in fault.message
    assert reply[fault.position :].startswith(fault.snippet)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("50 people ride vans of 8. How many vans?", "50 / 8 = 6.25. The answer is 7."),
        ("12 of 48 pass. What percent?", "12 / 48 = 0.25. The answer is 25%."),
        ("3 films of 40 minutes. How many hours?", "3 × 40 = 120 minutes. The answer is 2."),
        ("He has $30 and spends $45. How much does he owe?", "30 - 45 = -15. The answer is 15."),
        ("Al has 100, Bo 25 more. How many in all?", "100 + 25 = 125. The answer is 225."),
        ("3 pens cost $12 and a bag $5. How much?", "12 + 5 = 17, so x = 17. The answer is 17."),
        ("17 eggs, 5 a box. How many are left?", "17 / 5 = 3 remainder 2. The answer is 2."),
    ],
)
def test_a_result_may_be_rounded_converted_or_one_step_on(question, reply):
    assert codes(verify(reply, question=question, task="math")) == []


@pytest.mark.parametrize(
    ("reply", "meant"),
    [("14 × 6 = 84. 48 - 9 = 39.", "84"), ("41 × 6 = 246. 246 - 9 = 237.", "14")],
)
def test_a_miscopied_number(reply, meant):
    (fault,) = faults(verify(reply, question=JARS))
    assert fault.code == "miscopied_number"
    assert fault.message.endswith(f"needs {meant}.")


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Split a $100 bill among 3 people. How much each?", "100 / 3 = 33.33. Each pays $33.33."),
        ("We drive 100 km at 80 km/h. How many hours?", "100 / 80 = 1.25. The answer is 1.25."),
        ("50 people ride vans of 8. How many vans?", "50 / 8 = 6.25. The answer is 7."),
        ("What is 17 * 23?", "17 * 20 = 340. 17 * 3 = 51. 340 + 51 = 391."),
    ],
)
def test_ordinary_answers_need_not_be_whole_or_use_only_the_givens(question, reply):
    assert verify(reply, question=question).verdict == "pass"


def test_unused_givens_and_stray_numbers_warn():
    sound = verify("14 × 6 = 84. 84 - 9 = 75.", question=JARS)
    report = verify("14 × 6 = 84. 84 - 11 = 73.", question=JARS)
    warnings = {f.code: f.message for f in report.findings if not f.certain}
    assert '"9"' in warnings["unused_given"]
    assert warnings["unexplained_number"].startswith("11 ")
    assert "math.unused_share" in report.features.keys() - sound.features.keys()


@pytest.mark.parametrize(
    ("wording", "step"),
    [
        ("twice as many", "24 * 2 = 48"),
        ("half as many", "24 * 0.5 = 12"),
        ("half as many", "24 / 2 = 12"),
        ("two-thirds as many", "24 * 2/3 = 16"),
        ("seventeen more", "24 + 17 = 41"),
        ("a dozen more", "24 + 12 = 36"),
        ("25% fewer", "24 * 0.75 = 18"),
    ],
)
def test_givens_in_words(wording, step):
    question = f"Al has 24 eggs and 5 hens. Bo has {wording} eggs. How many has Bo?"

    def unused(reply):
        findings = verify(reply, question=question).findings
        return [f.message for f in findings if f.code == "unused_given" and '"5"' not in f.message]

    assert unused(step) == []
    assert len(unused("24 + 5 = 29")) == 1


@pytest.mark.parametrize(
    ("feature", "question", "sound", "unsound"),
    [
        ("unit_clash", "She works 3 hours at $35.", "3 * 35 = 105", "35 - 3 = 32"),
        ("unit_clash", "He is 4 feet 3 inches.", "4 * 12 = 48. 48 + 3 = 51", "4 + 3 = 7"),
        ("conversion_missing", "5 km a day for 3 weeks.", "5 * 7 * 3 = 105", "5 * 3 = 15"),
        ("wrong_last_operation", "9 and 4. How many more?", "9 - 4 = 5", "9 + 4 = 13"),
        ("dead_step", "9, 4 and 3.", "9 + 4 = 13. 13 * 3 = 39", "9 + 4 = 13. 9 * 3 = 27"),
        (
            "odd_result",
            "8 guests, 24 cakes. How many cakes each?",
            "24 / 8 = 3",
            "8 / 24 = 0.33. Answer: 0.33",
        ),
    ],
)
def test_signs_of_a_misread_problem(feature, question, sound, unsound):
    reports = (verify(reply, question=question, task="math") for reply in (sound, unsound))
    assert [f"math.{feature}" in report.features for report in reports] == [False, True]


@pytest.mark.parametrize("reply", ["75", "The answer is 75.", "I do not know."])
def test_a_bare_result_is_unchecked(reply):
    assert verify(reply, question=JARS).verdict == "unchecked"


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("What is 17 * 23?", "391", "381"),
        ("Calculate 15% of 80. Reply with a number.", "It is 12.", "It is 14."),
        ("(3 + 4) / 2 = ?", "3.5", "5"),
        ("What is 7 / 2?", "3.5", "3.2"),
        ("Solve 2x + 3 = 11.", "2x = 8, so x = 4.", "2x = 14, so x = 7."),
        ("Solve for y: 3(y - 1) = 2", "y = 1.67", "y = 1.5"),
        ("Solve x^2 = 49", "x = -7", "x = 24.5"),
    ],
)
def test_a_plain_sum_or_equation_is_checked_against_the_request(question, right, wrong):
    assert verify(right, question=question).verdict == "pass"
    assert codes(verify(wrong, question=question)) == ["wrong_result"]


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("What is 3 + 4 doubled?", "14"),
        ("Calculate 3 + 4. Then double it.", "14"),
        ("What is 17 * 23? Round to the nearest hundred.", "400"),
        ("What is 3/8 + 1/8? Give a percentage.", "50%"),
        ("What is 17 * 23?", "It is 391. That is a product of 2 primes."),
        ("Solve sin x = 0.5", "x = 30"),
        ("Solve x + y = 10 where y is 4.", "x = 6"),
        ("Solve 2x + 3 = 11.", "Dividing 2x = 8 by two gives four."),
    ],
)
def test_a_request_that_says_more_is_not_recomputed_wrongly(question, reply):
    assert codes(verify(reply, question=question)) == []


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"reasoning": "14 × 6 = 84. 84 - 9 = 75.", "answer": 75}, []),
        ({"reasoning": "14 × 6 = 84. So 84 - 9.", "answer": "75 jars"}, []),
        ({"steps": ["14 × 6 = 84", "84 - 9 = 74"], "answer": 74}, [("wrong_step", "steps[1]")]),
        ({"reasoning": "14 × 6 = 84. So 84 - 9.", "answer": 57}, [("wrong_step", "answer")]),
        (
            {"steps": [{"work": "14 × 6 = 84"}, {"work": "84 - 9 = 75"}], "answer": "57"},
            [("result_does_not_follow", "answer")],
        ),
        (
            {"reasoning": "Multiply, subtract, and the answer is 75.", "answer": 57},
            [("result_does_not_follow", "answer")],
        ),
    ],
)
def test_structured_solutions(data, expected):
    report = verify(json.dumps(data), SCHEMA, question=JARS)
    assert [(fault.code, fault.path) for fault in faults(report)] == expected


def test_wrong_arithmetic_in_an_answer_over_a_source():
    asked = {"question": "How long after?", "context": "It opened in 1962 and moved in 1988."}
    assert "wrong_step" in codes(verify("36 years (1988 - 1962 = 36).", **asked))
    assert "wrong_step" not in codes(verify("26 years (1988 - 1962 = 26).", **asked))


def test_a_sum_quoted_from_the_source_is_not_the_models_mistake():
    source = "The poster says 2 + 2 = 5."
    assert codes(verify(source, question="What does it say?", context=source)) == []


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9 = 1",
        "2 ** 99999999999999999999 = 4",
        "1e999999999 * 2 = 4",
        "0.5^-99999999 = 2",
        "(-8)^0.5 = 2 and 0^0 = 1 and 0^-1 = 2 and √(1 - 2) = 1",
        "10^299 * 9 hours + 9:30 = 1:00",
        "9" * 50_000 + " + 1 = 2",
        "(" * 50_000 + "1 + 1 = 2",
        "1 + 1 = 2" + ")" * 50_000,
        r"\frac{" * 10_000 + "1 = 2",
        "9*" * 20_000 + "9 = 1",
        "1=" * 20_000,
        "<<" * 20_000 + "=",
        "The answer is " + "9" * 50_000,
        "1 hour " * 10_000 + "= 1",
    ],
    ids=lambda text: text[:20],
)
def test_out_of_bounds_arithmetic_is_left_alone(text):
    assert "check_error" not in codes(verify(text, question=JARS))
    assert codes(verify(text, task="math")) == []


def test_a_huge_value_within_bounds_is_compared():
    assert codes(verify("10^299 + 1 = 5. The answer is 2.", question=JARS))[0] == "wrong_step"


def test_depth_and_length_within_bounds_are_still_computed():
    assert evaluate("(" * 20_000 + "1 + 1" + ")" * 20_000) == 2
    (fault,) = faults(verify("1 + " * 20_000 + "1 = 5", task="math"))
    assert fault.message.endswith("is 20001, not 5.")
    assert len(fault.message) < 300


def expressions():
    def combine(parts):
        (left, a), symbol, (right, b) = parts
        value = {"+": a + b, "-": a - b, "*": a * b, "/": a / (b or 1)}[symbol]
        return f"({left} {symbol} {right if b or symbol != '/' else 1})", value

    leaves = st.integers(1, 999).map(lambda n: (str(n), Fraction(n)))
    return st.recursive(
        leaves,
        lambda inner: st.tuples(inner, st.sampled_from("+-*/"), inner).map(combine),
        max_leaves=8,
    )


@given(expressions())
def test_evaluation_matches_exact_fractions(expression):
    text, value = expression
    assert abs(Fraction(evaluate(text)) - value) < Decimal("1e-25")


PIECES = (
    "0 1 2 60 999 0.5 1,5 1.2.3 3/4 1e99 ½ ٣ ² 9:30 5pm + - * / ^ ** x ( ) { } = = = ≈ % $ of is "
    r"times hours minutes and per million remainder answer: << >> \frac \text{a} √ . , İ ſ"
)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", "\n"]), max_size=25).map("".join))
def test_no_text_breaks_the_check(text):
    for question in (JARS, f"Solve {text}"):
        report = verify(text, question=question, task="math")
        assert "check_error" not in codes(report)
        for fault in faults(report):
            assert fault.position is None or text[fault.position :].startswith(fault.snippet)


@pytest.mark.parametrize("name", ["gsm8k_steps", "gsm8k_json"])
def test_right_recorded_solutions_are_seldom_faulted(labelled, name):
    rows = [row for row in labelled(f"recorded/{name}.jsonl") if row["correct"]]
    reports = [verify(r["output"], r.get("schema"), question=r["question"]) for r in rows]
    named = ("wrong_step", "wrong_result", "result_does_not_follow", "miscopied_number")
    assert sum(any(f.code in named for f in r.faults) for r in reports) <= len(rows) * 0.02


@pytest.mark.parametrize(
    ("step", "right", "wrong"),
    [
        ("1.5 lakhs + 2 lakhs = {}", "350000", "450000"),
        ("2 Millionen + 500000 = {}", "2500000", "2600000"),
        ("2 Stunden + 30 Minuten = {} Minuten", "150", "140"),
        ("₩500 × 3 = ₩{}", "1,500", "1,600"),
        ("1 mg + 500 mcg = {} mg", "1.5", "501"),
    ],
)
def test_scales_units_and_currencies_are_those_of_the_text(step, right, wrong):
    assert verify(step.format(right), task="math").findings == []
    assert [f.code for f in verify(step.format(wrong), task="math").faults] == ["wrong_step"]


def test_only_wrong_arithmetic_is_certain():
    question = "A shelf holds 14 jars. There are 6 shelves and 9 jars break. How many are left?"
    wrong = verify("14 × 6 = 74. 74 - 9 = 65. The answer is 65.", question=question)
    astray = verify("14 × 6 = 84. 84 - 9 = 75. The answer is 58.", question=question)
    assert [(f.code, f.certain) for f in wrong.faults] == [("wrong_step", True)]
    assert [(f.code, f.certain) for f in astray.faults] == [("result_does_not_follow", False)]
