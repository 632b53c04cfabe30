"""What the model learns from, and in what shares. `sets.toml` lists it."""

import gzip
import json
import tomllib
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

from cove_core.text.sentences import find_sentences
from training.generated.comparisons import comparison
from training.generated.documents import document, summary
from training.generated.statements import accounts, bank_statement, line_items, retold_row
from training.generated.values import LANGUAGES, Writer
from training.rows import Record, Statement, Statements

Material = Record | Statements

SETS = tomllib.loads((Path(__file__).parent / "sets.toml").read_text(encoding="utf-8"))
GENERATORS: dict[str, tuple[Callable[[Writer], Material], ...]] = {
    "made_documents": (document,),
    "made_statements": (line_items, line_items, bank_statement, accounts),
    "made_comparisons": (comparison,),
    "made_summaries": (summary,) * 7 + (retold_row,),
}

REAL_ERRORS = "real_errors"

_HELD_OUT = 20
"""One source in so many is never trained on."""
_SHARE_IN_ENGLISH = 0.6


class Corpus:
    def __init__(self, folder: Path, held_out: bool = False, real: Path | None = None) -> None:
        """`real` is the file of a model's real errors, if there is one."""
        self._held_out = held_out
        real = real if real and _read(real)[held_out] else None
        self._paths = {name: folder / f"{name}.jsonl.gz" for name in SETS} | {REAL_ERRORS: real}
        self._shares = {name: SETS[name]["share"] for name in SETS if self._paths[name]}

    def draw(self, random: Random) -> tuple[str, Material]:
        """Some material, and the name of its set."""
        (name,) = random.choices(list(self._shares), list(self._shares.values()))
        if name not in GENERATORS:
            return name, random.choice(_read(self._paths[name])[self._held_out])
        is_english = name == "made_comparisons" or random.random() < _SHARE_IN_ENGLISH
        language = "en" if is_english else random.choice(LANGUAGES)
        return f"{name}/{language}", random.choice(GENERATORS[name])(Writer(language, random))


@cache
def _read(path: Path) -> tuple[list[Material], list[Material]]:
    """What is trained on, and what is held out."""
    halves: tuple[list[Material], list[Material]] = ([], [])
    about_one_source: dict[tuple[str, str], list[Statement]] = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            half = halves[crc32(row["context"][:100].encode()) % _HELD_OUT == 0]
            context, request = row["context"], row["question"] or ""
            if "gold" in row:
                if (wrong := row.get("wrong")) != {}:
                    half.append(Record(context, request, row["schema"], row["gold"], wrong))
            elif statements := _statements(row):
                if (context, request) not in about_one_source:
                    half.append(Statements(context, request, about_one_source[context, request]))
                about_one_source[context, request] += statements
    return halves


def _statements(row: dict[str, Any]) -> list[Statement]:
    """A reply with marked mistakes gives one statement for each sentence."""
    reply, spans = row["reply"], row.get("spans")
    sentences = list(find_sentences(reply))
    if spans is None or len(sentences) == 1:
        return [Statement(reply, row["correct"])]
    statements = []
    for start, end in sentences:
        inside = [(max(a - start, 0), b - start) for a, b in spans if a < end and b > start]
        statements.append(Statement(reply[start:end], not inside, inside[0] if inside else None))
    return statements
