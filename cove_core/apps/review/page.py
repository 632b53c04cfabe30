"""The page on which a person reviews a batch."""

import json
from collections.abc import Iterable

from cove_core.apps.review.answers import Result
from cove_core.html_view import in_file
from cove_core.html_view.elements import Html, as_text, join, tag
from cove_core.html_view.frame import asset, page
from cove_core.records import rounded

_PACKAGE = "cove_core.apps.review"


def review_page(name: str, results: Iterable[Result]) -> str:
    """Each answer waits in a <template>, so the browser lays out only the one on show."""
    answers = map(_template, sorted(results, key=lambda result: result.report.confidence))
    body = join(
        asset(_PACKAGE, "review.html"), tag("div", "", answers, id="answers", data_name=name)
    )
    return page(f"Review of {name}", body, asset(_PACKAGE, "review.js"))


def is_review_page(content: bytes) -> bool:
    return b"<title>Review of " in content and b"<template data-key=" in content


def _template(result: Result) -> Html:
    report = result.report
    return tag(
        "template",
        "",
        in_file(report, result.material),
        data_key=result.key,
        data_answer=result.answer,
        data_id=as_text(result.id),
        data_verdict=report.verdict,
        data_confidence=f"{rounded(report.confidence):.2f}",
        data_value=json.dumps(report.raw if report.data is None else report.data, indent=2),
    )
