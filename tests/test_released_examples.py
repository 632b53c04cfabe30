"""The API promise: the examples in a release's README and docs still run.

They are kept in `fixtures/examples-*/`, and change only by an upgrade step in the changelog.
"""

import io
import json
import shlex
import sys
from itertools import cycle
from pathlib import Path

import pytest
from test_cli import pdf
from test_docs import GIVEN, RECEIPT

from cove_core.apps.cli import main

RELEASES = sorted(Path(__file__).with_name("fixtures").glob("examples-*"))
PROGRAMS = [program for release in RELEASES for program in sorted(release.glob("*.py"))]
DOCUMENT = "Quayside Grocers\nTotal 18.40\n"
SCHEMA = {"properties": {"shop": {"type": "string"}, "total": {"type": "number"}}}
FLAGGED = 3


@pytest.fixture(autouse=True)
def workspace(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setenv("OPENAI_BASE_URL", server.script(RECEIPT).url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_program_still_runs(program, server):
    prepare = GIVEN.get(f"{program.stem}.md")
    names = {"__name__": "example", **((prepare and prepare(server)) or {})}
    exec(compile(program.read_text("utf-8"), program, "exec"), names)
    for name in names:
        if name.startswith("test_"):
            names[name]()


def write_inputs():
    Path("invoices").mkdir()
    Path("invoice.pdf").write_bytes(pdf(DOCUMENT))
    question = {"question": "Which shop?", "context": DOCUMENT, "answers": ["Quayside Grocers"]}
    for name, text in {
        **{f"invoices/{copy}.txt": f"{DOCUMENT}Copy {copy}" for copy in "ABCDEFGHIJ"},
        "report.txt": DOCUMENT,
        "note.txt": DOCUMENT,
        "invoice.json": json.dumps(SCHEMA),
        "reply.txt": json.dumps(RECEIPT),
        "replies.jsonl": json.dumps({"context": DOCUMENT, "output": "The total is 18.40."}),
        "questions.jsonl": json.dumps(question),
        "models.py": "from pydantic import BaseModel\nclass Note(BaseModel):\n    shop: str\n",
    }.items():
        Path(name).write_text(text)


def decide_as_a_person():
    keys = [json.loads(line)["key"] for line in Path("results.jsonl").read_text().splitlines()]
    choices = cycle([{"decision": "accept"}, {"decision": "correct", "corrections": {"total": 9}}])
    decisions = [{"key": key, **next(choices)} for key in keys]
    Path("results.decisions.json").write_text(json.dumps({"format": 1, "decisions": decisions}))


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_commands_still_run(release, server, monkeypatch, capsys):
    write_inputs()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(DOCUMENT.encode())))
    # The docs' own addresses are only illustrations.
    script = (release / "commands.sh").read_text().replace("http://localhost:8000/v1", server.url)
    for line in script.replace("postgresql://host/db", "other.db").splitlines():
        if "--decisions" in line:
            decide_as_a_person()
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line.partition("cove ")[2]))
        # The server gives every prompt the same reply, so a verdict may go either way.
        assert stop.value.code in (0, 1, FLAGGED), (line, capsys.readouterr().err)
