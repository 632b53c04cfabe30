"""Find the YAML that a reply declares, with a `yaml` fence or an opening `---`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cove_core.reading import choosing
from cove_core.reading.json_candidates import Candidate, find_candidates
from cove_core.reading.line_groups import field_of
from cove_core.reading.lines import split_line
from cove_core.reading.parsed import cut_off
from cove_core.reading.yaml_documents import NotYaml, YamlParser
from cove_core.records import Edit
from cove_core.schemas import Node

# Markdown would end the fence at an indented one, which here belongs to a value.
_FENCE = re.compile(
    r"^( *+)(```+|~~~+) ?ya?ml\s*?\n(?P<body>.*?)(?:(?P<closed>^\1\2)|\Z)",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_DOCUMENT_START = re.compile(r"\s*+(?:%YAML |---\s)")


class _Declared(NamedTuple):
    start: int
    end: int
    body: str
    is_cut: bool


def find_yaml(text: str, root: Node, max_depth: int, may_be_cut: bool) -> list[Candidate]:
    """The declared YAML that tries to answer. None does if the answer stands round it."""
    found, outside, at = [], [], 0
    for start, end, body, is_cut in _declared(text, may_be_cut):
        parser = YamlParser(body, max_depth)
        try:
            answers = _answers(parser.documents(), root, max_depth)
        except NotYaml:
            return []
        if answers and is_cut:
            raise cut_off(text, "and its last value may be incomplete")
        edits = [Edit("yaml", "", "Read the fields from YAML."), *parser.edits]
        found += [Candidate(start, end, parsed, edits=edits) for parsed in answers]
        outside.append(text[at:start])
        at = end
    if found and _has_answer("\n".join([*outside, text[at:]]), root, max_depth):
        return []
    return found


def _declared(text: str, may_be_cut: bool) -> Iterator[_Declared]:
    if _DOCUMENT_START.match(text):
        yield _Declared(0, len(text), text, may_be_cut)
    elif "```" in text or "~~~" in text:
        for fence in _FENCE.finditer(text):
            is_cut = not fence["closed"] and (may_be_cut or not text.endswith("\n"))
            yield _Declared(*fence.span(), fence["body"], is_cut)


def _answers(documents: list[Any], root: Node, max_depth: int) -> list[Any]:
    documents = [each for each in documents if isinstance(each, dict | list)]
    if "array" in root.types:
        are_rows = len(documents) > 1 and all(isinstance(each, dict) for each in documents)
        documents = [documents] if are_rows else documents
    elif root.types and any(map(_is_bulleted_record, documents)):
        return []
    return [each for each in documents if choosing.is_relevant(each, root, max_depth)]


def _is_bulleted_record(parsed: Any) -> bool:
    """As YAML, the bullets "- Title: X" and "- Year: Y" would be two records."""
    return isinstance(parsed, list) and all(isinstance(it, dict) and len(it) == 1 for it in parsed)


def _has_answer(outside: str, root: Node, max_depth: int) -> bool:
    """Whether the YAML is only a part of the answer, such as the text of one field."""
    node = root.items if "array" in root.types else root
    if node.properties and any(field_of(split_line(raw), node) for raw in outside.split("\n")):
        return True
    found = list(find_candidates(outside, max_depth))
    return bool(choosing.attempts(found, outside, root, max_depth))
