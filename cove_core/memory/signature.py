"""Where the memory files a run. A signature holds digests and fixed words, never user text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cove_core.cases.case import Case
from cove_core.memory.counts import Key, digest

_EDGE = 3_000  # an instruction stands before or after a document, not deep inside it
_VERBS = (
    "act answer analyse analyze assess calculate categorise categorize check classify compare "
    "compute convert create describe draft evaluate explain extract fill find format generate "
    "get give identify implement list make output parse produce provide pull rate read reply "
    "respond return rewrite show solve summarise summarize tell translate turn use write"
)
_REQUEST = re.compile(
    rf"(?:^|[.!:,] )(?:please |now |then )?(?:{_VERBS.replace(' ', '|')}|you are|your task)\s"
    r"|\?$|\bjson\b",
    re.IGNORECASE,
)
_LIST_ITEM = re.compile(r'[{}\[\]"]|(?:[-*•]|\d+[.)]) ')
_NAMES_A_SHAPE = re.compile(r"\b(?:keys?|fields?|schema|format|columns?|like this)\b", re.I)
_LIKE_A_DOCUMENT = re.compile(r"(?![{\[])(?:.{120}|.*?\d|.*?[.!?] |[A-Z][^,]* [^,]*$)")
_FLAGS = {
    "json": re.compile(r"\bjson\b"),
    "list": re.compile(r"\b(?:list|bullets?)\b"),
    "table": re.compile(r"\b(?:table|csv)\b"),
    "code": re.compile(r"```|\b(?:function|class|script)\b"),
}


class Topics(NamedTuple):
    errors: Key
    metrics: Key
    shapes: Key
    """With a schema, its fields; with none, the structures and fingerprints of the answers."""
    examples: Key
    labels: Key
    volume: Key


def signature_of(case: Case, model: str) -> dict[str, str]:
    if case.schema:
        return {"model": model[:200], "schema": case.schema.digest}
    # With a separate context the whole question is the instruction.
    instruction = instruction_in(case.question) if case.source_is_prompt else case.question
    plain = _normal(instruction)
    length = "short" if len(plain) < 200 else "medium" if len(plain) < 1_000 else "long"
    flags = [flag for flag, pattern in _FLAGS.items() if pattern.search(plain)]
    kind = "/".join([case.task or "qa", length, *flags])
    prompt = prompt_digest(instruction, case.system)
    return {"model": model[:200], "kind": kind, "prompt": prompt}


def topics_of(signature: dict[str, str]) -> Topics:
    model = signature["model"]
    if schema := signature.get("schema"):
        scope, shapes = schema, ("fields", schema)
    else:
        scope, shapes = signature["kind"], ("structure", signature["prompt"])
    job = scope.partition("/")[0]  # the schema or the task, whichever model answers
    own = ("errors", model, scope), ("metrics", model, scope)
    return Topics(*own, shapes, ("examples", shapes[1]), ("labels", job), ("volume", job))


def prompt_digest(instruction: str, system: str = "") -> str:
    """The same for every prompt with this instruction, whatever its numbers and spacing."""
    return digest(f"{_normal(instruction_in(system))}\n{_normal(instruction)}")


def instruction_in(prompt: str) -> str:
    """The lines that ask for something, without the document; all of it if none is found."""
    return _requests_in(prompt) or _edges(prompt)


def own_instruction(case: Case) -> str:
    """The part of the prompt that is known to be no document."""
    question = _requests_in(case.question) if case.source_is_prompt else _edges(case.question)
    return f"{_requests_in(case.system)}\n{question}"


def _requests_in(prompt: str) -> str:
    return "\n".join(_request_lines(_edges(prompt)))


def _edges(prompt: str) -> str:
    return prompt if len(prompt) <= 2 * _EDGE else f"{prompt[:_EDGE]}\n{prompt[-_EDGE:]}"


def _request_lines(text: str) -> Iterator[str]:
    shape_follows = False
    for line in filter(None, map(str.strip, text.splitlines())):
        if shape_follows and _LIST_ITEM.match(line):
            yield line
        elif _REQUEST.search(line) and not line.isupper():
            lead, _, rest = line.partition(": ")
            shape_follows = bool(_NAMES_A_SHAPE.search(line) or "json" in line.lower())
            # After the colon comes either a document, or the keys that the caller wants.
            is_document = _REQUEST.search(lead) and _LIKE_A_DOCUMENT.match(rest)
            yield lead if is_document and not _NAMES_A_SHAPE.search(lead) else line
        elif shape_follows and _NAMES_A_SHAPE.search(line.partition(":")[0]):
            yield line
        else:
            shape_follows = False


def _normal(text: str) -> str:
    edges = text if len(text) <= 2 * _EDGE else text[:_EDGE] + text[-_EDGE:]
    return re.sub(r"\d+", "0", " ".join(edges.lower().split())).rstrip(".: ")
