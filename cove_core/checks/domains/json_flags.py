"""Yes/no fields: what a claim affirms or denies, against the flags of a JSON source."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from cove_core.checks.claims import CHECKED
from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.polarity import NEGATION
from cove_core.checks.claims.source_index import key_words
from cove_core.checks.claims.splitting import Claim, split_claims
from cove_core.checks.claims.terms import GENERAL, WORD, root, stem, stems
from cove_core.checks.protocol import Answer, Result, Signal
from cove_core.text.lazy import lazy
from cove_core.text.source import Source

_JSON_START = re.compile(r'^[ \t]{0,40}(?=\{|\[\s{0,40}[\[{"])', re.M)
_STATES = {"yes": True, "true": True, "no": False, "false": False, "none": False}
_PARTICLES = frozenset(("out", "in", "up", "off", "on"))
# Where a negation's reach ends. It runs on through a list.
_TURN = re.compile(
    r";|\b(?:but|(?<!not, )however|although|though|while|whereas|yet|despite)\b"
    r"|(?:,|\band|\bas|\bso) (?=(?:its?|they|their|the|there|is|are|has|have|does|do|offers|with"
    r"|provides|[\w-]+ (?:is|are))\b)",
    re.I,
)
_DENIAL = re.compile(
    rf"{NEGATION.pattern}|\b(?:lack\w*|absen\w+|out of|rather than|non|not(?=, ))\b"
)
_DENIED_AFTER = re.compile(
    r"\b(?:is|are|was|were)(?: not|n['’]t| un(?:av|sup))|: ?(?:no|not|false|none)\b", re.I
)
_MOST_FIELDS = 200


class Field(NamedTuple):
    key: str
    state: bool | None
    """None for a null: the record does not say."""
    owner: frozenset[str]
    """The terms of the names beside it, which tell one row of a list from another."""


class Mention(NamedTuple):
    doubt: Doubt
    in_free_text: bool
    """The record's own prose speaks of it too, so the claim may rest on that."""


class Record:
    """The passages of a source that are JSON."""

    def __init__(self, source: Source) -> None:
        self.objects: list[dict[str, Any]] = []
        self._fields: dict[str, list[Field]] = defaultdict(list)
        self._texts: list[str] = []
        for passage in source.passages:
            with suppress(ValueError, RecursionError):
                self._walk("", _parsed(passage.text), frozenset())
        self._wordings = _wordings(list(self._fields))
        self._hints = {term for key in self._fields for term in _terms(key)}

    def __bool__(self) -> bool:
        return bool(self.objects)

    def wrong_mentions(self, claim: Claim) -> Iterator[Mention]:
        """Where a claim affirms a false field, denies a true one, or settles a null."""
        if self._hints.isdisjoint(claim.stems):
            return
        for part in _TURN.split(claim.asserted):
            places = _places(part)
            for word, at in places.items():
                for wording, key in self._wordings.get(word, ())[:_MOST_FIELDS]:
                    if wording <= places.keys():
                        denied = _DENIAL.search(part, 0, at) or _DENIED_AFTER.search(part, at)
                        meant = self._meant(key, claim)
                        if meant and all(field.state is not (not denied) for field in meant):
                            yield Mention(_doubt(meant[0]), wording <= self._free_text)

    def _meant(self, key: str, claim: Claim) -> list[Field]:
        """The fields of this key in the rows that the claim names best."""
        fields = self._fields[key]
        if len(fields) > _MOST_FIELDS:
            rows = [self._rows.get((key, term), []) for term in claim.stems]
            fields = min(filter(None, rows), key=len, default=fields)
            if len(fields) > _MOST_FIELDS:
                return []
        shared = [len(field.owner.intersection(claim.stems)) for field in fields]
        most = max(shared)
        return [field for field, count in zip(fields, shared, strict=True) if count == most]

    @lazy
    def _rows(self) -> dict[tuple[str, str], list[Field]]:
        rows = defaultdict(list)
        for key, fields in self._fields.items():
            for field in fields:
                for term in field.owner:
                    rows[key, term].append(field)
        return dict(rows)

    @lazy
    def _free_text(self) -> set[str]:
        text = " ".join(self._texts)
        joined = text.replace("-", "").replace(" out", "out")
        return set(map(root, {*WORD.findall(text), *WORD.findall(joined)}))

    def _walk(self, key: str, item: Any, owner: frozenset[str]) -> None:
        if isinstance(item, dict):
            self.objects.append(item)
            names = [value for value in item.values() if isinstance(value, str) and len(value) < 60]
            owner = frozenset(stems(" ".join(names[:8]))) or owner
            for name, value in item.items():
                self._walk(name, value, owner)
        elif isinstance(item, list):
            for value in item:
                self._walk(key, value, owner)
        elif isinstance(item, str) and item.lower() not in _STATES:
            self._texts.append(item)
        elif item is None or isinstance(item, bool | str):
            state = _STATES[item.lower()] if isinstance(item, str) else item
            self._fields[key].append(Field(key, state, owner))


def check_json_flags(answer: Answer) -> Iterator[Result]:
    if not (record := record_behind(answer)):
        return
    for claim in undoubted_claims(answer):
        mentions = list(record.wrong_mentions(claim))
        if doubt := next((m.doubt for m in mentions if not m.in_free_text), None):
            yield doubt.about(claim)
        elif mentions:
            yield Signal("prose.field_in_free_text", -1.0, position=claim.position)


def record_behind(answer: Answer) -> Record | None:
    """The JSON of the source, if an answer in prose has been held against it."""
    is_checked = isinstance(answer.data, str) and any(CHECKED in c.signals for c in answer.claims)
    return answer.case.source.index(Record) or None if is_checked else None


def undoubted_claims(answer: Answer) -> list[Claim]:
    """A claim gets one strong doubt at most."""
    doubted = {finding.position for finding in answer.findings if finding.severity == "error"}
    return [claim for claim in split_claims(answer.data) if claim.position not in doubted]


def _parsed(passage: str) -> Any:
    """The first JSON that starts a line, since a prompt may stand around it."""
    start = _JSON_START.search(passage) if "{" in passage else None
    return json.JSONDecoder().raw_decode(passage, start.end())[0] if start else {}


def _terms(key: str) -> list[str]:
    """The stems of a key's words, and of its last two as one word."""
    words = key_words(key)
    return stems(" ".join([*words, "".join(words[-2:])]))


def _wordings(keys: list[str]) -> dict[str, list[tuple[frozenset[str], str]]]:
    """The sets of words by which a claim can speak of each key, filed under one of them."""
    spaced = {key: key_words(key) for key in keys if not NEGATION.search(" ".join(key_words(key)))}
    # A first word that several keys share only groups them: "UserActive", "UserVerified".
    first_words = Counter(words[0] for words in spaced.values() if len(words) > 1)
    wordings = defaultdict(list)
    for key, words in spaced.items():
        if len(words) > 1 and first_words[words[0]] > 1:
            words = words[1:]
        telling = [root(word) for word in words if stem(word) and stem(word) not in GENERAL]
        if len(words) > 1 and not telling and words[-1] not in _PARTICLES:
            telling = [root(word) for word in words if stem(word)]
        joined = [root("".join(words[-2:]))] if len(words) > 1 else []  # "takeout", "wifi"
        for wording in filter(None, (telling, joined)):
            wordings[wording[0]].append((frozenset(wording), key))
    return dict(wordings)


def _places(text: str) -> dict[str, int]:
    """Where each word first stands. "Wi-Fi" and "take out" also count as one word."""
    words = list(WORD.finditer(text))
    places = {root(word[0]): word.start() for word in reversed(words)}
    for word, after in pairwise(words):
        if text[word.end()] == "-" or after[0] in _PARTICLES:
            places.setdefault(root(word[0] + after[0]), word.start())
    return places


def _doubt(field: Field) -> Doubt:
    if field.state is None:
        return Doubt("unsupported_field", f'The source leaves "{field.key}" unknown (null).')
    said = "true" if field.state else "false"
    return Doubt("field_contradicted", f'The source gives "{field.key}" as {said}.')
