"""Decide which lines belong to which field, and to which record of a list."""

import re
from collections.abc import Iterator

from cove_core.reading.lines import Line, split_line
from cove_core.reading.parsed import Unreadable
from cove_core.schemas import Node

_NEXT_PAIR = re.compile(r"(?:[,;|.] | (?=\w++=))\**+(\w[\w ]{0,40}+)\**+[:=]")
LABEL_NOTE = re.compile(r" ?\(([^()]*+)\)\Z")
_RULES = ("---", "***", "___", "...")
_LONGEST_LABEL_WORDS = 4


def sections(lines: list[Line], node: Node) -> Iterator[list[Line]]:
    """Each labelled line at the outermost level, with the lines that belong to it."""
    lines = _split_pairs(lines, node)
    named = [(line, name) for line in lines if (name := field_of(line, node))]
    if not named:
        return
    level = min(line.level for line, _ in named) + 1
    outermost = {name for line, name in named if line.level <= level}
    section: list[Line] = []
    field: Node | None = None
    in_fence = False
    for line in lines:
        name = field_of(line, node)
        if in_fence or (line.is_fence and field and _opens_fence(line, section, field)):
            in_fence ^= line.is_fence
        elif (name and (line.level <= level or _is_stray(name, outermost, section))) or (
            field and _ends_field(line, level, section, field)
        ):
            if section:
                yield section
            section, field = [], node.child(name) if name else None
        section.append(line)
    if in_fence:
        raise Unreadable("truncated", "The reply is cut off in a code fence.")
    yield section


def field_of(line: Line, node: Node) -> str | None:
    """The field that a line's label names."""
    if line.label is None:
        return None
    name = node.field_named(line.label)
    if name is None and line.label.endswith(")"):
        name = node.field_named(LABEL_NOTE.sub("", line.label))
    if name is None and " " in line.label:
        name = node.field_named(_without_filler(line.label, node))
    if name is None and node.is_mapping and not line.is_loose and _is_label(line):
        return line.label
    return name


def _without_filler(label: str, node: Node) -> str:
    """On a Receipt, "Receipt Date" is the date, and "Total Amount" is the total."""
    words = label.lower().split()
    if words[0] == str(node.get("title", "")).lower():
        words = words[1:]
    return " ".join(words[:-1] if words[1:] and words[-1] in ("name", "amount") else words)


def _is_label(line: Line) -> bool:
    """Whether a colon follows a label, and not a sentence such as "Here is the data"."""
    label = line.label or ""
    is_short = 0 < len(label.split()) <= _LONGEST_LABEL_WORDS
    is_clock = label[-1:].isdigit() and line.text.startswith(f"{label}:{line.value}")
    return is_short and not is_clock and not label.lower().startswith(("here", "sure"))


def _is_stray(name: str, outermost: set[str], section: list[Line]) -> bool:
    """Whether a field is merely indented or bulleted under a finished one."""
    return bool(
        section
        and section[0].label
        and name not in outermost
        and section[0].value.strip("|>+-")
        and not section[0].value.startswith(("{", "["))
    )


def _opens_fence(line: Line, section: list[Line], field: Node) -> bool:
    """A fence that names a language, or follows a colon, is part of a value."""
    last = next(earlier for earlier in reversed(section) if earlier.text)
    is_indented = line.indent > section[0].indent
    return field.takes_any_text and bool(is_indented or line.text[3:] or last.text.endswith(":"))


def _ends_field(line: Line, level: int, section: list[Line], field: Node) -> bool:
    if line.is_fence or (line.raw.rstrip() in _RULES):
        return True
    if line.level > level or not line.label or not _is_label(line):
        return False
    if line.is_loose:
        return line.text.startswith("#") and not field.types & {"array", "object"}
    if field.types & {"array", "object"} and not section[0].value:
        inner = field.items if "array" in field.types else field
        return not (field_of(line, inner) and inner.properties) and not line.label[-1].isdigit()
    is_step = line.label[-1].isdigit() and field.takes_any_text
    return not is_step and not section[0].value.endswith(":")


def _split_pairs(lines: list[Line], node: Node) -> list[Line]:
    """Give each pair in "Name: Ada, Age: 36" a line, unless its field has one already."""
    have_lines = {field_of(line, node) for line in lines}
    if have_lines >= node.properties.keys():
        return lines
    result = []
    for line in lines:
        start = 0
        for pair in _NEXT_PAIR.finditer(line.text) if field_of(line, node) else ():
            name = node.field_named(pair[1])
            if (
                name
                and name not in have_lines
                and line.text.count('"', start, pair.start()) % 2 == 0
            ):
                result.append(split_line(" " * line.level + line.text[start : pair.start()]))
                start = pair.start() + len(pair[0]) - len(pair[0].lstrip(",;|. "))
        result.append(split_line(" " * line.level + line.text[start:]) if start else line)
    return result


def record_groups(lines: list[Line], node: Node) -> Iterator[list[Line]]:
    """The lines of each record in a list: a bullet, a heading or a repeated field starts one."""
    levels = [line.level for line in lines if field_of(line, node)]
    if not levels:
        yield from ([line] for line in lines if line.has_bullet)
        return
    level = min(levels) + 1
    fields = [line for line in lines if line.level <= level and field_of(line, node)]
    bullet_starts_record = not all(line.has_bullet for line in fields) or any(
        node.field_named(pair[1]) for pair in _NEXT_PAIR.finditer(fields[0].text)
    )
    group: list[Line] = []
    seen: set[str] = set()
    gap = 0
    for line in lines:
        name = field_of(line, node) if line.level <= level else None
        is_outer_bullet = line.has_bullet and line.level < level - 1
        is_item = line.has_bullet and line.level <= level and bullet_starts_record
        is_heading = not name and line.label and line.level <= level and line.label[-1].isdigit()
        if group and (is_outer_bullet or is_item or is_heading or name in seen):
            cut = gap if name in seen and gap and not (is_item or is_outer_bullet) else len(group)
            yield group[:cut]
            group, gap = group[cut:], 0
            seen = {found for kept in group if (found := field_of(kept, node))}
        if not line.text and seen:
            gap = len(group)
        group.append(line)
        seen |= {name} if name else set()
    yield group
