"""Check gold and corrupted receipt answers against the text, and against real OCR of the image.

python -m benchmarks.images DATA_FOLDER [--cache FOLDER]
"""

import argparse
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.timing import RULES
from cove_core import Report, verify
from cove_core.apps.evaluation.intervals import bootstrap
from cove_core.cases.ocr import rapid_ocr
from cove_core.policy import Ocr
from cove_core.text.dates import find_dates
from cove_core.text.folding import fold
from cove_core.text.numbers import find_numbers

Row = dict[str, Any]
Outcomes = dict[str, list[tuple[str, bool]]]


def corruptions(row: Row) -> Iterator[tuple[str, Any]]:
    """A field and a wrong value for it, of the kinds that a small model gives."""
    gold, text = row["fields"], row["context"]
    for label in ("CASH", "CHANGE", "SUB.?TOTAL", "GST.{0,6}"):
        match = re.search(label + r"\D{0,12}(\d+\.\d\d)", text)
        if match and float(match[1]) != gold["total"]:
            yield "total", float(match[1])
    yield "total", round(gold["total"] + 1.37, 2)
    yield "date", "2011-01-05"
    if time := re.search(r"\d\d:\d\d(:\d\d)?", text):
        yield "date", time[0]
        yield "date", f"{gold['date']} {time[0]}"
    words = gold["address"].split()
    yield "address", " ".join(words[: len(words) // 2])
    yield "address", " ".join(words[len(words) // 2 :])
    yield "address", f"{gold['company']}, {gold['address']}"
    if phone := re.search(r"TEL.*\d", text):
        yield "address", f"{gold['address']}, {phone[0]}"
    yield "company", f"{gold['company']} {' '.join(words[:4])}"
    yield "company", gold["address"]
    if cashier := re.search(r"CASHIER\s*:\s*([A-Z]{3}.*)", text):
        yield "company", cashier[1]


def is_gold(key: str, suggestion: str, gold: Any) -> bool:
    if key == "total":
        return any(float(v) == gold for number in find_numbers(suggestion) for v in number.values)
    if key == "date":
        days = {day for found in find_dates(gold) for day in found.values}
        return any(days.intersection(found.values) for found in find_dates(suggestion))
    return fold(suggestion) == fold(gold)


def measure(rows: list[Row], check: Callable[[Row, Row], Report]) -> Outcomes:
    outcomes: Outcomes = defaultdict(list)
    for row in rows:
        gold = row["fields"]
        outcomes["gold answers that pass"].append((row["id"], check(row, gold).verdict == "pass"))
        for key, value in corruptions(row):
            faults = [f for f in check(row, {**gold, key: value}).faults if f.path == key]
            is_mended = any(is_gold(key, f.suggestion or "", gold[key]) for f in faults)
            outcomes["corrupted fields named"].append((row["id"], bool(faults)))
            outcomes["with the gold as suggestion"].append((row["id"], is_mended))
    return outcomes


def cached_ocr(folder: Path | None) -> Ocr:
    @cache
    def ocr(content: bytes) -> Any:
        if folder is None:
            return rapid_ocr(content)
        path = folder / f"{hashlib.sha256(content).hexdigest()}.json"
        if not path.exists():
            path.write_text(json.dumps(rapid_ocr(content)))
        return json.loads(path.read_text())

    return ocr


def show(title: str, outcomes: Outcomes) -> None:
    print(title)
    for name, pairs in outcomes.items():
        share = bootstrap(pairs, lambda some: fmean(ok for _, ok in some), lambda pair: pair[0])
        print(f"  {name}: {sum(ok for _, ok in pairs)} of {len(pairs)}, {share:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the OCR between runs")
    arguments = parser.parse_args()
    tasks, policy = arguments.data / "tasks", replace(RULES, ocr=cached_ocr(arguments.cache))

    def read(name: str) -> list[Row]:
        return [json.loads(line) for line in (tasks / name).read_text("utf-8").splitlines()]

    def check(row: Row, answer: Row, **source: Any) -> Report:
        source = {"policy": RULES} | source
        return verify(json.dumps(answer), row["schema"], question=row["question"], **source)

    def against_text(row: Row, answer: Row) -> Report:
        return check(row, answer, context=row["context"])

    def against_image(row: Row, answer: Row) -> Report:
        return check(row, answer, images=[tasks / row["image"]], policy=policy)

    show("Receipts, against the text", measure(read("receipts.jsonl"), against_text))
    show("Receipts, against OCR", measure(read("receipt_images.jsonl"), against_image))

    charts: Outcomes = defaultdict(list)
    for row in read("chartqa.jsonl"):
        images = [tasks / row["image"]]
        report = verify(row["answers"][0], question=row["question"], images=images, policy=policy)
        for verdict in ("pass", "unchecked", "review"):
            charts[verdict].append((row["id"], report.verdict == verdict))
    show("Gold answers about charts, against OCR", charts)


if __name__ == "__main__":
    main()
