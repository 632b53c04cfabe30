"""What a field's name and schema say about its value: its role, its kind and its label."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from cove_core.checks.fields import key_words as known
from cove_core.markers import ROLE_KEYWORD
from cove_core.schemas import Node, Schema
from cove_core.schemas.paths import Path, format_path
from cove_core.text.folding import words

Role = Literal["quoted", "derived", "free", "unsure"]
Kind = Literal[
    "date", "moment", "identifier", "phone", "link", "address", "organisation", "person", "name",
    "amount", "currency", "quotation", "other",
]  # fmt: skip

_LONGEST_DESCRIPTION = 300
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DEFAULT = re.compile(
    r"\bdefaults?(?: value)?(?: is| to| ?[:=]) ?"
    r"""(?:(?P<number>-?\d+(?:\.\d+)?)\b|["'`](?P<text>[^"'`]+)|(?P<word>\w+))""",
    re.IGNORECASE,
)
_FORMATS: dict[str, Kind] = {
    "date": "date",
    "date-time": "moment",
    "time": "moment",
    "email": "link",
    "uri": "link",
    "uuid": "identifier",
}
_KINDS: tuple[tuple[frozenset[str], Kind], ...] = (
    (known.MOMENT, "moment"),
    (known.DATE, "date"),
    (known.PHONE, "phone"),
    (known.LINK, "link"),
    (frozenset({"currency"}), "currency"),
    (known.IDENTIFIER, "identifier"),
    (known.ADDRESS, "address"),
    (known.MONEY, "amount"),
    (known.QUOTATION, "quotation"),
    (known.ORGANISATION, "organisation"),
    (known.PERSON, "person"),
    (known.NAME, "name"),
)
_DESCRIBED_AS: tuple[tuple[re.Pattern[str], Role], ...] = (
    (re.compile(r"verbatim|exact(ly)? (as|quote|text)|as (written|printed)", re.I), "quoted"),
    (re.compile(r"\b(calculat|comput|convert|deriv|infer|estimat|normali[sz])", re.I), "derived"),
    (re.compile(r"\b(summar[iy]|classif|translat|invent\b|your own|suggest|rate )", re.I), "free"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    address: str
    name: str
    """The key as words for a message, such as "due date"."""
    words: frozenset[str]
    label: str
    """The folded key, to look for in the source. Empty if it is too vague to be a label."""
    role: Role
    marked: bool
    """The user set the role."""
    kind: Kind
    in_list: bool
    default: object
    examples: tuple[object, ...]
    parent: tuple[str, ...]
    """The words of the key above its own."""
    description: str
    nullable: bool
    choices: tuple[object, ...]
    keys: "Field | None" = None
    """The keys of a dictionary, where the model chooses them. `choices` has the fixed ones."""

    @property
    def is_marked_quoted(self) -> bool:
        return self.marked and self.role == "quoted"

    @property
    def asks_for_a_part(self) -> bool:
        """As `first_name` and `month` do."""
        is_of_a_name = "name" in self.words and not self.words.isdisjoint(known.NAME_PARTS)
        return is_of_a_name or not self.words.isdisjoint(("day", "month", "year"))


def split_key(key: str) -> list[str]:
    return words(_CAMEL_HUMP.sub(" ", key[:200]))


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith("sses"):
        return word[:-2]
    return word if word.endswith(("ss", "us", "is", "as")) else word.removesuffix("s")


@lru_cache(maxsize=4096)
def field_at(schema: Schema | None, path: Path) -> Field:
    """The path has 0 for each index."""
    nodes = [schema.root if schema else Node({}, {})]
    for step in path:
        nodes.append(nodes[-1].child(step))
    node = nodes[-1]
    keys = [split_key(step) for step in path if isinstance(step, str)] or [[]]
    own = [singular(word) for word in keys[-1]]
    parent = [singular(word) for word in keys[-2]] if len(keys) > 1 else []
    kind = _FORMATS.get(node.get("format")) or _kind(own, parent)
    marks = [mark for ancestor in nodes if (mark := ancestor.get(ROLE_KEYWORD))]
    field = Field(
        address=format_path(path),
        name=" ".join(keys[-1]) or "value",
        words=frozenset(own),
        label="" if known.VAGUE.issuperset(own) else "".join(keys[-1]),
        role=marks[-1] if marks else _role(node, own, parent, kind),
        marked=bool(marks),
        kind=kind,
        in_list=0 in path,
        default=node.get("default", _described_default(node)),
        examples=tuple(node.get("examples") or ()),
        parent=tuple(parent),
        description=str(node.get("description", ""))[:_LONGEST_DESCRIPTION].lower(),
        nullable="null" in node.types,
        choices=tuple(node.enum),
    )
    if not isinstance(node.get("additionalProperties") or node.get("patternProperties"), dict):
        return field
    role = field.role if marks or field.role == "free" else "unsure"
    keys_field = replace(field, label="", role=role, kind="other", choices=tuple(node.properties))
    return replace(field, keys=replace(keys_field, name=f"key of {field.name}", in_list=True))


def _described_default(node: Node) -> object:
    """A tool's docstring often gives it in words: "Defaults to 0.05"."""
    if not (match := _DEFAULT.search(str(node.get("description", ""))[:_LONGEST_DESCRIPTION])):
        return None
    return float(match["number"]) if match["number"] else match["text"] or match["word"]


def _kind(own: list[str], parent: list[str]) -> Kind:
    """The last word decides: `company_address` is an address, and `address_type` is not."""
    head = own[own.index("of") - 1 :][:1] if "of" in own[1:] else own[-1:]
    if own[:1] in (["number"], ["no"]) and "of" in own:
        return "other"
    if head == ["name"] and not known.NAME_PARTS.intersection(own):
        owner = _kind(own[:-1] or parent, [])
        return owner if owner in ("organisation", "person", "link") else "name"
    if head and head[0] in known.IDENTIFIER | known.ADDRESS:
        owner = _kind(own[:-1], [])
        if owner in ("phone", "link", "currency"):
            return owner
        if {"ip", "mac", "wallet", "web", "street"}.intersection(own):
            return "name" if "street" in own else "other"
    if own[:1] == ["date"] and head != ["time"]:
        return "date"
    return next((kind for terms, kind in _KINDS if terms.intersection(head)), "other")


def _role(node: Node, own: list[str], parent: list[str], kind: Kind) -> Role:
    if node.enum or node.get("const") is not None:
        return "derived" if kind == "currency" else "free"
    for pattern, role in _DESCRIBED_AS:
        if pattern.search(str(node.get("description", ""))):
            return role
    if known.FREE_QUALIFIERS.intersection(own + parent[:1]):
        return "free"
    if kind in ("identifier", "name") and own[:-1] and own[-2] in known.FREE | known.DERIVED:
        return "derived"  # such as `country_code`, `line_number` or `category_name`
    is_in_judgement = bool((known.FREE - known.CONTAINERS).intersection(parent[-1:]))
    if (kind == "name" and is_in_judgement) or known.STATISTICS.intersection(own):
        return "derived"
    if kind != "other":
        return "quoted"
    top = node.get("maximum")
    if known.FREE.intersection(own[-1:]) or (isinstance(top, int | float) and top <= 10):
        return "free"
    if known.DERIVED.intersection(own[-1:] + own[:1]) and "price" not in own:
        return "derived"
    is_reckoned = own[:2] in (["number", "of"], ["age", "at"]) or known.FREE.intersection(own[:1])
    return "derived" if is_reckoned or is_in_judgement else "unsure"
