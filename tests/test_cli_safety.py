"""The command overwrites no file that it did not make, and shows no API key."""
# ruff: noqa: F811

import io
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfWriter
from test_cli import CHECK, GOOD, RECEIPT, RUN, SCHEMA, WRONG, cove, pdf, workspace, write  # noqa: F401
from wire import Raw

from cove_core import Cove, Memory, ProviderError, Report, run_batch, verify

KEY = "tulip77tulip77"


@pytest.mark.parametrize("content", ["My report", verify(GOOD).to_html()], ids=["notes", "report"])
def test_a_review_page_replaces_only_a_review_page(cove, content):
    run_batch([{"reply": GOOD, "context": RECEIPT}], "report.jsonl")
    write("report.html", content)
    refused = cove("review", "report.jsonl")
    assert refused.status == 2 and "--overwrite" in refused.err
    assert Path("report.html").read_text() == content
    assert cove("review", "report.jsonl", "--overwrite").status == 0
    assert cove("review", "report.jsonl").status == 0


def test_an_export_replaces_only_an_export(cove):
    with Memory("cove.db") as memory:
        Cove(lambda messages: GOOD, memory=memory).run(RECEIPT)
    export = "memory", "export", "cove.db", "-o", "schema.json"
    assert cove(*export).status == 2 and "properties" in Path("schema.json").read_text()
    assert [cove(*export, "--overwrite").status, cove(*export).status] == [0, 0]


def test_a_batch_says_what_it_kept_and_prunes_when_told(cove):
    batch = "batch", "rows.csv", "-o", "out.jsonl"
    for reply in ("Monday", "Tuesday"):
        write("rows.csv", f"reply\n{reply}\n")
        shown = cove(*batch).out
    assert "also holds 1 result" in shown and "Monday" in Path("out.jsonl").read_text()
    cove(*batch, "--prune")
    assert "Monday" not in Path("out.jsonl").read_text()


def test_a_review_opens_an_output_with_a_torn_line(cove):
    run_batch([{"reply": "Yes."}, {"reply": "No."}], output := Path("out.jsonl"))
    output.write_bytes(output.read_bytes()[:-30])
    assert "to review: 1." in cove("review", "out.jsonl").err


@pytest.mark.parametrize("key", [KEY, f"{KEY}\r", f"{KEY}\r{KEY}"])
def test_a_key_reaches_neither_the_terminal_nor_the_output(cove, server, monkeypatch, key):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    url = server.script(Raw({"error": {"message": f"Wrong key: {KEY}"}}, 401)).url
    write("rows.csv", "prompt\nWho?\n")
    for command in (RUN, ("batch", "rows.csv", "-o", "out.jsonl")):
        ended = cove(*command, "--base-url", url)
        assert ended.status in (2, 4)
        assert KEY not in ended.out + ended.err
    assert all(KEY not in path.read_text() for path in Path().glob("out.*"))


@pytest.mark.parametrize(
    "said",
    [
        f"Illegal header value b'{KEY}\\r'",
        f"Refused: Authorization: Bearer {KEY}",
        f"Incorrect API key provided: sk-{KEY}",
        f"401 for http://127.0.0.1/v1?key={KEY}",
        f"401 for http://me:{KEY}@127.0.0.1/v1",
    ],
)
def test_a_key_in_the_error_of_the_users_own_client_is_blanked(said):
    def model(messages):
        error = RuntimeError(said)
        error.status_code = 401
        raise error

    with pytest.raises(ProviderError) as raised:
        run_batch([{"prompt": "Who?"}] * 10, "out.csv", Cove(model))
    assert KEY not in Path("out.csv").read_text() + str(raised.value)
    assert "***" in str(raised.value) and raised.value.__cause__ is None


def test_the_table_and_the_review_page_show_each_fields_confidence(cove):
    write("reply.txt", WRONG)
    report = Report.from_json(cove(*CHECK, "--json").out)
    figures = {
        evidence.path: f"{min(evidence.confidence, 0.99):.2f}" for evidence in report.evidence
    }
    lines = [line.split() for line in cove(*CHECK).out.splitlines() if line.strip()]
    assert {words[0]: words[-1] for words in lines}.items() >= figures.items()
    run_batch([{"reply": WRONG, "context": RECEIPT}], "out.jsonl", schema=SCHEMA)
    cove("review", "out.jsonl")
    page = Path("out.html").read_text()
    assert len(set(figures.values())) == 2 and all(figure in page for figure in figures.values())


@pytest.mark.parametrize(("is_scanned", "status"), [(True, 3), (False, 0)])
def test_a_page_that_was_not_read_is_no_pass(cove, server, is_scanned, status):
    writer, scan = PdfWriter(io.BytesIO(pdf(RECEIPT))), io.BytesIO()
    Image.new("RGB", (8, 8)).save(scan, "PDF")
    writer.append(scan) if is_scanned else writer.add_blank_page()
    Path("in").mkdir()
    writer.write("in/a.pdf")
    checked = cove("check", "reply.txt", "-c", "in/a.pdf", "-s", "schema.json")
    assert (checked.status, "page 2 of a.pdf" in checked.out) == (status, is_scanned)
    batch = "batch", "in", "-o", "out.csv", "-s", "schema.json"
    url = server.script(GOOD).url
    assert [cove(*batch, "--base-url", url).status for _ in range(2)] == [status] * 2
    assert len(server.requests) == 1
