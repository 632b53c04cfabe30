"""What the prose checks hand back."""

from typing import NamedTuple


class Doubt(NamedTuple):
    code: str
    message: str
    suggestion: str | None = None


def quoted(texts: list[str]) -> str:
    return ", ".join(f'"{text}"' for text in list(dict.fromkeys(texts))[:6])
