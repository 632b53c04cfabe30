"""One report as HTML, for a file or a notebook. The review page of a batch is built from it."""

from cove_core.html_view.answer_rows import Shown
from cove_core.html_view.elements import Html, join, tag
from cove_core.html_view.frame import asset, page
from cove_core.html_view.source_pane import Material
from cove_core.html_view.view import Size, View

__all__ = ["Material", "in_file", "notebook_cell", "report_page"]

_IN_NOTEBOOK = Size(rows=100, chars=8_000)
_IN_FILE = Size(rows=2_000, chars=100_000)


def notebook_cell(report: Shown, material: Material) -> str:
    style = Html(" ".join(asset(__name__, "report.css").split()))
    return str(join(tag("style", "", style), View(report, material, _IN_NOTEBOOK).html()))


def report_page(report: Shown, material: Material) -> str:
    heading = tag("h1", "", "COVE report")
    return page("COVE report", tag("main", "alone", heading, in_file(report, material)))


def in_file(report: Shown, material: Material) -> Html:
    return View(report, material, _IN_FILE).html()
