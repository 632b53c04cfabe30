"""SQL: a query parses in its dialect, and names only what the schema has. None of it is run."""

import re
from collections.abc import Iterator

from cove_core.checks.protocol import Answer, Result, Score, Signal
from cove_core.errors import needs_extra
from cove_core.records import Evidence, Finding
from cove_core.schemas.paths import format_path, leaves
from cove_core.text.markdown import find_fences

_MOST_CHARS = 100_000
_DIALECTS = {
    "sqlite": r"sqlite3?",
    "postgres": r"postgres(?:ql)?|pl/pgsql",
    "mysql": r"mysql|mariadb",
    "tsql": r"t-?sql|ms ?sql|sql server",
    "oracle": r"oracle|pl/sql",
    "bigquery": r"bigquery|googlesql",
    **{name: name for name in ("snowflake", "duckdb", "redshift", "clickhouse", "databricks")},
    **{name: rf"{name} ?(?:sql|query)" for name in ("spark", "hive", "trino", "presto")},
}
_DIALECT = re.compile(
    "|".join(rf"\b(?P<{name}>{form})\b" for name, form in _DIALECTS.items()), re.I
)
_VERB = (
    r"(?:select\b|with \w+(?: ?\([\w, ]+\))? as ?\(|with recursive"
    r"|insert into|update \S+\s+set|delete from)"
)
_STATEMENT = re.compile(rf"(?:--.*\n\s*)*\(?({_VERB})", re.I)
_LABEL = re.compile(r"^\W{0,2}SQL ?Query\W{0,2}:\**", re.I | re.M)
_AFTER_THE_QUERY = re.compile(
    r"\s*SQL ?Result:|(?<=;)\s*\n\s*(?=[A-Z][a-z]+ [a-z])|\n\n(?=[A-Z][a-z]+ [a-z])"
)
_HAS_SCHEMA = re.compile(r"create (?:\w+ )?table|' has columns: ", re.I)
_ASKS_FOR_QUERY = re.compile(
    r"\b(?:write|create|generate|give|produce|return)\b[^.\n]{0,60}\bquery\b", re.I
)
_HAS_RESULT = re.compile(r"SQL ?(?:Result|Response): *\S(?!esult of)")


def check_sql(answer: Answer) -> Iterator[Result]:
    case = answer.case
    request = f"{case.question}\n{case.system}"
    told = request if case.source_is_prompt and case.question in answer.source else ""
    told = answer.source if told else f"{request}\n{answer.source}"
    has_schema = bool(_HAS_SCHEMA.search(told))
    dialect = next(filter(None, (_DIALECT.search(text) for text in (request, told))), None)
    is_asked = has_schema or bool(dialect) or "sql" in request.lower()
    if answer.task == "summary" or _HAS_RESULT.search(told):
        return
    queries = [
        (format_path(path), text.find(query), query)
        for path, text in leaves(answer.data)
        if isinstance(text, str) and len(text) <= _MOST_CHARS
        for query in _queries_in(text, is_asked, has_schema or answer.task == "code")
        if query not in told
    ]
    if not queries:
        if (
            has_schema
            and isinstance(answer.data, str)
            and _ASKS_FOR_QUERY.search(request)
            and "```" not in answer.data
        ):
            answer.is_taken = True
            yield Finding("no_code", "", "The answer holds no query.")
        return
    answer.is_taken = True
    with needs_extra("code"):
        from cove_core.checks.domains.sql.queries import faults_of
        from cove_core.checks.domains.sql.tables import tables_in

    name = dialect.lastgroup if dialect else None
    tables = (
        tables_in("\n".join([told, *(query for _, _, query in queries)]), name)
        if has_schema
        else {}
    )
    parses = True
    for path, position, query in queries:
        faults = list(faults_of(query, name, tables))
        parses &= all(fault.code != "syntax_error" for fault in faults)
        note = "Its tables and columns are in the schema." if tables else "It parses."
        yield Evidence(
            path,
            query,
            "unsupported" if faults else "derived",
            note=faults[0].message if faults else note,
            position=position,
        )
        for fault in faults:
            fault.path, fault.position = path, position
            yield fault
        if tables and not faults:
            yield Signal("sql.resolves", 0.5, path, position)
    yield Score("syntax_validity", parses)


def _queries_in(text: str, is_asked: bool, wants_code: bool) -> Iterator[str]:
    if fences := list(find_fences(text)):
        for fence in fences:
            body = text[slice(*fence.body)].strip()
            is_tagged = fence.language == "sql" or _DIALECT.fullmatch(fence.language)
            if (
                is_asked
                and wants_code
                and (is_tagged or (not fence.language and _STATEMENT.match(body)))
            ):
                yield body
        return
    label = _LABEL.search(text)
    start = label or re.search(rf":\s*\n(?=(?i:{_VERB}))", text)
    query = _AFTER_THE_QUERY.split(text[start.end() if start else 0 :].strip())[0].strip("` \n")
    verb = _STATEMENT.match(query)
    # "Select the table" is a sentence.
    if verb and (label or (is_asked and (wants_code or not verb[1].istitle()))):
        yield query
