"""Read a reply that should hold data: strict JSON first, then each looser form in turn."""

import re
from typing import Any

from cove_core.policy import Policy
from cove_core.reading import choosing, data_shapes, reasoning, remarks, wrappers
from cove_core.reading.as_written import fits_as_written
from cove_core.reading.json_candidates import Candidate, find_candidates
from cove_core.reading.labelled_lines import LabelledLines
from cove_core.reading.lines import scalar, split_line
from cove_core.reading.loose_json import NOT_JSON, strict_json
from cove_core.reading.parsed import Reading, Unreadable, cut_off
from cove_core.reading.respelling import fit
from cove_core.reading.xml_records import read_tags
from cove_core.reading.yaml_candidates import find_yaml
from cove_core.reading.yaml_documents import refuse_aliases
from cove_core.records import Edit
from cove_core.schemas import Node, Schema

_OPENING_FENCE = re.compile(r"(```+|~~~+)(?:[\w+-]*+[ \t\r]*+\n|json5?)?", re.IGNORECASE)
_TAG = re.compile(r"<(/?)(\w++)(?:\s[^<>]*+)?(?<!/)>")
_STARTS_CONTENT = re.compile(r"(?:>|```\w*+)\s*+\Z")
_ONE_TAG = re.compile(r"<(\w++)>([^<>]*+)</\1>")
_ANSWER_LEAD_IN = re.compile(
    r"\**(?:the |my )?(?:final )?(?:answer|result|output|value|label|class|category"
    r"|classification|sentiment|score|rating|verdict)(?: is:?|:)\**\s+",
    re.IGNORECASE,
)
_LABEL_MARK = re.compile("[:=<#*]")
_DATA_LINE = re.compile(r"(?<=[.!]\n\n)(?:[{\[]|```)")
_CONTAINERS = {"object", "array"}


def unfenced(text: str) -> str:
    """What is inside a code fence that makes up the whole reply, or else the reply."""
    text = text.strip().lstrip("\ufeff").lstrip()
    if fence := _OPENING_FENCE.match(text):
        return text[fence.end() :].removesuffix(fence[1]).strip()
    return text


def read_structured(reply: str, schema: Schema, policy: Policy, *, may_be_cut: bool) -> Reading:
    edits: list[Edit] = []
    body = unfenced(reply)
    parsed = strict_json(body)
    if parsed is NOT_JSON and ("<" in reply or "[/" in reply):
        reply = _without_reasoning(reply, schema.root, edits, may_be_cut)
        body = unfenced(reply)
        parsed = strict_json(body) if edits else NOT_JSON
    if not body:
        raise Unreadable("empty", "The reply is empty.")
    if parsed is NOT_JSON:
        reading = _read_untidy(reply, schema, policy, may_be_cut)
    else:
        if may_be_cut and body[-1].isdigit():
            raise cut_off(reply, "and its number may be incomplete")
        if may_be_cut and isinstance(parsed, dict) and _is_row(parsed, schema.root):
            raise cut_off(reply, "and more items may have been meant")
        if len(body) < len(reply.strip()):
            edits.append(Edit("fence", "", "Took the JSON out of its code fence."))
        reading = read_parsed(parsed, schema, policy)
    reading.edits[:0] = edits
    return reading


def _without_reasoning(reply: str, root: Node, edits: list[Edit], may_be_cut: bool) -> str:
    try:
        return reasoning.blank_reasoning(reply, root, edits)
    except Unreadable:
        # A model may forget the closing tag. Its only JSON, set apart at the end, is no draft.
        start = _DATA_LINE.search(reply)
        if may_be_cut or not start or "{" in reply[: start.start()]:
            raise
        if strict_json(unfenced(reply[start.start() :])) is NOT_JSON:
            raise
        edits[:] = [reasoning.reasoning_edit(reply[: start.start()])]
        return " " * start.start() + reply[start.start() :]


def _is_row(parsed: Any, root: Node) -> bool:
    return "array" in root.types and data_shapes.is_item(parsed, root.items)


def read_parsed(parsed: Any, schema: Schema, policy: Policy) -> Reading:
    root, max_depth = schema.root, policy.max_depth
    if isinstance(parsed, str) and not root.takes_any_text and parsed not in root.enum:
        inner = strict_json(unfenced(parsed))
        if isinstance(inner, dict | list) or (isinstance(inner, str) and inner != parsed):
            reading = read_parsed(inner, schema, policy)
            reading.edits.insert(0, Edit("decoded", "", "Read the JSON inside a string."))
            return reading
    is_relevant = choosing.is_relevant(parsed, root, max_depth)
    if not is_relevant and not fits_as_written(parsed, schema, max_depth):
        raise _not_an_answer(parsed, root, 0)
    return fit(parsed, schema, policy)


def _read_untidy(text: str, schema: Schema, policy: Policy, may_be_cut: bool) -> Reading:
    root = schema.root
    if documents := find_yaml(text, root, policy.max_depth, may_be_cut):
        return _read_chosen(documents, text, schema, policy, may_be_cut)
    refuse_aliases(text)
    found = list(find_candidates(text, policy.max_depth))
    attempts = choosing.attempts(found, text, root, policy.max_depth)
    if attempts and not _may_be_field_values(attempts, text, root):
        return _read_chosen(attempts, text, schema, policy, may_be_cut)
    reading = _read_written_out(text, found, schema, policy, may_be_cut)
    if attempts and (reading is None or reading.failed):
        return _read_chosen(attempts, text, schema, policy, may_be_cut)
    reading = reading or _read_lone_value(text, schema, policy, may_be_cut)
    if reading is None:
        raise _nothing_found(text, found, root, may_be_cut)
    return reading


def _read_chosen(
    attempts: list[Candidate], text: str, schema: Schema, policy: Policy, may_be_cut: bool
) -> Reading:
    choice = choosing.choose(attempts, text, schema, policy)
    candidate, reading = choice.candidate, choice.reading
    before, after = text[: candidate.start].strip(), text[candidate.end :].strip()
    is_open_list = (
        "array" in schema.root.types and text[candidate.start : candidate.start + 1] == "{"
    )
    if is_open_list and (after.startswith(",") or (may_be_cut and not after)):
        raise cut_off(text, "and more items may have been meant")
    if may_be_cut and not after and any(edit.code == "open_list" for edit in candidate.edits):
        raise cut_off(text, "inside a list")
    if after and remarks.takes_back(after):
        raise Unreadable("refusal", "The model gave no answer, only an example.", candidate.end)
    if remarks.corrects_itself(text[attempts[-1].end :]):
        raise Unreadable("ambiguous", "The reply corrects its own answer in words.", candidate.end)
    reading.edits[:0] = candidate.edits
    if around := f"{before}\n{after}".strip():
        reading.edits.insert(0, Edit("left_out", "", "Left out the text round the data.", around))
    return reading


def _read_written_out(
    text: str, found: list[Candidate], schema: Schema, policy: Policy, may_be_cut: bool
) -> Reading | None:
    """Read tags, labelled lines or a table."""
    root = schema.root
    if not root.types & _CONTAINERS:
        return None
    parsed = read_tags(text, root, policy.max_depth) if "</" in text or "/>" in text else None
    edits = [Edit("tags", "", "Read the fields from XML tags.")]
    last_tag = text.rpartition("</")[2].partition(">")[0]
    is_closed = "array" not in root.types and not root.field_named(last_tag)
    if parsed is None:
        text = _blank_objects(text, found, root)
        outline = LabelledLines(text, policy.max_depth)
        parsed = outline.read(root)
        edits = [Edit("lines", "", "Read the fields from labelled lines."), *outline.edits]
        is_closed = text.count("```") == 2
        may_be_cut = may_be_cut or (text.count("```") == 1 and not text.endswith(("\n", "```")))
    if parsed is None:
        return None
    if may_be_cut and not is_closed:
        raise cut_off(text, "and its last value may be incomplete")
    lead_in = edits[1].before if len(edits) > 1 else ""
    if lead_in and text.lstrip().startswith(lead_in) and remarks.disowns(lead_in):
        raise Unreadable("refusal", "The model gave no answer, only an example of one.")
    reading = fit(parsed, schema, policy)
    reading.edits[:0] = edits
    return reading


def _read_lone_value(text: str, schema: Schema, policy: Policy, may_be_cut: bool) -> Reading | None:
    """Read a reply that is one word, one number or one comma-separated list."""
    body = unfenced(text)
    if tag := _ONE_TAG.fullmatch(body):
        body = tag[2].strip()
    if lead_in := _ANSWER_LEAD_IN.match(body):
        body = body[lead_in.end() :]
    if (
        may_be_cut
        or "\n" in body
        or body.startswith(("{", "["))
        or remarks.gives_up(body) is not None
    ):
        return None
    root = schema.root
    if "array" in root.types and root.items.takes_any_text and ("," not in body or ":" in body):
        return None
    reading = fit(scalar(body), schema, policy)
    if reading.failed and root.types & _CONTAINERS:
        return None
    reading.edits.insert(0, Edit("lone_value", "", "Read the reply as one value.", text.strip()))
    return reading


def _label_before(candidate: Candidate, text: str, root: Node) -> Node | None:
    """The field whose label or tag the candidate follows."""
    before = text[max(0, candidate.start - 200) : candidate.start]
    last_line = before.rstrip().rpartition("\n")[2]
    if not _LABEL_MARK.search(last_line):
        return None
    line = split_line(last_line)
    tag = re.search(r"<(\w++)>[^<>]*+\Z", before)
    starts_line = not before.rpartition("\n")[2].strip()
    label = tag[1] if tag else None if starts_line and line.value else line.label
    node = root.items if "array" in root.types else root
    name = node.field_named(label or "")
    return node.child(name) if name else None


def _follows_label(candidate: Candidate, text: str, root: Node) -> bool:
    is_listed = text.endswith("- ", 0, candidate.start) and "array" not in root.types
    return is_listed or _label_before(candidate, text, root) is not None


def _may_be_field_values(attempts: list[Candidate], text: str, root: Node) -> bool:
    """Whether the JSON may be only a part of an answer in lines: `Pet: {"name": "Rex"}`."""
    first, last = attempts[0], attempts[-1]
    in_tags = _is_in_field_tag(text, first.start, root) and _is_in_field_tag(text, last.start, root)
    if in_tags and not _STARTS_CONTENT.search(text, max(first.start - 40, 0), first.start):
        return True
    if _is_whole_answer(attempts, text, root):
        return False
    return in_tags or all(_follows_label(candidate, text, root) for candidate in attempts)


def _is_in_field_tag(text: str, position: int, root: Node) -> bool:
    node = root.items if "array" in root.types else root
    tags = _TAG.findall(text, 0, position)
    return sum(-1 if closes else 1 for closes, name in tags if node.field_named(name)) > 0


def _is_whole_answer(attempts: list[Candidate], text: str, root: Node) -> bool:
    """Whether the JSON after a label such as "Answer:" has all the fields, that one too."""
    first = attempts[0]
    field = _label_before(first, text, root)
    if not isinstance(first.parsed, dict):
        return first.error is not None and field is not None and field.takes_any_text
    names = {root.field_named(key) for key in first.parsed}
    return field is not None and root.required <= names and not field.types & _CONTAINERS


def _blank_objects(text: str, found: list[Candidate], root: Node) -> str:
    """Hide JSON that is not the answer, or its lines would be read as `key: value`."""
    pieces, at = [], 0
    for candidate in found:
        is_object = isinstance(candidate.parsed, dict) or candidate.error is not None
        has_lines = text.find("\n", candidate.start, candidate.end) >= 0
        if is_object and has_lines and not _follows_label(candidate, text, root):
            pieces += [text[at : candidate.start], " " * (candidate.end - candidate.start)]
            at = candidate.end
    return "".join(pieces) + text[at:]


def _nothing_found(text: str, found: list[Candidate], root: Node, may_be_cut: bool) -> Unreadable:
    errors = [candidate.error for candidate in found if candidate.error]
    if may_be_cut or re.search(r"<\w++>[^<>]*+(?:</?\w*+)?\Z", text[-200:]):
        return cut_off(text)
    if (position := remarks.gives_up(text.lstrip())) is not None:
        position += len(text) - len(text.lstrip())
        return Unreadable("refusal", "The model declined to give the data.", position)
    if errors:
        return errors[-1]
    if found:
        return _not_an_answer(found[-1].parsed, root, found[-1].start)
    if text.count("{") > text.count("}") and text.lstrip().startswith("{"):
        return cut_off(text)
    return Unreadable("unreadable", "The reply has no JSON, and no line that names a field.")


def _not_an_answer(parsed: Any, root: Node, position: int) -> Unreadable:
    if wrappers.echoes_schema(parsed, root):
        message = "The reply repeats the schema instead of giving data that fits it."
    else:
        names = ", ".join(list(root.properties or root.items.properties)[:20])
        message = f"The reply's JSON has none of the fields ({names})." if names else ""
    return Unreadable("unreadable", message or "The reply's JSON is of another shape.", position)
