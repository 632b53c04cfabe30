"""Find a claim that says the opposite of the source."""

import re
from collections import defaultdict

from cove_core.checks.claims import english
from cove_core.checks.claims.doubts import Doubt, opposite_of
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim, clauses
from cove_core.checks.claims.terms import DISCOURSE, WORD, plain, stem, stems

NEGATION = re.compile(
    r"(?=[nNwWcC])(?:\b(?:[Nn](?:ot?|OT|ever|one|either|or|obody|othing|owhere)|[Ww]ithout|[Cc]annot)"
    r"|n['’]t)\b(?![,!-]|\. ?\d| (?:only|just|matter|doubt|(?:more|less|later|longer) than)\b)"
)
# After these, a sentence neither affirms nor denies its words outright.
_QUALIFIED = re.compile(
    r"\?|\b(?:until|unless|except|instead|rather|yet|few|if|whether|despite|why)\b", re.I
)
_BOUND = re.compile(
    r"\b(?:(?P<lower>over|above|after|more than|at least)|under|below|before|less than|at most)"
    r" [$€£]?(?P<number>\d+)"
)
_FALSE_FIELD = re.compile(r'"[^"]{1,60}": ?(?:false|null)')
_IMPLIED = frozenset(map(stem, english.IMPLIED_NEGATIONS))
_LINKS = frozenset(stems("longer able eligible entitled qualify used suitable"))
_OPPOSITES = defaultdict(set)
for _one, _other in english.OPPOSITES:
    _OPPOSITES[stem(_one)].add(stem(_other))
    _OPPOSITES[stem(_other)].add(stem(_one))


def flipped(claim: Claim, closest: list[int], index: Index, *, brief: bool) -> Doubt | None:
    """Only a claim that keeps close to a sentence's words can be seen to turn it round."""
    if (
        not closest
        or claim.text[0] == "|"
        or not (brief or _may_be_opposed(claim, closest[0], index))
    ):
        return None
    said = index.sentence(closest[0]).strip()
    if claim.stems == index.terms[closest[0]] and _is_edited_copy(claim.asserted, said):
        return opposite_of(said)
    near = {at: set(index.terms[at]) for at in closest if at not in index.questions}
    least_terms, least_share = (min(2, len(claim.stems)), 0.6) if brief else (3, 0.8)
    for start, end in clauses(claim.asserted):
        clause = claim.asserted[start:end]
        terms = set(stems(clause)) - DISCOURSE
        if len(terms) < max(least_terms, 1):
            continue
        shares = {at: _share(terms, theirs) for at, theirs in near.items()}
        best = max(shares.values(), default=0.0)
        matching = [index.sentence(at).strip() for at in near if shares[at] == best]
        if best >= least_share and all(_opposes(clause, claim, s, brief) for s in matching):
            return opposite_of(matching[0])
    return None


def _is_edited_copy(claim: str, sentence: str) -> bool:
    """Whether two sentences with the same terms differ by one "not"."""
    ours, theirs = (len(NEGATION.findall(text)) for text in (claim, sentence))
    if abs(ours - theirs) != 1 or "?" in sentence or _bounds(claim) != _bounds(sentence):
        return False
    return _qualifiers(claim) == _qualifiers(sentence)


def _qualifiers(text: str) -> list[str]:
    return _QUALIFIED.findall(text) + re.findall(r"\bonly\b", text)


def _bounds(text: str) -> set[tuple[str, bool]]:
    """Each number that is a bound, and whether it is a lower one."""
    return {(bound["number"], bool(bound["lower"])) for bound in _BOUND.finditer(text)}


def _may_be_opposed(claim: Claim, at: int, index: Index) -> bool:
    """A quick test that clears most claims of a long answer by their closest sentence."""
    ours, theirs = set(claim.stems), set(index.terms[at])
    if len(ours & theirs) < 3:
        return False
    if len(NEGATION.findall(claim.asserted)) != len(NEGATION.findall(index.sentence(at))):
        return True
    differing = ours ^ theirs
    undone = tuple(term[2:] for term in differing if term.startswith("un"))
    return bool(_turned(ours, theirs, claim)) or any(t.startswith(undone) for t in differing)


def _share(terms: set[str], theirs: set[str]) -> float:
    opposed = sum(not theirs.isdisjoint(_OPPOSITES.get(term, ())) for term in terms - theirs)
    # An opposite counts a little less, so that a sentence with the word itself comes first.
    return (len(terms & theirs) + 0.95 * opposed) / len(terms)


def _opposes(clause: str, claim: Claim, sentence: str, brief: bool) -> bool:
    if _QUALIFIED.search(sentence) or _QUALIFIED.search(claim.asserted):
        return False
    our_bounds, their_bounds = _bounds(clause), _bounds(sentence)
    if any((number, not lower) in their_bounds for number, lower in our_bounds - their_bounds):
        is_copy = set(stems(clause)) <= set(stems(sentence))
        return is_copy and not NEGATION.search(claim.asserted) and not NEGATION.search(sentence)
    ours, theirs = set(stems(clause)), set(stems(sentence))
    turned = _turned(ours, theirs, claim) or _prefixed(clause, sentence)
    parts = [sentence[start:end] for start, end in clauses(sentence)]
    we_deny = _denied(clause)
    pivot = turned or set(we_deny[:1]) or {d for part in parts for d in _denied(part)[:1]} & ours
    parts = [part for part in parts if not pivot.isdisjoint(stems(part))]
    # In a long answer, the claim must also take up most of the clause that it is held against.
    said = {term for part in parts for term in stems(part)} - DISCOURSE
    if not parts or (not brief and len(said - turned - set(claim.stems)) > len(said) / 3):
        return False
    if turned:
        is_negated = we_deny or any(map(NEGATION.search, parts))
        return not is_negated and not _is_converse(stems(clause)[0], turned, stems(sentence))
    if we_deny:
        return _is_affirmed(we_deny, ours, sentence, parts)
    if NEGATION.search(claim.asserted) or not _IMPLIED.isdisjoint(ours - theirs):
        return False
    return all(_is_denied(ours, part) and (brief or len(_denied(part)) > 1) for part in parts)


def _is_converse(subject: str, turned: set[str], terms: list[str]) -> bool:
    """Whether the roles are turned too: "B bought it" agrees with "it was sold to B"."""
    return subject in terms and not turned.isdisjoint(terms[: terms.index(subject)])


def _is_affirmed(denied: list[str], ours: set[str], sentence: str, parts: list[str]) -> bool:
    theirs = set(stems(_FALSE_FIELD.sub("", sentence)))
    if not theirs.issuperset(set(denied) - DISCOURSE) or not _IMPLIED.isdisjoint(theirs - ours):
        return False
    if any(set(_denied(part)).issuperset(denied) for part in parts):
        return False
    # A negation before a list covers all of it.
    before = sentence[: sentence.index(parts[-1]) + len(parts[-1])]
    return not NEGATION.search(re.split(r";|\bbut\b", before)[-1])


def _is_denied(ours: set[str], part: str) -> bool:
    """Whether the claim has most of what a clause denies, and the word that it hangs on."""
    denied = _denied(part)
    return bool(denied) and denied[0] in ours and len(ours & set(denied)) >= len(denied) / 2


def _denied(clause: str) -> list[str]:
    """The terms after a clause's negation."""
    negation = NEGATION.search(clause)
    terms = stems(clause[negation.end() :]) if negation else []
    # "Not eligible for leave" denies the leave, and "no longer sold" the selling.
    return terms[1:] if len(terms) > 1 and terms[0] in _LINKS else terms


def _turned(ours: set[str], theirs: set[str], claim: Claim) -> set[str]:
    """The sentence's terms whose opposite the claim has."""
    opposites = {other for term in ours - theirs for other in _OPPOSITES.get(term, ())}
    return (opposites & theirs).difference(claim.stems)


def _prefixed(clause: str, sentence: str) -> set[str]:
    """The sentence's terms that differ by a prefix, as "available" and "unavailable"."""
    ours, theirs = ({*map(plain, WORD.findall(text))} for text in (clause, sentence))
    ours, theirs = ours - theirs, theirs - ours
    return {
        stem(turned)
        for prefix in english.NEGATIVE_PREFIXES
        for turned in theirs
        if len(turned) > 3 and not ours.isdisjoint((prefix + turned, turned.removeprefix(prefix)))
    }
