"""Text and HTML."""

import io
import re

from cove_core.cases.source_file import SourceFile
from cove_core.errors import UsageError, needs_extra
from cove_core.text.source import Passage


def read_text(content: bytes, name: str) -> SourceFile:
    return of_text(decode(content, name), name)


def read_html(content: bytes | str, name: str) -> SourceFile:
    """What a browser shows, with a tab between cells."""
    with needs_extra("office"):
        from bs4 import UnicodeDammit
        from inscriptis import get_text
        from inscriptis.css_profiles import CSS_PROFILES
        from inscriptis.model.config import ParserConfig

    styles = CSS_PROFILES["relaxed"]
    styles = styles | dict.fromkeys(("dt", "dd", "address", "fieldset"), styles["div"])
    markup = UnicodeDammit(content, user_encodings=["utf-8"], is_html=True).unicode_markup  # type: ignore[arg-type]
    text = get_text(markup or "", ParserConfig(css=styles, table_cell_separator="\t"))
    lines = ("\t".join(cell.strip() for cell in line.split("\t")) for line in text.split("\n"))
    return of_text(re.sub(r"\n{3,}", "\n\n", "\n".join(map(_filled, lines))).strip("\n"), name)


def _filled(line: str) -> str:
    return line if line.strip() else ""


def of_text(text: str, name: str) -> SourceFile:
    return SourceFile([Passage(text, {"file": name})] if text.strip() else [])


def decode(content: bytes, name: str) -> str:
    """UTF-8, with or without a byte-order mark, and with every line ending as a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise not_utf8(name) from error


def not_utf8(name: str) -> UsageError:
    return UsageError(f"{name} is not UTF-8 text. Save it as plain text in UTF-8.")
