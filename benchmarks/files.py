"""Time and memory for a long PDF: python -m benchmarks.files"""

import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from statistics import median

import pdfplumber
from reportlab.pdfgen.canvas import Canvas

from benchmarks import tables
from cove_core import Cove, Policy, read_file, verify

ROWS_ON_A_PAGE = 20
ROUNDS = 3
RULES = Policy(semantic=False, window=4096)
_ITEM = {"properties": {"sku": {"type": "string"}, "amount": {"type": "number"}}}
SCHEMA = {"type": "object", "properties": {"items": {"type": "array", "items": _ITEM}}}


def order(pages: int) -> tuple[bytes, list[dict]]:
    items = [{"sku": f"K-{10_000 + n}", "amount": 10.25 + n} for n in range(pages * ROWS_ON_A_PAGE)]
    canvas = Canvas(file := BytesIO())
    for start in range(0, len(items), ROWS_ON_A_PAGE):
        own = items[start : start + ROWS_ON_A_PAGE]
        rows = [(x["sku"], "Steel bracket, zinc plated", f"{x['amount']:.2f}") for x in own]
        for line, cells in enumerate([("Sku", "Description", "Amount"), *rows]):
            for x, cell in zip((60, 180, 440), cells, strict=True):
                canvas.drawString(x, 780 - 18 * line, cell)
        canvas.showPage()
    canvas.save()
    return file.getvalue(), items


def copyist(messages: list[dict]) -> str:
    """It stands in for a model, so that only COVE's own work is timed."""
    rows = [line.split("\t") for line in messages[-1]["content"].splitlines() if line[:2] == "K-"]
    return json.dumps({"items": [{"sku": row[0], "amount": float(row[2])} for row in rows]})


def words_alone(content: bytes) -> None:
    with pdfplumber.open(BytesIO(content)) as pdf:
        for page in pdf.pages:
            page.extract_words()
            page.close()


def seconds(job, *arguments) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def measure(pages: int) -> list[str]:
    def check(content: bytes, items: list[dict]) -> None:
        verify({"items": items}, SCHEMA, context=read_file(content), policy=RULES)

    check(*order(1))  # so that imports count in nothing
    content, items = order(pages)
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    report = Cove(copyist, policy=RULES).run(
        "Extract it.", schema=SCHEMA, context=read_file(content)
    )
    whole = time.process_time() - start
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    ratios = [seconds(check, content, items) / seconds(words_alone, content) for _ in range(ROUNDS)]
    return [
        str(pages),
        f"{len(items):,}" if report.data == {"items": items} else "no",
        str(len(report.calls)),
        f"{whole:.1f}",
        f"{megabytes:.0f}",
        f"{median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})",
    ]


if __name__ == "__main__":
    titles = ("Pages", "Rows, once each", "Parts", "Processor seconds", "Added MB", "× pdfplumber")
    print(*tables.heading(*titles), sep="\n")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        print(*(tables.row(*cells) for cells in fresh.map(measure, (10, 100))), sep="\n")
