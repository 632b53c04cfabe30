"""Task detection, and the metrics of each task."""

import re

from cove_core.cases.case import Case
from cove_core.cases.requests import request_in
from cove_core.records import Task
from cove_core.schemas import Node

PRIMARY_METRICS: dict[Task, tuple[str, ...]] = {
    "qa": ("factual_accuracy", "entity_match"),
    "summary": ("factual_accuracy", "entity_match"),
    "math": ("numerical_correctness", "step_validity"),
    "code": ("syntax_validity", "test_pass_rate"),
    "document": ("extraction_accuracy", "format_compliance"),
    "visual_qa": ("visual_text_alignment", "entity_recognition"),
}
SECONDARY_METRICS: dict[Task, tuple[str, ...]] = {
    "qa": ("completeness",),
    "summary": ("completeness",),
    "math": ("clarity",),
    "code": ("style",),
    "document": ("confidence",),
    "visual_qa": ("spatial_accuracy",),
}

_WINDOW = 600
"""A request stands at the start or the end of a message, so a long one is read only there."""

# Requests for code. All patterns read the request in lower case.
LANGUAGE = (
    r"(?:python3?|javascript|typescript|java|c\+\+|c#|golang|rust|ruby|php|kotlin|swift|sql|bash"
    r"|shell(?= script| command| function)|go(?= func| program| method))"
)
DATA_FILE = re.compile(
    r"\b(?:write|create|generate)\b[^.\n]{0,30}\b(yaml|toml|json) (?:config|file|manifest|workflow)"
)
_CODE_NOUN = (
    r"(?:function|method|class|script|program|code|query|regex|algorithm|decorator|generator"
    r"|snippet|one-liner|unit tests?|module|implementation)"
)
_OPENING = r"(?:^|[.!?:,\n] {0,3}|\b(?:please|you|to|and|now) )"
_CODE_VERB = re.compile(
    r"\b(?:(?:re)?write|implement|create|generate|define|complete|fix|refactor|debug|need|give me"
    r"|show me|how (?:do|can|would) (?:i|you)|how to)\b"
)
# The verb's own object must be the code: not "write a poem about a function".
_CODE_OBJECT = re.compile(
    r"(?: me)?(?: (?!(?:about|of|on|for|to|that|why|how|what|with|in)\b)[\w+#-]{1,30}){0,3}?"
    rf" (?:{LANGUAGE} {_CODE_NOUN}|regex|decorator|unit tests?|`?\w\w+\([\w, ]*\)"
    r"|function(?! (?:in|of) [a-z]+\W*$)|program (?:that|which)|class (?:called|named)"
    r"|(?:this|my|following|some) code|code (?:that|which))(?!\w)"
    r"| (?:the )?code to\b"
)
_CONVERTS = re.compile(
    rf"(?:please )?(?:convert|port|translate)\b[^.\n]{{0,60}}\b(?:to|into) "
    rf"(?:{LANGUAGE}|go(?=\W*[:.\n]))(?!\w)"
)
_IN_LANGUAGE = re.compile(rf"[^.\n]{{0,100}}\b(?:in|using) {LANGUAGE}(?!\w)")
_PROSE_OBJECT = re.compile(r"[^.\n]{0,40}\b(?:about|on|why|poem|essay|story|post|overview)\b")
_IMPLEMENTED = re.compile(rf"[^.\n]{{0,40}}\b(?:{_CODE_NOUN}(?<!program)|search|sort)\b")
_BARE_DEFINITION = re.compile(r"^(?:(?:async )?def \w+\(|assert \w+\()", re.MULTILINE)
_CODE_REPLY = re.compile(r"\s*(?:```(?:python3?|py)\s|(?:async )?def \w+\(.*:\s*\n)")
_MENTIONS_CODE = re.compile(rf"\b(?:{LANGUAGE}|{_CODE_NOUN}|implement)(?!\w)")
_EXPLAINING = re.compile(r"\s*(?:please )?(?:explain|describe|what|why|review|is|does)\b")
_ASKS_FOR_FACT = re.compile(r"(?:when|who|where|which|how (?:many|much|long))\b")

# Requests for a summary or an extraction.
_SUMMARY_REQUEST = re.compile(
    _OPENING + r"(?:briefly )?(?:summari[sz]e|sum up (?:the|this)|condense|recap)\b|\btl;?dr\b"
    r"|^summary\b|\b(?:write|give|provide|create|produce|generate|draft|make|need|want)\b"
    r"[^.\n]{0,40}\b(?:summary|overview|synopsis|abstract(?! class)|recap)\b"
)
_SUMMARY_HINT = re.compile(r"sum|overview|synopsis|abstract|recap|condense|tl;?dr")
_EXTRACTION_REQUEST = re.compile(_OPENING + r"(?:extract|pull out)\b")

# Maths problems.
_QUANTITY_REQUEST = re.compile(
    r"\bhow (?:many|much|long|far|old|fast|tall|high|heavy|big|deep|wide)\b"
    r"|\b(?:calculate|compute|solve|evaluate|simplify)\b"
    r"|\b(?:what|find|determine)\b(?! is the best)[^.?\n]{0,60}\b(?:total|sum|product|difference"
    r"|average|mean|cost|pay|price|percent(?:age)?|probability|area|perimeter|volume|speed|number"
    r"|amount|value|profit|age|weight|height|length|distance|change|time|ratio|fraction"
    r"|remainder)s?\b"
)
_QUANTITY = re.compile(
    r"(?<![\w,:-])(?<!\d\.)(?!(?:19|20)\d\d\b)\d+"  # not a year, nor the 22 of Catch-22
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|fifteen|twenty|thirty|forty|fifty|sixty|hundred|dozen|half|twice|thrice"
    r"|double|triple|third|quarter)\b"
)
_WRITTEN_SUM = re.compile(
    r"\d\)?(?: ?[+*×÷^] ?| [-/x] | (?:plus|minus|times|divided by) |% of )[$(]?\d"
    r"|\d[a-z] ?[-+=] ?\d|\bsquare root of \d"
)
_ASKS_RESULT = re.compile(r"\b(?:what|how much|calculate|compute|solve|evaluate|simplify|find)\b|=")
_WORKED_STEP = re.compile(r"\d\)? ?[-+*/×÷x] ?[$(]?\d[\d.,)% ]{0,20}= ?[$<]{0,3}\d")
_QUOTES_DOCUMENT = re.compile(
    r"\b(?:context|passage|document|article|excerpt|text|report|table)s?(?::| below| above)"
    r"|according to|based on the|<(?:context|document)"
)
_RATE = re.compile(r"\b(?:each|every|per|an? (?:hour|day|week|month|year))\b")
_PAST = re.compile(r" (?:did|was|were) ")

CODE_FIELDS = frozenset({"code", "source_code", "python_code", "implementation", "function"})
RESULT_FIELDS = frozenset({"answer", "final_answer", "result", "solution", "final_result"})
_SOLUTION_FIELDS = RESULT_FIELDS | {"reasoning", "steps", "working", "calculation"}


def detect_task(case: Case, reply: str = "") -> Task:
    """Name the task from the request and, once there is one, the reply."""
    if case.tests:
        return "code"
    if case.schema:
        return _structured_task(case, case.schema.root)
    if case.images:
        return "visual_qa"
    request = _request(case)
    if request.startswith("how ") and _has_context(case):
        return "qa"  # even "How do I ... in Python?", when it is asked of a manual
    orders = _orders(case)
    code = _code_request_at(orders)
    summary = _SUMMARY_HINT.search(orders) and _SUMMARY_REQUEST.search(orders)
    if summary and (code is None or summary.start() < code):  # the first request is the user's
        return "summary"
    if DATA_FILE.search(orders) and not _has_context(case):
        return "code"
    if (
        code is not None
        or _CONVERTS.match(orders)
        or _shows_code(request, orders)
        or _answers_with_code(orders, reply)
    ):
        return "code"
    if _EXTRACTION_REQUEST.search(orders):
        return "document"
    if _has_context(case):
        return "qa"
    is_math = _asks_for_number(request) or _answers_with_steps(request, reply)
    return "math" if is_math and not _prompt_holds_document(case, request) else "qa"


def _structured_task(case: Case, root: Node) -> Task:
    fields = root.properties
    if not CODE_FIELDS.isdisjoint(fields):
        orders = _orders(case)
        if _code_request_at(orders) is not None or _shows_code(_request(case), orders):
            return "code"
    if case.images or _has_context(case):
        return "document"
    if _SOLUTION_FIELDS.isdisjoint(fields) and root.types.isdisjoint(("integer", "number")):
        return "document"
    request = _request(case)
    is_problem = _asks_for_number(request) or (
        request.rstrip().endswith("?") and len(_QUANTITY.findall(request)) > 2
    )
    if is_problem and "extract" not in _orders(case) and not _prompt_holds_document(case, request):
        return "math"
    return "document"


def _has_context(case: Case) -> bool:
    return not case.source_is_prompt and bool(case.source)


def _request(case: Case) -> str:
    text = case.question
    if len(text) > 2 * _WINDOW:
        text = f"{text[:_WINDOW]}\n{text[-_WINDOW:]}"
    return text.lower()


def _orders(case: Case) -> str:
    """The request without a document that it holds, whose words must not decide the task."""
    if _has_context(case) or "\n" not in case.question.strip():
        return _request(case)
    return request_in(case.question).lower() or _request(case)


def _prompt_holds_document(case: Case, request: str) -> bool:
    source = case.source.text
    if len(case.question) > 2 * _WINDOW or _QUOTES_DOCUMENT.search(request):
        return True
    # A long system message holds facts, unless it sets worked examples.
    is_long = len(source) > 3 * _WINDOW and "=" not in source[: 3 * _WINDOW]
    return is_long or bool(_QUOTES_DOCUMENT.search(source[:_WINDOW].lower()))


def _code_request_at(request: str) -> int | None:
    for verb in _CODE_VERB.finditer(request):
        end = verb.end()
        names_language = _IN_LANGUAGE.match(request, end) and not _PROSE_OBJECT.match(request, end)
        implements = verb[0] == "implement" and _IMPLEMENTED.match(request, end)
        if names_language or implements or _CODE_OBJECT.match(request, end):
            return verb.start()
    return None


def _shows_code(request: str, orders: str) -> bool:
    """A stub or a test asks for code, unless something else is asked about it."""
    is_asked_about = _EXPLAINING.match(orders) or _ASKS_FOR_FACT.match(orders)
    return not is_asked_about and bool(_BARE_DEFINITION.search(request))


def _answers_with_code(request: str, reply: str) -> bool:
    if _CODE_REPLY.match(reply[:_WINDOW]):
        return True
    if "```py" not in reply[:_WINDOW] or _EXPLAINING.match(request):
        return False
    return not request or bool(_MENTIONS_CODE.search(request))


def _asks_for_number(request: str) -> bool:
    if not _QUANTITY.search(request):
        return False
    if _QUANTITY_REQUEST.search(request):
        # A word problem states its givens; "How many goals did Pelé score in 2 finals?" does not.
        has_statement = ". " in request or "\n" in request.strip()
        count = len(_QUANTITY.findall(request)) + (has_statement and bool(_RATE.search(request)))
        if count > 1 and (has_statement or ", " in request or not _PAST.search(request)):
            return True
    return bool(_WRITTEN_SUM.search(request) and _ASKS_RESULT.search(request))


def _answers_with_steps(request: str, reply: str) -> bool:
    head = reply[: 2 * _WINDOW]
    if "=" not in head or not _WORKED_STEP.search(head):
        return False
    return not request or bool(_QUANTITY.search(request))
