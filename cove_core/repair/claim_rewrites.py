"""Claim repair (L2 for prose): redo the unsupported sentences, and keep the others."""

import re
from itertools import pairwise

from cove_core.cases.case import Case
from cove_core.records import Edit, Finding
from cove_core.repair.excerpts import Topic, excerpt, telling_words
from cove_core.report import Report
from cove_core.text.folding import Place
from cove_core.text.language import guess_language
from cove_core.text.sentences import find_sentences

Claims = dict[Place, list[str]]

_DELETE = "DELETE"
_NUMBERED = re.compile(r"^\W{0,3}(\d{1,4})[.):]\**[ \t]+(.*)$", re.MULTILINE)
_WITHDRAWN = re.compile(rf"\W*(?:{_DELETE}\b|(?i:delete)\W*$)")
_BULLET = re.compile(r"(?:^|\n) {0,8}(?:[-*•]|\d{1,3}[.)])? ?\Z")
_DATA = re.compile(r"\s*(?:[{\[]|```)")


def claims_of(report: Report, faults: list[Finding]) -> Claims:
    """Each faulty sentence, with its reasons. Empty if the answer must be redone as a whole."""
    text, claims = report.data, Claims()
    if not isinstance(text, str) or report.verdict == "fail" or report.task in ("math", "code"):
        return {}
    sentences = {(evidence.position, evidence.value) for evidence in report.evidence}
    for fault in faults:
        if fault.position is None or (fault.position, fault.snippet) not in sentences:
            return {}
        place = (fault.position, fault.position + len(fault.snippet or ""))
        claims.setdefault(place, []).append(fault.message)
    places = sorted(claims)
    overlap = any(end > start for (_, end), (start, _) in pairwise(places))
    if overlap or not re.search(r"[^\W\d]{2}", _without(text, places)):
        return {}
    return {place: claims[place] for place in places}


def claim_request(report: Report, claims: Claims, case: Case) -> str:
    spans = {e.position: [span for span in (e.nearest, e.span) if span] for e in report.evidence}
    topics = [Topic(spans[start], report.data[start:end]) for start, end in claims]
    lines = [
        f"{number}. {report.data[start:end]}\n   ({' '.join(reasons)})"
        for number, ((start, end), reasons) in enumerate(claims.items(), 1)
    ]
    return (
        f"Source:\n{excerpt(case.source, topics)}\n\n"
        "The source does not support these sentences:\n" + "\n".join(lines) + "\n\n"
        "Rewrite each one so that it says only what the source says. Reply with one numbered "
        f"line for each. If the source says nothing on the matter, write {_DELETE}."
    )


def read_rewrites(reply: str, text: str, claims: Claims) -> dict[Place, str]:
    """For each claim, the reply's sentence that is most like it; "" if it was withdrawn."""
    kept = _without(text, list(claims))
    numbered = {int(number): line for number, line in _NUMBERED.findall(reply)}
    # The model may have resent the whole answer, or talked round its rewrite.
    bare = _NUMBERED.sub(r"\2", reply)
    loose = [s for at, to in find_sentences(bare) if (s := bare[at:to].strip()) not in kept]
    language, rewrites = guess_language(text), {}
    for number, (start, end) in enumerate(claims, 1):
        line = numbered.get(number, reply if len(claims) == 1 else "")
        if _WITHDRAWN.match(line) or _ends_in_withdrawal(reply if len(claims) == 1 else line):
            rewrites[start, end] = ""
            continue
        is_own_line = number in numbered and line.strip() not in kept
        candidates = [s.strip() for s in ([line] if is_own_line else loose) if not _DATA.match(s)]
        own = set(telling_words(text[start:end], language))
        likeness = {s: len(own.intersection(telling_words(s, language))) for s in candidates}
        if any(likeness.values()):
            rewrites[start, end] = max(likeness, key=likeness.__getitem__)
    return rewrites


def _ends_in_withdrawal(text: str) -> bool:
    """A model may repeat the sentence first, or even the request, which ends "write DELETE"."""
    *before, last = text.rstrip(" .*\n").split() or [""]
    return last == _DELETE and before[-1:] != ["write"]


def merge_claims(text: str, rewrites: dict[Place, str]) -> tuple[str, list[Edit]]:
    pieces, edits, done = [], [], 0
    for (start, end), after in rewrites.items():
        lead = text[done:start]
        if not after:
            ends_line = text[end : end + 1] in ("", "\n")
            lead = (_BULLET.sub("", lead) if ends_line else lead).rstrip(" ")
        pieces += [lead, after]
        done = end
        if after != (before := text[start:end]):
            message = "Replaced by the model's rewrite." if after else "Withdrawn by the model."
            edits.append(Edit("claim_repair", "", message, before, after))
    return "".join([*pieces, text[done:]]).strip(), edits


def _without(text: str, places: list[Place]) -> str:
    return merge_claims(text, dict.fromkeys(places, ""))[0]
