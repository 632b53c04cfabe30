"""The review page, a report's file and a notebook's cell, in headless Chromium."""

import csv
import datetime
import json
import os
import shutil
from pathlib import Path

import files
import openpyxl
import pytest
from invoices import ASK, GOOD, INVENTED_TOTAL, INVOICE, ROWS, Invoice, Itemised
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from cove_core import (
    Cove,
    Finding,
    Passage,
    Policy,
    Reply,
    ScriptedModel,
    export,
    run_batch,
    verify,
)
from cove_core.apps.cli import main

WRONG = {**GOOD, "total": 83.0}
MARKUP = (
    """</script></template></pre></title><b data-injected>"'&amp;<img src=x data-injected><!--"""
)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        stop = pytest.fail if "COVE_TEST_BROWSER" in os.environ else pytest.skip
        stop("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def tabs(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with browser.new_context() as context:
        context.set_default_timeout(15_000)
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        yield context
        assert not errors


def cove(*arguments):
    with pytest.raises(SystemExit) as exited:
        main(arguments)
    assert exited.value.code == 0


def visit(tabs, name="results.html"):
    page = tabs.new_page()
    page.goto(Path(name).resolve().as_uri())
    return page


def review(tabs, replies, rows=None, max_calls=1, **options):
    rows = rows or [{"id": f"r{n}", "context": INVOICE} for n in range(len(replies))]
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    model = Cove(ScriptedModel(replies), memory="cove.db", policy=Policy(max_calls=max_calls))
    run_batch("rows.jsonl", "results.jsonl", model, concurrency=1, **{"schema": Invoice, **options})
    cove("review", "results.jsonl", "--input", "rows.jsonl")
    return visit(tabs)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def correct(page, text, key="e"):
    press(page, f"{key} ControlOrMeta+a Delete")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def save(page):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as(download.value.suggested_filename)
    decisions = json.loads(Path("results.decisions.json").read_text("utf-8"))["decisions"]
    return {entry["id"]: entry.get("corrections", entry["decision"]) for entry in decisions}


def learn(*flags):
    cove("review", "results.jsonl", "-d", "results.decisions.json", "--memory", "cove.db", *flags)


def test_a_correction_made_by_keyboard_shows_in_the_memory(tabs, capsys):
    page = review(tabs, [GOOD, WRONG, "No idea."])
    assert page.locator("nav .name").all_inner_texts() == ["r2", "r1", "r0"]
    press(page, "a")
    expect(page.get_by_role("status")).to_contain_text("no usable value")
    press(page, "r")
    expect(page.locator("mark.chosen")).to_have_text("83.00")
    press(page, "f Enter a a")
    assert save(page) == {"r2": "reject", "r1": {"total": 99.6}, "r0": "accept"}
    learn()
    cove("memory", "show", "cove.db")
    shown = capsys.readouterr().out
    assert "corrected at total" in shown and "Decisions from reviews: 3." in shown


def test_decisions_outlast_a_reload_a_closed_tab_and_a_second_tab(tabs):
    page = review(tabs, [WRONG, GOOD, GOOD])
    other = visit(tabs)
    correct(page, "99.6")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    assert asked == ["beforeunload"]
    expect(page.locator("#title")).to_have_text("r1")
    press(other, "j j r")
    expect(page.locator("#count")).to_have_text("2 of 3 decided")
    page.close()
    other.close()
    assert save(visit(tabs)) == {"r0": {"total": 99.6}, "r2": "reject"}


def test_a_new_answer_does_not_inherit_a_decision(tabs):
    press(review(tabs, [GOOD]), "a")
    Path("results.jsonl").unlink()
    expect(review(tabs, [WRONG]).locator("#count")).to_have_text("0 of 1 decided")


def test_with_no_storage_the_page_warns_and_still_saves(tabs):
    tabs.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    page = review(tabs, [GOOD])
    press(page, "a")
    expect(page.get_by_role("alert")).to_be_visible()
    assert save(page) == {"r0": "accept"}


def test_undo_brings_back_what_a_slip_replaced(tabs):
    page = review(tabs, [WRONG, GOOD])
    correct(page, "99.6")
    press(page, "r a u u")
    assert save(page) == {"r0": {"total": 99.6}}
    press(page, "x")
    page.keyboard.down("a")
    page.keyboard.down("a")  # held down
    page.keyboard.up("a")
    assert save(page) == {"r0": "accept"}


def test_the_letter_keys_can_be_switched_off(tabs):
    page = review(tabs, [GOOD])
    press(page, "? r")
    page.get_by_label("Use the letter keys").uncheck()
    page.get_by_role("button", name="Close").click()
    press(page, "r")
    expect(page.locator("#count")).to_have_text("0 of 1 decided")
    page.get_by_role("button", name="Reject").click()
    expect(page.locator("#count")).to_have_text("1 of 1 decided")


def test_a_correction_keeps_its_type_and_every_digit(tabs):
    page = review(tabs, [WRONG])
    correct(page, "1,234")
    expect(page.locator("#typed")).to_have_attribute("aria-invalid", "true")
    press(page, "Escape")
    correct(page, "12345678901234567891")
    press(page, "ArrowUp")
    correct(page, "")
    press(page, "ArrowUp")
    correct(page, "88213")
    press(page, "ArrowUp e Enter")
    assert save(page) == {"r0": {"total": 12345678901234567891, "date": None, "number": "88213"}}


def test_a_missing_field_a_missing_row_and_a_cut_off_reply_can_be_corrected(tabs):
    right = {**GOOD, "items": ROWS}
    lacking = {key: value for key, value in right.items() if key != "total"}
    replies = [lacking, Reply('{"vendor": "La', "length"), {**right, "items": ROWS[:1]}]
    page = review(tabs, replies, schema=Itemised)
    correct(page, "99.6")
    press(page, "a")
    correct(page, '{"vendor": "Larkfield')
    expect(page.locator("#typed")).to_have_attribute("aria-invalid", "true")
    press(page, "Escape")
    correct(page, json.dumps(right))
    press(page, "a")
    correct(page, json.dumps(right), key="w")
    assert save(page) == {"r0": {"total": 99.6}, "r1": {"": right}, "r2": {"": right}}
    learn("--schema", "invoices:Itemised")


def test_a_claim_is_marked_and_linked_after_emoji_and_windows_line_endings(tabs):
    source = "\n😀𝒳 Welcome aboard.\r\n\r\n👩‍👩‍👧 The ferry leaves at 9:15. Tickets cost $12."
    reply = "😀 The ferry leaves at 9:15. Tickets cost $15."
    page = review(
        tabs, [reply], [{"prompt": "Tell me of the ferry.", "context": source}], schema=None
    )
    expect(page.locator(".cove-text mark.cove-doubted")).to_have_text("Tickets cost $15.")
    page.locator(".cove-row.cove-doubted a").click()
    expect(page.locator(".cove-passage mark:target")).to_have_text("Tickets cost $12.")
    assert page.locator(".cove-passage").text_content() == source.replace("\r", "")
    correct(page, "Tickets cost $12.")
    assert save(page) == {"1": {"": "Tickets cost $12."}}


def test_markup_in_every_field_stays_text(tabs):
    def check(answer):
        yield Finding(MARKUP, MARKUP, MARKUP, "warning", suggestion=MARKUP)

    schema = {"type": "object", "properties": {MARKUP: {"type": "string"}, "n": {"type": "number"}}}
    row = {"id": MARKUP, "prompt": f"Read {MARKUP}", "context": [f"{MARKUP} n: 5", MARKUP]}
    replies = [{MARKUP: MARKUP, "n": MARKUP}, {"n": 5}]
    page = review(tabs, replies, [row], max_calls=2, schema=schema, checks=[check])
    for part in ("#title", ".cove-question", ".cove-path", ".cove-value", "del", "main details"):
        expect(page.locator(part).first).to_contain_text(MARKUP[:40])
    expect(page.locator("nav button")).to_have_attribute("title", MARKUP)
    for part in (".cove-finding", ".cove-passage"):
        expect(page.locator(part).first).to_contain_text(MARKUP)
    page.locator(".cove-path").first.click()
    correct(page, MARKUP * 2)
    expect(page.locator(".correction")).to_have_text(MARKUP * 2)
    expect(page.locator("[data-injected]")).to_have_count(0)
    assert [list(fixes.values()) for fixes in save(page).values()] == [[MARKUP * 2]]
    learn()


@pytest.mark.parametrize("name", ["results.html", "report.html"])
def test_a_page_loads_nothing_and_runs_no_other_script(tabs, name):
    review(tabs, [GOOD])
    context = [Passage(INVOICE, {MARKUP: MARKUP}), MARKUP]
    Path("report.html").write_text(verify(json.dumps(GOOD), Invoice, context=context).to_html())
    Image.new("RGB", (1, 1)).save("dot.png")
    requests = []
    tabs.on("request", lambda request: requests.append(request.url))
    page = visit(tabs, name)
    assert requests == [page.url] and page.locator("[data-injected]").count() == 0
    expect(page.locator(".cove-panes")).to_have_css("display", "flex")
    outcome = page.evaluate("""() => new Promise((done) => {
        document.body.append(Object.assign(document.createElement("script"), {text: "ran = 1"}));
        const report = (event) => done([event.type, typeof ran]);
        Object.assign(new Image(), {onload: report, onerror: report, src: "dot.png"});
    })""")
    assert outcome == ["error", "undefined"]


def test_an_image_is_shown_with_a_box_round_the_chosen_field(tabs):
    Path("scans").mkdir()
    Image.new("RGB", (2_000, 1_000), "white").save("scans/a.png")
    words = [("Harbour Books Ltd", (100, 100, 900, 200)), ("Total 12.50", (100, 500, 700, 600))]
    model = Cove(ScriptedModel([{"total": 12.5}]), policy=Policy(ocr=lambda image: words))
    schema = {"type": "object", "properties": {"total": {"type": "number"}}}
    run_batch("scans", "results.jsonl", model, schema=schema)
    cove("review", "results.jsonl", "--input", "scans")
    page = visit(tabs)
    image, box = (page.locator(part).bounding_box() for part in ("svg image", "rect.chosen"))
    assert (box["y"] - image["y"]) / image["height"] == pytest.approx(0.5, abs=0.03)


def test_the_least_confident_answers_come_first(tabs):
    rows = [
        {"id": n, "context": INVOICE, "reply": WRONG if n % 10 == 9 else GOOD} for n in range(30)
    ]
    page = review(tabs, [], rows)
    confidences = list(map(float, page.locator("nav .confidence").all_text_contents()))
    assert len(confidences) == 30 and confidences == sorted(confidences)
    expect(page.locator(".cove-report")).to_have_count(1)
    press(page, "r r")
    page.locator("nav button").last.click()
    press(page, "a")
    expect(page.locator("#place")).to_have_text("3 of 30")
    assert save(page) == {"9": "reject", "19": "reject", "28": "accept"}


def test_a_narrow_window_never_scrolls_sideways(tabs):
    rows = [{"id": "i" * 300, "context": INVOICE + "w" * 300}]
    page = review(tabs, [{**GOOD, "vendor": "v" * 300}], rows)
    page.set_viewport_size({"width": 320, "height": 640})
    for part in ("html", "main"):
        assert page.locator(part).evaluate("(part) => part.scrollWidth - part.clientWidth") == 0


def test_a_cell_needs_no_script_and_styles_nothing_else_in_its_notebook(tabs):
    cell = Cove(ScriptedModel([INVENTED_TOTAL, GOOD])).run(**ASK)._repr_html_()
    assert "<script" not in cell
    page = tabs.new_page()
    page.set_content(cell)
    assert page.locator("del, ins").all_inner_texts() == ["412.75", "99.6"]
    page.get_by_role("link", name="14 May 2026").click()
    expect(page.locator("mark:target")).to_have_text("14 May 2026")
    selectors = page.evaluate("""() => {
        const flat = (rule) => rule.selectorText ?? [...rule.cssRules].flatMap(flat);
        return flat(document.styleSheets[0])
            .flatMap((list) => list.replace(/:is\\(.*?\\)/g, "").split(", "));
    }""")
    assert len(selectors) > 20 and all(one.startswith(".cove-report") for one in selectors)


def field(page, path):
    return page.locator(".cove-path").get_by_text(path, exact=True)


def correct_field(page, path, text):
    field(page, path).click()
    correct(page, text)


def test_an_editor_follows_the_type_and_format_of_its_field(tabs):
    lacking = {"vendor": GOOD["vendor"], "date": GOOD["date"]}
    page = review(tabs, [lacking])
    expect(page.locator(".cove-passage mark")).to_have_text(["Larkfield Tools Ltd", "14 May 2026"])
    cases = {
        "total": {
            "4,818.62": "4818.62",
            "€ 4.818,62": "4818.62",
            "(12.50)": "-12.50",
            "1,234": None,
            "x": None,
        },
        "date": {
            "15 April 2026": "2026-04-15",
            "31.1.2026": "2026-01-31",
            "3. März 2026": "2026-03-03",
            "2026-22-10": None,
            "04/05/2026": None,
        },
        "number": {"0042": "0042", "42": '"42"'},
    }
    for path, readings in cases.items():
        for text, kept in readings.items():
            correct_field(page, path, text)
            if kept:
                expect(page.locator(f"[data-path='\"{path}\"'] .correction")).to_have_text(kept)
            else:
                expect(page.locator("#typed")).to_have_attribute("aria-invalid", "true")
                press(page, "Escape")
    assert save(page) == {"r0": {"total": -12.5, "date": "2026-03-03", "number": "42"}}


def test_no_slip_decides_an_unseen_row_or_loses_a_correction(tabs):
    page = review(tabs, [{**WRONG, "number": "ZZ-1"}, GOOD, GOOD, RuntimeError("no luck")])
    page.get_by_text("Rows with an error: 1").click()
    expect(page.locator("#errors li")).to_contain_text("r3: RuntimeError: no luck")
    expect(page.locator(".cove-reason")).to_contain_text("Look at number, total.")
    correct_field(page, "total", "99.6")
    expect(page.locator("#count")).to_have_text("0 of 3 decided")
    press(page, "r k w")
    assert json.loads(page.locator("#typed").input_value())["total"] == 99.6
    press(page, "Escape")
    page.get_by_role("button", name="Accept").dblclick()
    assert save(page) == {"r0": {"total": 99.6}}


def test_one_row_of_two_thousand_is_found_at_once(tabs):
    folder = "incoming/2026/suppliers/north/"
    rows = [
        {"id": f"{folder}{n}.pdf", "context": f"Ref R{n}X", "reply": "Ref"} for n in range(2_000)
    ]
    page = review(tabs, [], rows, schema=None)
    press(page, "/")
    page.keyboard.insert_text("r1234x")
    expect(page.locator("nav button:visible .name")).to_have_text(["…rth/1234.pdf"])
    press(page, "Enter r")
    page.get_by_label("Search").fill("")
    page.get_by_label("Show").select_option("decided")
    expect(page.locator("nav button:visible")).to_have_count(1)


def test_a_mixed_folder_becomes_a_table_of_the_corrected_values(tabs):
    Path("in").mkdir()
    makers = {"a.pdf": files.pdf, "b.docx": files.word, "c.xlsx": files.sheet, "d.html": files.html}
    makers["e.eml"] = lambda lines: files.mail(pdf=files.pdf(lines))
    right = {}
    for at, (name, make) in enumerate(makers.items()):
        right[name] = {**GOOD, "number": f"LT-8820{at}", "items": ROWS}
        Path("in", name).write_bytes(make(files.lines_of(number=right[name]["number"])))
    extra = {"name": "Hammer", "quantity": 1, "amount": 5.0}
    slips = {"a.pdf": {"total": 120}, "b.docx": {"items": [extra, ROWS[0]]}}
    model = ScriptedModel([data | slips.get(name, {}) for name, data in right.items()])
    run_batch(
        "in",
        "results.jsonl",
        Cove(model, policy=Policy(max_calls=1)),
        schema=Itemised,
        concurrency=1,
    )
    cove("review", "results.jsonl", "--input", "in")
    page = visit(tabs)
    page.get_by_label("Your name").fill("AP")

    page.get_by_title("a.pdf").click()
    press(page, "e")
    page.locator("svg text", has_text="99.60").click()
    press(page, "Enter")
    page.get_by_title("b.docx").click()
    page.get_by_role("button", name="Remove items[0]").click()
    page.get_by_role("button", name="Add a row to items").click()
    press(page, "Escape")
    for key, value in ROWS[1].items():
        correct_field(page, f"items[2].{key}", str(value))
    press(page, "a")
    save(page)
    cove("export", "results.jsonl", "-d", "results.decisions.json", "-o", "table.xlsx")

    book, day = openpyxl.load_workbook("table.xlsx"), datetime.datetime(2026, 5, 14)
    assert [(*row[:5], row[6]) for row in book["answers"].values][1:] == [
        (name, data["vendor"], data["number"], day, 99.6, "AP" if name in slips else "COVE")
        for name, data in right.items()
    ]
    lines = [(name, at, *row.values()) for name in right for at, row in enumerate(ROWS, 1)]
    assert [row[:5] for row in book["items"].values][1:] == lines

    with page.expect_download() as download:
        press(page, "t")
    export("results.jsonl", "table.csv", "results.decisions.json")
    ours, theirs = (
        Path(name).read_text("utf-8-sig") for name in ("table.csv", download.value.path())
    )
    assert list(csv.reader(ours.splitlines())) == list(
        csv.reader(theirs.replace("99.60", "99.6").splitlines())
    )


def test_small_print_is_zoomed_into_view_on_a_phone(tabs):
    def small_print(canvas):
        canvas.scale(0.4, 0.4)
        files.print_on(canvas, files.LINES)

    Path("in").mkdir()
    Path("in/a.pdf").write_bytes(files.pdf([["Cover letter"]], small_print))
    run_batch(
        "in", "results.jsonl", Cove(ScriptedModel([{**GOOD, "items": ROWS}])), schema=Itemised
    )
    cove("review", "results.jsonl", "--input", "in")
    page = visit(tabs)
    page.set_viewport_size({"width": 360, "height": 640})
    field(page, "items[1].amount").click()
    expect(page.locator("rect.chosen")).to_be_in_viewport(ratio=1)
    assert page.locator("rect.chosen").bounding_box()["height"] >= 15
