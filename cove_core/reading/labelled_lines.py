"""Read an answer that is written as `Key: value` lines, Markdown bullets or loose YAML."""

import re
import textwrap
from typing import Any

from cove_core.reading import remarks
from cove_core.reading.line_groups import LABEL_NOTE, field_of, record_groups, sections
from cove_core.reading.lines import BULLET_WIDTH, Line, scalar, split_line
from cove_core.reading.parsed import Bare, Omission, Unreadable, add_field, too_deep, with_remark
from cove_core.reading.table_records import read_table
from cove_core.reading.yaml_documents import yaml_scalar
from cove_core.records import Edit
from cove_core.schemas import Node

_DECLARED_YAML = re.compile(r"(?:```|~~~) ?ya?ml|\A\s*+---\s", re.IGNORECASE)
_COMMENT = re.compile(r"(?:\A|\s)# (?!\d++\b(?! [a-z])).*")  # but not "Invoice # 12"
_BLOCK_MARK = re.compile(r"[|>][+-]?")
_GAP = re.compile(r"^[ \t(\[]*+(?:\.\.\.|…|etc\b|and so on|and \d+ more)", re.MULTILINE)


class LabelledLines:
    """The schema says which labels are fields. Lines that are left out are listed in `edits`."""

    def __init__(self, text: str, max_depth: int) -> None:
        self._text, self._max_depth = text, max_depth
        self.edits: list[Edit] = []

    def read(self, root: Node) -> Any:
        """The data, or None if no line names a field."""
        text = self._text.strip(" \ufeff") if self._text[:2] != "  " else self._text
        lines = [split_line(raw.rstrip("\r")) for raw in text.split("\n")]
        if _DECLARED_YAML.search(text):  # It is not quite valid, but # still starts no heading.
            lines = [line for line in lines if not line.raw.startswith("#")]
        data: Any
        if "array" in root.types:
            data = self._list(lines, root, 0)
        else:
            data = self._table(lines, root) or self._record(lines, root, 0)
        if data and any(_GAP.search(edit.before) for edit in self.edits):
            raise Omission(max(0, self._text.rfind("...")))
        # With no named fields to go by, "Note: nothing found" is a sentence.
        is_sentence = isinstance(data, dict) and len(data) == 1 and not root.properties
        return None if is_sentence else data or None

    def _table(self, lines: list[Line], node: Node) -> Any:
        """A table of the node's own fields, unless labelled lines give them."""
        if not node.properties or any(
            field_of(line, node) for line in lines if "|" not in line.raw
        ):
            return None
        rows = read_table([line.raw.strip() for line in lines], node)
        return rows[0] if rows and len(rows) == 1 else rows

    def _record(self, lines: list[Line], node: Node, depth: int) -> dict[str, Any]:
        if depth >= self._max_depth:
            raise too_deep(self._max_depth)
        record: dict[str, Any] = {}
        for head, *body in sections(lines, node):
            name = field_of(head, node)
            if name is None:
                self._leave_out([head, *body])
                continue
            value = self._value(head.value, body, node.child(name), head, depth + 1)
            label = head.label or name
            note = None if node.field_named(label) or node.is_mapping else LABEL_NOTE.search(label)
            if note and isinstance(value, Bare) and not node.child(name).takes_any_text:
                value = Bare(f"{value} ({note[1]})")  # "Weight (lb): 3" must not pass as kilograms.
            add_field(record, name, value)
        return record

    def _value(self, inline: str, body: list[Line], node: Node, head: Line, depth: int) -> Any:
        written, inline = inline, self._without_comment(inline, head, node)
        remark = written[len(inline) :]
        has_body = any(line.text for line in body)
        if _BLOCK_MARK.fullmatch(inline) and has_body:
            return self._block(inline, body, head)
        if (
            has_body
            and (inline or _first(body).raw.lstrip())[0] in "[{"
            and not node.takes_any_text
        ):
            return Bare("\n".join([inline, *(line.raw for line in self._own(inline, body))]))
        if has_body and (not inline or node.types & {"array", "object"}):
            found = self._container(body, node, depth)
            if found and inline and not inline.endswith(":"):
                raise Unreadable("ambiguous", f"{head.label} has a value and also a list.")
            if found:
                return found
        if inline and not node.takes_any_text and "array" not in node.types:
            self._leave_out(body)
            remark += body[0].text if body and not body[0].label else ""
            body = []
        if inline and node.properties:
            return self._record([split_line(inline)], node, depth) or Bare(inline)
        return with_remark(self._paragraphs(inline, self._own(inline, body)), remark)

    def _without_comment(self, inline: str, head: Line, node: Node) -> str:
        """After a label such as "Address", a # is text. After `address` it may be YAML's."""
        may_be_yaml = (head.label or "").islower() or not node.takes_any_text
        comment = _COMMENT.search(inline) if may_be_yaml and "#" in inline else None
        if (
            not comment
            or inline.count('"', 0, comment.start()) % 2
            or inline[0] == inline[-1] == "'"
        ):
            return inline
        self.edits.append(Edit("comment", "", "Left out a comment.", comment[0].strip()))
        return inline[: comment.start()].rstrip()

    def _container(self, body: list[Line], node: Node, depth: int) -> Any:
        first = _first(body)
        if "array" in node.types or (not node.types and first.has_bullet):
            return self._list(body, node, depth)
        if "object" in node.types or (not node.types and first.label):
            return self._table(body, node) or self._record(body, node, depth)
        return None

    def _list(self, lines: list[Line], node: Node, depth: int) -> list[Any]:
        if depth >= self._max_depth:
            raise too_deep(self._max_depth)
        item = node.items
        if rows := self._table(lines, item):
            return rows if isinstance(rows, list) else [rows]
        if item.properties:
            return self._records(lines, item, depth + 1)
        if depth and not any(line.has_bullet for line in lines):
            own = [line.text for line in self._own("", lines) if line.text]
            return [scalar(text) for text in own] if len(own) > 1 else []
        return [self._item(group, item, depth + 1) for group in self._bullets(lines)]

    def _bullets(self, lines: list[Line]) -> list[list[Line]]:
        indent = min((line.indent for line in lines if line.has_bullet), default=0)
        groups: list[list[Line]] = []
        others: list[Line] = []
        for line in lines:
            if line.has_bullet and line.indent <= indent + 1:
                if groups and any(other.label or other.is_fence for other in others):
                    raise Unreadable("ambiguous", "The reply has several lists.")
                self._leave_out(others)
                groups.append([line])
                others = []
            elif groups and not others and (line.indent > indent or not line.text):
                groups[-1].append(line)
            else:
                others.append(line)
        self._leave_out(others)
        return groups

    def _item(self, group: list[Line], node: Node, depth: int) -> Any:
        head, *body = group
        unbulleted = split_line(" " * (head.indent + BULLET_WIDTH) + head.text)
        is_pair = head.label and not head.is_loose and ": " in head.text + " "
        if (is_pair or unbulleted.has_bullet) and "string" not in node.types:
            found = self._container([unbulleted, *body], node, depth)
            if found:
                return found
        return self._value(head.text, body, node, head, depth)

    def _records(self, lines: list[Line], node: Node, depth: int) -> list[Any]:
        records: list[Any] = []
        for group in record_groups(lines, node):
            if record := self._record(group, node, depth):
                records.append(record)
            elif group[0].has_bullet and not any(field_of(line, node) for line in group):
                records.append(Bare(group[0].text))  # An item is never dropped: it fails instead.
            else:
                self._leave_out(group)
        return records

    def _block(self, mark: str, body: list[Line], head: Line) -> str:
        """A YAML block: `|` keeps its line breaks and `>` folds them."""
        end = next(
            (i for i, line in enumerate(body) if line.text and line.indent <= head.indent), None
        )
        self._leave_out(body[end:] if end else [])
        own = textwrap.dedent("\n".join(line.raw for line in body[: end or None]))
        ends_reply = not end and body[-1].text and self._text.endswith(body[-1].raw)
        block = textwrap.indent(own, " ") + ("" if ends_reply else "\n")
        if (text := yaml_scalar(f"{mark}1\n{block}")) is None:
            raise Unreadable("unreadable", f"The YAML block after {head.label} is broken.")
        return text

    def _own(self, inline: str, body: list[Line]) -> list[Line]:
        """The lines that continue a value, without the remarks that follow it."""
        last, after_gap = inline, False
        for index, line in enumerate(body):
            is_prose = not last or last.endswith((".", "!", "?", ":", "`")) or len(last) > 80
            is_remark = line.text and not line.indent and not line.has_bullet and last
            if is_remark and (remarks.is_sign_off(line.text) or (after_gap and not is_prose)):
                self._leave_out(body[index:])
                return body[:index]
            last, after_gap = line.text or last, not line.text
            if line.is_fence:
                return body
        return body

    def _paragraphs(self, inline: str, body: list[Line]) -> str:
        rest = textwrap.dedent("\n".join(line.raw for line in body)).rstrip() if body else ""
        return scalar(f"{inline}\n{rest}".strip())

    def _leave_out(self, lines: list[Line]) -> None:
        if text := "\n".join(line.raw for line in lines if not line.is_fence).strip():
            self.edits.append(Edit("left_out", "", "Left out text that belongs to no field.", text))


def _first(lines: list[Line]) -> Line:
    return next(line for line in lines if line.text)
