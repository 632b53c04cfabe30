"""An index of the source's sentences, built once for all the claims."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import accumulate
from math import log

from cove_core.checks.claims.figures import Figure, find_figures
from cove_core.checks.claims.terms import WORD, stem, stems
from cove_core.text.dates import Day, months_named
from cove_core.text.language import guess_language, is_foreign
from cove_core.text.lazy import lazy
from cove_core.text.markdown import without_emphasis
from cove_core.text.scanning import scan
from cove_core.text.sentences import find_sentences
from cove_core.text.source import SEPARATOR, Source

# The most sentences looked at for one term. It keeps a claim's cost free of the source's size.
MOST_LOOKED_AT = 40

# A JSON string's "\n" would glue an "n" to the next word.
_ESCAPE = re.compile(r"\\[nrt\"]")
# The number in a passage's label is none of its facts.
_LABEL = re.compile(r"\n(?:[Pp]assage|[Dd]ocument|[Ss]ource|[Cc]hunk) (\d{1,3}):")
_JSON_KEY = re.compile(r'"([\w -]{1,60})" ?:')
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")


def key_words(key: str) -> list[str]:
    return [word.lower() for word in WORD.findall(_CAMEL_JOINT.sub(" ", key))]


def _readable(text: str) -> str:
    """The text with spaces in place of its markup, so that offsets hold."""
    if text[:100].lstrip()[:1] in "{[":
        return _ESCAPE.sub("  ", text)
    return _LABEL.sub(lambda label: "\n".ljust(len(label[0])), f"\n{without_emphasis(text)}")[1:]


class Index:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = text = source.text
        self._passages = source.passages
        self._readable = _readable(text)
        self.bounds = list(find_sentences(self._readable))
        self.terms = [stems(self._readable[start:end]) for start, end in self.bounds]
        postings = defaultdict(list)
        for at, terms in enumerate(self.terms):
            for term in set(terms):
                postings[term].append(at)
        self.postings: dict[str, list[int]] = dict(postings)
        self._figures: dict[int, list[Figure]] = {}

    def sentence(self, at: int) -> str:
        start, end = self.bounds[at]
        return self._readable[start:end]

    def figures(self, at: int) -> list[Figure]:
        if at not in self._figures:
            self._figures[at] = find_figures(self.sentence(at), self.source.conventions)
        return self._figures[at]

    def as_written(self, figure: Figure) -> Iterator[Figure]:
        """The source's first figures that are spelt alike. It saves reading all the others."""
        places = (at for term in stems(figure.text)[:1] for at in self.postings.get(term, ())[:3])
        return (other for at in places for other in self.figures(at) if other.keys == figure.keys)

    def spells(self, word: str) -> bool:
        """Whether the source has a word as it is written. Its own sentences are tried first."""
        places = self.postings.get(stem(word))
        return bool(places and (word in self.sentence(places[0]) or word in self.spellings))

    def closest(self, terms: Collection[str], count: int = 3) -> list[int]:
        """The sentences that share most with these terms, rare terms counting more."""
        scores: dict[int, float] = {}
        known = [(len(self.postings[term]), term) for term in set(terms) if term in self.postings]
        for frequency, term in sorted(known):
            places = self.postings[term]
            weight = 1 + log(len(self.bounds) / frequency) / 2
            if frequency > MOST_LOOKED_AT:
                found = [at for at in scores if term in self.terms[at]]
                places = found or places[:MOST_LOOKED_AT]
            for at in places:
                scores[at] = scores.get(at, 0.0) + weight
        # A question, such as that of a prompt, has a claim's words but does not settle it.
        for at in self.questions.intersection(scores):
            scores[at] /= 4
        return sorted(scores, key=scores.__getitem__, reverse=True)[:count]

    def has_relative(self, term: str) -> bool:
        """Whether some word starts alike: "dizzy" and "dizziness", "Warszawa" and "Warszawie"."""
        return term[:4] in self._beginnings

    @lazy
    def terms_by_passage(self) -> dict[int, set[str]]:
        """By the number that a citation would use: its label's, or else its place in the list."""
        labels = [(label.start(), int(label[1])) for label in _LABEL.finditer(f"\n{self.text}")]
        if not labels and len(self._passages) > 1:
            starts = accumulate((len(p.text + SEPARATOR) for p in self._passages[:-1]), initial=0)
            labels = [(start, number) for number, start in enumerate(starts, 1)]
        found: dict[int, set[str]] = {number: set() for _, number in labels}
        for (_, end), terms in zip(self.bounds, self.terms, strict=True):
            if at := bisect_left(labels, (end,)):
                found[labels[at - 1][1]].update(terms)
        return found

    @lazy
    def questions(self) -> set[int]:
        return {at for at, (_, end) in enumerate(self.bounds) if self.text[end - 1] == "?"}

    @lazy
    def _beginnings(self) -> set[str]:
        return {term[:4] for term in self.postings}

    @lazy
    def figures_by_key(self) -> dict[Hashable, list[tuple[int, Figure]]]:
        found = defaultdict(list)
        for at in range(len(self.bounds)):
            for figure in self.figures(at):
                for key in figure.keys:
                    found[key].append((at, figure))
        return dict(found)

    @lazy
    def months(self) -> set[int]:
        """Those of its dates, and those that it names."""
        dated = {key.month for key in self.figures_by_key if isinstance(key, Day)}
        names = (word for word in self.spellings if self.is_foreign or word[0].isupper())
        return dated.union(*(months_named(name, self.source.conventions) for name in names))

    @lazy
    def key_terms(self) -> set[str]:
        """The words inside the keys of JSON, such as "towelService", and their last two as one."""
        keys = (key_words(key) for key in {match[1] for match in scan(_JSON_KEY, self.text)})
        return {term for key in keys for term in stems(" ".join([*key, "".join(key[-2:])]))}

    @lazy
    def spellings(self) -> set[str]:
        """Each word as it is written."""
        return {word[0] for word in scan(WORD, self._readable)}

    @lazy
    def is_foreign(self) -> bool:
        language = self.source.locale.language
        return is_foreign(self.text) or (
            language not in ("", "en") and guess_language(self.text) != "en"
        )
