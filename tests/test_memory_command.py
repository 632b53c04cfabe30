import json

import pytest
from memory_models import PROMPT, Rating, calls_needed, fail_many
from typer.testing import CliRunner

from cove_core import Cove, CoveError, Memory, ScriptedModel, UsageError
from cove_core.apps.cli.memory import app


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def store(tmp_path):
    with Memory(tmp_path / "cove.db") as memory:
        calls_needed(memory, 40)
    return tmp_path / "cove.db"


def test_show_gives_each_hint_with_its_uses_and_effect(store):
    shown = command("show", store)
    for expected in ("habit", "wrong_type at stars", "+100%", "helps", "Runs: 40."):
        assert expected in shown
    [hint] = json.loads(command("show", store, "--json"))
    assert (hint["field"], hint["effect"], hint["uses"] + hint["withheld"]) == ("stars", 1, 39)
    assert "Runs: 0." in command("show", store, "--namespace", "other")


def test_markup_and_control_characters_stay_text(tmp_path):
    model = ScriptedModel([], name="[red]\x1b[2J")
    Cove(model, memory=tmp_path / "cove.db").observe(PROMPT, "{}", schema=Rating)
    assert r"[red]\x1b[2J" in command("show", tmp_path / "cove.db")


def test_an_export_imports_into_a_new_store_and_exports_alike(store, tmp_path):
    command("export", store, "-o", tmp_path / "memory.json")
    command("import", tmp_path / "new.db", tmp_path / "memory.json")
    assert command("export", tmp_path / "new.db") == (tmp_path / "memory.json").read_text()
    assert calls_needed(tmp_path / "new.db", 3).count(1) >= 2


def test_one_more_run_changes_few_lines_of_an_export(store):
    before = set(command("export", store).splitlines())
    fail_many(store, 1)
    assert 1 <= len(set(command("export", store).splitlines()) - before) <= 9


def test_an_export_never_replaces_its_store(store):
    with pytest.raises(UsageError, match="the store itself"):
        command("export", store, "-o", store)


def test_forget_takes_filters_or_all(store):
    for arguments in ([], ["--all", "--field", "stars"]):
        with pytest.raises(UsageError, match="--all"):
            command("forget", store, *arguments)
    command("forget", store, "--model", "another")
    assert len(Memory(store).hints()) == 1
    command("forget", store, "--code", "wrong_type")
    assert (Memory(store).hints(), Memory(store).runs()) == ([], 40)
    command("forget", store, "--all")
    assert json.loads(command("export", store))["counts"] == []


def test_a_missing_or_corrupt_store_is_named(tmp_path):
    with pytest.raises(UsageError, match="no memory at"):
        command("show", tmp_path / "typo.db")
    (tmp_path / "notes.txt").write_text("Buy milk.\n" * 100)
    with pytest.raises(CoveError, match="not a database"):
        command("show", tmp_path / "notes.txt")
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_show_gives_each_fields_figures_and_can_plot_them(store, tmp_path):
    shown = command("show", store, "--plot", tmp_path / "weeks.png")
    assert ["(all)", "40", "100%"] in [line.split() for line in shown.splitlines()]
    assert (tmp_path / "weeks.png").read_bytes().startswith(b"\x89PNG")
