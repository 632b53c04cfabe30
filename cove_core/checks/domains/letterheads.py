"""What the lines of a letterhead look like, for the domains. Patterns are for lower-case text."""

import re
from collections.abc import Iterator
from functools import cache

from cove_core import locales
from cove_core.checks.fields.document import Document
from cove_core.text.folding import Place, fold

_PIECE = re.compile(r"[^\s,()]+")
_MOST_FORM_PIECES = 4
_ORDINARY_WORDS = frozenset({"company", "private", "andcompany", "unlimited"})
HOUSE_NUMBER = re.compile(r"\W*(?:no\W{0,3})?(?:[a-z]-)?[a-z]{0,2}-?\d{1,4}[a-z]?\b")
POSTCODE = re.compile(
    r"(?<![\w-])(?:[a-z]{1,2}-)?(?=[a-z]{0,2}+\d)(?<!lot )(?<!box )(?<!suite )"
    r"(?:\d{5}(?:-\d{4})?(?! [\w ]{1,24} (?:road|rd|street|st|avenue|ave|drive|blvd)\b)"
    r"|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}|[a-z]\d[a-z] \d[a-z]\d|(?<=[a-z] )\d{4,6}(?=\W{0,3}$)"
    r")(?![\w-])"
)

CONTACT = re.compile(
    r"""(?<!\w)(?:
        (?:tel(?:ephone|efono?)?|tél|phone|ph|fax|mobile(?=[ ]?[:/\d+])|h/?p|whatsapps?|e-?mail|www
          |https?|gst|vat|ust|abn|brn|(?:co|company)\W{0,2}(?:reg|no)|reg|cashier|(?:bill|ship)[ ]to
          |(?:tax[ ]?|simplified[ ]tax[ ])?invoice|receipt|rechnung|factur[ae]|date
          |total(?=\W{0,3}\d))\b
      | [\w.]{1,40}+@\w{1,40}\.                             # an e-mail address
      | [a-z]{0,2}+\d{7}                                    # a registration number
      | (?=[\d(+])(?:
            \+\d\d | \(?\d{2,4}\)?[- ]{1,3}\d{3,4}[- ]?\d{4}\b  # a phone number
          | \d{5}(?:-|\d[- ])[a-z]\b(?!\.)                  # a shorter registration number
          | \d\d?[/.-]\d\d?[/.-](?:20)?\d\d\b(?!,) | \d\d?[ ][a-z]{3}[ ]20\d\d | \d\d?:\d\d
          | (?<!\.)\d{1,6}\.\d\d(?![\w.,])                  # a price
        )
    )""",
    re.VERBOSE,
)
"""Where a name or an address ends: contact details, a registration number, a date, a price."""


@cache
def building_pattern() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{_any_of('building_words')})\b")


@cache
def street_pattern() -> re.Pattern[str]:
    whole = f"{_any_of('building_words')}|{_any_of('street_words')}"
    return re.compile(rf"\b(?:{whole})\b|(?:{_any_of('street_endings')})\.? ?\d")


def is_title(line: str) -> bool:
    return fold(line).rstrip("0123456789") in locales.listed("document_titles")


def legal_form_in(document: Document, start: int, end: int) -> Place | None:
    return next(legal_forms_in(document, start, end), None)


def legal_forms_in(document: Document, start: int, end: int) -> Iterator[Place]:
    return ((start + first, start + last) for first, last in _legal_forms(document[start, end]))


def _legal_forms(text: str) -> Iterator[Place]:
    """A short form such as "AB" counts only with dots, or in capitals after a name that is not."""
    pieces = list(_PIECE.finditer(text))
    folded, (sure, short), at = [fold(piece[0]) for piece in pieces], _forms(), 0
    while at < len(pieces):
        if folded[at] not in _openings():
            at += 1
            continue
        written, size = pieces[at][0], 1
        numbers_something = folded[at + 1 : at + 2] and folded[at + 1].isdigit()  # "Lot P.T. 28"
        stands_out = "." in written[:-1] or (
            at and written.isupper() and pieces[at - 1][0].istitle()
        )
        for count in range(min(_MOST_FORM_PIECES, len(pieces) - at), 0, -1):
            form = "".join(folded[at : at + count])
            is_whole = folded[at + count - 1] and (count == 1 or len(form) > 4)
            if is_whole and (
                form in sure or (stands_out and not numbers_something and form in short)
            ):
                yield pieces[at].start(), pieces[at + count - 1].end()
                size = count
                break
        at += size


@cache
def _forms() -> tuple[frozenset[str], frozenset[str]]:
    known = frozenset(locales.table("general")["legal_forms"]) - _ORDINARY_WORDS
    listed = map(fold, locales.listed("legal_forms"))
    return frozenset([*listed, *(form for form in known if len(form) > 3)]), known


@cache
def _openings() -> frozenset[str]:
    """What the first word of a form can be."""
    forms = frozenset.union(*_forms())
    return frozenset(form[:size] for form in forms for size in range(1, len(form) + 1))


def _any_of(key: str) -> str:
    return "|".join(sorted(locales.listed(key)))
