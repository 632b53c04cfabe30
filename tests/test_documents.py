"""Single values of a structured answer: spelling, kind, label and extent."""

import json

import pytest

from cove_core import Passage, verify

RECEIPT = """\
TAX INVOICE
HARBOUR LANE HARDWARE LTD
(Reg. 4471902)
Unit 4, 18 Quay Road,
Bristol BS1 4DJ
Tel: 0117 496 0123
Receipt No: HL-55120
14/06/2024 16:42
Cashier: Priya
2 x Hinge        3.10     6.20
1 x Wood glue    4.79     4.79
Subtotal 10.99
VAT 20% 2.20
Total 13.19
Rounding 0.01
Total payable 13.20
Cash 20.00
Change 6.80"""
ADDRESS = "Unit 4, 18 Quay Road, Bristol BS1 4DJ"
SHOP = "HARBOUR LANE HARDWARE LTD"

INVOICE = """\
Fernwood Design LLC
410 Alder Street, Suite 12
Portland, OR 97205
billing@fernwood.test | +1 503 555 0142

Bill to:
Kestrel Foods Inc.
77 Mill Road
Salem, OR 97301

Invoice #: FD-2024-0087
PO number: 55120
Invoice date: 03/04/2024
Due date: 04/18/2024
Subtotal: $1,200.00
Discount (10%): -$120.00
Shipping: $15.00
Tax: $0.00
Total: $1,095.00
Deposit paid: $500.00
Balance due: $595.00"""

RECHNUNG = """\
Bäckerei Müller GmbH
Hauptstraße 5
80331 München
Rechnungsnummer: R-77
Datum: 4. März 2024
Nettobetrag 1.050,00 €
MwSt. 19 % 199,50 €
Gesamtbetrag 1.249,50 €"""

CONTRACT = (
    'This lease is made on the 1st day of May, 2023 between Oak Homes Ltd (the "Landlord") and '
    'Maria J. Okafor (the "Tenant") for the flat at 9 Elm Court, Leeds LS6 2AB. The rent is £950 '
    "per month for twelve months, and the deposit is £1,100. Notice must be given 30 days ahead."
)
CV = """\
Tomás Ribeiro
tomas.ribeiro@mail.test | (020) 7946 0958 | www.ribeiro.test/cv
Senior Engineer, Brightwave Analytics, Mar 2019 - Present
BSc Physics, University of Porto, 2014
Skills: Python, C#, PostgreSQL"""
EMAIL = """\
From: Dana Whitlock <dana@acme.test>
To: Lee Marsh <lee@globex.test>
Subject: Order 88213 arrived damaged

Hi Lee, two of the 12 lamps were broken. Could we talk tomorrow at 3:30 pm?"""
WRAPPED = "MOSS BROOK\nTRADING (NORTH\nWEST) LTD\n4 Mill Road\nTotal 9.00"
UNIT = "CORNER CAFE\nNO. B-G-02, QUAY MALL, BRISTOL\nTotal 9.00"
COLUMNS = "CORNER CAFE\nSUBTOTAL\nTAX\nTOTAL\nCASH\nCHANGE\n9.00\n0.54\n9.54\n10.00\n0.46"


def faults(answer, source, question="Extract the details.", schema=None):
    schema = schema or {"type": "array" if isinstance(answer, list) else "object"}
    report = verify(json.dumps(answer), schema, context=source, question=question)
    return [f for f in report.faults if f.code != "low_confidence"]


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        (RECEIPT, {"company": "Harbour Lane Hardware Ltd.", "address": ADDRESS, "total": 13.2}),
        (RECEIPT, {"date": "2024-06-14", "time": "4:42 PM", "receipt_number": "HL-55120"}),
        (RECEIPT, {"date": "14 June 2024", "total": "£13.20", "tax": 2.2, "tax_rate": 0.2}),
        (RECEIPT, {"date": "Friday, 14 June 2024"}),
        (EMAIL + "\nSent: 4 May 2026", {"date": "tomorrow"}),
        (RECEIPT, {"timestamp": "2024-06-14T16:42:00", "phone": "+44 117 496 0123"}),
        (RECEIPT, {"subtotal": 10.99, "cash": 20, "change": 6.8, "tip": 0, "cashier": "Priya"}),
        (RECEIPT, {"total_cents": 1320, "item_count": 3, "payment_method": "cash", "fax": None}),
        (RECEIPT, {"address": "Unit 4, 18 Quay Road", "city": "Bristol", "country": "UK"}),
        (RECEIPT, {"address": "Unit 4, 18 Quay Rd, Bristol BS1 4DJ", "website": "N/A"}),
        (INVOICE, {"vendor": "Fernwood Design LLC", "customer": "Kestrel Foods Inc."}),
        (INVOICE, {"invoice_number": "FD-2024-0087", "po_number": "55120", "currency": "USD"}),
        (INVOICE, {"invoiceDate": "2024-03-04", "dueDate": "2024-04-18", "total": 1095}),
        (INVOICE, {"discount": 120, "shipping": 15, "tax": 0, "balance_due": 595}),
        (INVOICE, {"amount_due": 595, "total_amount": 1095, "amount_paid": 500}),
        (
            INVOICE,
            {
                "customer": {
                    "name": "Kestrel Foods Inc.",
                    "address": "77 Mill Road, Salem, OR 97301",
                }
            },
        ),
        (INVOICE, {"vendor_address": "410 Alder Street, Suite 12, Portland, OR 97205, USA"}),
        (INVOICE, {"email": "billing@fernwood.test", "phone": "503-555-0142"}),
        (RECHNUNG, {"firma": "BAECKEREI MUELLER GMBH", "datum": "2024-03-04", "total": 1249.5}),
        (RECHNUNG, {"address": "Hauptstrasse 5, 80331 Munchen", "tax": 199.5, "currency": "EUR"}),
        (CONTRACT, {"landlord": "Oak Homes Ltd", "tenant": "Maria Okafor", "rent": 950}),
        (CONTRACT, {"start_date": "2023-05-01", "end_date": "2024-04-30", "term_months": 12}),
        (CONTRACT, {"address": "9 Elm Court, Leeds LS6 2AB", "deposit": 1100, "notice_days": 30}),
        (CV, {"name": "Tomas Ribeiro", "phone": "02079460958", "skills": ["C#", "python"]}),
        (CV, {"first_name": "Tomás", "url": "https://ribeiro.test/cv", "years_experience": 6}),
        (
            CV,
            {
                "jobs": [
                    {
                        "company": "Brightwave Analytics",
                        "start_date": "2019-03-01",
                        "end_date": "Present",
                    }
                ]
            },
        ),
        (CV, {"degree": "Bachelor of Science in Physics", "university": "University of Porto"}),
        (EMAIL, {"sender": "Dana Whitlock", "recipient": "Lee Marsh", "order_id": 88213}),
        ("Author: Ribeiro, Tomás", {"author": "Tomas Ribeiro"}),
        (EMAIL, {"broken": 2, "meeting_date": "2024-05-02", "meeting_time": "15:30"}),
        (COLUMNS, {"vendor": "Corner Cafe", "subtotal": 9, "tax": 0.54, "total": 9.54}),
        ("Total TTC : 1\u202f234,56 €\nle 1er août 2022", {"total": 1234.56, "date": "2022-08-01"}),
        (
            "請求書 山田商事株式会社 2024年3月4日 合計 ¥１２，８００",
            {"company": "山田商事", "date": "2024-03-04", "total": 12800},
        ),
        (
            "Sales rose to $3.1 billion, and the net loss was (240).",
            {"sales": 3.1e9, "net_loss": -240},
        ),
        ("In thousands\nRevenue | 4,210 | 3,900\nCosts | 2,000 | 1,950", {"revenue": 3_900_000}),
        ("We seat 10 adults, 5 children and 2 dogs.", {"adults": 10, "children": 5, "dogs": 2}),
        (
            "The ﬁrm of Cafe\u0301 Zoe\u0308 hired Jo-\nhanna Berg.",
            {"company": "Café Zoë", "person": "Johanna Berg"},
        ),
        (
            '{"user": {"name": "Jos\\u00e9 Ruiz", "visits": 1204}}',
            {"name": "José Ruiz", "visits": 1204},
        ),
        ("Dated 2 May 2024. Terms: net 30.", {"due_date": "2024-06-01"}),
        ("The fair runs 3-5 March 2025.", {"start_date": "2025-03-03", "end_date": "2025-03-05"}),
        ("Payment of $45.00 is due 3 March 2025.", {"total": 45}),
        ("Apple Inc. reported on Tuesday that sales grew.", {"company": "Apple"}),
        ("It weighs 1.2 kg and runs for 2 hours.", {"weight_g": 1200, "runtime_minutes": 120}),
        ("Add 1 1/2 cups of flour and ¾ of a lemon.", {"flour": 1.5, "lemon": 0.75}),
        ("Seen by Dr. Alan Wu.", {"doctor": "Dr. Alan Wu"}),
        ("Earnings were 31 cents a share.", {"eps": 0.31}),
        ("We use Spark in Berlin.", {"tools": ["Apache Spark"], "location": "Berlin, Germany"}),
        ("She is a physicist.", {"field": "Physics", "discipline": "natural science"}),
        ("It leaves on 9 May 2025 and lands the next day.", {"arrival_date": "2025-05-10"}),
        ("Ana, born in 1990, teaches in Lyon.", {"age": 34, "occupation": "teacher"}),
    ],
)
def test_a_right_answer_has_no_fault(source, answer):
    assert faults(answer, source) == []


@pytest.mark.parametrize(
    ("source", "key", "value", "code", "suggestion"),
    [
        (RECEIPT, "total", 20.0, "wrong_label", "13.20"),
        (RECEIPT, "total", 10.99, "wrong_label", "13.20"),
        (RECEIPT, "total", 2.2, "wrong_label", "13.20"),
        (RECEIPT, "total", 13.19, "wrong_label", "13.20"),
        (RECEIPT, "total", 6.2, "wrong_label", "13.20"),
        (RECEIPT, "total", 551, "not_in_source", "13.20"),
        (RECEIPT, "total", 1320, "not_in_source", "13.20"),
        (RECEIPT, "total", -13.2, "not_in_source", "13.20"),
        (RECEIPT, "total", 0, "not_in_source", "13.20"),
        (RECEIPT, "total", "£20.00", "wrong_label", "13.20"),
        (RECEIPT, "total", None, "missing_value", "13.20"),
        (RECEIPT, "tax", 6.8, "wrong_label", "2.20"),
        (RECEIPT, "subtotal", 13.2, "wrong_label", "10.99"),
        (RECEIPT, "date", "16:42", "wrong_kind", "14/06/2024"),
        (RECEIPT, "date", "HL-55120", "wrong_kind", "14/06/2024"),
        (RECEIPT, "date", "14/06/2024 16:42", "extra_text", "14/06/2024"),
        (RECEIPT, "date", "1 x Wood glue", "wrong_kind", "14/06/2024"),
        (RECEIPT, "date", "Priya", "wrong_kind", "14/06/2024"),
        (RECEIPT, "date", "Quay Road, Bristol. 14/06/2024", "extra_text", "14/06/2024"),
        (RECEIPT, "company", "HL-55120", "wrong_kind", SHOP),
        (
            WRAPPED,
            "company",
            "TRADING (NORTH WEST) LTD",
            "partial_value",
            " ".join(WRAPPED.split()[:6]),
        ),
        (RECEIPT, "date", "2023-06-14", "not_in_source", "14/06/2024"),
        (RECEIPT, "date", "YYYY-MM-DD", "placeholder", "14/06/2024"),
        (RECEIPT, "time", "16:24", "not_in_source", "16:42"),
        (RECEIPT, "address", "Unit 4, 18 Quay Road", "partial_value", ADDRESS),
        (RECEIPT, "address", "Bristol BS1 4DJ", "partial_value", ADDRESS),
        (RECEIPT, "address", f"{ADDRESS} Tel: 0117 496 0123", "extra_text", ADDRESS),
        (RECEIPT, "address", f"{SHOP} (Reg. 4471902) {ADDRESS}", "extra_text", ADDRESS),
        (RECEIPT, "address", "Unit 4, 18 Quay Road, Bristal BS1 4DJ", "near_miss", ADDRESS),
        (UNIT, "address", "QUAY MALL, BRISTOL", "partial_value", "NO. B-G-02, QUAY MALL, BRISTOL"),
        (RECEIPT, "address", "123 Main St", "placeholder", ADDRESS),
        (RECEIPT, "address", "Priya", "wrong_kind", ADDRESS),
        (RECEIPT, "company", "Priya", "wrong_label", SHOP),
        (RECEIPT, "company", "TAX INVOICE", "wrong_kind", SHOP),
        (RECEIPT, "company", f"TAX INVOICE {SHOP}", "extra_text", SHOP),
        (RECEIPT, "company", f"{SHOP} (Reg. 4471902)", "extra_text", SHOP),
        (RECEIPT, "company", "Harbour Lane Hardware", "partial_value", SHOP),
        (RECEIPT, "company", "Harbor Lane Hardware Ltd", "near_miss", SHOP),
        (RECEIPT, "company", "Acme Corp", "not_in_source", SHOP),
        (RECEIPT, "company", "<company name>", "placeholder", SHOP),
        (RECEIPT, "receipt_number", "HL-55102", "not_in_source", "HL-55120"),
        (RECEIPT, "receipt_number", "HL-5512", "not_in_source", "HL-55120"),
        (RECEIPT, "receipt_number", "55120", "partial_value", "HL-55120"),
        (RECEIPT, "receipt_number", "Receipt No: HL-55120", "extra_text", "HL-55120"),
        (INVOICE, "vendor", "Kestrel Foods Inc.", "wrong_label", "Fernwood Design LLC"),
        (INVOICE, "invoice_number", "55120", "wrong_label", "FD-2024-0087"),
        (INVOICE, "invoice_date", "2024-04-18", "wrong_label", "03/04/2024"),
        (INVOICE, "date", "2024-04-18", "wrong_label", "03/04/2024"),
        (INVOICE, "due_date", "2024-03-04", "wrong_label", "04/18/2024"),
        (INVOICE, "invoice_date", "2024-04-03", "date_order", "03/04/2024"),
        (INVOICE, "total", 1200, "wrong_label", "1,095.00"),
        (INVOICE, "total", 95, "not_in_source", "1,095.00"),
        (INVOICE, "balance_due", 1095, "wrong_label", "595.00"),
        (INVOICE, "currency", "EUR", "not_in_source", "$"),
        (INVOICE, "email", "billing@fernwood.com", "not_in_source", "billing@fernwood.test"),
        (RECHNUNG, "total", 1050, "wrong_label", "1.249,50"),
        (RECHNUNG, "address", "Hauptstraße 5", "partial_value", "Hauptstraße 5 80331 München"),
        (CONTRACT, "landlord", "Maria J. Okafor", "wrong_label", None),
        (CONTRACT, "address", "9 Elm Court", "partial_value", "9 Elm Court, Leeds LS6 2AB"),
        (CONTRACT, "rent", 590, "not_in_source", "950"),
        (CV, "email", "ribeiro@mail.test", "partial_value", "tomas.ribeiro@mail.test"),
        (CV, "name", "Thomas Ribeiro", "near_miss", "Tomás Ribeiro"),
        (CV, "name", "John Doe", "placeholder", None),
        (CV, "name", "Tomás Ribeiro tomas.ribeiro@mail.test", "extra_text", "Tomás Ribeiro"),
        (CV, "candidate", "Tomás", "partial_value", "Tomás Ribeiro"),
        (EMAIL, "sender", "Lee Marsh", "wrong_label", None),
        (EMAIL, "order_id", 8821, "not_in_source", "88213"),
        (COLUMNS, "total", 10, "wrong_label", "9.54"),
        ("Ann Lee and Bo Ray signed.", "person", "Ann Ray", "not_in_source", None),
        ("Take 2.5 mg daily.", "dose", "25 mg", "not_in_source", "2.5 mg"),
        ("Sales rose to $3.1 billion.", "sales", 3_100_000, "not_in_source", "3.1 billion"),
        ("Weight: 70\nHeight: 182", "weight", 182, "wrong_label", "70"),
        ("It weighs about 1.2 kg.", "mass_kg", 1.5, "not_in_source", "1.2"),
        ("It leaves on Friday 9 May 2025.", "date", "2025-05-10", "not_in_source", "9 May 2025"),
        ("We met at Hotel Aurora.", "venue", "Hotel Rex", "not_in_source", None),
        ("The tower was finished in 1889.", "year", 1898, "not_in_source", None),
        ("Rosa is 54 years old (born 1970).", "age", 45, "not_in_source", None),
        ("Temperature: -4", "temperature", 4, "wrong_sign", "-4"),
    ],
)
def test_a_wrong_value_is_named_with_the_right_one(source, key, value, code, suggestion):
    found = [(f.path, f.code, f.suggestion) for f in faults({key: value}, source)]
    assert found == [(key, code, suggestion)]


def test_figures_swapped_between_two_fields_of_a_sentence():
    source = "Revenue was $4.2 million and profit was $1.1 million."
    assert faults({"revenue": 4_200_000, "profit": 1_100_000}, source) == []
    found = faults({"revenue": 1_100_000, "profit": 4_200_000}, source)
    assert [(f.code, f.suggestion) for f in found] == [
        ("wrong_label", "4.2 million"),
        ("wrong_label", "1.1 million"),
    ]


def test_text_that_is_near_two_spans_is_not_a_near_miss():
    (finding,) = faults({"name": "Karla Stone"}, "Carla Stone met Marla Stone.")
    assert finding.code == "not_in_source"


def test_a_trading_name_beside_the_legal_name_is_doubted():
    source = "Sunny Mart\nRowan Retail Ltd\nTotal 4.00"
    report = verify('{"vendor": "Sunny Mart"}', {"type": "object"}, context=source)
    (finding,) = [f for f in report.findings if f.path == "vendor"]
    assert (finding.certain, finding.suggestion) == (False, "Rowan Retail Ltd")


def test_evidence_points_into_the_original_passage():
    passages = [
        "Nothing here.",
        Passage("İzmir Straße: Große  Bäckerei\nTotal 1.249,90", {"page": 2}),
    ]
    answer = {"name": "GROSSE BACKEREI", "total": 1249.9, "summary": "A bill."}
    report = verify(json.dumps(answer), {"type": "object"}, context=passages)
    name, total, summary = report.evidence
    assert (name.span.text, total.span.text) == ("Große  Bäckerei", "1.249,90")
    assert passages[1].text[name.span.start : name.span.end] == name.span.text
    assert (total.span.passage, total.span.metadata) == (1, {"page": 2})
    assert (summary.status, bool(summary.note)) == ("unchecked", True)


def test_a_wrong_value_has_its_own_span_and_the_nearest():
    report = verify('{"total": 20, "tax": 2.2}', {"type": "object"}, context=RECEIPT)
    total = report.evidence[0]
    assert (total.status, total.span.text, total.nearest.text) == ("unsupported", "20.00", "13.20")
    assert report.verdict == "review"
    assert report.scores["extraction_accuracy"] == 0.5


def test_labelled_verdicts(labelled):
    for case in (case for case in labelled("verdicts.jsonl") if case["schema"]):
        options = {"context": case["context"], "question": case["question"]}
        assert verify(case["output"], case["schema"], **options).ok == case["correct"], case["id"]


@pytest.mark.parametrize("name", ["receipts", "legal_defendants"])
def test_gold_answers_pass(labelled, name):
    reports = [
        verify(row["answers"][0], row["schema"], context=row["context"], question=row["question"])
        for row in labelled(f"tasks/{name}.jsonl")
    ]
    assert sum(report.verdict == "pass" for report in reports) >= 85
