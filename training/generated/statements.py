"""Documents that are mostly a table: line items, bank statements and yearly accounts."""

from training.generated.layouts import as_table
from training.generated.values import PHRASES, Value, Writer
from training.rows import Record, Statement, Statements

_ITEM_KEYS = (
    ("description", "name", "product"),
    ("quantity", "qty", "count"),
    ("unit_price", "price_each", "rate"),
    ("amount", "line_total", "total"),
)
_BANK_KEYS = (("date", "posted_on"), ("payee", "description"), ("amount", "debit"), ("balance",))


def line_items(writer: Writer) -> Record:
    name = writer.random.choice(("items", "lines"))
    return _listed(writer, "item_columns", _ITEM_KEYS, _item_rows(writer), name)


def bank_statement(writer: Writer) -> Record:
    return _listed(writer, "bank_columns", _BANK_KEYS, _bank_rows(writer), "transactions")


def retold_row(writer: Writer) -> Statements:
    """Some cells of a row as an assistant lists them, and the same with one from another row."""
    random = writer.random
    columns, keys, make = random.choice(
        (("item_columns", _ITEM_KEYS, _item_rows), ("bank_columns", _BANK_KEYS, _bank_rows))
    )
    rows = make(writer)
    source = _listed(writer, columns, keys, rows, "rows").context
    shown = random.randint(2, 4)
    right, other = ([cell.written for cell in row[:shown]] for row in random.sample(rows, 2))
    at = random.randrange(shown)
    wrong = [*right[:at], other[at], *right[at + 1 :]]
    start, joint, end = random.choice((("| ", " | ", " |"), ("", " – ", ""), ("", ", ", ".")))
    real = [[cell.written for cell in row[:shown]] for row in rows]
    told = [Statement(start + joint.join(cells) + end, cells in real) for cells in (right, wrong)]
    return Statements(source, "", told)


def _item_rows(writer: Writer) -> list[list[Value]]:
    random, rows = writer.random, []
    for name in random.sample(writer.phrases["items"], random.randint(2, 5)):
        count, price = writer.make("count"), round(10 ** random.uniform(0, 2.5), 2)
        rows.append([Value(name, name), count, *map(writer.money, (price, price * count.held))])
    return rows


def _bank_rows(writer: Writer) -> list[list[Value]]:
    random, rows = writer.random, []
    balance = random.uniform(3000, 9000)
    for _ in range(random.randint(2, 5)):
        balance -= (amount := round(random.uniform(3, 500), 2))
        sums = map(writer.money, (amount, balance))
        rows.append([writer.make("date"), writer.make("company"), *sums])
    return rows


def accounts(writer: Writer) -> Record:
    """The year is named by the request, or else by the keys."""
    random = writer.random
    last = random.randint(2012, 2030)
    years = [str(last - back) for back in range(random.randint(2, 3))][:: random.choice((1, -1))]
    names = list(zip(PHRASES["en"]["accounts"], writer.phrases["accounts"], strict=True))
    chosen = random.sample(names, 5)
    figures = {key: {year: writer.make("money") for year in years} for key, _ in chosen[:4]}
    rows = [[label, *(x.written for x in figures[key].values())] for key, label in chosen[:4]]
    text = f"{writer.make('company').written}\n{as_table(['#', *years], rows, random)}"
    year, is_in_keys = random.choice(years), random.random() < 0.4
    gold = {
        key.lower().replace(" ", "_") + f"_{year}" * is_in_keys: (
            figures[key][year].held if key in figures else None
        )
        for key, _ in chosen
    }
    return Record(text, "" if is_in_keys else f"Give the figures for {year}.", {}, gold)


def _listed(
    writer: Writer,
    columns: str,
    keys: tuple[tuple[str, ...], ...],
    rows: list[list[Value]],
    name: str,
) -> Record:
    random = writer.random
    headers = [random.choice(wordings) for wordings in writer.phrases[columns]]
    order = random.choice(((0, 1, 2, 3), (0, 1, 2, 3), (1, 0, 2, 3), (0, 2, 1, 3)))
    cells = [[row[at].written for at in order] for row in rows]
    table = as_table([headers[at] for at in order], cells, random)
    own_keys = [random.choice(wordings) for wordings in keys]
    gold = [{key: value.held for key, value in zip(own_keys, row, strict=True)} for row in rows]
    return Record(f"{writer.make('company').written}\n\n{table}", "", {}, {name: gold})
