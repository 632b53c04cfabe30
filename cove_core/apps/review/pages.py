"""Whole outputs: a notebook's cell, one report's file, and the review page of a batch."""

import json
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files

from cove_core.apps.review.markup import Html, as_text, join, tag
from cove_core.apps.review.results import Result
from cove_core.apps.review.source import Material
from cove_core.apps.review.view import Size, View
from cove_core.report import Report, source_of
from cove_core.text.source import Context, Source

_IN_NOTEBOOK = Size(rows=100, chars=8_000)
_IN_FILE = Size(rows=2_000, chars=100_000)


def notebook_cell(report: Report) -> str:
    material = Material(*source_of(report))
    style = Html(" ".join(_asset("report.css").split()))
    return str(join(tag("style", "", style), View(report, material, _IN_NOTEBOOK).html()))


def report_page(report: Report, context: Context | None) -> str:
    passages, question = source_of(report)
    material = Material(passages if context is None else Source(context).passages, question)
    view = View(report, material, _IN_FILE).html()
    return _page("COVE report", tag("main", "alone", tag("h1", "", "COVE report"), view))


def review_page(name: str, results: Iterable[Result]) -> str:
    """Each answer waits in a <template>, so the browser lays out only the one on show."""
    answers = map(_template, sorted(results, key=lambda result: result.report.confidence))
    body = join(_asset("review.html"), tag("div", "", answers, id="answers", data_name=name))
    return _page(f"Review of {name}", body, _asset("review.js"))


def _template(result: Result) -> Html:
    report = result.report
    return tag(
        "template",
        "",
        View(report, result.material, _IN_FILE).html(),
        data_key=result.key,
        data_answer=result.answer,
        data_id=as_text(result.id),
        data_verdict=report.verdict,
        data_confidence=f"{report.confidence:.2f}",
        data_value=json.dumps(report.raw if report.data is None else report.data, indent=2),
    )


def _page(title: str, body: Html, script: Html | None = None) -> str:
    style = join(_asset("report.css"), _asset("page.css"))
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}"
    if script:
        policy += f"; img-src data:; script-src {_hash(script)}"
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', '', title)}{tag('style', '', style)}</head>"
        f"<body>{body}{tag('script', '', script) if script else ''}</body></html>\n"
    )
    # As ASCII it survives being saved in any encoding.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _asset(name: str) -> Html:
    return Html(files("cove_core.apps.review").joinpath(name).read_text("ascii"))


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
