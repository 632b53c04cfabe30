"""The benchmark's own arithmetic, and the frozen planter."""

import json
from dataclasses import replace

import pytest

from benchmarks.examples import Example, load
from benchmarks.figures import score
from benchmarks.planting import KINDS, Gold, plant

SOURCE = """Hive log kept by Ada Quill for Fern Hollow, checked by Tom Reed on 4 May
Hive | Frames | Honey
North Box | 10 | 12.5
South Box | 8 | 9.25"""
HIVE = {"properties": {"name": {"type": "string"}, "frames": {"type": "integer"}}}
SCHEMA = {
    "properties": {
        "keeper": {"type": "string"},
        "site": {"type": ["string", "null"]},
        "queen": {"type": ["string", "null"]},
        "hives": {"type": "array", "items": HIVE},
    }
}
RECORD = {
    "keeper": "Ada Quill",
    "site": "Fern Hollow",
    "queen": None,
    "hives": [{"name": "North Box", "frames": 10}, {"name": "South Box", "frames": 8}],
}


def test_the_planter_is_frozen():
    other = Gold("other", {"queen": "Carniolan"}, SCHEMA, "A Carniolan queen.")
    golds = [Gold(str(number), RECORD, SCHEMA, SOURCE) for number in range(20)]
    first_of_kind = {twin.kind: twin for twin in reversed(plant([*golds, other])[:-1])}
    changes = {
        kind: {key: value for key, value in twin.value.items() if value != RECORD[key]}
        for kind, twin in first_of_kind.items()
    }
    assert changes.keys() == KINDS.keys()
    assert changes == {
        "filled": {"queen": "Carniolan"},
        "neighbour": {
            "hives": [{"name": "North Box", "frames": 8}, {"name": "South Box", "frames": 8}]
        },
        "false null": {"site": None},
        "swapped": {"keeper": "Fern Hollow", "site": "Ada Quill"},
        "other value": {
            "hives": [{"name": "South Box", "frames": 10}, {"name": "South Box", "frames": 8}]
        },
        "part": {"hives": [{"name": "North Box", "frames": 10}, {"name": "Box", "frames": 8}]},
    }


def answers(set_name, *labels):
    one = Example("", set_name, "prose", True, "", None, "", "")
    return [replace(one, correct=label, context=str(at)) for at, label in enumerate(labels)]


def test_figures_match_those_worked_out_by_hand():
    outcomes = [(0.95, True), (0.55, False), (0.95, True), (0.15, False)]
    line = score(answers("a", True, True, False, False), outcomes)["a"]
    assert {name: value for name, (value, _, _) in line.items()} == pytest.approx(
        {
            "right": 2,
            "wrong": 2,
            "auroc": 2.5 / 4,
            "false_alarms": 0.5,
            "wrong_accepted": 0.5,
            "wrong_sure": 0.5,
            "right_sure": 0.5,
            "f1": 0.5,
            "calibration_error": (0.125 * 0.95 - 0.375 * 0.05) + 0.375 * 0.45 + 0.125 * 0.15,
        },
        abs=1e-4,
    )


def test_a_mean_counts_a_small_set_like_a_large_one():
    examples = answers("small", True) + answers("large", *[True] * 9)
    figures = score(examples, [(0.2, False)] + [(0.9, True)] * 9)
    assert figures["mean of all"]["false_alarms"] == [0.5, 0.5, 0.5]


def test_rows_of_one_context_are_drawn_together():
    examples = answers("a", True, True) * 50
    figures = score(examples, [(0.2, False), (0.9, True)] * 50)
    assert figures["a"]["false_alarms"] == [0.5, 0, 1]


def test_real_outputs_and_twins_are_two_sets_of_one_group(tmp_path):
    row = {"id": "1", "context": SOURCE, "question": "Read the log.", "schema": SCHEMA}
    row |= {"gold": RECORD, "reply": json.dumps(RECORD), "correct": True, "wrong_paths": []}
    (tmp_path / "fields").mkdir()
    (tmp_path / "fields" / "hives.jsonl").write_text(2 * (json.dumps(row) + "\n"))
    assert [(e.set_name, e.group, e.correct) for e in load(tmp_path)] == [
        ("hives", "hives", True),
        ("hives", "hives", True),
        ("hives/planted", "hives", True),
        ("hives/planted", "hives", False),
    ]
