import json
import random
import statistics

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cove_core import Cove, Memory, Policy, Score, ScriptedModel
from cove_core.decision.anomaly import disagreement
from cove_core.memory.fingerprints import fingerprint_of, similarity
from cove_core.memory.forest import Forest
from cove_core.memory.shapes import shape_of

PROMPT = "Extract the parcel's city and weight as JSON."
CITIES = ["Lisbon", "Oslo", "Kyoto", "Quito", "Perth", "Tunis", "Cork", "Basel"]


def parcel(number):
    return {"city": CITIES[number], "weight": 11 + number}


def label(number):
    return f"City: {CITIES[number]}\nWeight: {11 + number}\nCourier: Swiftpost"


def observer(memory=None, **policy):
    return Cove(ScriptedModel([]), memory=memory, policy=Policy(**policy))


def taught(count=5, **options):
    cove = observer(**options)
    for number in range(count):
        report = cove.observe(PROMPT, json.dumps(parcel(number)), context=label(number))
        assert report.verdict == "pass"
    return cove


def drift(cove, answer, prompt=PROMPT, context=None):
    reply = answer if isinstance(answer, str) else json.dumps(answer)
    report = cove.observe(prompt, reply, context=context or label(7))
    return {(f.code, f.path, f.severity) for f in report.findings if f.code.endswith("_drift")}


def alike(one, other):
    return similarity(*(fingerprint_of(data, shape_of(data)) for data in (one, other)))


@pytest.mark.parametrize(
    ("other", "score"),
    [
        ({"city": "Mars", "weight": 1e30}, 1.0),
        ({"city": None, "weight": None}, 0.7),
        ({"city": "Oslo", "weight": "12"}, 0.85),
        ({"city": "Oslo"}, 0.45),
        ({"town": "Oslo", "mass": 12}, 0.0),
        ("Oslo, 12", 0.0),
    ],
)
def test_fingerprints_follow_the_published_formula(other, score):
    assert alike(parcel(0), other) == pytest.approx(score)


def test_text_is_seven_parts_layout_and_three_parts_words():
    assert alike("Red fox runs.", "Red fox runs.") == pytest.approx(1)
    assert alike("Red fox runs.", "Old cat naps.") == pytest.approx(0.7)


def test_a_perfect_fingerprint_does_not_accept_a_wrong_value():
    cove = taught(fingerprints=True)
    report = cove.observe(PROMPT, '{"city": "Basel", "weight": 9999}', context=label(7))
    assert [fault.code for fault in report.faults] == ["not_in_source"]


def test_a_matching_fingerprint_is_no_check_of_an_answer():
    cove = observer(fingerprints=True)
    cove.seed("Write a haiku.", ["Rain on the old roof.", "Snow on the far hill."])
    assert cove.observe("Write a haiku.", "Wind in the tall pines.").verdict == "unchecked"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (parcel(7), set()),
        ({"weight": 18.0, "city": "Basel"}, set()),
        ({**parcel(7), "courier": "Swiftpost"}, set()),
        ({"city": "Basel"}, {("structure_drift", "weight", "error")}),
        ({"city": ["Basel"], "weight": 18}, {("structure_drift", "city", "error")}),
        ({"city": "Basel", "weight": None}, {("structure_drift", "weight", "warning")}),
        ("It goes to Basel.", {("structure_drift", "", "error")}),
    ],
)
def test_drift_is_flagged_with_no_schema(answer, expected):
    assert drift(taught(), answer) == expected


def test_drift_is_silent_at_first_and_then_only_warns():
    assert drift(taught(2), {"city": "Basel"}) == set()
    assert drift(taught(3), {"city": "Basel"}) == {("structure_drift", "weight", "warning")}


@pytest.mark.parametrize(
    ("switches", "expected"),
    [
        ({}, {("structure_drift", "error")}),
        ({"fingerprints": True}, {("structure_drift", "error"), ("fingerprint_drift", "warning")}),
        ({"fingerprints": True, "structures": False}, {("fingerprint_drift", "error")}),
        ({"structures": False}, set()),
    ],
)
def test_each_method_has_its_switch(switches, expected):
    found = drift(taught(**switches), {"town": "Basel", "mass": 18})
    assert {(code, severity) for code, _, severity in found} == expected


def test_a_structure_persists_and_shapes_the_next_prompt(tmp_path):
    taught(memory=tmp_path / "cove.db")
    cove = observer(tmp_path / "cove.db")
    assert "- weight (number)" in cove.prepare(PROMPT, context="A blank label")[-1]["content"]
    assert drift(cove, {"city": "Basel"}) == {("structure_drift", "weight", "error")}


def test_a_missing_key_is_repaired():
    model = ScriptedModel([{"city": "Basel"}, parcel(7)])
    report = Cove(model, memory=taught().memory).run(PROMPT, context=label(7))
    assert (report.verdict, report.data) == ("pass", parcel(7))


def test_optional_keys_are_told_from_required_ones():
    cove = observer()
    first = {"id": 1, "note": "x", "rows": [{"sku": "a", "size": 2}, {"sku": "b"}]}
    cove.seed(PROMPT, [first, {"id": None, "rows": [{"sku": "c", "size": 1.5}]}])
    row = {"size": {"type": "number"}, "sku": {"type": "string"}}
    schema = cove.memory.structure(PROMPT)
    assert schema == {
        "type": "object",
        "properties": {
            "id": {"type": ["null", "number"]},
            "note": {"type": "string"},
            "rows": {
                "type": "array",
                "items": {"type": "object", "properties": row, "required": ["sku"]},
            },
        },
        "required": ["id", "rows"],
    }
    answer = {"id": 3, "rows": [{"sku": "d"}, {"size": 1}]}
    assert drift(cove, answer) == {("structure_drift", "rows[1].sku", "error")}


scalars = st.none() | st.booleans() | st.integers(0, 9) | st.just("x")
keys = st.sampled_from(["a", "b", "c", "Ann Lee", "4471"])
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(keys, v, max_size=3), max_leaves=6
)


@settings(max_examples=25)
@given(st.lists(st.dictionaries(keys, values, min_size=1, max_size=3), min_size=2, max_size=4))
def test_no_answer_drifts_from_what_it_taught(answers):
    cove = observer(task_metrics=False)
    cove.seed(PROMPT, answers)
    schema = cove.memory.structure(PROMPT) or {}
    for answer in answers:
        assert drift(cove, answer) == set()
        assert jsonschema_rs.is_valid(schema, answer)


def test_only_confirmed_answers_teach():
    cove = observer()
    for number in range(6):
        cove.observe(PROMPT, '{"city": "Atlantis", "weight": 99}', context=label(number))
        cove.observe(PROMPT, json.dumps(parcel(number)))
    assert cove.memory.structure(PROMPT) is None


def test_a_person_can_confirm_correct_and_take_back():
    cove = taught(3)
    odd = cove.observe(PROMPT, '{"city": "Basel"}', context=label(7))
    assert cove.memory.structure(PROMPT)["required"] == ["city"]
    cove.feedback(odd, correction={**parcel(7), "express": True})
    schema = cove.memory.structure(PROMPT)
    assert (schema["required"], "express" in schema["properties"]) == (["city", "weight"], True)
    assert "weight" in {hint.field for hint in cove.memory.hints() if hint.text}

    cove = taught()
    changed = cove.observe(PROMPT, '{"city": "Basel"}', context=label(7))
    assert changed.verdict == "review"
    cove.feedback(changed, correct=True)
    assert drift(cove, {"city": "Basel"}) == set()


def test_keys_that_are_data_are_neither_kept_nor_expected():
    cove = observer()
    for number in [0] * 6 + [1, 2, 3, 4, 5]:
        city = CITIES[number].lower()
        found = drift(cove, {city: 11 + number}, context=f"{city}: {11 + number}")
        assert all(severity == "warning" for _, _, severity in found)
    assert drift(cove, {"basel": 18}, context="basel: 18") == set()
    assert not any(city.lower() in cove.memory.export_json() for city in CITIES)


@pytest.mark.parametrize(
    "layout", ["{prompt}\n\n{label}", "{label}\n\n{prompt}", "{prompt}\n---\n{label}"]
)
def test_a_document_in_the_prompt_does_not_hide_the_instruction(layout):
    cove = observer()
    cove.seed(PROMPT, [parcel(0), parcel(1)])
    report = cove.observe(layout.format(prompt=PROMPT, label=label(7)), '{"city": "Basel"}')
    assert ("structure_drift", "weight") in [(fault.code, fault.path) for fault in report.faults]


def chat(system):
    return [{"role": "system", "content": system}, {"role": "user", "content": "Extract it."}]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PROMPT, "Extract the courier's details as JSON."),
        ("Return JSON with the keys: city, weight", "Return JSON with the keys: courier"),
        ("Return JSON with:\n- city\n- weight", "Return JSON with:\n- courier"),
        ("Return JSON: city and weight", "Return JSON: courier"),
        ("Extract as JSON.\nKeys: city, weight", "Extract as JSON.\nKeys: courier"),
        ("Stadt und Gewicht, bitte.", "Den Kurier, bitte."),
        (chat("You are a parcel scanner."), chat("You are a list of couriers.")),
    ],
)
@pytest.mark.parametrize("context", [None, label(7)])
def test_unrelated_prompts_share_no_structure(one, other, context):
    cove = observer()
    cove.seed(one, [parcel(0), parcel(1)])

    def drifts(prompt):
        report = cove.observe(prompt, '{"courier": "Swiftpost"}', context=context)
        return any(finding.code.endswith("_drift") for finding in report.findings)

    assert (drifts(other), drifts(one)) == (False, True)


def test_prose_of_another_layout_only_warns():
    cove = observer(fingerprints=True)
    cove.seed("Is it heavy?", ["yes", "no", "yes"])
    essay = "# Weight\n" + "- The parcel goes to Basel.\n" * 9
    assert drift(cove, "maybe", "Is it heavy?") == set()
    assert drift(cove, essay, "Is it heavy?") == {("fingerprint_drift", "", "warning")}


def test_a_huge_answer_teaches_a_bounded_amount():
    cove = observer(task_metrics=False)
    wide = {f"key_{'x' * (n % 30)}{n // 30}": [n] * 3 for n in range(2_000)}
    cove.seed(PROMPT, [wide, wide])
    assert len(json.loads(cove.memory.export_json())["counts"]) <= 1_000
    assert drift(cove, dict(reversed(wide.items()))) == set()


@pytest.mark.parametrize(
    ("scores", "anomaly"), [((0, 0, 0), 0), ((1, 1), 0), ((0, 1), 1), ((0.5, 1), 0.375), ((), 0)]
)
def test_disagreement_follows_the_published_formula(scores, anomaly):
    assert disagreement(scores) == pytest.approx(anomaly)


def anomaly_of(cove, accuracy, entities):
    def scores(answer):
        return [Score("factual_accuracy", accuracy), Score("entity_match", entities)]

    report = cove.observe("Why?", "Because.", task="qa", checks=[scores])
    return -report.features["cmad.anomaly"] if "cmad.anomaly" in report.features else None


def test_from_ten_observations_a_forest_sees_what_the_formula_cannot(tmp_path):
    cove = observer(Memory(tmp_path / "cove.db"), task_metrics=False, anomalies=True)
    for _ in range(9):
        assert anomaly_of(cove, 1, 0.5) == 0.375
    anomaly_of(cove, 1, 0.5)
    cove.memory.flush()
    assert anomaly_of(cove, 1, 0.5) == pytest.approx(0.6 * 0.375)
    assert anomaly_of(cove, 0, 0) == pytest.approx(0.4, abs=0.05)
    assert '"1.00"], "count": 11' in Memory(tmp_path / "cove.db").export_json()
    assert anomaly_of(observer(cove.memory, anomalies=False), 0, 0) is None


def test_the_forest_scores_as_scikit_learns_does():
    ensemble = pytest.importorskip("sklearn.ensemble")
    rng = random.Random(0)
    rows = [(rng.betavariate(8, 2), rng.betavariate(5, 2), rng.random()) for _ in range(1_000)]
    forest = Forest(dict.fromkeys(rows, 1))
    ours = [forest.score(row) for row in rows]
    theirs = -ensemble.IsolationForest(random_state=0).fit(rows).score_samples(rows)
    assert statistics.correlation(ours, theirs) > 0.9
    assert statistics.fmean(ours) == pytest.approx(theirs.mean(), abs=0.02)
    assert 0.04 < sum(forest.outlier(row) > 0 for row in rows) / len(rows) < 0.2


def test_a_document_after_a_colon_is_no_part_of_the_instruction():
    cove = observer()
    cove.seed("Extract the details.", [parcel(0), parcel(1)])
    report = cove.observe(f"Extract the details: Swiftpost Ltd\n{label(7)}", '{"city": "Basel"}')
    assert "structure_drift" in [fault.code for fault in report.faults]
