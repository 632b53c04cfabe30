"""Cuts a multilingual tokenizer down to the languages that the model is for."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from tokenizers import Tokenizer

from training.corpus import Corpus

SIZE = 64_000
"""With twelve layers, this many rows of embeddings keep the folder below 50 MB."""

_SAMPLES = 8000
_SPECIAL = 4  # start, padding, separator and unknown
_OUR_SCRIPTS = re.compile(
    "[▁!-~¡-ÏÑ-Ö×Ù-Üß-äæ-ïñ-÷ù-üœŒ\u2010-\u20bf\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af]+"
)
_SIGNS = re.compile("▁?[\u00a0-\u03ff\u2000-\u25ff]")


def prune(base: Path, texts: Iterable[str], size: int = SIZE) -> tuple[str, list[int]]:
    """The smaller tokenizer as JSON, and the ids that its tokens have in the base."""
    saved = json.loads(base.read_text(encoding="utf-8"))
    saved |= {"truncation": None, "padding": None, "post_processor": None, "added_tokens": []}
    pieces = saved["model"]["vocab"]
    whole = Tokenizer.from_str(json.dumps(saved)).compile()
    used = {token for text in texts for token in whole.encode(text).ids}

    def rank(token: int) -> tuple[bool, float]:
        piece, score = pieces[token]
        is_letter = len(piece) == 1 and _OUR_SCRIPTS.match(piece)
        return not (token in used or is_letter or _SIGNS.fullmatch(piece)), -score

    ours = [
        token
        for token, (piece, _) in enumerate(pieces)
        if token >= _SPECIAL and (_OUR_SCRIPTS.fullmatch(piece) or _SIGNS.fullmatch(piece))
    ]
    kept = [*range(_SPECIAL), *sorted(sorted(ours, key=rank)[: size - _SPECIAL])]
    saved["model"]["vocab"] = [[pieces[token][0], round(pieces[token][1], 3)] for token in kept]
    saved["normalizer"] = None  # `Vocabulary` does its work, and keeps the offsets
    return json.dumps(saved, ensure_ascii=False, separators=(",", ":")), kept


def shared_ids(base: Path, pruned: str) -> list[int]:
    """The ids that the tokens of a pruned tokenizer have in the base."""
    pieces = json.loads(base.read_text(encoding="utf-8"))["model"]["vocab"]
    ids = {piece: at for at, (piece, _) in enumerate(pieces)}
    return [ids[piece] for piece, _ in json.loads(pruned)["model"]["vocab"]]


def sample_texts(corpus: Corpus) -> Iterator[str]:
    random = Random("vocabulary")
    for _ in range(_SAMPLES):
        _, material = corpus.draw(random)
        yield f"{material.context[:600]} {material.request} {str(material[2])[:300]}"
