"""`cove eval` gives each model its own replies, and still knows a model that it has met."""

import json
import os
import subprocess
import sys
import threading
from functools import cache, partial
from pathlib import Path
from unittest.mock import Mock

import pytest
from test_eval import QUESTION, workspace, write_set  # noqa: F401

from cove_core import Model, Reply, UsageError, evaluate

NAME = "Edith Marlowe"


def is_right(model, **options):
    summary = evaluate(write_set([QUESTION]), "out", model, arms="unverified", **options)
    return summary["set"]["unverified"]["figures"]["exact"]["value"] == 1


def closure(name):
    replies = {"who": name}
    return lambda messages: replies["who"]


def from_source(source):
    exec(source, scope := {})
    return scope["ask"]


class Own(Model):
    def __init__(self, name):
        self.settings, self.lock = [name], threading.Lock()

    def complete(self, request):
        return Reply(self.settings[0])

    def ask(self, messages):
        return self.settings[0]


@pytest.mark.parametrize(
    "make",
    [
        closure,
        Own,
        lambda name: lambda messages, kept=cache(lambda: name): kept(),  # noqa: B008
        lambda name: Mock(return_value=name),
        lambda name: Own(name).ask,
        lambda name: partial(lambda text, messages: text, name),
        lambda name: lambda messages, text=name: text,
        lambda name: from_source(f"def ask(messages): return {name!r}"),
        lambda name: from_source(f"NAME = {name!r}\ndef ask(messages): return NAME"),
        lambda name: from_source(f"def inner(): return {name!r}\ndef ask(m): return inner()"),
    ],
)
def test_a_second_model_of_the_same_name_gets_its_own_scores(make):
    assert [is_right(make(name)) for name in (NAME, "Tom Reed", NAME)] == [True, False, True]
    assert len(list(Path("out/replies").glob("*.json"))) == 2


def test_a_changed_setting_or_variable_makes_another_model(monkeypatch):
    model = Own(NAME)
    assert is_right(model)
    model.settings[0] = "Tom Reed"
    assert not is_right(model)
    for name in (NAME, "Tom Reed"):
        monkeypatch.setenv("WHO", name)
        assert is_right(lambda messages: os.environ["WHO"]) == (name == NAME)


def test_a_model_that_logs_its_calls_is_still_the_same_model():
    calls = []

    def model(messages):
        calls.append(messages)
        return NAME

    assert all(is_right(model) for _ in range(3)) and len(calls) == 1


def test_a_function_around_a_client_resumes_in_another_process(server):
    code = f"""
import openai, cove_core
client = openai.OpenAI(base_url={server.script(NAME).url!r}, api_key="none")
def ask(messages):
    if messages[-1]["role"] in {{"user", "tool", "system"}}:
        reply = client.chat.completions.create(model="m", messages=messages)
        return reply.choices[0].message.content
cove_core.apps.evaluation.can_plot = lambda: False
cove_core.evaluate({write_set([QUESTION])!r}, "out", ask, arms="unverified")
"""
    for seed in "12":
        environment = {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", code], env=os.environ | environment, check=True)
    assert len(server.requests) == 1


def test_scores_of_another_version_are_worked_out_again(monkeypatch):
    assert is_right(closure(NAME))
    scores = Path("out/scores/set/unverified.jsonl")
    scores.write_text(json.dumps(json.loads(scores.read_text()) | {"exact": 0}) + "\n")
    assert not is_right(closure(NAME))
    monkeypatch.setattr("cove_core.apps.evaluation.cove_version", lambda: "next")
    assert is_right(closure(NAME))


@pytest.mark.parametrize("name", ["summary.json", "cost.png"])
def test_no_foreign_summary_or_plots_are_overwritten(name):
    Path("out").mkdir()
    Path("out", name).write_text('{"mine": 1}')
    with pytest.raises(UsageError, match="would be overwritten"):
        is_right(closure(NAME))
    assert [path.read_text() for path in Path("out").iterdir()] == ['{"mine": 1}']
    assert name == "cost.png" or is_right(closure(NAME), overwrite=True)
