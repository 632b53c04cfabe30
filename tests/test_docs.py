"""Every page's Python runs, top to bottom, in an empty folder and against the loopback server."""

import json
import re
from pathlib import Path

import pytest
from engines import FACTS, RIGHT, index_of, llm_on
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel

from cove_core import verify

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("cookbook/*.md")]
RECEIPT = {"shop": "Quayside Grocers", "total": 18.4}


class Receipt(BaseModel):
    shop: str
    total: float


def labelled_reports(server):
    labels = [n % 4 > 0 for n in range(800)]
    reports = {right: verify(f"It costs {9 + right}.", context="It costs 10.") for right in (0, 1)}
    return {"reports": [reports[label] for label in labels], "labels": labels}


def a_file_of_questions(server):
    server.script("Edith Marlowe")
    row = {"question": "Who designed it?", "context": "Edith Marlowe designed it."}
    Path("questions.jsonl").write_text(json.dumps({**row, "answers": ["Edith Marlowe"]}))


def a_scanned_receipt(server):
    scan, font = Image.new("RGB", (300, 100), "white"), ImageFont.load_default(28)
    ImageDraw.Draw(scan).text((20, 15), "Quayside Grocers\nTotal 18.40", "black", font)
    scan.save("receipt.jpg")
    return {"Receipt": Receipt}


def an_index(server):
    return {"index": index_of(), "llm": llm_on(server.script(RIGHT, RIGHT, FACTS))}


# What a page takes for granted that its reader has: names, files and the model's replies.
GIVEN = {
    "confidence.md": labelled_reports,
    "evaluation.md": a_file_of_questions,
    "images.md": a_scanned_receipt,
    "llamaindex.md": an_index,
}


def code_of(page):
    """The page's Python blocks, and the new side of its diffs."""
    blocks = re.findall(r"```(py|python|diff)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    return "\n".join(
        re.sub(r"(?m)^(-.*|[+ ])", "", code) if kind == "diff" else code for kind, code in blocks
    )


@pytest.mark.semantic
@pytest.mark.parametrize("page", [*filter(code_of, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", server.script(RECEIPT).url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    given = GIVEN[page.name](server) if page.name in GIVEN else None
    names = {"__name__": "example", **(given or {})}
    exec(compile(code_of(page), page.name, "exec"), names)
    for name in names:
        if name.startswith("test_"):
            names[name]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
