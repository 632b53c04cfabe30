"""Numbers, dates, times and folded text."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove_core.text.dates import Day, find_dates, find_times
from cove_core.text.folding import FoldedText, fold
from cove_core.text.numbers import find_numbers


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,250", [["1250", "1.25"]]),
        ("1.349,90 €", [["1349.9"]]),
        ("12,34,567.8", [["1234567.8"]]),
        ("1'234.50 and 10\u202f000", [["1234.5"], ["10000"]]),
        ("-5, pages 3-5, -$4.50", [["-5"], ["3"], ["5"], ["-4.5"]]),
        ("(12) and 7.00-", [["12", "-12"], ["7", "-7"]]),
        ("$2.5m, 3 billion, 2,5 Mio.", [["2.5e6"], ["3e9"], ["2.5e6"]]),
        ("a 5m pole", [["5", "5e6"]]),
        ("1,2,3 in v1.2.3", [["1"], ["2"], ["3"]]),
        (".5 or 3e-4", [["0.5"], ["0.0003"]]),
        ("１２，８００.", [["12800", "12.8"]]),
        ("two hundred and five, one two", [["205"], ["1"], ["2"]]),
        ("twenty-five thousand or a dozen", [["25000"], ["12"]]),
    ],
)
def test_numbers(text, expected):
    found = [list(number.values) for number in find_numbers(text, words=True)]
    assert found == [[Decimal(value) for value in values] for values in expected]


def test_a_space_may_part_two_columns():
    (number,) = find_numbers("2 150.00")
    assert [part.values for part in number.parts] == [(2,), (150,)]


@given(st.integers(0, 10**12), st.sampled_from([",.", ".,", " ,", "'.", "\u00a0,"]))
def test_any_amount_in_any_locale(cents, marks):
    amount = Decimal(cents) / 100
    written = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
    (number,) = find_numbers(f"Total: {written} EUR")
    assert amount in number.values


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("03/04/2024", [(2024, 4, 3), (2024, 3, 4)]),
        ("2024-03-04T10:00", [(2024, 3, 4)]),
        ("the 4th of March, 2024", [(2024, 3, 4)]),
        ("room 5 March 4, 2024", [(2024, 3, 4)]),
        ("4 de marzo de 2020", [(2020, 3, 4)]),
        ("2020年3月4日", [(2020, 3, 4)]),
        ("12MAR18", [(2018, 3, 12), (1918, 3, 12)]),
        ("25 Dec 18:30", [(None, 12, 25)]),
        ("March 2024", [(2024, 3, None)]),
        ("31/02/2024, v1.2.3, 10.12.20.1, in 1999", []),
    ],
)
def test_dates(text, expected):
    assert [day for found in find_dates(text) for day in found.values] == expected


@given(st.dates(), st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%Y.%m.%d", "%d %b %Y", "%B %d, %Y"]))
def test_any_date_in_any_order(date, pattern):
    date = date.replace(year=2000 + date.year % 400)
    (found,) = find_dates(f"On {date:{pattern}}, it rained.")
    assert Day(date.year, date.month, date.day) in found.values


def test_times():
    found = [time.values for time in find_times("7pm, 7:30, 12:05 a.m., 19.30 Uhr, 4.50, 31:00")]
    assert found == [((19, 0),), ((7, 30), (19, 30)), ((0, 5),), ((19, 30),)]


@given(st.text("0123456789 ,.-/:e$mMay'(é²٣", max_size=40) | st.text(max_size=40))
def test_any_text_gives_spans_inside_it(text):
    for found in (*find_numbers(text, words=True), *find_dates(text), *find_times(text)):
        assert 0 <= found.start < found.end <= len(text)
        assert found.values


@given(st.text("aB é\u0301ßﬁ-\n1İ", max_size=400), st.text("aB é\u0301ß-\n1", max_size=40))
def test_folded_text_leads_back_to_the_original(before, after):
    text = f"{before} Zoë  O'Neil {after}"
    scanned, indexed = FoldedText(text), FoldedText(text)
    indexed.index([fold("ZOE ONEIL")])
    for folded in (scanned, indexed):
        assert [text[a:b] for a, b in folded.find(fold("ZOE ONEIL"))] == ["Zoë  O'Neil"]


def test_a_long_run_of_accents_is_folded():
    assert fold("Zoe" + "\u0301\u0316" * 200_000 + " Ray") == "zoeray"
