"""Tell a prompt that holds material to answer from, from one that only asks."""

import re

from cove_core.cases.case import Case
from cove_core.cases.requests import INSTRUCTION, POINTS_AT_MATERIAL, request_in
from cove_core.checks.claims.terms import DISCOURSE, stems
from cove_core.text.sentences import find_sentences

_OPEN_ENDED = re.compile(
    r"""\b(?:poem|story|haiku|song|joke|essay|slogan|ideas|advice|sentiment
          |brainstorm|invent|imagine|translate|draft|compose|rewrite|suggest|recommend|advise
          |critique|classify|should\ (?:i|we))\b""",
    re.I | re.X,
)
# In "Summarise this story" and "Who wrote the song?", the word names the material.
_NAMED_THING = re.compile(r"\b(?:the|this|these|that|following|above) (?!sentiment)\w+", re.I)
_ASKS_FOR_HELP = re.compile(r"\b(?:how|what) (?:do|can|could) (?:i|we)\b", re.I)
_LEAST_TERMS = 5
_TERMS_OF_A_DOCUMENT = 40
_ENDS = 2000


def question_in(case: Case, answer: str) -> str | None:
    """What a prompt asks about its own material, which may be empty. None if it holds none."""
    prompt = case.source.text
    ends = prompt if len(prompt) <= 2 * _ENDS else f"{prompt[:_ENDS]}\n{prompt[-_ENDS:]}"
    lines = [ends[start:end].strip() for start, end in find_sentences(ends)]
    statements = (s for s in lines if not s.endswith(("?", "？")) and not INSTRUCTION.match(s))
    material = set(stems(" ".join(statements))) - DISCOURSE
    request = request_in(case.question) or request_in(case.system)
    if len(material) < _LEAST_TERMS or _OPEN_ENDED.search(_NAMED_THING.sub("", request)):
        return None
    question = request if request.endswith(("?", "？")) else ""
    if POINTS_AT_MATERIAL.search(ends) and len(material) >= (_LEAST_TERMS if question else 12):
        return question
    if _draws_on_system(answer, case):
        return question
    if _ASKS_FOR_HELP.search(request):
        return None
    asked = set(stems(question)) - DISCOURSE
    return question if asked and len(asked & material) > 0.6 * len(asked) else None


def changes_subject(case: Case, answer: str) -> bool:
    """The tools' results of earlier turns are no source for a question about something else."""
    passages = case.source.passages
    if not case.turns or case.turns[-1].role != "user":
        return False
    if any(passage.role == "document" for passage in passages):
        return False
    asked = set(stems(case.question)) - DISCOURSE
    told = {term for p in passages if p.role != "user" for term in stems(p.text[:50_000])}
    return len(asked) > 1 and told.isdisjoint(asked.union(stems(answer)) - DISCOURSE)


def _draws_on_system(answer: str, case: Case) -> bool:
    """A system message may hold facts with no label. An answer in its words shows that it does."""
    lines = [case.system[start:end].strip() for start, end in find_sentences(case.system[:50_000])]
    facts = set(stems(" ".join(line for line in lines if not INSTRUCTION.match(line)))) - DISCOURSE
    said = set(stems(answer)) - DISCOURSE
    gives_figure = len(facts) >= _TERMS_OF_A_DOCUMENT and any(map(str.isdigit, answer))
    return gives_figure or len(said & facts) >= max(2, len(said) / 3)
