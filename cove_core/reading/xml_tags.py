"""Parse the XML tags in a reply. What is no well-formed markup is escaped first, and stays text."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cove_core.reading.parsed import Unreadable, cut_off, too_deep

_LINE_BREAK = "br"
_MARKUP = re.compile(
    r"""<!\[CDATA\[.*?(?:\]\]>|\Z) | (?P<ignored><!--.*?(?:-->|\Z)|<\?xml\s[^<>]*+>)
      | (?P<entity><!ENTITY\s)
      | <(?P<closes>/?)(?P<name>[^\W\d][\w.:-]*+)
        (?:\s++[\w.:-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))*+\s*+(?P<empty>/?)>""",
    re.DOTALL | re.VERBOSE,
)
_FOREIGN_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d++|#x[\da-fA-F]++);)(?:\w++;)?")
_LONE_TAG = re.compile(r"""</?([^\W\d][\w.-]*+)(?:\s++name="([^"<]*+)")?""")
_GENERIC_TAGS = ("parameter", "param", "field", "property", "invoke")


@dataclass(slots=True)
class Element:
    name: str
    attributes: dict[str, str]
    parts: list["str | Element"]
    opening: str = ""
    closing: str = ""

    @property
    def children(self) -> list["Element"]:
        return [part for part in self.parts if isinstance(part, Element)]

    @property
    def lone_tags(self) -> list[str]:
        """The names of the tags directly inside it that are broken or have no partner."""
        texts = (part for part in self.parts if isinstance(part, str))
        found = (given or tag for text in texts for tag, given in _LONE_TAG.findall(text))
        return [name for name in found if name != _LINE_BREAK]

    @property
    def content(self) -> str:
        """Its text, with any tags in it as they were written."""
        return "".join(
            part if isinstance(part, str) else part.opening + part.content + part.closing
            for part in self.parts
        )


def parse_tags(text: str, max_depth: int) -> tuple[Element, str | None]:
    """One element round all of a text, and the name of the outermost tag that is left open."""
    from xml.parsers.expat import ExpatError

    from defusedxml.expatbuilder import parseString

    markup, left_open = _paired(text, max_depth)
    pieces, at = ["<reply>"], 0
    for mark in markup:
        kept = _mend_ampersands(mark[0]) if mark["name"] else "" if mark["ignored"] else mark[0]
        pieces += [_as_text(text[at : mark.start()]), kept]
        at = mark.end()
    try:
        document = parseString("".join([*pieces, _as_text(text[at:]), "</reply>"]), False)
    except (ExpatError, UnicodeError) as error:
        cause = str(error).partition(":")[0]
        raise Unreadable("unreadable", f"The XML is broken: {cause}.") from error
    openings = (mark for mark in markup if mark["name"] and not mark["closes"])
    return Element("", {}, _parts(document.documentElement, openings)), left_open


def _paired(text: str, max_depth: int) -> tuple[list[re.Match[str]], str | None]:
    """The markup, without the tags that have no partner."""
    kept: list[re.Match[str]] = []
    opened: list[re.Match[str]] = []
    counts: Counter[str] = Counter()
    for mark in _MARKUP.finditer(text):
        name = mark["name"]
        if mark["entity"]:
            message = "XML entities are not expanded, since they can grow without limit."
            raise Unreadable("limit_exceeded", message, mark.start())
        if not name and not mark[0].endswith(("-->", "]]>", "?>")):
            raise cut_off(text, "inside a comment or a CDATA section")
        if not name or mark["empty"]:
            kept.append(mark)
        elif mark["closes"] and counts[name]:
            while (opening := opened.pop())["name"] != name:
                counts[opening["name"]] -= 1
            counts[name] -= 1
            kept += [opening, mark]
        elif not mark["closes"] and name != _LINE_BREAK:
            opened.append(mark)
            counts[name] += 1
            if len(opened) > max_depth:
                raise too_deep(max_depth, mark.start())
    return sorted(kept, key=re.Match.start), opened[0]["name"] if opened else None


def _as_text(text: str) -> str:
    return _mend_ampersands(text).replace("<", "&lt;").replace(">", "&gt;")


def _mend_ampersands(text: str) -> str:
    """XML allows neither a bare & nor HTML's names, such as &nbsp;."""
    return _FOREIGN_AMPERSAND.sub(lambda found: html.escape(html.unescape(found[0])), text)


def _parts(node: Any, openings: Iterator[re.Match[str]]) -> list[str | Element]:
    parts: list[str | Element] = []
    for child in node.childNodes:
        if child.nodeType != child.ELEMENT_NODE:
            parts.append(child.data)
            continue
        opening, attributes = next(openings), dict(child.attributes.items())
        name = child.tagName.rpartition(":")[2]
        if name in _GENERIC_TAGS:
            name = attributes.pop("name", name)
        closing = "" if opening["empty"] else f"</{child.tagName}>"
        parts.append(Element(name, attributes, _parts(child, openings), opening[0], closing))
    return parts
