import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import openai
import pytest
from PIL import Image
from wire import Raw

from cove_core import OpenAIModel, Policy, Reply, Request, ScriptedModel, UsageError, evaluate
from cove_core.apps.cli import main
from cove_core.apps.evaluation.cache import CachedModel, Meter
from cove_core.models.messages import all_text

SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "total"],
}
QUESTION = {
    "question": "Who built it?",
    "context": "Edith Marlowe built it.",
    "answers": ["Edith Marlowe"],
}
PLOTS = {"accuracy", "cost", "calibration", "coverage", "learning"}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    for name in os.environ:
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "COVE_MODEL")):
            monkeypatch.delenv(name)
    if "plots" not in request.node.name:  # drawing takes seconds
        monkeypatch.setattr("cove_core.apps.evaluation.find_spec", lambda _: None)


def write_set(rows, name="set.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def receipts(count):
    return write_set(
        {
            "id": f"r{n}",
            "question": "Extract the shop and the total.",
            "context": f"Quai Neuf Books\nTotal: {n}.50\n",
            "schema": SCHEMA,
            "fields": {"shop": "Quai Neuf Books", "total": n + 0.5},
        }
        for n in range(10, 10 + count)
    )


class Clerk:
    """It invents every odd total, unless it is given a hint or is asked again."""

    def __init__(self, heeds_hints=True):
        self.prompts, self.heeds_hints = [], heeds_hints

    def __call__(self, messages):
        self.prompts.append(prompt := all_text(messages))
        total = int(re.search(r"Total: (\d+)", prompt)[1])
        is_careful = "earlier answer" in prompt or (
            self.heeds_hints and "Mistakes to avoid" in prompt
        )
        data = {
            "shop": "Quai Neuf Books",
            "total": 777 if total % 2 and not is_careful else total + 0.5,
        }
        return Reply(f"Here:\n```json\n{json.dumps(data)}\n```", "stop", 90, 10)


def values(result, kind="figures"):
    return {name: figure["value"] for name, figure in result[kind].items() if name != "seconds"}


def saved(arm, folder="out"):
    lines = Path(folder, "scores/set", f"{arm}.jsonl").read_text().splitlines()
    return [{**json.loads(line), "seconds": 0} for line in lines]


def test_each_arm_gets_its_figures():
    summary = evaluate(receipts(4), "out", Clerk(), arms=["unverified", "cove", "no-repair"])
    arms = summary["set"]
    assert values(arms["unverified"]) == {
        **{"exact": 0.5, "lenient": 0.5, "fields": 0.75, "delivered": 1, "accepted": 1},
        **{"silent_errors": 0.5, "false_alarms": 0, "calls": 1, "tokens_per_right": 200},
    }
    assert values(arms["cove"], "differences") == {
        **{"exact": 0.5, "lenient": 0.5, "fields": 0.25, "delivered": 0, "accepted": 0},
        **{"silent_errors": -0.5, "false_alarms": 0, "calls": 0.5, "tokens_per_right": -50},
    }
    assert values(arms["no-repair"]).items() >= {"lenient": 0.5, "silent_errors": 0}.items()
    assert json.loads(Path("out/summary.json").read_text()) == summary


def test_intervals_are_paired():
    result = evaluate(receipts(20), "out", Clerk(), arms=["unverified", "no-repair"])
    figure, difference = (
        result["set"]["no-repair"][k]["lenient"] for k in ("figures", "differences")
    )
    assert 0.2 <= figure["low"] <= 0.35 and 0.65 <= figure["high"] <= 0.8
    assert difference == {"value": 0, "low": 0, "high": 0, "rows": 20}


def test_a_right_answer_that_is_held_back_is_a_false_alarm():
    arms = [{"strict": Policy(min_confidence=1)}]
    result = evaluate(write_set([QUESTION]), "out", lambda _: "Edith Marlowe", arms=arms)
    figures = values(result["set"]["strict"])
    assert (figures["false_alarms"], figures["silent_errors"]) == (1, 0)
    assert "tokens_per_right" not in figures  # the model gave no counts


def test_a_text_that_is_cut_off_is_scored_as_withheld():
    row = {"question": "When?", "answers": ["1841"], "reply": "In 1841, when the"}
    summary = evaluate(write_set([row | {"finish_reason": "length"}]), "out")
    figures = values(summary["set"]["cove"])
    assert [figures[name] for name in ("delivered", "lenient", "false_alarms")] == [0, 1, 1]


def test_no_right_answer_has_no_cost_per_right_answer():
    model = ScriptedModel([Reply("Nobody", "stop", 5, 5)])
    result = evaluate(write_set([QUESTION]), "out", model, arms="unverified")
    assert values(result["set"]["unverified"])["tokens_per_right"] is None


@pytest.mark.parametrize("reply", ["No idea.", '{"shop": "Quai', json.dumps(SCHEMA)])
def test_an_unverified_reply_that_does_not_parse_is_no_silent_error(reply):
    model = ScriptedModel([reply])
    figures = values(evaluate(receipts(1), "out", model, arms="unverified")["set"]["unverified"])
    assert (figures["delivered"], figures["silent_errors"]) == (0, 0)
    assert "Total: 10.50" in model.prompts[0] and json.dumps(SCHEMA) in model.prompts[0]


def test_the_ablation_shares_equal_calls():
    clerk = Clerk()
    arms = evaluate(receipts(4), "out", clerk, arms="ablation")["set"]
    parts = ["poc", "epm", "sof", "osp", "cmad", "task-metrics", "repair"]
    assert list(arms) == ["cove", *(f"no-{part}" for part in parts), "with-sof", "with-cmad"]
    assert len(clerk.prompts) == len(set(clerk.prompts))
    assert values(arms["no-task-metrics"])["silent_errors"] == 0.5
    assert values(arms["no-sof"])["calls"] == 1.5


def test_the_memory_learns_from_the_warm_up_alone():
    arms = evaluate(receipts(8), "out", Clerk(), arms=["cove", "cove-after-0", "no-epm"], warm_up=2)
    calls = {name: values(result)["calls"] for name, result in arms["set"].items()}
    assert calls == {"cove": 1, "cove-after-0": 1.5, "no-epm": 1.5}
    assert [score["id"] for score in saved("cove")] == [f"r{n}" for n in range(10, 16)]


def test_a_run_resumes_without_its_cache_and_ends_as_one_sitting_would():
    path, options = receipts(32), {"arms": "cove", "warm_up": 12}
    evaluate(path, "whole", Clerk(), **options)
    for rows in (3, 9, None):
        evaluate(path, "out", clerk := Clerk(), rows=rows, **options)
        shutil.rmtree("out/replies")
    assert saved("cove") == saved("cove", "whole")
    assert not any("Total: 10.50" in prompt for prompt in clerk.prompts)
    evaluate(path, "out", idle := Clerk(), **options)
    assert idle.prompts == []


def test_scores_hold_only_ids_and_numbers_and_survive_a_torn_line():
    path = receipts(3)
    evaluate(path, "out", Clerk(), arms="cove", rows=2)
    file = Path("out/scores/set/cove.jsonl")
    score = json.loads(file.read_text().splitlines()[0])
    assert [key for key, value in score.items() if type(value) not in (int, float)] == ["id", "key"]
    file.write_bytes(file.read_bytes()[:-20])
    evaluate(path, "out", Clerk(), arms="cove")
    shutil.rmtree("out/replies")
    assert evaluate(path, "out", idle := Clerk(), arms="cove")["set"]["cove"]["rows"] == 3
    assert idle.prompts == []


def test_a_changed_row_or_policy_is_scored_again():
    def figures(gold, policy):
        path = write_set([{**QUESTION, "answers": [gold]}])
        return values(evaluate(path, "out", model, arms={"mine": policy})["set"]["mine"])

    model = ScriptedModel(["Edith Marlowe"])
    assert figures("Tom Reed", Policy())["lenient"] == 0
    assert figures("Edith Marlowe", Policy())["lenient"] == 1
    assert figures("Edith Marlowe", Policy(min_confidence=1))["false_alarms"] == 1


def test_endpoints_and_settings_are_not_mixed_up(server):
    server.script("Edith Marlowe")
    path, other = write_set([QUESTION]), f"{server.origin}/other"
    for url, temperature, calls in [
        (server.url, 0, 1),
        (server.url, 1, 2),
        (other, 0, 3),
        (server.url, 0, 3),
    ]:
        model = OpenAIModel("m", base_url=url, temperature=temperature)
        evaluate(path, "out", model, arms="unverified")
        assert len(server.requests) == calls


def test_a_repeated_sample_is_a_call_of_its_own():
    model = ScriptedModel(["Edith Marlowe", "Edith Marlowe built it."])
    policy = Policy.harness(sample_temperatures=None, max_calls=2)
    evaluate(write_set([QUESTION]), "out", model, arms={"first": policy, "again": policy})
    assert len(model.requests) == 2 and model.prompts[0] == model.prompts[1]


def test_a_cached_call_keeps_its_latency_where_that_is_known():
    def seconds():
        shutil.rmtree("out/scores", ignore_errors=True)
        result = evaluate(receipts(1), "out", Clerk(), arms="unverified")["set"]["unverified"]
        return result["figures"].get("seconds")

    seconds()
    [timing] = Path("out/replies").glob("*.seconds")
    timing.write_text("5000")
    assert seconds()["value"] == pytest.approx(5000, rel=0.1)
    timing.unlink()
    assert seconds() is None


def test_the_saved_form_of_a_plain_call_is_stable():
    messages = [{"role": "user", "content": "Hi"}]
    key = hashlib.sha256(json.dumps(["scripted", messages, None, None]).encode()).hexdigest()
    Meter(CachedModel(ScriptedModel(["Hello"]), Path("c"))).complete(
        Request(messages, schema=SCHEMA)
    )
    assert json.loads(Path("c", f"{key}.json").read_text())["text"] == "Hello"


def test_gold_reaches_neither_the_model_nor_the_verifier():
    shown, hidden = "assert twice(2) == 4", "assert twice(7) == 14"
    row = {
        "task": "code",
        "question": f"Write twice. It must pass:\n{shown}",
        "tests": [shown, hidden],
    }
    model = ScriptedModel(["def twice(n):\n    return 4"])
    runner = lambda code, test: "wrong" if test == hidden else None  # noqa: E731
    result = evaluate(write_set([row]), "out", model, arms="cove", runner=runner)
    assert values(result["set"]["cove"])["silent_errors"] == 1
    assert "14" not in model.prompts[0]


def test_every_arm_sees_the_image(server):
    Path("data").mkdir()
    Image.new("RGB", (8, 8)).save("data/chart.png")
    row = {"task": "visual_qa", "question": "Is it red?", "image": "chart.png", "answers": ["no"]}
    model = OpenAIModel("m", base_url=server.script("No").url)
    arms = ["unverified", {"blind": Policy(ocr=False)}]
    result = evaluate(write_set([row], "data/set.jsonl"), "out", model, arms=arms)
    assert [values(arm)["exact"] for arm in result["set"].values()] == [1, 1]
    assert ["data:image/png" in json.dumps(request) for request in server.requests] == [
        True
    ]  # shared


def test_a_providers_error_is_raised_and_never_scored(server):
    server.script({"shop": "Quai Neuf Books", "total": 10.5}, Raw({"error": "No"}, 401))
    with pytest.raises(openai.AuthenticationError):
        evaluate(receipts(2), "out", OpenAIModel("m", base_url=server.url), arms="unverified")
    assert [score["id"] for score in saved("unverified")] == ["r10"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([], {}, "has no rows"),
        ([[1]], {}, "Row 1 of set.jsonl is not a JSON object"),
        ([QUESTION, {"answers": ["x"]}], {}, "Row 2 of set.jsonl, key 'question'"),
        ([{"question": "Who?"}], {}, "has no gold"),
        ([{**QUESTION, "answers": [["x"]]}], {}, "key 'answers'"),
        ([{**QUESTION, "task": "poem"}], {}, "key 'task'"),
        ([{**QUESTION, "fields": {"a": 1}}], {}, "both fields and their schema"),
        ([{**QUESTION, "fields": {"a": 1}, "schema": {"type": "thing"}}], {}, "Row 1"),
        ([{**QUESTION, "image": "gone.png"}], {}, "gone.png"),
        ([{**QUESTION, "id": 1}] * 2, {}, "2 rows with the id '1'"),
        ([{**QUESTION, "tests": ["assert f()"]}], {}, "--run-code"),
        ([QUESTION], {"warm_up": 1}, "warm up on 0 to 0"),
        ([QUESTION], {"rows": 0}, "at least 1"),
        ([QUESTION], {"arms": ["cov"]}, "'cov' is not an arm"),
        ([QUESTION], {"arms": [Policy()]}, "a dict from a name"),
        ([QUESTION], {"arms": []}, "at least one arm"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(rows, options, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        evaluate(write_set(rows), "out", ScriptedModel([]), **options)
    assert not Path("out").exists()


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["eval", *arguments])
    return stop.value.code, *capsys.readouterr()


def test_the_command_prints_tables_and_draws_the_plots(server, capsys):
    arguments = write_set([QUESTION]), "-o", "out", "--base-url", server.script("Edith Marlowe").url
    status, out, _ = command(capsys, *arguments)
    assert status == 0 and "silent errors %" in out
    assert re.search(r"\| harness +\| 1 +\| 2\.00 \(2\.00 to 2\.00\) +\| 36 ", out)
    assert {path.stem for path in Path("out").glob("*.png")} == PLOTS


def test_the_command_prints_json_and_names_the_extra(server, capsys):
    arguments = write_set([QUESTION]), "-o", "out", "--base-url", server.script("Tom Reed").url
    _, out, err = command(capsys, *arguments, "--json", "--arms", "unverified, no-repair")
    assert values(json.loads(out)["set"]["no-repair"], "differences")["silent_errors"] == -1
    assert "cove-verify[eval]" in err


def test_the_command_explains_what_went_wrong(server, capsys):
    arguments = "-o", "out", "--base-url", server.script(Raw({"error": "No"}, 401)).url
    status, _, err = command(capsys, "gone.jsonl", *arguments)
    assert status == 2 and "gone.jsonl" in err
    status, _, err = command(capsys, write_set([QUESTION]), *arguments)
    assert status == 4 and "Check the API key" in err
