"""What each task needs said, and how to tell that the user has already said it."""

import re
from functools import lru_cache
from typing import Any

from cove_core.cases.case import Case
from cove_core.models.messages import Message, text_of
from cove_core.prevention.document_types import requested_document
from cove_core.prevention.key_list import describe_keys, describe_type
from cove_core.schemas import Schema, compile_schema

ONLY = "Reply with only"

# A prompt's instructions stand at its ends; the middle of a long one is a document.
_EDGE = 1500

_OTHER_FORMAT = re.compile(
    r"\b(?:answer|reply|respond|return|output|write|give|format|extract|use)\b[^.\n]{0,60}?"
    r"(?:(?<=\b(?:as|in))|(?<=use)|(?<=into)|(?<=return|output))"
    r" (?:an? |only |valid |plain )*"
    r"(?:ya?ml|xml|csv|markdown|html|bullet points|prose|table)\b"
)
_NO_JSON = re.compile(r"\b(?:no|not|not use|don't use|without) json")
_FORBIDDEN = re.compile(r"\b(?:do not|don't|never) [^.\n]{0,80}")
_AROUND_JSON = re.compile(r"\b(?:think|step by step|step-by-step|reason first|wrap|code block)\b")
_OWN_STYLE = re.compile(
    r"\b(?:(?:answer|reply|respond|write|speak|talk)\w* (?:only|with|in|as|using|like|briefly)"
    r"|json|ya?ml|xml|csv|markdown|bullets?|format|sentences?|paragraphs?|words|essay"
    r"|explain|describe|discuss|elaborate|justify|compare|summari[sz]e|detail(?:ed)?|why"
    r"|cite|citations?|step by step|step-by-step|reasoning|tone|style|yes or no|true or false"
    r"|(?:give|return|output|print) (?:me )?(?:only|just)|(?:only|just) the (?:number|answer|code)"
    r"|nothing else|final answer|show your work|boxed|end with|fences?)\b"
    r"|(?:^|[.?!] |\n)(?:do not|don't|no|never|always|be) "
)
_OWN_FIELDS = re.compile(
    r'\{\s*"|\b(?:keys|columns|fields)\b(?! from| of| in|\.)'
    r"|(?:^|[.:] |\n)(?:include|also|i need|i want|only the)\b"
)
_TESTED_FUNCTION = re.compile(r"\bassert (?:not |(?:set|sorted|len|abs|math\.\w+)\()*(\w+)\(")


def instructions(prompt: list[Message], case: Case) -> list[str]:
    """The lines that the prompt lacks."""
    said = _own_words(prompt, case)
    if schema := case.schema or case.expected:
        return _for_schema(schema, said)
    if case.task == "code":
        return _for_code(said, case)
    if _OWN_STYLE.search(said):
        return []
    if case.task == "math":
        # Told how to lay its steps out, a small model solves half as many problems.
        return ["Show your working, and end with the result."]
    return []  # a model works an answer out as it writes, so a format would cost it accuracy


def expected_schema(
    prompt: list[Message], case: Case, learnt: dict[str, Any] | None
) -> Schema | None:
    """The keys to ask for when the caller wants data, but named neither a schema nor fields."""
    if case.schema or case.task in ("math", "code", "summary") or not case.policy.prevention:
        return None
    said = _own_words(prompt, case)
    shape = learnt if learnt and case.task == "document" else requested_document(said)
    if not shape or _wants_other_format(said) or _OWN_FIELDS.search(said):
        return None
    return compile_schema(shape)


def provider_schema(prompt: list[Message], case: Case) -> dict[str, Any] | None:
    """The schema for a provider's schema mode, unless that would override the caller."""
    schema = case.schema or case.expected
    if not (schema and case.policy.prevention):
        return None
    said = _own_words(prompt, case)
    return None if _wants_other_format(said) or _wants_more_than_json(said) else schema.json


def _own_words(prompt: list[Message], case: Case) -> str:
    """The caller's instructions in lower case, without the source and the other voices."""
    texts = [text_of(m) for m in prompt if m["role"] not in ("assistant", "tool")]
    if not case.source_is_prompt:
        for passage in case.source.passages:
            texts = [text.replace(passage.text, "") for text in texts]
    edges = (t if len(t) < 2 * _EDGE else f"{t[:_EDGE]}\n{t[-_EDGE:]}" for t in texts)
    return "\n".join(edges).lower()


def _for_schema(schema: Schema, said: str) -> list[str]:
    root, (kind, keys) = schema.root, _describe(schema)
    names = root.properties or root.items.properties
    if kind == "string" or (
        "json" in said and names and all(f'"{n.lower()}"' in said for n in names)
    ):
        return []
    if _wants_other_format(said):
        return ["Use these keys:", *keys] if keys else []
    order = "Give the answer as" if _wants_more_than_json(said) else ONLY
    if not keys:
        return [f"{order} a JSON value: {kind}."]
    layout = "" if "json" in said or _wants_more_than_json(said) else ", on one line,"
    # The order comes last. After a last line that says "or null", a small model begins with one.
    return [*keys, f"{order} a JSON {kind}{layout} with these keys."]


def _wants_other_format(said: str) -> bool:
    return bool(_NO_JSON.search(said) or _OTHER_FORMAT.search(_FORBIDDEN.sub("", said)))


def _wants_more_than_json(said: str) -> bool:
    return bool(_AROUND_JSON.search(_FORBIDDEN.sub("", said)))


@lru_cache(maxsize=256)
def _describe(schema: Schema) -> tuple[str, list[str]]:
    return describe_type(schema.root), describe_keys(schema.root)


def _for_code(said: str, case: Case) -> list[str]:
    lines = []
    for test in (*case.tests[:1], case.question):
        if (call := _TESTED_FUNCTION.search(test)) and f"def {call[1].lower()}" not in said:
            lines = [f"Name the function `{call[1]}`."]
            lines += [] if test in case.question else [f"It must pass: {test}"]
            break
    if not _OWN_STYLE.search(said) and "```" not in said:
        lines.append("Give the complete code, with its imports, in one code block.")
    return lines
