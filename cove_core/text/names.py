"""Names of people, places and companies."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cove_core import locales
from cove_core.text.folding import MARKS, UNSPACED, fold
from cove_core.text.scanning import scan

_MOST_FORM_WORDS = 4


class Name(NamedTuple):
    start: int
    end: int
    legal_form: str = ""
    """Folded: "sl" for "Alfa S.L."."""


def find_names(text: str, start: int = 0, end: int | None = None) -> Iterator[Name]:
    """Runs of capitalised words, and names in other scripts that have a legal form."""
    for match in scan(_name_pattern(), text, start, end):
        yield Name(*match.span(), split_legal_form(match[0])[1])


def name_at(text: str, start: int = 0) -> str:
    """The name that starts at a position, if one does."""
    match = _name_pattern().match(text, start)
    return match[0] if match else ""


def split_legal_form(name: str) -> tuple[str, str]:
    """The name without its legal form, and that form folded: ("Alfa", "sl") for "Alfa S.L."."""
    if not name.isascii():
        for form in _unspaced_forms():
            if (bare := name.removesuffix(form).removeprefix(form)) not in (name, ""):
                return bare.strip(), fold(form)
    pieces = name.rsplit(" ", _MOST_FORM_WORDS)
    for at in range(1, len(pieces)):
        if (form := fold("".join(pieces[at:]))) in _forms():
            return " ".join(pieces[:at]).rstrip(" ,&"), form
    return name, ""


@cache
def _forms() -> frozenset[str]:
    listed = map(fold, locales.listed("legal_forms"))
    return frozenset([*locales.table("general")["legal_forms"], *listed])


@cache
def _unspaced_forms() -> list[str]:
    forms = (form for form in locales.listed("legal_forms") if re.match(f"[{UNSPACED}]", form))
    return sorted(forms, key=len, reverse=True)


@cache
def _name_pattern() -> re.Pattern[str]:
    capitals = "".join(filter(str.isupper, map(chr, range(0x2000))))
    word = rf"[{capitals}](?:[^\W{UNSPACED}]|['’{MARKS}]){{0,40}}+"
    joint = rf"[ -]|(?<=\b\w)\. ?| (?:{'|'.join(locales.listed('name_joiners'))}) "
    forms, letters = "|".join(_unspaced_forms()), rf"(?:(?=\w)[{UNSPACED}])"
    return re.compile(
        rf"(?=[{capitals}])(?<![^\W{UNSPACED}])(?<!['’]){word}(?:(?:{joint}){word}){{0,7}}"
        rf"|(?={letters})(?<!{letters})"
        rf"(?:(?:{forms}) ?{letters}{{1,20}}|{letters}{{1,20}}?(?:{forms}))"
    )
