"""A text as the model's tokens, each with its place."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from cove_core.text.folding import Place

_SHOUTED = re.compile(r"\b[A-ZÀ-Þ]{4,}\b")
_WORD_START = "▁"
_UNKNOWN = "?"


class Vocabulary:
    """`tokenizers` gives no offsets, so a text is first changed to one that tokens can spell."""

    def __init__(self, path: Path) -> None:
        loaded = Tokenizer.from_file(str(path))
        # Many libraries still hold `tokenizers` below version 1, which needs no compiling.
        self._tokenizer: Any = loaded.compile() if hasattr(loaded, "compile") else loaded

    def split(self, text: str) -> list[tuple[int, Place]]:
        # Words in capitals would fall apart into many rare tokens.
        text = _SHOUTED.sub(lambda word: word[0].capitalize(), text)
        text = text.translate({ord(char): self._known(char) for char in set(text)})
        tokens, at = [], 0
        for token in self._tokenizer.encode(text, add_special_tokens=False).ids:
            piece = (self._tokenizer.id_to_token(token) or "").lstrip(_WORD_START)
            while text[at : at + 1] == " ":
                at += 1
            tokens.append((token, (at, at + max(len(piece), 1))))
            at += len(piece)
        return tokens

    def _known(self, char: str) -> str:
        if not char.isprintable() or char in (" ", _WORD_START):
            return " "
        char = unicodedata.normalize("NFKC", char)[0]
        return char if char == " " or self._tokenizer.token_to_id(char) is not None else _UNKNOWN
