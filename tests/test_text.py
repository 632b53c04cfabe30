"""Numbers, dates, times and folded text."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cove_core import Passage, UsageError, verify
from cove_core.text.dates import Day, find_dates
from cove_core.text.folding import FoldedText, fold
from cove_core.text.numbers import find_numbers
from cove_core.text.source import Source
from cove_core.text.times import find_times


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,250", [["1250", "1.25"]]),
        ("1.349,90 €", [["1349.9"]]),
        ("12,34,567.8", [["1234567.8"]]),
        ("1'234.50 and 10\u202f000", [["1234.5"], ["10000"]]),
        ("-5, pages 3-5, -$4.50", [["-5"], ["3"], ["5"], ["-4.5"]]),
        ("(12) and 7.00-", [["12", "-12"], ["-7", "7"]]),
        ("$2.5m, 3 billion, 2,5 Mio.", [["2.5e6"], ["3e9"], ["2.5e6"]]),
        ("a 5m pole", [["5", "5e6"]]),
        ("1億2000万円, 3万5千, a $5 T-shirt", [["1.2e8"], ["35000"], ["5"]]),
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


@pytest.mark.parametrize(
    ("text", "values", "sign"),
    [
        ("Rent -900.00", [-900], "minus"),
        ("EUR -9", [-9], "minus"),
        ("-RM9", [-9], "minus"),
        ("$-9", [-9], "minus"),
        ("($900)", [-900, 900], "brackets"),
        ("(9 €)", [-9, 9], "brackets"),
        ("900.00-", [-900, 900], "trailing"),
        ("Amount due $64.25 cr", [-64.25, 64.25], "credit"),
        ("COVID-19", [19], ""),
    ],
)
def test_signs(text, values, sign):
    (number,) = find_numbers(text)
    assert (list(number.values), number.sign) == (values, sign)


def test_a_range_shares_its_scale_currency_and_unit():
    low, high = find_numbers("Salary $140-150K")
    assert (low.values, high.values) == ((140_000,), (150_000,))
    assert "USD" in low.currencies & high.currencies
    assert [n.unit.name for n in find_numbers("5 to 10 mg, 3 km/h, 2 square metres, 7 %")] == [
        *("milligram", "milligram", "kilometer-per-hour", "square-meter", "percent")
    ]
    assert [n.values[0] for n in find_numbers("from 900 to 1.5 million")] == [900, 1_500_000]


def test_a_table_s_scale_holds_to_the_end_of_its_passage():
    source = Source(["7\nNet sales (in thousands) | 24193 | 5%", "8", "$'000\n9", "Mio. €\n2"])
    found = [number.values for number in source.numbers if number.values[0]]
    assert found == [(7,), (24193, 24_193_000), (5,), (8,), (9, 9000), (2, 2e6)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-09T21:15:00+09:00", [((21, 15), (540,), 0)]),
        ("T21:15:00-0500 12:15Z", [((21, 15), (-300,), 0), ((12, 15), (0,), 0)]),
        ("3pm EST or 21:00 GMT+5:30", [((15, 0), (-300,), 0), ((21, 0), (330,), 0)]),
        ("09:00-12:00", [((9, 0), (), 0), ((12, 0), (), 0)]),
        ("Departs 15:55 Arrives 05:35 +1", [((15, 55), (), 0), ((5, 35), (), 1)]),
        ("午後3時30分", [((15, 30), (), 0)]),
    ],
)
def test_zones_and_later_days(text, expected):
    assert [(t.values[0], t.offsets, t.days_later) for t in find_times(text)] == expected


def test_a_long_source_is_read_across_its_windows():
    source = Source("Paid 1,234.50 EUR on 4 March 2024. " * 4000)
    assert {number.values[0] for number in source.numbers} == {Decimal("1234.5"), 4, 2024}
    assert len(source.numbers) / 3 == len(source.dates) == len(source.sentences) == 4000


def test_a_passage_knows_whose_words_it_holds():
    source = Source(["a", Passage("b", role="tool")])
    assert [source.passage_at(at).role for at in (0, 3)] == ["document", "tool"]
    with pytest.raises(UsageError, match="role must be"):
        Passage("c", role="human")


def test_two_readings_of_one_date_need_not_have_the_same_parts():
    assert verify("It opened in 12年3月.", context="It opened in 12年3月.").verdict == "pass"
