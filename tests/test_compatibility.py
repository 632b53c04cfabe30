"""The data promise: what a release saved still opens. See CONTRIBUTING.md."""

import json
import shutil
from pathlib import Path

import pytest
from invoices import ASK, GOOD, INVOICE, PROMPT, Invoice

from cove_core import Calibration, Cove, Memory, Report, ScriptedModel

FIXTURES = Path(__file__).with_name("fixtures")


def each_format_of(name):
    """A folder holds only the files whose format changed with it."""
    folders = sorted(path.parent for path in FIXTURES.glob(f"format-*/{name}"))
    return pytest.mark.parametrize("saved", folders, ids=lambda folder: folder.name)


def holds(now, before):
    """Whether data has all that it had. A later format may add keys."""
    if isinstance(before, dict):
        return all(holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


@each_format_of("report.json")
def test_a_saved_report_opens_whole(saved):
    text = (saved / "report.json").read_text()
    report = Report.from_json(text, schema=Invoice)
    assert report.unwrap() == Invoice(**GOOD)
    before, after = json.loads(text), report.to_dict()
    assert holds(after, {**before, "format": after["format"]})
    assert report.to_html(context=INVOICE).count("<mark") == len(GOOD)


@each_format_of("memory.sqlite")
def test_a_saved_store_opens_whole_and_still_teaches(saved, tmp_path):
    store = shutil.copy(saved / "memory.sqlite", tmp_path)
    with Memory(store) as memory, Memory() as imported:
        imported.import_json((saved / "memory.json").read_text())
        assert memory.export_json() == imported.export_json()
        assert memory.runs() == 2
        assert memory.structure(PROMPT)["required"] == sorted(GOOD)
        model = ScriptedModel([GOOD])
        Cove(model, memory=memory).run(**ASK)
        assert '"total"' in model.prompts[0].partition("Mistakes to avoid")[2]
    with Memory(store) as reopened:
        assert reopened.runs() == 3


@each_format_of("calibration.json")
def test_a_saved_calibration_opens_whole(saved):
    text = (saved / "calibration.json").read_text()
    assert json.loads(Calibration.from_json(text).to_json()) == json.loads(text)
