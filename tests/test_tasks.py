import pytest

from cove_core import Policy, verify
from cove_core.cases.tasks import detect_task
from cove_core.engine.verification import build_case

PROBLEM = "A shelf holds 14 jars. There are 6 shelves and 9 jars break. How many are left?"
SOURCE = "The museum opened in 1962 and moved in 1988. Entry costs 9 euros."


def fields(*names):
    return {"type": "object", "properties": {name: {} for name in names}}


def before_the_call(prompt, *, system="", **options):
    """The task that prevention sees: no reply yet, and the prompt as the source."""
    case = build_case(Policy(), question=prompt, context=f"{system}\n{prompt}", **options)
    case.source_is_prompt = True
    return detect_task(case)


REQUESTS = {
    "math": [
        PROBLEM,
        "What is 17 * 23?",
        "what's 15% of 80",
        "17 × 23 = ?",
        "Solve 2x + 3 = 11.",
        "Calculate the area of a rectangle 4 m wide and 7 m long.",
        "Tom has three apples and buys twice as many. How many has he now?",
        "If a train travels 120 km in 1.5 hours, what is its average speed?",
        "A shirt costs $40 and is 25% off. What does Mia pay?",
        "Ann reads 12 pages a day. How many pages does she read in a week?",
        "Find the derivative of x^2 + 3x.",
        "What is the square root of 144?",
        "A coach writes a program of 12 drills for 3 teams. How many drills are run in all?",
        "Ben and Al picked 12 and 15 pears. Sum up their pears: how many are there?",
    ],
    "code": [
        "Write a Python function area(r) for a circle's area.",
        "write a function that reverses a string",
        "Can you write me a short script in Python that renames files?",
        "Implement binary search in Rust.",
        "Create a Python class for a bank account.",
        "Write a SQL query for the ten newest orders.",
        "How do I sort a dict by value in Python?",
        "Fix this code:\n\nfor i in range(3) print(i)",
        "Fix the bug in this function:\n\ndef f(x):\n    return x +",
        'def add(a, b):\n    """Return the sum."""\n',
        "Write a function to summarize a list of 10 numbers. How many are above 5?",
        "Write a program that prints the first 20 primes.",
        "Implement a stack class with push and pop.",
        "Write is_even(n) in Python.",
        "I need a Python function that parses dates.",
    ],
    "summary": [
        "Summarize the article.",
        "Please summarise this in 3 bullet points of 10 words.",
        "Give me a short overview of the report.",
        "TL;DR?",
        "Summarize this:\nShe asked him to write a Python function, and he refused.",
        "Summarize what this function does:\ndef f(x):\n    return x",
    ],
    "document": ["Extract the invoice details.", "From the text below, extract all dates."],
    "qa": [
        "",
        "When did the museum move?",
        "How many moons does Mars have?",
        "How many goals did Brazil score in the 1970 and 1994 finals?",
        "How long should I boil 2 eggs?",
        "What is the function of the liver?",
        "What is the dress code for the gala?",
        "Write a poem about Python code.",
        "Write a code of conduct for our club.",
        "Write a script for a 30 second advert about 2 cats.",
        "Create a 12-week training program for 3 runners.",
        "Write a blog post on why Python is popular.",
        "Give me the zip code for Boston.",
        "Give me a discount code.",
        "Define function in biology.",
        "Explain what this does:\ndef f(x):\n    return x",
        "Is vanilla extract gluten free?",
        "How do I extract a broken screw?",
        "What is the 4x4 system in a Jeep?",
        "What is the best time to visit Rome with 2 adults and 3 children?",
        "What is Catch-22 about?",
        "Write 3 slogans of 5 words.",
        "Context: Entry is 9 euros, or 5 for students. How much do 2 students pay?",
        "What does the executive summary say about costs?",
    ],
}


@pytest.mark.parametrize(
    ("task", "prompt"), [(task, prompt) for task in REQUESTS for prompt in REQUESTS[task]]
)
def test_the_request_alone_names_the_task(task, prompt):
    assert before_the_call(prompt) == task


def test_a_question_over_a_source_is_qa_even_when_it_needs_arithmetic():
    question = "Entry is for 2 adults and 3 friends. How much do they pay?"
    assert verify("5 × 9 = 45", question=question, context=SOURCE).task == "qa"
    assert verify("Call it.", question="How do I call it in Python?", context=SOURCE).task == "qa"
    assert before_the_call(question, system=f"Use this context: {SOURCE}") == "qa"
    assert before_the_call(f"{SOURCE * 30}\n{question}") == "qa"
    assert before_the_call(question, system=SOURCE * 30) == "qa"


def test_a_request_inside_a_pasted_document_is_not_the_request():
    pasted = f"{SOURCE * 30} Write a Python function. {SOURCE * 30}"
    assert before_the_call(f"{pasted}\nWhen did it open?") == "qa"
    assert before_the_call(f"{pasted}\nSummarize the above.") == "summary"


@pytest.mark.parametrize(
    ("task", "prompt", "schema"),
    [
        ("math", PROBLEM, fields("reasoning", "answer")),
        ("math", PROBLEM, fields("steps", "jars_left")),
        ("math", PROBLEM, int),
        ("code", "Write a function that adds two numbers.", fields("code", "explanation")),
        ("document", "Which error code does the log show?", fields("code")),
        ("document", "Who wrote Emma?", fields("reasoning", "answer")),
        ("document", "2 pens, 3 pads, total 12. What is the total?", fields("vendor", "total")),
        ("document", "Summarize the review.", fields("summary")),
    ],
)
def test_a_schema_means_a_document_unless_it_holds_a_solution(task, prompt, schema):
    assert before_the_call(prompt, schema=schema) == task


@pytest.mark.parametrize(
    ("task", "question", "reply"),
    [
        ("math", None, "14 × 6 = 84. 84 - 9 = 75."),
        ("math", "Share 12 sweets among 3 children.", "12 / 3 = 4 each."),
        ("code", None, "def f(x):\n    return x\n"),
        ("code", "Reverse a string, Python please.", "Here:\n```python\ns = 'ab'[::-1]\n```"),
        ("qa", "Explain how Python lists grow.", "They double:\n```python\nxs = []\n```"),
        ("qa", "Why is the sky blue?", "Scattering goes as 2 × 2 = 4th power."),
    ],
)
def test_the_reply_settles_an_open_request(task, question, reply):
    assert verify(reply, question=question).task == task


def test_tests_mean_code_and_images_mean_visual_qa():
    runner = Policy(runner=lambda code, test: None)
    assert detect_task(build_case(runner, question="Go on.", tests=["assert f(1)"])) == "code"
    case = build_case(Policy(), question="How many of the 3 bars pass 20?")
    case.images = [object()]  # detection never opens them
    assert detect_task(case) == "visual_qa"


def test_a_given_task_is_kept():
    assert verify("75", question=PROBLEM, task="qa").task == "qa"


@pytest.mark.parametrize("name", ["gsm8k", "mbpp", "squad", "drop", "receipts"])
def test_public_questions(labelled, name):
    rows = labelled(f"tasks/{name}.jsonl")
    cases = [
        build_case(Policy(), question=r["question"], context=r["context"], schema=r.get("schema"))
        for r in rows
    ]
    assert sum(detect_task(c) == r["task"] for c, r in zip(cases, rows, strict=True)) >= 98
