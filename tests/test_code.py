import json
import os
import pickle
import time
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove_core import Policy, SubprocessRunner, UsageError, verify

AREA = "Write a Python function area(r) for a circle's area."
GOOD = "import math\n\ndef area(r):\n    return math.pi * r ** 2\n"
BAD = "def area(r):\n    return math.pi * r ** 2\n"
ADD = "Write a function that adds two numbers.\nassert add(1, 2) == 3"


def fenced(code, tag="python"):
    return f"```{tag}\n{code}\n```"


def codes(reply, question=AREA, **options):
    report = verify(reply, question=question, task="code", **options)
    return [fault.code for fault in report.faults if fault.code != "low_confidence"]


@pytest.mark.parametrize(
    "wrap",
    [
        str,
        fenced,
        lambda code: fenced(code, ""),
        lambda code: fenced(code, "Py"),
        lambda code: fenced(code).replace("\n", "\r\n"),
        lambda code: f"~~~python\n{code}~~~",
        lambda code: f"```python\n{code}",
        lambda code: f"Sure! Here it is: {fenced(code)}\nIt uses `pi`.",
        lambda code: f"Here is the function:\n\n{code}\nThis returns the area.",
        lambda code: "1. Define it:\n   " + fenced(code).replace("\n", "\n   "),
        lambda code: f"{fenced('pip install numpy', 'bash')}\n{fenced(code)}",
        lambda code: f"{fenced(code)}\nUse:\n{fenced('print(area(your_radius))')}",
        lambda code: f"{fenced(code)}\nOutput:\n{fenced('The area is 3.14', '')}",
        lambda code: f"{fenced(code)}\n{fenced('>>> area(1)')}",
        lambda code: f"Before:\n{fenced('def area(r) return r')}\nAfter:\n{fenced(code)}",
        lambda code: fenced(f"!pip install numpy\n{code}"),
    ],
)
def test_code_is_found_however_it_is_wrapped(wrap):
    assert verify(wrap(GOOD), question=AREA).verdict == "pass"
    assert codes(wrap(BAD)) == ["undefined_name"]


def test_a_finding_points_into_the_reply_and_says_what_to_do():
    reply = f"Here:\n{fenced(BAD)}"
    report = verify(reply, question=AREA)
    fault = report.faults[0]
    assert (report.verdict, report.task) == ("review", "code")
    assert "import math" in fault.message
    assert fault.snippet == "return math.pi * r ** 2"
    assert reply[fault.position :].startswith(fault.snippet)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def area(r)\n    return r", "syntax_error"),
        ("def area(r):\nreturn r", "syntax_error"),
        ("def area(r):\n    return (r *", "syntax_error"),
        ("def area(r):\n    x = r\nreturn x", "syntax_error"),
        ("def area(r):\n    return 3.14 * radius ** 2", "undefined_name"),
        ("def area(r):\n    total += r\n    return total", "undefined_name"),
        ("print(area(1))\ndef area(r):\n    return r", "undefined_name"),
        ("def circle_area(r):\n    return r", "missing_function"),
        ("def area():\n    return 1", "wrong_signature"),
        ("def area(r, pi):\n    return pi * r", "wrong_signature"),
        ("def area(r):\n    3.14 * r * r", "missing_return"),
        ("def area(r):\n    pass", "placeholder_code"),
        ('def area(r):\n    """The area."""\n    ...', "placeholder_code"),
        ("def area(r):\n    raise NotImplementedError()", "placeholder_code"),
        ("def area(r):\n    # TODO: work it out\n    return 0", "placeholder_code"),
    ],
)
def test_faults(code, expected):
    assert codes(fenced(code)) == [expected]


@pytest.mark.parametrize(
    "code",
    [
        "def area(radius):\n    return 3.14 * radius ** 2",
        "def area(r, pi=3.14):\n    return pi * r * r",
        "def area(*radii):\n    return radii[0]",
        "area = lambda r: 3.14 * r * r",
        "from math import *\ndef area(r):\n    return pi * r * r",
        "class Disc:\n    def area(self, r):\n        return r\n    def hook(self):\n        pass",
        "def area(r):\n    return square(r)\ndef square(x):\n    return x * x",
        'def area(r):\n    """Use:\n    ```\n    area(1)\n    ```\n    """\n    return r',
    ],
)
def test_sound_variations(code):
    assert codes(fenced(code)) == codes(code) == []


@pytest.mark.parametrize(
    ("question", "code", "expected"),
    [
        (ADD, "def add(a, b):\n    return a + b", []),
        (ADD, "def plus(a, b):\n    return a + b", ["missing_function"]),
        (ADD, "def add(pair):\n    return sum(pair)", ["wrong_signature"]),
        (ADD, "def add(a, b):\n    print(a + b)", ["missing_return"]),
        ("assert f(1, by=2) == 3", "def f(a, step):\n    return a + step", ["wrong_signature"]),
        ("Write a function that returns 1.", "def one():\n    print(1)", ["missing_return"]),
        ("Write a function that prints 1.", "def one():\n    print(1)", []),
        ("assert set(f([1])) == {1}", "def f(xs):\n    return xs", []),
        ("Write a function called tidy.", "def clean(s):\n    return s", ["missing_function"]),
        ("Write a function `div(a, b)`.", "def div(b, a):\n    return a / b", ["wrong_signature"]),
        ("Write a function that calls print(x).", "def show(x):\n    print(x)", []),
        ("Write a function using sorted(xs).", "def top(xs):\n    return sorted(xs)", []),
        ("Implement f(x) = 2x in Python.", "def double(x):\n    return 2 * x", []),
        ("Write an O(n) Python function.", "def top(xs):\n    return max(xs)", []),
        ("Write tests for the function area(r).", "def test_it():\n    assert area(0) == 0", []),
        ('def inc(n):\n    """Add one."""\n', "def up(n):\n    return n", ["missing_function"]),
        ('def inc(n):\n    """Add one."""\n', "    return n + 1", []),
        ('def inc(n):\n    """Add one."""\n', "    return m + 1", ["undefined_name"]),
        ("def load():\n    return 1\nUse it.", "def twice():\n    return 2 * load()", []),
        ("import re\nAdd a function.", "def words(s):\n    return re.split(' ', s)", []),
        ("Write a function with the `math` module.", BAD, ["undefined_name"]),
        ("How do I sort a list in Python?", "my_list.sort()", []),
        ("Write a Python script.", "total = 1\nprint(totl)", ["undefined_name"]),
    ],
)
def test_the_request_decides_what_must_be_defined(question, code, expected):
    assert codes(fenced(code), question) == expected


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Write a Ruby function area(r).", fenced("def area(r)\n  r * r\nend", "")),
        ("Write a function area(r).", fenced("def area(r)\n  r * r\nend", "ruby")),
        ("Write a function area(r).", fenced("fn area(r: f64) -> f64 { r * r }", "")),
    ],
)
def test_a_language_with_no_parser_is_unchecked(question, reply):
    report = verify(reply, question=question, task="code")
    assert report.verdict == "unchecked"
    assert [finding.code for finding in report.findings] == ["code_not_checked"]


@pytest.mark.parametrize("reply", ["Multiply pi by the square.", fenced("let a = 1;", "js")])
def test_an_answer_without_the_requested_code(reply):
    assert codes(reply) == ["no_code"]


def test_code_in_a_field():
    schema = {"type": "object", "properties": {"code": {}, "explanation": {}}}
    report = verify(json.dumps({"code": BAD, "explanation": "It works."}), schema, question=AREA)
    assert (report.faults[0].code, report.faults[0].path) == ("undefined_name", "code")


def test_style_informs_and_does_not_decide():
    untidy = (
        "import os\ndef area(r, seen=[]):\n    try:\n        return r\n    except:\n        pass"
    )
    report = verify(untidy, question=AREA)
    assert report.scores["style"] < verify(GOOD, question=AREA).scores["style"] == 1
    assert codes(untidy) == []


@pytest.mark.parametrize(
    "code",
    [
        "(" * 50_000,
        "x = " + "-" * 50_000 + "1",
        "x = " + "1+" * 40_000 + "1",
        "x = " + "1+" * 600 + "1",
        "x = 'a'" + ".b" * 30_000,
        "x = " + "9" * 50_000,
        "x = 9 ** 9 ** 9 ** 9",
        "x = '\0'",
        "x = '\ud800'",
        "x = '\\d' is 1if 1else 2",
        "x: \"'\\\\d'\" = 1",
        "```\n" * 10_000,
        "x = 1\n" * 100_000,
    ],
    ids=lambda code: ascii(code[:16]),
)
def test_awkward_code_neither_raises_nor_warns(code):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = codes(fenced(code), "Write a Python script.")
    assert "check_error" not in found
    assert caught == []


PIECES = (
    "def |area|f|(|)|r|,|:|\n|\n    |return |class |pass|import os|```|python|@|*|=|1|'|#|assert "
)
TEXTS = st.lists(st.sampled_from(PIECES.split("|")), max_size=20).map("".join)


@given(TEXTS, TEXTS)
def test_no_text_breaks_the_check(reply, question):
    assert "check_error" not in codes(reply, question) + codes(fenced(reply))


def test_nothing_runs_without_a_runner(tmp_path):
    mark = tmp_path / "ran"
    report = verify(f"open({str(mark)!r}, 'w')\ndef add(a, b):\n    return 0", question=ADD)
    assert "tests_not_run" in [finding.code for finding in report.findings]
    assert "test_pass_rate" not in report.scores
    assert not mark.exists()


def test_given_tests_replace_those_in_the_question():
    seen = []
    policy = Policy(runner=lambda code, test: seen.append(test))
    verify("def add(a, b):\n    return 3", question=ADD, policy=policy)
    verify("def add(a, b):\n    return 3", question=ADD, policy=policy, tests=["assert add(0, 3)"])
    assert seen == ["assert add(1, 2) == 3", "assert add(0, 3)"]


def test_tests_run_through_the_runner():
    reply = f"{fenced('def add(a, b): return a * b')}\n{fenced('print(add(input(), 1))')}"
    tests = ["assert math.isclose(add(2, 2), 4)", "assert add(2, 3) == 5"]
    report = verify(reply, tests=tests, policy=Policy(runner=SubprocessRunner()))
    assert (report.verdict, report.scores["test_pass_rate"]) == ("review", 0.5)
    assert report.faults[0].message == "The test `assert add(2, 3) == 5` failed: the result was 6"


def test_a_runner_that_raises_is_no_pass():
    def broken(code, test):
        raise OSError("no container")

    assert codes("def add(a, b):\n    return 3", ADD, policy=Policy(runner=broken)) == [
        "check_error"
    ]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import sys; sys.exit(0)", "exited"),
        ("import os; os._exit(0)", "before the test finished"),
        ("import os; print('passed', flush=True); os._exit(0)", "before the test finished"),
        ("input()", "EOFError"),
        ("raise ValueError('x' * 10**6)", "ValueError: xxx"),
        ("open('big', 'wb').write(bytes(2**25))", "too large"),
    ],
)
def test_a_run_that_never_finishes_its_test_fails(code, reason):
    failure = SubprocessRunner()(code, "assert True")
    assert reason in failure
    assert len(failure) <= 500


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux enforces it")
def test_the_memory_limit():
    assert SubprocessRunner(memory_mb=200)("x = bytearray(2**29)", "assert x") == "MemoryError"


def test_the_time_limit():
    assert "limit of 0.3 seconds" in SubprocessRunner(seconds=0.3)("while 1: print(1)", "assert 1")


def test_the_run_is_clean_and_leaves_nothing(monkeypatch):
    monkeypatch.setenv("APP_SETTING", "1")
    code = "import os\nif __name__ == '__main__': input()\nopen('note', 'w').close()"
    assert SubprocessRunner()(code, "assert 'APP_SETTING' not in os.environ") is None
    folder = SubprocessRunner()(code, "assert False, os.getcwd()").removeprefix("AssertionError: ")
    assert "cove-" in folder
    assert not os.path.exists(folder)


def test_child_processes_end_with_the_test(tmp_path):
    import fcntl

    lock = tmp_path / "lock"
    code = (
        f"import fcntl, os, time\nheld = open({str(lock)!r}, 'w')\n"
        "fcntl.flock(held, fcntl.LOCK_EX)\nif os.fork() == 0: time.sleep(60)"
    )
    assert SubprocessRunner()(code, "assert True") is None
    with lock.open() as file:
        for _ in range(100):  # the lock is free once the child has gone
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.1)
    pytest.fail("the child still holds its lock")


def test_the_runner_pickles_and_rejects_bad_limits():
    policy = Policy(runner=SubprocessRunner(seconds=2))
    assert pickle.loads(pickle.dumps(policy)) == policy
    with pytest.raises(UsageError, match="seconds"):
        SubprocessRunner(seconds=0)


def test_reference_solutions_raise_no_alarm(labelled):
    rows = labelled("tasks/mbpp.jsonl")
    assert [row["id"] for row in rows if codes(row["answers"][0], row["question"])] == []
