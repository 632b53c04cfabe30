import json

import openai
import pytest
from wire import Raw, Says

from benchmarks import alternatives, compare
from cove_core import ScriptedModel
from cove_core.apps.evaluation.questions import Question

SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "total"],
}
GOOD = {"shop": "Quai Neuf", "total": 12.5}
ROW = {"question": "Extract it.", "context": "Quai Neuf\nTotal: 12.50", "schema": SCHEMA}
RECEIPT = Question(**ROW)


@pytest.fixture(params=["langchain-retry", "instructor"])
def retrying(request):
    pytest.importorskip("instructor" if request.param == "instructor" else "langchain_core")
    return request.param


@pytest.fixture
def run(tmp_path, server, capsys, monkeypatch):
    monkeypatch.setattr("benchmarks.opinions.CACHE", tmp_path)
    (tmp_path / "tasks").mkdir()
    rows = [{**ROW, "question": f"Extract receipt {n}.", "fields": GOOD} for n in "ABC"]
    (tmp_path / "tasks/shop.jsonl").write_text("\n".join(map(json.dumps, rows)))
    places = ["--cache", tmp_path / "cache"]

    def call(flags=""):
        compare.main([*map(str, [tmp_path, *places]), "--base-url", server.url, *flags.split()])
        return " ".join(capsys.readouterr().out.split())

    return call


def test_a_parser_retries_with_the_error_in_three_calls(retrying):
    arm = alternatives.ALTERNATIVES[retrying]
    model = ScriptedModel([{"shop": "Quai Neuf"}, GOOD])
    assert arm(model, RECEIPT)[:2] == (GOOD, True)
    assert "Field required" in model.prompts[1] and "Total: 12.50" in model.prompts[1]
    model = ScriptedModel(["No."] * 9)
    assert arm(model, RECEIPT)[:2] == (None, False)
    assert len(model.requests) == 3


def test_an_outage_is_not_held_against_an_alternative(retrying, run, server, tmp_path):
    server.script(Raw({"error": "No"}, 401))
    with pytest.raises(openai.AuthenticationError):
        run(f"--sets shop --arms {retrying}")
    assert not (tmp_path / "cache/scores").exists()


def test_a_reply_that_is_cut_off_is_not_delivered(retrying, run, server):
    server.script(Says('{"shop": "Quai', "length"))
    assert f"| shop (1) | {retrying} | 0 | 0 | 0 |" in run(
        f"--sets shop --rows 1 --arms {retrying}"
    )


def test_self_consistency_votes_field_by_field():
    samples = [{**GOOD, "total": 9}, {**GOOD, "shop": "Neuf"}, "No.", GOOD, GOOD]
    assert alternatives.self_consistency(ScriptedModel(samples), RECEIPT)[:3] == (GOOD, True, 0.6)


def test_self_consistency_votes_on_the_final_number_and_needs_a_majority():
    samples = ["Answer: 1", "So 4 + 4 = 8", "Answer: 8.0", "Answer: 2", "Answer: 3"]
    question = Question(question="Twice 4?", task="math")
    assert alternatives.self_consistency(ScriptedModel(samples), question)[:3] == (
        samples[1],
        False,
        0.4,
    )


def test_chain_of_verification_answers_its_questions_without_the_draft():
    plan = "1. What is the total?\n2. Which shop is it?"
    model = ScriptedModel([{**GOOD, "total": 777}, plan, "12.50", "Quai Neuf", GOOD])
    assert alternatives.chain_of_verification(model, RECEIPT).value == GOOD
    assert "What is the total?" in model.prompts[2] and "777" not in model.prompts[2]
    assert "What is the total?\n12.50" in model.prompts[4]


def test_chain_of_verification_keeps_its_draft_if_the_revision_is_unreadable():
    model = ScriptedModel([GOOD, "Is it right?", "Yes", "All is well."])
    assert alternatives.chain_of_verification(model, RECEIPT).value == GOOD


@pytest.mark.parametrize(
    ("opinion", "accepted"),
    [("No slips. Verdict: yes", True), ("Verdict: No", False), ("It is not correct.", False)],
)
def test_the_judge_decides(opinion, accepted):
    assert alternatives.judge(ScriptedModel([GOOD, opinion]), RECEIPT)[:2] == (GOOD, accepted)


def test_constrained_decoding_and_samples_get_replies_of_their_own(run, server):
    server.script(GOOD)
    run("--sets shop --rows 1 --arms unverified constrained self-consistency judge")
    plain, constrained, *samples, verdict = server.requests
    assert constrained == {**plain, "response_format": {"type": "json_object", "schema": SCHEMA}}
    assert samples == [{**plain, "temperature": 0.7}] * 5
    assert "Proposed answer" in json.dumps(verdict)


def test_the_table_pairs_each_arm_with_the_first_and_pools_the_questions(run, server, tmp_path):
    rows = [{"question": "When?", "context": f"It opens at {n}.", "answers": [n]} for n in "98"]
    for name in ("opening", "closing"):
        (tmp_path / f"tasks/{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    server.script("It opens at 9.")
    table = run("--sets opening closing")
    assert "| all questions (4) | unverified | 50 (0 to 100) | | 50 (0 to 100) | 1.00 |" in table
    assert "| | cove | 50 (+0 to +0) | | 0 (-100 to +0) | 1.50 (+0.00 to +1.00) |" in table
    asked = len(server.requests)
    assert "| opening (1) | unverified | 0 |" in run("--sets opening --skip 1")
    assert len(server.requests) == asked
