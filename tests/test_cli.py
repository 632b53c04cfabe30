import io
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from wire import Hangs, Raw

from cove_core import Report
from cove_core.apps.cli import main

RECEIPT = "Quai Neuf Books\nTotal: 12.50\n"
SCHEMA = {
    "type": "object",
    "properties": {"shop": {"type": "string"}, "total": {"type": "number"}},
    "required": ["shop", "total"],
}
GOOD = '{"shop": "Quai Neuf Books", "total": 12.5}'
WRONG = '{"shop": "Quai Neuf Books", "total": 99}'
CHECK = ("check", "reply.txt", "-c", "receipt.txt", "-s", "schema.json")
RUN = ("run", "receipt.txt", "-s", "schema.json")
COMMAND = (sys.executable, "-m", "cove_core")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in os.environ:
        if name.startswith(("OPENAI_", "AZURE_OPENAI_", "COVE_MODEL", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    # As if the `local` extra were missing, so that no test can download a model.
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    write("receipt.txt", RECEIPT)
    write("schema.json", json.dumps(SCHEMA))
    write("reply.txt", GOOD)


@pytest.fixture
def cove(capsys, monkeypatch):
    def call(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def pdf(text):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): item for key, item in entries.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
    lines = " ".join(f"({line}) '" for line in text.splitlines())
    stream = DecodedStreamObject()
    stream.set_data(f"BT /F1 12 Tf 14 TL 20 280 Td {lines} ET".encode())
    page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def assert_one_line(result, status, cause):
    [line] = [line for line in result.err.splitlines() if not line.startswith("Model: ")]
    assert line.startswith("cove: ") and cause in line
    assert (result.status, result.out) == (status, "")


def test_check_shows_field_value_and_evidence(cove):
    lines = [" ".join(line.split()) for line in cove(*CHECK).out.splitlines()]
    assert lines[0] == "Field Value Evidence Confidence"
    assert lines[3].startswith('total 12.5 quoted: "12.50"')
    assert lines[-1].startswith("Verdict: pass")


@pytest.mark.parametrize(
    ("reply", "verdict", "status"),
    [(GOOD, "pass", 0), (WRONG, "review", 3), (GOOD[:-3], "fail", 1)],
)
def test_the_status_follows_the_verdict(cove, reply, verdict, status):
    write("reply.txt", reply)
    shown, as_json = cove(*CHECK), cove(*CHECK, "--json")
    assert (shown.status, as_json.status) == (status, status)
    assert f"Verdict: {verdict}" in shown.out
    assert Report.from_json(as_json.out).verdict == verdict


def test_the_bundled_reply_has_two_wrong_fields(cove):
    report = Report.from_json(cove("check", "--example", "--json").out)
    assert {finding.path for finding in report.faults} == {"invoice_number", "total"}


def test_check_reads_a_pipe_and_the_finish_reason(cove):
    assert cove("check", stdin="It opens at").status == 0
    assert "truncated" in cove("check", "--finish-reason", "length", stdin="It opens at").out


def test_files_saved_on_windows_give_the_same_report(cove):
    before = cove(*CHECK, "--json").out
    for name in ("receipt.txt", "schema.json", "reply.txt"):
        write(name, "\ufeff" + Path(name).read_text().replace("\n", "\r\n"))
    assert cove(*CHECK, "--json").out == before


def test_evidence_in_a_pdf_names_its_page(cove):
    write("receipt.pdf", pdf(RECEIPT))
    result = cove("check", "reply.txt", "-c", "receipt.pdf", "-s", "schema.json")
    assert (result.status, '"12.50" on page 1' in result.out) == (0, True)


@pytest.mark.parametrize("spec", ["shop_types.py:Receipt", "shop_types:Receipt"])
def test_a_schema_may_be_a_python_class(cove, spec):
    source = """from __future__ import annotations
from pydantic import BaseModel, PositiveFloat
class Receipt(BaseModel):
    total: PositiveFloat
"""
    write("shop_types.py", source)
    assert cove("check", "-s", spec, stdin='{"total": 3}').status == 0
    assert cove("check", "-s", spec, stdin='{"total": -3}').status == 1


@pytest.mark.parametrize(
    ("flag", "name", "content", "cause"),
    [
        ("-c", "gone.txt", None, "gone.txt: No such file"),
        ("-c", "empty.txt", " \n", "empty.txt is empty"),
        ("-c", "old.txt", "Café".encode("cp1252"), "old.txt is not UTF-8"),
        ("-c", "wide.txt", "Shop".encode("utf-16"), "wide.txt is not UTF-8"),
        ("-c", "scan.pdf", pdf(""), "is empty"),
        ("-c", "torn.pdf", pdf(RECEIPT)[:200], "cannot be read as a PDF"),
        ("-s", "gone.json", None, "gone.json: No such file"),
        ("-s", "bad.json", "{", "bad.json is not valid JSON"),
        ("-s", "list.json", "[]", "not a JSON Schema"),
        ("-s", "typo.json", '{"type": "strng"}', "typo.json: "),
        ("-s", "gone.py:A", None, "No such file"),
        ("-s", "gone:A", None, "Could not import gone"),
        ("-s", "a.py", "", "Name the class"),
        ("-s", "a.py:A", "", "a.py has no A"),
        ("-s", "a.py:A", "class A(", "SyntaxError"),
        ("-s", "a.py:A", "class A: pass", "a.py:A: "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_input_gives_one_line(cove, flag, name, content, cause):
    if content is not None:
        write(name.split(":")[0], content)
    assert_one_line(cove("check", "reply.txt", flag, name), 2, cause)


def test_a_missing_extra_names_its_install_command(cove, monkeypatch):
    assert_one_line(cove(*RUN), 2, "[local]")
    write("receipt.pdf", pdf(RECEIPT))
    monkeypatch.setitem(sys.modules, "pdfplumber", None)
    assert_one_line(cove("run", "receipt.pdf"), 2, "[pdf]")


@pytest.mark.parametrize("schema", [(), ("-s", "schema.json")])
@pytest.mark.parametrize("cut", [None, -1])
def test_control_characters_and_markup_stay_text(cove, schema, cut):
    text = "[red]Hi[/x] :smile: \x1b[2J\x07\x9b\r\u202e"
    reply = json.dumps({"shop": text, text: 1, "total": 1}, ensure_ascii=False) if schema else text
    write("receipt.txt", f"{text} 2")
    out = cove("check", "-c", "receipt.txt", *schema, stdin=reply[:cut]).out
    assert "[red]Hi[/x] :smile:" in out
    assert out.replace("\n", "").isprintable()


def test_check_loads_no_provider_or_database():
    code = """
import sys
from cove_core.apps.cli import main
try:
    main(["check", "--example"])
finally:
    print({"openai", "sqlalchemy", "ctranslate2", "pdfplumber"} & set(sys.modules))
"""
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    assert (result.returncode, result.stdout.split()[-1]) == (3, b"set()")


def test_run_sends_the_document_and_prints_only_the_report(cove, server):
    result = cove(*RUN, "--base-url", server.script(GOOD).url, "-m", "small", "--json")
    report, [request] = Report.from_json(result.out), server.requests
    assert (result.status, report.value) == (0, json.loads(GOOD))
    assert "Total: 12.50" in server.prompts[0] and request["model"] == "small"


def test_run_takes_the_usual_variables_and_a_pipe(cove, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.script(GOOD).url)
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("COVE_MODEL", "small")
    assert cove("run", "-s", "schema.json", stdin=RECEIPT).status == 0
    assert [request["model"] for request in server.requests] == ["small"]
    assert_one_line(cove(*RUN, "--local"), 2, "No endpoint is set for small")


def test_run_reaches_azure(cove, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.script(GOOD).origin)
    assert_one_line(cove(*RUN), 2, "deployment")
    assert_one_line(cove(*RUN, "-m", "mine"), 2, "--api-version")
    monkeypatch.setenv("OPENAI_API_VERSION", "2024-10-21")
    assert_one_line(cove(*RUN, "-m", "mine"), 2, "AZURE_OPENAI_API_KEY")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "test-key")
    assert cove(*RUN, "-m", "mine").status == 0
    assert server.paths[0].startswith("/openai/deployments/mine/")


def test_words_are_a_prompt_and_a_missing_file_is_not(cove, server):
    server.script("Quai Neuf Books sold it.")
    result = cove("run", "receipt.txt", "Who sold it?", "--base-url", server.url)
    assert result.out.startswith("Quai Neuf Books sold it.\n")
    assert "Who sold it?" in server.prompts[0]
    assert_one_line(cove("run", "my receipt.txt", "--base-url", server.url), 2, "No such file")


def test_run_sends_an_image(cove, server):
    from PIL import Image

    Image.new("RGB", (8, 8), "white").save("receipt.png")
    server.script(Raw({}, 400))
    cove("run", "receipt.png", "--base-url", server.url)
    assert "data:image/png;base64," in str(server.requests[0])


def test_run_keeps_to_max_calls(cove, server):
    server.script(WRONG)
    result = cove(*RUN, "--base-url", server.url, "--max-calls", "1")
    assert (result.status, len(server.requests)) == (3, 1)


def test_what_a_run_learns_is_in_the_memory_when_it_ends(cove, server):
    run = (*RUN, "--base-url", server.script(WRONG, GOOD).url, "--memory", "cove.db")
    assert subprocess.run([*COMMAND, *run], capture_output=True).returncode == 0
    assert "not_in_source at total" in cove("memory", "show", "cove.db").out
    assert_one_line(cove("memory", "show", "gone.db"), 2, "no memory at gone.db")


@pytest.mark.parametrize(("status", "cause"), [(401, "Check the API key"), (404, "model's name")])
def test_a_providers_error_gives_one_line(cove, server, status, cause):
    server.script(Raw({"error": {"message": "No\x1b[2J\nthanks"}}, status))
    result = cove(*RUN, "--base-url", server.url)
    assert_one_line(result, 4, cause)
    assert "\x1b" not in result.err


def test_a_silent_endpoint_times_out(cove, server):
    result = cove(*RUN, "--base-url", server.script(Hangs).url, "--timeout", "0.05")
    assert_one_line(result, 4, "timed out")


def test_a_dead_endpoint_gives_one_line(cove):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        assert_one_line(cove(*RUN, "--base-url", url), 4, f"No answer from {url}")
    assert_one_line(cove(*RUN, "--base-url", "not a url"), 2, "not an endpoint's URL")


def test_a_batch_of_replies_needs_no_model_and_exits_by_its_worst_row(cove):
    rows = [json.dumps({"context": RECEIPT, "output": reply}) for reply in (GOOD, WRONG)]
    write("in.jsonl", "\n".join(rows))
    batch = ("batch", "in.jsonl", "-o", "out.csv", "-s", "schema.json", "--column", "reply=output")
    result = cove(*batch)
    assert (result.status, result.out.splitlines()[0]) == (3, "2 rows: 1 pass, 1 review")
    write("in.jsonl", "\n".join([*rows, "oops"]))
    result = cove(*batch, "--json")
    assert result.status == 4
    assert json.loads(result.out)["verdicts"] == {"pass": 1, "review": 1, "error": 1}


def test_a_killed_batch_resumes_without_paying_twice(cove, server):
    write("in.jsonl", "\n".join(json.dumps({"text": f"{RECEIPT}No. {n}"}) for n in range(6)))
    batch = ("batch", "in.jsonl", "-o", "out.jsonl", "-s", "schema.json", "--concurrency", "1")
    batch += ("--base-url", server.url)

    server.script(GOOD, GOOD, GOOD, Hangs, GOOD)
    with subprocess.Popen([*COMMAND, *batch], stderr=subprocess.DEVNULL) as process:
        while len(server.requests) < 4 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    summary = json.loads(cove(*batch, "--json").out)
    assert (summary["rows"], summary["resumed"], summary["input_tokens"]) == (6, 3, 66)
    assert len(server.requests) == 7


def test_the_command_takes_rules_a_locale_a_calibration_and_a_judge(cove, server):
    write("own.py", "def cheap(value):\n    return value['total'] < 1 or 'It costs too much.'")
    checked = cove(
        "check", "reply.txt", "-c", "receipt.txt", "-s", "schema.json", "--rules", "own.py:cheap"
    )
    assert checked.status == 3 and "It costs too much." in checked.out

    write("date.txt", "Date: 03/04/2026")
    statuses = [
        cove("check", "-c", "date.txt", "--locale", name, stdin='{"date": "2026-04-03"}').status
        for name in ("en_GB", "en_US")
    ]
    assert statuses == [0, 3]

    write("fit.json", json.dumps({"format": 2, "priors": {"document": -9}, "signals": {}}))
    write("rows.jsonl", json.dumps({"context": RECEIPT, "reply": GOOD}))
    cove("batch", "rows.jsonl", "-o", "out.jsonl", "-s", "schema.json", "--calibration", "fit.json")
    assert json.loads(Path("out.jsonl").read_text())["confidence"] < 0.1

    write("note.txt", "Ann wrote to Bob.")
    server.script("Ann wrote to Bob.", {"rulings": []})
    cove("run", "note.txt", "Who wrote it?", "--base-url", server.url, "--judge", "large")
    assert [request["model"] for request in server.requests][1:] == ["large"]
