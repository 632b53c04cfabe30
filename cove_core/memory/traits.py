"""What a field's value is like and where it stands, in short digests that hold no text."""

import re
from collections.abc import Container, Sequence
from heapq import nsmallest
from zlib import crc32

from cove_core.memory.counts import digest
from cove_core.memory.field_names import known_field
from cove_core.records import Evidence
from cove_core.schemas.paths import parse_path
from cove_core.text.folding import words
from cove_core.text.source import Passage

Traits = dict[str, str]

MOST_CLAIMS = 200
_REACH = 80
_EDGE = 5_000
_DIGITS = re.compile(r"\d+")


def traits_of(claim: Evidence, passages: Sequence[Passage]) -> Traits:
    if claim.value in (None, "", [], {}):
        return {"empty": "yes"}
    text = str(claim.value)[:200]
    seen = {"kind": _shape(text), "size": str(len(text).bit_length()), "value": text.lower()}
    if (span := claim.span) and span.passage < len(passages):
        source = passages[span.passage].text
        before = source[max(span.start - _REACH, 0) : span.start]
        after = source[span.end : span.end + _REACH].partition("\n")[0]
        lead, line = _plain(before), before.rpartition("\n")[2]
        seen |= {
            "word_before": " ".join(lead[-1:]),
            "words_before": " ".join(lead[-3:]),
            "word_after": " ".join(_plain(after)[:1]),
            "line": " ".join(_plain(line)[:1]),
            "edges": _shape(line.rstrip()[-1:] + "|" + after.lstrip()[:1]),
        }
    hashed = {slot: digest(trait, 2)[:3] for slot, trait in seen.items()}
    return {"empty": "no", "quoted": "yes" if span else "no", **hashed}


def field_of(claim: Evidence, fields: Container[str]) -> str:
    """Empty for a sentence, and for a key that the schema does not name."""
    return known_field(parse_path(claim.path), fields) if claim.position is None else ""


def source_digest(text: str) -> str:
    """Near copies mostly get the same one, since they share their lowest-hashing phrases."""
    own = words(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}")
    phrases = {" ".join(own[at : at + 3]) for at in range(max(len(own) - 2, 1))}
    return digest(str(nsmallest(6, (crc32(p.encode(errors="replace")) for p in phrases))), 4)


def _plain(text: str) -> list[str]:
    return words(_DIGITS.sub("0", text))


def _shape(text: str) -> str:
    """Such as "Aa Aa" for a name, and "9-9-9" for a date."""
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in text
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))[:8]
