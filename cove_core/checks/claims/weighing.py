"""Weigh each claim of an answer against the source."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cove_core.checks.claims import foreign, relevance
from cove_core.checks.claims.doubts import Doubt, quoted
from cove_core.checks.claims.identifiers import (
    find_identifiers,
    miscopied_codes,
    unknown_identifiers,
)
from cove_core.checks.claims.name_lookup import Name, Names, is_name
from cove_core.checks.claims.overlap import novelty, scatter
from cove_core.checks.claims.placement import rival_name
from cove_core.checks.claims.polarity import flipped
from cove_core.checks.claims.quantities import Quantities
from cove_core.checks.claims.source_index import Index
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import (
    DISCOURSE,
    GENERAL,
    NUMBER_STEMS,
    WORD,
    is_word,
    stem,
    stems,
)
from cove_core.text.countries import country_named
from cove_core.text.language import is_foreign
from cove_core.text.names import name_at
from cove_core.text.source import Source

_UN_WORD = re.compile(r"un(?<!\w..)([a-z]{4,40})")
_TELLING_SHARE = 0.7
"""Without a list of everyday words, some of a claim's new words are taken to be such."""
_CAPITALISE_NOUNS = ("de", "lb")


@dataclass(slots=True)
class Support:
    """What the source has to say about one claim."""

    claim: Claim
    closest: int | None = None
    """The source's sentence that is most like it."""
    doubts: list[Doubt] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    entities: int = 0
    """How many names and figures were looked up."""
    new_words: list[str] = field(default_factory=list)
    """Its words that neither the source nor the question has in any form."""
    signals: dict[str, float] = field(default_factory=dict)
    """What was measured about it. Empty if it could not be checked."""

    def unsupported_words(self) -> Doubt:
        telling = [word for word in self.new_words if stem(word) not in GENERAL]
        message = f"The source does not support {quoted(telling or self.new_words)}."
        return Doubt("unsupported_claim", message)


class Weigher:
    """Weighs the claims of one answer. A brief answer is held closer to the source's words."""

    def __init__(self, source: Source, question: str, answer: str, *, brief: bool) -> None:
        self._index = index = source.index(Index)
        self._question, self._brief = question, brief
        self._english = not (index.is_foreign or is_foreign(answer) or is_foreign(question))
        self._shares_language = not self._english and foreign.shares_language(answer, index)
        self._source, self._answer = source, answer
        self._asked = set(stems(question))
        self._quantities = Quantities(index, question, english=self._english, brief=brief)
        self._names = Names(index, question)

    def weigh(self, claim: Claim) -> Support:
        terms = [term for term in claim.stems if term not in DISCOURSE]
        tally = self._quantities.check(claim)
        closest = self._index.closest(terms, 4)
        if tally.checked and not any(map(is_word, terms)):
            # The question picks among the sentences that hold a bare figure, if any does.
            asked = self._index.closest({*terms, *self._asked}, 4)
            closest = [at for at in asked if at in closest] or closest or asked
        support = Support(
            claim, next(iter(closest), None), tally.doubts, tally.steps, tally.checked
        )
        if identifiers := find_identifiers(claim):
            support.doubts += unknown_identifiers(identifiers, self._source, self._question)
            support.entities += len(identifiers)
        support.doubts += miscopied_codes(claim, self._source, self._question)
        words = [term for term in terms if is_word(term) and term not in NUMBER_STEMS]
        if words and self._english:
            self._check_english(support, words, closest)
        elif words:
            self._check_foreign(support)
        if support.signals or support.entities or support.doubts:
            support.signals = {"checked": 1.0} | support.signals
        return support

    def _check_english(self, support: Support, words: list[str], closest: list[int]) -> None:
        claim, index = support.claim, self._index
        names = self._check_names(support)
        new = {term for term in words if term not in index.postings}
        new -= self._asked
        # "Unrelated" rewords "not related".
        new -= {
            stem(w[0]) for w in _UN_WORD.finditer(claim.asserted) if stem(w[1]) in index.postings
        }
        if new := new.difference(index.key_terms):
            new.difference_update(*(stems(name.text) for name in names if not name.unknown))
            support.new_words = [w for w in WORD.findall(claim.asserted) if stem(w) in new]
        support.signals |= novelty(claim, set(words), support.new_words)
        support.signals |= scatter(claim, set(words), support.closest, self._asked, index)
        if doubt := flipped(claim, closest, index, brief=self._brief):
            support.doubts.append(doubt)
        if index.key_terms:  # to put fields into sentences takes new words
            support.signals["record"] = 1.0
        if self._brief and not support.doubts:
            self._check_relevance(support, set(words) - self._asked, new)

    def _check_relevance(self, support: Support, told: set[str], new: set[str]) -> None:
        claim, question = support.claim, self._question
        if self._answer.strip() == claim.asserted and relevance.only_repeats(claim, question):
            support.doubts.append(Doubt("no_answer", "The answer only repeats the question."))
        elif told <= new and relevance.is_made_up(claim, told, question, self._index):
            support.doubts.append(support.unsupported_words())
        elif len(items := relevance.new_items(claim, new)) > 1 and len(told - new) > 1:
            message = f"The source does not list {quoted(items)}."
            support.doubts.append(Doubt("unsupported_claim", message))

    def _check_names(self, support: Support) -> list[Name]:
        claim = support.claim
        is_first = self._brief and claim.position == 0
        first_word = is_first and relevance.ASKS_FOR_NAME.search(self._question)
        names = list(self._names.in_claim(claim, first_word=bool(first_word)))
        support.entities += len(names)
        unknown = [name for name in names if name.unknown]
        # In a long answer, a fuller name or a nationality is usually true background.
        if invented := [n.text for n in unknown if self._brief or n.is_blatant]:
            support.doubts.append(_unsupported_names(invented))
        elif self._brief:
            support.doubts += self._misplaced_names(claim, [name.text for name in names])
        return names

    def _misplaced_names(self, claim: Claim, names: list[str]) -> Iterator[Doubt]:
        # A first word is a name too, if it stands where the source has one.
        first = name_at(claim.asserted)
        if first not in names and is_name(first) and not first.endswith("s"):
            names = [first, *names]
        for name in names:
            rival = rival_name(name, claim, self._index)
            if rival and country_named(name).isdisjoint(country_named(rival)):
                is_known = all(term in self._index.postings for term in stems(name))
                code = "misplaced_name" if is_known else "unsupported_name"
                yield Doubt(code, f'The source gives "{rival}" for this, not "{name}".', rival)

    def _check_foreign(self, support: Support) -> None:
        """Words and names hold too, unless the answer translates them."""
        claim, index, language = support.claim, self._index, self._source.language
        asks_who = self._brief and bool(relevance.ASKS_WHO_ABROAD.match(self._question))
        if self._shares_language and (words := foreign.content_words(claim, language)):
            terms = set(map(stem, words))
            unasked = (word for word in words if stem(word) not in self._asked)
            support.new_words = [word for word in unasked if foreign.is_new(word, index)]
            support.signals |= novelty(claim, terms, support.new_words)
            # With no synonyms to go by, a figure that holds marks a claim as a paraphrase.
            is_anchored = support.entities and not support.doubts
            support.signals["new_share"] *= _TELLING_SHARE / (2 if is_anchored else 1)
            support.signals |= scatter(claim, terms, support.closest, self._asked, index)
            sentence = "" if support.closest is None else index.sentence(support.closest)
            support.doubts += filter(None, [foreign.negated_copy(claim, sentence, language)])
        elif not asks_who:  # a person's name is the same in any language
            return
        fewest = 2 if asks_who or language in _CAPITALISE_NOUNS else 1
        has_article = " " in claim.text[:4]
        names = list(self._names.in_claim(claim, first_word=asks_who and not has_article))
        invented = [name.text for name in names if name.unknown >= fewest and not name.known]
        if invented := [name for name in invented if not any(map(index.has_relative, stems(name)))]:
            support.doubts.append(_unsupported_names(invented))
        support.entities += sum(not name.unknown for name in names) + len(invented)


def _unsupported_names(names: list[str]) -> Doubt:
    return Doubt("unsupported_name", f"The source does not name {quoted(names)}.")
