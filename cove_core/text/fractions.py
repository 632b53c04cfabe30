"""Parts of a whole: "1 1/2", "¾" and "31 cents"."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from cove_core.text.scanning import scan

_FRACTION = re.compile(
    r"""(?=[\d¼-¾⅓-⅞])(?<![\d/.,])(?:
          (?:(?P<whole>\d{1,3})[ ]?)?(?P<sign>[¼-¾⅓-⅞])
        | (?:(?P<units>\d{1,3})[ ])?(?P<above>\d)/(?P<below>[2-8]|16)(?![\d/])
        | (?P<cents>\d\d?)(?:[ ]?(?:cents?|pence)\b|¢|p\b)
    )""",
    re.VERBOSE,
)


def find_fractions(
    text: str, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int, tuple[Decimal, ...]]]:
    """The start, end and readings of each: to three places and to two, as a third is rounded."""
    for match in scan(_FRACTION, text, start, end):
        if match["sign"]:
            part = Decimal(unicodedata.numeric(match["sign"]))
        else:
            part = Decimal(match["above"] or match["cents"]) / int(match["below"] or 100)
        value = int(match["whole"] or match["units"] or 0) + part
        yield *match.span(), tuple(dict.fromkeys((round(value, 3), round(value, 2))))
