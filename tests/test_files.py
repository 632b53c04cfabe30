"""Files as people have them."""

import datetime
import json
import zipfile
from io import BytesIO

import files
import pytest
from files import LINES, pdf, saved, scan
from invoices import GOOD, Invoice
from PIL import Image
from pypdf import PdfWriter
from reportlab.lib.utils import ImageReader

from cove_core import Cove, Policy, ScriptedModel, UsageError, read_file, verify

NO_OCR = Policy(ocr=False)


def check(file, policy=None, **changes):
    return verify(json.dumps(GOOD | changes), Invoice, context=file, policy=policy)


def place_of_total(file):
    return check(file).evidence[-1].span.metadata


def rewritten(content, change):
    change(writer := PdfWriter(BytesIO(content)))
    writer.write(file := BytesIO())
    return file.getvalue()


def sideways(canvas):
    canvas.translate(0, 595)
    canvas.rotate(-90)
    files.print_on(canvas, LINES)


MAKERS = {
    "a.pdf": lambda: pdf(LINES),
    "locked.pdf": lambda: rewritten(pdf(LINES), lambda w: w.encrypt("", "x", algorithm="AES-256")),
    "turned.pdf": lambda: rewritten(pdf(LINES), lambda writer: writer.pages[0].rotate(270)),
    "sideways.pdf": lambda: pdf(sideways, pagesize=(842, 595)),
    "A.DOCX": files.word,
    "a.xlsx": files.sheet,
    "a.html": files.html,
    "a.eml": lambda: files.mail(pdf=pdf(LINES)),
    "forwarded.eml": lambda: files.mail(eml=files.mail(docx=files.word())),
    "no suffix": files.word,
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_label_stays_beside_its_value(name):
    file = read_file(MAKERS[name](), name)
    assert "Hand saw\t3\t18.00\t54.00" in file.text
    assert check(file).verdict == "pass"
    assert [fault.suggestion for fault in check(file, total=120).faults] == ["99.60"]


def test_a_span_knows_its_page_and_box_or_its_cell():
    found = place_of_total(read_file(pdf([["Cover letter"]], LINES), "a.pdf"))
    assert (found["file"], found["page"]) == ("a.pdf", 2)
    assert found["box"] == pytest.approx([460, 196, 490, 208], abs=1)
    found = place_of_total(read_file(files.sheet(), "a.xlsx"))
    assert found == {"file": "a.xlsx", "sheet": "Sheet", "cell": "D9"}


def test_a_credit_stays_in_its_column_and_prose_in_its_order():
    table = [["Date", "Debit", "Credit", "Balance"], ["2 May", "", "40.00", "140.00"]]
    assert read_file(pdf(table)).text.endswith("2 May\t\t40.00\t140.00")
    prose = [
        [f"on the left is line {n} of it", "", f"on the right is line {n} too"] for n in range(6)
    ]
    sides = [line.split()[2] for line in read_file(pdf(prose)).text.splitlines()]
    assert sides == ["left"] * 6 + ["right"] * 6


def test_the_values_of_form_fields_are_read():
    def form(canvas):
        canvas.drawString(60, 700, "IBAN")
        canvas.acroForm.textfield(name="f1", value="NL12ABCD0123456789", x=120, y=694, height=20)
        canvas.acroForm.textfield(name="holder", value="Zoë Ruiz", x=120, y=650, height=20)
        canvas.drawString(90, 600, "Paid")
        canvas.acroForm.checkbox(name="paid", checked=True, x=60, y=594)

    lines = read_file(pdf(form)).text.replace("\t", " ").splitlines()
    assert lines == ["IBAN NL12ABCD0123456789", "holder: Zoë Ruiz", "paid: [x] Paid"]


def test_a_sheet_is_read_as_it_shows_its_cells():
    cells = [[datetime.datetime(2026, 5, 14), 0.19, 0.1 + 0.2, 417, 99.595, True]]
    formats = {"B1": "0%", "D1": "00000", "E1": "#,##0.00\\ [$€-407]"}
    text = read_file(files.sheet(cells, formats), "a.xlsx").text
    assert text.split("\t") == ["2026-05-14", "19%", "0.3", "00417", "99.60 €", "True"]


def test_html_loses_its_entities_in_any_encoding():
    page = '<meta charset="windows-1252"><p>Müller &amp; Söhne&nbsp;€5<dl><dt>Total<dd>9</dl>'
    assert read_file(page.encode("cp1252"), "a.htm").text.split() == [
        "Müller",
        "&",
        "Söhne",
        "€5",
        "Total",
        "9",
    ]


def stamped(canvas):
    canvas.drawImage(ImageReader(scan()), 0, 400, 595, 240)
    canvas.drawString(60, 780, "Received by the post room")


@pytest.mark.parametrize(
    ("name", "make", "unread"),
    [
        ("a.pdf", lambda: pdf(LINES, scan()), "page 2 of a.pdf"),
        ("a.pdf", lambda: pdf(LINES, stamped), "page 2 of a.pdf"),
        ("a.docx", lambda: files.word(picture=scan()), "image1.png in a.docx"),
        ("a.eml", lambda: files.mail(pdf=pdf(LINES), bin=b"\xff\0"), "a.bin in a.eml"),
        ("a.xlsx", lambda: files.sheet([*LINES, ["Change", "=D10-D9"]]), "B11 in the sheet"),
    ],
)
def test_what_was_not_read_sends_the_answer_to_review(name, make, unread):
    file = read_file(make(), name, policy=NO_OCR)
    report = Cove(ScriptedModel([GOOD])).run("Extract it.", schema=Invoice, context=file)
    assert (report.verdict, [fault.code for fault in report.faults]) == (
        "review",
        ["unread_source"],
    )
    assert unread in report.faults[0].message


def test_a_blank_back_and_a_logo_are_not_missed():
    back, logo = Image.new("RGB", (600, 800), "white"), Image.new("RGB", (200, 80))
    assert not read_file(pdf(LINES, back), policy=NO_OCR).unread
    assert not read_file(files.word(picture=logo), policy=NO_OCR).unread


def test_a_stamped_scan_after_a_page_of_text_is_read_by_ocr():
    file = read_file(pdf([["Cover letter"]], stamped), "a.pdf")
    assert file.text.count("post room") == 1
    assert check(file).verdict == "pass"
    assert place_of_total(file)["box"] == pytest.approx([460, 377, 490, 389], abs=6)


@pytest.mark.parametrize("degrees", [2.5, 90])
def test_a_turned_or_tilted_photo_keeps_its_lines(degrees):
    photo = scan().rotate(degrees, Image.BICUBIC, expand=True, fillcolor="white")
    file = read_file(saved(photo, "JPEG", quality=90), "a.jpg")
    assert check(file).verdict == "pass"
    assert [fault.suggestion for fault in check(file, total=120).faults] == ["99.60"]


def test_a_model_gets_each_page_upright_and_in_a_format_that_providers_take():
    pages = [Image.new("1", (30, 40)), Image.new("CMYK", (50, 60))]
    exif = Image.Exif()
    exif[0x0112] = 6
    images = [
        saved(pages[0], "TIFF", save_all=True, append_images=pages[1:]),
        saved(Image.new("RGB", (70, 80)), "BMP"),
        saved(Image.new("RGB", (20, 10)), "JPEG", exif=exif),
    ]
    found = [
        (one.media_type[6:], one.size)
        for image in images
        for one in read_file(image, "a.tif").images
    ]
    assert found == [("png", (30, 40)), ("png", (50, 60)), ("png", (70, 80)), ("jpeg", (10, 20))]


def test_a_model_that_reads_only_text_gets_the_words_of_an_image():
    words = [("Total due 99.60", (0, 0, 90, 10))]
    model, policy = ScriptedModel(["99.60"]), Policy(ocr=lambda _: words, send_images=False)
    Cove(model, policy=policy).run("What is the total?", images=[saved(scan(), "PNG")])
    assert "Total due 99.60" in model.requests[0].messages[-1]["content"]


def bomb():
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", b" " * 2_000_000)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda: pdf(*[LINES] * 3), "3 pages, past the limit of 2"),
        (
            "a.tif",
            lambda: saved(
                scan(), "TIFF", save_all=True, compression="tiff_lzw", append_images=[scan()] * 2
            ),
            "3 pages",
        ),
        ("a.docx", bomb, "max_unpacked_bytes"),
        ("a.pdf", lambda: rewritten(pdf(LINES), lambda writer: writer.encrypt("x")), "password"),
        ("a.pdf", lambda: pdf(scan()), "`ocr` extra"),
        ("a.xlsx", lambda: files.sheet()[:900], "cannot be read"),
        ("a.doc", lambda: b"\xd0\xcf\x11\xe0", "old format"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(name, make, cause):
    with pytest.raises(UsageError, match=cause):
        read_file(make(), name, policy=Policy(ocr=False, max_pages=2, max_unpacked_bytes=10**6))
