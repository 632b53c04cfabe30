"""A number keeps its meaning: no scale or smaller unit is dropped, and a locale settles doubt."""

import datetime
import json
from decimal import Decimal

import babel
import pytest
from babel.numbers import format_compact_decimal, format_decimal
from pydantic import Field, create_model

from cove_core import Policy, verify

LANGUAGES = "en de fr es pt it nl pl ru tr sv fi cs el hi id ja ko zh th vi uk ro hu".split()  # noqa: SIM905


def read(value, key="amount", kind=float, description=None, locale=None):
    schema = create_model("Call", **{key: (kind, Field(description=description))})
    return verify(json.dumps({key: value}), schema, policy=Policy(locale=locale))


@pytest.mark.parametrize("key", ["amount", "total", "n", "price_usd"])
@pytest.mark.parametrize("kind", [float, int, Decimal])
def test_a_smaller_unit_is_never_dropped(key, kind):
    for text in [
        *(
            "50 cents",
            "50 Cent",
            "50¢",
            "¢50",
            "50c",
            "50p",
            "50 pence",
            "50 US cents",
            "$50 cents",
        ),
        *("50 centavos", "50 centimes", "50 céntimos", "50 kopecks", "50 копеек", "50 paisas"),
        *("50 øre", "50 fils", "50 Rappen", "50 bps", "50 basis points", "50‰", "50 satoshis"),
        *("5 dozens", "5 centaines", "5 cientos", "5 dúzias", "5 thousandths", "5 grands"),
    ]:
        assert read(text, key, kind).verdict == "fail", text


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_scale_in_any_language_is_applied(language):
    for number in (5_000_000, 7 * 10**9, 30_000):
        text = format_compact_decimal(number, format_type="long", locale=language)
        assert read(text, locale=language).data == {"amount": number}, text
        # With no locale, a word that languages disagree about may be refused.
        assert read(text).data in ({"amount": number}, {"amount": text})


@pytest.mark.parametrize(
    ("key", "description", "text", "expected"),
    [
        ("amount", None, "5 thousands", 5000),
        ("amount", None, "5 milliers", 5000),
        ("amount", None, "1.5 lakhs", 150_000),
        ("amount_eur", None, "2,5 Mio. €", 2_500_000),
        ("amount_jpy", None, "3万円", 30_000),
        ("amount", "Such as 1.2 million", "1.2 million", 1_200_000),
        ("cases_per_million", None, "5 million", 5_000_000),
        ("revenue", "In thousands of dollars", "$5 thousand", 5),
        ("amount_cents", None, "50 cents", 50),
        ("amount", "The price in cents", "50¢", 50),
        ("fee_bps", None, "25 basis points", 25),
        ("weight_kg", None, "2 kilos", 2),
        ("area_sqft", None, "900 square feet", 900),
        ("box_count", "How many boxes", "3 boxes", 3),
        ("amount_cents", None, "$50", None),
        ("amount", "In dollars and cents", "50 cents", None),
        ("amount", "In cents (USD)", "$50", None),
        ("fee_bps", None, "50 cents", None),
        ("amount", None, "50 zorkmids", None),
        ("amount", None, "5 kg+", None),
        ("amount", None, "(5 kg)", None),
        ("amount", None, "5 mil", None),
        ("amount", None, "<RM5", None),
        ("amount", None, "$5 per kg", None),
        ("amount", None, "64.10 cr", None),
    ],
)
def test_a_scale_or_a_unit_against_its_field(key, description, text, expected):
    report = read(text, key, description=description)
    if expected is None:
        assert report.verdict == "fail"
    else:
        assert (report.data, [edit.code for edit in report.edits]) == (
            {key: expected},
            ["value_respelled"],
        )


@pytest.mark.parametrize(
    ("key", "text", "unit"),
    [
        ("amount", "$50", "$"),
        ("dose", "50 mg", "mg"),
        ("time", "50 min", "min"),
        ("n", "50 boxes", "boxes"),
    ],
)
def test_a_unit_that_the_field_does_not_name_has_an_edit_of_its_own(key, text, unit):
    (edit,) = read(text, key).edits
    assert (edit.code, edit.path, edit.before, edit.after) == ("unit_dropped", key, text, 50)
    assert unit in edit.message


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Amount (in thousands): 5", 5000),
        ('<amount scale="thousands">5</amount>', 5000),
        ('{"amount": 5 // checked twice\n}', 5),
        ('{"amount": 8300000 // about 8.3 million\n}', 8_300_000),
        ('<amount confidence="0.9">5</amount>', 5),
        ("Amount (¢): 5", None),
        ("Amount: 5\n(in thousands)", None),
        ("amount: 5 # cents", None),
        ("```yaml\namount: 5 # in millions\n```", None),
        ('{"amount": 5, // in cents\n}', None),
        ('{"amount": 5 /* thousands */}', None),
        ('{"amount": {"value": 5, "description": "The sum in cents"}}', None),
        ('<amount units="cents">5</amount>', None),
        ('<amount multiplier="100">5</amount>', None),
        ('<amount note="in thousands">5</amount>', None),
    ],
)
def test_a_scale_beside_a_value_is_applied_or_refused(reply, expected):
    value = verify(reply, create_model("Sum", amount=float)).value
    assert (value and value.amount) == expected


def test_a_remark_may_repeat_what_the_field_says():
    schema = create_model("Sum", revenue_millions=float, weight_kg=float)
    assert verify("revenue_millions: 5 # in millions\nweight_kg: 2 # kg", schema).ok
    assert not verify("revenue_millions: 5\nweight_kg: 2 # lbs", schema).ok
    assert not verify('{"amount_cents": 50}', float).ok


@pytest.mark.parametrize("locale", ["en_US", "de_DE", "fr_FR", "de_CH", "hi_IN", "pt_BR", "sv_SE"])
def test_a_locale_settles_a_number(locale):
    for number in (1250, 1.125, -1234567.5):
        text = format_decimal(number, locale=babel.Locale.parse(locale))
        assert read(text, locale=locale).data == {"amount": number}, text


def test_a_locale_leaves_valid_json_alone():
    assert verify("[1.250]", list[float], policy=Policy(locale="de_DE")).value == [1.25]


@pytest.mark.parametrize(
    ("locale", "day"), [("en_US", "2024-03-04"), ("en_GB", "2024-04-03"), (None, "03/04/2024")]
)
def test_a_locale_settles_a_date(locale, day):
    report = read("03/04/2024", "day", datetime.date, locale=locale)
    assert (report.data, report.ok) == ({"day": day}, locale is not None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("4 März 2024 21:15 CET", "2024-03-04T21:15:00+01:00"),
        ("4 March 2024, 21:15:30 -03:30", "2024-03-04T21:15:30-03:30"),
        ("4 March 2024 21:15 CST", None),
        ("4 March 2024 05:35 +1", None),
    ],
)
def test_a_time_keeps_its_zone(text, expected):
    value = read(text, "at", datetime.datetime).value
    assert (value and value.at.isoformat()) == expected
