"""E-mail addresses, links and version numbers, which must be copied exactly."""

import re
from collections.abc import Iterator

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
_PIECE = re.compile(r"\S+")
_HINT = re.compile(r"@|://|\.\d\.\d")


def find_identifiers(claim: Claim) -> list[str]:
    if not _HINT.search(claim.asserted):
        return []
    dates = {figure.text for figure in claim.figures if figure.kind == "date"}
    return [text for text in _IDENTIFIER.findall(claim.asserted) if text not in dates]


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
