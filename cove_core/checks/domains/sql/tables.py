"""The tables that a prompt describes."""

import re

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

Tables = dict[str, list[str]]
"""The columns of each table, all in lower case. Empty where they are not known, as for a view."""

_NAME = r"""(?:"[^"\n]+"|`[^`\n]+`|\[[^\]\n]+\]|\w+)"""
_CREATE = re.compile(
    rf"\bcreate (?:\w+ ){{0,3}}?(?:table|(view))\s+(?:if not exists\s+)?"
    rf"(?:{_NAME}\.)*({_NAME})\s*(\()?",
    re.I,
)
_BRACKET = re.compile(r"[()]|'[^'\n]*'|--.*")
# As LlamaIndex writes it.
_DESCRIBED = re.compile(r"Table '([^'\n]+)' has columns: (.*)")
_TYPED_COLUMN = re.compile(r"(?:^|, )([^,():]+?) \([A-Za-z]")
_LONGEST_TABLE = 50_000


def tables_in(text: str, dialect: str | None) -> Tables:
    tables = {
        name.lower().rpartition(".")[2]: _TYPED_COLUMN.findall(columns.lower())
        for name, columns in _DESCRIBED.findall(text)
    }
    for create in _CREATE.finditer(text):
        is_listed = create[3] and not create[1]
        columns = _columns(_bracketed(text, create.end() - 1), dialect) if is_listed else []
        tables[create[2].strip('"`[]').lower()] = columns
    for table, column in re.findall(rf"(?i)alter table ({_NAME}) add column ({_NAME})", text):
        if columns := tables.get(table.strip('"`[]').lower(), []):
            columns.append(column.strip('"`[]').lower())
    return tables


def _bracketed(text: str, start: int) -> str:
    depth = 0
    for mark in _BRACKET.finditer(text, start, start + _LONGEST_TABLE):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth:
            return text[start : mark.end()]
    return ""


def _columns(body: str, dialect: str | None) -> list[str]:
    for reader in dict.fromkeys((dialect, "sqlite", "postgres", "mysql")):
        try:
            schema = parse_one(f"CREATE TABLE t {body}", read=reader).this
        except (SqlglotError, RecursionError):
            continue
        if isinstance(schema, exp.Schema):
            named = (exp.ColumnDef, exp.Identifier)
            return [part.name.lower() for part in schema.expressions if isinstance(part, named)]
    return []
