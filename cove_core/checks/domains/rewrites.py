"""A translation or a corrected text is in new words, but keeps its numbers and placeholders."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from cove_core.cases.case import Case
from cove_core.checks.protocol import Answer, Result, Signal
from cove_core.locales import Locale
from cove_core.records import Evidence, Finding
from cove_core.text.folding import UNSPACED, fold
from cove_core.text.numbers import Number, find_numbers
from cove_core.text.sentences import find_sentences

_REQUEST = re.compile(
    r"(?:^|[.!] |\byou |\bthat )(?:please,? )?(?:(?P<translates>translates?)|proofread"
    r"|(?:fix|correct) (?:the |my |any |all )?(?:spelling|grammar|typos|punctuation))\b"
    r"(?P<rest>[^.:\n]{0,200})[.:]?",
    re.I,
)
_TARGET = re.compile(r"\b(?:into|to|in) ((?:\w+ ?){1,3})", re.I)
_MORE_THAN_THAT = re.compile(r"\b(?:summar|shorten|explain|answer|extract|only the|title)", re.I)
_PLACEHOLDER = re.compile(
    r"\{\{ ?[\w.]+ ?\}\}|\$?\{[\w.]*\}|%(?:\(\w+\)|\d\$)?[sd]\b|</?[a-z]\w*>|https?://\S*\w|[\w.+-]{1,64}@[\w.-]*\w"
)
_DENSE = re.compile(rf"[{UNSPACED}\uac00-\ud7af]")
# A short text does not tell these apart.
_ALIKE = (
    {"no", "nb", "nn", "da"},
    {"ms", "id"},
    {"hr", "bs", "sr"},
    {"es", "gl", "an", "ext"},
    {"zh", "wuu", "yue"},
)
_FEWEST_LETTERS = 20
_LARGEST_IN_WORDS = 12
_LEAST_LENGTH = 0.92


def check_rewrite(answer: Answer) -> Iterator[Result]:
    text, case = answer.data, answer.case
    if answer.is_taken or not isinstance(text, str) or answer.task == "code" or case.images:
        return
    request = _REQUEST.match(case.question.strip()) or _REQUEST.search(case.system[:1000])
    if (
        not request
        or _MORE_THAN_THAT.search(request["rest"])
        or not (original := _original(case, request))
    ):
        return
    target = _language_in(request["rest"]) if request["translates"] else ""
    if target is None:
        return
    answer.is_taken = True
    faults = [*_lost(original, text, target), *_in_another_language(text, target)]
    note = faults[0][1] if faults else "It keeps the original's numbers and placeholders."
    yield Evidence("", text, "unsupported" if faults else "derived", note=note)
    yield from (Finding(code, "", message, certain=False) for code, message in faults)
    if not faults:
        yield Signal("rewrite.kept", 0.3)


def _original(case: Case, request: re.Match[str]) -> str:
    if case.source and not case.source_is_prompt:
        return case.source.text
    if request.string != case.question.strip():
        return case.question
    quoted = re.search(r"[\"“'](.+)[\"”']", request["rest"])
    return quoted[1] if quoted else request.string[request.end() :].strip()


def _language_in(words: str) -> str | None:
    named = (word for found in _TARGET.findall(words)[::-1] for word in found.lower().split())
    return next(filter(None, map(_languages().get, named)), None)


@cache
def _languages() -> dict[str, str]:
    import babel

    names = babel.Locale("en").languages
    return {str(name).lower(): code for code, name in names.items() if len(code) == 2} | {
        "mandarin": "zh"
    }


def _lost(original: str, text: str, language: str) -> Iterator[tuple[str, str]]:
    if lost := [mark for mark in dict.fromkeys(_PLACEHOLDER.findall(original)) if mark not in text]:
        yield "not_kept", f"The original's {', '.join(lost[:10])} must stay as it is."
    theirs = list(find_numbers(_PLACEHOLDER.sub(" ", original)))
    ours = list(find_numbers(_PLACEHOLDER.sub(" ", text), words=True, locale=Locale(language)))
    kept, known = (
        {key for number in own for key in _keys(number, source)}
        for own, source in ((ours, text), (theirs, original))
    )
    has_new = any(
        known.isdisjoint(_keys(n, text)) and text[n.start].isdigit() and n.values[0] for n in ours
    )
    lost = [
        original[n.start : n.end]
        for n in theirs
        if kept.isdisjoint(_keys(n, original)) and n.values[0]
        if has_new or n.values[0] > _LARGEST_IN_WORDS
        if not (language and n.values[0] + 12 in kept)  # "3 pm"
    ]
    if lost:
        yield "not_kept", f"The answer lacks the original's {', '.join(lost[:10])}."
    counts = [sum(1 for _ in find_sentences(own)) for own in (text, original)]
    if counts[0] < counts[1] and _length(text) < _LEAST_LENGTH * _length(original):
        yield (
            "not_kept",
            f"The original has {counts[1]} sentences, and the shorter answer only {counts[0]}.",
        )
    if language and fold(text) == fold(original) and _in_another_language(text, language, 8):
        yield "wrong_language", "The answer only repeats the original."


def _keys(number: Number, text: str) -> set[object]:
    """Its readings, and its groups of digits, since a date may be parted otherwise."""
    groups = re.findall(r"\d{1,20}", text[number.start : number.end])
    return {
        *map(abs, number.values),
        *map(abs, number.unscaled),
        *(map(int, groups) if len(groups) > 2 else ()),
    }


def _length(text: str) -> float:
    return len(text) + 1.5 * len(_DENSE.findall(text))


def _in_another_language(
    text: str, language: str, fewest: int = _FEWEST_LETTERS
) -> list[tuple[str, str]]:
    plain = _PLACEHOLDER.sub(" ", text[:2000])
    if not language or _length("".join(filter(str.isalpha, plain))) < fewest:
        return []
    ranks = _identifier().rank(plain)
    alike = next((group for group in _ALIKE if language in group), {language})
    chances = [chance for code, chance in ranks if code in alike]
    if not chances or sum(chances) * 50 >= ranks[0][1]:
        return []
    name = next(name for name, code in _languages().items() if code == language)
    return [("wrong_language", f"The answer is not in {name.title()}.")]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
