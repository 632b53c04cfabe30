"""Field repair (L2): which fields to ask for again, and the request that asks for them."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from cove_core.cases.case import Case
from cove_core.prevention.key_list import describe_keys, describe_type
from cove_core.records import Finding
from cove_core.repair.excerpts import Topic, excerpt
from cove_core.repair.patches import REMOVED, Patch
from cove_core.report import Report
from cove_core.schemas.paths import MISSING, Path, format_path, parse_path, value_at
from cove_core.text.folding import words

_MAX_TARGETS = 100
_LONGEST_INSTRUCTION = 1500
_ENDS_OF_A_PROMPT = 400
_BLANK = re.compile(r"[-. ]*|n/a|none|null|unknown|not (?:found|given|available|provided)\.?", re.I)


@dataclass(slots=True)
class Target:
    """Why a field is asked for again, and what the source offers for it."""

    reasons: list[str] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)
    nullable: bool = False
    choices: list[Any] = field(default_factory=list)
    removable: bool = False
    """The model may say that it does not belong: a list item or an optional key."""
    is_only_doubted: bool = False


Targets = dict[Path, Target]


def targets_of(report: Report, faults: list[Finding], case: Case) -> Targets:
    """The fields to ask for. Empty if the answer is better redone as a whole."""
    targets: Targets = {}
    for fault in faults:
        paths = [parse_path(fault.path)] if fault.path else _fields_named(fault, report.data)
        spoils_later_steps = report.task == "math" and fault.severity != "fatal"
        if not paths or spoils_later_steps or not all(_has_place(report.data, p) for p in paths):
            return {}
        for path in paths:
            node = case.root.at(path)
            nullable = "null" in node.types or (not node.types and fault.code != "extra_field")
            fresh = Target([], [], nullable, node.enum, removable=True, is_only_doubted=True)
            target = targets.setdefault(path, fresh)
            target.reasons.append(fault.message)
            target.suggestions += [fault.suggestion] if fault.suggestion else []
            target.removable &= _may_go(path, fault, case)
            target.is_only_doubted &= not fault.certain
    # A field inside a list or object that is asked for whole needs no question of its own.
    for path in sorted(targets, key=len, reverse=True):
        if outer := next((path[:n] for n in range(1, len(path)) if path[:n] in targets), None):
            reasons = targets.pop(path).reasons
            targets[outer].reasons += [f"{format_path(path)}: {reason}" for reason in reasons]
    return targets if len(targets) <= _MAX_TARGETS else {}


def field_request(report: Report, targets: Targets, case: Case, whole_source: bool = False) -> str:
    """The whole request. It holds only the part of the source that matters."""
    source = case.source.text if whole_source else _relevant_source(report, targets, case)
    parts = [f"Source:\n{source}"] if source.strip() else []
    if case.question not in source:
        parts.append(f"Task: {_instruction(case.question, case)}")
    has_offers = any(target.suggestions for target in targets.values())
    # With nothing to look a value up in, it has to fit the rest of the answer.
    if not has_offers and (case.source_is_prompt or not case.source):
        parts.append(f"Earlier answer:\n{_ends(report.raw, _LONGEST_INSTRUCTION)}")
    lines = [line for path in targets for line in _lines_about(path, targets[path], report, case)]
    parts.append("These fields were wrong in an earlier answer:\n" + "\n".join(lines))
    order = (
        "Copy the right values exactly from the source" if has_offers else "Give the right values"
    )
    keys = ", ".join(map(format_path, targets))
    parts.append(f"{order}. Reply with only a JSON object, on one line, with the keys {keys}.")
    return "\n\n".join(parts)


def usable(patch: Patch, targets: Targets) -> Patch:
    """A blank escapes the checks, so it mends a field only where the field may be withdrawn."""
    kept: Patch = {}
    for path, value in patch.items():
        target = targets[path]
        if value is None and target.nullable and not target.suggestions:
            kept[path] = None
        elif (
            value is None or value is REMOVED or (_is_blank(value) and value not in target.choices)
        ):
            kept |= {path: REMOVED} if target.removable else {}
        else:
            kept[path] = value
    return kept


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 20 and bool(_BLANK.fullmatch(value))


def _has_place(data: Any, path: Path) -> bool:
    parent, step = value_at(data, path[:-1]), path[-1]
    if isinstance(step, int):
        return isinstance(parent, list) and step < len(parent)
    return isinstance(parent, dict)


def _may_go(path: Path, fault: Finding, case: Case) -> bool:
    if fault.code == "extra_field":
        return True
    is_required = path[-1] in case.root.at(path[:-1]).required
    is_doubted = fault.severity != "fatal" and bool(fault.path) and fault.code != "missing_row"
    return is_doubted and not (is_required or fault.suggestion)


def _fields_named(fault: Finding, data: Any) -> list[Path]:
    """A rule or a validator of the whole object has no path, but its message names fields."""
    if not isinstance(data, dict) or fault.code not in ("rule_broken", "invalid_value"):
        return []
    message = _words(fault.message)
    return [(key,) for key in data if _words(key) in message]


def _words(text: str) -> str:
    return f" {' '.join(words(text))} "


def _lines_about(path: Path, target: Target, report: Report, case: Case) -> list[str]:
    node, value = case.root.at(path), value_at(report.data, path, MISSING)
    reasons = " ".join(dict.fromkeys(target.reasons))
    if target.suggestions:
        # A small model copies what it is shown, so the wrong value gives way to the offer.
        reasons = reasons.replace(f' "{value}" ', " given ")
    elif value is not MISSING and f'"{value}"' not in reasons:
        reasons = f"It was {as_json(value)}. {reasons}"
    sentences = [
        reasons,
        *(f"The source has {as_json(s)}." for s in dict.fromkeys(target.suggestions)),
    ]
    if target.is_only_doubted and not target.suggestions:
        sentences.append("If it was right, give it again.")
    if target.removable or (target.nullable and node.types and not target.suggestions):
        sentences.append("Give null if it has no value or does not belong.")
    if row := _row_of(report.data, path):
        sentences.insert(0, f"It is in the row {as_json(row)}.")
    if description := node.get("description"):
        sentences.insert(0, description.rstrip(".") + ".")
    line = f"- {format_path(path)} ({describe_type(node)}): {' '.join(sentences)}"
    return [line, *(f"  {key}" for key in describe_keys(node))]


def _row_of(data: Any, path: Path) -> dict[str, Any]:
    """The other fields of a list's row. They tell the model which row is meant."""
    row = value_at(data, path[:-1])
    if not (isinstance(row, dict) and any(isinstance(step, int) for step in path)):
        return {}
    return {k: v for k, v in row.items() if k != path[-1] and not isinstance(v, dict | list)}


def _relevant_source(report: Report, targets: Targets, case: Case) -> str:
    spans = {e.path: [span for span in (e.nearest, e.span) if span] for e in report.evidence}
    topics = []
    for path in targets:
        value = value_at(report.data, path, "")
        if isinstance(value, dict | list) or case.root.at(path).types & {"array", "object"}:
            return case.source.text  # a missing row can be anywhere
        about = " ".join(map(str, [*_row_of(report.data, path).values(), path[-1], value]))
        topics.append(Topic(spans.get(format_path(path), []), about, report.verdict == "fail"))
    return excerpt(case.source, topics)


def _instruction(text: str, case: Case) -> str:
    """A message without the document that it may hold."""
    if case.source_is_prompt:
        return _ends(text, _ENDS_OF_A_PROMPT)
    for passage in case.source.passages:
        text = text.replace(passage.text, "") if len(passage.text) > 100 else text
    return _ends(text.strip(), _LONGEST_INSTRUCTION)


def _ends(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} [...] {text[-length // 2 :]}"
