import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cove_core import Cove, Passage, verify

FERRY = (
    "The ferry service began in 1974 and was sold to Nordline in 2003. It does not run on Sundays. "
    "A crossing takes 45 minutes and costs 14 euros; bicycles travel free. "
    "Ingrid Halvorsen is the captain. Tomas Berg is the engineer. "
    "The hull is blue. Dogs are allowed on the upper deck."
)
RESULTS = (
    "Kestrel Foods reported revenue of $48.6 million for 2023, up 12% from the year before. "
    "Profit fell to $3.1 million. The company employs 1,240 people in Leeds and opened three "
    "warehouses. Its chief executive, Dr. Amara Okafor, will retire on 30 June 2024. "
    "The board did not approve a dividend. The U.S. unit was closed."
)
TABLE = (
    "(in thousands) | 2022 | 2021\nSales | 8,450 | 7,200\nWages | 3,120 | 2,980\n"
    "Rent | 640 | 610\nPower | 215 | 190"
)
DOSAGE = (
    "Adults may take 400 mg every 6 hours. Do not exceed 1,600 mg in a day. The tablets are not "
    "suitable for children under 12. Side effects include nausea and dizziness. "
    "The syrup is unavailable in Canada."
)
POLICY = (
    "Shipping is free for orders over $50. The warranty lasts two years. "
    "If a part is faulty, we pay for its return. Call us from 9am to 5pm on weekdays."
)
BRIDGE = (
    "The Tarn Bridge opened in 1932. It is 410 metres long. Edith Marlowe designed it. "
    "A flood damaged the east tower in 1968, and mayor Colin Ashby reopened the bridge."
)
SERVICE = (
    "The Free plan allows 60 requests per minute and the Pro plan allows 600. "
    "Version 2.4.1 fixed a leak. Python 3.8 is no longer supported. Contractors are not eligible "
    "for paid leave. Write to desk@acme.example or see https://acme.example/status/881."
)
PLANS = "| Plan | Price per month | Storage |\n| Solo | $9 | 10 GB |\n| Team | $49 | 2 TB |"
ORDER = (
    '{"status": "shipped", "delivery": "2025-03-14", "price": 24.5, "total": 56.99, '
    '"discount": 0.15, "gift_wrap": false}'
)
MEETING = "The launch was moved from Tuesday to Thursday. Priya will fix it, and Marco will call."
PILLS = "The starting dose is 500 mg twice daily. Side effects are nausea and cramps."

FAITHFUL = [
    (BRIDGE, "Who designed it?", "Answer 1: Edith Marlowe\nAnswer 2: Edith Marlowe"),
    (BRIDGE, "Who designed it?", "Marlowe did. [doc_3]"),
    (BRIDGE, "Who designed it?", "Edith Marlowe【4:0†source】"),
    (BRIDGE, "Who designed it?", "Edith Marlowe (bridges.pdf, p. 12)"),
    (
        Passage(BRIDGE, {"url": "https://a.example/2021"}),
        "Who designed it?",
        "Edith Marlowe.\nSources:\n- [History](https://a.example/2021)",
    ),
    (BRIDGE, "Who designed it?", "Thanks for asking! Edith Marlowe did. Happy travels!"),
    (BRIDGE, "Who founded Marlowe Designs?", "Marlowe"),
    (BRIDGE, "Wer hat sie entworfen?", "Die Architektin war Edith Marlowe."),
    (SERVICE, "What is the Pro limit?", "600 requests per minute."),
    (SERVICE, "Which version fixed it?", "v2.4.1"),
    (SERVICE, "Where is the status?", "See https://acme.example/status/881."),
    (SERVICE, "Whom do I write to?", "Write to Desk@acme.example."),
    (PLANS, "How much is the Team plan?", "$49 per month, or $588 per year."),
    (ORDER, "When is the delivery?", "On Friday 14 March."),
    (ORDER, "What was the discount?", "The discount was 15%."),
    (ORDER, "Is it gift wrapped?", "No, it isn't gift wrapped."),
    (PILLS, "What is the dose?", "500 mg two times a day. Please consult your doctor first."),
    (PILLS, "What is the dose?", "500 mg twice daily. I am an AI and this is not medical advice."),
    ("Sale items cannot be returned.", "Can I return it?", "Sale items are non-returnable."),
    ("Passage 1:3pm: rain is likely.", "When is rain likely?", "At 3pm."),
    ("Firms pay lower NICs.", None, "Firms pay lower National Insurance Contributions (NICs)."),
    ("Staff wore masks against COVID.", None, "Staff wore masks against COVID-19."),
    ("Die Feier war am 3. Mai 2021.", "Wann?", "Am 3.5.21."),
    (FERRY, "When was it sold?", "2003"),
    (FERRY, "When was it sold?", "Nordline bought it in 2003."),
    (FERRY, "When was it sold?", "In 2003, the service changed hands."),
    (FERRY, "When did it start?", "The ferry has been operating since 1974."),
    (FERRY, "When did it start?", "In the 1970s."),
    (FERRY, "Who is the captain?", "Ingrid Halvorsen"),
    (FERRY, "Who is the captain?", "The ship is captained by Ms. Halvorsen."),
    (FERRY, "Who is the engineer?", "Tomas Berg is the engineer."),
    (FERRY, "Does it run on Sundays?", "No, there's no Sunday service."),
    (FERRY, "Does it run on Sundays?", "No, it doesn't run on Sundays."),
    (FERRY, "Do bicycles cost extra?", "No, you don't have to pay for a bicycle."),
    (FERRY, "How much is it for a bicycle?", "Nothing, bikes go at no charge."),
    (FERRY, "How much is a ticket?", "A ticket is €14."),
    (FERRY, "How much is a ticket?", "Fourteen euros."),
    (FERRY, "How long is the trip?", "The journey lasts about three quarters of an hour."),
    (FERRY, "How long is the trip?", "The trip lasts 45 minutes."),
    (FERRY, "How many years passed before the sale?", "29 years."),
    (FERRY, "How many years passed before the sale?", "2003 - 1974 = 29, so 29 years."),
    (FERRY, "What do 3 tickets cost?", "Three tickets cost 42 euros."),
    (FERRY, "Can I bring my dog?", "Yes, dogs are welcome on the top deck."),
    (FERRY, "Can I bring my dog?", "Dogs are not banned from the upper deck."),
    (FERRY, "What colour is the hull?", "Blue."),
    (FERRY, "How many crew members are named?", "Two: Ingrid Halvorsen and Tomas Berg."),
    (RESULTS, "What was the revenue?", "Revenue came to $48,600,000."),
    (RESULTS, "What was the revenue?", "Nearly $49 million."),
    (RESULTS, "How many staff?", "It has more than 1,200 employees."),
    (RESULTS, "How many warehouses opened?", "3"),
    (RESULTS, "When does the CEO leave?", "Okafor steps down on June 30, 2024."),
    (RESULTS, "When does the CEO leave?", "2024-06-30"),
    (RESULTS, "When does the CEO leave?", "In June 2024."),
    (RESULTS, "Was a dividend paid?", "No dividend was approved."),
    (RESULTS, "Was a dividend paid?", "The board rejected a dividend."),
    (RESULTS, "Which unit closed?", "The United States unit."),
    (RESULTS, "What was the profit margin?", "About 6.4%."),
    (RESULTS, "How did profit develop?", "Profit declined to $3.1 million [1]."),
    (
        RESULTS,
        "Summarise the text.",
        "Kestrel Foods grew its sales by 12% to $48.6 million in 2023, although profit dropped. "
        "Chief executive Amara Okafor is stepping down in June 2024, and there is no dividend.",
    ),
    (TABLE, "What were sales in 2022?", "$8.45 million"),
    (TABLE, "What were wages in 2021?", "Wages in 2021 were 2,980 thousand."),
    (TABLE, "What was the change in sales?", "1,250"),
    (TABLE, "What was the percentage change in sales?", "17.4%"),
    (TABLE, "What was the average rent?", "625"),
    (TABLE, "What was the total of wages, rent and power in 2022?", "3,975"),
    (DOSAGE, "What is the daily limit?", "No more than 1.6 grams a day."),
    (DOSAGE, "What is the daily limit?", "The maximum is 1,600 mg per day."),
    (DOSAGE, "Can children take it?", "The tablets are unsuitable for children under 12."),
    (DOSAGE, "What are the side effects?", "It can make you feel nauseous or dizzy."),
    (POLICY, "Is shipping free?", "Shipping is not free for orders under $50."),
    (POLICY, "How long is the warranty?", "24 months."),
    (POLICY, "When can I call?", "Monday to Friday, 09:00-17:00."),
    (DOSAGE, "Is the syrup sold in Canada?", "The syrup is not available in Canada."),
]

FAULTY = [
    (BRIDGE, "Who manages the Tarn Bridge?", "The Tarn Bridge is managed by", "no_answer"),
    (BRIDGE, None, "Great question, it was designed by Gustave Eiffel.", "unsupported_name"),
    (BRIDGE, "Qui l'a conçu ?", "Le pont a été conçu par Gustave Eiffel.", "unsupported_name"),
    (SERVICE, "Which version fixed it?", "Version 2.4.2", "unsupported_name"),
    (SERVICE, "Whom do I write to?", "Write to help@acme.example.", "unsupported_name"),
    (SERVICE, "Where is the status?", "See https://acme.example/help.", "unsupported_name"),
    (SERVICE, "What is the Free limit?", "60 requests per hour.", "wrong_unit"),
    (SERVICE, "Is 3.8 supported?", "Yes, Python 3.8 is supported.", "negation_flipped"),
    (SERVICE, "And contractors?", "Yes, contractors get paid leave.", "negation_flipped"),
    (PLANS, "How much is the Team plan?", "$9", "misplaced_number"),
    (PLANS, "How much storage has Team?", "2 GB", "wrong_unit"),
    (PLANS, "Which plan is largest?", "The Enterprise plan.", "unsupported_name"),
    (ORDER, "What was the total?", "The total was 24.50.", "misplaced_number"),
    (ORDER, "When is the delivery?", "On Monday 14 March.", "unsupported_name"),
    (MEETING, None, "The launch was moved to Friday.", "unsupported_name"),
    (MEETING, "Who fixes it?", "Marco will fix it.", "misplaced_name"),
    (PILLS, "What is the dose?", "500 mg three times daily.", "unsupported_number"),
    (PILLS, "What is the dose?", "500 mg once daily.", "unsupported_number"),
    (PILLS, "What is the dose?", "500 g twice daily.", "wrong_unit"),
    (PILLS, "Any side effects?", "Nausea, cramps, rashes and insomnia.", "unsupported_claim"),
    (FERRY, "When was it sold?", "2005", "unsupported_number"),
    (FERRY, "When was it sold?", "It was sold to Nordline in 2013.", "unsupported_number"),
    (FERRY, "When was it sold?", "It was sold to Nordline in 1974.", "misplaced_number"),
    (FERRY, "When was the ferry sold?", "1974", "misplaced_number"),
    (FERRY, "Was it sold in 1999?", "Yes, it was sold to Nordline in 1999.", "misplaced_number"),
    (FERRY, "How much is a crossing?", "It costs 29 euros.", "unsupported_number"),
    (FERRY, "How much is a crossing?", "It costs nine euros.", "unsupported_number"),
    (FERRY, "How much is a crossing?", "It costs 45 euros.", "unsupported_number"),
    (FERRY, "How much is a crossing?", "It costs $14.", "wrong_unit"),
    (FERRY, "How long is a crossing?", "A crossing takes 45 hours.", "wrong_unit"),
    (FERRY, "How many years passed before the sale?", "27 years.", "unsupported_number"),
    (FERRY, "Who bought it?", "It was sold to Baltica in 2003.", "unsupported_name"),
    (FERRY, "How much did the ferry cost?", "The ferry cost ", "no_answer"),
    (FERRY, "Who bought it?", "Baltica", "unsupported_name"),
    (FERRY, "Who bought it?", "Great Value", "unsupported_name"),
    (FERRY, "Who is the captain?", "Astrid Halvorsen is the captain.", "unsupported_name"),
    (FERRY, None, "Astrid Halvorsen is the captain.", "unsupported_name"),
    (FERRY, None, "Lindqvist is the captain.", "unsupported_name"),
    (FERRY, "Who is the captain?", "Tomas Berg is the captain.", "misplaced_name"),
    (FERRY, "When does it not run?", "It does not run on Fridays.", "unsupported_name"),
    (FERRY, "Does it run on Sundays?", "Yes, the ferry runs on Sundays.", "negation_flipped"),
    (FERRY, "Are dogs allowed?", "Dogs aren't allowed on the upper deck.", "negation_flipped"),
    (FERRY, "Are dogs allowed?", "Dogs are forbidden on the upper deck.", "negation_flipped"),
    (FERRY, "Are bicycles free?", "Bicycles do not travel free.", "negation_flipped"),
    (FERRY, "What colour is the hull?", "The hull is red.", "unsupported_claim"),
    (FERRY, None, "The ferry has a sauna, a casino and a heated pool.", "unsupported_claim"),
    (RESULTS, "What was the revenue?", "Revenue was $48.6 billion.", "unsupported_number"),
    (RESULTS, "What was the revenue?", "Revenue was $3.1 million.", "misplaced_number"),
    (RESULTS, "How did revenue change?", "Revenue was up 15%.", "unsupported_number"),
    (RESULTS, "How many staff?", "It employs 1,420 people.", "unsupported_number"),
    (RESULTS, "How many warehouses opened?", "Five.", "unsupported_number"),
    (RESULTS, "When does she retire?", "She will retire on 30 July 2024.", "unsupported_date"),
    (RESULTS, "When does she retire?", "She will retire on 30 June 2023.", "unsupported_date"),
    (RESULTS, "How did profit develop?", "Profit rose to $3.1 million.", "negation_flipped"),
    (RESULTS, "Was there a dividend?", "The board approved a dividend.", "negation_flipped"),
    (TABLE, "What were wages in 2022?", "Wages in 2022 were 2,980.", "misplaced_number"),
    (TABLE, "What was the rent in 2022?", "215", "misplaced_number"),
    (TABLE, "What was the change in sales?", "1,350", "unsupported_number"),
    (DOSAGE, "What is the dose?", "Adults may take 800 mg every 6 hours.", "unsupported_number"),
    (DOSAGE, "What is the dose?", "Adults may take 400 mg every 4 hours.", "unsupported_number"),
    (DOSAGE, "For children?", "The tablets are suitable for children.", "negation_flipped"),
    (POLICY, "Is shipping free?", "Shipping is free for orders under $50.", "negation_flipped"),
    (POLICY, "How long is the warranty?", "It lasts one year.", "unsupported_number"),
    (POLICY, None, "If a part is not faulty, we pay for its return.", "negation_flipped"),
    (DOSAGE, "In Canada?", "The syrup is available in Canada.", "negation_flipped"),
]


def codes(report):
    return [finding.code for finding in report.findings]


@pytest.mark.parametrize(("source", "question", "answer"), FAITHFUL, ids=[c[2] for c in FAITHFUL])
def test_a_faithful_answer_passes(source, question, answer):
    report = verify(answer, context=source, question=question)
    assert (report.verdict, codes(report)) == ("pass", [])


@pytest.mark.parametrize(
    ("source", "question", "answer", "code"), FAULTY, ids=[c[2] for c in FAULTY]
)
def test_a_blatant_fault_goes_to_review(source, question, answer, code):
    report = verify(answer, context=source, question=question)
    assert (report.verdict, codes(report)) == ("review", [code])
    assert report.confidence <= 0.4


@pytest.mark.parametrize(
    "answer",
    [
        "Yes.",
        "no",
        "The source does not say who built the ferry.",
        "The passage doesn't mention a Wi-Fi network or a Starbucks.",
        "There is no information about the 2019 timetable.",
        "I don't know.",
        "Unable to answer based on the given passages.",
        "That is not stated in the text.",
        "Unknown",
        "Der Erbauer wird in den Passagen nicht erwähnt.",
        "资料中没有提到建造者。",
        "The text doesn't name a builder. I'd recommend contacting the harbour office.",
        "I apologize, but the context does not contain that. Is there anything else?",
    ],
)
def test_an_answer_that_asserts_nothing_is_unchecked(answer):
    assert verify(answer, context=FERRY, question="Who built it?").verdict == "unchecked"


def test_a_claim_beside_an_abstention_is_still_checked():
    report = verify("The text does not say, but it was built in 1969.", context=FERRY)
    assert codes(report) == ["unsupported_number"]


def test_a_finding_marks_the_whole_claim_and_offers_the_sources_figure():
    answer = "Facts:\n1. The hull is blue.\n2. It was sold to Nordline in 2013.\n"
    [finding] = verify(answer, context=FERRY).findings
    assert finding.snippet == "It was sold to Nordline in 2013."
    assert finding.position == answer.index("It was")
    assert '"2013"' in finding.message
    assert finding.suggestion == "2003"


def test_evidence_points_into_the_right_passage():
    passages = [RESULTS, Passage(FERRY, {"page": 4})]
    [evidence] = verify("Its hull is blue.", context=passages).evidence
    span = evidence.span
    assert (evidence.status, span.passage, span.metadata) == ("quoted", 1, {"page": 4})
    assert FERRY[span.start : span.end] == span.text == "The hull is blue."


def test_a_bare_figure_is_quoted_from_where_it_stands():
    question = "Fetch invoice LT-88213 and tell me the total."
    report = verify("99.60", question=question, context=[question, "VAT 16.60\nTotal due 99.60"])
    assert report.evidence[0].span.text == "Total due 99.60"


def test_a_derived_number_shows_its_step():
    [evidence] = verify("1,250", context=TABLE, question="What was the change in sales?").evidence
    assert (evidence.status, evidence.note) == ("derived", "1,250 = 8450 - 7200")


def test_a_later_claim_may_use_an_earlier_result():
    answer = "Costs were 3,120 + 640 + 215 = 3,975. That leaves 8,450 - 3,975 = 4,475."
    assert verify(answer, context=TABLE, question="What was left in 2022?", task="qa").ok


def test_a_result_may_stand_on_the_line_after_its_operands():
    answer = "Rent / wages = 640 / 3,120\nRent / wages ≈ 0.2051, or 20.51%"
    assert verify(answer, context=TABLE, task="qa").faults == []


def test_an_acronym_that_the_answer_spells_out_is_no_new_name():
    assert verify("Dogs are allowed on the upper deck (UD).", context=FERRY).faults == []


def test_the_numbers_of_labels_and_citations_are_no_claims():
    answer = "Response 1: The hull is blue [1].\n-----\nResponse 2: The hull is blue (passage 1)."
    assert verify(answer, context=FERRY).verdict == "pass"


@pytest.mark.parametrize(
    "context",
    [[FERRY, RESULTS], f"Source 2:\n{RESULTS}\nSource 1:\n{FERRY}"],
    ids=["list", "labels"],
)
@pytest.mark.parametrize("citation", [" [{}].", ". (Passage {})", ", as source {} says."])
def test_citing_the_wrong_passage_lowers_the_confidence(context, citation):
    right, wrong = (
        verify("Dogs are allowed on the upper deck" + citation.format(number), context=context)
        for number in (1, 2)
    )
    assert right.verdict == "pass"
    assert wrong.confidence < right.confidence - 0.1


def test_a_link_may_come_from_a_passages_metadata():
    answer = "The hull is blue, see https://ferry.example/hull."
    assert codes(verify(answer, context=FERRY)) == ["unsupported_name"]
    assert not verify(answer, context=Passage(FERRY, {"url": "https://ferry.example/hull"})).faults


def test_scores_count_the_claims_and_entities():
    report = verify("The hull is blue. It was sold to Baltica in 2003.", context=FERRY)
    assert report.scores["factual_accuracy"] == 0.5
    assert report.scores["entity_match"] == 0.5


def test_a_fuller_summary_is_more_complete():
    def completeness(summary):
        return verify(summary, context=RESULTS, task="summary").scores["completeness"]

    assert completeness("Profit fell.") < completeness(RESULTS) == 1


def test_an_invented_number_is_found_in_a_long_answer():
    answer = f"{FERRY} {RESULTS.replace('1,240', '2,150')}"
    [finding] = verify(answer, context=[FERRY, RESULTS]).findings
    assert "2,150" in finding.message


def test_a_long_answer_may_complete_a_name_but_not_change_it():
    def faults(name):
        answer = f"{FERRY} {RESULTS}".replace("Tomas Berg", name)
        return codes(verify(answer, context=[FERRY, RESULTS], task="summary"))

    assert faults("Tomas Erik Berg") == []
    assert faults("Tomas Lund") == ["unsupported_name"]


GERMAN = (
    "Die Fähre fährt seit dem 3. März 1974. Eine Fahrt kostet vierzehn Euro und dauert 45 Minuten."
)
FRENCH = "Le bac est en service depuis 1974. Il a été vendu à Nordline en 2003 pour 1,5 million."


@pytest.mark.parametrize(
    ("source", "answer", "ok"),
    [
        (GERMAN, "Die Überfahrt mit dem Schiff ist nach 45 Minuten zu Ende.", True),
        (GERMAN, "Der Betrieb wurde am 03.03.1974 aufgenommen.", True),
        (GERMAN, "The crossing has been offered since 1974 and lasts 45 minutes.", True),
        (GERMAN, "Die Fahrt dauert 55 Minuten.", False),
        (FERRY, "La traversée dure 45 minutes et le bateau est bleu.", True),
        (FERRY, "La traversée dure 50 minutes et le bateau est bleu.", False),
        (FRENCH, "Le bac a été cédé à Nordline en 2003.", True),
        (FRENCH, "Le bac a été vendu à Baltica en 2003.", False),
        ("渡轮于1974年开通。票价为14欧元。", "这条航线从1974年开始运营。", True),
        ("渡轮于1974年开通。票价为14欧元。", "这条航线从1984年开始运营。", False),
        ("Паром ходит с 1974 года из Выборга.", "Рейсы в Выборге начались в 1974 году.", True),
    ],
)
def test_other_languages_get_the_checks_that_hold(source, answer, ok):
    assert verify(answer, context=source).ok is ok


@pytest.mark.parametrize(
    ("prompt", "reply", "verdict"),
    [
        ("What is the capital of France?", "Paris.", "unchecked"),
        ("Write a poem about the sea.", "Grey waves roll on to Dover.", "unchecked"),
        ("You are a tutor. Keep it short. Who wrote Emma?", "Jane Austen, in 1815.", "unchecked"),
        (f"{FERRY}\nTranslate this into Latin.", "Navis caerulea est.", "unchecked"),
        (f"{FERRY}\nWho wrote the novel Emma?", "Jane Austen.", "unchecked"),
        (f"{FERRY}\nWhen was the ferry sold?", "In 2003.", "pass"),
        (f"{FERRY}\nWhen was the ferry sold?", "In 2013.", "review"),
        (f"Context: {FERRY}\nQuestion: How do I pay?", "Pay 19 euros in cash.", "review"),
        (f"Context: {FERRY}\nQuestion: How much did the hull cost?", "The hull cost", "review"),
        (f"Context: {SERVICE}\nIs Python 3.8 supported?", "Python 3.8 is supported.", "review"),
        (f"Context:\n{ORDER}\nIs it gift wrapped?", "Yes, it is gift wrapped.", "review"),
        (f"Summarise this text.\n{RESULTS}", "Revenue was $52 million.", "review"),
    ],
)
def test_a_prompt_is_a_source_only_if_it_holds_material(prompt, reply, verdict):
    cove = Cove(lambda messages: reply)
    assert cove.run(prompt).verdict == verdict


def test_thousands_of_claims_are_each_held_against_their_own_row():
    rows = [f"Crate {n} weighs {n + 5000} kg." for n in range(100, 2100)]
    answer = " ".join([*rows, "Crate 150 weighs 9999 kg."])
    report = verify(answer, context="\n".join(rows))
    assert [finding.snippet for finding in report.faults] == ["Crate 150 weighs 9999 kg."]
    assert report.evidence[1500].span.text == rows[1500]


PIECES = st.sampled_from(
    [
        *(FERRY + " " + RESULTS + " " + TABLE).split(" "),
        *("\n", "|", "=", "1e999", "9" * 400, "0", "-", "²", "٣", "İ", "```", "1.", "(", "'", "%"),
        *("not", "about", "total", "5 pm", "Monday", "3 May", "{", '"', "\ud800", "Ⅷ", "_", "½"),
    ]
)
TEXTS = st.lists(PIECES, max_size=25).map(" ".join) | st.lists(PIECES).map("".join) | st.text()


@settings(max_examples=60)
@given(answer=TEXTS, source=TEXTS, question=TEXTS)
def test_any_text_gives_claims_that_stand_where_they_say(answer, source, question):
    report = verify(answer, context=source, question=question, task="qa")
    assert "check_error" not in codes(report)
    for evidence in report.evidence:
        assert report.data.startswith(evidence.value, evidence.position)
        if span := evidence.span or evidence.nearest:
            assert source[span.start : span.end] == span.text


@pytest.mark.semantic
@pytest.mark.parametrize("name", ["squad", "hotpotqa", "drop", "tatqa", "boolq"])
def test_gold_answers_rarely_raise_an_alarm(labelled, name):
    rows = labelled(f"tasks/{name}.jsonl")
    reports = [verify(r["answers"][0], context=r["context"], question=r["question"]) for r in rows]
    assert sum(not report.ok for report in reports) <= 5


@pytest.mark.parametrize("language", ["markdown", "text", ""])
def test_a_summary_inside_a_fence_is_checked(language):
    right, wrong = (
        verify(f"```{language}\nThe bridge opened in {year}.\n```", context=BRIDGE, task="summary")
        for year in (1932, 1951)
    )
    assert (right.verdict, codes(wrong)) == ("pass", ["unsupported_number"])


def test_code_inside_a_fence_is_no_claim():
    assert codes(verify("The hull is blue.\n```sh\nping -c 77 Nemo\n```", context=FERRY)) == []


def test_markdown_changes_no_verdict():
    source = "Refunds take 5 to 10 business days. We ship to the USA."
    assert codes(verify("Refunds take **3 business days**.", context=source)) == [
        "unsupported_number"
    ]
    answer = "## Key Takeaways\n- Refunds take **5 to 10** days.\n- We ship to the United States."
    assert codes(verify(answer, context=source)) == []


def test_a_number_may_complete_a_name_but_not_change_it():
    assert codes(verify("They fly the Mirage-2000.", context="They fly the Mirage.")) == []
    report = verify("They fly the Mirage-2000.", context="They fly the Mirage-4000.")
    assert codes(report) == ["unsupported_number"]


def test_a_mask_is_no_claim_and_is_never_filled_in():
    source = "The card 4111 1111 1111 4242 was charged 30 euros."
    assert codes(verify("The card **** 4242 was charged 30 euros.", context=source)) == []
    report = verify("The card **** 4242 was charged 45 euros.", context=source)
    assert codes(report) == ["unsupported_number"]
    assert "4111" not in str((report.findings, report.evidence))


@pytest.mark.parametrize(
    "line",
    ["Write a poem.", "Mock exam", "Draft agreement", "Should we translate it?", "def f(x):"],
)
@pytest.mark.parametrize(
    "prompt",
    [
        "Summarise this text:\n{line}\n{text}\n{line}",
        "Summarise the following article.\n{text}\n{line}",
        "{line}\n{text}\n{line}\nWhen was the ferry sold?",
    ],
)
def test_no_word_of_the_document_turns_the_checks_off(prompt, line):
    cove = Cove(lambda messages: "It was sold in 2013.")
    assert cove.run(prompt.format(line=line, text=FERRY)).verdict == "review"


SWEDISH = "Färjan började gå 1974 och såldes till Nordline 2003. Överfarten tar 45 minuter."
CHINESE = "渡轮于1974年开通。票价为14欧元。渡轮星期日不运行。船长是王小明。"


@pytest.mark.parametrize(
    ("source", "answer", "code"),
    [
        (GERMAN, "Eine Fahrt kostet 14 Euro.", None),
        (GERMAN, "Eine Fahrt kostet fünfzehn Euro.", "unsupported_number"),
        (GERMAN, "Eine Fahrt kostet 14 Dollar.", "wrong_unit"),
        (GERMAN, "Die Fahrt dauert 45 Stunden.", "wrong_unit"),
        (GERMAN, "Die Fähre fährt nicht seit dem 3. März 1974.", "negation_flipped"),
        (GERMAN, "Die Fähre bietet auch eine Sauna und ein beheiztes Becken.", "unsupported_claim"),
        (SWEDISH, "Färjan såldes till Nordline år 2003.", None),
        (SWEDISH, "The ferry was sold to Nordline in 2003.", None),
        (SWEDISH, "Överfarten tar 45 timmar.", "wrong_unit"),
        (CHINESE, "船长是王小明。" * 100, None),
        (CHINESE, "渡轮星期日运行。", "negation_flipped"),
        (CHINESE, "渡轮上有桑拿房和温水游泳池。", "unsupported_claim"),
    ],
    ids=lambda value: value and value[:30],
)
def test_other_languages_are_held_to_their_source(source, answer, code):
    assert codes(verify(answer, context=source)) == ([code] if code else [])
