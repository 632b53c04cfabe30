"""A whole HTML file, which loads nothing and runs only its own script."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from cove_core.html_view.elements import Html, join, tag

_PACKAGE = "cove_core.html_view"


def page(title: str, body: Html, script: Html | None = None, own_style: Html | None = None) -> str:
    style = join(asset(_PACKAGE, "report.css"), asset(_PACKAGE, "page.css"), own_style)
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


def asset(package: str, name: str) -> Html:
    return Html(files(package).joinpath(name).read_text("ascii"))


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
