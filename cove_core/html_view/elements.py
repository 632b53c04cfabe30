"""HTML built so that every string is text, unless this module made it."""

import html
import json
import re
from collections.abc import Iterable
from typing import Any, TypeAlias

# Control characters, lone surrogates, and the marks that reorder the text after them.
_HIDDEN = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Html(str):
    """Finished markup. Any operation on it gives a plain string, which is escaped again."""


Content: TypeAlias = "str | Iterable[Content] | None"


def join(*children: Content) -> Html:
    return Html("".join(map(_render, children)))


def tag(name: str, style: str = "", /, *children: Content, **attributes: object) -> Html:
    """An element. Each word of `style` is a class, prefixed so that no host's CSS meets it."""
    classes = " ".join(f"cove-{word}" for word in style.split())
    written = "".join(
        f' {key.replace("_", "-")}="{_render(str(value))}"'
        for key, value in {"class": classes or None, **attributes}.items()
        if value is not None
    )
    return Html(f"<{name}{written}>{join(children)}</{name}>")


def block(style: str, content: Content) -> Html:
    # Without the <span>, the parser would drop a newline at the start.
    return tag("pre", style, tag("span", "", content), dir="auto")


def as_text(value: Any) -> str:
    if isinstance(value, str) and value.strip():
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}… ({len(text) - limit:,} more characters)"


def _render(content: Content) -> str:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return html.escape(_HIDDEN.sub(lambda found: ascii(found[0])[1:-1], content))
    return join(*content) if content else ""
