"""A citation must name a passage that exists, and that has what the claim says."""

import re
from collections.abc import Iterator

from cove_core.cases.case import Case
from cove_core.cases.conversation import Citation
from cove_core.checks.claims.doubts import Doubt
from cove_core.checks.claims.splitting import Claim
from cove_core.checks.claims.terms import DISCOURSE, GENERAL, is_word, stems
from cove_core.text.folding import fold
from cove_core.text.source import Passage, Source

_LABEL = re.compile(
    r"^\W{0,2}(?:(?:passage|document|source|chunk) (\d{1,3}):|\[(\d{1,3})\]:? )", re.I | re.M
)
_NUMBERS = re.compile(
    r"(?:\[|\((?:[Ss]ource|[Pp]assage|[Dd]oc(?:ument)?)s? )"
    r"(\d{1,2}(?:(?:,| and) ?\d{1,2}){0,9})[\])](?!\()"
)
_FOOTNOTE = re.compile(r"\[\^(\w{1,9})\](?!:)")
_NOTE = re.compile(r"^\[\^?(\w{1,9})\]:? *(.+)", re.M)
_FILE = re.compile(r"[\w-]{1,80}\.(?:pdf|docx?|xlsx|txt|md|html)\b|https?://[^\s)\]]{1,300}\w")
_PAGE = re.compile(r"(?:[(\[]|, )(?:pp?\.|page) ?(\d{1,4})\b")
_CLEARLY_MORE = 0.4
_SIGN = re.compile(r"[\[(]")


class _Citable:
    """The passages that an answer can cite."""

    def __init__(self, source: Source) -> None:
        passages = [p for p in source.passages if p.role == "document" and p.text.strip()]
        labels = list(_LABEL.finditer(source.text))
        ends = [label.start() for label in labels[1:]] + [len(source.text)]
        self.by_number = {
            int(label[1] or label[2]): Passage(source.text[label.end() : end])
            for label, end in zip(labels, ends, strict=False)
        }
        if not labels and len(passages) > 1:
            self.by_number = dict(enumerate(passages, 1))
        # In one text with no labels, a model numbers the paragraphs or the results as it likes.
        self.most = (
            max(self.by_number, default=0)
            or len(re.findall(r"\n\n|\\n\\n|\}, ?\{", source.text.strip())) + 1
        )
        self.passages = passages
        self._terms: dict[str, set[str]] = {}

    def terms(self, passage: Passage) -> set[str]:
        if passage.text not in self._terms:
            self._terms[passage.text] = set(stems(passage.text))
        return self._terms[passage.text]

    def named(self, name: str, page: int | None) -> list[Passage] | None:
        """None if the passages have no such metadata to tell by."""
        own = [p for p in self.passages if any(name in str(value) for value in p.metadata.values())]
        if not own:
            has_names = any(
                _FILE.search(str(value)) for p in self.passages for value in p.metadata.values()
            )
            return [] if has_names and "://" not in name else None
        # Some loaders count pages from 0.
        pages = [
            {str(p.metadata.get(key)) for key in ("page", "page_label", "page_number")} for p in own
        ]
        if page is None or all(known == {"None"} for known in pages):
            return own
        return [
            p for p, known in zip(own, pages, strict=True) if known & {str(page), str(page - 1)}
        ]


def miscited(claims: list[Claim], text: str, case: Case) -> Iterator[list[Doubt]]:
    """The doubts about each claim."""
    notes = dict(_NOTE.findall(text))
    for at, claim in enumerate(claims):
        after = claims[at + 1].text if at + 1 < len(claims) and not claims[at + 1].stems else ""
        words = (
            f"{claim.text} {after}" if after[:1] in "[(" and not _NOTE.match(after) else claim.text
        )
        given = [
            one
            for one in case.citations
            if claim.text in one.claim or one.claim.strip() in claim.text
        ]
        if claim.stems and (given or _SIGN.search(words)):
            yield list(_doubts(claim, list(_cited(words, notes, given, case.source)), case.source))
        else:
            yield []


def _cited(
    words: str, notes: dict[str, str], given: list[Citation], source: Source
) -> Iterator[tuple[str, list[Passage]]]:
    """What each citation says, and the passages that it names."""
    citable = source.index(_Citable)
    marks = [
        *_FOOTNOTE.findall(words),
        *(n for found in _NUMBERS.findall(words) for n in re.findall(r"\d+", found)),
    ]
    for mark in marks:
        if mark in notes:
            words += f" ({notes[mark]})"
        elif mark.isdecimal() and int(mark) in citable.by_number:
            yield f"[{mark}]", [citable.by_number[int(mark)]]
        elif mark.isdecimal() and int(mark) > citable.most and f"[{mark}]" not in source.text:
            yield f"[{mark}]", []
    page = _PAGE.search(words)
    bracketed = " ".join(re.findall(r"[(\[][^()\[\]]*", words))
    names = [
        name for name in _FILE.findall(bracketed) if name not in source.text or "://" not in name
    ]
    for name in names or ([""] if page else []):
        named = citable.named(name, int(page[1]) if page else None)
        if named or (named is not None and (not name or name not in source.text or page)):
            yield f"{name} {page[0].strip('([, ') if page else ''}".strip(), named
    for one in given:
        found = citable.named(one.source, one.page) if one.source else None
        if one.passage is not None and citable.passages:
            found = citable.passages[one.passage : one.passage + 1]
        if found is not None:
            yield one.source or "its source", [p for p in found if fold(one.quote) in fold(p.text)]


def _doubts(
    claim: Claim, cited: list[tuple[str, list[Passage]]], source: Source
) -> Iterator[Doubt]:
    if missing := [name for name, passages in cited if not passages]:
        yield Doubt("wrong_citation", f"The source has no such passage as {missing[0]}.")
    elif cited:
        citable, terms = source.index(_Citable), set(claim.stems) - DISCOURSE - GENERAL
        has = terms & set().union(*(citable.terms(p) for _, passages in cited for p in passages))
        others = [*citable.by_number.values()] or citable.passages
        best: set[str] = max(
            (terms & citable.terms(p) for p in others[:200]), key=len, default=set()
        )
        lacks_figure = len(best) >= len(has) and any(not is_word(term) for term in best - has)
        if terms and (lacks_figure or len(best) - len(has) >= _CLEARLY_MORE * len(terms)):
            yield Doubt("wrong_citation", f"Another passage says this, and not {cited[0][0]}.")
