"""What a parser can tell of a query."""

import logging
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import pairwise

import sqlglot
from rapidfuzz import process
from sqlglot import exp
from sqlglot.errors import OptimizeError, ParseError, SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.tokenizer_core import Token, TokenType

from cove_core.checks.domains.sql.tables import Tables
from cove_core.records import Finding

# With no handler, Python would print its warnings, which quote the query.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_COMMON_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "bigquery")
# The parser takes clauses in any order, and the words of other dialects. No database does.
_CLAUSES = ["SELECT", "FROM", "WHERE", "GROUP_BY", "HAVING", "ORDER_BY", "LIMIT"]
_FOREIGN_WORDS = {
    "sqlite": ("ILIKE", "DCOLON", "ANY", "SOME", "QUALIFY", "LATERAL"),
    "mysql": ("ILIKE", "DCOLON", "QUALIFY"),
    "tsql": ("ILIKE", "LIMIT", "QUALIFY"),
    "oracle": ("ILIKE", "LIMIT", "DCOLON"),
}
_OPTIONAL_IN_SQLITE = """
    acos asin atan atan2 ceil ceiling concat concat_ws cos degrees exp floor format if iif ln log
    log10 log2 mod pi pow power radians sign sin sqrt string_agg tan timediff trunc unixepoch
"""
_CATALOGUE = re.compile(r"sqlite_|pg_|information_schema|sys\b|dual$", re.I)
_IMPLICIT_COLUMNS = {"rowid", "oid", "_rowid_", "ctid", "rownum", "sysdate"}
_COMPARISONS = (exp.Predicate, exp.If, exp.Case, exp.Coalesce, exp.Tuple, exp.DPipe)
_ANSI = re.compile(r"\x1b\[\d*m")


def faults_of(query: str, dialect: str | None, tables: Tables) -> Iterator[Finding]:
    errors = []
    for reader in [dialect] if dialect else _COMMON_DIALECTS:
        try:
            trees = [tree for tree in sqlglot.parse(query, read=reader) if tree]
            break
        except (SqlglotError, RecursionError) as error:
            errors.append(error)
    else:
        yield _syntax_error(_cause(errors[0]))
        return
    tokens = sqlglot.tokenize(query, read=reader)
    if cause := _misplaced(tokens, dialect) or next(filter(None, map(_unfinished, trees)), None):
        yield _syntax_error(cause)
        return
    if dialect == "sqlite":
        yield from _not_in_sqlite(trees, query)
    for tree in trees if tables else ():
        yield from {fault.message: fault for fault in _unresolved(tree, dialect, tables)}.values()


def _syntax_error(cause: str) -> Finding:
    return Finding("syntax_error", "", f"The query is not valid SQL: {cause}.")


def _cause(error: Exception) -> str:
    if isinstance(error, ParseError) and error.errors:
        return f'it breaks at or after "{error.errors[0]["highlight"]}"'
    return (
        "it is nested too deeply" if isinstance(error, RecursionError) else "a quote is left open"
    )


def _misplaced(tokens: list[Token], dialect: str | None) -> str | None:
    ranks = [0]
    for token, following in pairwise([*tokens, Token(TokenType.SEMICOLON, ";")]):
        kind, after = token.token_type.name, following.token_type.name
        if kind in _FOREIGN_WORDS.get(dialect or "", ()) and (
            kind not in ("ANY", "SOME") or after == "L_PAREN"
        ):
            return f"{dialect} has no {token.text.upper()}"
        if (
            kind == "COMMA"
            and after in (*_CLAUSES[1:], "SEMICOLON")
            and dialect not in ("bigquery", "duckdb", "snowflake")
        ):
            return "a list ends with a comma"
        if kind == "L_PAREN":
            ranks.append(0)
        elif kind == "R_PAREN" and len(ranks) > 1:
            ranks.pop()
        elif kind in ("SELECT", "SEMICOLON", "ON", "DO"):
            ranks[-1] = 0
        elif kind in _CLAUSES[2:]:
            if (rank := _CLAUSES.index(kind)) < ranks[-1]:
                return (
                    f"{token.text.upper()} must come before {_CLAUSES[ranks[-1]].replace('_', ' ')}"
                )
            ranks[-1] = rank
    return None


def _unfinished(tree: exp.Expr) -> str | None:
    if any(not select.expressions for select in tree.find_all(exp.Select)):
        return "a SELECT has no column"
    if any(not any(group.args.values()) for group in tree.find_all(exp.Group)):
        return "a GROUP BY has no column"
    return "it is no statement" if isinstance(tree, exp.Condition | exp.Alias) else None


def _not_in_sqlite(trees: list[exp.Expr], query: str) -> Iterator[Finding]:
    if any(tree.find(exp.Interval, exp.Extract) for tree in trees):
        yield _syntax_error("sqlite has no INTERVAL and no EXTRACT")
    calls = (call.meta for tree in trees for call in tree.find_all(exp.Func))
    names = (query[meta["start"] : meta["end"] + 1] for meta in calls if "start" in meta)
    for name in dict.fromkeys(names):
        if name.isidentifier() and name.lower() not in _sqlite_functions():
            # The application may have added a function of its own.
            yield Finding("unknown_function", "", f"SQLite has no function {name}.", certain=False)


@cache
def _sqlite_functions() -> set[str]:
    with closing(sqlite3.connect(":memory:")) as database:
        names = [
            row[0]
            for list_ in ("function_list", "module_list")
            for row in database.execute(f"pragma {list_}")
        ]
    return {*names, *_OPTIONAL_IN_SQLITE.split(), "cast", "json_each", "json_tree"}


def _unresolved(tree: exp.Expr, dialect: str | None, tables: Tables) -> Iterator[Finding]:
    for identifier in tree.find_all(exp.Identifier):
        identifier.meta["written"] = identifier.name
        identifier.set("this", identifier.name.lower())
    own = {cte.alias for cte in tree.find_all(exp.CTE)}
    used = [table for table in tree.find_all(exp.Table) if table.name not in own]
    if not isinstance(tree, exp.Query | exp.DML):
        return
    for table in used:
        is_builtin = not table.name or _CATALOGUE.match(table.name) or _CATALOGUE.match(table.db)
        if table.name not in tables and not is_builtin:
            yield _unknown("table", table.this, list(tables))
    if not all(tables.get(table.name) for table in used):
        return
    known = {column for table in used for column in tables[table.name]}
    named = {alias.alias for alias in tree.find_all(exp.Alias)}
    named |= {
        part.name for alias in tree.find_all(exp.TableAlias) for part in (alias, *alias.columns)
    }
    missing = []
    for column in list(tree.find_all(exp.Column)):
        if column.is_star or column.name in known | named:
            continue
        if column.name in _IMPLICIT_COLUMNS or _is_quoted_text(column, dialect):
            column.replace(exp.Literal.string(column.name))
        elif column.table not in known:  # else it is a part of a structured column
            missing.append(column.this)
    if isinstance(tree, exp.Insert):
        missing += [name for name in tree.this.expressions if name.name not in known]
    yield from (_unknown("column", name, sorted(known)) for name in missing)
    if not missing and isinstance(tree, exp.Query):
        yield from _out_of_scope(tree, {table.name: tables[table.name] for table in used})


def _is_quoted_text(column: exp.Column, dialect: str | None) -> bool:
    """SQLite reads "text" as text where no column has that name. Only a value is meant so."""
    is_value = isinstance(column.parent, _COMPARISONS) and column.arg_key != "this"
    return is_value and column.this.quoted and not column.table and dialect in ("sqlite", None)


def _out_of_scope(tree: exp.Query, tables: Tables) -> Iterator[Finding]:
    for table in tree.find_all(exp.Table):
        table.set("db", None)
        table.set("catalog", None)
    schema = {name: dict.fromkeys(columns, "UNKNOWN") for name, columns in tables.items()}
    try:
        qualify(tree, schema=dict(schema), quote_identifiers=False)
    except OptimizeError as error:
        if found := re.search(r"olumn:? '?\"?([^'\"]+)", _ANSI.sub("", str(error))):
            name = found[1].rpartition(".")[2]
            owners = [table for table, columns in tables.items() if name in columns]
            if (
                len(owners) > 1
                and "could not be resolved" in str(error)
                and "for table" not in str(error)
            ):
                yield Finding(
                    "ambiguous_column",
                    "",
                    f"Both {' and '.join(owners[:2])} have a column {name}. Say whose it is.",
                )
            else:
                where = f" It is in {' and '.join(owners)}." if owners else ""
                yield Finding(
                    "unknown_column",
                    "",
                    f"The table that {name} is taken from lacks it, or is not selected.{where}",
                )


def _unknown(kind: str, name: exp.Expr, known: list[str]) -> Finding:
    written = name.meta.get("written", name.name)
    near = process.extractOne(name.name, known, score_cutoff=70)
    owner = "The schema has" if kind == "table" else "The query's tables have"
    message = f"{owner} no {kind} {written}. There are: {', '.join(known[:40])}."
    return Finding(
        f"unknown_{kind}", "", message, snippet=written, suggestion=near[0] if near else None
    )
