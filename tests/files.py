"""Invoices in the files that people have."""

from email.message import EmailMessage
from io import BytesIO

import docx
import openpyxl
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

COLUMNS = (60, 260, 360, 460)


def lines_of(vendor="Larkfield Tools Ltd", number="LT-88213"):
    return [
        [vendor],
        ["Invoice no:", number],
        ["Date:", "14 May 2026"],
        ["Item", "Quantity", "Price", "Amount"],
        ["Hand saw", "3", "18.00", "54.00"],
        ["Wood chisel", "4", "7.25", "29.00"],
        ["Subtotal", "", "", "83.00"],
        ["VAT", "", "", "16.60"],
        ["Total due", "", "", "99.60"],
        ["Cash", "", "", "120.00"],
    ]


LINES = lines_of()


def saved(thing, *arguments, **options):
    thing.save(file := BytesIO(), *arguments, **options)
    return file.getvalue()


def scan(lines=LINES, scale=1.5):
    image = Image.new("RGB", (int(595 * scale), int((60 + 18 * len(lines)) * scale)), "white")
    font = ImageFont.load_default(12 * scale)
    for row, cells in enumerate(lines):
        for x, cell in zip(COLUMNS, cells, strict=False):
            ImageDraw.Draw(image).text((x * scale, (30 + 18 * row) * scale), cell, "black", font)
    return image


def print_on(canvas, lines):
    """Column by column, so that the order in the file is not the reading order."""
    for column, x in enumerate(COLUMNS):
        for row, cells in enumerate(lines):
            canvas.drawString(x, 780 - 18 * row, "".join(cells[column : column + 1]))


def pdf(*pages, **options):
    """A page is lines of cells, a picture, or a function that draws it."""
    canvas = Canvas(file := BytesIO(), **options)
    for page in pages:
        if isinstance(page, Image.Image):
            height = 595 * page.height / page.width
            canvas.drawImage(ImageReader(page), 0, 800 - height, 595, height)
        else:
            page(canvas) if callable(page) else print_on(canvas, page)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def word(lines=LINES, picture=None):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = lines[0][0]
    table = document.add_table(0, 4)
    for cells in lines[1:]:
        for cell, text in zip(table.add_row().cells, cells, strict=False):
            cell.text = text
    if picture:
        document.add_picture(BytesIO(saved(picture, "PNG")))
    return saved(document)


def sheet(lines=LINES, formats=()):
    book = openpyxl.Workbook()
    for cells in lines:
        book.active.append([cell if cell != "" else None for cell in cells])
    for address, number_format in dict(formats).items():
        book.active[address].number_format = number_format
    return saved(book)


def html(lines=LINES):
    rows = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) for cells in lines[1:])
    return f"<html><style>p {{}}</style><h1>{lines[0][0]}</h1><table>{rows}</table></html>".encode()


def mail(**attachments):
    message = EmailMessage()
    message["Subject"] = "Our invoice, with thanks from Zoë"
    message.set_content("Please see the attachment.", cte="base64")
    for suffix, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=f"a.{suffix}")
    return bytes(message)
