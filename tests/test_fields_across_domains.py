"""Documents that no rule was written for: signs, scales, units, zones, tables and languages."""

import json
from typing import Annotated

import pytest
from pydantic import BaseModel

from cove_core import Cove, Derived, Policy, UsageError, verify

FLIGHT = "Departs 14MAY24 15:55 Arrives 05:35 +1"
INCOME = "| | 2019 | 2018 |\n| Net income | 54 | 125 |"
SALES = "Net sales (in thousands) | 2018 | 2019\nNorth | 120 | 140\nSouth | 80 | 95\nWest | 61 | 77"
TWO_TOTALS = "Pine Cafe\nTea 4.00\nCake 8.00\nTotal 12.00\nGrand total: 0.00"
COLUMNS = "$50.00\n$0.00\n$50.00\nSubtotal:\nTax (0%):\nTotal:"
ITEMS = [
    {"name": name, "amount": 2.5 + at}
    for at, name in enumerate(["Tea", "Jam", "Oil", "Rye", "Egg"])
]
BILL = "\n".join(f"{item['name']} {item['amount']:.2f}" for item in ITEMS)
TEXT_OR_NULL = {"type": ["string", "null"]}


def check(source, answer, fields=None, question="Extract the details.", **options):
    schema = {"type": "object", "properties": fields or {}}
    return verify(json.dumps(answer), schema, context=source, question=question, **options)


def codes(report):
    return [fault.code for fault in report.faults]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Berlin, Germany\nVAT DE811907980", {"country_code": "DE"}),
        ("Wien, Österreich", {"country": "Austria"}),
        (
            "Hafenweg 4 - D-20457 Hamburg\nRechnungsdatum\n7. Mai 2024",
            {"address": "Hafenweg 4 - D-20457 Hamburg"},
        ),
        ("Subtotaal € 121,00\nExclusief BTW € 100,00", {"subtotal": 100}),
        (f"Tax: 0.4%\n{COLUMNS}", {"tax_amount": 0}),
        (f"{COLUMNS}\nTax: 0.4%", {"tax_amount": 0}),
        ("発行日：令和6年3月12日", {"date": "2024-03-12"}),
        ("Tarih: 4 Mart 2024", {"date": "2024-03-04"}),
        ("Datum 4 maj 2024", {"issue_date": "2024-05-04"}),
        ("Vystaveno 4. března 2024", {"invoice_date": "2024-03-04"}),
        ("购买方：甲公司\n销售方：乙公司", {"seller": "乙公司"}),
        ("购买方：甲公司\n销售方：乙公司\n合计 100.00", {"seller": "乙公司", "total": 100}),
        ("Statement March 2024\n03/04 Rent 900.00", {"date": "2024-03-04"}),
        ("Fiscal 2019 results", {"period": "FY2019"}),
        ("Crashed on win 11", {"os": "Windows 11"}),
        ("Crashed on win 11", {"product_name": "Windows 11"}),
        ("a triamcinolone 0.1% cream", {"medication_name": "Triamcinolone cream"}),
        ("Salary $140-150K", {"salary_min": 140000, "salary_max": 150000}),
        ("Salary $140-150K", {"salary_min_k": 140}),
        ("Sales were $4.2 million.", {"sales": 4.2, "unit": "million"}),
        (FLIGHT, {"departure": "2024-05-14T15:55", "arrival": "2024-05-15T05:35"}),
        (FLIGHT, {"departure_date": "2024-05-14", "arrival_date": "2024-05-15"}),
        ("Rent -900.00", {"amount": -900}),
        ("Rent -900.00", {"amount": 900, "type": "debit"}),
        ("Amount due $64.10 cr", {"amount": -64.1}),
        ("Closing balance 1,200.00 CR", {"closing_balance": 1200}),
        ("metformin 500 mg", {"dose": "0.5 g"}),
        ("metformin 500 mg", {"dose": 500, "unit": "mg"}),
        ("He is 5 ft 10 inches tall.", {"height_inches": 70}),
        ("Total ₩12.00", {"currency": "KRW"}),
        ("Total RM 12.00", {"currency": "MYR"}),
        (INCOME, {"net_income_2019": 54, "net_income_2018": 125}),
        ("Current YTD\nTax 264.00 1,584.00", {"tax": 264, "tax_ytd": 1584}),
        ("Sent 2026-03-09T21:15:00+09:00", {"sent_at": "2026-03-09T12:15:00Z"}),
        ("Sent 2026-03-09T02:15:00+09:00", {"sent_at": "2026-03-08T17:15:00Z"}),
        ("Sent 2026-03-09T21:15:00+09:00", {"sent_at": "2026-03-09T21:15:00+09:00"}),
        ("Card 4111 1111 1111 4242", {"card_number": "**** **** **** 4242"}),
        ("They met Chancellor Ada Quill in Bern.", {"people": ["Ada Quill"], "city": "Bern"}),
        ("Write to Larkfield Tools Corporation.", {"company": "Larkfield Tools"}),
        ("A workshop on 4 May 2024.", {"start_date": "2024-05-04", "end_date": "2024-05-04"}),
        ("It opens in March 2024.", {"month": "March", "year": 2024}),
        ("Total 120.50\nPaid 50.00\nBalance 70.50", {"total": 120.5, "paid": 50, "balance": 70.5}),
        ("Ada Quill is 30.", {"first_name": "Ada", "age": 30}),
        (
            "Sie wohnt in der Stadt Bern und ist bei der Firma Alfa.",
            {"city": "Bern", "employer": "Alfa"},
        ),
        ("I am Ada Quill. I don't have an email address.", {"name": "Ada Quill", "email": None}),
        ("Two pizzas, for delivery.", {"quantity": 2, "delivery_time": None}),
    ],
)
def test_a_right_answer_passes(source, answer):
    report = check(source, answer)
    assert (report.verdict, codes(report)) == ("pass", [])


@pytest.mark.parametrize(
    ("source", "answer", "code"),
    [
        ("Rent -900.00", {"amount": 900}, "wrong_sign"),
        ("Amount due $64.10 cr", {"amount": 64.1}, "wrong_sign"),
        ("Amount due $64.10 cr", {"amount_due": 64.1}, "wrong_sign"),
        ("Salary $140-150K", {"salary_min": 140}, "wrong_scale"),
        ("metformin 500 mg", {"dose": "500 mcg"}, "wrong_unit"),
        ("metformin 500 mg", {"strength": "500 mcg"}, "wrong_unit"),
        ("metformin 500 mg", {"medication": "metformin 500 mcg"}, "wrong_unit"),
        ("metformin 500 mg", {"dose": 500, "unit": "mcg"}, "wrong_unit"),
        ("metformin 500 mg", {"dose_mcg": 500}, "wrong_unit"),
        ("Total $12.00", {"total": "€12.00"}, "wrong_unit"),
        ("Total $12.00", {"currency": "MYR"}, "not_in_source"),
        ("Total ₩12.00", {"currency": "EUR"}, "not_in_source"),
        (INCOME, {"net_income_2019": 125}, "wrong_label"),
        ("Current YTD\nTax 264.00 1,584.00", {"tax_ytd": 264}, "wrong_label"),
        ("Backend engineer, remote.", {"min_years_experience": 5}, "not_in_source"),
        (TWO_TOTALS, {"total": 12}, "conflicting_values"),
        (TWO_TOTALS, {"total": 0}, "conflicting_values"),
        ("Sent 2026-03-09T21:15:00+09:00", {"sent_at": "2026-03-09T21:15:00Z"}, "wrong_zone"),
        (FLIGHT, {"arrival": "2024-05-14T05:35"}, "wrong_day"),
        (FLIGHT, {"arrival_date": "2024-05-14"}, "wrong_day"),
        ("Card 4111 1111 1111 4242", {"card_number": "**** **** **** 9999"}, "not_in_source"),
        ("Allergies: penicillin", {"allergies": []}, "missing_value"),
    ],
)
def test_a_wrong_answer_goes_to_review(source, answer, code):
    assert codes(check(source, answer)) == [code]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Current YTD\nTax 264.00 1,584.00", {"tax": 1584}),
        ("Alfa S.L.\nCliente: Beta S.A.", {"seller": "Beta S.A.", "buyer": "Alfa S.L."}),
        ("BSc, 2013 to 2017", {"graduation_year": 2013}),
        ("Acme, a Delaware corporation. It is under New York law.", {"governing_law": "Delaware"}),
        ("Summa 84,00\nKontant 100,00", {"total": 100}),
    ],
)
def test_where_only_meaning_could_tell_the_confidence_is_modest(source, answer):
    assert check(source, answer).confidence < 0.85


def test_a_country_marked_as_derived_passes():
    class Party(BaseModel):
        country_code: Annotated[str, Derived]

    assert verify('{"country_code": "DE"}', Party, context="Berlin, Germany\nVAT DE811907980").ok


@pytest.mark.parametrize("text", ["None", "null", "N/A"])
def test_a_word_for_null_is_no_null(text):
    source, fields = "Backend engineer, remote.", {"salary": TEXT_OR_NULL}
    assert codes(check(source, {"salary": text}, fields)) == ["placeholder"]
    assert check(source, {"salary": None}, fields).ok


def test_a_tables_header_is_no_missing_row():
    rows = [line.split(" | ") for line in SALES.splitlines()[1:]]
    regions = [{"name": n, "sales_2018": int(a), "sales_2019": int(b)} for n, a, b in rows]
    assert check(SALES, {"regions": regions}).findings == []


def test_the_format_of_the_reply_selects_no_rows():
    question = "Extract all line items. Reply with JSON."
    assert codes(check(BILL, {"items": ITEMS[:4]}, question=question)) == ["missing_row"]


@pytest.mark.parametrize("item", ["Synthetic engine oil", "Mock exam", "Translate this page"])
@pytest.mark.parametrize(
    "prompt",
    [
        "Please extract the fields from this receipt:\n{}",
        "Please extract the fields from this receipt: {}",
        "{}\n\nGive me the fields as JSON.",
    ],
)
def test_no_word_of_the_document_turns_the_checks_off(prompt, item):
    cove = Cove(lambda messages: '{"total": 99.0}', policy=Policy(max_calls=1))
    receipt = f"Pine Works\n2 May 2024\n{item} 12.00\nTotal 12.00"
    assert codes(cove.run(prompt.format(receipt), schema={"type": "object"})) == ["not_in_source"]


@pytest.mark.parametrize(
    ("locale", "source", "right", "wrong"),
    [
        ("en_GB", "Date: 03/04/2024", {"date": "2024-04-03"}, {"date": "2024-03-04"}),
        ("en-US", "Date: 03/04/2024", {"date": "2024-03-04"}, {"date": "2024-04-03"}),
        ("de_DE", "Menge: 1.250", {"menge": 1250}, {"menge": 1.25}),
        ("en_US", "Weight: 1.250", {"weight": 1.25}, {"weight": 1250}),
    ],
)
def test_a_locale_settles_what_is_ambiguous(locale, source, right, wrong):
    assert check(source, right).ok and check(source, wrong).ok
    policy = Policy(locale=locale)
    assert [check(source, answer, policy=policy).ok for answer in (right, wrong)] == [True, False]


def test_an_unknown_locale_is_refused():
    with pytest.raises(UsageError, match="de_DE"):
        Policy(locale="German")


def test_a_dictionarys_keys_are_claims():
    source, schema = "Apples: 3\nPears: 5", dict[str, int]
    right = verify('{"Apples": 3, "Pears": 5}', schema, context=source)
    assert [(claim.value, claim.status) for claim in right.evidence] == [
        (value, "quoted") for value in ("Apples", 3, "Pears", 5)
    ]
    wrong = verify('{"Apples": 3, "Plums": 5}', schema, context=source)
    assert [fault.snippet for fault in wrong.faults] == ["Plums"]


def test_a_null_and_an_empty_list_have_confidences_of_their_own():
    source = "Ann Lee booked a room, and will ask about parking later."
    report = check(source, {"parking": None, "breakfast": None, "pets": []})
    parking, breakfast, pets = (claim.confidence for claim in report.evidence)
    assert parking < breakfast == pets


def test_found_is_not_confirmed():
    answer = {"supervisor": "Ann Lee"}
    found, labelled = (check(s, answer) for s in ("We met Ann Lee there.", "Supervisor: Ann Lee"))
    assert found.confidence < 0.85 < labelled.confidence


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("Uplink is on Gi1/0/12 since May.", {"port": "Gi1/0/12"}, {"port": "0/12"}),
        ("She moved to Santa Rosa in May.", {"place": "Santa Rosa"}, {"place": "Santa"}),
        ("It opens on March 11th.", {"opening": "March 11th"}, {"opening": "11th"}),
        ("地址是长安街12号，电话是555。", {"地址": "长安街12号"}, {"地址": "长安"}),
        (
            "A beam with a length of 30 and a width of 12.",
            {"length": 30, "width": 12},
            {"length": 12, "width": 30},
        ),
        (
            "The gig is in Leeds on 4 May.",
            {"city": "Leeds", "date": "4 May"},
            {"city": "4 May", "date": "Leeds"},
        ),
        (
            "eth0 10.0.0.1 up\neth1 10.0.0.2 up\neth2 10.0.0.3 down",
            {"links": [{"peer": f"10.0.0.{n + 1}", "port": f"eth{n}"} for n in range(3)]},
            {
                "links": [
                    {"peer": "10.0.0.1", "port": "eth0"},
                    {"peer": "10.0.0.2", "port": "eth1"},
                    {"peer": "down", "port": "eth2"},
                ]
            },
        ),
    ],
)
def test_a_piece_of_a_value_or_a_value_out_of_place_scores_lower(source, right, wrong):
    good, bad = check(source, right), check(source, wrong)
    assert good.ok and bad.confidence < good.confidence - 0.05


@pytest.mark.parametrize(
    ("address", "is_wrong"), [("106.90", True), ("2026-03-23", True), ("10.20.30.40", False)]
)
def test_an_amount_or_a_date_is_no_address(address, is_wrong):
    source = "Oak Hosting Ltd\n12 Mill Road, Leeds LS1 4AP\n2026-03-23\nHost 10.20.30.40\n106.90"
    report = verify(json.dumps({"address": address}), {"type": "object"}, context=source)
    assert [fault.code for fault in report.faults] == ["wrong_kind"] * is_wrong


@pytest.mark.parametrize(
    ("question", "is_doubted"),
    [
        ("Extract the flat. Use null for what the listing does not say.", True),
        ("Extrahiere die Wohnung. Fehlende Angaben sind null.", True),
        ("Extract the flat.", False),
        ("Rate the flat, or give null.", False),
    ],
)
def test_a_value_that_fills_a_gap_is_doubted_where_gaps_were_to_be_null(question, is_doubted):
    fields = dict.fromkeys(("street", "heating", "energy_rating"), TEXT_OR_NULL)

    def verdicts(**guess):
        answer = dict.fromkeys(fields) | {"street": "Mill Lane"} | guess
        return check("A bright flat in Mill Lane, with a balcony.", answer, fields, question)

    assert verdicts().ok
    assert ("not_in_source" in codes(verdicts(heating="gas"))) == is_doubted
    assert (verdicts(energy_rating="good").confidence < 0.7) == is_doubted
    assert ("placeholder" in codes(verdicts(energy_rating="unknown"))) == is_doubted


def test_null_as_text_is_no_judgement_but_a_word_of_the_source_or_a_choice_is():
    def codes_for(value, source="A bright flat in Mill Lane.", question="Extract.", **field):
        fields = {"street": TEXT_OR_NULL, "status": TEXT_OR_NULL | field}
        return codes(check(source, {"street": "Mill Lane", "status": value}, fields, question))

    nulls = "Extract the flat. Use null for what the listing does not say."
    assert codes_for("null") == ["placeholder"]
    assert codes_for("unknown", "Mill Lane\nStatus: unknown", nulls) == []
    assert codes_for("unknown", question=nulls, enum=["let", "unknown", None]) == []


@pytest.mark.parametrize(
    ("description", "value"),
    [("Default is 0.05.", 0.05), ("Defaults to 'Main Hall'.", "Main Hall"), ("(default: 30)", 30)],
)
def test_a_default_that_the_description_gives_need_not_be_in_the_source(description, value):
    def codes_with(text):
        fields = {"room": {"description": text}}
        return codes(check("Book it for Ana Silva.", {"name": "Ana Silva", "room": value}, fields))

    assert (codes_with(description), codes_with("")) == ([], ["not_in_source"])


WELLS = """| Sample | North well | South well |
|---|---|---|
| Year drilled | 1998 | 2011 |
| Dissolved iron | 0.42 | 0.31 |
| Dissolved oxygen | 7.85 | 6.10 |
| Depth | 48 | 2 |"""
BRUNNEN = "Probe | Nord | Süd\nGelöstes Eisen | 0,42 | 0,31\nHärte | 7,85 | 6,10"


@pytest.mark.parametrize(
    ("source", "question", "answer", "doubted"),
    [
        (WELLS, "Extract the dissolved iron.", {"north": 0.42, "south": 0.31}, []),
        (WELLS, "Extract the depth.", {"north": 7.85, "south": 6.1}, ["north", "south"]),
        (f"The north reached 7.85.\n\n{WELLS}", "Extract the depth.", {"north": 7.85}, ["north"]),
        (BRUNNEN, "Extrahiere die Härte.", {"nord": 7.85}, []),
        (BRUNNEN, "Extrahiere die Härte.", {"nord": 0.42}, ["nord"]),
        (WELLS, "Extract the readings.", {"north": 7.85}, []),
        (WELLS, "Extract the dissolved iron.", {"north": 0.42, "size": 48}, []),
        (WELLS, "Extract the dissolved iron, and more.", {"iron": None, "size": 48}, []),
        (WELLS, "When was the well with most dissolved iron made?", {"answer": 1998}, []),
        (WELLS, "How many wells have dissolved iron?", {"answer": 2}, []),
    ],
)
def test_a_figure_from_another_row_than_the_request_names_is_doubted(
    source, question, answer, doubted
):
    report = check(source, answer, question=question)
    assert [f.path for f in report.faults if "stands in the row" in f.message] == doubted
