"""The two promises. `fixtures/` only ever grows: see CONTRIBUTING.md."""

import inspect
import json
import shutil
from pathlib import Path

import pytest
from invoices import ASK, GOOD, INVOICE, PROMPT, Invoice
from typer.main import get_command

import cove_core
import cove_langchain
import cove_llamaindex
from cove_core import Calibration, Cove, Memory, Policy, Report, ScriptedModel, verify
from cove_core.apps.cli import app

FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = sorted(FIXTURES.glob("format-*"))
each_format = pytest.mark.parametrize("saved", FORMATS, ids=lambda folder: folder.name)


def call(name, function):
    """A function's parameters in their order, with a `=` after each that may be left out."""
    shown = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in inspect.signature(function).parameters.values()
        if p.name not in ("self", "cls")
    ]
    return f"{name}{inspect.Signature(shown)}".replace("Ellipsis", "")


def surface(name, thing):
    if inspect.isfunction(thing) or inspect.ismethod(thing):
        yield call(name, thing)
    elif not inspect.isclass(thing):
        yield name
    else:
        yield call(name, thing.__init__) if "__init__" in vars(thing) else name
        for member in sorted(vars(thing).keys() - getattr(thing, "__dataclass_fields__", {})):
            if not member.startswith(("_", "model_")):
                yield from surface(f"{name}.{member}", getattr(thing, member))


def flags(name, command):
    yield " ".join([name, *(flag for parameter in command.params for flag in parameter.opts)])
    for word, inner in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {word}", inner)


def test_the_public_names_arguments_and_flags_are_those_on_record():
    lines = [
        line
        for package in (cove_core, cove_langchain, cove_llamaindex)
        for name in package.__all__
        for line in surface(f"{package.__name__}.{name}", getattr(package, name))
    ]
    lines += flags("cove", get_command(app))
    assert lines == (FIXTURES / "api.txt").read_text().splitlines()


@each_format
def test_a_saved_report_opens_whole(saved):
    text = (saved / "report.json").read_text()
    report = Report.from_json(text, schema=Invoice)
    assert report.unwrap() == Invoice(**GOOD)
    before, after = json.loads(text), report.to_dict()
    assert all(after[key] == before[key] for key in before.keys() - {"format"})
    assert report.to_html(context=INVOICE).count("<mark") == len(GOOD)


@each_format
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


@each_format
def test_a_saved_calibration_still_applies(saved):
    policy = Policy(calibration=Calibration.from_json((saved / "calibration.json").read_text()))
    ours, shipped = (
        verify(json.dumps(GOOD), Invoice, context=INVOICE, policy=p) for p in (policy, None)
    )
    assert ours.ok and ours.confidence != shipped.confidence
