"""The memory leaks no key, loses no feedback, and holds up no fork."""

import json
import multiprocessing
import random
import socket
import threading
from pathlib import Path

import pytest
from memory_models import PROMPT, Rating, fail_many
from test_memory_stores import needs_fork, path, postgres, python  # noqa: F401

from cove_core import Cove, Memory, Policy, ScriptedModel, UsageError
from cove_core.memory import counts, database, forest
from cove_core.memory.hint_record import Hint, _chance_if_useless

ASK = "Extract the ward and the other details as JSON."
SECRET = "Mary Jones HIV positive"
OLD_STORE = Path(__file__).with_name("fixtures") / "format-1/memory-with-a-documents-key.json"


@pytest.fixture(params=["process", "path", "postgres"])
def memory(request):
    place = None if request.param == "process" else request.getfixturevalue(request.param)
    with Memory(place) as opened:
        yield opened


def observer(memory=None):
    return Cove(ScriptedModel([]), memory=memory)


def shown_to_another_user(cove, prompt=ASK):
    messages = cove.prepare(prompt, context="Ward: West")
    return json.dumps(messages) + cove.observe(prompt, "{}", context="Ward: West").to_json()


@pytest.mark.parametrize("key", [SECRET, "hiv_positive"])
@pytest.mark.parametrize("layout", ["beside", "inside", "alone"])
def test_a_documents_key_is_not_kept_however_often_it_comes(key, layout):
    cove = observer()
    for number in range(6):
        document = f"{key}: yes\nWard: East\nBed: {number}" + " " * number
        prompt = {"beside": ASK, "inside": f"{ASK}\n\n{document}", "alone": document}[layout]
        context = document if layout == "beside" else None
        report = cove.observe(
            prompt, json.dumps({key: "yes", "ward": "East"}), context=context, task="document"
        )
        assert report.ok
    assert key not in cove.memory.export_json() + shown_to_another_user(cove)
    if layout != "alone":
        assert cove.memory.structure(ASK)["required"] == ["ward"]


@pytest.mark.parametrize("key", ["due_date", "dueDate", "Due Date"])
def test_a_key_of_the_instruction_is_kept_in_any_spelling(key):
    cove, prompt = observer(), "Extract the due date as JSON."
    cove.observe(prompt, json.dumps({key: "2024-03-04"}), context="Due date: 4 March 2024")
    assert cove.memory.structure(prompt)["required"] == [key]


def test_a_key_that_a_person_confirmed_is_kept():
    cove = observer()
    cove.seed(ASK, [{"bed_number": number, "Next of kin": "Ann"} for number in range(3)])
    assert cove.memory.structure(ASK)["required"] == ["Next of kin", "bed_number"]


def test_a_documents_key_in_an_old_store_stays_there_and_reaches_nobody(memory):
    memory.import_json(OLD_STORE.read_text())
    assert memory.export_json() == OLD_STORE.read_text().replace('"format": 1', '"format": 2')
    cove = observer(memory)
    cove.feedback(cove.observe(ASK, '{"ward": "West"}', context="Ward: West"), correct=True)
    shown = shown_to_another_user(cove)
    assert "- ward" in shown and SECRET not in shown + json.dumps(memory.structure(ASK))
    assert SECRET in memory.export_json()


def export_of(size, per_topic=100):
    rows = [
        {"topic": ["fields", str(n // per_topic)], "entry": [f"field_{n}"], "count": 2}
        for n in range(size)
    ]
    return json.dumps({"format": 1, "counts": rows})


def correct(memory):
    cove = observer(memory)
    report = cove.observe(PROMPT, '{"stars": 4, "score": 8}', schema=Rating)
    cove.feedback(report, correction={"stars": 5, "score": 8})


def corrections(memory):
    return [hint.field for hint in memory.hints() if hint.code == "corrected"]


def test_an_import_that_cannot_be_kept_is_refused_whole(memory):
    correct(memory)
    before = memory.export_json()
    with pytest.raises(UsageError, match="Nothing was imported"):
        memory.import_json(export_of(27_000))
    assert memory.export_json() == before and corrections(memory) == ["stars"]


def test_a_large_import_is_kept_whole(memory, monkeypatch):
    monkeypatch.setattr(counts, "MAX_ENTRIES", 2_000)
    monkeypatch.setattr(database, "_ROWS_BETWEEN_PRUNINGS", 0)
    memory.import_json(export_of(1_950, per_topic=1_200))
    correct(memory)
    assert memory.export_json().count('"field_') == 1_950


def test_feedback_outlasts_any_flood(memory, monkeypatch):
    monkeypatch.setattr(counts, "MAX_ENTRIES", 60)
    monkeypatch.setattr(database, "_ROWS_BETWEEN_PRUNINGS", 10)
    correct(memory)
    cove = observer(memory)
    cove.seed(ASK, [{"bed_number": 3}])
    for number in list(range(40)) * 2:
        cove.observe("Rate it.", "{}", schema={"type": "object", "required": [f"k{number}"]})
    assert len(memory.hints()) < 40
    assert corrections(memory) == ["stars"]
    assert memory.structure(ASK)["required"] == ["bed_number"]


def test_a_full_topic_still_takes_a_correction(monkeypatch):
    monkeypatch.setattr(counts, "MAX_ENTRIES_PER_TOPIC", 5)
    fail_many(memory := Memory(), 3)
    model = ScriptedModel([], name="habit")
    report = Cove(model, memory=memory).observe(PROMPT, '{"stars": 4}', schema=Rating)
    Cove(model, memory=memory).feedback(report, correct=False)
    assert corrections(memory) == [""]


def forks_and_works(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


@needs_fork
def test_a_fork_does_not_wait_for_a_forest(monkeypatch):
    fitting, forked, grow = threading.Event(), threading.Event(), forest._grow
    waits = []

    def slowly(*arguments):
        if not fitting.is_set():
            fitting.set()
            waits.append(forked.wait(30))
        return grow(*arguments)

    def work():
        for number in range(12):
            cove.observe("How many?", f"Ann has {number}.", context=f"Ann has {number}.")
        if fitting.is_set():
            cove.memory.flush()

    monkeypatch.setattr(forest, "_grow", slowly)
    cove = Cove(ScriptedModel([]), policy=Policy(anomalies=True))
    for _ in range(10):
        cove.observe("How many?", "Ann has 3.", context="Ann has 3.")
    assert fitting.wait(30) and forks_and_works(work)
    assert waits == []
    forked.set()


@needs_fork
def test_a_fork_does_not_wait_for_a_silent_server(monkeypatch):
    monkeypatch.setattr("cove_core.memory.pools.TIMEOUT_SECONDS", 30)
    monkeypatch.setattr("cove_core.memory.run_memory.LONGEST_WAIT", 30)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        memory = Memory(f"postgresql://me@127.0.0.1:{silent.getsockname()[1]}/db")
        stuck = threading.Thread(target=observer(memory).prepare, args=(PROMPT,))
        stuck.start()
        with silent.accept()[0] as connection:
            monkeypatch.setattr("cove_core.memory.link._TURN_SECONDS", 1_000)
            assert forks_and_works(lambda: fail_many(None, 1)) and stuck.is_alive()
            silent.shutdown(socket.SHUT_RDWR)
            connection.shutdown(socket.SHUT_RDWR)
    stuck.join()


def test_fitting_a_forest_imports_no_library():
    code = """from cove_core import *
cove = Cove(ScriptedModel([]), policy=Policy(anomalies=True))
for _ in range(11): cove.observe("How many?", "Ann has 3.", context="Ann has 3.")
cove.memory.flush()
print("sklearn" in sys.modules)"""
    assert python(code).communicate()[0] == "False\n"


def test_a_hints_test_agrees_with_scipy():
    stats, rng = pytest.importorskip("scipy.stats"), random.Random(0)
    for _ in range(100):
        uses, withheld = rng.randint(8, 400), rng.randint(1, 50)
        failed = rng.randint(0, uses // 2), rng.randint(withheld // 2 + 1, withheld)
        hint = Hint(model="", scope="", code="", field="", text="", uses=uses, withheld=withheld)
        hint.failures, hint.withheld_failures = failed
        expected = stats.hypergeom.sf(failed[1] - 1, uses + withheld, sum(failed), withheld)
        assert _chance_if_useless(hint) == pytest.approx(expected, rel=0.01)
