"""The page on which a person reviews a batch."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

from cove_core.apps.batch.rows import Row
from cove_core.apps.batch.saved_ocr import read_with_saved_ocr
from cove_core.apps.review.answers import Failure, Result
from cove_core.engine.verification import verify
from cove_core.html_view import in_file
from cove_core.html_view.elements import Html, as_text, join, tag
from cove_core.html_view.frame import asset, page
from cove_core.html_view.source_pane import Material
from cove_core.policy import Policy
from cove_core.records import rounded
from cove_core.report import Report
from cove_core.text.source import Source

_PACKAGE = "cove_core.apps.review"
_SCRIPTS = "state values spellings decisions drawing source list editor rows table actions start"
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)
_MOST_BYTES = 150_000_000
"""Past this, the remaining answers show the text of their pages in place of pictures."""
_RULES_ALONE = Policy(semantic=False)


def review_page(
    name: str, results: Iterable[Result], failures: list[Failure], rows: Mapping[str, Row]
) -> str:
    """Each answer waits in a <template>, so the browser lays out only the one on show."""
    answers, size = [], 0
    for number, result in sorted(enumerate(results), key=lambda pair: pair[1].report.confidence):
        material = _material(result, rows.get(result.key))
        answers.append(_template(result, number, replace(material, shows_pages=size < _MOST_BYTES)))
        size += len(answers[-1])
    errors = (tag("template", "", data_id=as_text(f.id), data_cause=f.cause) for f in failures)
    body = join(
        asset(_PACKAGE, "review.html"),
        tag("div", "", answers, id="answers", data_name=name),
        tag("div", "", errors, id="failures"),
    )
    # A file that loads nothing cannot import, so the modules are joined in their order.
    modules = map(partial(asset, _PACKAGE), (f"scripts/{name}.js" for name in _SCRIPTS.split()))
    script = Html('"use strict";\n' + _MODULE_SYNTAX.sub("", "\n".join(modules)))
    return page(f"Review of {name}", body, script, asset(_PACKAGE, "review.css"))


def is_review_page(content: bytes) -> bool:
    return b"<title>Review of " in content and b"<template data-key=" in content


def _material(result: Result, row: Row | None) -> Material:
    if result.source:
        return Material(Source(result.source["passages"]).passages, result.source["question"])
    if row is None:
        return Material()
    if row.file is None:
        prompt = row.fields.get("prompt", "")
        return Material(Source(row.fields.get("context", prompt)).passages, prompt)
    read = read_with_saved_ocr(row.file, row.id, _RULES_ALONE, result.ocr)
    images = [picture.passage(_RULES_ALONE, image=at) for at, picture in enumerate(read.images)]
    return Material([*read.passages, *images])


def _template(result: Result, number: int, material: Material) -> Html:
    report = result.report
    return tag(
        "template",
        "",
        in_file(_with_places(report, material), material),
        data_key=result.key,
        data_number=number,
        data_replaced="" if result.is_replaced else None,
        data_answer=result.answer,
        data_id=as_text(result.id),
        data_verdict=report.verdict,
        data_confidence=f"{rounded(report.confidence):.2f}",
        data_value=json.dumps(report.raw if report.data is None else report.data),
        data_outline=json.dumps(result.outline),
    )


def _with_places(report: Report, material: Material) -> Report:
    """An answer that does not fit its schema was never looked up in its source."""
    if report.evidence or not (material.passages and isinstance(report.data, dict | list)):
        return report
    found = verify(json.dumps(report.data), context=material.passages, policy=_RULES_ALONE)
    return replace(report, evidence=found.evidence)
