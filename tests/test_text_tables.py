"""Tables, and Markdown's other markup."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove_core.text.markdown import find_fences, without_emphasis
from cove_core.text.source import Source

DF = """$ df -h
Filesystem      Size  Used Avail Use% Mounted on
/dev/sda1        50G   20G   28G  42% /
tmpfs           7.8G     0  7.8G   0% /dev/shm
"""
PS = """  PID TTY          TIME CMD
 4242 pts/0    00:00:01 python app.py --debug
   17 ?        00:10:00 sshd
"""


@pytest.mark.parametrize(
    ("text", "value", "headers"),
    [
        ("| | 2019 | 2018 |\n| Net income | 54 | 125 |", "125", ("Net income", "2018")),
        ("A\n\n| x | **Q1** |\n|---|--:|\n| a \\| b | 7 |\nEnd", "7", ("a \\| b", "Q1")),
        ("| x | y | z |\n|-|-|-|\n| 7 | 77 | 8 |", "8", ("7", "z")),
        ("+---+---+\n| a | b |\n+---+---+\n| x | 7 |\n+---+---+", "7", ("x", "b")),
        ("| | Year ended | |\n| | 2019 | 2018 |\n| Tax | 7 | 5 |", "7", ("Tax", "2019")),
        ("item\tprice\r\ntea\t4.50\r\n", "4.50", ("tea", "price")),
        ('name,city,age\n"Ray, Zoe",Oslo,31\nAnn,Rome,28', "31", ("Ray, Zoe", "age")),
        ("Ware;Netto;Brutto\nTee;1,00;1,19", "1,19", ("Tee", "Brutto")),
        ("Current YTD\nGross pay 1,200.00 7,200.00\nTax 264.00 1,584.00", "1,584", ("Tax", "YTD")),
        ("Current YTD\nTax 264.00 1,584.00", "264", ("Tax", "Current")),
        (
            "          2019    2018\nSales       54     125\nCosts       11      12",
            "54",
            ("Sales", "2019"),
        ),
        ("Item     Debit   Credit\nRent     900\nPay              1200", "1200", ("Pay", "Credit")),
        ("Subtotal    10.00\nTax          1.00", "1.00", ("Tax", "")),
        (DF, "28G", ("/dev/sda1", "Avail")),
        (DF, "/dev/shm", ("tmpfs", "Mounted on")),
        (PS, "--debug", ("4242", "CMD")),
    ],
)
def test_a_cell_knows_its_headers(text, value, headers):
    cell = Source(text).cell_at(text.index(value))
    assert (cell.row_header, cell.column_header) == headers
    assert value in cell.text == text[cell.start : cell.end]


@pytest.mark.parametrize(
    "text", ["Milch 1,29\nBrot 2,49", "Yes, we do, often.\nNo, we don't, ever.", "One | two", ""]
)
def test_what_is_no_table(text):
    assert Source(text).tables == []


@given(
    st.lists(st.sampled_from([*'|\t,;"\n\r a1', "  ", "|---|", "\\", "2019", "\n"]), max_size=40)
)
def test_any_text_gives_cells_inside_it(pieces):
    source = Source("".join(pieces))
    for table in source.tables:
        for cell in (cell for row in range(-1, len(table)) for cell in table.row(row)):
            assert table.start <= cell.start <= cell.end <= table.end
            assert source.text[cell.start : cell.end] == cell.text


def test_emphasis_is_blanked_and_arithmetic_is_not():
    assert without_emphasis("**3 days**, _or_ 2 * 3 * a_b_c") == "  3 days  ,  or  2 * 3 * a_b_c"


def test_fences():
    text = "a\n````Markdown\n```\nb\n````\n- c\n  ```py\n  d"
    assert [(f.language, text[slice(*f.body)]) for f in find_fences(text)] == [
        ("markdown", "```\nb\n"),
        ("py", "  d"),
    ]
