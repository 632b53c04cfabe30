"""Asks a language model for training records, and keeps those that it gets wrong."""

import gzip
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

from cove_core import Model, Request, verify
from training.corpus import Corpus
from training.mistakes import real_mistakes
from training.rows import Record

_LONGEST_PROMPT = 700
"""In characters, since a small model on a processor reads slowly."""


def collect(model: Model, corpus: Corpus, records: int, path: Path) -> None:
    """Every reply is saved as it comes, so a second start asks only for the rest."""
    done = gzip.decompress(path.read_bytes()).count(b"\n") if path.exists() else 0
    for number, (record, prompt) in zip(range(records), _prompts(corpus), strict=False):
        if number < done:
            continue
        reply = model.complete(Request([{"role": "user", "content": prompt}], schema=record.schema))
        data = verify(reply.text, schema={"type": "object"}, finish_reason=reply.finish_reason).data
        row = {"context": record.context, "question": record.request, "schema": record.schema}
        row |= {"gold": record.gold, "wrong": real_mistakes(record.gold, data or {})}
        with gzip.open(path, "at", encoding="utf-8") as lines:
            print(json.dumps(row), file=lines)


def _prompts(corpus: Corpus) -> Iterator[tuple[Record, str]]:
    for number in count():
        _, record = corpus.draw(Random(f"real/{number}"))
        if not (isinstance(record, Record) and "properties" in record.schema):
            continue
        fields = "\n".join(
            f"{key}: {field.get('description', '')}".removesuffix(": ")
            for key, field in record.schema["properties"].items()
        )
        prompt = (
            f"{record.context}\n\n{record.request}\n"
            f"Reply with JSON, with null for what the text does not give. The keys:\n{fields}"
        )
        if len(prompt.encode()) <= _LONGEST_PROMPT:
            yield record, prompt
