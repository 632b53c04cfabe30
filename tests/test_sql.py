"""Queries: parsed in their dialect, resolved against the schema, and checked before they run."""

import sys

import pytest
from langchain_classic.chains import create_sql_query_chain
from langchain_community.utilities import SQLDatabase as LangChainDatabase
from langchain_openai import ChatOpenAI
from llama_index.core import MockEmbedding, SQLDatabase
from llama_index.core.query_engine import NLSQLTableQueryEngine
from llama_index.llms.openai_like import OpenAILike
from sqlalchemy import create_engine, event

from cove_core import WITHHELD, verify
from cove_langchain import CoveRunnable
from cove_llamaindex import CoveQueryEngine

SCHEMA = """CREATE TABLE customers (id INTEGER PRIMARY KEY, "Name" VARCHAR(20), city TEXT);
CREATE TABLE orders (id INTEGER, customer_id INTEGER, amount NUMERIC(8, 2), placed DATE,
  FOREIGN KEY(customer_id) REFERENCES customers (id));"""
JOINED = "FROM orders o JOIN customers c ON c.id = o.customer_id"
RIGHT, WRONG = "SELECT SUM(amount) FROM orders", "SELECT SUM(total) FROM orders"


def check(reply, dialect="SQLite", **options):
    return verify(reply, context=SCHEMA, question=f"Write a {dialect} query for this.", **options)


@pytest.mark.parametrize(
    ("dialect", "reply"),
    [
        ("SQLite", f'SELECT "Name", SUM(amount) AS spent {JOINED} GROUP BY 1 ORDER BY spent DESC'),
        ("SQLite", 'select name from customers where city = "Oslo" and rowid > 1'),
        ("SQLite", "SELECT strftime('%Y', placed), count(*) FILTER (WHERE amount > 1) FROM orders"),
        (
            "SQLite",
            "WITH big AS (SELECT * FROM orders) SELECT rank() OVER (ORDER BY amount) FROM big",
        ),
        ("SQLite", "SELECT id FROM orders WHERE id > 1 UNION SELECT id FROM customers LIMIT 3"),
        (
            "SQLite",
            "SELECT 1 FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE amount = c.id)",
        ),
        ("SQLite", f"Here it is:\n```sql\n{RIGHT};\n```\nIt adds up the Amount of all Orders."),
        ("SQLite", f"SQLQuery: {RIGHT}\nSQLResult: 12"),
        ("SQLite", "UPDATE orders SET amount = 0 WHERE id = 3"),
        ("PostgreSQL", "SELECT DATE_TRUNC('month', placed)::date FROM public.orders"),
        ("MySQL", 'SELECT `Name` FROM customers WHERE city = "Oslo"'),
        ("SQL Server", "SELECT TOP 3 [Name] FROM dbo.customers"),
    ],
)
def test_a_sound_query_passes(dialect, reply):
    assert check(reply, dialect).verdict == "pass"


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("SELECT * FROM invoices", "unknown_table"),
        (WRONG, "unknown_column"),
        ('SELECT "email" FROM customers', "unknown_column"),
        (f"SELECT o.city {JOINED}", "unknown_column"),
        ("SELECT id FROM orders ORDER BY price", "unknown_column"),
        ("INSERT INTO orders (id, price) VALUES (1, 2)", "unknown_column"),
        (f"SELECT id {JOINED}", "ambiguous_column"),
        ("SELECT DATE_TRUNC('month', placed) FROM orders", "unknown_function"),
        ("SELECT YEAR(placed) FROM orders", "unknown_function"),
        ("SELECT id FROM orders GROUP BY id WHERE amount > 1", "syntax_error"),
        ("SELECT id, FROM orders", "syntax_error"),
        ("SELECT id FROM customers WHERE city ILIKE 'o%'", "syntax_error"),
        ("SELECT id FROM customers WHERE city = 'Oslo", "syntax_error"),
        ("There are twelve orders.", "no_code"),
    ],
)
def test_a_query_that_cannot_run_goes_to_review(reply, code, capsys):
    report = check(reply)
    assert (report.verdict, [fault.code for fault in report.faults]) == ("review", [code])
    assert capsys.readouterr().err == ""


def test_a_query_in_a_field_is_checked_and_a_sentence_is_no_query():
    assert [(f.path, f.code) for f in check({"sql": WRONG}).faults] == [("sql", "unknown_column")]
    manual = "To export from MySQL Workbench, select Data Export from the Server menu."
    assert verify(
        "Select Data Export from the Server menu.", context=manual, question="How do I export?"
    ).ok


def test_without_the_extra_a_query_is_no_pass(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "cove_core.checks.domains.sql.queries", raising=False)
    report = check(RIGHT)
    assert report.verdict == "review" and "[code]" in report.faults[0].message


@pytest.fixture
def database(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/shop.db")
    with engine.begin() as connection:
        for statement in [*SCHEMA.split(";")[:2], "INSERT INTO orders (amount) VALUES (40), (17)"]:
            connection.exec_driver_sql(statement)
    engine.ran = []
    event.listen(engine, "before_cursor_execute", lambda *given: engine.ran.append(given[2]))
    return engine


def sums_run(database):
    return [query for query in database.ran if "SUM" in query]


def test_langchains_sql_chain_gets_a_repaired_query(server, database):
    llm = ChatOpenAI(model="m", base_url=server.script(WRONG, RIGHT).url, api_key="none")
    chain = create_sql_query_chain(CoveRunnable(llm), LangChainDatabase(database))
    assert chain.invoke({"question": "What do the orders add up to?"}) == RIGHT
    assert server.requests[0]["stop"] == ["\nSQLResult:"]
    assert "no column total" in server.prompts[1] and not sums_run(database)


def sql_engine(server, database, **options):
    llm = OpenAILike(model="m", api_base=server.url, api_key="none", is_chat_model=True)
    embedding = MockEmbedding(embed_dim=2)
    return CoveQueryEngine(
        NLSQLTableQueryEngine(SQLDatabase(database), llm=llm, embed_model=embedding, **options)
    )


@pytest.mark.parametrize("is_async", [False, True])
async def test_llamaindex_runs_only_the_repaired_query(server, database, is_async):
    engine = sql_engine(server.script(WRONG, RIGHT, "They add up to 57."), database)
    question = "What is the total of the orders?"
    response = await engine.aquery(question) if is_async else engine.query(question)
    assert (str(response), response.metadata["cove"]["verdict"]) == ("They add up to 57.", "pass")
    assert sums_run(database) == [RIGHT] == [response.metadata["sql_query"]]


def test_llamaindex_never_runs_a_query_that_stays_wrong(server, database):
    response = sql_engine(server.script(WRONG, WRONG), database).query("What is the total?")
    assert (str(response), response.metadata["cove"]["verdict"]) == (WITHHELD, "fail")
    assert not sums_run(database)


def test_the_error_of_a_query_is_no_answer(server, database):
    server.script("SELECT SUM(SUM(amount)) FROM orders")
    response = sql_engine(server, database, synthesize_response=False).query("What is the total?")
    assert (str(response), response.metadata["cove"]["verdict"]) == (WITHHELD, "fail")
