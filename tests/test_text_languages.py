"""Languages as data: what babel knows is read with no code of ours."""

import importlib.util
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
import snowballstemmer
from babel.dates import format_date
from babel.numbers import format_currency

from cove_core import Policy, locales, verify
from cove_core.locales import parse_locale
from cove_core.text.countries import country_named
from cove_core.text.currencies import currencies_named
from cove_core.text.dates import Day, find_dates
from cove_core.text.folding import words
from cove_core.text.names import split_legal_form
from cove_core.text.numbers import find_numbers
from cove_core.text.source import Source
from cove_core.text.stems import stem
from cove_core.text.units import convert, unit_named

LOCALES = """ar_EG bn_BD ca_ES cs_CZ de_DE el_GR es_MX eu_ES fi_FI fr_FR he_IL hi_IN hr_HR hu_HU
    id_ID ja_JP kk_KZ ko_KR lt_LT lv_LV pl_PL pt_BR ru_RU sv_SE sw_KE ta_IN th_TH tr_TR
    uk_UA vi_VN zh_CN"""


@pytest.mark.parametrize("tag", LOCALES.split())
def test_dates_and_amounts_as_babel_writes_them(tag):
    for month in range(1, 13):
        for length in ("long", "medium"):
            written = format_date(date(2024, month, 14), length, tag)
            (found,) = find_dates(f"x {written} x", locale=parse_locale(tag))
            assert found.values == (Day(2024, month, 14),), written
    currency = parse_locale(tag).currency
    written = format_currency(12345, currency, locale=tag)
    (number,) = Source(written, tag).numbers
    assert number.values == (12345,)
    assert currency in number.currencies, written


@pytest.mark.parametrize(
    "text",
    [
        "4 Mart 2024",
        "4 MART 2024",
        "4. března 2024",
        "発行日：令和6年3月4日",
        "民國113年3月4日",
        "04MAR24",
        "2024. március 4.",
        "4 มีนาคม 2567",
        "ngày 4 tháng 3, 2024",
        "٤ مارس ٢٠٢٤",
        "4 मार्च 2024",
        "4 марта 2024 г.",
        "4. Ma\u0308rz 2024",
    ],
)
def test_a_date_needs_no_locale(text):
    (found,) = find_dates(text)
    assert found.values[0] == Day(2024, 3, 4)


@pytest.mark.parametrize(
    "text", ["9 out of 10", "3 rugs", "5 set 20.00", "Unit 4, 18 Quay Road", "5 may be", "2 can 24"]
)
def test_another_language_s_month_is_not_read_into_ordinary_words(text):
    assert list(find_dates(text)) == []


def test_a_locale_settles_what_is_ambiguous():
    text = "1.250 on 03/04/2024, due 05/06"
    german, american, unknown = Source(text, "de-DE"), Source(text, "en_US"), Source(text)
    assert [s.numbers[0].values for s in (german, american)] == [(1250,), (1.25,)]
    assert unknown.numbers[0].values == (1.25, 1250)
    assert [d.values for d in german.dates] == [((2024, 4, 3),), ((None, 6, 5),)]
    assert [d.values for d in american.dates] == [((2024, 3, 4),), ((None, 5, 6),)]
    assert [(len(d.values), d.is_weak) for d in unknown.dates] == [(2, False), (2, True)]
    assert Source("9.50 on 25/12/2024", "de_DE").numbers[0].values == (9.5,)
    assert Source("25/12/2024", "en_US").dates[0].values == ((2024, 12, 25),)


@pytest.mark.parametrize("tag", ["german", "xx_YY", "", 5])
def test_an_unknown_locale_is_refused(tag):
    with pytest.raises(ValueError, match="locale must be"):
        parse_locale(tag)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Es sind zweihunderteinundzwanzig und nicht mehr als ein Haus.", [221]),
        ("Il y a quatre-vingt-douze livres et un chat dans la salle.", [92]),
        ("Hay treinta y dos libros en la sala y dos mil en el almacén.", [32, 2000]),
        ("这个的价格是三百五十元", [350]),
        ("It was due once, and an elf came for one or two.", [1, 2]),
        ("Umsatz 2,5 Mio. und 3 Milliarden", [2.5e6, 3e9]),
        ("3 миллиона, 5万円, 2 juta, 1.5 lakhs", [3e6, 5e4, 2e6, 1.5e5]),
        ("Son 5 mil euros para el viaje", [5000]),
        ("It cost $5 mil in all", [5e6]),
        ("١٢٬٣٤٥٫٥ and १२३", [12345.5, 123]),
    ],
)
def test_numbers_in_words_and_scripts(text, expected):
    assert [number.values[0] for number in Source(text).numbers] == expected


def test_currencies():
    assert {"USD", "CAD"} < currencies_named("$")
    assert "MYR" not in currencies_named("$")
    named = ["₩", "RM", "eur", "Euro", "円", "Swiss francs", "US$", "zł", "try"]
    expected = ["KRW", "MYR", "EUR", "EUR", "JPY", "CHF", "USD", "PLN", "TRY"]
    assert [currencies_named(name) for name in named] == [{code} for code in expected]
    source = Source("2 PEN, in 2019 won ALL. Total RM12.00, 5 euros. Currency: CHF")
    assert [source.text[c.start : c.end] for c in source.currencies] == ["RM", "euros", "CHF"]


def test_countries():
    for name in ("DE", "deu", "Germany", "Deutschland", "德国", "Allemagne", "Германия"):
        assert country_named(name) == {"DE"}
    source = Source("Tell us: from the USA to Côte d’Ivoire, 在中国, not turkey")
    assert [country.codes for country in source.countries] == [{"US"}, {"CI"}, {"CN"}]


def test_units():
    assert unit_named("mcg") == unit_named("µg") != unit_named("mg")
    assert unit_named("Tage") == unit_named("days") == unit_named("дней")
    assert convert(Decimal(2), unit_named("公里"), unit_named("m")) == 2000
    assert round(convert(Decimal(212), unit_named("°F"), unit_named("°C"))) == 100
    assert convert(Decimal(2), unit_named("kg"), unit_named("m")) is None


def test_words_stems_and_names():
    assert len(words("नमस्ते दुनिया")) == 2
    assert words("销售方：乙公司") == list("销售方乙公司")
    assert stem("Häuser", "de") == stem("Hauses", "de")
    assert split_legal_form("Alfa S.L.") == ("Alfa", "sl")
    assert split_legal_form("Maju Sdn. Bhd.") == ("Maju", "sdnbhd")
    source = Source("by Ольга Петрова of Bau GmbH, 销售方：乙有限公司")
    assert [(source.text[n.start : n.end], n.legal_form) for n in source.names] == [
        ("Ольга Петрова of Bau GmbH", "gmbh"),
        ("乙有限公司", "有限公司"),
    ]


def test_no_reading_changes_the_next():
    assert next(find_numbers("2 billion", locale=parse_locale("fr"))).values == (2 * 10**12,)
    assert next(find_numbers("2 billion")).values == (2 * 10**9,)


def test_the_tables_are_in_step_with_their_script():
    path = Path(__file__).parent.parent / "scripts" / "build_locales.py"
    spec = importlib.util.spec_from_file_location("build_locales", path)
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    if script.versions() != locales.table("general")["versions"]:
        pytest.skip("The tables were built from other releases of babel, cleanco or pycountry.")
    for language in ("de", "th"):
        built = script.language_tables(language)
        for kind in built.keys() - {"date_fillers", "signs"}:
            assert built[kind] == locales.table(kind)[language]


def test_an_older_stemmer_that_lacks_the_language_breaks_no_check(monkeypatch):
    stemmers = {"english": snowballstemmer.stemmer("english")}
    monkeypatch.setattr(snowballstemmer, "algorithms", stemmers.keys)
    monkeypatch.setattr(snowballstemmer, "stemmer", stemmers.__getitem__)
    source = "Міст відкрили у 1932 році. Його довжина становить 410 метрів."
    report = verify(
        "Довжина мосту становить 410 метрів.", context=source, policy=Policy(locale="uk")
    )
    assert "check_error" not in [finding.code for finding in report.findings]
