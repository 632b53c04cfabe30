"""Addresses, links, versions and codes, which must be copied exactly."""

import re
from collections.abc import Iterator

from rapidfuzz import fuzz, process
from rapidfuzz.distance import DamerauLevenshtein

from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.splitting import Claim
from cove_core.text.scanning import scan
from cove_core.text.source import Source

_IDENTIFIER = re.compile(
    r"""(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}
      | (?<=://)[^\s"'<>()\[\]*`\\]{0,300}\w
      | (?<![\d.])\d{1,2}\.\d\.\d{1,3}(?!\.?\d)""",
    re.X,
)
_LONGEST_SEARCHED = 1_000_000
_PIECE = re.compile(r"\S+")
_CODE = re.compile(
    r"(?<![\w.-])(?=[\w-]{0,39}\d)(?=[\w-]{0,39}[A-Za-z])[A-Za-z\d][A-Za-z\d-]{1,39}(?![\w-])"
)
_MEASURE = re.compile(r"\d+-?[a-z][a-z-]*|\d+(?:[KMGT]B|[AP]M|[KMB])|[QH]\d")
# A word with a short number, such as COVID-19, is a name that a model may know.
_REFERENCE = re.compile(r"(?![A-Z]+-?\d\d?$)[A-Z\d-]{6,}")
_IN_BACKTICKS = re.compile(r"`([\w./:-]{4,80})`")
_NAME_IN_CODE = re.compile(r"[\w./:-]*[^\W_][./:_-][\w./:-]*\w")
_HINT = re.compile(r"@|://|\.\d\.\d")


def find_identifiers(claim: Claim) -> list[str]:
    if not _HINT.search(claim.text):
        return []
    dates = {figure.text for figure in claim.figures if figure.kind == "date"}
    links = " ".join(re.findall(r"\]\((http[^\s)]+)", claim.text))
    return [text for text in _IDENTIFIER.findall(f"{claim.asserted} {links}") if text not in dates]


def miscopied_codes(claim: Claim, source: Source, question: str) -> Iterator[Doubt]:
    """A code such as QX7P2M, or a name in backticks, that is a slip away from the source's."""
    for code in codes_in(claim.asserted):
        known = source.index(_codes)
        if code.upper() not in known and next(source.find(code), None) is None:
            near = process.extractOne(
                code.upper(),
                [*known],
                scorer=DamerauLevenshtein.distance,
                score_cutoff=1 + len(code) // 6,
            )
            if near or (_REFERENCE.fullmatch(code) and code not in question):
                yield Doubt(
                    "unsupported_name",
                    f'The source does not give "{code}".',
                    near[0] if near else None,
                )
    for name in _IN_BACKTICKS.findall(claim.asserted):
        if next(source.find(name), None) is None and (
            alike := process.extractOne(
                name, source.index(_names), scorer=fuzz.ratio, score_cutoff=55
            )
        ):
            yield Doubt("unsupported_name", f'The source does not give "{name}".', alike[0])


def codes_in(text: str) -> list[str]:
    return [code for code in _CODE.findall(text) if not _MEASURE.fullmatch(code)]


def _codes(source: Source) -> dict[str, None]:
    return dict.fromkeys(code.upper() for code in codes_in(source.text[:_LONGEST_SEARCHED]))


def _names(source: Source) -> list[str]:
    words = (
        word[0].strip("`\"',.()") for word in _PIECE.finditer(source.text, 0, _LONGEST_SEARCHED)
    )
    return [
        word for word in dict.fromkeys(words) if len(word) < 80 and _NAME_IN_CODE.fullmatch(word)
    ]


def unknown_identifiers(texts: list[str], source: Source, question: str) -> Iterator[Doubt]:
    for text in texts:
        if _key(text) not in source.index(_identifiers) and text not in question:
            yield Doubt("unsupported_name", f'The source does not give "{text}".')


def _identifiers(source: Source) -> set[str]:
    """A link may come from a passage's metadata, or stand without its "https://"."""
    text = " ".join([source.text, *(str(passage.metadata) for passage in source.passages)])
    bare = (word[0].strip(".,;:()\"'/") for word in scan(_PIECE, text) if "." in word[0])
    return {_key(found[0]) for found in scan(_IDENTIFIER, text)} | set(map(_key, bare))


def _key(identifier: str) -> str:
    return identifier.lower().removeprefix("www.")
