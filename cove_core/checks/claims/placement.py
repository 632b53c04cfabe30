"""Find a figure or name that stands in the source, but is said there of something else."""

from cove_core.checks.claims.figures import Figure
from cove_core.checks.claims.name_lookup import is_name
from cove_core.checks.claims.source_index import MOST_LOOKED_AT, Index
from cove_core.checks.claims.splitting import Claim, clauses
from cove_core.checks.claims.terms import DISCOURSE, WORD, is_word, stem, stems
from cove_core.text.names import find_names

_NO_TOPICS = DISCOURSE - {stem("total")}
_LEAST_SHARE = 0.65


def rival_figure(figure: Figure, claim: Claim, asked: list[str], index: Index) -> Figure | None:
    """The source's figure that fits the claim's words wherever this one does, and further."""
    own_terms = {*stems(figure.text), figure.noun} | _NO_TOPICS
    question = _topic(set(asked) - own_terms)
    topic = _topic(_clause_terms(claim.asserted, figure) - own_terms)
    if own_terms.issuperset(claim.stems):  # a bare figure speaks of what was asked
        topic = question
    is_decade = claim.asserted.startswith("s", figure.end)
    if not any(map(is_word, topic)) or is_decade or "respectively" in claim.asserted:
        return None
    closest = [(at, other) for at in index.closest(topic) for other in index.figures(at)]
    rivals = [
        (_said_of(at, other, index) - {other.noun}, other)
        for at, other in closest[:MOST_LOOKED_AT]
        if _alike(figure, other) and not _same(figure, other)
    ]
    said, rival = max(rivals, key=lambda rival: len(topic & rival[0]), default=(set(), None))
    if len(topic & said) < _LEAST_SHARE * len(topic):
        return None
    places = [(at, other) for at, other in closest if _same(figure, other)]
    for key in figure.keys:
        places += index.figures_by_key.get(key, ())[:MOST_LOOKED_AT]
    if not places and all(term in index.postings for term in stems(figure.text)):
        return None  # it stands inside another figure, as the year of a date
    # An answer may leave out its subject, which the question names.
    unsaid = question - said if topic.isdisjoint(question) else set()
    ours = (_said_of(*place, index) for place in places)
    is_better = all(topic & terms < topic & said and not terms & unsaid for terms in ours)
    return rival if is_better else None


def rival_name(name: str, claim: Claim, index: Index) -> str | None:
    """The name that the source has in the place where the claim has this one."""
    own = set(stems(name))
    topic = set(claim.stems) - own - DISCOURSE
    slots = _slots_of(name, claim.asserted)
    closest = [
        at
        for at in index.closest(topic)
        if len(topic.intersection(index.terms[at])) >= _LEAST_SHARE * len(topic)
    ]
    places = {at for term in own for at in index.postings.get(term, ())[:MOST_LOOKED_AT]}
    for at in places:
        if topic.issubset(index.terms[at]) and slots & _slots_of(name, index.sentence(at)):
            return None
        if _goes_with(own, topic, index.sentence(at)):
            return None
    is_sure = any(index.sentence(at).find(f" {name}") > 0 for at in places)
    for at in closest:
        sentence = index.sentence(at)
        for found in find_names(sentence):
            run = sentence[found.start : found.end]
            # A lone capital at the start of a sentence marks no name, unless ours is one too.
            is_marked = " " in run or WORD.search(sentence, 0, found.start) or is_sure
            is_other = is_name(run) and set(stems(run)).isdisjoint(claim.stems)
            if is_marked and is_other and slots & _slots_of(run, sentence):
                return run
    return None


def _goes_with(name: set[str], topic: set[str], sentence: str) -> bool:
    """Whether a sentence says most of the topic of this name, or has the name in a list."""
    parts = (set(stems(sentence[start:end])) for start, end in clauses(sentence))
    return any(
        terms & name and (terms <= name or len(terms & topic) >= len(topic) / 2) for terms in parts
    )


def _slots_of(name: str, text: str) -> set[tuple[str, ...]]:
    """The words that lead up to a name, or follow it if it comes first, to a content word."""
    head, _, tail = text.partition(name)
    before, after = WORD.findall(head)[::-1], WORD.findall(tail)
    slots = set()
    for side, words in (("before", before), ("after", after)):
        reach = next((at for at, word in enumerate(words[:4]) if stem(word)), None)
        if reach is not None and (side == "before" or not before):
            slots.add((side, *map(str.lower, words[:reach]), stem(words[reach])))
    return slots


def _topic(terms: set[str]) -> set[str]:
    """Words and years. Other numbers are a claim's further figures, not what it is about."""
    return {term for term in terms if is_word(term) or (len(term) == 4 and term[0] in "12")}


def _same(figure: Figure, other: Figure) -> bool:
    return not set(figure.keys).isdisjoint(other.keys)


def _alike(figure: Figure, other: Figure) -> bool:
    if (figure.kind, figure.is_year, figure.scale) != (other.kind, other.is_year, other.scale):
        return False
    return figure.kind != "number" or figure.is_year or figure.counts in (other.counts, "")


def _said_of(at: int, figure: Figure, index: Index) -> set[str]:
    """The terms that a source's figure goes with: its clause, or its row and column."""
    sentence = index.sentence(at)
    offset = index.bounds[at][0] + figure.start
    if (table := index.source.table_at(offset)) and (cell := table.cell_at(offset)):
        corner = table.headers[0] if table.headers else ""  # it names the rows
        return {*index.terms[at], *stems(f"{table.title} {corner} {cell.column_header}")}
    # A sentence's subject holds for all its clauses.
    return _clause_terms(sentence, figure) | set(index.terms[at][:1])


def _clause_terms(sentence: str, figure: Figure) -> set[str]:
    """Those of a figure's clause. One that stands alone, as in "Total: 5", takes the one before."""
    bounds = [(start, end) for start, end in clauses(sentence) if start < figure.end]
    first = next((at for at, (_, end) in enumerate(bounds) if end > figure.start), 0)
    end = bounds[-1][1]
    if len(stems(sentence[bounds[first][0] : end])) > len(stems(figure.text)) + bool(figure.noun):
        return set(stems(sentence[bounds[first][0] : end]))
    if first == 0:  # "In 1988, it moved"
        end = next((stop for start, stop in clauses(sentence) if start > end), end)
    return set(stems(sentence[bounds[max(first - 1, 0)][0] : end]))
